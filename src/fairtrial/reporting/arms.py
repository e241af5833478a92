"""One arm's cells summed up: by outcome, by the step that lost them, and by tag."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from itertools import chain
from operator import attrgetter, itemgetter, truediv
from statistics import fmean
from typing import get_args

from fairtrial import stats
from fairtrial.answers.typography import bare_answer
from fairtrial.checks import traits_of
from fairtrial.core.errors import FairtrialError, suggestion
from fairtrial.core.grade import Finding, Grade
from fairtrial.core.outcome import Verdict
from fairtrial.core.protocols import Stage
from fairtrial.core.run import Cell, Graded, Plan
from fairtrial.reporting import consistency, tallies
from fairtrial.reporting.classes import field_shares, summarise_classes
from fairtrial.reporting.coverage import Coverage
from fairtrial.reporting.latency import latency_of
from fairtrial.reporting.model import ArmSummary, CheckCounts, Counts, FunnelStep, Rank, TagCounts
from fairtrial.reporting.tallies import (
    Tally,
    Tries,
    counts_of,
    each_task,
    grouped,
    mean_and_interval,
)

LADDER: tuple[Stage, ...] = get_args(Stage)
_UNANSWERED = (Verdict.ABSTAINED, Verdict.FAILED)


def stages_lost_at(cells: Sequence[Cell]) -> list[str]:
    """The costliest first: an arm says where it stopped, not what order its stages come in."""
    lost = Counter(c.usage.stage for c in cells if c.usage.stage and c.verdict in _UNANSWERED)
    return sorted(lost, key=lambda stage: (-lost[stage], stage))


def by_stage(cells: Sequence[Cell]) -> dict[str, Counts]:
    staged = grouped((c for c in cells if c.usage.stage), lambda cell: str(cell.usage.stage))
    return {name: counts_of(c.verdict for c in own) for name, own in staged.items()}


def funnel(cells: Sequence[Cell], stages: Sequence[str]) -> list[FunnelStep]:
    """Each counted attempt is lost at one step or at none, so the last step leaves the correct."""
    lost: Counter[tuple[str, bool]] = Counter()
    kinds: set[str] = set()
    left = 0
    excluded, wrong = Verdict.EXCLUDED, Verdict.WRONG
    for cell in cells:
        if (graded := cell.graded) is None or (verdict := graded.outcome.verdict) is excluded:
            continue
        left += 1
        for grade in graded.grades:
            if grade.required:
                kinds.add(grade.type)
        if verdict in _UNANSWERED:
            lost[cell.usage.stage or "answered", bool(cell.usage.stage)] += 1
        elif verdict is wrong:
            lost[_first_failure(graded), False] += 1

    proven = {traits_of(kind).proves for kind in kinds}
    own = [(stage, True) for stage in stages if (stage, True) in lost]
    ours = ["answered", *(rung for rung in LADDER if rung in proven), "correct"]
    steps = []
    for step in [*own, *((name, False) for name in ours)]:
        steps.append(FunnelStep(*step, entered=left, lost=lost[step], left=left - lost[step]))
        left -= lost[step]
    return steps


def _first_failure(graded: Graded) -> str:
    failures = (g for g in graded.grades if g.required and g.finding.passed is False)
    failed = {traits_of(grade.type).proves for grade in failures}
    return next((rung for rung in LADDER if rung in failed), "correct")


TagIndex = Mapping[str, Mapping[str, Sequence[str]]]
"""The tasks that have each value of each tag."""

_USUAL = ("kind", "feature", "tier", "family", "split", "dimension", "language")
_MOST_TAGS = 4
_FEW_VALUES = 12


def shown_tags(plan: Plan) -> dict[str, Mapping[str, Sequence[str]]]:
    """By task. A holdout task lacks any tag that mostly spells the answer that it expects."""
    held = [info for info in plan.tasks.values() if info.split == "holdout" and info.label_class]
    borne = Counter(tag for info in held for tag in info.tags)
    spelt = Counter(
        tag
        for info in held
        for tag, values in info.tags.items()
        if bare_answer(info.label_class or "") in map(bare_answer, values)
    )
    # All its values are hidden, or the gaps would tell as much.
    hidden = {tag for tag, times in spelt.items() if 2 * times > borne[tag]}
    return {
        task: {tag: values for tag, values in info.tags.items() if tag not in hidden}
        if info.split == "holdout"
        else info.tags
        for task, info in plan.tasks.items()
    }


def index_tags(plan: Plan, wanted: Sequence[str]) -> TagIndex:
    """`split` counts as a tag once a task is held out, unless the suite has a tag of that name."""
    index: dict[str, dict[str, list[str]]] = {}
    for task, tags in shown_tags(plan).items():
        for tag, values in tags.items():
            for value in dict.fromkeys(values):
                index.setdefault(tag, {}).setdefault(value, []).append(task)
    splits = grouped(plan.tasks, lambda task: plan.tasks[task].split)
    if "split" in wanted or splits.keys() - {"dev"}:
        index.setdefault("split", splits)
    for tag in wanted:
        if tag not in index:
            hint = suggestion(tag, list(dict.fromkeys([*index, "split"])))
            raise FairtrialError(f"no task of this run has the tag '{tag}'; {hint}")
    return index


def telling_tags(index: TagIndex) -> list[str]:
    """A few that divide the tasks, leaving out those that only name them one by one."""
    dividing = [
        tag
        for tag, values in index.items()
        if len(values) > 1
        and (tag in _USUAL or len(values) <= _FEW_VALUES or any(t[1:] for t in values.values()))
    ]
    others = sorted(set(dividing) - set(_USUAL), key=lambda tag: (len(index[tag]), tag))
    return [*(tag for tag in _USUAL if tag in dividing), *others][:_MOST_TAGS]


def by_tag(arm: Tally, index: TagIndex) -> dict[str, dict[str, TagCounts]]:
    own, shares, plan = arm.tries, arm.shares, arm.plan

    def row(tasks: Sequence[str]) -> TagCounts:
        counts = counts_of(chain.from_iterable(filter(None, map(own.get, tasks))))
        counted = {task: shares[task] for task in tasks if task in shares}
        rate, interval = mean_and_interval(counted, plan)
        return TagCounts(**asdict(counts), correct_rate=rate, interval=interval, tasks=len(counted))

    tables = {}
    for tag, values in index.items():
        rows = [(v, row(tasks)) for v, tasks in values.items() if any(t in own for t in tasks)]
        if rows:
            tables[tag] = dict(sorted(rows, key=_worst_first))
    return tables


def _worst_first(item: tuple[str, TagCounts]) -> tuple[float, int, str]:
    value, counts = item
    return 2 if counts.correct_rate is None else counts.correct_rate, -counts.wrong, value


_USUAL_K = (1, 2, 3, 5, 10, 20, 50, 100)


def summarise_arm(
    arm: Tally, tags: TagIndex, stages: Sequence[str], measured: Coverage, shared_ids: set[str]
) -> ArmSummary:
    cells, plan = arm.cells, arm.plan
    graded = [cell.graded for cell in cells if cell.graded]
    counts = counts_of(chain.from_iterable(arm.tries.values()))
    by_id, by_type = _by_check([grade for result in graded for grade in result.grades])
    rate, interval = arm.rate
    score, score_interval = mean_and_interval(_scores(arm), plan)
    bill = tallies.Bill(cells)
    pass_at = _pass_at(arm.verdicts)
    pass_all, pass_all_interval = consistency.pass_all(arm, pass_at)
    return ArmSummary(
        **asdict(counts),
        correct_rate=rate,
        correct_rate_all=_rate_of_all(arm),
        interval=interval,
        score=score,
        score_interval=score_interval,
        pass_at=pass_at,
        pass_all=pass_all,
        pass_all_interval=pass_all_interval,
        sometimes=consistency.sometimes(arm),
        identical_repeats=consistency.has_identical_repeats(arm),
        cost=bill.total,
        cost_per_correct=tallies.cost_per(bill.total, counts.correct),
        cost_per_attempt=bill.mean,
        spent=bill.new_spend(plan),
        known_cost=sum(cell.usage.cost or 0.0 for cell in cells),
        unpriced=bill.unpriced,
        tokens=tallies.total_tokens(cells),
        latency=latency_of(cells, plan),
        outcomes={str(o): n for o, n in Counter(map(attrgetter("outcome"), graded)).most_common()},
        by_check={name: own for name, own in by_id.items() if name not in shared_ids},
        by_check_type=by_type,
        by_tag=by_tag(arm, tags),
        by_stage=by_stage(cells),
        funnel=funnel(cells, stages),
        measured=measured,
        classes=summarise_classes(arm),
        fields=field_shares(arm),
        tasks=len(arm.shares),
        groups=len({plan.tasks[task].group for task in arm.shares}),
    )


def rank_arms(arms: Mapping[str, ArmSummary]) -> list[Rank]:
    # Rounded, so that the order of a sum cannot break a tie.
    scores = {name: round(arm.score, 9) for name, arm in arms.items() if arm.score is not None}
    ranks = {name: 1 + sum(s > own for s in scores.values()) for name, own in scores.items()}
    order = sorted(arms, key=lambda name: ranks.get(name, len(arms) + 1))
    return [Rank(ranks.get(n), n, arms[n].score, arms[n].score_interval) for n in order]


def _scores(arm: Tally) -> dict[str, float]:
    """Each task's mean, kept within 0 to 1, which rounding or an outside check could leave."""
    sums, excluded = dict.fromkeys(arm.verdicts, 0.0), Verdict.EXCLUDED
    for cell in arm.cells:
        if cell.graded and cell.graded.outcome.verdict is not excluded:
            sums[cell.slot.task] += cell.graded.score
    means = map(truediv, sums.values(), map(len, arm.verdicts.values()))
    return each_task(lambda mean: min(1.0, max(0.0, mean)), dict(zip(sums, means, strict=True)))


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def _rate_of_all(arm: Tally) -> float | None:
    """With excluded attempts counted as not correct."""

    def share(tries: Tries) -> float | None:
        made = len(tries) - tries.count(None)
        return tries.count(Verdict.CORRECT) / made if made else None

    return _mean(each for each in each_task(share, arm.tries).values() if each is not None)


def _pass_at(counted: Mapping[str, Sequence[Verdict]]) -> dict[str, float]:
    """Only for k that every task has enough attempts for: the estimate is unbiased there."""
    if not counted:
        return {}
    correct = Verdict.CORRECT
    tallies = Counter((len(tries), tries.count(correct)) for tries in counted.values())
    fewest = min(attempts for attempts, _ in tallies)
    return {
        str(k): sum(n * stats.pass_at_k(*tally, k) for tally, n in tallies.items()) / len(counted)
        for k in sorted({fewest, *(k for k in _USUAL_K if k <= fewest)})
    }


def _by_check(grades: Sequence[Grade]) -> tuple[dict[str, CheckCounts], dict[str, CheckCounts]]:
    """By id, and by type."""
    ran: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for grade in grades:
        findings = ran[grade.id, grade.type]
        if grade.finding.judged:
            findings.append(grade.finding)

    @cache
    def counts(*checks: tuple[str, str]) -> CheckCounts:
        findings = [finding for check in checks for finding in ran[check]]
        passed = sum(1 for finding in findings if finding.passed)
        return CheckCounts(passed, len(findings), _mean(map(attrgetter("score"), findings)))

    by_id, by_type = (
        {name: counts(*checks) for name, checks in grouped(ran, itemgetter(part)).items()}
        for part in (0, 1)
    )
    return by_id, by_type
