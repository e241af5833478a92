"""The four ways to extend fairtrial: Arm, Check, Sandbox and Language."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, runtime_checkable

from fairtrial.core.attempt import ArmInfo, Attempt, Request
from fairtrial.core.audit import Code, Probe
from fairtrial.core.files import File, Files, Workspace
from fairtrial.core.grade import Finding, Submission
from fairtrial.core.job import Job, JobResult, Limits
from fairtrial.core.task import Example, Task, TaskInput


class Sandbox(Protocol):
    """The only way that fairtrial starts a program. Safe to use from several threads."""

    @property
    def name(self) -> str: ...

    @property
    def closed(self) -> bool:
        """Work that starts no job, such as a chat request, looks here to know when to stop."""

    def run(self, job: Job) -> JobResult:
        """Raises SandboxError if the sandbox itself fails, and Cancelled once it is closed."""

    def read(self, workspace: Workspace, path: str) -> File | None:
        """One file of a workspace, without following any link."""

    def paths(self, workspace: Workspace) -> Sequence[str]:
        """Every file and link of a workspace, sorted."""

    def close(self) -> None:
        """End every job in flight and start no more."""


@runtime_checkable
class Spread(Protocol):
    """A sandbox whose jobs do not run on this machine's cores."""

    @property
    def threads(self) -> int: ...


@dataclass(frozen=True, slots=True)
class Tool:
    """A program that a check or an arm needs."""

    program: str
    """A name to look up on PATH, or an absolute path."""
    install: str
    """How to get it, such as "apt-get install nodejs"."""
    version_args: Sequence[str] = ("--version",)


class Language(Protocol):
    """How the code of one language is recognised and read."""

    @property
    def name(self) -> str: ...

    @property
    def extensions(self) -> Sequence[str]:
        """With the dot; the usual one first."""

    @property
    def fence_labels(self) -> Collection[str]:
        """What a Markdown code block in this language may be labelled, in lower case."""

    @property
    def toolchain(self) -> "Toolchain | None":
        """None for a language that cannot be compiled or tested."""

    def syntax_error(self, code: str) -> str | None:
        """The first syntax error with its line, found without running the code."""

    def definitions(self, code: str) -> Collection[str]:
        """The top-level functions, classes and modules, as far as broken code shows them."""

    def without_comments(self, code: str) -> str:
        """The code less its comments and documentation strings. Broken code is accepted."""


class Toolchain(Protocol):
    """How the code of one language is compiled and tested, always in a sandbox."""

    @property
    def tools(self) -> Sequence[Tool]: ...

    def compile(
        self, submission: Submission, paths: Sequence[str], sandbox: Sandbox, limits: Limits
    ) -> Finding: ...

    def test(
        self, submission: Submission, tests: Files, sandbox: Sandbox, limits: Limits
    ) -> Finding:
        """Lay the tests over the workspace and run them. A pass needs proof that all ran."""


Keeper = Callable[[str, Callable[[], tuple[object, bool]]], Any]
"""Gives the JSON value of a key. If it has none, it calls for one, and for whether that lasts."""


def _keep_nothing(key: str, make: Callable[[], tuple[object, bool]]) -> Any:
    return make()[0]


@dataclass(frozen=True, slots=True)
class Case:
    """All that a check is given."""

    task: Task
    submission: Submission
    sandbox: Sandbox
    good: Sequence[Submission] = ()
    """The task's good answers, for a check that `reads_good`."""
    judge: "Asker | None" = None
    system: str = ""
    """The `system` of the arm that answered, without its skills."""
    shared: dict[object, object] = field(default_factory=dict, compare=False, repr=False)
    """What one check has found out for the other checks of this answer."""
    kept: Keeper = field(default=_keep_nothing, compare=False, repr=False, kw_only=True)
    """For a check that `validates_repo`: what the store keeps for all answers from this start."""
    solved: Callable[[], Submission | None] = field(
        default=lambda: None, compare=False, repr=False, kw_only=True
    )
    """Gives the task's first good answer, if it has one. Its script may have to run for that."""


@runtime_checkable
class Forewarns(Protocol):
    """A check that can try a task's start before any arm is paid for."""

    def forewarnings(self, case: Case) -> Iterable[tuple[str, str]]:
        """A notice's code and its message, for each thing that the user should know."""


WeightKind = Literal["text", "compile", "quality", "tests", "template", "brevity"]
Stage = Literal["parses", "compiles", "tests"]
LedgerColumn = Literal["lint", "grounding", "fence", "reuse"]


@dataclass(frozen=True, slots=True)
class Harness:
    """What a check brings in order to run an answer."""

    files: Files = field(default_factory=dict)
    """Those that it lays over the workspace."""
    statements: Sequence[str] = ()
    """Tests that are bare Python statements, run with a fixed hash seed."""
    preamble: str = ""
    """What runs before those statements."""
    command: str = ""
    """The command line, if the user wrote it."""
    reports: Sequence[str] = ()
    """The paths of the JUnit reports that it believes."""
    script: str = ""
    """The text of a program of the user's. A file that it names is taken to be read."""
    patch: str = ""
    """Hidden tests, as a diff that it lays over the answer."""
    inputs: Sequence[str] = ()
    """What it gives the answer on standard input, when it runs that as a program."""
    hidden: Files = field(default_factory=dict)
    """In an image: the files that it alone sees, by absolute path."""
    rewards: Sequence[str] = ()
    """In an image: where its tests write the score."""


class Check(Protocol):
    """`checks.base.BaseCheck` explains the traits and the hooks, and gives each its default."""

    @property
    def id(self) -> str: ...

    @property
    def type(self) -> str: ...

    @property
    def weight(self) -> float: ...

    @property
    def required(self) -> bool: ...

    @property
    def file(self) -> str | None: ...

    @property
    def gate(self) -> bool: ...

    @property
    def counts_as(self) -> WeightKind: ...

    @property
    def proves(self) -> Stage | None: ...

    @property
    def runs_code(self) -> bool: ...

    @property
    def runs_answer(self) -> bool: ...

    @property
    def validates_repo(self) -> bool: ...

    @property
    def watches_changes(self) -> bool: ...

    @property
    def reads_contents(self) -> bool: ...

    @property
    def reads_good(self) -> bool: ...

    @property
    def reads_transcript(self) -> bool: ...

    @property
    def asks_judge(self) -> bool: ...

    @property
    def is_statement(self) -> bool: ...

    @property
    def lists_classes(self) -> bool: ...

    def identity(self) -> object:
        """Its settings and test files, as far as they could change a finding. Not its code."""

    def lasting_identity(self) -> object:
        """The same for two checks that ask the same, in any task and any run."""

    def sources(self) -> Sequence[Path]:
        """The files and folders that it reads, which no arm may see."""

    def implied_answer_file(self, task: Task) -> str | None: ...

    def misfit(self, task: Task) -> str | None:
        """Why it cannot be used on this task, if so. Asked when the suite is read."""

    def tools(self, task: Task) -> Sequence[Tool]: ...

    def run(self, case: Case) -> Finding: ...

    def what_it_asks(self) -> str: ...

    def judge_requests(self) -> Sequence[str]: ...

    def harness(self) -> Harness: ...

    def needs_parser(self, task: Task) -> bool: ...

    def reads_reply(self, task: Task) -> bool: ...

    def trigger_kind(self) -> Literal["skill", "file"] | None: ...

    def stands_if_cut(self, finding: Finding) -> bool: ...

    def counts_as_work(self, task: Task, reply: str) -> bool: ...

    def known_answers(self, task: Task) -> Sequence[str]: ...

    def expected_class(self, task: Task) -> str | None: ...

    def expected_fields(self) -> Sequence[str]: ...

    def searches_text(self) -> bool: ...

    def wanted_texts(self) -> Sequence[str]: ...

    def demanded_words(self, task: Task) -> Sequence[str]: ...

    def respellings(self, task: Task, good: Example) -> Iterable[Probe]: ...

    def cheats(self, task: Task, good: Example | None) -> Iterable[Probe]: ...

    def junk(self, task: Task) -> Iterable[Example]: ...

    def hurried(self, seconds: float) -> "Check": ...

    def with_room_for(self, text: str) -> "Check": ...

    def advice(self, code: Code) -> str | None: ...


class Recorded(Protocol):
    """The attempts that an arm replays."""

    def count(self, task_id: str) -> int: ...

    def unmatched(self, task_ids: Collection[str]) -> Sequence[str]:
        """Its ids that belong to none of these tasks."""


class Arm(Protocol):
    @property
    def info(self) -> ArmInfo: ...

    @property
    def timeout(self) -> float | None:
        """Its own time limit, in place of the task's."""

    @property
    def recorded(self) -> Recorded | None:
        """None for an arm that makes its attempts anew."""

    @property
    def secrets(self) -> Collection[str]:
        """Values to mask wherever they turn up."""

    @property
    def warnings(self) -> Sequence[str]: ...

    def identity(self, task_id: str, repeat: int) -> object:
        """All of the arm that could change this attempt. Not its name, and no secret."""

    def filled(self, given: TaskInput) -> object:
        """What its templates make of a task, for the attempt's key; None if it has none.

        Raises InputError if the task lacks a name that they use.
        """

    def obstacles(self) -> Sequence[str]:
        """Why it cannot be dispatched on this machine, each with the fix."""

    def dispatch(self, request: Request, sandbox: Sandbox) -> Attempt: ...


class Asker(Protocol):
    """A way to put a question to an arm that is not on trial. Safe to use from several threads."""

    def ask(self, prompt: str, *, repeat: int = 0) -> Attempt:
        """The stored answer, else a new one. With none, `failure` and `detail` say why."""


@dataclass(frozen=True, slots=True)
class JointAnswer:
    """The reply to a request that held `count` questions, of which this was `number`, from 1."""

    attempt: Attempt
    number: int
    count: int


@runtime_checkable
class JointAsker(Protocol):
    """An Asker that can put several questions in one request, and remembers each by itself."""

    @property
    def takes_several(self) -> bool: ...

    def ask_together(
        self, prompts: Sequence[str], joined: Callable[[Sequence[int]], str]
    ) -> Sequence[JointAnswer | None]:
        """`prompts` would ask each alone, and `joined` makes one prompt for those at some indexes.

        Only what was never asked is sent. None stands for a question that is better put to `ask`:
        it has a stored answer of its own, or it is the only new one.
        """


@runtime_checkable
class ImageAsker(Protocol):
    """An Asker that may be able to send images."""

    @property
    def takes_images(self) -> bool: ...

    def with_images(self, images: Sequence[bytes]) -> Asker:
        """One that shares all else, and sends these with each question."""
