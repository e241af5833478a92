"""Grades made-up answers side by side, on the ordinary grading path."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from fairtrial.core.attempt import Attempt
from fairtrial.core.files import Workspace
from fairtrial.core.grade import Submission
from fairtrial.core.protocols import Sandbox
from fairtrial.core.run import Graded
from fairtrial.core.task import Example, Task
from fairtrial.grading.grader import Grader
from fairtrial.grading.proof import Proof, grade_example, prove
from fairtrial.grading.submission import submit

RUNS_THE_ANSWER = ("tests", "command")
RUNS_CODE = (*RUNS_THE_ANSWER, "python")


@dataclass(frozen=True, slots=True)
class Bench:
    """All tasks share one pool, so an audit of one task uses every core too."""

    grader: Grader
    sandbox: Sandbox
    pool: Executor

    @property
    def confined(self) -> bool:
        return self.sandbox.name != "none"

    def start(self, task: Task) -> Workspace:
        """What an arm would find. Raises SetupFailed, for the task's scaffold too."""
        if task.scaffold:
            self.grader.scaffolds.prepare(task.scaffold)
        return self.grader.workspaces.prepare(task.input.start)

    def prove(self, task: Task) -> Proof:
        return self.pool.submit(prove, task, self.grader).result()

    def grade(self, task: Task, examples: Iterable[Example]) -> list[Graded]:
        """Past every cache, and leaving nothing in the store."""
        return list(self.pool.map(partial(grade_example, self.grader.forgetful(), task), examples))

    def submission(self, task: Task, example: Example) -> Submission:
        attempt = Attempt(task.input.prompt, example.reply, changes=example.files)
        return submit(task, attempt, self.start(task), self.sandbox)


def cpu_seconds(graded: Graded) -> float:
    return sum(grade.finding.cpu_seconds for grade in graded.grades)
