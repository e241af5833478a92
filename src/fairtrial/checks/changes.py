"""`fence`, `unchanged`, `changed` and `appended`: checks on what an arm did to the files."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, NonNegativeInt, model_validator

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.text import REGEX_SECONDS, TOO_SLOW, valid_pattern
from fairtrial.core.files import GIT, decode, in_git, matches
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, LedgerColumn
from fairtrial.core.task import Task
from fairtrial.core.text import shortened
from fairtrial.suite.settings import OneOrMore

_LISTED = 5
_TOO_DEEP = "nested too deep to look into"
# What plain text seldom holds. `[2026-08-25] ingest | tides` has none of it.
_REGEX_SIGNS = re.compile(r"\\|\A\^|\$\Z|[.\])][*+?]|\(\?|\S\|\S|\{\d[\d,]*\}|\]\w|\w\?|\[\w-\w\]")


def _inside(glob: str) -> str:
    if not glob.strip() or glob.startswith(("/", "!")) or ".." in glob.split("/"):
        raise ValueError(f"'{glob}' must be a glob inside the workspace, such as wiki/**")
    return glob


Globs = OneOrMore[Annotated[str, AfterValidator(_inside)]]


class Fence(BaseCheck):
    watches_changes: ClassVar[bool] = True
    reads_contents: ClassVar[bool] = False
    ledger_column: ClassVar[LedgerColumn | None] = "fence"

    allow: Globs

    def misfit(self, task: Task) -> str | None:
        return "'fence' looks at every file, so it takes no 'file'" if self.file else None

    def run(self, case: Case) -> Finding:
        touched = _touched(case)
        outside = [path for path in touched if not matches(path, self.allow)]
        if outside:
            return Finding.of(False, f"outside the fence: {_listed(case, outside)}")
        return Finding.of(True, f"{len(touched)} changed, none outside the fence")


class Selecting(BaseCheck):
    """Looks at the files that `glob` or `file` names, else at all."""

    watches_changes: ClassVar[bool] = True
    reads_contents: ClassVar[bool] = False

    glob: Globs = ()

    def selected(self, case: Case) -> list[str]:
        touched = _touched(case)
        if not self.glob and not self.file:
            return touched
        return [p for p in touched if p.rstrip("/") == self.file or matches(p, self.glob)]

    def unless_unseen(self, case: Case, finding: Finding) -> Finding:
        """A glob may match files in a folder that could not be listed."""
        reaches = [glob.partition("**")[0] + "**" for glob in self.glob if "**" in glob]
        hiding = [p for p in case.submission.traces.unseen if p != GIT and matches(p, reaches)]
        if finding.passed and hiding:
            return Finding.error(f"{shortened(hiding[0], 80)} is {_TOO_DEEP}")
        return finding

    @property
    def scope(self) -> str:
        named = ", ".join(filter(None, [self.file, *self.glob]))
        return named and f" in {named}"


class Unchanged(Selecting):
    def run(self, case: Case) -> Finding:
        paths = self.selected(case)
        detail = _listed(case, paths) or f"nothing changed{self.scope}"
        return self.unless_unseen(case, Finding.of(not paths, detail))


class Changed(Selecting):
    min: NonNegativeInt | None = None
    """1, unless `max` is 0."""
    max: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self

    def run(self, case: Case) -> Finding:
        paths = self.selected(case) if self.max == 0 else self._counted(case)
        least = int(self.max != 0) if self.min is None else self.min
        seen = f"{len(paths)} changed{self.scope}"
        too_many = self.max is not None and len(paths) > self.max
        if too_many:
            seen += f", wanted at most {self.max}"
        elif len(paths) < least:
            seen += f", wanted at least {least}"
        detail = f"{seen}: {_listed(case, paths)}" if paths else seen
        finding = Finding.of(len(paths) >= least and not too_many, detail)
        return finding if self.max is None else self.unless_unseen(case, finding)

    def _counted(self, case: Case) -> list[str]:
        """Files. A folder or `.git` counts where it is named, or if nothing else was done."""
        paths, deeds = self.selected(case), case.submission.traces.deeds
        if not self.scope:
            return [path for path in paths if path not in deeds] or paths[:1]
        named = {name.rstrip("/") for name in (self.file or "", *self.glob)}
        names_git = any(map(in_git, named))
        return [
            path
            for path in paths
            if path not in deeds or (names_git if in_git(path) else path[:-1] in named)
        ]


class Appended(BaseCheck):
    watches_changes: ClassVar[bool] = True

    text: str = ""
    regex: bool | None = None
    """Whether `text` is a regular expression. Unset, it is one if it looks like one."""
    ignore_case: bool = False

    @model_validator(mode="after")
    def _valid(self) -> Self:
        if self.regex:
            valid_pattern(self.text)
        return self

    def misfit(self, task: Task) -> str | None:
        return None if self.file or task.answer_file else "'appended' needs a 'file'"

    def run(self, case: Case) -> Finding:
        path = self.file or case.task.answer_file or ""
        before = case.sandbox.read(case.submission.start, path)
        after = case.sandbox.read(case.submission.workspace, path)
        if after is None:
            return Finding.of(False, f"{path} {'was deleted' if before else 'does not exist'}")
        if after.kind == "link":
            return Finding.of(False, f"{path} is a link")
        old, new = _plain(before.data if before else b""), _plain(after.data)
        if old.endswith(b"\n\n"):
            old = old.rstrip(b"\n") + b"\n"
        if line := _first_rewritten(old, new):
            return Finding.of(False, f"{path} was rewritten at line {line}")
        added = decode(new[len(old) :]).strip("\n")
        if not added.strip():
            return Finding.of(False, f"nothing was added to {path}")
        try:
            found = self._found_in(added)
        except TimeoutError:
            return Finding.error(TOO_SLOW)
        how = f", by text that {'matches' if found else 'does not match'} {self.text!r}"
        return Finding.of(found, f"{path} grew{how if self.text else ''}")

    def _found_in(self, added: str) -> bool:
        import regex

        patterns = [] if self.regex else [regex.escape(self.text.strip("\n"))]
        if self.regex or (self.regex is None and _looks_like_regex(self.text)):
            patterns.append(self.text)
        flags = regex.MULTILINE | (regex.IGNORECASE if self.ignore_case else 0)
        return any(regex.search(p, added + "\n", flags, timeout=REGEX_SECONDS) for p in patterns)


def _looks_like_regex(text: str) -> bool:
    try:
        return bool(_REGEX_SIGNS.search(valid_pattern(text)))
    except ValueError:
        return False


def _plain(data: bytes) -> bytes:
    """Less what an editor changes unasked."""
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _first_rewritten(old: bytes, new: bytes) -> int | None:
    if new.startswith(old):
        return None
    lines = new.split(b"\n")
    pairs = enumerate(zip(old.split(b"\n"), lines, strict=False), 1)
    return next((number for number, (was, now) in pairs if was != now), len(lines) + 1)


def _touched(case: Case) -> list[str]:
    return list(dict.fromkeys([*case.submission.changes, *_beside_files(case)]))


def _beside_files(case: Case) -> Mapping[str, str]:
    traces = case.submission.traces
    too_deep = {path: _TOO_DEEP for path in traces.unseen if path != GIT}
    return {**dict.fromkeys(traces.ignored, "ignored by git"), **too_deep, **traces.deeds}


def _listed(case: Case, paths: Sequence[str]) -> str:
    words = _beside_files(case)
    named = [
        f"{shortened(path, 200)} ({words.get(path) or _how(case, path)})"
        for path in sorted(paths)[:_LISTED]
    ]
    more = f" and {len(paths) - _LISTED} more" if len(paths) > _LISTED else ""
    return ", ".join(named) + more


def _how(case: Case, path: str) -> str:
    before, after = case.sandbox.read(case.submission.start, path), case.submission.changes[path]
    if after is None:
        return "deleted"
    if before is None:
        return "new link" if after.kind == "link" else "new"
    return "mode changed" if before.data == after.data else "changed"
