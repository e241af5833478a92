import pytest

import fairtrial
from tests.support.chat_server import ChatServer, Reply
from tests.support.projects import asking, outcomes

CODE = {"answer_file": "a.py", "checks": [{"type": "command", "run": "python a.py"}]}


def test_each_way_to_end_has_its_outcome(project):
    scripts = {
        "success": "echo yes",
        "partial": "echo no",
        "no_progress": 'echo "I don\'t know."',
        "tool_failure": "echo yes; exit 3",
        "crash": "echo yes; kill -SEGV $$",
        "timeout": "sleep 600",
    }
    tasks = [asking(name, files={"go.sh": script}) for name, script in scripts.items()]
    tasks[-1]["timeout"] = 1
    tasks.append(asking("setup_failure", setup="echo no such package >&2; exit 1"))
    project.suite(arms={"a": {"command": ". ./go.sh"}}, tasks=tasks)
    report = project.run()
    assert outcomes(report) == {name: name for name in [*scripts, "setup_failure"]}
    assert "no such package" in report["cells"][-1]["detail"]


def test_a_crash_on_a_task_that_wants_no_change_is_not_correct(project):
    task = asking("a", expects="nothing", checks=[{"type": "command", "run": "true"}])
    project.suite(arms={"a": {"command": "kill -9 $$"}, "b": {"command": "true"}}, tasks=[task])
    assert [cell["verdict"] for cell in project.run()["cells"]] == ["failed", "correct"]


def test_files_left_by_setup_are_not_the_arms_work(project):
    task = asking("a", setup="echo 'print(1)' > a.py", **CODE)
    project.suite(arms={"a": {"command": "test -f a.py && echo Done."}}, tasks=[task])
    assert outcomes(project.run()) == {"a": "no_progress"}


def test_a_file_that_the_arm_wrote_beats_code_in_its_reply(project):
    command = "echo 'pass' > a.py; printf '```python\\nraise SystemExit(1)\\n```'"
    project.suite(arms={"a": {"command": command}}, tasks=[asking("a", **CODE)])
    assert outcomes(project.run()) == {"a": "success"}


def test_a_cut_off_reply_is_a_context_limit_only_if_it_does_not_pass(project):
    replies = [Reply(text, cut_off=True) for text in ("yes", "ye")]
    with ChatServer(*replies) as server:
        arm = {"model": "openai/m", "base_url": server.url}
        project.suite(arms={"a": arm}, tasks=[asking("whole"), asking("cut")])
        assert outcomes(project.run(jobs=1)) == {"whole": "success", "cut": "context_limit"}


def test_a_failed_check_outranks_one_that_could_not_run(project):
    project.write("judge.py", "def judge(answer): raise KeyError")
    broken = {"type": "python", "function": "judge.py:judge"}
    tasks = [asking(name) for name in ("right", "wrong")]
    for task in tasks:
        task["checks"].insert(0, broken)
    project.suite(arms={"a": project.replay("r", {"right": "yes", "wrong": "no"})}, tasks=tasks)
    assert outcomes(project.run()) == {"right": "grader_error", "wrong": "partial"}


def test_the_score_is_a_weighted_mean_and_a_failed_gate_zeroes_it(project):
    checks = [
        {"type": "compiles"},
        {"type": "contains", "text": "x =", "weight": 2},
        {"type": "contains", "text": "y =", "required": False},
    ]
    replies = {"a": ["```python\nx = 1\n```", "```python\nx = (\n```"]}
    task = asking("a", answer_file="a.py", checks=checks)
    project.suite(arms={"a": project.replay("r", replies)}, tasks=[task])
    cells = project.run()["cells"]
    assert [(cell["verdict"], cell["score"]) for cell in cells] == [("correct", 0.75), ("wrong", 0)]


def test_a_missing_tool_is_refused_before_any_dispatch(project):
    with ChatServer("yes") as server:
        task = asking("a", checks=[{"type": "command", "run": "no-such-compiler a.x"}])
        project.suite(arms={"a": {"model": "openai/m", "base_url": server.url}}, tasks=[task])
        with pytest.raises(fairtrial.InputError, match="install no-such-compiler"):
            project.run()
        assert not server.requests


def test_an_arm_sees_neither_the_checks_nor_the_store(project):
    project.write("tasks/a.yaml", "{id: a, prompt: p, checks: [{type: equals, text: s3cret}]}")
    project.write("readable.txt", "mounted")
    look = f"cd {project.folder}; cat *.txt *.yaml tasks/* .fairtrial/* 2>/dev/null; true"
    project.suite(arms={"a": {"command": look, "mounts": ["."]}}, tasks=["tasks/*"])
    project.run()
    assert project.export()[0]["response"] == "mounted"


def test_an_arm_does_not_see_the_scripts_that_judge_it(project):
    project.write("judge.py", "def fair(answer):\n    return 'SECRET' not in answer\n")
    project.write("verify.sh", "# SECRET\n! grep -q SECRET $FAIRTRIAL_REPLY_FILE\n")
    project.write("notes.txt", "visible")
    checks = [
        {"type": "python", "function": "judge.py:fair"},
        {"type": "command", "run": ["sh", "verify.sh"]},
        {"type": "contains", "text": "visible"},
    ]
    arm = {"command": f"cat {project.folder}/*.*", "mounts": ["."]}
    project.suite(arms={"a": arm}, tasks=[{"id": "t", "prompt": "p", "checks": checks}])
    assert outcomes(project.run()) == {"t": "success"}


def test_a_program_that_rejects_the_version_flag_is_not_missing(project):
    check = {"type": "command", "run": ["sh", "-c", "true"]}
    project.suite(arms={"a": {"command": "echo x"}}, tasks=[asking("t", checks=[check])])
    assert outcomes(project.run()) == {"t": "success"}
