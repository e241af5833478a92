"""How the skills of two arms differ, as far as the store has their text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import unified_diff

from fairtrial.core.attempt import ArmInfo
from fairtrial.core.run import Run
from fairtrial.core.text import some_of
from fairtrial.store import Store
from fairtrial.store.skill_texts import kept_skills

_MOST_LINES = 5_000
"""Beyond this a diff could take minutes."""
_TASKS_TRIED = 50
_Skills = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True, slots=True)
class Side:
    run: Run
    arm: str

    @property
    def info(self) -> ArmInfo:
        return self.run.plan.arms[self.arm]


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    change: str
    lines: Sequence[str]
    """Each is led by `+`, `-`, a space or `@@`."""


@dataclass(frozen=True, slots=True)
class SkillDiff:
    note: str
    files: Sequence[FileDiff] = ()


def skill_diff(store: Store, before: Side, after: Side) -> SkillDiff:
    sides = before, after
    old, new = (kept_skills(store, side.run, side.arm) for side in sides)
    if old == new == {}:
        return SkillDiff("Neither side has a skill.")
    if old is not None and new is not None:
        by_glob = any(side.info.skills and not side.info.skill_version for side in sides)
        return _of_files(old, new, by_glob=by_glob and bool(old and new))
    if before.info.skill_version and before.info.skill_version == after.info.skill_version:
        return SkillDiff("The skill's version is the same on both sides.")
    lacking = dict.fromkeys(
        s.run.name for s, kept in zip(sides, (old, new), strict=True) if kept is None
    )
    note = (
        f"The store lacks the skill's files for {' and '.join(lacking)}, made before runs kept them"
    )
    if prompts := _system_prompts(store, before, after):
        files = list(_diffs(*({"System prompt": text} for text in prompts)))
        shown = "This is the diff of" if files else "There is no difference in"
        return SkillDiff(f"{note}. {shown} the system prompt, which holds the skill's text.", files)
    return SkillDiff(f"{note}, so there is no diff to show.")


def _of_files(old: _Skills, new: _Skills, *, by_glob: bool) -> SkillDiff:
    """A glob gives a run only the skills whose tasks it has, so an absent one is not deleted."""
    apart = sorted(old.keys() ^ new.keys()) if by_glob else []
    # One skill on each side is taken for two versions of it, whatever their folders are called.
    named = by_glob or max(len(old), len(new)) > 1
    shared = ({name: own[name] for name in own if name not in apart} for own in (old, new))
    files = list(_diffs(*(_by_path(own, named=named) for own in shared)))
    if apart:
        return SkillDiff(f"Left out, as only one side was given them: {some_of(apart)}.", files)
    return SkillDiff("" if files else "The skill's text is the same on both sides.", files)


def _by_path(skills: _Skills, *, named: bool) -> dict[str, str]:
    return {
        f"{name}/{path}" if named else path: text
        for name, files in skills.items()
        for path, text in files.items()
    }


def _diffs(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[FileDiff]:
    for path in sorted(old.keys() | new.keys(), key=lambda p: (not p.endswith("SKILL.md"), p)):
        if old.get(path) == new.get(path):
            continue
        was, now = (side.get(path, "").splitlines() for side in (old, new))
        change = "new" if path not in old else "deleted" if path not in new else "changed"
        if max(len(was), len(now)) > _MOST_LINES:
            yield FileDiff(path, f"{change}, and too long to compare", [])
        elif lines := list(unified_diff(was, now, lineterm=""))[2:]:
            yield FileDiff(path, change, lines)
        else:
            yield FileDiff(path, "only its line ends changed" if was else f"{change}, empty", [])


def _system_prompts(store: Store, *sides: Side) -> list[str] | None:
    """Of one task's attempts, as a chat model is given its skill there. Never a holdout task's."""
    if any(side.info.skills and side.info.kind != "model" for side in sides):
        return None
    plans = [side.run.plan.tasks for side in sides]
    shared = [t for t in plans[0] if all(t in own and own[t].split != "holdout" for own in plans)]
    for task in shared[:_TASKS_TRIED]:
        prompts = [_system_prompt(store, side, task) for side in sides]
        if all(text or not side.info.skills for text, side in zip(prompts, sides, strict=True)):
            return prompts
    return None


def _system_prompt(store: Store, side: Side, task: str) -> str:
    for cell in store.cells(side.run, task):
        if cell.slot.arm == side.arm and cell.attempt_id is not None:
            return store.attempt_alone(cell.attempt_id).system
    return ""
