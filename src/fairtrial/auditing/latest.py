"""Each suite's latest audit, kept whole so that it can be shown without being run again."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from fairtrial.auditing.model import Audit
from fairtrial.store import Store, codec
from fairtrial.suite.loader import Suite


@dataclass(frozen=True, slots=True)
class KeptAudit:
    made: str
    audit: Audit
    holdout: frozenset[str]


def keep_audit(store: Store, suite: Suite, audit: Audit) -> None:
    """An audit of some tasks leaves what was found of the others."""
    earlier = latest_audit(store, suite.path.name)
    known = {**(earlier.audit.tasks if earlier else {}), **audit.tasks}
    tasks = {task.id: known[task.id] for task in suite.tasks if task.id in known}
    kept = {
        "made": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "audit": store.masker.shown(asdict(replace(audit, tasks=tasks))),
        "holdout": [task.id for task in suite.tasks if task.split == "holdout"],
    }
    store.keep_memo(_key(suite.path.name), kept)


def latest_audit(store: Store, suite_file: str) -> KeptAudit | None:
    kept = store.memo(_key(suite_file))
    return codec.build(KeptAudit, kept) if kept else None


def _key(suite_file: str) -> str:
    return f"latest audit:{suite_file.encode('unicode_escape').decode()}"
