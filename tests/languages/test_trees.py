import pytest

from fairtrial.languages import trees


@pytest.mark.parametrize(("grammar", "loop"), [("javascript", "-{"), ("elixir", ",@")])
def test_a_model_in_a_loop_is_a_syntax_error(grammar, loop):
    """Parsed as it stands, this would take many minutes."""
    root = trees.parse(f"a = 1;\n{loop * 20_000}\n", grammar)
    assert "cannot read" in trees.first_error(root)
    assert root.range().end.line == 2


def test_code_that_parses_keeps_every_repeat():
    root = trees.parse(f"a = [{'0, ' * 500}];", "javascript")
    assert len(root.find_all(kind="number")) == 500
