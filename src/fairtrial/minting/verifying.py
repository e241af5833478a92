"""A label is verified by its own checks, as the tasks made from it will be graded."""

from collections.abc import Sequence

from fairtrial.core.attempt import Attempt
from fairtrial.core.files import File
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.task import Example, Task
from fairtrial.grading.grader import Grader
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.frozen import Label
from fairtrial.suite.repos import RepoReader
from fairtrial.suite.scaffolds import ScaffoldReader
from fairtrial.suite.settings import Place
from fairtrial.suite.tasks import Registries, TaskReader

_NO_ANSWER = "Lorem ipsum."


def as_tasks(labels: Sequence[Label], source: str, place: Place, known: Registries) -> list[Task]:
    problems, root = Problems(), Spot({}, source, 1)
    reader = TaskReader(known, place, problems, ScaffoldReader(root, place, problems))
    spots = [label.spot(f"{source}, label", number) for number, label in enumerate(labels, 1)]
    tasks = reader.read(spots, 600, RepoReader(root, place, problems))
    problems.raise_any()
    return tasks


def fault_of(task: Task, grader: Grader) -> str | None:
    """Why the label cannot be trusted."""

    def outcome(example: Example) -> Outcome:
        attempt = Attempt(task.input.prompt, example.reply, changes=example.files)
        return grader.grade(task, attempt).outcome

    if not task.good:
        return "it has no `good` answer to verify it by"
    for found in map(outcome, task.good):
        if found.verdict is Verdict.EXCLUDED:
            return "its checks could not run; see `fairtrial audit`"
        if found is not Outcome.SUCCESS:
            return "its checks reject its `good` answer"
    # An empty reply never reaches the checks, so it would prove nothing of them.
    nothing = Example(_NO_ANSWER, {task.answer_file: File.of("\n")} if task.answer_file else {})
    if outcome(nothing) is Outcome.SUCCESS:
        return "its checks accept an answer that holds nothing"
    if Outcome.SUCCESS in map(outcome, task.bad):
        return "its checks accept a `bad` answer"
    return None
