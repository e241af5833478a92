"""What a check is shown, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from fairtrial.core.files import Changes, File, Traces, Workspace
from fairtrial.core.stay import Stay
from fairtrial.core.transcript import Transcript

NO_JUDGE = "not run, as the suite sets no `judge`"


class Memo:
    """Findings that one check made on its way to its own, for the next check of the answer."""

    def __init__(self) -> None:
        self._findings: list[tuple[object, Finding]] = []

    def keep(self, inputs: object, finding: "Finding") -> None:
        """`inputs` is all that could change the finding."""
        self._findings.append((inputs, finding))

    def recall(self, inputs: object) -> "Finding | None":
        return next((finding for known, finding in self._findings if known == inputs), None)


@dataclass(frozen=True, slots=True)
class Submission:
    """An attempt as checks see it: the answer is out of the reply and in its file."""

    reply: str
    answer: str = ""
    """The answer file's final text, else the reply."""
    start: Workspace = field(default_factory=Workspace)
    changes: Changes = field(default_factory=dict)
    transcript: Transcript | None = field(default=None, kw_only=True)
    traces: Traces = field(default_factory=Traces, kw_only=True)
    unapplied: str = field(default="", kw_only=True)
    """Why the edits in the reply cannot be applied, if so. The answer is then wrong."""
    earlier_replies: Sequence[str] = field(default=(), kw_only=True)
    """In a conversation, those before `reply`."""
    memo: Memo = field(default_factory=Memo, compare=False, repr=False, kw_only=True)
    stay: Stay | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Set while the arm's container is alive. Jobs in `workspace` then run there."""

    @property
    def workspace(self) -> Workspace:
        return self.start.with_changes({**self.traces.layer, **self.changes}).during(self.stay)

    def workspace_with(self, files: Changes) -> Workspace:
        """For a run of tests: the workspace with these in place of the arm's changed files.

        All is readable, or a wrong answer could close a file and be excluded as our fault.
        """
        laid = {**self.traces.layer, **files}
        if self.start.image:  # Its modes and owners may be the very task.
            return self.start.with_changes(laid).during(self.stay)
        return self.start.with_changes({path: _readable(file) for path, file in laid.items()})


def _readable(file: File | None) -> File | None:
    if file is None or file.mode is None:
        return file
    return replace(file, mode=file.mode | (0o500 if file.kind == "folder" else 0o400))


@dataclass(frozen=True, slots=True)
class TestResult:
    __test__ = False  # pytest would collect it by its name

    name: str
    status: Literal["passed", "failed", "skipped", "not_run"]
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Finding:
    """One check's word on one submission."""

    passed: bool | None
    """None if the check could not run, which is never the answer's fault."""
    score: float
    detail: str = ""
    """One line, such as "11 of 12; test_accents: assert 'e' == 'é'"."""
    output: str = ""
    """Longer evidence, such as a compiler's output."""
    tests: Sequence[TestResult] = ()
    tampering: Sequence[str] = ()
    """What the answer did to the tests or their runner."""
    cpu_seconds: float = 0.0
    applies: bool = True
    """False if the answer holds nothing for the check to judge. The score then leaves it out."""
    passed_before: bool = False
    """In a repo: the check passes without the arm's changes too."""
    unanswered: bool = False
    """It failed because the reply gives no answer, rather than a wrong one."""
    disputed_by: str | None = None
    """The type of a check that was made for such answers, and that finds the opposite."""
    given_class: str | None = field(default=None, kw_only=True)
    """From a check that `lists_classes`: the one that was chosen, or "" for none or several."""
    given_text: str | None = field(default=None, kw_only=True)
    """From any other with an `expected_class`: a wrong answer that may be a class, else ""."""
    right_fields: tuple[str, ...] | None = field(default=None, kw_only=True)
    """Those of the check's `expected_fields` that the answer has right."""
    trigger: Literal["should", "should_not"] | None = field(default=None, kw_only=True)
    """It tells whether a skill was loaded, so it counts under triggers and decides no outcome."""
    time_limit: float | None = field(default=None, kw_only=True)
    """The limit at which a job of the check was stopped, if any was."""
    seconds_at_limit: float | None = field(default=None, kw_only=True)
    """How long those jobs ran."""

    @property
    def judged(self) -> bool:
        """Whether the check ran and had something to judge. No figure counts it otherwise."""
        return self.passed is not None and self.applies

    @property
    def unasked(self) -> bool:
        """Whether only a judge could have decided, and there was none to ask."""
        return self.passed is None and self.detail == NO_JUDGE

    @classmethod
    def of(cls, passed: bool, detail: str = "", output: str = "") -> Self:
        return cls(passed, float(passed), detail, output)

    @classmethod
    def no_answer(cls, detail: str, output: str = "") -> Self:
        """The cell has abstained, unless another required check finds it wrong."""
        return cls(False, 0.0, detail, output, unanswered=True)

    @classmethod
    def error(cls, detail: str, output: str = "") -> Self:
        return cls(None, 0.0, detail, output)


@dataclass(frozen=True, slots=True)
class Grade:
    """A finding, with the check that made it and how much that check counts."""

    id: str
    type: str
    required: bool
    gate: bool
    weight: float
    finding: Finding
    finding_id: int | None = None
    """Where the store keeps the finding."""
    label: str = field(default="", kw_only=True)
    """What the check asked, such as its rubric. Empty in the runs of earlier releases."""
