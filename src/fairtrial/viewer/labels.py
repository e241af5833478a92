"""Labelling the blind sample. The page asks for one attempt at a time, by its code."""

import json
from collections.abc import Callable
from typing import Annotated, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from fairtrial import api
from fairtrial.core.errors import FairtrialError
from fairtrial.labelling.sample import USUAL_SIZE
from fairtrial.labelling.walk import Ruling, Walks
from fairtrial.viewer.site import Site, page, site_of, whole_number

T = TypeVar("T")


class _Start(msgspec.Struct):
    run: Annotated[int, msgspec.Meta(ge=0, lt=10**15)]
    size: int
    seed: int
    statements: bool


class _Show(msgspec.Struct):
    code: str
    statements: bool = False
    sampled: bool = True


def labelling(request: Request) -> Response:
    """It holds no attempt: a look at a holdout task is recorded when the script asks for one."""
    site = site_of(request)
    with api.open_store(site.suite, site.store) as store:
        heads, asked = store.listing.heads(), request.query_params.get("run")
        numbered = [head for head in heads if str(head.number) == asked]
        run = numbered[0] if numbered else store.run(asked or None)
    return page(
        request,
        "label.html",
        run=run.number,
        name=run.name,
        size=whole_number(request, "sample", USUAL_SIZE),
        seed=whole_number(request, "seed"),
        statements=bool(whole_number(request, "statements")),
    )


def _start(site: Site, walks: Walks, asked: _Start) -> object:
    with api.open_store(site.suite, site.store) as store:
        return walks.start(store, asked.run, asked.seed, asked.size, statements=asked.statements)


def _show(site: Site, walks: Walks, asked: _Show) -> object:
    with api.open_store(site.suite, site.store) as store:
        return walks.show(store, asked.code, statements=asked.statements, sampled=asked.sampled)


def _rule(site: Site, walks: Walks, ruling: Ruling) -> object:
    with api.open_store(site.suite, site.store) as store:
        if ruling.note:
            api.learn_secrets(store, site.suite, ruling.note)
        return walks.rule(store, ruling)


def _agreement(site: Site, walks: Walks, asked: _Show) -> object:
    with api.open_store(site.suite, site.store) as store:
        return {"agreement": walks.agreement(store, asked.code)}


def _file(request: Request) -> Response:
    """Always a download, so that a model's file never runs as a page of ours."""
    site, code = site_of(request), request.query_params.get("code", "")
    with api.open_store(site.suite, site.store) as store:
        part = _walks(request).file(store, code, whole_number(request, "part"))
    name = part.name.encode("ascii", "replace").decode().replace("?", "_")
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(part.data, media_type="application/octet-stream", headers=headers)


def _walks(request: Request) -> Walks:
    walks: Walks = request.app.state.walks
    return walks


def _posted(path: str, kind: type[T], work: Callable[[Site, Walks, T], object]) -> Route:
    """Only as JSON, which no form can send and no other site's script may."""

    async def answer(request: Request) -> Response:
        if request.headers.get("content-type") != "application/json":
            return _json({"error": "the request is not JSON"}, 415)
        try:
            asked = msgspec.convert(json.loads(await request.body()), kind)
        except (ValueError, msgspec.ValidationError) as error:
            return _json({"error": f"the request cannot be read: {error}"}, 400)
        try:
            return _json(await run_in_threadpool(work, site_of(request), _walks(request), asked))
        except FairtrialError as error:
            return _json({"error": str(error)}, 400)

    return Route(path, answer, methods=["POST"])


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(msgspec.to_builtins(value)), status, media_type="application/json")


ROUTES = [
    Route("/label", labelling),
    Route("/label/file", _file),
    _posted("/label/start", _Start, _start),
    _posted("/label/show", _Show, _show),
    _posted("/label/rule", Ruling, _rule),
    _posted("/label/agreement", _Show, _agreement),
]
