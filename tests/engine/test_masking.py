import pytest

from fairtrial.core.attempt import MASK
from fairtrial.engine.masking import Masker
from tests.support.arms import open_arm


@pytest.mark.parametrize("kind", [{"command": "true"}, {"model": "openai/m"}, {"agent": "codex"}])
@pytest.mark.parametrize(("key", "shown"), [("12345abc", MASK), ("1234abc", "1234abc"), ("", "")])
def test_every_kind_of_arm_has_its_key_masked_from_eight_characters(tmp_path, kind, key, shown):
    arm = open_arm(tmp_path, env={"OPENAI_API_KEY": key}, **kind)
    assert Masker(arm.secrets).text(f"key={key}.") == f"key={shown}."
