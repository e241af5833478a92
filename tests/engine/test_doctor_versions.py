from types import SimpleNamespace

import pytest

from fairtrial.core.protocols import Tool
from fairtrial.engine.doctor import examine_languages


def examined(script, sandbox):
    tool = Tool("sh", "install it", ("-c", script))
    language = SimpleNamespace(name="some", toolchain=SimpleNamespace(tools=[tool]))
    [diagnosis] = examine_languages([language], sandbox)
    return diagnosis


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("g++ 12.2.0\nCopyright (C) 2022\nThere is NO\nwarranty.\n", "g++ 12.2.0"),
        ("Erlang/OTP 25 [erts-13.1]\n\nElixir 1.14.0\n", "Elixir 1.14.0"),
        ("javac 21\n", "javac 21"),
    ],
)
def test_the_line_with_the_version_is_shown(said, shown, sandbox):
    diagnosis = examined(f"printf '{said}'", sandbox)
    assert (diagnosis.state, diagnosis.detail) == ("ok", shown)


def test_a_program_that_fails_to_give_its_version_is_not_ok(sandbox):
    diagnosis = examined("echo no toolchain is installed >&2; exit 1", sandbox)
    assert diagnosis.state == "absent"
    assert diagnosis.detail.endswith("gives no version in the sandbox; install it")
