"""Every route, behind the guard. A module of pages adds its `ROUTES` to `_PAGES`."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from fairtrial.core.errors import FairtrialError
from fairtrial.labelling.walk import Walks
from fairtrial.reporting import html
from fairtrial.viewer import attempts, audit, compare, labels, runs
from fairtrial.viewer.guard import Guard
from fairtrial.viewer.site import FOLDER, Site, site_of

_PAGES = [
    *runs.ROUTES,
    *attempts.ROUTES,
    *audit.ROUTES,
    *labels.ROUTES,
    *compare.ROUTES,
]


def build_app(site: Site) -> ASGIApp:
    routes = [
        *_PAGES,
        Route("/style.css", _style),
        Mount("/static", StaticFiles(directory=FOLDER / "static")),
    ]
    app = Starlette(
        routes=[Mount(f"/{site.token}", routes=routes)],
        exception_handlers={HTTPException: _problem, FairtrialError: _problem},
    )
    app.state.site = site
    app.state.walks = Walks()
    return Guard(app, site.token)


def _style(_: Request) -> Response:
    """The report's styles, then each of the viewer's."""
    folders = (Path(html.__file__).parent, FOLDER / "static")
    sheets = [sheet for folder in folders for sheet in sorted(folder.glob("*.css"))]
    sheets.sort(key=lambda sheet: sheet.name != "page.css")
    return Response("\n".join(sheet.read_text("utf-8") for sheet in sheets), media_type="text/css")


def _problem(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    return HTMLResponse(site_of(request).draw("problem.html", message=message), status)
