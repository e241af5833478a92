"""`run --since REV`: beside each arm, the arm as it was, where that is another."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.protocols import Arm
from fairtrial.core.run import Notice, pairs_of
from fairtrial.engine.cells import arm_key
from fairtrial.engine.old_files import add_files_then, has_files
from fairtrial.engine.old_plugins import PLUGIN_KEYS, plugins_then
from fairtrial.engine.old_prompts import PROMPT_KEYS, arms_as_of, prompts_then
from fairtrial.engine.options import RunOptions
from fairtrial.engine.plan import select_arms
from fairtrial.suite.loader import Suite, lines_of
from fairtrial.suite.reading import shown
from fairtrial.suite.settings import Place
from fairtrial.suite.skill_sources import SkillAsOf, skill_as_of


class NoHistory(InputError):
    """No arm is given anything that git could have an older form of."""


def with_old_arms(suite: Suite, options: RunOptions) -> tuple[Suite, RunOptions]:
    """An old arm is compared with its new one alone, so that it takes one share of the risk."""
    if (rev := options.since) is None:
        return suite, options
    if not rev.strip():
        raise InputError(Problem("--since is empty; give a git revision, such as HEAD or main"))
    named = [n if n in suite.arms else n.removesuffix(f"@{rev}") for n in options.arms]
    chosen = select_arms(suite, named)
    place = Place(suite.path.parent, private=tuple(suite.private))
    written = _written_then(suite, list(chosen), rev, place)
    edited = [
        name
        for name, arm in chosen.items()
        if _has_history(arm, suite.arm_settings[name], written.get(name))
    ]
    if not edited:
        cause = (
            "--since has nothing to compare: no arm of this run has a prompt, or a skill on disk,"
            " or `files`"
        )
        raise NoHistory(Problem(f"{cause}. A replay, or a skill with a `rev`, cannot change"))
    pairs = pairs_of({name: arm.info for name, arm in chosen.items()})
    arms, settings, notices = dict(suite.arms), dict(suite.arm_settings), list(suite.notices)
    unmeasured = []
    for name in edited:
        old_name, rivals = f"{name}@{rev}", [rival for arm, rival in pairs if arm == name]
        then, commits, new = _settings_then(settings[name], rev, place)
        prompts = prompts_then(then, written.get(name), rev, place)
        add_files_then(prompts, then, written.get(name), rev, place)
        then = then.model_copy(update=prompts.settings)
        then, lacking = plugins_then(then, written.get(name), rev, place)
        old = then.open(place)
        for what in lacking:
            message = f"git has no {what} at {rev}, so '{name}' as it was then lacks it"
            notices.append(Notice("new_since", message))
        for path in prompts.new_files:
            message = f"git has no {shown(path)} at {rev}, so '{name}' as it was then lacks it"
            notices.append(Notice("new_since", message))
        if prompts.unknown:
            message = (
                f"git has no suite file with the arm '{name}' at {rev}, so an edit to its"
                f" {' or '.join(prompts.unknown)} is not measured; keep prompts in committed files"
            )
            if arm_key(old) == arm_key(arms[name]):
                unmeasured.append(Problem(message))
            notices.append(Notice("new_since", message))
        for skill in new:
            message = f"git has no skill '{skill}' at {rev}, so '{name}' as it was then lacks it"
            notices.append(Notice("new_since", message))
        twin = next((n for n in (name, *rivals, *chosen) if arm_key(arms[n]) == arm_key(old)), None)
        if twin == name and prompts.unknown:
            continue
        if twin == name:
            message = f"nothing that '{name}' is given has changed since {rev}"
            notices.append(Notice("unchanged_since", f"{message}, so there is no edit to measure"))
            continue
        if twin:
            message = f"'{name}' as of {rev} is the same as '{twin}', which stands for it"
            notices.append(Notice("same_since", message))
        elif old_name in arms:
            raise InputError(Problem(f"--since would add the arm '{old_name}'; rename the suite's"))
        else:
            note = f"{name} as of {', '.join(commit[:12] for commit in commits) or rev}"
            old.info = replace(old.info, baseline=False, against=(), since=rev, note=note)
            arms[old_name], settings[old_name] = old, then
            named += [old_name] * bool(named)
        # Opened again, as the caller's suite may be run once more without `since`.
        against = tuple(dict.fromkeys([twin or old_name, *rivals]))
        own_place = replace(place, lines=lines_of(suite.arm_spots.get(name)))
        arms[name] = settings[name].model_copy(update={"against": against}).open(own_place)
    if len(unmeasured) == len(edited):
        raise NoHistory(*unmeasured)
    suite = replace(suite, arms=arms, arm_settings=settings, notices=notices)
    return suite, replace(options, arms=named, since=None)


def _written_then(suite: Suite, names: list[str], rev: str, place: Place) -> Mapping[str, Any]:
    if any(_sets_any(PROMPT_KEYS, suite.arm_settings[name]) for name in names):
        return arms_as_of(suite.path, rev, place)
    with suppress(InputError):  # a skill may be in git, and its suite in none
        return arms_as_of(suite.path, rev, place)
    return {}


def _sets_any(keys: Iterable[str], settings: Any, written_then: object = None) -> bool:
    """Today or at the revision."""
    then = written_then if isinstance(written_then, dict) else {}
    return any(getattr(settings, key, None) or then.get(key) for key in keys)


def _has_history(arm: Arm, settings: Any, written_then: object) -> bool:
    has_skill = any(isinstance(source, Path) for source in settings.skill)
    given = _sets_any([*PROMPT_KEYS, *PLUGIN_KEYS], settings, written_then)
    if has_files(settings, written_then):
        return True
    return arm.recorded is None and (has_skill or given)


def _settings_then(settings: Any, rev: str, place: Place) -> tuple[Any, list[str], list[str]]:
    """With the commits that they name, and the names of the skills that did not exist."""
    sources, new = [], []
    commits: dict[str, None] = {}
    for source in settings.skill:
        if isinstance(source, SkillAsOf):
            sources.append(source)
        elif skill := skill_as_of(then := SkillAsOf(path=source, rev=rev), place):
            sources.append(then)
            commits[skill.commit or rev] = None
        else:
            new.append(source.name)
    changes = {"skill": tuple(sources), "force_skill": settings.force_skill and bool(sources)}
    return settings.model_copy(update=changes), list(commits), new
