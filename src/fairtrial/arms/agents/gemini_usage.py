"""The tokens that Gemini CLI accounts for, in its stream or else in its session log."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from fairtrial.arms.agents.adapter import Record
from fairtrial.core.attempt import Usage

_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens")
_IN_RESULT = ("input_tokens", "cached", "output_tokens", "total_tokens")
_IN_LOG = ("input", "cached", "output", "total")

Spent = tuple[str, dict[str, int]]


def usage_in(records: Sequence[Record]) -> Usage:
    """The stream tells tokens only as it closes, so the log speaks for a run that was cut short."""
    totals = [r["stats"] for r in records if r.get("type") == "result" and r.get("stats")]
    models: dict[str, Counter[str]] = defaultdict(Counter)
    for model, tokens in _in_result(totals[-1]) if totals else _in_log(records):
        models[model].update(tokens)
    if not totals and not models:
        return Usage()
    used = {model: dict(tokens) for model, tokens in models.items() if tokens.total()}
    sums: dict[str, Any] = {kind: sum(tokens[kind] for tokens in used.values()) for kind in _KINDS}
    busiest = max(used, key=lambda model: models[model].total(), default=None)
    return Usage(busiest, **sums, cache_write_tokens=0, by_model=used if len(used) > 1 else None)


def _in_result(stats: Record) -> Iterator[Spent]:
    for model, stated in (stats.get("models") or {"": stats}).items():
        yield model, _tokens(stated, _IN_RESULT)


def _in_log(records: Sequence[Record]) -> Iterator[Spent]:
    """A message is logged again each time one of its tool calls moves on."""
    messages = {r.get("id"): r for r in records if r.get("type") == "gemini" and r.get("tokens")}
    for message in messages.values():
        yield message.get("model", ""), _tokens(message["tokens"], _IN_LOG)


def _tokens(stated: Record, names: Sequence[str]) -> dict[str, int]:
    prompt, cached, output, total = (int(stated.get(name) or 0) for name in names)
    return {
        "input_tokens": max(prompt - cached, 0),
        "output_tokens": max(output, total - prompt),  # thinking shows only in the total
        "cache_read_tokens": cached,
    }
