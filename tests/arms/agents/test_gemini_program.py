"""The real Gemini CLI, driven through fairtrial by the scripted server."""

import pytest

from fairtrial.arms.scripted import (
    CallTool,
    Fail,
    LoadSkill,
    Overflow,
    RunShell,
    Say,
    ScriptedServer,
    Tokens,
    WriteFile,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("agents_on_path")]

SKILL = "---\nname: slugs\ndescription: For making slugs.\n---\nJoin words with a tilde.\n"


def run(project, server, prompt="Write slug.txt.", **settings):
    arm = {"agent": "gemini", "model": "gemini-2.5-pro", "base_url": server.url, "retries": 0}
    checks = [{"type": "contains", "text": "a~b"}]
    task = {"id": "slug", "prompt": prompt, "answer_file": "slug.txt", "checks": checks}
    project.suite(arms={"gemini": arm | settings}, tasks=[task])
    return project.run()


def test_passes_a_task_with_its_skill_loaded_and_its_references_readable(project):
    project.write("slugs/SKILL.md", SKILL)
    project.write("slugs/references/more.md", "Never two tildes.")
    script = (
        LoadSkill("slugs"),
        CallTool("read_file", {"file_path": ".agents/skills/slugs/references/more.md"}),
        WriteFile("slug.txt", "a~b"),
        Say("Written."),
    )
    with ScriptedServer(*script, tokens=Tokens(input=100, output=20, cache_read=40)) as server:
        report = run(project, server, "/quit is the title. Write slug.txt.", skill="slugs")

    assert report["cells"][0]["outcome"] == "success"
    assert "For making slugs." in server.turns[0].text
    assert "/quit is the title." in server.turns[0].text
    assert "Join words with a tilde." in server.turns[-1].results[0]
    assert "Never two tildes." in server.turns[-1].results[1]
    [attempt] = project.export()
    assert attempt["response"] == "Written."
    assert attempt["transcript"]["skills_loaded"] == ["slugs"]
    usage = attempt["usage"]
    assert (usage["input_tokens"], usage["cache_read_tokens"]) == (400, 160)
    assert usage["output_tokens"] == 80


@pytest.mark.parametrize(
    ("step", "outcome", "status"),
    [
        (Fail(401), "provider_error", "stopped"),
        (
            Fail(429, "Input token count per minute exceeds the maximum"),
            "provider_error",
            "complete",
        ),
        (Overflow(), "context_limit", "complete"),
    ],
    ids=["401", "429", "overflow"],
)
def test_an_api_error_is_not_a_wrong_answer(project, step, outcome, status):
    with ScriptedServer(step) as server:
        report = run(project, server)

    assert report["cells"][0]["outcome"] == outcome
    assert report["run"]["status"] == status
    assert len(server.turns) == 1


def test_a_denied_write_is_a_setup_failure(project):
    write = CallTool("write_file", {"file_path": "slug.txt", "content": "a~b"})
    with ScriptedServer(write) as server:
        report = run(project, server, args=["--approval-mode", "default"])

    assert report["cells"][0]["outcome"] == "setup_failure"
    assert "denied its tool write_file" in report["cells"][0]["detail"]


def test_a_skill_that_it_would_silently_drop_is_a_setup_failure(project):
    project.write("slugs/SKILL.md", "---\nname: slugs\n---\nNo description.\n")
    with ScriptedServer() as server:
        report = run(project, server, skill="slugs")

    assert report["cells"][0]["outcome"] == "setup_failure"
    assert "needs a name and a description" in report["cells"][0]["detail"]
    assert not server.requests


def test_a_run_that_dies_midway_keeps_its_tokens(project):
    with ScriptedServer(RunShell("kill -9 $PPID"), tokens=Tokens(input=100)) as server:
        report = run(project, server)

    assert report["cells"][0]["outcome"] == "crash"
    assert project.export()[0]["usage"]["input_tokens"] == 100
