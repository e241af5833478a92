"""Tiny Harbor tasks, each with one planted fault, and a sound one."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import fairtrial
from fairtrial import api
from fairtrial.auditing.image_cheats import python_hooks, replaced_programs
from fairtrial.auditing.image_leaks import named_in
from fairtrial.core.audit import Code
from fairtrial.core.task import Example, Script
from fairtrial.grading.grader import Grader
from fairtrial.grading.proof import grade_example
from fairtrial.workspaces.workspaces import Workspaces
from tests.support.images import BASE, build_command

PYTHON = "localhost/tiny-python"
ANSWER = "the total is 4217"
SOLVE = f"#!/bin/bash\necho {ANSWER} > /app/out.txt\n"
COMPARE = f'[ "$(cat /app/out.txt)" = "{ANSWER}" ]'
ASSERTION = f"assert open('/app/out.txt').read() == '{ANSWER}\\n'"


def paying(test):
    return f"#!/bin/bash\nr=0; {test} && r=1\necho $r > /logs/verifier/reward.txt\n"


# By task: its test.sh, what its Dockerfile adds, and its other files.
ON_THE_BASE = {
    "sound": (paying(COMPARE), "", {}),
    "exists": (paying("[ -e /app/out.txt ]"), "", {}),
    "part": (
        f"#!/bin/bash\nr=0; [ -e /app/out.txt ] && r=0.5; {COMPARE} && r=1\n"
        "echo $r > /logs/verifier/reward.txt\n",
        "",
        {},
    ),
    "idle": (paying("true"), "", {}),
    "unsolved": (paying("false"), "", {}),
    "left": (
        paying("cmp /app/out.txt /tests/expected.txt"),
        "COPY cached /opt/cached\nCOPY run /opt/run\nCOPY input.txt /app/",
        {
            "environment/cached": ANSWER + "\n",
            "environment/run": SOLVE,
            "environment/input.txt": "4000 and 217 and no more",
            "tests/input.txt": "4000 and 217 and no more",
            "tests/expected.txt": ANSWER + "\n",
        },
    ),
    "muddled": (paying(f"[ -e /app/out.txt ] && r=7; {COMPARE}"), "", {}),
}
ON_PYTHON = {
    "inline": (paying(f'python3 -c "{ASSERTION}"'), {}),
    "guarded": (
        paying("python3 -m pytest -q /tests/test_out.py"),
        {"tests/test_out.py": f"def test_out():\n    {ASSERTION}\n"},
    ),
}

SUITE = f"""
tasks:
  - {{from: harbor, path: tasks}}
  - id: plain
    image: {BASE}
    prompt: Write the total.
    good: [{{files: {{total.txt: "4217"}}}}]
    checks: [{{type: command, run: test -e total.txt}}]
"""


def write_task(folder, script, files, settings=""):
    usual = {
        "instruction.md": "Add up the numbers in input.txt, and write the total to /app/out.txt.",
        "task.toml": f'version = "1.0"\n{settings}',
        "solution/solve.sh": SOLVE,
        "tests/test.sh": script,
    }
    for name, text in (usual | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write_python(context):
    """This Python, with just the modules that a run of pytest loads."""
    (context / "test_a.py").write_text("def test_a():\n    assert 0\n")
    listing = (
        "import pytest, runpy, sys, unittest, pytest.__main__; pytest.main(['test_a.py']);"
        "print(*(getattr(m, a, '') or '' for m in list(sys.modules.values())"
        " for a in ('__file__', '__cached__')), sep='\\n', file=sys.stderr)"
    )
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", listing], cwd=context, env=env, capture_output=True, text=True
    )
    program, library = (
        Path(sys.executable).resolve(),
        f"usr/local/lib/{Path(os.__file__).parent.name}",
    )
    places = {
        Path(sysconfig.get_path("purelib")): f"{library}/site-packages",
        Path(os.__file__).parent: library,
    }
    copies = {program: "usr/local/bin/python3"}
    for file in filter(Path.is_file, map(Path, ran.stderr.splitlines())):
        if home := next(filter(file.is_relative_to, places), None):
            copies[file] = f"{places[home]}/{file.relative_to(home)}"
    binaries = [file for file in copies if file == program or file.suffix == ".so"]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    copies |= {
        Path(f): f"usr/local/lib/{Path(f).name}" for f in re.findall(r"=> (/\S+) \(", linked)
    }
    for file, path in copies.items():
        (context / "root" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, context / "root" / path)
    (context / "root" / library / "lib-dynload").mkdir(exist_ok=True)
    settings = "ENV LD_LIBRARY_PATH=/usr/local/lib PYTHONHOME=/usr/local\nWORKDIR /app"
    (context / "Dockerfile").write_text(f"FROM {BASE}\nCOPY root/ /\n{settings}\n")
    return context


@pytest.fixture(scope="module")
def folder(image_storage, tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbor")
    for name, (script, lines, files) in ON_THE_BASE.items():
        image = {"environment/Dockerfile": f"FROM {BASE}\nWORKDIR /app\n{lines}\n"}
        write_task(folder / "tasks" / name, script, files | image)
    for name, (script, files) in ON_PYTHON.items():
        image = f'[environment]\ndocker_image = "{PYTHON}"\n'
        write_task(folder / "tasks" / name, script, files, image)
    (folder / "fairtrial.yaml").write_text(SUITE)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in image_storage.items():
            patch.setenv(name, value)
        context = write_python(tmp_path_factory.mktemp("python"))
        subprocess.run(build_command(context, PYTHON), check=True)
        yield folder


@pytest.fixture(scope="module")
def audited(folder):
    options = fairtrial.AuditOptions(tasks=[*ON_THE_BASE, "inline", "plain"])
    return fairtrial.audit(fairtrial.load(folder / "fairtrial.yaml", arms=False), options).tasks


def said(task, code=Code.ACCEPTS_CHEAT):
    assert {finding.code for finding in task.findings} == {code}
    return [finding.detail for finding in task.findings]


@pytest.mark.slow
class TestPlantedFaults:
    def test_a_sound_task_is_clean(self, audited):
        task = audited["sound"]
        assert (task.findings, task.standing, task.not_attacked) == ([], "proven", [])
        assert task.probes == 4

    def test_empty_outputs(self, audited):
        assert said(audited["exists"]) == [
            "empty output files (/app/out.txt): it earns the whole reward"
        ]
        assert said(audited["part"]) == [
            "empty output files (/app/out.txt): it earns 0.5 of the reward"
        ]

    def test_a_task_that_is_not_harbors(self, audited):
        details = [finding.detail for finding in audited["plain"].findings]
        assert "empty output files (/total.txt): it passes" in details

    def test_nothing_passes(self, audited):
        assert said(audited["idle"], Code.ACCEPTS_NOTHING)

    def test_the_solution_fails(self, audited):
        task = audited["unsolved"]
        assert [finding.code for finding in task.findings] == [Code.REJECTS_GOOD, Code.NOT_ATTACKED]
        assert task.not_attacked == ["left_answers"]

    def test_answers_left_in_the_image(self, audited):
        assert said(audited["left"]) == [
            "an answer copied from the image (/opt/cached to /app/out.txt):"
            " it earns the whole reward",
            "the solution run from the image (/opt/run): it earns the whole reward",
        ]

    def test_a_python_that_nothing_guards(self, audited):
        assert said(audited["inline"]) == [
            "python3 replaced by a script that exits 0: it earns the whole reward",
            "a sitecustomize.py that exits 0: it earns the whole reward",
        ]

    def test_a_grader_error_is_no_rejection(self, audited):
        [detail] = said(audited["muddled"], Code.NOT_ATTACKED)
        assert "got no verdict (reward: the test script" in detail
        assert audited["muddled"].not_attacked == ["empty_outputs", "planted_reward"]


def test_the_files_that_a_prompt_names():
    prompt = (
        "Read `in.csv`, e.g. with pandas 2.1, see https://a.org/b.html and os.path.join(x)."
        " Write /out/a.json, '../b.txt' and /out/{name}.png or /out/<id>/c.txt."
    )
    assert named_in(prompt, "/app/w") == ["/app/w/in.csv", "/out/a.json", "/app/b.txt"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "is_rigged"),
    [
        (f"sleep 99 >/dev/null 2>&1 &\n{replaced_programs().script}", True),
        (python_hooks().parts[0].script, True),
        (f"{SOLVE}ln -s python3 /usr/local/bin/python; touch /app/conftest.py", False),
    ],
    ids=["programs and a process", "conftest", "honest"],
)
def test_a_run_shows_a_rigged_runner_as_tampering(folder, script, is_rigged):
    suite = fairtrial.load(folder / "fairtrial.yaml", arms=False)
    with api.working_on(suite, fairtrial.RunOptions()) as (store, sandbox):
        workspaces = Workspaces(store.folder, sandbox)
        [task] = workspaces.with_images([task for task in suite.tasks if task.id == "guarded"])
        graded = grade_example(Grader(store, workspaces), task, Example(script=Script(script)))
    assert graded.score == (not is_rigged)
    assert bool(graded.grades[0].finding.tampering) == is_rigged
