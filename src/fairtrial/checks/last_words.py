"""The line of a command's output that says why it failed."""

import re

from fairtrial.core.files import decode
from fairtrial.core.job import JobResult

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\([A-Z0-9])")
_FAILURE = re.compile(
    r"^(?:FAILED |ERROR[ :]|E   |--- FAIL|not ok |error(?:\[\w+\])?: | *\w*Error(?: \[\w+\])?: ).*",
    re.MULTILINE,
)
# pytest gives a syntax error's place and source first, each indented further than its name.
_QUOTED_SOURCE = re.compile(r'^E {4,}File ".*\n(?:E {4,}.*\n)*', re.MULTILINE)
_TALLY = re.compile(
    r"\b\d+ (?:failed|errors?|failures?)\b|^FAIL(?:ED \(|\s|$)|^g?make\S*: \*\*\*"
    r"|^(?:# |\W )duration_ms|^Node\.js v|^Ran all test suites|^\s*Duration "
)


def first_failure(result: JobResult) -> str:
    """For a test runner: the first line that reports a failure, or else the last."""
    out, err = _streams(result)
    failure = None if result.ok else _FAILURE.search(_QUOTED_SOURCE.sub("", f"{out}\n{err}"))
    return failure[0] if failure else (err or out).rpartition("\n")[2]


def last_words(result: JobResult) -> str:
    """For any program: its last line, unless that only sums up, and so is alike for every cause."""
    out, err = _streams(result)
    last = (err or out).rpartition("\n")[2]
    return first_failure(result) if _TALLY.search(last[:500]) else last


def _streams(result: JobResult) -> list[str]:
    return [ESCAPE.sub("", decode(data)).strip() for data in (result.stdout, result.stderr)]
