"""From test results to a finding, in the same words for every language."""

from collections.abc import Sequence

from fairtrial.core.files import decode
from fairtrial.core.grade import Finding, TestResult
from fairtrial.core.job import JobResult
from fairtrial.core.text import shortened

_EVIDENCE_BYTES = 8000
_LINE_LENGTH = 300


def tally(tests: Sequence[TestResult], fault: str | None = None) -> Finding:
    """`fault` says how the answer kept the tests from running to their end, if it did."""
    counted = [test for test in tests if test.status != "skipped"]
    if not counted:
        if fault:
            return Finding(False, 0.0, one_line(fault), tests=tests)
        detail = "every test was skipped" if tests else "no test was found"
        return Finding(None, 0.0, detail, tests=tests)
    passed = sum(test.status == "passed" for test in counted)
    parts = [f"{passed} of {len(counted)}"]
    if skipped := len(tests) - len(counted):
        parts.append(f"{skipped} skipped")
    if failed := next((test for test in counted if test.status == "failed"), None):
        parts.append(f"{failed.name}: {failed.detail}")
    elif not fault and passed < len(counted):
        parts.append(f"{len(counted) - passed} did not run")
    if fault:
        parts.append(fault)
    # A fault after the last test still costs something: a score of 1 always means a pass.
    score = passed / (len(counted) + (bool(fault) and passed == len(counted)))
    return Finding(score == 1, score, "; ".join(map(one_line, parts)), tests=tests)


def one_line(text: str) -> str:
    return shortened(" ".join(text[: 4 * _LINE_LENGTH].split()), _LINE_LENGTH)


def evidence(result: JobResult) -> str:
    """What a program printed, cut in the middle to a size worth keeping."""
    return "\n".join(_cut(stream) for stream in (result.stdout, result.stderr) if stream.strip())


def _cut(stream: bytes) -> str:
    if len(stream) <= _EVIDENCE_BYTES:
        return decode(stream)
    half = _EVIDENCE_BYTES // 2
    return f"{decode(stream[:half])}\n[... output cut ...]\n{decode(stream[-half:])}"
