"""The store's runs, one run, and its list of attempts."""

import time
from dataclasses import replace
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from fairtrial import api
from fairtrial.reporting.browsing import KINDS, MOST_PRINTED, BrowsedRun, Query
from fairtrial.reporting.progress import progress_of
from fairtrial.viewer.opening import revision_of, run_of
from fairtrial.viewer.site import page, site_of, whole_number
from fairtrial.viewer.summaries import LISTS, Summary, summary_of

_RUNS_A_PAGE = 25
_COUNTING_SECONDS = 0.15
_MOST_COUNTED = 20_000
"""A run that comes after that time, or has more cells, is counted once the page is open."""


def revision(request: Request) -> Response:
    """A page that follows the store asks for this, and reloads its parts when it changes."""
    return PlainTextResponse(revision_of(request))


def runs(request: Request) -> Response:
    site, skip = site_of(request), whole_number(request, "skip")
    if not (now := revision_of(request)):
        return page(request, "no_runs.html", revision=now, store=site.store)
    with api.open_store(site.suite, site.store) as store:
        heads = store.listing.heads()
        if not heads:
            return page(request, "no_runs.html", revision=now, store=site.store)
        shown, counted = heads[skip : skip + _RUNS_A_PAGE], {}
        deadline = time.monotonic() + _COUNTING_SECONDS
        for head in shown:
            if store.listing.count(head.number, ()) > _MOST_COUNTED:
                break
            counted[head.number] = progress_of(store, store.run_numbered(head.number))
            if time.monotonic() > deadline:
                break
    paging = {"skip": skip, "step": _RUNS_A_PAGE, "total": len(heads)}
    return page(
        request, "runs.html", revision=now, store=site.store, heads=shown, counted=counted, **paging
    )


def counts(request: Request) -> Response:
    with run_of(request) as browsed:
        return page(request, "run_counts.html", progress=browsed.progress())


def run(request: Request) -> Response:
    now = revision_of(request)
    with run_of(request) as browsed:
        progress = browsed.progress()
        # To look at the statistics again and again as results come would make false findings.
        has_summary = browsed.run.status != "running" and progress.graded > 0
        summary = _summary(request, browsed, now) if has_summary else None
        if (query := _query(request, browsed, now)) is None:
            return page(request, "waiting.html", run=browsed.run, revision=now)
        values = _listed(request, browsed, query)
    values |= {"progress": progress, "has_summary": has_summary, "summary": summary}
    return page(request, "run.html", revision=now, **values)


def summary(request: Request) -> Response:
    with run_of(request) as browsed:
        drawn = _summary(request, browsed, revision_of(request))
    return page(request, "run_summary.html", summary=drawn) if drawn else Response(status_code=202)


def attempts(request: Request) -> Response:
    site, given, now = site_of(request), request.query_params, revision_of(request)
    with run_of(request) as browsed:
        if "task" in given:  # a link of the report's
            place = {name: given.get(name) for name in ("task", "arm", "repeat", "q")}
            return RedirectResponse(site.url(f"runs/{browsed.run.number}/attempt", **place))
        if (query := _query(request, browsed, now)) is None:
            return page(request, "waiting.html", run=browsed.run, revision=now)
        return page(request, "attempts.html", revision=now, **_listed(request, browsed, query))


def nth_attempt(request: Request) -> Response:
    """Opens an attempt of a list, so that Next keeps the list's filters.

    Once the user has chosen an arm to `keep`, it opens that arm's at the task `after` this one.
    """
    site, given = site_of(request), request.query_params
    keep = given.get("keep")
    with run_of(request) as browsed:
        query, found = _query(request, browsed, revision_of(request)), None
        if query and keep:
            past = given.get("before") or given.get("after", "")
            found = browsed.next_task(query, past, back="before" in given)
        elif query and (rows := browsed.page(query).rows):
            found = rows[0], query.skip
        tried = {each.slot.arm for each in browsed.of_task(found[0].slot.task)} if found else ()
    at = f"runs/{browsed.run.number}/"
    if not found:
        return RedirectResponse(site.url(at + "attempts", **filters_of(request)))
    slot, skip = found[0].slot, found[1]
    place = {"task": slot.task, "arm": keep} if keep in tried else slot._asdict()
    place |= {**filters_of(request), "skip": skip, "keep": keep}
    return RedirectResponse(site.url(at + "attempt", **place))


def _summary(request: Request, browsed: BrowsedRun, now: str) -> Summary | None:
    since = request.query_params.get("since", "")
    return summary_of(site_of(request), browsed.run, browsed.size(), now, since)


def _query(request: Request, browsed: BrowsedRun, now: str) -> Query | None:
    """None while the summary that it needs is being drawn."""
    given = request.query_params
    only = [kind for kind in given.getlist("only") if kind]
    skip = whole_number(request, "skip")
    arm, baseline = given.get("of", ""), given.get("than", "")
    query = Query(given.get("q", ""), "in" in given, arm, only, baseline, skip=skip)
    if "all" in given:  # to be printed
        query = replace(query, skip=0, most=MOST_PRINTED)
    if unknown := set(only) - {*KINDS, "disagree", *LISTS}:
        raise HTTPException(400, f"There is no filter '{min(unknown)}'.")
    if not (listed := [kind for kind in only if kind in LISTS]):
        return query
    if (drawn := _summary(request, browsed, now)) is None:
        return None
    return replace(query, tasks=[drawn.tasks(kind, arm, baseline) for kind in listed])


def filters_of(request: Request) -> dict[str, Any]:
    """They are named as in the report's links, and travel from a list to its attempts and back."""
    given = request.query_params
    filters = {name: given.get(name) for name in ("q", "in", "of", "than", "since")}
    return filters | {"only": [kind for kind in given.getlist("only") if kind]}


def _listed(request: Request, browsed: BrowsedRun, query: Query) -> dict[str, Any]:
    found = browsed.page(query)
    filters = filters_of(request) | {"in": 1 if found.inside else None}
    return {
        "run": browsed.run,
        "query": query,
        "found": found,
        "filters": filters,
        "step": query.most,
    }


ROUTES = [
    Route("/", runs),
    Route("/revision", revision),
    Route("/runs/{number:int}/", run),
    Route("/runs/{number:int}/counts", counts),
    Route("/runs/{number:int}/summary", summary),
    Route("/runs/{number:int}/attempts", attempts),
    Route("/runs/{number:int}/nth", nth_attempt),
]
