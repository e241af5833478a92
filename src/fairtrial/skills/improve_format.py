"""What `skill improve` prints."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from fairtrial import stats
from fairtrial.reporting.layout import counted, points, printable, wrap
from fairtrial.skills.improve import Improvement
from fairtrial.skills.improve_decision import Comparison
from fairtrial.suite.reading import shown

_ON_HOLDOUT = {
    "helps": "It confirms the gain.",
    "undecided": "Alone, it could be noise.",
    "hurts": "The edit does HARM here, so do not rely on the gain.",
}


def as_json(found: Improvement) -> str:
    comparisons = {"decision": _record(found.decision), "holdout": _record(found.holdout)}
    record = {"gained": found.gained, **asdict(found), **comparisons}
    return json.dumps(record, indent=2, default=str)


def _record(comparison: Comparison | None) -> dict[str, object] | None:
    if comparison is None:
        return None
    lift = comparison.lift
    estimate = {"lift": lift.value, "interval": [lift.low, lift.high]}
    return {**asdict(comparison), **estimate, "verdict": stats.verdict(lift)}


def as_text(found: Improvement) -> str:
    parts = [wrap(_verdict(found)), [line for fact in _facts(found) for line in wrap(fact)]]
    if found.folder and found.diff_file:
        parts.append([f"New skill: {shown(found.folder)}", f"Diff:      {shown(found.diff_file)}"])
    elif found.diff:
        parts.append(["The unproven edit:", *map(printable, found.diff.splitlines())])
    return "\n\n".join(map("\n".join, parts))


def _verdict(found: Improvement) -> str:
    if found.gained:
        return f"Improved {found.skill} on arm {found.arm}: the gain survives noise."
    if found.decision:
        hurts = stats.verdict(found.decision.lift) == "hurts"
        why = "did worse" if hurts else "showed no gain beyond noise"
        why = f"the best edit {why} on the tasks that decide"
    elif not found.failed_tasks:
        why = "the skill fails none of the tasks that the writer may see; add harder ones"
    elif len(found.refused) == found.proposals:
        why = "the writer made no usable edit"
    else:
        why = "within the budget, no edit did better on the tasks that the writer saw"
    return f"Nothing was gained for {found.skill}, and no folder was written: {why}."


def _facts(found: Improvement) -> Iterator[str]:
    yield (
        f"Search: the skill failed {found.failed_tasks} of {counted(found.seen_tasks, 'dev task')}"
        f" set aside for the writer, which proposed {counted(found.proposals, 'edit')}."
    )
    for reason, times in Counter(found.refused).items():
        yield f"Refused {counted(times, 'edit')}: {reason}."
    if found.decision:
        yield f"Decision: {_figures(found.decision, 'other dev task')}"
    if found.holdout:
        verdict = _ON_HOLDOUT[stats.verdict(found.holdout.lift)]
        yield f"Holdout: {_figures(found.holdout, 'task')} {verdict}"
    elif found.gained:
        yield "Holdout: the suite has none. Add `holdout: 0.3` for a figure that chose nothing."
    else:
        yield "Holdout: not opened."
    yield f"Attempts: {found.attempts} of a budget of {found.budget}, stored ones included."
    yield from (f"Warning: {notice.message}" for notice in found.warnings)


def _figures(comparison: Comparison, noun: str) -> str:
    lift = comparison.lift
    left_out = f", leaving out {comparison.left_out} not graded" if comparison.left_out else ""
    return (
        f"{comparison.before:.1%} to {comparison.after:.1%} correct on"
        f" {counted(comparison.tasks, noun)}{left_out}; {points(lift.value)} points"
        f" (95% interval {points(lift.low)} to {points(lift.high)})."
    )
