"""From tokens to dollars, by the suite's own prices or else those of genai-prices."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from math import ceil
from typing import Any

from fairtrial.core.attempt import ArmInfo, Usage
from fairtrial.suite.schema import PriceSettings

Price = Mapping[str, float]
"""Dollars per million tokens of input, output, cache_read and cache_write."""

_HOUR = "cache_write_1h"
"""The part of cache_write that is kept for an hour. Only published prices tell it apart."""

_SHORT_PROMPT = 1000


class Prices:
    def __init__(self, own: Mapping[str, PriceSettings]) -> None:
        self._own = own
        self._published: dict[tuple[str, int], Price | None] = {}

    def of(self, *models: str | None, prompt: int = _SHORT_PROMPT) -> Price | None:
        """The price of the first model that has one. Each may be `provider/name` or `name`.

        Some published prices rise with the tokens in one request's `prompt`.
        """
        named = [model for model in models if model]
        for model in named:
            if own := self._own.get(model) or self._own.get(model.partition("/")[2]):
                return dict.fromkeys(type(own).model_fields, own.input) | own.model_dump(
                    exclude_none=True
                )
        for model in named:
            if (model, prompt) not in self._published:
                self._published[model, prompt] = _published(model, prompt)
            if price := self._published[model, prompt]:
                return price
        return None

    def charge_arm(self, usage: Usage, arm: ArmInfo) -> Usage:
        return self.charge(usage, arm.model, one_request=arm.kind == "model")

    def charge(self, usage: Usage, arm_model: str | None, *, one_request: bool = False) -> Usage:
        """The usage with its cost, where its tokens and a price are known.

        Long-context rates apply per request, so a sum of requests gets the base rates.
        """
        stated_by_arm = usage.cost is not None and usage.price is None
        if stated_by_arm or (usage.input_tokens is None and usage.output_tokens is None):
            return usage
        shares: Mapping[Any, Mapping[str, Any]] = usage.by_model or {usage.model: asdict(usage)}
        prompt = _prompt_size(usage) if one_request else _SHORT_PROMPT
        cost, used = 0.0, dict[str, float]()
        for model, tokens in shares.items():
            is_main = model == usage.model
            price = self.of(arm_model if is_main else None, model, prompt=prompt)
            if price is None:
                return usage
            counts = {kind: tokens.get(f"{kind}_tokens") or 0 for kind in price}
            counts["cache_write"] -= counts.get(_HOUR, 0)
            cost += sum(count * price[kind] for kind, count in counts.items())
            for kind in (kind for kind in price if kind != _HOUR or counts[kind]):
                used[kind if is_main else f"{model}:{kind}"] = price[kind]
        return replace(usage, cost=cost / 1e6, price=used)


def _prompt_size(usage: Usage) -> int:
    """Rounded up to thousands, where tiers start, so that few sizes need looking up."""
    parts = (usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
    return max(1, ceil(sum(part or 0 for part in parts) / _SHORT_PROMPT)) * _SHORT_PROMPT


def _published(model: str, size: int) -> Price | None:
    import genai_prices

    provider, _, name = model.partition("/")
    # Each rate is read off a request of that kind. Its input count includes the cached tokens.
    probes = {
        "input": genai_prices.Usage(input_tokens=size),
        "output": genai_prices.Usage(input_tokens=size, output_tokens=size),
        "cache_read": genai_prices.Usage(input_tokens=size, cache_read_tokens=size),
        "cache_write": genai_prices.Usage(input_tokens=size, cache_write_tokens=size),
        _HOUR: genai_prices.Usage(
            input_tokens=size, cache_write_tokens=size, cache_write_1h_tokens=size
        ),
    }
    for model_ref, provider_id in [(name, provider), (name, None)] if name else [(model, None)]:
        try:
            totals = {
                kind: genai_prices.calc_price(probe, model_ref, provider_id=provider_id).total_price
                for kind, probe in probes.items()
            }
        except LookupError:
            continue
        totals["output"] -= totals["input"]
        return {kind: float(total * 1_000_000 / size) for kind, total in totals.items()}
    return None
