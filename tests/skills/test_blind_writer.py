"""Every part of a holdout task bears a mark, and no command may put one to the writer."""

import pytest
from typer.testing import CliRunner

from fairtrial import api
from fairtrial.cli.commands import build_app

SKILL = "---\nname: {}\ndescription: A guide.\n---\n## Rule\n{}\n"
WRITER = "printf -- '---\\nname: new\\ndescription: WRITTEN\\n---\\n## Rule\\nWRITTEN anew.\\n'"
AGENT = """
    grep -qs "Solve $(cut -d' ' -f2 "$FAIRTRIAL_PROMPT_FILE")" "$FAIRTRIAL_SKILL/SKILL.md" ||
    { echo "x = '$FAIRTRIAL_TASK'" > answer.py; exit; }
    echo "def solve_$FAIRTRIAL_TASK(n): return n + 1" > answer.py
"""


def task(mark, dimension, split):
    return {
        "id": mark,
        "prompt": f"Do {dimension} now: write solve_{mark} in answer.py",
        "split": split,
        "tags": {"dimension": dimension, "mark": mark},
        "files": {"notes.txt": mark},
        "answer_file": "answer.py",
        "checks": [{"type": "contains", "text": f"def solve_{mark}"}],
        "good": [{"files": {"answer.py": f"def solve_{mark}(n):\n    return n + 1\n"}}],
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "skill compete --spawn up",
        "skill assemble",
        "skill improve --budget 50",
        "mint tests",
        "mint",
    ],
)
def test_no_holdout_text_reaches_the_writer(project, monkeypatch, command):
    for name in ("up", "down", "guide"):
        project.write(f"{name}/SKILL.md", SKILL.format(name, f"Solve {name}"))
    tasks = [task(f"canary{name}", name, "holdout") for name in ("up", "down")]
    count = 8 if "improve" in command else 1
    tasks += [task(f"{name}{n}", name, "dev") for name in ("up", "down") for n in range(count)]
    project.suite(
        arms={"mine": {"command": AGENT, "skill": "guide"}},
        writer={"command": WRITER},
        family={"arm": "mine", "variants": {"up": "up", "down": "down"}},
        tasks=tasks,
    )
    monkeypatch.chdir(project.folder)
    result = CliRunner().invoke(build_app(), command.split())
    assert "holdout task 'canary" not in str(result.exception), "only the last guard stopped it"
    assert (project.folder / ".fairtrial").exists(), (result.output, result.exception)
    with api.open_store(project.folder) as store:
        stored = [store.attempt(number + 1) for number in range(store.last_attempt())]
    asked = [each for each in stored if "WRITTEN" in each.attempt.reply]
    assert asked, (result.output, result.exception)
    assert not [each for each in asked if "canary" in repr(each.input)]
