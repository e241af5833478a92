"""What a task's own files do to a comparison: hold the skill on trial, or instruct one arm."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fairtrial.arms.agents.arm import AgentArm
from fairtrial.arms.agents.project_files import INSTRUCTION_FILES, SKILL_FOLDERS, instructions_of
from fairtrial.arms.agents.workspace import known_as
from fairtrial.arms.base import BaseArm
from fairtrial.core.protocols import Arm
from fairtrial.core.run import Notice
from fairtrial.core.task import Checkout, Task
from fairtrial.suite.loader import Suite
from fairtrial.suite.skill import MANIFEST, Skill, read_skill
from fairtrial.suite.skill_arms import BROUGHT
from fairtrial.workspaces.clones import Clones
from fairtrial.workspaces.image_skills import copies_in, notes_in
from fairtrial.workspaces.images import root_of

_MAY_BE_LINKS = {part for folder in SKILL_FOLDERS for part in (folder, folder.partition("/")[0])}
_IN_A_FOLDER = re.compile(f"(?:{'|'.join(map(re.escape, SKILL_FOLDERS))})/[^/]+")


class StartingFiles:
    """Their paths, as far as they are known before a `setup` runs. No repo is cloned for this."""

    def __init__(self, store_folder: Path) -> None:
        self._clones = Clones(store_folder / "repos")
        self._of_repo: dict[tuple[str, str | None], list[str]] = {}

    def withholding(self, tasks: Sequence[Task], suite: Suite) -> list[Task]:
        """The tasks, each with the places where it holds a skill that some arm is given."""
        skills = [
            skill
            for arm in (*suite.arms.values(), *_with_every_skill(suite, tasks))
            if isinstance(arm, BaseArm) and arm.info.kind in ("agent", "command")
            for skill in arm.skills
        ]
        names = {name for skill in skills for name in (skill.name, known_as(skill))}
        if names:
            tasks = [self._withholding(task, names) for task in tasks]
        return [_without_in_image(task, skills) for task in tasks]

    def notices(self, tasks: Sequence[Task], arms: Mapping[str, Arm]) -> Iterator[Notice]:
        if task := next((task for task in tasks if task.input.withheld), None):
            yield Notice(
                "skill_withheld",
                f"task '{task.id}' starts with a skill that is on trial. That copy is taken out"
                " for every agent and command, so only an arm with the `skill` has it",
            )
        for name, message in self.uninstructed(tasks, arms).items():
            yield Notice("instructions_unread", f"arm '{name}' {message}")

    def uninstructed(self, tasks: Sequence[Task], arms: Mapping[str, Arm]) -> dict[str, str]:
        """Why an arm goes without a task's instructions that another program's arm gets."""
        agents = {name: arm for name, arm in arms.items() if isinstance(arm, AgentArm)}
        found: dict[str, str] = {}
        for task in tasks if len({arm.info.agent for arm in agents.values()}) > 1 else ():
            there = set(INSTRUCTION_FILES).intersection(self._paths(task))
            read = {name: _read_by(arm, there) for name, arm in agents.items()}
            getter = next((name for name, paths in read.items() if there.intersection(paths)), None)
            for name, arm in agents.items() if getter else ():
                usual = instructions_of(arm.settings.agent)
                if getter and usual and not read[name] and there.isdisjoint(usual):
                    found.setdefault(
                        name,
                        f"does not get the {read[getter][0]} of task '{task.id}', which arm"
                        f" '{getter}' gets, as {arm.settings.agent} reads {usual[0]}. The arms then"
                        f" differ in more than the agent; give it `files: {{{usual[0]}: {{path:"
                        " FILE}}`",
                    )
        return found

    def _withholding(self, task: Task, names: Collection[str]) -> Task:
        paths = self._paths(task)
        places = {found[0] for path in paths if (found := _IN_A_FOLDER.match(path))}
        held = {name for place in places if (name := place.rpartition("/")[2]) in names}
        if not _MAY_BE_LINKS.isdisjoint(paths):
            manifests = (path.split("/") for path in paths if path.endswith(f"/{MANIFEST}"))
            held |= {parts[-2] for parts in manifests if parts[-2] in names}
        if not held:
            return task
        withheld = tuple(f"{folder}/{name}" for name in sorted(held) for folder in SKILL_FOLDERS)
        return replace(task, input=replace(task.input, withheld=withheld))

    def _paths(self, task: Task) -> list[str]:
        start = task.input.start
        own = [path for each in (*task.earlier, task) for path in each.input.start.files]
        return [*own, *self._in_repo(start.repo)] if start.repo else own

    def _in_repo(self, repo: Checkout) -> list[str]:
        if (source := (repo.url, repo.commit or repo.ref)) not in self._of_repo:
            self._of_repo[source] = [
                path
                for path in self._clones.paths(repo)
                if path.startswith(".") or path.endswith(MANIFEST) or path in INSTRUCTION_FILES
            ]
        return self._of_repo[source]


def _without_in_image(task: Task, skills: Sequence[Skill]) -> Task:
    """These paths are absolute, unlike those in the workspace."""
    image = task.input.start.image
    if not (image and image.digest and (root := root_of(image.digest)).is_dir()):
        return task
    held = {path for skill in skills for path in copies_in(root, skill).paths}
    # Whether or not an arm is given them, or a baseline that is run alone would have them.
    if task.skill and (brought := task.skill / BROUGHT).is_dir():
        own = (read_skill(manifest.parent) for manifest in brought.glob(f"*/{MANIFEST}"))
        held.update(notes_in(root, brought), *(copies_in(root, skill).paths for skill in own))
    withheld = (*(task.input.withheld or ()), *sorted(held))
    return replace(task, input=replace(task.input, withheld=withheld or None))


def _with_every_skill(suite: Suite, tasks: Sequence[Task]) -> Iterator[Arm]:
    """An arm whose `skill` is a glob has other skills on each skill's tasks."""
    for skill in {task.skill for task in tasks}:
        yield from (arms.arm_for(skill) for arms in suite.skill_arms.values())


def _read_by(arm: AgentArm, there: Collection[str]) -> list[str]:
    usual = instructions_of(arm.settings.agent)
    return [path for path in usual if arm.own_files.get(path, path in there)]
