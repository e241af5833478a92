import genai_prices
import pytest

from fairtrial.core.attempt import ArmInfo, Usage
from fairtrial.suite.prices import Prices


@pytest.mark.parametrize("prompt", [60_001, 200_000, 200_001, 500_000])
def test_one_request_pays_its_tier_and_a_sum_the_base_rate(prompt):
    model = "claude-sonnet-4-5"
    usage = Usage(model, prompt - 50_000, 700, cache_read_tokens=50_000)
    theirs = genai_prices.Usage(input_tokens=prompt, output_tokens=700, cache_read_tokens=50_000)
    chat, agent = (Prices({}).charge_arm(usage, ArmInfo(k, model)) for k in ("model", "agent"))
    assert chat.cost == pytest.approx(float(genai_prices.calc_price(theirs, model).total_price))
    assert (agent.cost < chat.cost) == (prompt > 200_000)
