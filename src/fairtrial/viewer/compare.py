"""Two runs, or two arms, side by side. A side is a run's number, or that and an arm: `3:guided`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fairtrial import api
from fairtrial.core.run import Notice, Run
from fairtrial.reporting import side_by_side, slice_words
from fairtrial.reporting.html.explorer import sections_of
from fairtrial.reporting.side_by_side import Compared, Sides
from fairtrial.reporting.skill_diff import skill_diff
from fairtrial.viewer.site import Site, page, site_of, whole_number
from fairtrial.viewer.slow import Slow

_PAGE_SIZE = 100
Found = tuple[list[Compared], Sequence[Notice]]


@dataclass(frozen=True, slots=True)
class _Chosen:
    before: str
    after: str
    runs: tuple[Run, Run]
    pairs: Sequence[Sides]


def _chosen(request: Request) -> _Chosen:
    site, query = site_of(request), request.query_params
    with api.open_store(site.suite, site.store) as store:
        after = query.get("after") or str(store.run().number)
        run = store.run_numbered(_number(after))
        before = query.get("before") or side_by_side.usual_other(store, run, _arm(after))
        against = store.run_numbered(_number(before))
    pairs = side_by_side.paired_sides(run, against, _arm(after), _arm(before))
    return _Chosen(before, after, (against, run), pairs)


def _number(side: str) -> int:
    number = side.partition(":")[0]
    if not (number.isascii() and number.isdigit() and len(number) < 13):
        raise HTTPException(400, "A side is a run's number, or that and an arm, as in 3:guided.")
    return int(number)


def _arm(side: str) -> str | None:
    return side.partition(":")[2] or None


def _compared(site: Site, pairs: Sequence[Sides]) -> Found:
    with api.open_store(site.suite, site.store) as store:
        return side_by_side.compare_sides(store, pairs)


def compare(request: Request) -> Response:
    """The skill's diff is there at once. The figures of a large run follow when they are ready."""
    site, chosen = site_of(request), _chosen(request)
    with api.open_store(site.suite, site.store) as store:
        state = side_by_side.state_of(store, chosen.runs)
        runs = store.runs()[::-1]
        diffs = [skill_diff(store, *sides) for sides in chosen.pairs]
    found: Found | None = [], []
    if chosen.pairs:
        work = partial(_compared, site, chosen.pairs)
        found = _slow(request).result((chosen.before, chosen.after), state, work)
    return page(
        request,
        "compare.html",
        chosen=chosen,
        runs=runs,
        diffs=diffs,
        found=found,
        start=whole_number(request, "from"),
        size=_PAGE_SIZE,
        slice_words=slice_words,
    )


def compare_task(request: Request) -> Response:
    site, chosen, query = site_of(request), _chosen(request), request.query_params
    task, number = query.get("task", ""), whole_number(request, "pair")
    if number >= len(chosen.pairs):
        raise HTTPException(404, "These two sides have no such pair of arms.")
    repeats = [whole_number(request, name) if query.get(name) else None for name in ("was", "now")]
    with api.open_store(site.suite, site.store) as store:
        opened = side_by_side.open_task(store, chosen.pairs[number], task, repeats)
        api.learn_secrets(store, site.suite)  # for the diffs of runs that did not know them
        panes = [(each, sections_of(each.cell, each.stored, store)) for each in opened]
    known = _slow(request).last((chosen.before, chosen.after))
    moved = [each.task for each in known[0][number].moved] if known else []
    values = {"task": task, "number": number, "panes": panes, "moved": moved}
    return page(request, "compare_task.html", chosen=chosen, **values)


def _slow(request: Request) -> Slow[Found]:
    slow: Slow[Found] = request.app.state.comparisons
    return slow


ROUTES = [Route("/compare", compare), Route("/compare/task", compare_task)]
