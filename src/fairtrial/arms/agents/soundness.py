"""What stands between a stream parser and the store: a new release may print anything."""

from dataclasses import replace

from fairtrial.arms.agents.adapter import Adapter, Failure, Reading, Setup
from fairtrial.core.attempt import Usage
from fairtrial.core.outcome import Outcome
from fairtrial.core.transcript import Event
from fairtrial.suite.reading import TOO_DEEP
from fairtrial.suite.records import is_too_deep

_MOST_TOKENS = 10**12
_MISREAD = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def sound_reading(adapter: Adapter, setup: Setup, stdout: str, stderr: str) -> Reading:
    """Never raises: the attempt was paid for, so it is kept even if it cannot be read."""
    try:
        reading = adapter.read(setup, stdout, stderr)
        _verify_texts(reading)
        _verify_counts(reading.usage)
    except _MISREAD as error:
        detail = f"the agent's output could not be read: {error!r:.300}"
        return Reading(failure=Failure(Outcome.SETUP_FAILURE, detail))
    return replace(reading, events=[_shallow(event) for event in reading.events])


def _verify_texts(reading: Reading) -> None:
    usage = reading.usage
    texts: list[object] = [reading.reply, *(usage.by_model or ())]
    texts += [text for event in reading.events for text in (event.text, event.tool, event.call_id)]
    texts += [usage.model] if usage.model is not None else []
    texts += [reading.failure.detail] if reading.failure else []
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"expected text, not {type(text).__name__}")


def _verify_counts(usage: Usage) -> None:
    counts: list[object] = [usage.input_tokens, usage.output_tokens, usage.cache_read_tokens]
    counts += [usage.cache_write_tokens, usage.cache_write_1h_tokens]
    counts += [count for share in (usage.by_model or {}).values() for count in share.values()]
    for count in counts:
        if count is not None and not (isinstance(count, int) and 0 <= count < _MOST_TOKENS):
            raise ValueError(f"{count} is no count of tokens")


def _shallow(event: Event) -> Event:
    """The model writes a tool's arguments, and storing them recurses."""
    deep = {key: f"[{TOO_DEEP}]" for key, value in event.arguments.items() if is_too_deep([value])}
    return replace(event, arguments={**event.arguments, **deep}) if deep else event
