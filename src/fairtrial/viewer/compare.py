"""Two runs, or two arms, side by side. A side is a run's number, or that and an arm: `3:guided`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from fairtrial import api
from fairtrial.core.run import Notice, Run
from fairtrial.reporting import side_by_side, slice_words
from fairtrial.reporting.side_by_side import Compared, Sides
from fairtrial.reporting.skill_diff import skill_diff
from fairtrial.viewer.opening import revision_of
from fairtrial.viewer.site import page, site_of, whole_number

_PAGE_SIZE = 100
_MOST_AT_ONCE = 3000
"""The cells of two runs whose comparison a page waits for."""
_Found = tuple[list[Compared], Sequence[Notice]]


@dataclass(frozen=True, slots=True)
class _Chosen:
    before: str
    after: str
    runs: tuple[Run, Run]
    pairs: Sequence[Sides]
    cells: int


def compare(request: Request) -> Response:
    """The skill's diff is there at once. The figures of large runs follow when they are ready."""
    site, now, chosen = site_of(request), revision_of(request), _asked(request)
    with api.open_store(site.suite, site.store) as store:
        runs = [(head, store.listing.arms(head.number)) for head in store.listing.heads()]
        diffs = [skill_diff(store, *sides) for sides in chosen.pairs]
    return page(
        request,
        "compare.html",
        chosen=chosen,
        runs=runs,
        diffs=diffs,
        found=_found(request, chosen, now),
        since=request.query_params.get("since") or now,
        skip=whole_number(request, "skip"),
        step=_PAGE_SIZE,
        slice_words=slice_words,
    )


def ready(request: Request) -> Response:
    now = revision_of(request)
    return Response(status_code=200 if _found(request, _asked(request), now) else 202)


def task(request: Request) -> Response:
    site, chosen, query = site_of(request), _asked(request), request.query_params
    name, number = query.get("task", ""), whole_number(request, "pair")
    if number >= len(chosen.pairs):
        raise HTTPException(404, "These two sides have no such pair of arms.")
    repeats = [whole_number(request, side) if query.get(side) else None for side in ("was", "now")]
    with api.open_store(site.suite, site.store) as store:
        sides = side_by_side.at_task(store, chosen.pairs[number], name, repeats)
        held = {(s.side.run.number, s.side.run.started, s.task): s for s in sides if s.is_held}
        if request.method == "POST":  # so that no link or preview spends a holdout task
            for each in held.values():
                each.browsed.record_look(each.task)
            site.revealed.update(held)
            return RedirectResponse(f"{request.url.path}?{request.url.query}", 303)
        withheld = not site.revealed.issuperset(held)
        panes = [] if withheld else [(each, each.sections()) for each in sides]
    small = chosen.cells <= _MOST_AT_ONCE
    known = _found(request, chosen, "") if small else site.slow.last(_key(chosen))
    moved = [each.task for each in known[0][number].moved] if known else []
    values: dict[str, Any] = {"task": name, "number": number, "moved": moved, "holdout": bool(held)}
    return page(request, "compare_task.html", chosen=chosen, sides=sides, panes=panes, **values)


def _asked(request: Request) -> _Chosen:
    site, query = site_of(request), request.query_params
    return _chosen(site.suite, site.store, query.get("before", ""), query.get("after", ""))


def _chosen(suite: Path, folder: Path, before: str, after: str) -> _Chosen:
    with api.open_store(suite, folder) as store:
        after = after or str(store.run().number)
        run = store.run_numbered(_number(after))
        before = before or side_by_side.usual_other(store, run, _arm(after))
        against = store.run_numbered(_number(before))
        cells = sum(store.listing.count(number, ()) for number in {run.number, against.number})
    pairs = side_by_side.paired_sides(run, against, _arm(after), _arm(before))
    return _Chosen(before, after, (against, run), pairs, cells)


def _number(side: str) -> int:
    number = side.partition(":")[0]
    if not (number.isascii() and number.isdigit() and len(number) < 13):
        raise HTTPException(400, "A side is a run's number, or that and an arm, as in 3:guided.")
    return int(number)


def _arm(side: str) -> str | None:
    return side.partition(":")[2] or None


def _found(request: Request, chosen: _Chosen, now: str) -> _Found | None:
    """None while it is being worked out."""
    site = site_of(request)
    if not chosen.pairs:
        return [], []
    work = partial(_compared, site.suite, site.store, chosen.before, chosen.after)
    if chosen.cells <= _MOST_AT_ONCE:
        return work()
    return site.slow.result(_key(chosen), work, now, request.query_params.get("since", ""))


def _key(chosen: _Chosen) -> tuple[str, ...]:
    return "compare", chosen.before, chosen.after


def _compared(suite: Path, folder: Path, before: str, after: str) -> _Found:
    pairs = _chosen(suite, folder, before, after).pairs
    with api.open_store(suite, folder) as store:
        return side_by_side.compare_sides(store, pairs)


ROUTES = [
    Route("/compare", compare),
    Route("/compare/ready", ready),
    Route("/compare/task", task, methods=["GET", "POST"]),
]
