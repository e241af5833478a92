"""Every YAML example in the reference loads. One that is part of a suite is given the rest."""

import json

import pytest
from ruamel.yaml import YAML

from fairtrial.suite.schema import ScaffoldSettings, SuiteSettings
from tests.docs.manual import PAGES, blocks, name_of
from tests.support.history import commit
from tests.support.projects import asking

SKILL = "---\nname: {}\ndescription: An example.\n---\nDo it well.\n"
TEST = "def test_it(): assert True\n"
FAMILY = "taxonomy/elixir/elixir-oban-worker"
CHALLENGE = {"prompt": "Write it.", "expected_outputs": {"files": "a.ex", "must_contain": "def"}}
INSTANCE = {
    "instance_id": "pallets__click-1",
    "repo": "pallets/click",
    "base_commit": "a" * 40,
    "problem_statement": "Mend it.",
    "test_patch": "",
}
# The files that the examples speak of.
FILES = {
    **{f"skills/{s}/SKILL.md": SKILL.format(s) for s in ("slugs", "streams-v1", "streams-v2")},
    "samples.jsonl": '{"task_id": "example", "response": "yes"}',
    "instances.jsonl": json.dumps(INSTANCE),
    "predictions.jsonl": '{"instance_id": "pallets__click-1", "model_patch": ""}',
    "tasks/one.yaml": json.dumps(asking("one")),
    "minted-tests.yaml": json.dumps(asking("two")),
    "checks.py": "def is_short(answer): return True\n",
    "hidden/tests/test_it.py": TEST,
    "src/test_it.py": TEST,
    "fixtures/populated/index.md": "",
    "posts_test.exs": "",
    "test/cart_test.exs": "",
    "projects/shop/mix.exs": "",
    "my_app/mix.exs": "",
    f"{FAMILY}/family.json": "{}",
    **{
        f"{FAMILY}/challenges/{name}.json": json.dumps({"id": name, **CHALLENGE})
        for name in ("elixir-oban-worker-easy-01", "elixir-oban-worker-legendary-01")
    },
    **{
        f"tasks/sums/{name}": text
        for name, text in {
            "task.toml": "",
            "instruction.md": "Add them.",
            "tests/test.sh": "",
            "environment/Dockerfile": "FROM scratch",
            "environment/skills/sums/SKILL.md": SKILL.format("sums"),
        }.items()
    },
    "person.schema.json": '{"type": "object"}',
    "tickets.csv": "ticket_no,Ticket Text,text,customer,team,label\n7,Late,Late,Ada,cards,cards\n",
    "prompts/guided.txt": "Name the team.",
    "CLAUDE.md": "Be brief.",
    "agents/reviewer.md": "Review the change.",
    "plugins/review-kit/.claude-plugin/plugin.json": '{"name": "review-kit"}',
    "server/main.js": "",
    "agent.py": "",
    "verify.py": "",
    "review.sh": "",
}
CHECKS = [{"type": "tests", "path": "src"}, "skill_loaded"]
TASK = asking("example", answer_file="answer.py", checks=CHECKS)
CHAT = {"model": "openai/my-model"}
EXAMPLES = [
    pytest.param(block.text, id=f"{name_of(page)}-{number}")
    for page in PAGES
    if page.parent.name != "guides"  # Those are run.
    for number, block in enumerate(each for each in blocks(page) if each.language == "yaml")
]


def whole_suite(part):
    rest = {"arms": {"raw": CHAT}, "judge": CHAT, "tasks": [TASK]}
    if isinstance(part, list):
        return {**rest, "tasks": [{**TASK, "checks": part}]}
    if part.keys() <= SuiteSettings.model_fields.keys():
        return rest | part
    if part.keys() <= ScaffoldSettings.model_fields.keys():
        return {**rest, "scaffold": {"path": "src", **part}}
    return {**rest, "tasks": [TASK | part]}


@pytest.mark.parametrize("text", EXAMPLES)
def test_the_example_loads(project, text):
    for path, content in FILES.items():
        project.write(path, content).chmod(0o755)
    project.suite(**whole_suite(YAML(typ="safe").load(text)))
    if "rev:" in text:
        commit(project.folder)
    assert project.problems() == []
