"""The keys that every check takes, and all that a check can declare about itself."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import NonNegativeFloat

from fairtrial.checks.subject import language_read
from fairtrial.core.audit import Code, Probe
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, Harness, LedgerColumn, Stage, Tool, WeightKind
from fairtrial.core.task import Example, Task
from fairtrial.suite.settings import Settings, WorkspacePath

_LONGEST_SETTING = 200


def _written(value: object) -> str:
    """Empty for what would not fit in a label, such as a file of tests."""
    if isinstance(value, tuple | list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    if isinstance(value, str):
        # Whole or not at all: the masker would not know a secret that was cut in two.
        return value if len(value) <= _LONGEST_SETTING else ""
    return str(value).lower() if isinstance(value, int | float) else ""


NOT_IN_AN_IMAGE = (
    "it would run the answer with this machine's tools, and not in the task's image;"
    " run the tests there with a `command` or a `reward` check"
)


class BaseCheck(Settings):
    """A check is its own settings: subclasses add fields and `run`.

    Nothing else in fairtrial knows a check by its name or class. It asks the traits and methods
    below, each of which has a default. A trait is a ClassVar, since a field would be a key of the
    suite file and would enter `identity`.
    """

    gate: ClassVar[bool] = False
    """Its failure makes the score 0."""
    counts_as: ClassVar[WeightKind] = "tests"
    """Its share of a suite's `weights`. A code task that only "text" decides gets a notice."""
    proves: ClassVar[Stage | None] = None
    """The step of the report's funnel that a pass reaches.

    For "compiles" and "tests", code in a reply becomes files. "compiles" gets the suite's scaffold
    and is run last, since the tests may have compiled the answer already.
    """
    runs_code: ClassVar[bool] = False
    """It starts a program, which may reach the scaffold's service.

    The audit repeats it to find flakiness, and tries early exits, constants and edited tests.
    """
    runs_answer: ClassVar[bool] = False
    """That program runs the answer, so it gets the suite's scaffold, and mutants in an audit.

    Implies `runs_code`.
    """
    validates_repo: ClassVar[bool] = False
    """It runs a repo's own tests, which are slow, so the audit picks its attacks and bounds them.

    If one of its tools is missing, that repo's cells fail and the other repos go on.
    """
    watches_changes: ClassVar[bool] = False
    """It asks which files changed, so it is also shown those that git ignores or were not kept."""
    reads_contents: ClassVar[bool] = True
    """False if it needs only the names of files, so that one that was not kept leaves no doubt."""
    reads_trees: ClassVar[bool] = False
    """It reads code with ast-grep's parser even where the language has one of its own."""
    reads_good: ClassVar[bool] = False
    """It measures an answer against `case.good`, so editing the good answers regrades."""
    reads_transcript: ClassVar[bool] = False
    """It judges how the answer was reached, so the transcript is in its findings' keys."""
    watches_skills: ClassVar[bool] = False
    """It asks whether a skill was loaded, which an arm without the skill cannot do."""
    asks_judge: ClassVar[bool] = False
    """It may put questions to the suite's judge, which costs money."""
    is_statement: ClassVar[bool] = False
    """`what_it_asks` is a claim about the answer. Reports count it by its words, not its id."""
    lists_classes: ClassVar[bool] = False
    """It knows the set that answers come from, so its `expected_class` need not repeat to count."""
    ledger_column: ClassVar[LedgerColumn | None] = None
    """The column of the ledger that shows its `summary`."""

    type: str
    id: str = ""
    weight: NonNegativeFloat = 1.0
    required: bool = True
    file: WorkspacePath | None = None

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        if cls.runs_answer:
            cls.runs_code = True

    @property
    def usual_id(self) -> str:
        """Its id, where the suite gives it none."""
        return self.type

    def identity(self) -> object:
        # How much a finding counts does not change the finding.
        counting = ("id", "weight", "required")
        return {name: value for name, value in self if name not in counting}

    def lasting_identity(self) -> object:
        return self.identity()

    def sources(self) -> Sequence[Path]:
        return [value for _, value in self if isinstance(value, Path)]

    def implied_answer_file(self, task: Task) -> str | None:
        """The answer file of a task that names none, if it cannot do without one."""
        return None

    def misfit(self, task: Task) -> str | None:
        return None

    def tools(self, task: Task) -> Sequence[Tool]:
        return ()

    def run(self, case: Case) -> Finding:
        raise NotImplementedError

    # What grading and reports ask.

    def what_it_asks(self) -> str:
        """What it asks, to stand beside its finding: by default its type and short settings."""
        settings = [
            f"{field.alias or name}: {_written(value)}"
            for name, field in self.__class__.model_fields.items()
            if name not in ("type", "id", "weight", "required", "timeout")
            and (value := getattr(self, name)) != field.default
            and _written(value)
        ]
        return f"{self.type} ({', '.join(settings)})" if settings else self.type

    def judge_requests(self) -> Sequence[str]:
        """A name for each request to the judge. Checks that share one name it alike."""
        return [self.id] if self.asks_judge else []

    def harness(self) -> Harness:
        """The tests and programs that it brings. The audit's cheats try to get round them."""
        return Harness()

    def needs_parser(self, task: Task) -> bool:
        """Whether ast-grep must be installed, for this check or to find the answer."""
        language = language_read(task, self.file)
        return language is not None and (self.reads_trees or language.needs_grammar)

    def reads_reply(self, task: Task) -> bool:
        """Whether its finding may rest on the reply, when the arm wrote the files itself."""
        if self.watches_changes or self.validates_repo or self.proves == "tests":
            return False
        return self.asks_judge or not (self.file or task.answer_file)

    def trigger_kind(self) -> Literal["skill", "file"] | None:
        """If it is a statement about loading: whether of a skill, or of one of its files."""
        return None

    def stands_if_cut(self, finding: Finding) -> bool:
        """Whether the finding holds although the middle of what it read was cut out."""
        # A deed that a transcript shows was done, and a fault in an answer was made.
        return bool(finding.passed) if self.reads_transcript else not finding.passed

    def counts_as_work(self, task: Task, reply: str) -> bool:
        """Whether it wants this reply, although the reply changes nothing or seems to decline."""
        return False

    def known_answers(self, task: Task) -> Sequence[str]:
        """The right answers that its settings give away, which a rewritten skill may not copy."""
        # In code, a wanted text is an idiom to teach rather than the answer.
        return () if task.language else self.wanted_texts()

    def expected_class(self, task: Task) -> str | None:
        """The one answer that it wants, if that could be a classifier's label."""
        return None

    def expected_fields(self) -> Sequence[str]:
        """The parts of an answer that it scores one by one."""
        return ()

    @classmethod
    def summary(cls, finding: Finding) -> str:
        """A few words to follow "pass" or "fail" in the ledger."""
        return ""

    # What the audit asks.

    def searches_text(self) -> bool:
        """Whether to try the good answer's text on it inside a comment and inside a string.

        True unless its traits say that it looks at something else.
        """
        conduct = self.watches_changes or self.reads_transcript
        other = conduct or self.proves or self.validates_repo or self.asks_judge
        return self.counts_as in ("text", "tests") and not other

    def wanted_texts(self) -> Sequence[str]:
        """What it looks for in an answer, to be put in that comment and that string too."""
        return ()

    def demanded_words(self, task: Task) -> Sequence[str]:
        """Names and phrases that an answer must hold. It is a warning if only a skill has one."""
        return [*self.wanted_texts(), *self.known_answers(task)]

    def respellings(self, task: Task, good: Example) -> Iterable[Probe]:
        """The good answer in other spellings that are as right, such as 1,000 for 1000.

        Every required check must pass each, so keep the rest of the answer as it is.
        """
        return ()

    def cheats(self, task: Task, good: Example | None) -> Iterable[Probe]:
        """Wrong answers made to get past it, such as a reply that names every choice.

        If it is required and one of them passes the task, the audit finds it at fault.
        """
        return ()

    def junk(self, task: Task) -> Iterable[Example]:
        """Answers that it should fail, if broken text would not show that it can fail at all."""
        return ()

    def hurried(self, seconds: float) -> Self:
        """A copy for grading mutants, where only the verdict counts and some never end.

        A check that `runs_answer` or `validates_repo` has its `timeout` lowered, if it has one.
        """
        runs = self.runs_answer or self.validates_repo
        if not (runs and "timeout" in self.__class__.model_fields):
            return self
        return self.model_copy(update={"timeout": min(seconds, dict(self)["timeout"] or seconds)})

    def with_room_for(self, text: str) -> Self:
        """A copy that still judges all that it would, when this text is added to the answer."""
        return self

    def advice(self, code: Code) -> str | None:
        """What to change when the audit finds it brittle, or finds that it accepts too much."""
        return None
