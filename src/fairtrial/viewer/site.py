"""What every route needs: the store's place, addresses, and the drawing of a page."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import ChoiceLoader, Environment, FileSystemLoader
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse

from fairtrial.reporting import html
from fairtrial.viewer.slow import Slow

FOLDER = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class Site:
    suite: Path
    """The suite file, which need not exist."""
    store: Path
    token: str
    slow: Slow = field(default_factory=Slow)
    revealed: set[tuple[int, str, str]] = field(default_factory=set)
    """The holdout tasks that the user asked to see, each after its run's number and start."""

    def url(self, path: str = "", /, **query: object) -> str:
        """The address of a route. Parameters that are None or empty are left out."""
        given = {name: value for name, value in query.items() if value not in (None, "")}
        encoded = urlencode(given, doseq=True, errors="replace")
        return f"/{self.token}/{path}" + f"?{encoded}" * bool(encoded)

    def draw(self, template: str, /, **values: Any) -> str:
        """Templates are those of `templates/` and the report's. Each is given `url`."""
        return _environment().get_template(template).render(url=self.url, **values)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def page(request: Request, template: str, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(site_of(request).draw(template, **values))


def whole_number(request: Request, name: str, default: int = 0) -> int:
    text = request.query_params.get(name) or str(default)
    if not (text.isascii() and text.isdigit() and len(text) < 13):
        raise HTTPException(400, f"`{name}` must be a whole number.")
    return int(text)


@cache
def _environment() -> Environment:
    report = html.templates()
    assert report.loader
    report.loader = ChoiceLoader([FileSystemLoader(FOLDER / "templates"), report.loader])
    return report
