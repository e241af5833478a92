"""Print the guide's tables from `fairtrial report --format json` on standard input."""

import json
import sys
from typing import Any

COUNTS = ("answered", "correct", "wrong")


def share(count: int, total: int) -> str:
    return f"{count} ({count / total:.0%})" if total else "0"


def table(head: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def by_tag(arms: dict[str, Any], tag: str) -> str:
    tallies = [arm["by_tag"].get(tag, {}) for arm in arms.values()]
    groups = {"all": list(arms.values())} if tag == "kind" else {}
    for value in sorted(set().union(*tallies)):
        groups[value] = [tally.get(value, {}) for tally in tallies]
    rows = [
        [value, str(max(arm.get("attempts", 0) for arm in group))]
        + [share(arm.get(count, 0), arm.get("attempts", 0)) for arm in group for count in COUNTS]
        for value, group in groups.items()
    ]
    return table([tag, "asks", *(f"{arm} {count}" for arm in arms for count in COUNTS)], rows)


def structure(report: dict[str, Any]) -> str:
    """Rates over every minted Emmet ask, so that an abstention counts as a miss."""
    rows = []
    for arm in report["arms"]:
        cells = [c for c in report["cells"] if c["arm"] == arm and c["task"].startswith("emmet-")]
        passed = [check["id"] for cell in cells for check in cell["checks"] if check["passed"]]
        wrong = sum(cell["verdict"] == "wrong" for cell in cells)
        counts = (passed.count("tree"), passed.count("shape"), wrong)
        rows.append([arm, str(len(cells)), *(share(count, len(cells)) for count in counts)])
    return table(["arm", "Emmet asks", "tree", "shape", "wrong"], rows)


if __name__ == "__main__":
    try:
        run = json.load(sys.stdin)
    except ValueError:
        sys.exit("Expected the output of `fairtrial report --format json` on standard input.")
    print(structure(run), by_tag(run["arms"], "kind"), by_tag(run["arms"], "feature"), sep="\n")
