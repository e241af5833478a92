"""From a request to the run that its path names."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException
from starlette.requests import Request

from fairtrial import api
from fairtrial.core.errors import NoRunsError
from fairtrial.reporting.browsing import BrowsedRun
from fairtrial.viewer.site import site_of


@contextmanager
def run_of(request: Request) -> Iterator[BrowsedRun]:
    site, number = site_of(request), request.path_params["number"]
    with api.open_store(site.suite, site.store) as store:
        if all(head.number != number for head in store.listing.heads()):
            raise HTTPException(404, f"The store has no run number {number}.")
        yield BrowsedRun(store, store.run_numbered(number))


def revision_of(request: Request) -> str:
    """It changes with the store, and is empty while there is none. Ask before reading the rest."""
    site = site_of(request)
    try:
        with api.open_store(site.suite, site.store) as store:
            return store.listing.revision()
    except NoRunsError:
        return ""
