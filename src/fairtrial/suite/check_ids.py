"""The ids of a task's checks."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fairtrial.core.protocols import Check
from fairtrial.suite.document import Problems, Spot


def named_checks(checks: Sequence[tuple[Spot, Any]], problems: Problems) -> tuple[Check, ...]:
    """Each with an id of its own: the one given, else `tests`, `tests-2` and so on."""
    given = Counter(check.id for _, check in checks if check.id)
    taken = set(given)
    named = []
    for spot, check in checks:
        if given[check.id] > 1:
            problems.add(spot.at("id").problem(f"duplicate check id '{check.id}'"))
        name, number = check.id or check.type, 1
        while not check.id and name in taken:
            number += 1
            name = f"{check.type}-{number}"
        taken.add(name)
        named.append(check.model_copy(update={"id": name}))
    return tuple(named)
