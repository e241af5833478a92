import json

import pytest

from tests.support.checking import case, check
from tests.support.wikis import CLEAN, HEAD, HIVE, QUEEN, QUEEN_TEXT


def inside(files):
    return {f"wiki/{path}": text for path, text in files.items()}


def finding(sandbox, kind, changes, **settings):
    answer = case(sandbox, changes=inside(changes), start=inside(CLEAN))
    return check(kind, **settings).run(answer)


def test_a_wiki_must_exist_and_lint_clean(sandbox):
    assert finding(sandbox, "wiki", {}, root="./wiki/").passed
    assert finding(sandbox, "wiki", {}, root="notes").passed is False
    broken = finding(sandbox, "wiki", {QUEEN: None})
    assert broken.passed is False
    assert f"wiki/{HIVE}:7: error: [[queen]]" in broken.detail


@pytest.mark.parametrize(
    ("changes", "share"),
    [
        ({"log.md": "more"}, 1),
        ({"a.md": HEAD, "index.md": "more"}, 0),
        ({"a.md": HEAD, HIVE: CLEAN[HIVE] + "Painted green."}, 0.5),
        ({"a.md": HEAD, HIVE: CLEAN[HIVE].replace("08-25", "08-26") + "\n"}, 0),
    ],
)
def test_reuse_is_the_share_of_touched_pages_that_were_enriched(sandbox, changes, share):
    found = finding(sandbox, "reuse", changes, min=0.5)
    assert (found.score, found.passed) == (share, share >= 0.5)


@pytest.mark.parametrize(
    ("changes", "passes"),
    [
        ({"bees/entities/mother.md": HEAD + "# Mother\n" + QUEEN_TEXT}, False),
        ({"bees/entities/mother.md": HEAD + QUEEN_TEXT.replace("spring", "May")}, False),
        ({"bees/concepts/Queens.md": HEAD}, False),
        ({"bees/entities/queen-2.md": HEAD}, False),
        ({f"{n}.md": "one and the same text on every single page" for n in range(30)}, False),
        ({"bees/sources/queen.md": HEAD, "ants/entities/queen.md": HEAD}, True),
        ({QUEEN: None, "bees/entities/mother.md": CLEAN[QUEEN]}, True),
        ({f"{n}.md": f"{QUEEN_TEXT} a{n} b{n} c{n} d{n} e{n}" for n in range(6)}, True),
    ],
)
def test_copies_and_namesakes_are_duplicates_but_boilerplate_is_not(sandbox, changes, passes):
    assert finding(sandbox, "no_duplicates", changes).passed is passes


def test_a_worker_can_lint_but_cannot_change_the_linter_that_grades(project):
    script = """
        fairtrial lint-wiki wiki; echo "clean $?"
        echo '[[drone]]' >> wiki/index.md
        fairtrial lint-wiki wiki; echo "broken $?"
        echo 'exit 0' > "$(dirname "$FAIRTRIAL_PROMPT_FILE")/.fairtrial/bin/fairtrial"
        fairtrial lint-wiki wiki; echo "replaced $?"
    """
    task = {"id": "t", "prompt": "Tidy.", "files": inside(CLEAN), "checks": [{"type": "wiki"}]}
    project.suite(arms={"a": {"command": script, "env": {"PATH": "/usr/bin:/bin"}}}, tasks=[task])
    assert project.run()["cells"][0]["verdict"] == "wrong"
    reply = project.export()[0]["response"]
    for line in ("clean 0", "wiki/index.md:3: error", "broken 1", "replaced 0"):
        assert line in reply


def test_the_audit_finds_nothing_wrong_with_sound_wiki_checks(project):
    good = {"reply": "Done.", "files": inside({HIVE: CLEAN[HIVE] + "Painted green.\n"})}
    checks = [{"type": kind} for kind in ("wiki", "reuse", "no_duplicates")]
    checks.append({"type": "contains", "file": f"wiki/{HIVE}", "text": "green"})
    task = {"id": "t", "prompt": "Add the colour.", "files": inside(CLEAN), "expects": "change"}
    project.suite(tasks=[{**task, "checks": checks, "good": [good]}])
    assert json.loads(project.cli("audit", "--format", "json").stdout)["findings"] == []
