"""A line for each stored run."""

from dataclasses import asdict
from typing import Any

from fairtrial.core.outcome import Verdict
from fairtrial.reporting.build import summarise_run
from fairtrial.reporting.layout import table
from fairtrial.store import Store


def history(store: Store) -> list[dict[str, Any]]:
    rows = []
    for run in store.runs():
        cells = store.cells(run)
        correct = sum(cell.verdict is Verdict.CORRECT for cell in cells)
        counts = {"cells": len(cells), "correct": correct}
        rows.append({"number": run.number, **asdict(summarise_run(run, cells)), **counts})
    return rows


def history_text(rows: list[dict[str, Any]]) -> str:
    columns = ["number", "name", "started", "status", "cells", "reused", "correct"]
    body = [[str(row[column]) for column in columns] for row in rows]
    return "\n".join(table([["#", *columns[1:]], *body], left=4))
