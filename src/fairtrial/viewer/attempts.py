"""One attempt beside another arm's, and the files that it made."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from fairtrial.core.files import File
from fairtrial.core.images import image_type
from fairtrial.reporting.browsing import PAGE, BrowsedRun, Listed, Query, passages, pattern_of
from fairtrial.reporting.tallies import grouped
from fairtrial.viewer.opening import run_of
from fairtrial.viewer.runs import filters_of
from fairtrial.viewer.site import page, site_of, whole_number

_MOST_FILES = 500
_INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
"""A browser styles the page that it builds around an image."""


@dataclass(frozen=True, slots=True)
class _Made:
    path: str
    size: int
    kind: str


def attempt(request: Request) -> Response:
    given = request.query_params
    words = Query(given.get("q", "")).words
    with run_of(request) as browsed:
        chosen, every = _chosen(request, browsed)
        withheld = _is_withheld(request, browsed, chosen)
        shown = [] if withheld else [chosen, *_rival(chosen, every)]
        panes = [_pane(browsed, each, words) for each in shown]
    return page(
        request,
        "attempt.html",
        run=browsed.run,
        chosen=chosen,
        every=every,
        by_arm=grouped(every, lambda each: each.slot.arm),
        keep=given.get("keep"),
        panes=panes,
        holdout=browsed.is_held(chosen.slot.task),
        filters=filters_of(request),
        step=PAGE,
        skip=whole_number(request, "skip") if "skip" in given else None,
        address=request.url.query,
        split=pattern_of(words).split,
    )


def reveal(request: Request) -> Response:
    """A POST, so that no link, preview or history of a browser spends a holdout task."""
    site = site_of(request)
    with run_of(request) as browsed:
        task = _chosen(request, browsed)[0].slot.task
        browsed.record_look(task)
    site.revealed.add((browsed.run.number, browsed.run.started, task))
    address = site.url(f"runs/{browsed.run.number}/attempt")
    return RedirectResponse(f"{address}?{request.url.query}", 303)


def file(request: Request) -> Response:
    """Only an image is served as what it is. HTML and SVG are text like any other."""
    path = request.query_params.get("path", "")
    with run_of(request) as browsed:
        files = browsed.open(_allowed(request, browsed)).files
    found = next((each for name, each in files.items() if _in_an_address(name) == path), None)
    if found is None:
        raise HTTPException(404, f"This attempt made no file '{path}'.")
    kind = _kind_of(found)
    if kind == "other" or "download" in request.query_params:
        return _download(found.data, PurePosixPath(path).name)
    media = image_type(found.data) if kind == "image" else "text/plain"
    return Response(found.data, media_type=media, headers={"content-security-policy": _INERT})


def whole(request: Request) -> Response:
    with run_of(request) as browsed:
        listed = _allowed(request, browsed)
        text = json.dumps(browsed.as_json(browsed.open(listed)), indent=2)
    return _download(text.encode(), f"attempt-{listed.attempt}.json")


def _download(data: bytes, name: str) -> Response:
    name = "".join(each if each.isprintable() else "_" for each in name)
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "content-security-policy": _INERT,
    }
    return Response(data, media_type="application/octet-stream", headers=headers)


def _in_an_address(name: str) -> str:
    """A name that is not UTF-8 loses those bytes there."""
    return name.encode(errors="replace").decode()


def _chosen(request: Request, browsed: BrowsedRun) -> tuple[Listed, list[Listed]]:
    """It, and all at its task. Where the address leaves a choice, one that is not correct."""
    given = request.query_params
    every = browsed.of_task(given.get("task", ""))
    fitting = [
        each
        for each in every
        if given.get("arm") in (None, each.slot.arm)
        and given.get("repeat") in (None, str(each.slot.repeat))
    ]
    if not fitting:
        task = given.get("task", "")
        raise HTTPException(404, f"Run '{browsed.run.name}' has no such attempt at '{task}'.")
    return min(fitting, key=lambda each: each.verdict == "correct"), every


def _is_withheld(request: Request, browsed: BrowsedRun, listed: Listed) -> bool:
    run, task = browsed.run, listed.slot.task
    asked = (run.number, run.started, task) in site_of(request).revealed
    return browsed.is_held(task) and not asked


def _allowed(request: Request, browsed: BrowsedRun) -> Listed:
    chosen = _chosen(request, browsed)[0]
    if _is_withheld(request, browsed, chosen):
        raise HTTPException(403, "This task is held out. Open its attempt, and ask to see it.")
    return chosen


def _rival(chosen: Listed, every: Sequence[Listed]) -> list[Listed]:
    """Another arm's attempt: one that disagrees if any does, and then of the same repeat.

    If none does, the difference may lie in a repeat of its own arm, which then comes first.
    """
    others = [each for each in every if each.slot.arm != chosen.slot.arm]
    others.sort(
        key=lambda each: (
            each.verdict in (chosen.verdict, None, "excluded"),
            each.slot.repeat != chosen.slot.repeat,
        )
    )
    alike = (chosen.verdict, None, "excluded")
    unlike = [each for each in every if each.verdict not in alike]
    own = [] if others and others[0] in unlike else unlike[:1]
    return [*own, *others[:1]]


def _pane(browsed: BrowsedRun, listed: Listed, words: Sequence[str]) -> dict[str, Any]:
    opened = browsed.open(listed)
    files = opened.files
    made = [
        _Made(path, len(each.data), _kind_of(each))
        for path, each in islice(files.items(), _MOST_FILES)
    ]
    # The list of files shows these better than a diff does.
    not_text = {f"{each.path}: new" for each in made if each.kind in ("image", "other")}
    return {
        "listed": listed,
        "sections": [each for each in browsed.sections(opened) if each.title not in not_text],
        "files": made,
        "more_files": len(files) - len(made),
        "passages": list(passages(browsed.text_of(listed), words)) if words else [],
    }


def _kind_of(file: File) -> str:
    if file.kind == "link":
        return "link"
    if image_type(file.data):
        return "image"
    return "text" if b"\0" not in file.data and File.of(file.text).data == file.data else "other"


ROUTES = [
    Route("/runs/{number:int}/attempt", attempt),
    Route("/runs/{number:int}/reveal", reveal, methods=["POST"]),
    Route("/runs/{number:int}/file", file),
    Route("/runs/{number:int}/attempt.json", whole),
]
