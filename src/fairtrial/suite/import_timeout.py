"""An import's `timeout`: the limit on each check of its tasks that runs the answer's code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairtrial.core.errors import Problem
from fairtrial.suite.document import Spot
from fairtrial.suite.drafts import Draft

Checks = Sequence[tuple[Spot, Any]]


@dataclass(frozen=True, slots=True)
class ImportTimeout:
    seconds: float
    spot: Spot
    ids: Sequence[str]

    def as_default(self, draft: Draft) -> Draft:
        """A check that the suite writes with a `timeout` of its own keeps that."""
        return replace(draft, checks=limited(draft.checks, self.seconds, keep_own=True))

    def unused(self, drafts: Iterable[Draft]) -> Problem | None:
        if any(_takes_one(check) for draft in drafts for _, check in draft.checks):
            return None
        return self.spot.problem(
            "an import's 'timeout' limits its tests, and these tasks have none; to limit an"
            ' attempt, write `tasks: {"*": {timeout: ...}}` here'
        )


def limited(checks: Checks, seconds: float, *, keep_own: bool = False) -> Checks:
    return [
        (spot, check.model_copy(update={"timeout": seconds}))
        if _takes_one(check) and not (keep_own and "timeout" in check.model_fields_set)
        else (spot, check)
        for spot, check in checks
    ]


def _takes_one(check: Any) -> bool:
    runs = check is not None and (check.runs_answer or check.validates_repo)
    return runs and "timeout" in getattr(type(check), "model_fields", ())
