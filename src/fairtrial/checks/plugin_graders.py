"""The graders of `claude plugin eval` that need no judge, with the meaning that they have there.

`regex`, `changed` and `tool_used` are more lenient: they pass over comments, take a changed file
for a new one, and take an edit for a write.
"""

import json
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

from pydantic import NonNegativeInt, model_validator

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.text import REGEX_SECONDS, TOO_SLOW, valid_pattern
from fairtrial.checks.transcript import NO_TRANSCRIPT, Name, calls_in, is_of_kind
from fairtrial.core.grade import Finding
from fairtrial.core.js_regex import from_javascript
from fairtrial.core.protocols import Case, WeightKind
from fairtrial.core.text import shortened
from fairtrial.core.transcript import Event
from fairtrial.suite.settings import Settings

_KINDS = {"Bash": "shell", "Edit": "write", "Grep": "search", "Glob": "search"}
_KINDS |= {"WebFetch": "web", "WebSearch": "web"}


def _require_valid(pattern: str, flags: str = "") -> None:
    translated = from_javascript(pattern, flags)
    try:
        valid_pattern(translated)
    except ValueError as error:
        raise ValueError(str(error).replace(translated, pattern)) from None


def _count(pattern: str, flags: str, text: str) -> int:
    import regex

    return sum(
        1 for _ in regex.finditer(from_javascript(pattern, flags), text, timeout=REGEX_SECONDS)
    )


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class PluginRegex(BaseCheck):
    counts_as: ClassVar[WeightKind] = "text"

    pattern: str
    flags: str = ""
    count: NonNegativeInt | None = None
    """Exactly so many matches. Unset: at least one."""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _require_valid(self.pattern, self.flags)
        return self

    def run(self, case: Case) -> Finding:
        if self.file is None:
            return self._search("the reply", case.submission.reply)
        found = case.sandbox.read(case.submission.workspace, self.file)
        if found is None or found.kind == "link":
            return Finding.of(False, f"{self.file} does not exist")
        return self._search(self.file, found.text)

    def stands_if_cut(self, finding: Finding) -> bool:
        return False

    def _search(self, name: str, text: str) -> Finding:
        try:
            found = _count(self.pattern, self.flags, text)
        except TimeoutError:
            return Finding.error(TOO_SLOW)
        wanted = "at least 1" if self.count is None else self.count
        return Finding.of(
            found > 0 if self.count is None else found == self.count,
            f"matches of /{shortened(self.pattern, 80)}/ in {name}: {found}, wanted {wanted}",
        )


class PluginFiles(PluginRegex):
    watches_changes: ClassVar[bool] = True
    reads_contents: ClassVar[bool] = False

    def run(self, case: Case) -> Finding:
        done = case.submission
        written = {path for path, file in done.changes.items() if file} | {*done.traces.ignored}
        new = sorted(path for path in written if case.sandbox.read(done.start, path) is None)
        return self._search("the names of new files", "\n".join(new))


class PluginTrace(PluginRegex):
    reads_transcript: ClassVar[bool] = True

    def run(self, case: Case) -> Finding:
        if (transcript := case.submission.transcript) is None:
            return Finding.error(NO_TRANSCRIPT)
        return self._search("the trace", "\n".join(_trace(transcript.events)))


def _trace(events: Sequence[Event]) -> Iterator[str]:
    """A line for each event, as Claude Code streams it."""
    for event in events:
        block: dict[str, object]
        if event.kind == "tool_call":
            block = {"type": "tool_use", "id": event.call_id, "name": event.tool}
            block["input"] = dict(event.arguments)
        elif event.kind == "tool_result":
            block = {"tool_use_id": event.call_id, "type": "tool_result", "content": event.text}
            block["is_error"] = event.failed
        else:
            kind = "thinking" if event.kind == "reasoning" else "text"
            block = {"type": kind, kind: event.text}
        role = "user" if event.kind in ("tool_result", "user") else "assistant"
        yield _compact({"type": role, "message": {"role": role, "content": [block]}})


class PluginCall(Settings):
    tool: Name
    input_match: str = ""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        _require_valid(self.input_match)
        return self

    def __str__(self) -> str:
        return self.tool + (f" with /{self.input_match}/" if self.input_match else "")

    def places_in(self, calls: Sequence[Event]) -> list[int]:
        return [
            at
            for at, call in enumerate(calls)
            if self._names(call) and _count(self.input_match, "", _compact(dict(call.arguments)))
        ]

    def _names(self, call: Event) -> bool:
        if call.tool[:1].isupper():  # only Claude Code's names are
            return call.tool == self.tool
        return is_of_kind(call, _KINDS.get(self.tool, self.tool))


class PluginTool(BaseCheck):
    reads_transcript: ClassVar[bool] = True

    call: PluginCall
    min: NonNegativeInt = 1
    max: NonNegativeInt | None = None
    then: PluginCall | None = None
    """It must be called too, and first after the first `call`."""

    @model_validator(mode="after")
    def _can_pass(self) -> Self:
        if self.max is not None and self.min > self.max:
            raise ValueError(f"'min' is {self.min}, which is more than 'max'")
        return self

    def identity(self) -> object:
        return self.model_dump(exclude={"id", "weight", "required"})

    def what_it_asks(self) -> str:
        if self.then:
            return f"calls {self.call} before {self.then}"
        return f"calls {self.call} {self._wanted} times"

    @property
    def _wanted(self) -> str:
        return f"{self.min} or more" if self.max is None else f"{self.min} to {self.max}"

    def stands_if_cut(self, finding: Finding) -> bool:
        return bool(finding.passed) and self.max is None and self.then is None

    def run(self, case: Case) -> Finding:
        if (transcript := case.submission.transcript) is None:
            return Finding.error(NO_TRANSCRIPT)
        calls = calls_in(transcript)
        try:
            places = self.call.places_in(calls)
            later = self.then.places_in(calls) if self.then else []
        except TimeoutError:
            return Finding.error(TOO_SLOW)
        if self.then is None:
            fits = len(places) >= self.min and (self.max is None or len(places) <= self.max)
            return Finding.of(fits, f"calls of {self.call}: {len(places)}, wanted {self._wanted}")
        if not (places and later):
            return Finding.of(False, f"never called {self.then if places else self.call}")
        order = "before" if places[0] < later[0] else "only after"
        return Finding.of(places[0] < later[0], f"called {self.call} {order} {self.then}")
