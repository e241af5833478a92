"""From tokens to dollars, by the suite's own prices or else those of genai-prices."""

from collections.abc import Mapping
from dataclasses import replace

from fairtrial.core.attempt import Usage
from fairtrial.suite.schema import PriceSettings

Price = Mapping[str, float]
"""Dollars per million tokens of input, output, cache_read and cache_write."""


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
        price = self.of(arm_model, usage.model)
        if price is None:
            return usage
        cost = sum((getattr(usage, f"{kind}_tokens") or 0) * rate for kind, rate in price.items())
        return replace(usage, cost=cost / 1e6, price=price)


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
