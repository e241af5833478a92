"""What a test script leaves in /logs/verifier: a reward, and a CTRF report of its tests."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from fairtrial.core.files import decode
from fairtrial.core.grade import TestResult
from fairtrial.languages.results import one_line

TEXT, JSON = "reward.txt", "reward.json"
_STATUSES: dict[str, Literal["passed", "failed", "skipped"]] = {
    "passed": "passed",
    "failed": "failed",
    "skipped": "skipped",
}


@dataclass(frozen=True, slots=True)
class Reward:
    value: float | None
    """None if there is none that can be a score."""
    fault: str = ""
    parts: Mapping[str, float] = field(default_factory=dict)
    """Where the file names several."""
    is_too_high: bool = False


def read_reward(files: Mapping[str, bytes]) -> Reward:
    """Among several, the one called `reward` is the score. Without it, their mean is."""
    name = JSON if JSON in files else TEXT
    if name not in files:
        return Reward(None, "wrote no reward")
    text = decode(files[name]).lstrip("\ufeff").strip()
    try:
        written = json.loads(text) if name == JSON else float(text)
        named = written if isinstance(written, dict) else {"reward": written}
        parts = {key: _number(value) for key, value in named.items()}
        counted = [parts["reward"]] if "reward" in parts else list(parts.values())
        low, high = min(counted), max(counted)
    except (ValueError, OverflowError, RecursionError):
        return Reward(None, f"wrote {one_line(text[:60])!r} to {name}, which is no reward")
    if low < 0 or high > 1:
        fault = f"gave the reward {high if high > 1 else low:g}, which is not from 0 to 1"
        return Reward(None, fault, is_too_high=high > 1)
    return Reward(fmean(counted), parts=parts if len(parts) > 1 else {})


def _number(value: object) -> float:
    if not (isinstance(value, int | float) and math.isfinite(value)):
        raise ValueError(value)
    # A sum of weights may miss 1 by its rounding alone.
    return round(float(value), 12)


def read_ctrf(report: bytes) -> list[TestResult]:
    """Empty for what is no such report, since the reward alone decides."""
    try:
        return [
            TestResult(
                one_line(str(test["name"])),
                _STATUSES.get(test["status"], "not_run"),
                _complaint(test) if test["status"] == "failed" else "",
            )
            for test in json.loads(decode(report))["results"]["tests"]
        ]
    except (ValueError, TypeError, LookupError, RecursionError):
        return []


def _complaint(test: Mapping[str, object]) -> str:
    """pytest's reporter gives every failure one message, so its trace says more."""
    marked = (line[1:] for line in str(test.get("trace")).splitlines() if line.startswith("E "))
    return one_line(next(marked, None) or str(test.get("message") or ""))
