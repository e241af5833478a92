"""What a provider's error means, and how long to wait before the next."""

import html
import json
import math
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from fairtrial.arms.completion import at
from fairtrial.core.outcome import Outcome

_OVERFLOW = re.compile(
    "|".join(
        (
            r"context[ _-]?(length|window|size|limit)[ _-]?(is |was |has been )?"
            r"(exceeded|reached|full)",
            r"context[ _-]?overflow",
            r"maximum context (length|window|size) (is|of) \d",
            r"(exceed(s|ed)?|(longer|larger|greater) than|ran out of room in) "
            r"[\w' ]{0,40}context[ _](length|window|size|limit)",
            r"(prompt|input) is too long",
            r"input token count.{0,30} exceeds the maximum",
            r"(longer than|exceeds) the maximum model length",
            r"maximum prompt length is \d",
            r"too many (input )?tokens in (the )?(prompt|request|input|context)",
            r"response exceeded the \d+ output token maximum",
        )
    ),
    re.IGNORECASE,
)
_TOKEN_LIMIT = re.compile(
    r"token limit (was |has been )?(exceeded|reached)|exceed(s|ed) [\w' ]{0,30}token limit", re.I
)
# A quota on tokens is told in the same words.
_QUOTA = re.compile(
    r"\b(429|rate|quota|credits?|billing|usage|plan|[tr]p[md]|minute|(hour|week|month)(ly)?"
    r"|day|daily|retry|try again)\b|rate_?limit",
    re.I,
)


def overflow_line(text: str) -> str | None:
    """The line that tells of a context overflow, if any does."""
    if match := _OVERFLOW.search(text):
        return line_of(match, text)
    lines = (line_of(match, text) for match in _TOKEN_LIMIT.finditer(text))
    return next((line for line in lines if not _QUOTA.search(line)), None)


def line_of(match: re.Match[str], text: str) -> str:
    """The line that holds the match, clipped to what stands near it."""
    before = text[max(0, match.start() - 100) : match.start()].rpartition("\n")[2]
    return (before + text[match.start() : match.end() + 150].partition("\n")[0]).strip()


_FIRST_WAIT = 0.5
_LONGEST_BACK_OFF = 30.0
_FATAL_STATUSES = (401, 402, 403, 404)
_PASSING_STATUSES = (408, 409, 425, 429)
_SHOWN = 500
_RETRY_INFO = re.compile(r"retryDelay\W{1,8}(\d[\d.]*)s")
_MODERATED = re.compile(r"flagged|moderation|guardrail", re.I)
_NO = (
    r"unsupported|not (be )?(support|allow|permit|accept|available|compatible)|n't support"
    r"|deprecated|invalid|unrecognized|unknown|unexpected keyword|no longer|may only|only \d"
    r"|must be|should be|cannot|too large|maximum allowed"
)
_ALSO_CALLED = {
    "reasoning_effort": r"reasoning_?effort|effort|thinking",
    "max_tokens": r"max_(completion_|output_)?tokens",
}

# These are also sought in all that a failed program printed, so each is a provider's own phrase
# or code, and none is a thing that any shop or bank might say.
_FILTER = re.compile(
    r"(code|reason|type)\W{1,6}(content[_-]filter(ed)?|guardrail_intervened)\b"
    r"|content_policy_violation|ResponsibleAIPolicyViolation|ContentFilterFinishReasonError"
    r"|content management policy|(blocked|rejected|stopped) by [\w' ]{0,20}content filter"
    r"|(prompt|input|request|content|message) (was|has been) flagged (as|for|by)"
    r"|appears to violate our usage policy|rejected as a result of our safety system"
    r"|(finish|block)_?reason\W{1,6}(?-i:SAFETY|RECITATION|BLOCKLIST|SPII)\b"
    r"|(?-i:PROHIBITED_CONTENT)|stop_reason\W{1,6}refusal"
    r"|content exists risk|data_?inspection_?failed",
    re.I,
)
_FILTER_REASONS = frozenset(
    {
        *("content_filter", "content_filtered", "guardrail_intervened", "refusal", "sensitive"),
        *("safety", "image_safety", "recitation", "blocklist", "prohibited_content", "spii"),
    }
)
_SPENT = re.compile(
    r"insufficient_quota|credit balance is too low|billing_(hard_limit_reached|not_active)"
    r"|\b(you're|you are|workspace is|account is) out of (credits|extra usage)"
    r"|you('ve| have) (hit|reached) your (specified \w+ )?"
    r"((usage|session|weekly|monthly|spend|opus|sonnet) )+(limit|cap)|hit your limit\W+resets"
    r"|usage_limit_reached|(claude( ai)? usage|5-hour|session|weekly) limit reached\W+(\d|reset)"
    r"|\b402\b.{0,80}insufficient (balance|credits)|insufficient credits\W+add more"
    r"|requires more credits, or fewer max_tokens|key limit exceeded|used all available credits"
    r"|quota exceeded\. check your plan and billing|exhausted your daily quota"
    r"|prepayment credits are depleted|quotaId\W{1,6}\w{0,60}PerDay",
    re.I,
)
# OpenAI says this of spent credit, and Google of a limit that passes in a minute.
_OVER_QUOTA = re.compile(r"exceeded your current quota", re.I)
_GOOGLE = re.compile(r"RESOURCE_EXHAUSTED|ai\.google\.dev|googleapis\.com|retry in \d")
_BAD_KEY = re.compile(
    r"invalid_api_key|incorrect api key provided|invalid x-api-key|API_KEY_INVALID"
    r"|api key not valid\. please pass|api key expired\. please renew"
    r"|invalid api key\W+(please run /login|fix external)",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Fault:
    detail: str
    outcome: Outcome = Outcome.PROVIDER_ERROR
    status: int | None = None
    passing: bool = False
    """Another try may well succeed."""
    fatal: bool = False
    retry_after: float | None = None
    timed_out: bool = False

    def wait(self, tries: int) -> float:
        """Seconds before the next try. The jitter keeps threads from returning all at once."""
        back_off = min(_FIRST_WAIT * 2.0 ** (tries - 1), _LONGEST_BACK_OFF)
        least = back_off if self.retry_after is None else self.retry_after
        return least + random.uniform(0, back_off / 4)


def fault_in(message: str) -> Fault | None:
    """What an error's text tells of a content filter, spent credit or a bad key, whoever sent it.

    The last two are fatal. None if it tells of none of them.
    """
    message = message.replace("\u2019", "'")
    if match := _FILTER.search(message):
        return filtered(line_of(match, message))
    match = _SPENT.search(message) or _BAD_KEY.search(message)
    if not match and not _GOOGLE.search(message):
        match = _OVER_QUOTA.search(message)
    return Fault(line_of(match, message), fatal=True) if match else None


def filter_stop(reason: object) -> Fault | None:
    """The fault, if a reply's finish or stop reason is some provider's word for its filter."""
    known = str(reason).lower().replace("-", "_") in _FILTER_REASONS
    return filtered(f"its stop reason is {reason}") if known else None


def filtered(said: str) -> Fault:
    """A content filter ended the reply; `said` is the provider's word for it."""
    return Fault(f"the provider's content filter ended the reply: {said}", Outcome.CONTENT_FILTER)


def fault_of(error: BaseException) -> Fault:
    """For an SDK's error that came without the server's own bytes."""
    from any_llm import exceptions as known

    if isinstance(error, known.MissingApiKeyError | known.UnsupportedParameterError | ImportError):
        return Fault(str(error), fatal=True)
    cause = getattr(error, "original_exception", None) or error
    message = " ".join(str(cause).split())
    if isinstance(cause, known.ContentFilterError):
        return filtered(message[:_SHOWN])
    response = getattr(cause, "response", None)
    # boto3's response is a mapping.
    status = getattr(error, "status_code", None) or at(
        response, "ResponseMetadata", "HTTPStatusCode"
    )
    if status is None or status < 300:
        detail = f"no usable reply ({type(cause).__name__}: {message[:300]})"
        return fault_in(message) or Fault(detail, passing=True)
    code = getattr(error, "code", None)
    text = message if not code or str(code) in message else f"{message} ({code})"
    return refusal_in(text, status, getattr(response, "headers", None) or {})


def refusal_in(body: str, status: int, headers: Mapping[str, str]) -> Fault:
    """What an error means, by its body and status. Inside a 200, its own code is the status."""
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        parsed = None
    error = at(parsed, "error") or at(parsed, 0, "error") or parsed
    # Decoded, so that an escaped quote or line break hides no phrase.
    text = body if parsed is None else str(error)
    said = _in_words(error) or what_came(body)
    code = str(at(error, "code"))
    if status < 300:
        detail = f"an error inside HTTP {status}: {said}"
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
    else:
        detail = f"HTTP {status}: {said}"
    known = fault_in(f"{said}\n{text}")
    if (status == 403 and _MODERATED.search(text) and parsed) or (known and not known.fatal):
        return replace(filtered(detail), status=status)
    if known:
        return Fault(detail, status=status, fatal=True)
    # Rate limits speak of tokens too, and some servers report an overflow as a 500.
    if status not in (401, 429) and overflow_line(f"{said}\n{text}"):
        return Fault(detail, Outcome.CONTEXT_LIMIT, status)
    if status in _FATAL_STATUSES or "model_not_found" in text:
        return Fault(detail, status=status, fatal=True)
    delay = _RETRY_INFO.search(text)
    return Fault(
        detail,
        status=status,
        passing=status >= 500 or status in _PASSING_STATUSES,
        retry_after=seconds_until(headers.get("retry-after") or (delay[1] if delay else "")),
    )


def unusable(body: str) -> Fault:
    """For a 200 that holds neither a reply nor an error."""
    if known := fault_in(body):
        return known
    return Fault(f"no chat reply came, but {what_came(body)}", passing=True)


def refuses(setting: str, message: str) -> bool:
    """Whether an error's message objects to this setting of the request."""
    name = rf"\b({_ALSO_CALLED.get(setting, setting)})\b"
    return bool(re.search(rf"{name}.{{0,60}}({_NO})|({_NO}).{{0,40}}{name}", message, re.I))


def _in_words(error: object) -> str:
    """An error's message, then its code and what a gateway adds about the cause."""
    message = error if isinstance(error, str) else at(error, "message")
    if not isinstance(message, str):
        return ""
    paths = (["code"], ["type"], ["param"], ["metadata", "reasons"], ["metadata", "raw"])
    more = dict.fromkeys(str(value) for path in paths if (value := at(error, *path)))
    notes = ", ".join(note for note in more if note != "error" and note not in message)
    return " ".join(f"{message} ({notes})".removesuffix(" ()").split())[:_SHOWN]


def what_came(body: str) -> str:
    start = body[:20_000].strip()
    if start.startswith("<"):
        words = re.sub(r"<(style|script)\b.*?(</\1>|$)|<[^<>]*>", " ", start, flags=re.I | re.S)
        return f"an HTML page: {' '.join(html.unescape(words).split())[:200]}".removesuffix(": ")
    return " ".join(start.split())[:_SHOWN] or "an empty body"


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
