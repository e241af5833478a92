"""What a failed chat request means, and how long to wait before the next."""

import math
import random
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from fairtrial.arms.overflow import overflow_line
from fairtrial.core.outcome import Outcome

_FIRST_WAIT = 0.5
_LONGEST_BACK_OFF = 30.0
_FATAL_STATUSES = (401, 402, 403, 404)
_FATAL_CODES = ("insufficient_quota", "model_not_found", "invalid_api_key")
_PASSING_STATUSES = (408, 409, 425, 429)


@dataclass(frozen=True, slots=True)
class Fault:
    detail: str
    outcome: Outcome = Outcome.PROVIDER_ERROR
    status: int | None = None
    passing: bool = False
    """Another try may well succeed."""
    fatal: bool = False
    retry_after: float | None = None

    def wait(self, tries: int) -> float:
        """Seconds before the next try. The jitter keeps threads from returning all at once."""
        back_off = min(_FIRST_WAIT * 2.0 ** (tries - 1), _LONGEST_BACK_OFF)
        least = back_off if self.retry_after is None else self.retry_after
        return least + random.uniform(0, back_off / 4)


def fault_of(error: Exception) -> Fault:
    from any_llm.exceptions import MissingApiKeyError, UnsupportedParameterError

    if isinstance(error, MissingApiKeyError | UnsupportedParameterError | ImportError):
        return Fault(str(error), fatal=True)
    cause = getattr(error, "original_exception", None) or error
    message = " ".join(str(cause).split())
    status: int | None = getattr(error, "status_code", None)
    if status is None or status < 300:
        return Fault(f"no usable reply ({type(cause).__name__}: {message[:300]})", passing=True)
    detail = f"HTTP {status}: {message.removeprefix(f'Error code: {status} - ')[:500]}"
    code = getattr(error, "code", None)
    # Rate limits speak of tokens too, and some servers report an overflow as a 500.
    if status not in (401, 429) and overflow_line(f"{code} {message}"):
        return Fault(detail, Outcome.CONTEXT_LIMIT, status)
    if status in _FATAL_STATUSES or code in _FATAL_CODES:
        return Fault(detail, status=status, fatal=True)
    headers = getattr(getattr(cause, "response", None), "headers", {})
    return Fault(
        detail,
        status=status,
        passing=status >= 500 or status in _PASSING_STATUSES,
        retry_after=seconds_until(headers.get("retry-after", "")),
    )


def seconds_until(retry_after: str) -> float | None:
    """A Retry-After header, which is a number of seconds or a date."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            when = parsedate_to_datetime(retry_after)
        except (ValueError, OverflowError):
            return None
        seconds = (when.replace(tzinfo=when.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0.0) if math.isfinite(seconds) else None
