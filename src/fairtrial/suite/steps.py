"""A scenario's `steps`, each of which becomes a task."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from fairtrial.core.errors import Problem, suggestion
from fairtrial.core.files import File
from fairtrial.core.task import QUOTED_REPLY, Task, laid_over
from fairtrial.suite.document import Spot
from fairtrial.suite.schema import StepSettings, TaskSettings

OF_A_STEP = ("prompt", "turns", "good", "bad")
OF_THE_SCENARIO = (
    *("workspace", "include_secrets", "setup", "image", "container", "scaffold", "split", "group"),
    *("repos", "base_commit", "repo_setup", "steps"),
)


@dataclass(frozen=True, slots=True)
class Step:
    scenario: str
    settings: StepSettings
    among_checked: bool = False
    """Whether some step of its scenario is checked, so that this one need not be."""

    def within(self, scenario: TaskSettings) -> TaskSettings:
        """The scenario's settings, with the step's own in their place. Tags add up."""
        own = self.settings
        update = {key: getattr(own, key) for key in own.model_fields_set - {"arm", "files"}}
        if own.answer_file:
            update["answer_files"] = own.answer_files
        update |= {"id": f"{scenario.id}/{own.id}", "tags": scenario.tags | own.tags}
        return scenario.model_copy(update=update)

    def as_task(self, task: Task, settings: TaskSettings, earlier: Sequence[Task]) -> Task:
        files = {path: File.of(text) for path, text in self.settings.files.items()}
        return replace(
            task,
            input=replace(task.input, start=laid_over(task.input.start, files)),
            group=settings.group or self.scenario,
            scenario=self.scenario,
            step=self.settings.id,
            step_arm=self.settings.arm,
            step_files=files,
            earlier=tuple(earlier),
        )


def scenario_problems(scenario: Spot) -> Iterator[Problem]:
    for key in filter(scenario.has, OF_A_STEP):
        yield scenario.at(key).problem(f"a task with 'steps' has no '{key}'; give it to a step")
    steps = scenario.entries("steps")
    if not steps:
        yield scenario.at("steps").problem("'steps' is empty")
    earlier: list[str] = []
    for step in steps:
        for key in filter(step.has, OF_THE_SCENARIO):
            yield step.at(key).problem(f"a step has no '{key}'; give it to the scenario")
        prompt = str(step.value["prompt"]) if step.has("prompt") else ""
        for name in dict.fromkeys(QUOTED_REPLY.findall(prompt)):
            if name not in earlier:
                cause = f"{{steps.{name}}} names no earlier step; {suggestion(name, earlier)}"
                yield step.at("prompt").problem(cause)
        if step.has("id"):
            earlier.append(str(step.value["id"]).strip())


def unknown_arms(tasks: Sequence[Task], arms: Collection[str]) -> Iterator[Problem]:
    for task in tasks:
        if task.step_arm and task.step_arm not in arms:
            cause = f"step '{task.id}' names the unknown arm '{task.step_arm}'"
            file, line = task.origin or (None, None)
            yield Problem(f"{cause}; {suggestion(task.step_arm, arms)}", file, line)
