"""What the store remembers of a task's checks, so that each is proven once."""

from collections.abc import Iterable
from dataclasses import asdict

from fairtrial.core.audit import AuditFinding
from fairtrial.core.keys import key_of
from fairtrial.core.task import Task
from fairtrial.grading.grader import Grader
from fairtrial.store import Store
from fairtrial.store.codec import get_audit_finding

PROOF_VERSION = 1
"""Raised when the same task could get other findings."""


def task_key(task: Task, grader: Grader) -> str:
    """All that could change what a proof or an audit finds."""
    return key_of(PROOF_VERSION, grader.identity(task), task.good, task.bad)


def known_faults(store: Store, key: str) -> list[AuditFinding] | None:
    """None if the task with this key was never proven or audited."""
    kept = store.memo(f"faults:{key}")
    return None if kept is None else [get_audit_finding(each) for each in kept]


def keep_faults(store: Store, key: str, findings: Iterable[AuditFinding]) -> None:
    """Only for a task whose checks all ran. An audit's faults replace those of a quick proof."""
    store.keep_memo(f"faults:{key}", [asdict(f) for f in findings if f.severity == "fault"])
