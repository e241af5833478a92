"""The errors that users see as a message and never as a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


class FairtrialError(Exception):
    """A fault that the user can mend. The message says how."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing wrong with the user's input, and where it stands."""

    cause: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        if self.file is None:
            return self.cause
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}"


class InputError(FairtrialError):
    """Bad input, with every problem found in it."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class SandboxError(FairtrialError):
    """The sandbox itself could not run: never the fault of the program inside it."""


class StoreError(FairtrialError):
    """The store cannot be read or written."""


class NoRunsError(StoreError):
    """There is no store yet."""


class GateError(FairtrialError, AssertionError):
    """A run did not pass its gates. To a test runner, it is a failed assertion."""


class Cancelled(BaseException):
    """The run was interrupted, so the work in hand has no result.

    Not an Exception, so that no handler mistakes it for a failed attempt.
    """


def suggestion(given: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(given, names, n=1, cutoff=0.5):
        return f"did you mean '{nearest[0]}'?"
    more = ", ..." if len(names) > 30 else ""
    return f"known: {', '.join(names[:30]) or 'none'}{more}"
