"""The store's runs."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fairtrial import api
from fairtrial.viewer.site import page, site_of


def runs(request: Request) -> Response:
    site = site_of(request)
    with api.open_store(site.suite, site.store) as store:
        return page(request, "runs.html", runs=store.runs()[::-1])


ROUTES = [Route("/", runs)]
