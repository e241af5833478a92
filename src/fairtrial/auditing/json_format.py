"""An audit as JSON. Keys are only ever added."""

import json
from dataclasses import asdict
from typing import get_args

from fairtrial.auditing.model import Audit, Standing


def render(audit: Audit) -> str:
    document = {
        "schema": 1,
        "suite": audit.suite,
        "sandbox": audit.sandbox,
        "passed": audit.passed,
        "proof": {standing: audit.count(standing) for standing in get_args(Standing)},
        "mutants": asdict(audit.mutants),
        "notes": audit.notes,
        "findings": [asdict(f) | {"severity": f.severity} for f in audit.findings],
        "tasks": {
            name: {
                "status": task.standing,
                "mutants": asdict(task.mutants),
                "probes": task.probes,
                "not_run": task.not_run,
                "reused": task.reused,
            }
            for name, task in audit.tasks.items()
        },
    }
    return json.dumps(document, indent=2) + "\n"
