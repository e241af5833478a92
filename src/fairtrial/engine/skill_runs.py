"""Which of a repo's skills a run tries: those of `--skill`, and with `--since` the changed ones."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.core.run import SkillChange, SkillInfo, pairs_of
from fairtrial.core.task import Task
from fairtrial.engine.options import RunOptions
from fairtrial.engine.plan import select_arms
from fairtrial.engine.since import NoHistory, with_old_arms
from fairtrial.suite.loader import Suite
from fairtrial.suite.settings import Place, PrivatePaths, as_text
from fairtrial.suite.skill import MANIFEST
from fairtrial.suite.skill_arms import SkillArms
from fairtrial.suite.skill_changes import changed_skills
from fairtrial.suite.skill_sources import SkillAsOf

_BYTES_PER_TOKEN = 4
_OF_WHOLE_ARMS = ("unchanged_since", "same_since")


def as_asked(suite: Suite, options: RunOptions) -> tuple[Suite, RunOptions]:
    """The suite with only the chosen skills' tasks, and with the arms that `--since` adds."""
    if options.since is not None and any(arm.brought for arm in suite.skill_arms.values()):
        cause = "--since does not follow the skills that Harbor tasks bring"
        raise InputError(Problem(f"{cause}; run before and after the edit, and compare the runs"))
    if options.since is not None and suite.skills:
        suite, options = _since(suite, options, options.since)
    else:
        suite = _only(suite, _chosen(suite, options.skills)) if options.skills else suite
        suite, options = with_old_arms(suite, options)
    if options.until_decided and suite.skills and len({task.skill for task in suite.tasks}) > 1:
        cause = "--until decided would stop before each skill has its verdict"
        raise InputError(Problem(f"{cause}; choose one with --skill"))
    return suite, options


def describe_skills(
    suite: Suite, tasks: Sequence[Task], options: RunOptions
) -> dict[str, SkillInfo] | None:
    """A skill whose tasks the options all leave out is no part of the run."""
    if not suite.skills and suite.skill_changes is None:
        return None
    own, changes = defaultdict(list), suite.skill_changes or {}
    for task in tasks:
        own[task.skill].append(task.id)
    tested = {task.skill for task in suite.tasks}
    found = {name: SkillInfo(change="deleted") for name in changes if changes[name] == "deleted"}
    for name, folder in suite.skills.items():
        if (real := folder.resolve()) in own or not (real in tested or options.tasks):
            size = (folder / MANIFEST).stat().st_size // _BYTES_PER_TOKEN
            path = as_text(os.path.relpath(folder, suite.path.parent))
            found[name] = SkillInfo(own[real], size, changes.get(name), path)
    return dict(sorted(found.items()))


def _folders(suite: Suite) -> Mapping[str, Path]:
    return suite.skills or {task.skill.name: task.skill for task in suite.tasks if task.skill}


def _chosen(suite: Suite, patterns: Sequence[str], gone: Collection[str] = ()) -> set[str]:
    """A pattern names a skill, or is the path of its folder."""
    folders = _folders(suite)
    if not (names := [*folders, *gone]):
        cause = "--skill chooses among skills whose evals the suite imports, and it imports none"
        raise InputError(Problem(f"{cause}; choose with --arm or --task"))
    chosen = set() if patterns else set(names)
    for pattern in patterns:
        found = [name for name in names if name == pattern or fnmatchcase(name, pattern)]
        meant = os.path.abspath(pattern.removesuffix(MANIFEST))
        if not (found := found or [n for n, f in folders.items() if fnmatchcase(str(f), meant)]):
            raise InputError(Problem(f"no skill matches '{pattern}'; {suggestion(pattern, names)}"))
        chosen.update(found)
    return chosen


def _only(suite: Suite, names: Collection[str], *, with_shared: bool = False) -> Suite:
    """`with_shared` keeps the tasks that are no one skill's own."""
    folders = _folders(suite)
    kept = {folder.resolve() for name, folder in folders.items() if name in names}
    others = {notice for file in suite.evals for notice in file.notices}
    others -= {notice for file in suite.evals if file.skill in kept for notice in file.notices}
    return replace(
        suite,
        tasks=[t for t in suite.tasks if t.skill in kept or (with_shared and t.skill is None)],
        skills={name: folder for name, folder in suite.skills.items() if name in names},
        notices=[notice for notice in suite.notices if notice not in others],
    )


def _since(suite: Suite, options: RunOptions, rev: str) -> tuple[Suite, RunOptions]:
    """If more than skills has changed, such as an arm's prompt, every skill is run."""
    named = [n if n in suite.arms else n.removesuffix(f"@{rev}") for n in options.arms]
    chosen = select_arms(suite, named)
    globbed = {n: arm for n, arm in suite.skill_arms.items() if n in chosen}
    aged, with_old = _aged_apart_from_skills(suite, options, globbed)
    place = Place(suite.path.parent, private=PrivatePaths.of(suite.private))
    globs = [pattern for arm in suite.skill_arms.values() for pattern in arm.globs]
    changes = changed_skills(suite.skills, globs, rev, place)
    wanted = _chosen(suite, options.skills, changes)
    changes = {name: change for name, change in changes.items() if name in wanted}
    edited = {n for n in chosen if aged.arms[n].info.against != suite.arms[n].info.against}
    if edited:
        rest = (name for name in suite.skills if name in wanted and changes.get(name) != "edited")
        changes |= {name: "arm" for name in rest if changes.get(name) != "new"}
    arms, settings, skill_arms = dict(aged.arms), dict(aged.arm_settings), dict(suite.skill_arms)
    pairs, named = pairs_of({n: arm.info for n, arm in chosen.items()}), list(with_old.arms)
    for name, now in globbed.items():
        arms[name], settings[name] = suite.arms[name], suite.arm_settings[name]
        if name not in edited and "edited" not in changes.values():
            continue
        if (old_name := f"{name}@{rev}") in suite.arms:
            raise InputError(Problem(f"--since would add the arm '{old_name}'; rename the suite's"))
        twin = (aged.arms[name].info.against or [name])[0] if name in edited else name
        old = _as_of(now, suite.skills, changes, rev)
        if twin != name:
            old = replace(old, settings=_like(now, aged.arm_settings[twin]))
        sample, note = min(now.sources), f"{name} as of {rev}"
        # Opened again, as the caller's suite may be run once more without `since`.
        own = now.stand_in(sample, against=(old_name, *(r for n, r in pairs if n == name)))
        then = now.stand_in(sample, baseline=False, against=(), since=rev, note=note)
        arms |= {name: own, old_name: then}
        skill_arms[old_name] = old
        named += [old_name] * bool(named)
    notices = [notice for notice in aged.notices if notice.code not in _OF_WHOLE_ARMS]
    suite = replace(suite, arms=arms, arm_settings=settings, skill_arms=skill_arms, notices=notices)
    suite = _only(suite, changes, with_shared=bool(changes) and not options.skills)
    options = replace(options, arms=named, since=None, tasks=options.tasks if suite.tasks else ())
    return replace(suite, skill_changes=changes), options


def _aged_apart_from_skills(
    suite: Suite, options: RunOptions, globbed: Mapping[str, SkillArms]
) -> tuple[Suite, RunOptions]:
    settings = {name: each.settings_with(()) for name, each in globbed.items()}
    arms = {name: settings[name].open(each.place) for name, each in globbed.items()}
    bare = replace(
        suite, arms={**suite.arms, **arms}, arm_settings={**suite.arm_settings, **settings}
    )
    try:
        return with_old_arms(bare, options)
    except NoHistory:
        rev = f"@{options.since}"
        named = [name if name in suite.arms else name.removesuffix(rev) for name in options.arms]
        return bare, replace(options, arms=named)


def _like(arm: SkillArms, settings: Any) -> Any:
    """Without its glob's skills, the arm had none to force."""
    return settings.model_copy(update={"force_skill": arm.settings.force_skill})


def _as_of(
    arm: SkillArms, skills: Mapping[str, Path], changes: Mapping[str, SkillChange], rev: str
) -> SkillArms:
    sources = dict(arm.sources)
    for name, folder in skills.items():
        if (real := folder.resolve()) in sources and changes.get(name) in ("edited", "new"):
            sources[real] = SkillAsOf(path=folder, rev=rev) if changes[name] == "edited" else None
    return replace(arm, sources=sources)
