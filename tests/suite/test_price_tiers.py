from decimal import Decimal

import pytest
from genai_prices import data_snapshot
from genai_prices.types import ClauseEquals, ModelInfo, ModelPrice, Provider, Tier, TieredPrices

from fairtrial.core.attempt import ArmInfo, Usage
from fairtrial.suite.prices import Prices

MODEL = "maker/tiered"


@pytest.fixture(autouse=True)
def tiered_price():
    """A price list of our own, as published tiers come and go with the date."""

    def doubling(base):
        return TieredPrices(Decimal(base), [Tier(200_000, 2 * Decimal(base))])

    price = ModelPrice(
        input_mtok=doubling(3), output_mtok=doubling(15), cache_read_mtok=doubling("0.3")
    )
    model = ModelInfo(id="tiered", match=ClauseEquals(equals="tiered"), prices=price)
    maker = Provider(id="maker", name="Maker", api_pattern="unused", models=[model])
    data_snapshot.set_custom_snapshot(data_snapshot.DataSnapshot([maker], from_auto_update=False))
    yield
    data_snapshot.set_custom_snapshot(None)


@pytest.mark.parametrize(
    ("prompt", "factor"), [(60_001, 1), (200_000, 1), (200_001, 2), (500_000, 2)]
)
def test_one_request_pays_its_tier_and_a_sum_the_base_rate(prompt, factor):
    usage = Usage(MODEL, prompt - 50_000, 700, cache_read_tokens=50_000)
    base = ((prompt - 50_000) * 3 + 700 * 15 + 50_000 * 0.3) / 1e6
    chat, agent = (Prices({}).charge_arm(usage, ArmInfo(k, MODEL)) for k in ("model", "agent"))
    assert (chat.cost, agent.cost) == pytest.approx((factor * base, base))
