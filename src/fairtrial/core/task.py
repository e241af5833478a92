"""A task: what the arm is given, and how its answer is judged."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fairtrial.core.files import Changes, Files, folders_of
from fairtrial.core.keys import UNKEYED
from fairtrial.core.transcript import Transcript
from fairtrial.core.triggers import Trigger

if TYPE_CHECKING:
    from fairtrial.core.protocols import Check


@dataclass(frozen=True, slots=True)
class Checkout:
    """A repo at one commit. Where it came from is in no key, so a repo may move."""

    id: str
    url: str = field(compare=False, metadata=UNKEYED)
    ref: str | None = field(default=None, metadata=UNKEYED)
    setup: str | None = None
    language: str | None = None
    commit: str | None = field(default=None, compare=False)
    """None until a run pins it."""


@dataclass(frozen=True, slots=True)
class ImageSource:
    """Where a task's image comes from. Only its digest is in a key, so a context may move."""

    name: str | None = field(default=None, metadata=UNKEYED)
    context: str | None = field(default=None, compare=False, metadata=UNKEYED)
    """In place of a name: the absolute path of a folder with a Dockerfile."""
    swaps: Mapping[str, str] = field(default_factory=dict, compare=False, metadata=UNKEYED)
    """The suite's `images`, by the full name of the one that each stands in for."""
    left_out: Sequence[str] = field(default=(), compare=False, metadata=UNKEYED)
    """Paths in the context that no arm may see, such as the suite file."""
    digest: str | None = None
    """After the start's `setup`. None until a run pins it, and if it cannot be built."""


@dataclass(frozen=True, slots=True)
class Container:
    """How a task's image is run. `workdir` and `env` hold for its checks too."""

    user: str | None = None
    workdir: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = True
    memory: int | None = None
    without: Sequence[str] = ()
    """Absolute paths that no arm finds there."""


@dataclass(frozen=True, slots=True)
class Start:
    """The recipe for a workspace: these files, then `setup` run among them."""

    files: Files = field(default_factory=dict)
    setup: str | None = None
    repo: Checkout | None = None
    """What lies beneath the files."""
    later: Changes | None = None
    """What a scenario's steps have laid over the result."""
    image: ImageSource | None = field(default=None, kw_only=True)
    """The file system that its jobs run in. The files lie in the image's working folder."""
    container: Container | None = field(default=None, kw_only=True)


@dataclass(frozen=True, slots=True)
class Scaffold:
    """A project in which answers are compiled and tested. No arm sees it."""

    start: Start
    service: str | None = None
    """A shell line that starts what the tests need, inside each check's sandbox."""
    env: Mapping[str, str] = field(default_factory=dict)
    ready: str | None = None
    """A shell line that exits 0 once the service is up. Without it, `service` must return."""
    mounts: Sequence[Path] = ()


@dataclass(frozen=True, slots=True)
class TaskInput:
    """The part of a task that an arm sees, and so the part in an attempt's key."""

    prompt: str
    start: Start = field(default_factory=Start)
    vars: Mapping[str, object] = field(default_factory=dict, metadata=UNKEYED)
    """JSON values by name. Keys hold only what an arm's templates make of them."""
    turns: tuple[str, ...] | None = field(default=None, kw_only=True)
    """The user's further messages in the same conversation."""
    withheld: Sequence[str] | None = field(default=None, kw_only=True)
    """Where the start may hold a skill that is on trial. No program finds it there."""


@dataclass(frozen=True, slots=True)
class Script:
    """An answer that is a shell line, run in the task's image as an arm would be."""

    command: str
    private: Mapping[str, Files] = field(default_factory=dict)
    """Folders that only it sees, as `Job.private`."""
    user: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    network: bool = False
    seconds: float | None = None
    """None for the task's timeout."""


@dataclass(frozen=True, slots=True)
class Example:
    """An answer whose verdict is known: a reply, files, or both."""

    reply: str = ""
    files: Changes = field(default_factory=dict)
    fails: Sequence[str] = ()
    """For a bad answer, the ids or types of the checks meant to catch it."""
    transcript: Transcript | None = None
    """None if it does not say which tools and skills were used."""
    value_only: bool | None = None
    """It is a table's bare value, which says nothing of what other checks want around it."""
    earlier: Sequence[Example] | None = field(default=None, kw_only=True)
    """In a conversation, its answers to the messages before the last."""
    patch: str | None = field(default=None, kw_only=True)
    """A diff of the starting files. `files` are laid over its result."""
    script: Script | None = field(default=None, kw_only=True)
    """Run once `files` are laid. What it leaves is the answer, a running server included."""


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    input: TaskInput
    checks: Sequence[Check] = ()
    language: str | None = None
    answer_file: str | None = None
    entry_points: Sequence[str] = ()
    """Names that the answer must define; they tell it from a usage example in the same reply."""
    expects: Literal["change", "reply", "nothing"] = "reply"
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    split: Literal["dev", "holdout"] = "dev"
    split_written: bool = field(default=False, compare=False, kw_only=True, metadata=UNKEYED)
    """The suite says which split, so no seed may move it."""
    group: str = ""
    """Tasks of one group count as one in the statistics. By default, the task's id."""
    good: Sequence[Example] = ()
    bad: Sequence[Example] = ()
    timeout: float = 600
    origin: tuple[str, int | None] | None = None
    """The file and line that define it."""
    scaffold: Scaffold | None = None
    answer_files: Sequence[str] = ()
    """For an answer in several files, all of them; `answer_file` is one."""
    reply: Literal["last", "all"] = field(default="last", kw_only=True, metadata=UNKEYED)
    """Which of an agent's messages are graded. Keys hold the text that is so chosen."""
    repo: str | None = None
    name: str | None = None
    """In a repo matrix, the task's own id; the cell's is `repo:name`."""
    scenario: str | None = None
    step: str | None = None
    step_arm: str | None = None
    """The arm that takes this step, whichever is on trial."""
    step_files: Files = field(default_factory=dict)
    earlier: Sequence[Task] = field(default=(), compare=False, repr=False)
    """The steps before this one. While it has any, `input` lacks what they will leave."""
    row: str | None = field(default=None, kw_only=True)
    """Where its id is only its place in a table: `DIGEST-COPY`, which follows it when it moves."""
    shown_vars: Sequence[str] = field(default=(), kw_only=True, metadata=UNKEYED)
    """The names of the `vars` that some arm reads."""
    check_turns: Mapping[str, int] = field(default_factory=dict, kw_only=True)
    """By a check's id, the one turn that it reads. Turn 1 answers the prompt."""
    turn: int | None = field(default=None, kw_only=True)
    """Set while the checks of that turn are run."""
    skill: Path | None = field(default=None, kw_only=True, metadata=UNKEYED)
    """The real folder of the skill whose eval it is, or its own if it may bring skills."""
    trigger: Trigger | None = field(default=None, kw_only=True)

    @property
    def only_trigger(self) -> bool:
        return bool(self.trigger and self.trigger.only)

    @property
    def question(self) -> str:
        """Its prompt or, if the arms' templates word it, the values that they are filled with."""
        values = self.input.vars
        shown = (f"{name}: {values[name]}" for name in self.shown_vars if name in values)
        return self.input.prompt or "\n".join(shown)

    def __post_init__(self) -> None:
        if not self.group:
            object.__setattr__(self, "group", self.id)


QUOTED_REPLY = re.compile(r"\{steps\.([^{}\n]+)\}")


def with_replies(prompt: str, replies: Mapping[str, str]) -> str:
    """In one pass, so that a reply which itself says `{steps.x}` stays as it is."""
    return QUOTED_REPLY.sub(lambda found: replies.get(found[1], found[0]), prompt)


def laid_over(start: Start, changes: Changes) -> Start:
    """The start with these changes made after its `setup`, which so never runs again."""
    if not changes:
        return start
    if start.setup is None and start.repo is None and start.image is None:
        files = _merged(start.files, changes)
        return replace(start, files={path: file for path, file in files.items() if file})
    return replace(start, later=_merged(start.later or {}, changes))


def _merged(old: Changes, new: Changes) -> Changes:
    """A new file displaces a folder of its name, and a file or link where its folder must be."""
    written = {path for path, file in new.items() if file}
    folders = {folder for path in written for folder in folders_of(path)}
    kept = {
        path: None if path in folders else file
        for path, file in old.items()
        if written.isdisjoint(folders_of(path))
    }
    return dict(sorted({**kept, **new}.items()))
