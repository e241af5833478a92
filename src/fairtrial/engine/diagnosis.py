"""One line of the doctor's findings."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Diagnosis:
    state: Literal["ok", "absent", "unproved", "PROBLEM"]
    """What is absent matters only to a suite or a run that needs it."""
    subject: str
    detail: str
