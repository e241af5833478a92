"""The report as JSON. It is ASCII, so that any text survives any locale."""

import json
from collections.abc import Iterator
from dataclasses import asdict, fields, is_dataclass
from functools import cache
from itertools import islice
from json.encoder import encode_basestring_ascii as quoted
from math import isfinite
from typing import Any

from fairtrial.core.attempt import ArmInfo
from fairtrial.core.grade import Grade
from fairtrial.core.run import Cell, Plan
from fairtrial.reporting.claims import in_words
from fairtrial.reporting.headline import headline
from fairtrial.reporting.model import Delta, Report, SkillResult
from fairtrial.reporting.tallies import validation_passed
from fairtrial.reporting.time_limits import at_limit

SCHEMA = 1
_BATCH = 500
_MOST_KEPT = 5000
_ENCODER = json.JSONEncoder(check_circular=False)


def render(report: Report) -> str:
    return "".join(pieces(report))


def pieces(report: Report) -> Iterator[str]:
    """One cell to a line: readable, and far quicker than indenting them all."""
    yield json.dumps(_summary(report), indent=2).removesuffix("\n}") + ',\n  "cells": [\n    '
    lines = _cell_lines(report)
    yield next(lines, "")
    while batch := list(islice(lines, _BATCH)):
        yield ",\n    ".join(["", *batch])
    yield "\n  ]\n}\n"


def _cell_lines(report: Report) -> Iterator[str]:
    """Each is `cell_json` as text. A part that cells have in common is encoded only once."""

    def members(part: dict[str, Any]) -> str:
        return _ENCODER.encode(part)[1:-1]

    text = cache(_ENCODER.encode)
    results: dict[int, tuple[str, str]] = {}
    tasks = report.plan.tasks
    for cell in report.cells:
        if (known := results.get(id(cell.graded))) is None:
            if len(results) > _MOST_KEPT:
                results.clear()
            known = results[id(cell.graded)] = members(_result(cell)), text(validation_passed(cell))
        (task, arm, repeat), usage = cell.slot, cell.usage
        info = tasks[task]
        analysis = f', "analysis": {quoted(cell.analysis)}' if cell.analysis else ""
        yield (
            f'{{"task": {quoted(info.name or task)}, "repo": {text(info.repo)}, "arm": {text(arm)},'
            f' "repeat": {repeat}, {known[0]}, "attempt": {_number(cell.attempt_id)},'
            f' "reused": {text(cell.reused)}, "second_try": {text(cell.second_try)},'
            f' "cost": {_number(usage.cost)}, "stage": {text(usage.stage)},'
            f' "seconds": {_number(cell.seconds)}, "exit_code": {_number(cell.exit_code)},'
            f' "files_changed": {_number(cell.files_changed)},'
            f' "validation_passed": {known[1]}{analysis}}}'
        )


def _number(value: float | None) -> str:
    if value is None:
        return "null"
    return repr(value) if isfinite(value) else json.dumps(value)


def as_json(report: Report) -> dict[str, Any]:
    return _summary(report) | {"cells": [cell_json(cell, report.plan) for cell in report.cells]}


def _summary(report: Report) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "headline": headline(report).sentence,
        "scope": report.plan.scope,
        "metric": report.plan.metric,
        "run": asdict(report.run),
        "arms": {
            name: asdict(arm) | _shown(report.plan.arms[name]) | _enough(report, name)
            for name, arm in report.arms.items()
        },
        "roles": {role: asdict(summary) for role, summary in report.roles.items()},
        "judge": asdict(report.judge) if report.judge else None,
        "ranking": [asdict(rank) for rank in report.ranking],
        "comparisons": [
            _fields(pair)
            | _enough(report, pair.arm, pair.baseline)
            | {"in_words": in_words(pair, report)}
            for pair in report.comparisons
        ],
        "skills": {name: _skill(skill, report.plan) for name, skill in report.skills.items()},
        "triggers": {arm: asdict(counts) for arm, counts in report.triggers.items()},
        "skill_use": {arm: asdict(use) for arm, use in report.skill_use.items()},
        "skill_history": {
            arm: [asdict(run) for run in runs] for arm, runs in report.skill_history.items()
        },
        "reach": [
            asdict(reach) | _enough(report, reach.arm, reach.target) for reach in report.reach
        ],
        "matrix": {arm: asdict(grid) for arm, grid in report.matrix.items()},
        "tasks_by_arms": list(map(asdict, report.tasks_by_arms)),
        "clusters": [asdict(cluster) for cluster in report.clusters],
        "delta": _delta(report.delta) if report.delta else None,
        "proof": _fields(report.proof),
        "sound_tasks": _fields(report.sound_tasks),
        "unanimous": _fields(report.unanimous),
        "statements": _fields(report.statements),
        "time_limit": _fields(at_limit(report.cells)),
        "warnings": [asdict(warning) for warning in report.warnings],
    }


def _skill(skill: SkillResult, plan: Plan) -> dict[str, Any]:
    lead = skill.comparisons[0].answer(plan.scope, plan.metric) if skill.comparisons else None
    figures = {"lift": lead and lead.lift, "interval": lead and lead.interval}
    return {"verdict": skill.verdict, **figures, **_fields(skill)}


def _delta(delta: Delta) -> dict[str, Any]:
    """What only a gate warns of is among the warnings, once there is a gate."""
    return {key: value for key, value in _fields(delta).items() if key != "blind"}


def _enough(report: Report, *arms: str) -> dict[str, bool]:
    return {"enough_counted": report.enough_counted(*arms)}


def _shown(arm: ArmInfo) -> dict[str, Any]:
    """Reports are passed on, and the name of a server may be private."""
    hidden = ("server", "asked_again", "choosable")
    return {key: value for key, value in asdict(arm).items() if key not in hidden}


def _fields(value: Any) -> Any:
    """As `asdict`, without its slow copy of each name in a list of thousands."""
    if is_dataclass(value):
        return {field.name: _fields(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _fields(item) for key, item in value.items()}
    if isinstance(value, list | tuple) and value and not isinstance(value[0], str):
        return type(value)(map(_fields, value))
    return value


def cell_json(cell: Cell, plan: Plan) -> dict[str, Any]:
    info = plan.tasks[cell.slot.task]
    return {
        "task": info.name or cell.slot.task,
        "repo": info.repo,
        "arm": cell.slot.arm,
        "repeat": cell.slot.repeat,
        **_result(cell),
        "attempt": cell.attempt_id,
        "reused": cell.reused,
        "second_try": cell.second_try,
        "cost": cell.usage.cost,
        "stage": cell.usage.stage,
        "seconds": cell.seconds,
        "exit_code": cell.exit_code,
        "files_changed": cell.files_changed,
        "validation_passed": validation_passed(cell),
        **({"analysis": cell.analysis} if cell.analysis else {}),
    }


def _result(cell: Cell) -> dict[str, Any]:
    graded = cell.graded
    return {
        "outcome": graded and graded.outcome,
        "verdict": cell.verdict,
        "score": graded and graded.score,
        "detail": graded and graded.detail,
        "checks": [grade_json(grade) for grade in graded.grades] if graded else [],
        **({"skills": asdict(graded.skills)} if graded and graded.skills else {}),
    }


def grade_json(grade: Grade) -> dict[str, Any]:
    finding = grade.finding
    return {
        "id": grade.id,
        "type": grade.type,
        "label": grade.label or grade.id,
        "passed": finding.passed,
        "score": finding.score,
        "detail": finding.detail,
        "required": grade.required,
        **({} if finding.applies else {"applies": False}),
        **({"trigger": finding.trigger} if finding.trigger else {}),
        **({"tampering": finding.tampering} if finding.tampering else {}),
        **({"seconds_at_limit": finding.seconds_at_limit} if finding.time_limit else {}),
    }
