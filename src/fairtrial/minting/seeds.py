"""A task of the suite as a label: its checks and answers stay, and its wording is to be redone."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from fairtrial.core.files import Changes, File
from fairtrial.core.task import Example, Scaffold, Task
from fairtrial.minting.filters import NUMBER_WORDS, fingerprint, holds, keeps
from fairtrial.suite.frozen import Label

_FENCE = re.compile(r"^(`{3,}|~{3,})[^\n]*\n(.*?)^\1[ \t]*$", re.MULTILINE | re.DOTALL)
_QUOTED = re.compile(r"\"([^\"\n]+)\"|`([^`\n]+)`|(?<!\w)'([^'\n]+)'(?!\w)")
_NAMED = re.compile(r"\b(?:id|class|named|called) ([\w-]+)|(\w+)\(")
_WORD = re.compile(r"[#/]?\w(?:[\w./-]*\w)?")
_LITERAL = re.compile(r"[\d_/#]|\w\.\w\w|[a-z][A-Z]")
_VALUE = re.compile(r'="([^"\n]+)"|: *([\w#-]+) *;')
_PROPER = re.compile(r"(?:(?<=[a-z,] )|(?<=[a-z] [\"'(]))[A-Z][a-z]{2,}\b")
_TELLING_LINE = 25
"""A line of an answer that is this long gives it away by itself."""


class Unfreezable(Exception):
    """The task cannot be written to a minted file; the message says why."""


def label_of(task: Task, folder: Path) -> Label:
    """Paths are kept relative to `folder`, that of the suite."""
    if task.repo or task.scenario:
        raise Unfreezable("a step of a scenario or a task in a repo cannot be a seed")
    prompt = task.input.prompt
    prose = re.sub(r"\n{3,}", "\n\n", _FENCE.sub("", prompt)).strip()
    checks = _plain(task.checks, folder)
    return Label(
        id=task.id,
        meaning=prose,
        task=_settings(task, folder) | {"checks": checks},
        code=tuple(found[0] for found in _FENCE.finditer(prompt)),
        keep=tuple(dict.fromkeys(_needed(task, prose, json.dumps(checks, ensure_ascii=False)))),
        mentions=tuple((name,) for name in dict.fromkeys(_proper_names(task, prose))),
        secrets=tuple(dict.fromkeys(s for s in _secrets(task, checks) if not holds(prompt, s))),
        earlier=(fingerprint(prompt),),
    )


def _settings(task: Task, folder: Path) -> dict[str, Any]:
    settings = {
        "group": task.group,
        "split": task.split if task.split_written or task.split == "holdout" else None,
        "tags": task.tags,
        "language": task.language,
        "files": task.input.start.files,
        "setup": task.input.start.setup,
        "scaffold": task.scaffold and _scaffold(task.scaffold),
        "answer_file": task.answer_file,
        "answer_files": task.answer_files,
        "entry_points": task.entry_points,
        "expects": task.expects,
        "timeout": task.timeout,
        "good": list(map(_example, task.good)),
        "bad": list(map(_example, task.bad)),
    }
    return {key: _plain(value, folder) for key, value in settings.items() if value}


def _scaffold(scaffold: Scaffold) -> dict[str, Any]:
    start = {"files": scaffold.start.files, "setup": scaffold.start.setup}
    rest = {key: getattr(scaffold, key) for key in ("service", "ready", "env", "mounts")}
    return {key: value for key, value in (start | rest).items() if value}


def _example(example: Example) -> dict[str, str | Changes | list[str]]:
    if example.transcript:
        raise Unfreezable("its examples name tools or skills, which a minted file cannot hold")
    return {"reply": example.reply, "files": example.files, "fails": list(example.fails)}


def _plain(value: Any, folder: Path) -> Any:
    if isinstance(value, BaseModel):
        return _plain(value.model_dump(exclude_unset=True, by_alias=True), folder)
    if isinstance(value, File):
        if value != File.of(value.text):
            raise Unfreezable("it has a binary file, a link or a program among its files")
        return value.text
    if isinstance(value, Path):
        return os.path.relpath(value, folder)
    if isinstance(value, dict):
        return {key: _plain(item, folder) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, folder) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise Unfreezable(f"a minted file cannot hold its {type(value).__name__}")


def _answers(task: Task) -> Iterator[str]:
    for good in task.good:
        yield from [found[2] for found in _FENCE.finditer(good.reply)] or [good.reply]
        yield from (file.text for file in good.files.values() if file)


def _needed(task: Task, prose: str, checks: str) -> Iterator[str]:
    """Numbers, and the names and values of the prompt that its checks or answers rely on."""
    relied_on = "\n".join((checks, *_answers(task)))
    words = _WORD.findall(prose)
    named = [
        item for p in (_QUOTED, _NAMED) for found in p.findall(prose) for item in found if item
    ]
    named += filter(_LITERAL.search, words)
    values = (a or b for answer in _answers(task) for a, b in _VALUE.findall(answer))
    named += (value for value in values if keeps(checks, value))
    yield from (i for i in named if keeps(prose, i) and (i.isdecimal() or keeps(relied_on, i)))
    yield from (name for name in task.entry_points if keeps(prose, name))
    for digits, spellings in NUMBER_WORDS.items():
        if int(digits) > 1 and spellings.split("|")[0] in words and keeps(checks, digits):
            yield digits


def _proper_names(task: Task, prose: str) -> Iterator[str]:
    """A question about France is lost without it. A language and its constants go unsaid."""
    names = _PROPER.findall(re.sub(r"(?m)^#.*", "", prose))
    return (name for name in names if name.lower() not in (task.language, "true", "false", "none"))


def _secrets(task: Task, checks: list[dict[str, Any]]) -> Iterator[str]:
    for answer in filter(str.strip, _answers(task)):
        yield answer.strip()
        lines = map(str.strip, answer.splitlines())
        yield from (line for line in lines if len(line) >= _TELLING_LINE)
    for check in checks:
        expected = check.get("text") if check["type"] == "equals" else check.get("emmet")
        if isinstance(expected, str) and expected.strip() and not check.get("absent"):
            yield expected
