"""`brevity`: the answer's lines of code, against those of the `good` answer."""

from typing import ClassVar

from pydantic import PositiveInt

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.rules.custom import Share
from fairtrial.checks.sources import sources_of, why_unreadable
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case

_DEFAULT_LINES = 40
_ZERO_AT = 3.5


class Brevity(BaseCheck):
    reads_good: ClassVar[bool] = True

    required: bool = False
    min: Share = 1.0
    lines: PositiveInt | None = None
    """The longest answer that scores 1, in place of the `good` answer's length."""

    def run(self, case: Case) -> Finding:
        sources = sources_of(case, case.submission, self.file)
        if cause := why_unreadable(sources):
            return Finding.of(False, cause)
        count = sum(source.lines_of_code for source in sources)
        free, origin = self._allowance(case)
        limit = free * _ZERO_AT
        score = max(0.0, min(1.0, (limit - count) / (limit - free)))
        detail = f"{count} lines of code; 1 up to {free} ({origin}), 0 at {limit:g}"
        cost = f"; length -{1 - score:.2f}" if score < 1 else ""
        return Finding(score >= self.min, score, detail + cost)

    def _allowance(self, case: Case) -> tuple[int, str]:
        if self.lines:
            return self.lines, "as set"
        lengths = (sum(s.lines_of_code for s in sources_of(case, g, self.file)) for g in case.good)
        # The longest, so that every good answer scores 1.
        longest = max(lengths, default=0)
        return (longest, "the good answer") if longest else (_DEFAULT_LINES, "the default")
