"""From tokens to dollars, by the suite's own prices or else those of genai-prices."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from fairtrial.core.attempt import Usage
from fairtrial.suite.schema import PriceSettings

Price = Mapping[str, float]
"""Dollars per million tokens of input, output, cache_read and cache_write."""

_HOUR = "cache_write_1h"
"""The part of cache_write that is kept for an hour. Only published prices tell it apart."""


class Prices:
    def __init__(self, own: Mapping[str, PriceSettings]) -> None:
        self._own = own
        self._published: dict[str, Price | None] = {}

    def of(self, *models: str | None) -> Price | None:
        """The price of the first model that has one. Each may be `provider/name` or `name`."""
        named = [model for model in models if model]
        for model in named:
            if own := self._own.get(model) or self._own.get(model.partition("/")[2]):
                return dict.fromkeys(type(own).model_fields, own.input) | own.model_dump(
                    exclude_none=True
                )
        for model in named:
            if model not in self._published:
                self._published[model] = _published(model)
            if price := self._published[model]:
                return price
        return None

    def charge(self, usage: Usage, arm_model: str | None) -> Usage:
        """The usage with its cost, where its tokens and a price are known."""
        stated_by_arm = usage.cost is not None and usage.price is None
        if stated_by_arm or (usage.input_tokens is None and usage.output_tokens is None):
            return usage
        shares: Mapping[Any, Mapping[str, Any]] = usage.by_model or {usage.model: asdict(usage)}
        cost, used = 0.0, dict[str, float]()
        for model, tokens in shares.items():
            is_main = model == usage.model
            price = self.of(arm_model if is_main else None, model)
            if price is None:
                return usage
            counts = {kind: tokens.get(f"{kind}_tokens") or 0 for kind in price}
            counts["cache_write"] -= counts.get(_HOUR, 0)
            cost += sum(count * price[kind] for kind, count in counts.items())
            for kind in (kind for kind in price if kind != _HOUR or counts[kind]):
                used[kind if is_main else f"{model}:{kind}"] = price[kind]
        return replace(usage, cost=cost / 1e6, price=used)


def _published(model: str) -> Price | None:
    import genai_prices

    provider, _, name = model.partition("/")
    # Long-context rates apply per request and we hold sums, so the base rates are read off
    # small requests of each kind. Its input count includes the cached tokens.
    probes = {
        "input": genai_prices.Usage(input_tokens=1000),
        "output": genai_prices.Usage(output_tokens=1000),
        "cache_read": genai_prices.Usage(input_tokens=1000, cache_read_tokens=1000),
        "cache_write": genai_prices.Usage(input_tokens=1000, cache_write_tokens=1000),
        _HOUR: genai_prices.Usage(
            input_tokens=1000, cache_write_tokens=1000, cache_write_1h_tokens=1000
        ),
    }
    for model_ref, provider_id in [(name, provider), (name, None)] if name else [(model, None)]:
        try:
            return {
                kind: float(
                    genai_prices.calc_price(probe, model_ref, provider_id=provider_id).total_price
                    * 1000
                )
                for kind, probe in probes.items()
            }
        except LookupError:
            continue
    return None
