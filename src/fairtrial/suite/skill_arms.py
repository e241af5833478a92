"""An arm whose `skill` is a glob. On a skill's own evals, it has that skill and no other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.protocols import Arm
from fairtrial.core.triggers import ANY
from fairtrial.suite.settings import Place
from fairtrial.suite.skill_sets import SkillGlob, named_skills
from fairtrial.suite.skill_sources import SkillAsOf

BROUGHT = "environment/skills"
"""Where a Harbor task keeps its own skills."""


def task_of(skill: Path) -> Path | None:
    """The real folder of the Harbor task whose skill it is."""
    task = skill.parent.parent.parent
    is_brought = skill.parent == task / BROUGHT and (task / "task.toml").is_file()
    return task.resolve() if is_brought else None


@dataclass(frozen=True, slots=True)
class SkillArms:
    settings: Any
    """Its `ArmSettings`, with the skills that are named one by one, which every task gets."""
    place: Place
    globs: tuple[SkillGlob, ...]
    sources: Mapping[Path, Path | SkillAsOf | None]
    """By real folder. None for a skill that the arm lacks, as it is older than the skill."""
    brought: Mapping[Path, Sequence[Path]] = field(default_factory=dict)
    """By the real folder of a Harbor task: its own skills, which no other task gets."""
    _opened: dict[Path | None, Arm] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, settings: Any, place: Place) -> "SkillArms | None":
        """None if it has no glob. Raises InputError."""
        globs = tuple(each for each in settings.skill if isinstance(each, SkillGlob))
        if not globs:
            return None
        folders = []
        for pattern in globs:
            if not (found := pattern.folders()):
                raise InputError(Problem(f"'skill': no folder with a SKILL.md matches '{pattern}'"))
            folders += found
        named = tuple(each for each in settings.skill if each not in globs)
        brought: dict[Path, list[Path]] = {}
        for folder in dict.fromkeys(folders):
            if task := task_of(folder):
                brought.setdefault(task, []).append(folder)
        folders = [folder for folder in folders if not task_of(folder)]
        sources = {each.resolve(): each for each in named_skills(folders, place.folder).values()}
        return cls(settings.model_copy(update={"skill": named}), place, globs, sources, brought)

    def settings_for(self, skill: Path | None) -> Any:
        """A task that is none of these skills' own gets them all."""
        own = [self.sources[skill]] if skill and skill in self.sources else []
        brought = self.brought.get(skill, ()) if skill else ()
        return self.settings_with([*filter(None, own or self.sources.values()), *brought])

    def sample(self, tested: Iterable[Path]) -> Path:
        """The skill, or the task with skills, with which the arm stands for itself."""
        known = {*self.sources, *self.brought}
        return next((each for each in tested if each in known), min(known))

    def settings_with(self, given: Iterable[Path | SkillAsOf]) -> Any:
        skills = (*self.settings.skill, *given)
        force = self.settings.force_skill and bool(skills)
        return self.settings.model_copy(update={"skill": skills, "force_skill": force})

    def arm_for(self, skill: Path | None) -> Arm:
        skill = skill if skill in self.sources or skill in self.brought else None
        if skill not in self._opened:
            self._opened[skill] = self.settings_for(skill).open(self.place)
        return self._opened[skill]

    def stand_in(self, skill: Path, **known_as: Any) -> Arm:
        """The arm as reports know it. It has one of the skills, on which `doctor` proves it."""
        arm = self.settings_for(skill).open(self.place)
        arm.info = replace(arm.info, skills=tuple(map(str, self.globs)), skill_version=None)
        arm.info = replace(arm.info, choosable=arm.info.choosable and (ANY,), **known_as)
        arm.warnings = []
        opened: Arm = arm
        return opened
