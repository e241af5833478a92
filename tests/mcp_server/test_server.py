"""The official client against the server: over stdio where the process matters, else in memory."""

import json
import shutil
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from fairtrial.mcp_server.server import build_server
from tests.support.projects import asking

AGENT = """case "$(cat)" in
  fix) echo yes > answer;;
  slow) sleep 2; echo yes > answer; echo worth the wait;;
  hang) exec sleep 987.654;;
  *) echo 'out of luck' >&2; exit 3;;
esac"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


pytestmark = pytest.mark.anyio


def matrix(project, prompts, repos=("one",), validation="grep -q yes answer", **settings):
    project.write("repo/answer", "unknown\n")
    git = ["git", "-C", project.folder / "repo", "-c", "user.name=t", "-c", "user.email=t@t.test"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"]):
        subprocess.run([*git, *arguments], check=True)
    checks = [{"type": "command", "run": validation}]
    project.suite(
        repos=[{"id": name, "url": "repo"} for name in repos],
        tasks=[{"id": prompt, "prompt": prompt, "checks": checks} for prompt in prompts],
        arms={"mine": {"command": AGENT}},
        **settings,
    )


def process_in(project):
    command = {"command": sys.executable, "args": ["-m", "fairtrial", "mcp"]}
    return Client(StdioServerParameters(**command, cwd=project.folder))


async def ask(client, tool, *, error=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == error, result.content
    return result.content[0].text


@pytest.fixture
def call(project):
    """Each call goes to a server of its own, so only the store can carry anything over."""

    async def to_new_server(tool, **arguments):
        async with Client(build_server()) as client:
            return await ask(client, tool, working_directory=str(project.folder), **arguments)

    return to_new_server


START = {"manifest_path": "fairtrial.yaml", "name": "first"}


@pytest.mark.slow
async def test_a_whole_campaign_survives_a_restart(project):
    matrix(project, ["fix", "fail"], repos=["one", "two"])
    async with process_in(project) as client:
        opened = await ask(client, "init_matrix", **START)
        assert "Total cells: 4" in opened and "  - two × fail" in opened
        assert "one:fix → success" in await ask(client, "run_cell", repo="one", task="fix")
        failed = await ask(client, "run_cell", repo="one", task="fail")
        assert "exit=3" in failed and "  | out of luck" in failed
        assert "Left for run_cell:\n  - two × f" in await ask(client, "report_matrix")
    async with process_in(project) as client:
        classified = await ask(client, "classify_result", llm_analysis="A success, surely.")
        assert "one:fail → tool_failure" in classified
        assert "already completed" in await ask(client, "run_cell", repo="one", task="fix")
        async with anyio.create_task_group() as group:
            for task in ("fix", "fail"):
                group.start_soon(client.call_tool, "run_cell", {"repo": "two", "task": task})
        report = json.loads(await ask(client, "report_matrix", format="json"))
        assert json.loads(project.cli("report", "--format", "json").stdout) == report
    assert (report["run"]["status"], report["run"]["dispatched"]) == ("complete", 4)
    assert [sorted(cluster["cells"]) for cluster in report["clusters"]] == [
        ["one:fail", "two:fail"]
    ]
    analysed = [(c["outcome"], c["analysis"]) for c in report["cells"] if c.get("analysis")]
    assert analysed == [("tool_failure", "A success, surely.")]


@pytest.mark.parametrize("limit", ["consecutive_failures", "max_cells"])
async def test_limits_count_from_the_start_of_the_campaign(project, call, limit):
    matrix(project, ["a", "b", "fix"], limits={limit: 2})
    await call("init_matrix", **START)
    await call("run_cell", repo="one", task="a")
    assert "a limit is reached" in await call("run_cell", repo="one", task="b")
    assert (await call("run_cell", repo="one", task="fix")).startswith(f"STOPPED: {limit}")
    report = json.loads(await call("report_matrix", format="json"))
    assert (report["run"]["status"], report["arms"]["mine"]["missing"]) == ("stopped", 1)
    await call("init_matrix", **START)
    assert "success" in await call("run_cell", repo="one", task="fix")


async def test_a_campaign_refuses_an_arm_that_was_edited_after_it_began(project, call):
    matrix(project, ["a", "fix"])
    await call("init_matrix", **START)
    await call("run_cell", repo="one", task="a")
    suite = project.folder / "fairtrial.yaml"
    before = suite.read_text()
    suite.write_text(before.replace("out of luck", "no luck"))
    assert "arm 'mine' was changed" in await call("run_cell", repo="one", task="fix", error=True)
    suite.write_text(before)
    assert "success" in await call("run_cell", repo="one", task="fix")


async def test_the_clock_runs_between_calls(project, call):
    matrix(project, ["fix"], limits={"max_duration": 0.2})
    await call("init_matrix", **START)
    await anyio.sleep(0.2)
    assert (await call("run_cell", repo="one", task="fix")).startswith("STOPPED: max_duration")


async def test_a_new_campaign_dispatches_again_unless_told_to_reuse(project, call):
    matrix(project, ["fix"])
    for reuse in (False, False, True):
        await call("init_matrix", **START, reuse=reuse)
        assert ("stored attempt" in await call("run_cell", repo="one", task="fix")) == reuse


async def test_a_campaign_keeps_its_commit_when_the_remote_is_gone(project, call):
    matrix(project, ["fix"])
    await call("init_matrix", **START)
    shutil.rmtree(project.folder / "repo")
    answer = await call("run_cell", repo="one", task="fix")
    assert "success" in answer and "passed before" not in answer


async def test_a_success_that_needed_no_agent_is_flagged(project, call):
    project.write("repo/README", "yes\n")
    matrix(project, ["fix"], validation="grep -q yes README")
    await call("init_matrix", **START)
    assert "passed before the agent came" in await call("run_cell", repo="one", task="fix")


async def test_bad_input_is_a_tool_error_that_says_why(project, call):
    assert "init_matrix first" in await call("run_cell", repo="one", task="fix", error=True)
    assert "init_matrix first" in await call("classify_result", error=True)
    assert "no suite file" in await call("init_matrix", **START, error=True)
    assert not (project.folder / ".fairtrial").exists()
    project.suite(tasks=[asking("t")], arms={"a": {"command": "true"}})
    assert "no repo matrix" in await call("init_matrix", **START, error=True)
    matrix(project, ["fix"])
    await call("init_matrix", **START)
    assert "run_cell first" in await call("classify_result", error=True)
    assert "did you mean 'one'" in await call("run_cell", repo="on", task="fix", error=True)
    assert "did you mean 'fix'" in await call("run_cell", repo="one", task="fi*", error=True)
    assert "format" in await call("report_matrix", format="pdf", error=True)


def hanging():
    found = subprocess.run(["pgrep", "-fx", "sleep 987.654"], capture_output=True, check=False)
    return found.returncode == 0


@pytest.mark.slow
async def test_a_long_cell_sends_progress_and_stop_work_ends_it(project):
    matrix(project, ["hang", "fix"])
    beats = []
    async with process_in(project) as client:
        await ask(client, "init_matrix", **START)
        with anyio.fail_after(120):
            with anyio.CancelScope() as scope:

                async def heard(progress, total, message):
                    beats.append((progress, message))
                    if len(beats) > 1 and hanging():
                        scope.cancel()

                cell = {"repo": "one", "task": "hang"}
                await client.call_tool("run_cell", cell, progress_callback=heard)
            assert hanging()
            assert await ask(client, "stop_work") == "Stopped: one×hang."
            assert "1 cell left" in await ask(client, "run_cell", repo="one", task="fix")
        assert not hanging()
    assert beats[0][0] < beats[1][0] and beats[1][1].startswith("one×hang: ")


async def give_up(client, tool, **arguments):
    """Cancels the call once its work has begun, as a client's timeout does."""
    with anyio.CancelScope() as scope:

        async def heard(progress, total, message):
            if "0 of 1 done" in message:
                scope.cancel()

        await client.call_tool(tool, arguments, progress_callback=heard)
    assert scope.cancelled_caught


@pytest.mark.slow
async def test_a_cell_outlives_its_call_and_the_next_call_finds_it(project):
    matrix(project, ["slow", "fix"], limits={"max_cells": 1})
    async with process_in(project) as client:
        await ask(client, "init_matrix", **START)
        await give_up(client, "run_cell", repo="one", task="slow")
        found = await ask(client, "run_cell", repo="one", task="slow")
        assert await ask(client, "stop_work") == "Nothing was running."
    assert "already completed" in found and "one:slow → success" in found
    assert "  | worth the wait" in found


@pytest.mark.slow
@pytest.mark.parametrize("finished", [False, True])
async def test_a_fresh_run_whose_call_timed_out_is_paid_for_once(project, finished):
    project.suite(tasks=[asking("t")], arms={"mine": {"command": "sleep 2; echo yes"}})
    fresh = {"fresh": True, "format": "json", "working_directory": str(project.folder)}
    async with Client(build_server()) as client:
        await give_up(client, "run_suite", **fresh)
        if finished:  # this call waits for its turn
            await ask(client, "run_suite", dry_run=True, working_directory=str(project.folder))
        found, anew = [json.loads(await ask(client, "run_suite", **fresh)) for _ in range(2)]
    assert found["run"]["status"] == "complete"
    assert (found["run"]["name"][-2:], anew["run"]["name"][-2:]) == ("-1", "-2")


@pytest.mark.slow
async def test_a_whole_run_does_not_take_the_answer_of_a_sample(project):
    project.suite(tasks=[asking("t"), asking("u")], arms={"mine": {"command": "sleep 1; echo yes"}})
    fresh = {"fresh": True, "working_directory": str(project.folder)}
    async with Client(build_server()) as client:
        await give_up(client, "run_suite", sample=1, **fresh)
        assert "2 tasks, 2 dispatched" in " ".join(
            (await ask(client, "run_suite", **fresh)).split()
        )


@pytest.mark.slow
async def test_work_ends_with_the_server(project):
    project.suite(tasks=[asking("t")], arms={"mine": {"command": "sleep 600"}})
    async with Client(build_server()) as client:
        await give_up(client, "run_suite", working_directory=str(project.folder))
    assert (
        json.loads(project.cli("report", "--format", "json").stdout)["run"]["status"]
        == "interrupted"
    )


async def test_any_suite_is_run_audited_and_reported(project, call):
    tasks = [asking("t", good=["yes"], bad=["no"])]
    project.suite(tasks=tasks, arms={"mine": {"command": "echo yes"}})
    assert "mine" in await call("run_suite", dry_run=True)
    ran = json.loads(await call("run_suite", name="once", format="json"))
    assert (ran["arms"]["mine"]["correct"], ran["run"]["dispatched"]) == (1, 1)
    assert json.loads(await call("report_suite", run="once", format="json")) == ran
    project.suite(tasks=[asking("t", good=["no"])])
    audit = json.loads(await call("audit_suite", format="json"))
    assert "rejects_good" in {finding["code"] for finding in audit["findings"]}


async def test_a_gate_says_whether_it_holds(project, call):
    arms = {"raw": {"command": "echo yes", "baseline": True}, "new": {"command": "echo no"}}
    project.suite(tasks=[asking("t")], arms=arms)
    assert "could never" in await call("run_suite", require=["no-harm"], dry_run=True)
    assert (await call("run_suite", require=["no-harm"], margin=5)).startswith("FAILED: --require")
    found = json.loads(await call("report_suite", require=["no-harm"], format="json"))
    assert found["gate"] == {"passed": True, "failures": []}
    assert found["warnings"][0]["code"] == "gate_cannot_fail"
