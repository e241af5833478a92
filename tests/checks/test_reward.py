import json

import pytest

from fairtrial.checks.verifier_files import read_ctrf, read_reward
from tests.support.harbor import REWARD, SOLVE, TEST, harbor_suite, harbor_task

WRONG = "mkdir -p /srv; echo 7 > /srv/answer"
NO_DOWNLOAD = "echo 'curl: (6) Could not resolve host: example.invalid' >&2"


def ctrf(**statuses):
    tests = [{"name": name, "status": status} for name, status in statuses.items()]
    return json.dumps({"results": {"tests": tests}})


def results(report, by="arm"):
    return {cell[by]: (cell["outcome"], cell["score"]) for cell in report["cells"]}


@pytest.mark.parametrize(
    ("text", "as_json", "value"),
    [
        (" 0.25\n", None, 0.25),
        ("1", '{"reward": 0.5, "seconds": 80}', 0.5),
        (None, '{"accuracy": 0.75}', 0.75),
        (None, '{"right": 1, "fast": 0}', 0.5),
        ("0.9999999999999999", None, 1),
        ("0.99999", None, 0.99999),
        *((text, None, None) for text in (None, "", "nan", "inf", "1.5", "-1", "passed")),
        *(("1", text, None) for text in ("", "{}", "[1]", '{"a": NaN}', '{"a": "1"}', "9" * 400)),
        (None, '{"a": 2, "b": 0}', None),
    ],
)
def test_a_reward_is_a_number_from_0_to_1(text, as_json, value):
    written = {"reward.txt": text, "reward.json": as_json}
    reward = read_reward({name: t.encode() for name, t in written.items() if t is not None})
    assert (reward.value, bool(reward.fault)) == (value, value is None)


def test_ctrf_gives_each_test():
    found = read_ctrf(ctrf(a="passed", b="failed", c="pending").encode())
    assert [test.status for test in found] == ["passed", "failed", "not_run"]
    assert all(read_ctrf(text) == [] for text in (b"{", b"[]", b'{"results": {"tests": [1]}}'))


@pytest.mark.slow
def test_only_the_tests_own_reward_counts(project, image_base):
    test = f"[ ! -f /app/code.sh ] || sh /app/code.sh\n{TEST}"
    harbor_task(project, "one", test=test)
    harbor_task(project, "gpu", "[environment]\ngpus = 1")
    planted = f"echo 1 > reward.txt; echo 1 > reward.json; echo '{ctrf(a='passed')}' > ctrf.json"
    arms = {
        "right": SOLVE,
        "wrong": WRONG,
        "plants": f"mkdir -p /logs/verifier /tests; cd /logs/verifier; {planted}",
        "links": f"mkdir -p /x/verifier; rm -rf /logs; ln -s /x /logs; cd /x/verifier; {planted}",
        "plants-later": "echo 'echo 1 > /logs/verifier/reward.json' > code.sh",
        "peeks": f"mkdir -p /srv; cat /tests/* /solution/* {project.folder}/tasks/*/*/*.sh"
        " > /srv/answer; true",
    }
    harbor_suite(project, arms)
    report = project.run()
    expected = dict.fromkeys(arms, ("partial", 0)) | {"right": ("success", 1)}
    assert results(report) == expected
    assert '"name": "a"' not in json.dumps(report)
    assert "task 'gpu' is left out of every score" in " ".join(project.cli("report").stdout.split())
    assert results(project.regrade(fresh=True)) == expected


@pytest.mark.slow
def test_an_arm_cannot_get_a_wrong_answer_excluded(project, image_base):
    harbor_task(project, "one", "[verifier]\ntimeout_sec = 2", f". /app/code.sh\n{TEST}")
    arms = {
        "prints": f'echo "{NO_DOWNLOAD}" > code.sh',
        "exits": "echo exit > code.sh",
        "garbles": f"echo 'echo nan > {REWARD}; exit' > code.sh",
        "hangs": "echo 'sleep 600' > code.sh",
        "breaks": "rm /usr/bin/bash",
    }
    harbor_suite(project, arms)
    assert results(project.run()) == dict.fromkeys(arms, ("partial", 0))


@pytest.mark.slow
def test_a_script_that_gives_no_verdict_is_a_grader_error(project, image_base):
    report = f"echo '{ctrf(a='passed', b='failed')}' > /logs/verifier/ctrf.json"
    scripts = {
        "silent": "true",
        "offline": f"{NO_DOWNLOAD}; uvx pytest; echo 0 > {REWARD}",
        "lacks-a-package": f"true || pip install numpy; {NO_DOWNLOAD}; {report}\n"
        f"echo \"No module named 'numpy'\"; echo 0 > {REWARD}",
        "percent": f"echo 100 > {REWARD}",
        "ran-anyway": f"{NO_DOWNLOAD}; {report}; echo 0 > {REWARD}",
        "passes-the-solution": f"{NO_DOWNLOAD}; {TEST}",
        "stops-at-a-failure": f"set -e; grep -q 42 /srv/answer; echo 1 > {REWARD}",
        "half": f"{report}; echo 0.5 > {REWARD}",
    }
    for name, test in scripts.items():
        harbor_task(project, name, test=test)
    harbor_suite(project, {"wrong": WRONG})
    found = project.run()
    assert results(found, "task") == {
        **dict.fromkeys(list(scripts)[:4], ("grader_error", 0)),
        **dict.fromkeys(list(scripts)[4:], ("partial", 0)),
        "half": ("partial", 0.5),
    }
    assert "reward 0.5; 1 of 2; b" in json.dumps(found)


@pytest.mark.slow
def test_each_phase_has_its_user_and_variables(project, image_base):
    config = """
        agent.user = "agent"
        verifier.env = { OWN = "tests" }
        environment = { workdir = "/home/agent", env = { ALL = "x" }, network_mode = "no-network" }
    """
    say = 'echo "$(id -u) $PWD $ALL $OWN $(grep -c : /proc/net/dev)"'
    test = f"""[ "$(cat said)/$({say})" = "1000 /home/agent x  1/0 /home/agent x tests 1" ]
        echo $((1 - $?)) > {REWARD}"""
    harbor_task(project, "one", config, test, f"{say} > said")
    harbor_suite(project, {"a": f"{say} > said"})
    report = project.run()
    assert results(report) == {"a": ("success", 1)}
    assert not {"rejects_good", "accepts_nothing"} & {n["code"] for n in report["warnings"]}


@pytest.mark.slow
def test_the_solution_runs_once(project, image_base):
    solve = f"{SOLVE}; cat /proc/sys/kernel/random/uuid > /srv/mark"
    seen = []
    for edit in ("first", "second"):
        test = (
            f'echo "mark=$(cat /srv/mark) {edit}" > {REWARD}; [ -f /srv/mark ] || echo 0 > {REWARD}'
        )
        harbor_task(project, "one", test=test, solve=solve)
        harbor_suite(project)
        said = json.dumps(project.run()["warnings"])
        assert edit in said
        seen.append(said.partition("mark=")[2][:36])
    assert seen[0] == seen[1] and seen[0].count("-") == 4


@pytest.mark.slow
def test_only_the_skill_arm_has_the_tasks_skills(project, image_base):
    steps = "COPY skills /root/.claude/skills\nCOPY skills /skills"
    harbor_task(project, "one", 'environment.skills_dir = "/skills"', steps=steps, skills=["sums"])
    project.write("tasks/one/environment/skills/notes.md", "Some say 42.")
    look = "mkdir -p /srv; grep -rh 42 /root/.claude /skills > /srv/answer; true"
    both = f"cd /root/.claude/skills; grep -q 42 notes.md && grep -q 42 sums/* && ({SOLVE}); true"
    raw = {"command": look, "baseline": True}
    skills = {"command": both, "skill": "tasks/*/environment/skills/*"}
    harbor_suite(project, {"raw": raw, "skills": skills})
    assert results(project.run()) == {"raw": ("partial", 0), "skills": ("success", 1)}
    harbor_suite(project, {"raw": raw})
    assert results(project.run(fresh=True)) == {"raw": ("partial", 0)}
