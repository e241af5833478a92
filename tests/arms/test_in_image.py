"""Commands and real agents in an image that has neither Python nor Node."""

import json
import os
import shlex
import sys

import pytest

import fairtrial
from fairtrial.arms.scripted.script import LoadSkill, RunShell, Say
from fairtrial.arms.scripted.server import ScriptedServer
from fairtrial.core.attempt import Request
from fairtrial.engine.starting_files import StartingFiles
from fairtrial.workspaces.workspaces import Workspaces
from tests.support.arms import write
from tests.support.images import build_command, storage_env, write_base
from tests.support.ordinary_user import run_as_ordinary_user
from tests.support.projects import FAIRTRIAL, asking

pytestmark = pytest.mark.slow

SKILL = "---\nname: slugs\ndescription: Make slugs.\n---\nJoin with QUUX.\n"
DOCKERFILE = """\
FROM localhost/tiny
COPY skills /root/.claude/skills
COPY skills /root/.codex/skills
COPY skills/slugs /opt/renamed
COPY skills/slugs/SKILL.md /app/NOTES.md
COPY tool /usr/local/bin/only-in-image
RUN cd /root/.codex/skills/slugs && mkdir node_modules && echo package > node_modules/p \\
 && echo kept > /opt/renamed/own
WORKDIR /app
"""
FILES = {
    "env/Dockerfile": DOCKERFILE,
    "env/skills/slugs/SKILL.md": SKILL,
    "env/skills/slugs/more.txt": "More QUUX.\n",
    "env/skills/other/SKILL.md": "---\nname: other\ndescription: Not on trial.\n---\n",
    "env/tool": "#!/bin/sh\necho from the image\n",
    "edited/slugs/SKILL.md": SKILL.replace("QUUX", "EDITED"),
}
SEARCH = "grep -rlE 'QUU[X]|EDITE[D]' /app /opt /root/.codex/skills /root/.claude/skills | sort"
TOOLS = "only-in-image; command -v python3 node git || echo none of ours"


@pytest.fixture
def attempts(project, sandbox, image_base):
    write(project.folder, FILES)

    def dispatched(arms, **task):
        project.suite(arms=arms, tasks=[asking("t", image={"build": "env"}, **task)])
        suite, workspaces = project.load(), Workspaces(project.folder / "store", sandbox)
        pinned = workspaces.pinned(suite.tasks, fresh=False)
        (task,) = StartingFiles(suite.store).withholding(pinned, suite)
        request = Request("t", task.input, workspaces.for_arm(task), 0, 300)
        made = [arm.dispatch(request, sandbox) for arm in suite.arms.values()]
        assert not any(each.failure for each in made), [(a.detail, a.stderr) for a in made]
        return made

    return dispatched


def test_each_arm_finds_its_own_version_of_a_skill_and_no_other(attempts):
    line = f"{SEARCH}; cat /opt/renamed/own /root/.codex/skills/slugs/node_modules/p; ls ~/.codex/*"
    raw, skilled, edited = attempts(
        {
            "raw": {"command": line},
            "skill": {"command": line, "skill": "env/skills/slugs"},
            "edited": {"command": f"{line}; tail -n1 NOTES.md", "skill": "edited/slugs"},
        }
    )
    assert raw.reply.split() == ["kept", "other"]
    folders = ("/opt/renamed", "/root/.claude/skills/slugs", "/root/.codex/skills/slugs")
    whole = [f"{folder}/{name}" for folder in folders for name in ("SKILL.md", "more.txt")]
    assert skilled.reply.split() == ["/app/NOTES.md", *whole, "kept", "package", "other", "slugs"]
    assert "more.txt" not in edited.reply and "package" in edited.reply
    assert edited.reply.endswith("Join with EDITED.\n")
    for attempt in (raw, skilled, edited):
        assert not attempt.changes and not attempt.traces


def test_a_script_runs_on_this_machines_interpreter_and_starts_the_images_tools(project, attempts):
    python = "import os, ssl, sqlite3, msgspec, sys\n"
    python += "assert not os.system(sys.executable + ' -m this > /dev/null')\n"
    python += f"os.system({TOOLS!r})\nopen('made', 'w').close()\n"
    node = f"require('child_process').execSync({TOOLS!r}, {{stdio: 'inherit'}})\n"
    scripts = {"agent.py": python, "agent.js": f"#!/usr/bin/env node\n{node}"}
    write(project.folder, scripts | {"agent.sh": f"#!/bin/bash\n{TOOLS}\n"})
    path = f"{os.path.dirname(sys.executable)}:${{PATH}}"
    made = attempts(
        {
            "python": {"command": "python3 -u agent.py", "env": {"PATH": path}},
            "node": {"command": ["./agent.js"]},
            "shell": {"command": "./agent.sh"},
        }
    )
    assert [each.reply for each in made] == ["from the image\nnone of ours\n"] * 3
    assert list(made[0].changes) == ["made"]


def test_a_command_may_name_the_images_own_programs_and_files(project, image_base):
    write(project.folder, FILES)
    users = "from the image\nroot\nagent"
    arm = {"command": "only-in-image; cut -d: -f1 /etc/passwd"}
    project.suite(arms={"a": arm}, tasks=[asking("t", users, image={"build": "env"})])
    assert project.run()["cells"][0]["outcome"] == "success"
    assert "images: they can run" in " ".join(project.cli("doctor").stdout.split())
    project.suite(arms={"a": arm}, tasks=[asking("t", users)])
    with pytest.raises(fairtrial.InputError, match="'only-in-image' is not on PATH"):
        project.run()


def play(request):
    if "Make slugs." not in request.text:
        return RunShell("true")
    is_codex = request.path.endswith("/responses")
    return RunShell("cat ~/.agents/skills/slugs/SKILL.md") if is_codex else LoadSkill("slugs")


MODELS = {
    "claude-code": "claude-sonnet-5-5",
    "codex": "gpt-5",
    "opencode": "anthropic/claude-sonnet-5-5",
    "gemini": "gemini-3.8-flash",
}


@pytest.mark.parametrize("agent", os.environ.get("AGENTS_IN_IMAGES", "claude-code").split())
def test_an_agent_works_with_the_images_tools_and_only_its_own_skills(
    attempts, agents_on_path, agent
):
    work = RunShell(f"({TOOLS}; id -u; {SEARCH}) > /app/seen; echo x > /etc/set")
    with ScriptedServer(play, work, Say("yes")) as server:
        arm = {"agent": agent, "model": MODELS[agent], "base_url": f"{server.url}/v1"}
        skips = {"args": ["--dangerously-skip-permissions"]} if agent == "claude-code" else {}
        raw, skilled = attempts({"raw": arm | skips, "skill": arm | {"skill": "env/skills/slugs"}})
    assert raw.changes["seen"].text == "from the image\nnone of ours\n0\n"
    assert "/root/.codex/skills/slugs/SKILL.md" in skilled.changes["seen"].text
    assert skilled.transcript.skills_loaded == ("slugs",), skilled.transcript.events
    assert not raw.transcript.skills_loaded
    for attempt in (raw, skilled):
        assert (attempt.reply, list(attempt.changes)) == ("yes", ["seen"])
        assert list(attempt.traces.layer) == ["/etc/set"], " ".join(attempt.traces.layer)
        assert attempt.usage.input_tokens


def test_an_ordinary_user_builds_an_image_and_runs_arms_as_its_users(
    project, image_storage, agents_on_path
):
    owned = "COPY --chown=agent skills /home/agent/.claude/skills\nRUN chmod 700 /home/agent\n"
    write(project.folder, FILES | {"env/Dockerfile": DOCKERFILE + owned})
    write(project.folder, {"second/Dockerfile": "FROM localhost/tiny\nUSER agent\nWORKDIR /tmp\n"})
    work = "id -u > who; (only-in-image; ls /home/agent/.claude/skills) >> who 2> /dev/null; true"
    wanted = {"root": "0 from the image other", "agent": "1000"}
    tasks = [
        {
            "id": user,
            "prompt": "Say who you are.",
            "image": {"build": folder},
            "checks": [{"type": "command", "run": f'[ "$(xargs < who)" = "{wanted[user]}" ]'}],
        }
        for user, folder in (("root", "env"), ("agent", "second"))
    ]
    base = shlex.join(build_command(write_base(project.folder / "base")))
    env = storage_env(project.folder / "images") | {"ANTHROPIC_API_KEY": "dummy-key-for-tests"}
    with ScriptedServer(RunShell(work), Say("Done.")) as server:
        arms = {
            "command": {"command": work},
            "skill": {"command": work, "skill": "env/skills/slugs"},
            "agent": {"agent": "claude-code", "model": "claude-sonnet-5-5", "base_url": server.url},
        }
        project.suite(arms=arms, tasks=tasks)
        line = f"{base} >&2; {shlex.join(FAIRTRIAL)} run --format json"
        line = f"trap 'buildah unshare rm -rf images/graphroot images/cache' EXIT; {line}"
        cells = json.loads(run_as_ordinary_user(project.folder, line, env))["cells"]
    wrong = [(c["arm"], c["task"], c["outcome"]) for c in cells if c["outcome"] != "success"]
    assert len(cells) == 6 and wrong == [("skill", "root", "partial")], cells
