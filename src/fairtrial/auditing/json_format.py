"""An audit as JSON. Keys are only ever added."""

import json
from dataclasses import asdict
from typing import get_args

from fairtrial.auditing.model import Audit, Standing


def _judge(audit: Audit) -> dict[str, object] | None:
    rulings = audit.judge
    if not rulings.asked:
        return None
    agreement = rulings.agreed / rulings.asked
    return {"agreement": agreement, "rulings": asdict(rulings), "spent": audit.judge_spent}


def render(audit: Audit) -> str:
    document = {
        "schema": 1,
        "suite": audit.suite,
        "sandbox": audit.sandbox,
        "passed": audit.passed,
        "proof": {standing: audit.count(standing) for standing in get_args(Standing)},
        "mutants": asdict(audit.mutants),
        "judge": _judge(audit),
        "notes": audit.notes,
        "findings": [asdict(f) | {"severity": f.severity} for f in audit.findings],
        "tasks": {
            name: {
                "status": task.standing,
                "mutants": asdict(task.mutants),
                "probes": task.probes,
                "not_run": task.not_run,
                "checks_not_run": task.unasked,
                "judge": asdict(task.judge) if task.judge else None,
                "reused": task.reused,
            }
            for name, task in audit.tasks.items()
        },
    }
    return json.dumps(document, indent=2) + "\n"
