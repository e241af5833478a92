"""Admitted tests as a task file, and what became of each task as text or JSON."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import LiteralScalarString

from fairtrial.minting.tests import Drafted, MintedTests
from fairtrial.minting.tests_admission import CHECK_ID
from fairtrial.reporting.layout import counted, printable


def write_tests(minted: MintedTests, path: Path) -> None:
    """Entries without a prompt add to the task of their id."""
    entries = [
        {
            "id": each.task,
            "tags": {"tests": "model-written"},
            "checks": [{"type": "tests", "id": CHECK_ID, "files": _readable(each.files)}],
        }
        for each in minted.admitted
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(
            f"# Model-written tests, by {printable(minted.model or 'the writer')}."
            f" Each killed at least {minted.kill:.0%} of its mutants.\n"
            "# List this file under `tasks`, after the tasks that it adds to.\n"
        )
        YAML().dump(entries, file)


def _readable(files: dict[str, str]) -> dict[str, str]:
    """A YAML block cannot hold control characters."""
    return {
        name: LiteralScalarString(code) if code.replace("\n", "").isprintable() else code
        for name, code in files.items()
    }


def as_json(minted: MintedTests, path: Path) -> str:
    return json.dumps({**asdict(minted), "out": str(path) if minted.admitted else None}, indent=2)


def as_text(minted: MintedTests, path: Path) -> str:
    lines = [line for each in minted.tasks if each.status != "skipped" for line in _lines(each)]
    skipped = Counter(each.reasons[0] for each in minted.tasks if each.status == "skipped")
    lines += [f"skipped {counted(count, 'task')}: {why}" for why, count in skipped.items()]
    if minted.stopped:
        lines.append(f"Stopped by {minted.stopped}. Run it again to go on.")
    if minted.spent:
        lines.append(f"The writer cost ${minted.spent:.4f}.")
    if minted.admitted:
        lines.append(f"Wrote model-written tests for {counted(len(minted.admitted), 'task')}.")
        lines.append(f"To use them, add {path} at the end of the suite's `tasks`.")
    else:
        lines.append("No tests were admitted, so nothing was written.")
    return "\n".join(map(printable, lines))


def _lines(each: Drafted) -> list[str]:
    if each.status != "admitted":
        return [f"{each.status} {each.task}", *(f"  {reason}" for reason in each.reasons)]
    killed, tried = each.mutants.killed, each.mutants.killed + each.mutants.survived
    return [f"admitted {each.task}: draft {each.drafts} kills {killed} of {tried} mutants"]
