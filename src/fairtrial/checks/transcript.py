"""`skill_loaded` and `tool_used`: checks on what an agent did on its way to the answer."""

import json
from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.text import REGEX_SECONDS, valid_pattern
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case
from fairtrial.core.task import Task
from fairtrial.core.text import strings_in
from fairtrial.core.transcript import Event, Transcript
from fairtrial.suite.settings import Settings

NO_TRANSCRIPT = "this arm gives no transcript; only agent programs do"
Name = Annotated[str, Field(pattern=r"\S")]

# What the agent programs call each kind of tool, so that one check serves them all.
_KINDS = {
    "shell": "bash command_execution exec_command shell_command run_shell_command",
    "write": "edit multiedit notebookedit file_change apply_patch patch write_file replace",
    "read": "read_file read_many_files",
    "search": "grep glob grep_search search_file_content",
    "web": "webfetch websearch web_fetch web_search google_web_search",
    "skill": "activate_skill",
}


class TranscriptCheck(BaseCheck):
    reads_transcript: ClassVar[bool] = True

    absent: bool = False

    def look(self, transcript: Transcript) -> tuple[bool, str]:
        """Whether the transcript shows it, and what was seen."""
        raise NotImplementedError

    def misfit(self, task: Task) -> str | None:
        return f"'{self.type}' reads the transcript, so it takes no 'file'" if self.file else None

    def stands_if_cut(self, finding: Finding) -> bool:
        return finding.passed != self.absent  # What was found stands.

    def run(self, case: Case) -> Finding:
        transcript = case.submission.transcript
        if transcript is None:
            return Finding.error(NO_TRANSCRIPT)
        shown, detail = self.look(transcript)
        return Finding.of(shown != self.absent, detail)


class SkillLoaded(TranscriptCheck):
    watches_skills: ClassVar[bool] = True

    name: Name | None = None

    def look(self, transcript: Transcript) -> tuple[bool, str]:
        if loaded := self._meant(transcript.skills_loaded):
            return True, f"loaded {', '.join(loaded)}"
        if offered := self._meant(transcript.skills_offered):
            return False, f"did not load {', '.join(offered)}"
        if self.name is None:
            return False, "was offered no skill"
        others = ", ".join(transcript.skills_offered) or "none"
        return False, f"was not offered {self.name}; offered: {others}"

    def _meant(self, skills: Sequence[str]) -> list[str]:
        """A plugin's skill, plugin:skill, goes by its own name too."""
        if self.name is None:
            return list(skills)
        return [s for s in skills if f":{s}".casefold().endswith(f":{self.name}".casefold())]


def is_of_kind(call: Event, name: str) -> bool:
    wanted = name.casefold()
    return call.tool.casefold() in (wanted, *_KINDS.get(wanted, "").split())


def arguments_of(call: Event) -> dict[str, object]:
    """Less a command's `description`, which is the agent's own account of what it runs."""
    shell = is_of_kind(call, "shell")
    return {k: value for k, value in call.arguments.items() if not (shell and k == "description")}


_Pattern = Annotated[str, Field(min_length=1), AfterValidator(valid_pattern)]


class Call(Settings):
    name: Name
    input: _Pattern | None = None

    def __str__(self) -> str:
        return self.name + (f" with /{self.input}/" if self.input else "")

    def places_in(self, calls: Sequence[Event]) -> list[int]:
        named = ((at, call) for at, call in enumerate(calls) if is_of_kind(call, self.name))
        return [at for at, call in named if self._takes(arguments_of(call))]

    def _takes(self, arguments: dict[str, object]) -> bool:
        if self.input is None:
            return True
        import regex

        texts = [*strings_in(arguments), json.dumps(arguments, ensure_ascii=False)]
        return any(regex.search(self.input, text, timeout=REGEX_SECONDS) for text in texts)


class ToolUsed(TranscriptCheck):
    name: Name
    input: _Pattern | None = None
    min: NonNegativeInt | None = None
    max: NonNegativeInt | None = None
    before: Name | Call | None = None

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.absent and (self.min, self.max, self.before) != (None, None, None):
            raise ValueError("'absent' means no call at all, so it takes no min, max or before")
        if self.max is not None and self._least > self.max:
            raise ValueError(f"'min' is {self.min}, which is more than 'max'")
        if self.min == 0 and self.max is None and self.before is None:
            raise ValueError("'min: 0' alone can never fail; add 'max' or 'before'")
        return self

    def identity(self) -> object:
        return self.model_dump(exclude={"id", "weight", "required"})

    @property
    def _least(self) -> int:
        return int(self.max != 0) if self.min is None else self.min

    def stands_if_cut(self, finding: Finding) -> bool:
        return self.max is None and self.before is None and super().stands_if_cut(finding)

    def look(self, transcript: Transcript) -> tuple[bool, str]:
        calls = calls_in(transcript)
        wanted = Call.model_construct(name=self.name, input=self.input)
        places = wanted.places_in(calls)
        if not places:
            tools = ", ".join(dict.fromkeys(call.tool for call in calls)) or "no tool"
            return self._least == 0, f"did not use {wanted}; used: {tools}"
        used = "used " + ", ".join(dict.fromkeys(calls[at].tool for at in places))
        used += f" with /{self.input}/" if self.input else ""
        if (self.min, self.max) != (None, None):
            used += " once" if len(places) == 1 else f" {len(places):,} times"
        if len(places) < self._least:
            return False, f"{used}; the least is {self._least}"
        if self.max is not None and len(places) > self.max:
            return False, f"{used}; the most is {self.max}"
        if self.before is None:
            return True, used
        other = Call(name=self.before) if isinstance(self.before, str) else self.before
        if not (later := other.places_in(calls)):
            return True, f"{used}, and never {other}"
        in_order = places[0] <= later[0]
        return in_order, f"{used}, {'before' if in_order else 'but only after'} {other}"


def calls_in(transcript: Transcript) -> list[Event]:
    """Codex has no tool for skills, and reads a skill's file; a forced skill needs no call."""
    calls = [event for event in transcript.events if event.kind == "tool_call"]
    if not any(is_of_kind(call, "skill") for call in calls):
        for name in transcript.skills_loaded:
            reads = (at for at, c in enumerate(calls) if f"{name}/SKILL.md" in str(c.arguments))
            load = Event("tool_call", tool="skill", arguments={"skill": name})
            calls.insert(next(reads, 0), load)
    return calls
