import pytest

from fairtrial.arms.environment import Environment


def test_values_are_passed_through_or_expanded(monkeypatch):
    monkeypatch.setenv("MODE", "fast")
    monkeypatch.delenv("UNSET", raising=False)
    env = Environment({"MODE": None, "UNSET": None, "A": "${MODE}/${UNSET:-x}/$${MODE}/$MODE"})
    assert env.values == {"MODE": "fast", "A": "fast/x/${MODE}/$MODE"}
    assert (len(env.warnings), env.obstacles) == (1, [])
    assert "UNSET" in Environment({"A": "${UNSET}"}).obstacles[0]


@pytest.mark.parametrize(
    "variables",
    [
        {"MY_API_KEY": None},
        {"HEADER": "Bearer ${MY_API_KEY}"},
        {"DB_PASSWORD": "hunter2-hunter2"},
        {"DB": "postgres://me:hunter2-hunter2@db/x"},
    ],
)
def test_a_secret_is_masked_and_left_out_of_identity(monkeypatch, variables):
    monkeypatch.setenv("MY_API_KEY", "hunter2-hunter2")
    env = Environment(variables)
    assert env.secrets == {"hunter2-hunter2"}
    assert "hunter2" not in str(env.public)


def test_a_setting_about_tokens_is_no_secret():
    variables = {"MAX_TOKENS": "100000", "TOKEN_LIMIT": "200000", "TOKENIZER": "sentencepiece"}
    env = Environment(variables)
    assert (env.public, env.secrets) == (variables, set())
