import pytest

import fairtrial
from fairtrial.core.job import MIB
from fairtrial.core.task import Container
from tests.support.harbor import harbor_suite, harbor_task

CONFIG = """
[metadata]
author_name = "Someone"
difficulty = "hard"
tags = ["stl", "geometry"]
minutes = 30

[agent]
timeout_sec = 90.0
user = 1000

[verifier]
timeout_sec = 30
user = "root"
network_mode = "public"
env = { LEVEL = "${LEVEL:-low}" }

[solution.env]
FAST = "1"

[environment]
docker_image = "example/prebuilt:1"
memory = "2G"
workdir = "/srv"
allow_internet = false
env = { MODE = "plain" }
"""
COMPOSE = "environment/docker-compose.yaml"


def refusals(suite):
    return [notice.message for notice in suite.notices if notice.code == "task_refused"]


@pytest.mark.parametrize("saved", [str.encode, lambda t: t.replace("\n", "\r\n").encode("utf-16")])
def test_a_task_keeps_its_settings(project, monkeypatch, saved):
    monkeypatch.setenv("LEVEL", "the user's own")
    harbor_task(project, "one")
    project.write("tasks/one/task.toml", saved(CONFIG))
    project.write("tasks/one/instruction.md", saved("<!-- canary GUID 1 -->\n\nDo it, café.\n"))
    harbor_suite(project, path="tasks/one")
    (task,) = project.load().tasks
    assert (task.id, task.input.prompt, task.timeout) == ("one", "Do it, café.\n", 90)
    assert task.tags == {"difficulty": ("hard",), "tag": ("stl", "geometry")}
    assert task.input.start.image.name == "example/prebuilt:1"
    assert task.input.start.container == Container(
        "1000", "/srv", {"MODE": "plain"}, network=False, memory=2048 * MIB
    )
    (check,), script = task.checks, task.good[0].script
    assert (check.timeout, check.user, check.network, check.memory) == (30, "root", True, 2048)
    assert check.env == {"LEVEL": "low"}
    assert (script.user, script.network, script.env["FAST"]) == ("1000", False, "1")


@pytest.mark.parametrize(
    ("file", "text", "why"),
    [
        ("task.toml", '[[steps]]\nname = "a"', "several steps"),
        ("task.toml", "[environment]\ngpus = 1", "a GPU"),
        ("task.toml", '[environment]\nos = "Windows"', "a Windows container"),
        ("task.toml", '[[environment.mcp_servers]]\nname = "a"', "MCP servers"),
        ("task.toml", '[environment.healthcheck]\ncommand = "true"', "health check"),
        ("task.toml", '[agent]\nnetwork_mode = "allowlist"', "allowed hosts"),
        ("task.toml", "[verifier.environment]", "a separate container"),
        ("task.toml", '[verifier.env]\nA = "${HOME}"', "asks for your HOME"),
        (COMPOSE, "services: {main: {}, db: {image: postgres}}", "other containers (db)"),
        (COMPOSE, "services: {main: {privileged: true}}", "`privileged`"),
        (COMPOSE, "services: {main: {volumes: ['./data:/data']}}", "`volumes`"),
        (COMPOSE, "services: {main: {environment: [HOME]}}", "asks for your HOME"),
        ("environment/Dockerfile", 'FROM a\nENTRYPOINT ["sh", "/up.sh"]', "ENTRYPOINT /up.sh"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(project, file, text, why):
    harbor_task(project, "odd")
    harbor_task(project, "plain", steps="ENTRYPOINT []")
    project.write(f"tasks/plain/{COMPOSE}", "services: {main: {command: [sh, -c, sleep infinity]}}")
    project.write(f"tasks/odd/{file}", text)
    harbor_suite(project)
    suite = project.load()
    assert [task.id for task in suite.tasks] == ["plain"]
    (message,) = refusals(suite)
    assert "'odd'" in message and why in message

    harbor_suite(project, exclude="odd")
    assert refusals(project.load()) == []
    harbor_suite(project, only="odd")
    assert why in project.problems()[0][2]


def test_a_variable_is_handed_over_only_when_it_is_named(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "mine")
    monkeypatch.setenv("OTHER", "also mine")
    config = '[verifier.env]\nA = "${TOKEN}"\n[solution.env]\nB = "${OTHER}"'
    harbor_task(project, "one", config)
    harbor_suite(project, pass_env="TOKEN")
    (task,) = project.load().tasks
    assert (task.checks[0].env, task.good) == ({"A": "mine"}, ())


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("[agent]\n\ntimeout_sec = ", 3, "not valid TOML"),
        ("[agent]\ntimeout_sec = 5\n[verifier]\ntimeout_sec = -1", 4, "not a time above zero"),
        ('[environment]\ncpus = 1\nmemory = "lots"', 3, "not a size"),
        ('[environment]\nworkdir = "app"', 2, "absolute path"),
    ],
)
def test_a_faulty_config_is_named_by_its_line(project, text, line, cause):
    harbor_task(project, "one", text)
    harbor_suite(project)
    ((file, at, said),) = project.problems()
    assert (file, at) == ("task.toml", line) and cause in said


def test_an_agent_is_not_given_a_network_that_the_task_denies(project):
    harbor_task(project, "closed", '[environment]\nnetwork_mode = "no-network"\nmemory_mb = 64')
    harbor_task(project, "open")
    arms = {"a": {"agent": "claude-code", "model": "m"}}
    harbor_suite(project, arms)
    suite = project.load()
    assert [task.id for task in suite.tasks] == ["open"]
    assert "'closed'" in refusals(suite)[0]
    harbor_suite(project, arms, tasks={"closed": {"container": {"network": True}}})
    assert project.load().tasks[0].input.start.container == Container(memory=64 * MIB)


@pytest.mark.slow
def test_init_gives_each_task_its_own_skills(project):
    harbor_task(project, "one", skills=["pdf", "maps"])
    harbor_task(project, "two", skills=["pdf"])
    harbor_task(project, "bare")
    harbor_task(project, "gpu", "[environment]\ngpus = 1", skills=["cuda"])
    said = project.cli("init", "tasks", "--agent", "claude-code", "--model", "m")
    assert "3 Harbor tasks" in said.stdout and "'gpu'" in said.stderr
    suite = project.load()
    given = {task.id: suite.arm_for("skills", task).skills for task in suite.tasks}
    names = {name: [skill.name for skill in skills] for name, skills in given.items()}
    assert names == {"one": ["maps", "pdf"], "two": ["pdf"], "bare": []}
    assert "for two" in given["two"][0].text
    assert not any(suite.arm_for("raw", task).skills for task in suite.tasks)
    with pytest.raises(fairtrial.InputError, match="--since does not follow"):
        fairtrial.run(suite, fairtrial.RunOptions(since="HEAD"))
