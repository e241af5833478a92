"""The report as one page that needs no other file and no network."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fairtrial.core.text import some_of
from fairtrial.reporting import (
    claims,
    class_tables,
    label_words,
    layout,
    slice_words,
    trigger_words,
    ways_on,
)
from fairtrial.reporting.across_runs import lifts_since
from fairtrial.reporting.headline import headline
from fairtrial.reporting.html import plots
from fairtrial.reporting.html.explorer import explorer_data
from fairtrial.reporting.html.links import failures, listing_link, task_link
from fairtrial.reporting.model import Report
from fairtrial.reporting.next_step import BROWSE, next_step
from fairtrial.reporting.skill_table import skill_table
from fairtrial.reporting.statements import grouped_statements
from fairtrial.store import Store

_FOLDER = Path(__file__).parent


def render(report: Report, store: Store, *, show_holdout: bool = False, where: str = "") -> str:
    """`where` is what a suggested command needs in order to find this suite and store."""
    style, script = _joined("page.css", "classes.css", "explorer.css"), _joined("explorer.js")
    return (
        templates()
        .get_template("page.html")
        .render(
            **summary_values(report),
            explorer=explorer_data(report, store, show_holdout=show_holdout),
            where=where,
            style=style,
            script=script,
            policy=_policy(style, script),
        )
    )


def summary_values(report: Report) -> dict[str, object]:
    """What `summary.html` draws, here and in the viewer."""
    return {
        "report": report,
        "headline": headline(report),
        "lifts_since": list(lifts_since(report)),
        "slice_tables": list(slice_words.tables(report)),
        "corrections": list(label_words.corrections(report)),
        "slice_words": slice_words,
        "trigger_words": trigger_words,
        "statement_lists": list(grouped_statements(report.statements)),
        "skill_table": skill_table(report),
    }


def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.globals.update(plots=plots, claims=claims, advice=ways_on.advice, link=task_link)
    environment.globals.update(class_tables=class_tables, listing=listing_link, failures=failures)
    environment.globals.update(next_step=next_step, BROWSE=BROWSE)
    environment.filters.update(
        counted=layout.counted,
        dollars=layout.dollars,
        duration=layout.duration,
        number="{:,}".format,
        percent=layout.percent,
        points=layout.points,
        some_of=some_of,
        span=layout.span,
    )
    return environment


def _visible(value: object) -> object:
    """Escaping stops markup, but not direction overrides or text that cannot be encoded."""
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return layout.printable(str(value)) if is_text else value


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
