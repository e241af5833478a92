"""What a `skill` command prints is known as ours, so a saved copy reaches no arm."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from fairtrial.skills import ablation, family_formats, improve
from fairtrial.skills.claims import Claim
from fairtrial.skills.compete import Competition, Heat
from fairtrial.skills.lab import effect_of
from fairtrial.stats.race import race
from fairtrial.suite.outputs import reads_as_output

RIGHT, WRONG = {0: 1.0}, {0: 0.0}
TASKS = [f"t{number}" for number in range(20)]


def improvements(claim):
    nothing = improve.Improvement("slugs", "mine", claim.scope, claim.metric, 3, 1, 1, (), 9, 9)
    gain = replace(nothing, decision=effect_of([[(RIGHT, WRONG)]] * 20, claim.scope))
    assert gain.gained
    for found in (nothing, gain, replace(gain, description=True)):
        yield from (improve.as_text(found), improve.as_json(found))


def ablations(claim):
    found = ablation.Ablation(
        "slugs", "mine", "r", claim.scope, claim.metric, 3, 1, 1, 0.05, [], []
    )
    return ablation.as_text(found), ablation.as_json(found)


def competitions(claim):
    results = {"raw": dict.fromkeys(TASKS, WRONG), "new": dict.fromkeys(TASKS, RIGHT)}
    measured = SimpleNamespace(claim=claim, cost=lambda _: None, run=SimpleNamespace(number=1))
    heat = Heat("forms", race(results, {task: task for task in TASKS}), True, None, measured)
    found = Competition("mine", [heat], {}, claim, [])
    data = family_formats.competition_json(found)
    return family_formats.competition_text(found), json.dumps(data, indent=2)


@pytest.mark.parametrize("claim", [Claim(), Claim("these-tasks", "score")], ids=str)
@pytest.mark.parametrize("outputs", [improvements, ablations, competitions])
def test_each_form_is_known_as_our_output(outputs, claim):
    assert [out for out in outputs(claim) if not reads_as_output(Path("out"), out.encode())] == []
