"""The folder that is written. A file that the user has edited is never written again."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from io import StringIO
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.keys import digest
from fairtrial.suite.document import Problems, read_yaml
from fairtrial.suite.reading import read_text, refuse, shown
from fairtrial.suite.yaml_values import MAX_YAML_BYTES

SUITE = "fairtrial.yaml"
TASKS, SET_APART = "tasks", "set-apart"
INSTRUCTIONS = "instructions"
_RECORD = ".minted.json"


class Folder:
    """Its record holds a digest of each file as it was written, and the ids in a task file."""

    def __init__(self, path: Path, repo: str) -> None:
        self.path = path
        self.left: list[str] = []
        """The files that were not written, as the user has edited them."""
        self._record: dict[str, Any] = {"repo": repo, "files": {}, "ids": {}}
        if path.exists() and not path.is_dir():
            raise refuse(path, "is a file; give --out a folder")
        if (path / _RECORD).exists():
            self._record = _read_record(path / _RECORD)
        elif taken := [*path.glob(SUITE), *path.glob(f"{TASKS}*.yaml")]:
            cause = "`mint commits` did not write it, so it is left as it is; give another --out"
            raise refuse(taken[0], cause)
        if self._record["repo"] != repo:
            cause = f"{shown(path)} holds the tasks of '{self._record['repo']}'"
            raise InputError(Problem(f"{cause}; give another --out"))

    def write(self, name: str, data: bytes) -> bool:
        """False if the user's version stands."""
        path = self.path / name
        if self._is_edited(name) and _digest_of(path) != _digest(data):
            self.left.append(name)
            return False
        # Both count until the file is in place, so that a kill in between looks like no edit.
        self._note(name, [*self._record["files"].get(name, ()), _digest(data)])
        _replace(path, data)
        self._note(name, [_digest(data)])
        return True

    def write_tasks(self, stem: str, tasks: Sequence[Mapping[str, Any]], head: str) -> Path | None:
        """In this stem's files that are not edited, less the tasks that are the user's now.

        Gives the first of those files.
        """
        theirs = self._users_tasks()
        names = (f"{stem}{f'-{number}' * (number > 1)}.yaml" for number in count(1))
        free = (name for name in names if not self._is_edited(name))
        batches = _batches(task for task in tasks if task["id"] not in theirs)
        files = dict(zip(free, batches, strict=False))
        for name, texts in files.items():
            self._record["ids"][name] = list(texts)
            self.write(name, (head + "\n".join(texts.values())).encode())
        for name in self._record["ids"]:
            if name.startswith(stem) and name not in files and not self._is_edited(name):
                (self.path / name).unlink(missing_ok=True)
        return next((self.path / name for name in files), None)

    def edited_task_files(self) -> list[str]:
        found = (
            path.name for stem in (TASKS, SET_APART) for path in self.path.glob(f"{stem}*.yaml")
        )
        return sorted(filter(self._is_edited, found))

    def _users_tasks(self) -> set[str]:
        """Those in an edited file, and those that were taken out of one."""
        ids: set[str] = set()
        for name in self.edited_task_files():
            ids.update(self._record["ids"].get(name, ()))
            with suppress(InputError):  # A run will say what is wrong with it.
                entries = read_yaml(self.path / name, Problems()).entries()
                ids.update(str(entry.value["id"]) for entry in entries if entry.has("id"))
        return ids

    def _is_edited(self, name: str) -> bool:
        path = self.path / name
        return os.path.lexists(path) and _digest_of(path) not in self._record["files"].get(name, ())

    def _note(self, name: str, digests: Sequence[str]) -> None:
        self._record["files"][name] = digests
        _replace(self.path / _RECORD, json.dumps(self._record, indent=1).encode())


def _batches(tasks: Iterable[Mapping[str, Any]]) -> list[dict[str, str]]:
    """Their texts by id, in lots that stay well within the size that a YAML file may have."""
    batches: list[dict[str, str]] = []
    room = 0
    for task in tasks:
        text = as_yaml([task])
        if (room := room - len(text.encode())) < 0:
            batches.append({})
            room = MAX_YAML_BYTES // 2 - len(text.encode())
        batches[-1][task["id"]] = text
    return batches


def as_yaml(value: object) -> str:
    yaml, text = YAML(), StringIO()
    yaml.width = 1 << 30
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    yaml.dump(_styled(value), text)
    return text.getvalue()


def _styled(value: object) -> object:
    """Patches are blocks, unless they hold what a block would lose, such as CRLF."""
    if isinstance(value, Mapping):
        return {key: _styled(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_styled(each) for each in value]
    if not isinstance(value, str) or re.fullmatch(r"[A-Za-z][\w./-]*", value):
        return value
    is_block = "\n" in value and not (value[0].isspace() or value.endswith("\n\n"))
    if is_block and re.sub("[\n\t]", "", value).isprintable():
        return LiteralScalarString(value)
    return DoubleQuotedScalarString(value)


def _read_record(path: Path) -> dict[str, Any]:
    with suppress(ValueError):
        match record := json.loads(read_text(path)):
            case {"repo": str(), "files": dict(), "ids": dict()}:
                if all(re.fullmatch(r"[\w-]+\.yaml", name) for name in record["ids"]):
                    return dict(record)
    raise refuse(path, "it is damaged, so edits cannot be told; restore it, or give another --out")


def _digest(data: bytes) -> str:
    return digest(data.replace(b"\r\n", b"\n"))  # git may have changed the line ends


def _digest_of(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.new")
    staged.write_bytes(data)
    staged.replace(path)
