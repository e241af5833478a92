"""Skills, evals, manifests, replays and minted files read the same however they were saved."""

import gzip

import pytest

import fairtrial
from fairtrial.suite.frozen import Header, Label, write_frozen
from fairtrial.suite.skill import read_skill
from tests.support.projects import asking

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").rstrip().encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}
pytestmark = pytest.mark.parametrize("form", SAVED)


def test_a_skill_warns_only_where_an_agent_may_not_read_it(project, form):
    text = "---\nname: s\ndescription: café\n---\nBe brief."
    skill = read_skill(project.write("s/SKILL.md", SAVED[form](text)))
    assert skill.text == text
    assert ["plain UTF-8" in each for each in skill.warnings] == [True] * (
        form in ("utf-16", "gzip")
    )


def test_evals(project, form):
    text = '{"evals": [\n{"id": 1.10, "prompt": "café", "expectations": ["no"]}\n]}\n'
    project.write("s/evals/evals.json", SAVED[form](text))
    project.suite(judge={"command": "true"}, tasks=[{"from": "skill-evals", "path": "s"}])
    (task,) = project.load().tasks
    assert (task.id, task.input.prompt, task.checks[0].rubric) == ("1.10", "café", "no")


def test_a_manifest(project, form):
    text = (
        "repos:\n- {id: no, url: https://example.invalid/a}\ntasks:\n- {id: 1.10, prompt: café}\n"
    )
    (task,) = fairtrial.load(project.write("intermix.yaml", SAVED[form](text)), arms=False).tasks
    assert (task.id, task.input.prompt) == ("no:1.10", "café")


def test_a_replay(project, form):
    text = '[\n{"task_id": 1.10, "response": "café"},\n\n{"task_id": "1.10", "response": 4}]\n'
    project.write("mes réponses", SAVED[form](text))
    project.suite(arms={"r": {"replay": "mes réponses"}}, tasks=[asking("1.10")])
    answers = project.load().arms["r"].recorded.answers("1.10")
    assert [(each.line, each.text) for each in answers] == [(2, "café"), (4, "4")]


def test_a_minted_file_does_not_count_as_edited(project, form):
    path = project.folder / "m.jsonl"
    checks = [{"type": "equals", "text": "no", "weight": 1.5}]
    label = Label(id="a", meaning="m", task={"checks": checks}, phrasings=("café?",))
    write_frozen(path, Header(minted=1, seed=0, source="suite"), [label])
    path.write_bytes(SAVED[form](path.read_text("utf-8")))
    project.suite(tasks=["m.jsonl"])
    suite = project.load()
    assert ([task.input.prompt for task in suite.tasks], list(suite.notices)) == (["café?"], [])
