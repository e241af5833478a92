"""The web tutor explains, fixes and modifies, or names the stage at which it gave up."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TUTOR = Path(__file__).parents[2] / "examples" / "web-tutor" / "tutor.py"


def reply(ask: str, usage: Path) -> str:
    env = {"FAIRTRIAL_USAGE_FILE": str(usage)}
    done = subprocess.check_output([sys.executable, TUTOR], input=ask, text=True, env=env)
    return " ".join(done.split())


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        ("what is paddnig?", "Padding is the space"),
        ("which tag makes a numbered list? End with `Answer: <value>`.", "Answer: ol"),
        ("fix\n```\n<ul><li>A<li>B</ul>\n```", "<ul><li>A</li><li>B</li></ul>"),
        ("fix\n```\n<h1>A</h2>\n```", "<h1>A</h1>"),
        ('fix\n```\n<a href="a.html>A</a>\n```', '<a href="a.html">A</a>'),
        ("fix\n```\np { color: red\n margin: 0; }\n```", "color: red; margin: 0;"),
        ('add the class big\n```\n<p class="a">A</p>\n```', '<p class="a big">'),
        ("from red to blue\n```\np { color: red; top: 0 }\n```", "color: blue; top: 0 }"),
        ('fix\n```\n<label for="a">A</label><input id="b">\n```', 'for="b"'),
        ("default to B\n```\n<option>A</option><option>B</option>\n```", "selected>B"),
        ("3px border\n```\np { border: 1px solid red }\n```", "3px solid red"),
        ("css: .note with white text on a navy background", "white; background-color: navy"),
    ],
)
def test_answers(ask: str, expected: str, tmp_path: Path) -> None:
    assert expected in reply(ask, tmp_path / "usage")


@pytest.mark.parametrize(
    ("ask", "stage"),
    [("", "routing"), ("what is a monad?", "retrieval"), ("fix\n```\n<p>A</p>\n```", "edit")],
)
def test_abstains_and_names_the_stage(ask: str, stage: str, tmp_path: Path) -> None:
    assert reply(ask, tmp_path / "usage").startswith("I don't know")
    assert json.loads((tmp_path / "usage").read_text()) == {"stage": stage}
