"""What `mint commits` is asked, and what came of each commit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from fairtrial.core.threads import Stopper

USUAL_FOLDER = Path("commit-tasks")


@dataclass(frozen=True, slots=True, kw_only=True)
class CommitMintOptions:
    count: int = 20
    """Tasks for the suite to run. Those that are set apart come on top."""
    since: str | None = None
    """Only commits that came after this revision."""
    setup: str | None = None
    test: str | None = None
    """Shell lines, in place of those that each commit's files suggest."""
    out: Path = USUAL_FOLDER
    agent: str | None = None
    model: str | None = None
    """Of the suite's two arms."""
    writer: str | None = None
    base_url: str | None = None
    """A chat model that words the prompts, and its server."""
    suite: Path | None = None
    """A suite whose `writer` words the prompts."""
    jobs: int | None = None
    sandbox: str = "auto"
    stopper: Stopper | None = None


class Cause(StrEnum):
    """Why a commit gave no task. Those from NO_COMMAND on were candidates."""

    NO_PARENT = "no_parent"
    NO_CODE = "no_code"
    NO_TESTS = "no_tests"
    REVERT = "revert"
    TOO_LARGE = "too_large"
    SUBMODULE = "submodule"
    NO_COMMAND = "no_command"
    SETUP_FAILED = "setup_failed"
    CANNOT_RUN = "cannot_run"
    NO_RESULTS = "no_results"
    PASSES_BEFORE = "passes_before"
    FAILS_AFTER = "fails_after"
    FLAKY = "flaky"
    MISGRADED = "misgraded"


class Dropped(Exception):
    def __init__(self, cause: Cause, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail


@dataclass(frozen=True, slots=True)
class Mined:
    """What came of one commit."""

    commit: str
    subject: str
    dropped: Cause | None = None
    detail: str = ""
    task: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """As the suite has it."""
    unfair: Sequence[str] = ()
    """What its tests need and no one could guess. With any, it is set apart."""
    flaky: Sequence[str] = ()
    tried: bool = False
    """Whether it passed the filters that run nothing."""
    runs: int = 0
    """How often its tests were run for the proof, now or earlier."""

    @property
    def is_kept(self) -> bool:
        return not (self.dropped or self.unfair)


@dataclass(slots=True)
class MintedCommits:
    repo: str
    count: int
    commits: list[Mined] = field(default_factory=list)
    """Each that was looked at, newest first."""
    suite: Path | None = None
    """None if nothing was written."""
    set_apart_file: Path | None = None
    trial: str = ""
    """What the arms of a newly written suite compare."""
    gave_up: str | None = None
    """Why older commits were not looked at, though tasks were lacking."""
    stopped: str | None = None
    """Why the writer could not go on."""
    warnings: list[str] = field(default_factory=list)

    @property
    def kept(self) -> list[Mined]:
        return [each for each in self.commits if each.is_kept]

    @property
    def set_apart(self) -> list[Mined]:
        return [each for each in self.commits if each.unfair]

    @property
    def dropped(self) -> Counter[Cause]:
        return Counter(each.dropped for each in self.commits if each.dropped)
