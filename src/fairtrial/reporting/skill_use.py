"""Whether each arm's skills were offered and loaded. Whether they helped is the lift."""

from collections.abc import Iterator, Mapping, Sequence

from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Graded, Notice, Plan
from fairtrial.reporting.model import Comparison, SkillSummary
from fairtrial.reporting.tallies import Tally, by_task, count_correct, mean_and_interval


def summarise_skills(arms: Mapping[str, Tally], plan: Plan) -> dict[str, SkillSummary]:
    """For each arm with a skill whose transcripts show what it loaded."""
    return {
        name: _summary(own, plan)
        for name, own in arms.items()
        if plan.arms[name].skills and any(cell.graded and cell.graded.skills for cell in own.cells)
    }


def skill_notices(
    skills: Mapping[str, SkillSummary],
    comparisons: Sequence[Comparison],
    arms: Mapping[str, Tally],
) -> Iterator[Notice]:
    for arm, use in skills.items():
        if use.offered and not use.loaded:
            yield Notice(
                "skill_never_loaded",
                f"'{arm}' never loaded its skill; sharpen the skill's description,"
                " or set `force_skill: true` to test its content",
            )
    for baseline in dict.fromkeys(pair.baseline for pair in comparisons):
        results = by_task(c for c in arms[baseline].cells if c.graded and c.graded.skills).values()
        if unfair := sum(any(map(_had_to_load, tries)) for tries in results):
            yield Notice(
                "trigger_in_lift",
                f"'{baseline}' has no skill to load, so it cannot pass {unfair} task(s), which"
                " inflates the lift; give their `skill_loaded` check `required: false`",
            )


def _summary(arm: Tally, plan: Plan) -> SkillSummary:
    graded = [cell.graded for cell in arm.cells if cell.graded]
    known = {
        task: kept
        for task, tries in by_task(arm.cells).items()
        if (kept := [each for each in tries if each.skills and each.skills.offered])
    }
    offered = [each for tries in known.values() for each in tries]
    loaded = list(filter(_loaded, offered))
    shares = {task: sum(map(_loaded, tries)) / len(tries) for task, tries in known.items()}
    rate, interval = mean_and_interval(shares, plan)
    uses = [each.skills for each in offered if each.skills]
    names = dict.fromkeys(name for use in uses for name in use.offered)
    return SkillSummary(
        counted=sum(each.outcome.verdict is not Verdict.EXCLUDED for each in graded),
        offered=len(offered),
        loaded=len(loaded),
        load_rate=rate,
        interval=interval,
        by_skill={name: sum(name in use.loaded for use in uses) for name in names},
        correct_when_loaded=count_correct(loaded),
        correct_when_not_loaded=count_correct(offered) - count_correct(loaded),
    )


def _loaded(result: Graded) -> bool:
    """An agent's built-in skills are not on trial."""
    return bool(result.skills and set(result.skills.loaded) & set(result.skills.offered))


def _had_to_load(result: Graded) -> bool:
    if result.skills is None or result.skills.offered or result.skills.loaded:
        return False
    failed = (g for g in result.grades if g.required and g.finding.passed is False)
    return any(grade.type == "skill_loaded" for grade in failed)
