"""How values are written down. What is written here must stay readable in every release.

A dataclass is a JSON object of its fields, so a new field with a default needs no change here.
`json` writes it, since only its ASCII form holds a lone surrogate, and msgspec builds it again.
The rest of this module moves large or recurring parts into blobs of their own.
"""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache, lru_cache
from typing import Any, TypeVar

import msgspec

from fairtrial.core.attempt import ArmInfo, Attempt
from fairtrial.core.audit import AuditFinding
from fairtrial.core.errors import StoreError
from fairtrial.core.files import Changes, File, Traces, decode, encode
from fairtrial.core.grade import Finding
from fairtrial.core.run import Graded, Plan
from fairtrial.core.task import TaskInput
from fairtrial.store import format1
from fairtrial.store.database import Database

T = TypeVar("T")

# Prompts and skills recur across attempts, so each is a blob of its own.
_SHARED_TEXT = ("prompt", "system", "own_system")


def dumps(value: object) -> str:
    return _ENCODER.encode(value)


def parse(text: str | bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:  # It is quicker, but refuses a lone surrogate and NaN.
        return json.loads(text)


def build(kind: type[T], stored: object) -> T:
    """The value of this type that parsed JSON describes. Parts may be built already."""
    try:
        return msgspec.convert(stored, kind, strict=False)
    except msgspec.ValidationError as error:
        raise StoreError(f"not a valid {kind.__name__} for the store: {error}") from None


def put_input(db: Database, given: TaskInput) -> str:
    start = _fields(given.start) | {"files": _put_files(db, given.start.files)}
    if given.start.later is not None:
        start["later"] = _put_files(db, given.start.later)
    if repo := given.start.repo:
        start["repo"] = replace(repo, url=re.sub(r"^(https?://)[^/]*@", r"\1", repo.url))
    return _put(db, _fields(given) | {"start": start})


def get_input(db: Database, name: str) -> TaskInput:
    stored = _get(db, name)
    start = stored["start"]
    start |= {part: _get_files(db, start[part]) for part in ("files", "later") if part in start}
    return build(TaskInput, stored)


def put_attempt(db: Database, attempt: Attempt) -> str:
    _check(replace(attempt, changes={}, traces=Traces(), turns=None))
    body: dict[str, Any] = _fields(attempt) | {"changes": _put_files(db, attempt.changes)}
    if attempt.turns:
        body["turns"] = [put_attempt(db, turn) for turn in attempt.turns]
    body |= {name: db.put(encode(body[name])) for name in _SHARED_TEXT if name in body}
    if traces := body.pop("traces"):
        # A blob of its own: attempts that leave our starting commit alone share it.
        body["traces"] = _put(db, _fields(traces) | {"layer": _put_files(db, traces.layer)})
    return _put(db, body)


def get_attempt(db: Database, name: str) -> Attempt:
    body = _get(db, name)
    body |= {name: decode(db.get(body[name])) for name in _SHARED_TEXT if name in body}
    body["changes"] = _get_files(db, body["changes"])
    if "turns" in body:
        body["turns"] = [get_attempt(db, turn) for turn in body["turns"]]
    if "traces" in body:
        traces = _get(db, body["traces"])
        traces["layer"] = _get_files(db, traces["layer"])
        body["traces"] = _with_tuples(build(Traces, traces), "ignored", "unseen")
    return build(Attempt, body)


def put_finding(db: Database, finding: Finding) -> tuple[str, str | None]:
    """Its summary, and the blob of its evidence if it has any. A report reads only the first."""
    _check(finding)
    summary = _fields(finding)
    evidence = {name: summary.pop(name) for name in ("output", "tests")}
    return dumps(summary), _put(db, evidence) if any(evidence.values()) else None


def get_finding(db: Database, summary: str, evidence: str | None) -> Finding:
    stored = parse(summary)
    if evidence:
        stored |= format1.named(_get(db, evidence), format1.EVIDENCE)
    if not stored["tampering"]:
        del stored["tampering"]
    return _with_tuples(build(Finding, stored), "tests", "tampering")


def put_plan(db: Database, plan: Plan) -> str:
    return _put(db, plan)


def get_plan(db: Database, name: str) -> Plan:
    return _plan_from(db.get(name))


@lru_cache(maxsize=2)
def _plan_from(stored: bytes) -> Plan:
    """One command opens a plan several times, and runs of an unedited suite have equal ones."""
    plan = parse(stored)
    plan["tasks"] = {sys.intern(name): task for name, task in plan["tasks"].items()}
    return build(Plan, plan)


class _Arms(msgspec.Struct):
    arms: dict[str, ArmInfo]


def get_arms(db: Database, plan: str) -> Mapping[str, ArmInfo]:
    try:
        return msgspec.json.decode(db.get(plan), type=_Arms).arms
    except msgspec.DecodeError:  # as in `parse`
        return get_plan(db, plan).arms


def result_text(graded: Graded) -> str:
    """A cell's `result`: without the answer, and with each finding only by its id."""
    result = _fields(graded, without="answer")
    return dumps(result | {"grades": [_fields(each, without="finding") for each in graded.grades]})


def _fields(value: Any, without: str = "") -> dict[str, Any]:
    """Those of a dataclass, less each that is None by default and here."""
    return {
        name: item
        for name, optional in _names_of(value.__class__)
        if name != without and not ((item := getattr(value, name)) is None and optional)
    }


@cache
def _names_of(kind: Any) -> list[tuple[str, bool]]:
    return [(each.name, each.default is None) for each in fields(kind)]


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return _fields(value)
    return dict(value) if isinstance(value, Mapping) else msgspec.to_builtins(value)


_ENCODER = json.JSONEncoder(default=_plain)


def _check(value: object) -> None:
    """An outside arm or check may break the types, and what it gave could then never be read."""
    build(type(value), parse(dumps(value)))


def _with_tuples(value: T, *names: str) -> T:
    """msgspec makes a list of each sequence, which is neither hashable nor equal to a tuple."""
    whole: Any = value
    lists = {name: tuple(part) for name in names if isinstance(part := getattr(value, name), list)}
    return replace(whole, **lists) if lists else value


def _put(db: Database, value: object) -> str:
    return db.put(dumps(value).encode("ascii"))


def _get(db: Database, name: str) -> Any:
    return parse(db.get(name))


def _put_files(db: Database, files: Changes) -> dict[str, dict[str, Any] | None]:
    return {
        path: _fields(file) | {"data": db.put(file.data)} if file else None
        for path, file in files.items()
    }


def _get_files(db: Database, stored: dict[str, Any]) -> dict[str, File | None]:
    def file(entry: dict[str, Any]) -> File:
        return build(File, entry | {"data": db.get(entry["data"])})

    return {path: each and file(format1.named(each, format1.FILE)) for path, each in stored.items()}


def get_audit_finding(stored: object) -> AuditFinding:
    return build(AuditFinding, stored)
