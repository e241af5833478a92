"""The report as JSON. It is ASCII, so that any text survives any locale."""

import json
from dataclasses import asdict
from typing import Any

from fairtrial.core.grade import Grade
from fairtrial.core.run import Cell, Plan
from fairtrial.reporting.model import Report

SCHEMA = 1


def render(report: Report) -> str:
    """One cell to a line: readable, and far quicker than indenting them all."""
    summary = as_json(report)
    cells = ",\n".join(f"    {json.dumps(cell)}" for cell in summary.pop("cells"))
    head = json.dumps(summary, indent=2).removesuffix("\n}")
    return f'{head},\n  "cells": [\n{cells}\n  ]\n}}\n'


def as_json(report: Report) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "run": asdict(report.run),
        "arms": {
            name: asdict(arm) | asdict(report.plan.arms[name]) for name, arm in report.arms.items()
        },
        "roles": {role: asdict(summary) for role, summary in report.roles.items()},
        "judge": asdict(report.judge) if report.judge else None,
        "ranking": [asdict(rank) for rank in report.ranking],
        "comparisons": [asdict(comparison) for comparison in report.comparisons],
        "skill_use": {arm: asdict(use) for arm, use in report.skill_use.items()},
        "skill_history": {
            arm: [asdict(run) for run in runs] for arm, runs in report.skill_history.items()
        },
        "reach": [asdict(reach) for reach in report.reach],
        "matrix": {arm: asdict(grid) for arm, grid in report.matrix.items()},
        "clusters": [asdict(cluster) for cluster in report.clusters],
        "delta": asdict(report.delta) if report.delta else None,
        "proof": asdict(report.proof),
        "unanimous": asdict(report.unanimous),
        "warnings": [asdict(warning) for warning in report.warnings],
        "cells": [cell_json(cell, report.plan) for cell in report.cells],
    }


def cell_json(cell: Cell, plan: Plan) -> dict[str, Any]:
    graded, info = cell.graded, plan.tasks[cell.slot.task]
    return {
        "task": info.name or cell.slot.task,
        "repo": info.repo,
        "arm": cell.slot.arm,
        "repeat": cell.slot.repeat,
        "outcome": graded and graded.outcome,
        "verdict": cell.verdict,
        "score": graded and graded.score,
        "detail": graded and graded.detail,
        "checks": [grade_json(grade) for grade in graded.grades] if graded else [],
        **({"skills": asdict(graded.skills)} if graded and graded.skills else {}),
        "attempt": cell.attempt_id,
        "reused": cell.reused,
        "second_try": cell.second_try,
        "cost": cell.usage.cost,
        "stage": cell.usage.stage,
        "seconds": cell.seconds,
        "exit_code": cell.exit_code,
        "files_changed": cell.files_changed,
        "validation_passed": cell.validation_passed,
        **({"analysis": cell.analysis} if cell.analysis else {}),
    }


def grade_json(grade: Grade) -> dict[str, Any]:
    finding = grade.finding
    return {
        "id": grade.id,
        "type": grade.type,
        "passed": finding.passed,
        "score": finding.score,
        "detail": finding.detail,
        "required": grade.required,
        **({} if finding.applies else {"applies": False}),
        **({"tampering": finding.tampering} if finding.tampering else {}),
    }
