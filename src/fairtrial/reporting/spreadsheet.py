"""CSV that a spreadsheet opens as text, never as formulas."""

import csv
import io
from collections.abc import Iterable


def inert(cell: object) -> object:
    """Text that would start a formula gets a leading apostrophe. Numbers stay numbers."""
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\0", "\ufffd")
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(map(inert, row) for row in rows)
    return out.getvalue()
