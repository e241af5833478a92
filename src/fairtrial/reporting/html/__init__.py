"""The report as one page that needs no other file and no network."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fairtrial.reporting.html.explorer import explorer_data
from fairtrial.reporting.model import Report
from fairtrial.store import Store

_FOLDER = Path(__file__).parent


def render(report: Report, store: Store, *, show_holdout: bool = False) -> str:
    style, script = _joined("page.css", "explorer.css"), _joined("explorer.js")
    return (
        _environment()
        .get_template("page.html")
        .render(
            report=report,
            explorer=explorer_data(report, store, show_holdout=show_holdout),
            style=style,
            script=script,
            policy=_policy(style, script),
        )
    )


def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _joined(*names: str) -> str:
    return "\n".join((_FOLDER / name).read_text("utf-8") for name in names)


def _policy(style: str, script: str) -> str:
    """Only our own style and script apply, even if some text were to escape into the markup."""
    return (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)};"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
