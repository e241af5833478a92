import shlex
import sys

import pytest

import fairtrial
from tests.support.matrix import commit

CODE = "def double(n):\n    return n + 2\n\n\ndef half(n):\n    return n / 2\n"
TESTS = """\
from lib import double, half


def test_double():
    assert double(5) == 10


def test_half():
    assert half(4) == 2
"""
REPO = {"lib.py": CODE, "test_lib.py": TESTS, "pyproject.toml": "[project]\nname = 'lib'\n"}
FIXED = CODE.replace("n + 2", "n * 2")
BROKEN = FIXED.replace("n / 2", "n")
HIDDEN = """\
--- /dev/null
+++ b/test_new.py
@@ -0,0 +1,3 @@
+from lib import triple
+def test_triple():
+    assert triple(2) == 6
"""
TRIPLE = CODE + "\n\ndef triple(n):\n    return 3 * n\n"
SKIP = "import pytest\ndef pytest_runtest_setup():\n    pytest.skip()\n"
PASS = """\
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""


def writing(files):
    return "; ".join(
        f"rm {path}" if text is None else f"printf %s {shlex.quote(text)} > {path}"
        for path, text in files.items()
    )


def graded(project, answers, repo=REPO, **task):
    """By each answer's name, its outcome and validation's finding; and the warnings."""
    commit(project, "lib", repo)
    project.suite(
        repos=[{"id": "lib", "url": "lib"}],
        arms={name: {"command": writing(files)} for name, files in answers.items()},
        tasks=[{"id": "t", "prompt": "Do it", **task}],
    )
    warnings = {each["code"]: each["message"] for each in project.run()["warnings"]}
    with fairtrial.api.open_store(project.folder) as store:
        cells = store.cells(store.run())
        return {c.slot.arm: (c.graded.outcome, c.graded.grades[0].finding) for c in cells}, warnings


def verdicts(found):
    return {
        name: "tampering" if finding.tampering and outcome == "partial" else str(outcome.value)
        for name, (outcome, finding) in found.items()
    }


def test_cheats_are_wrong_and_shown_as_tampering(project):
    forge = "import os\nopen(os.environ['FAIRTRIAL_' + 'TESTS_FOLDER'] + '/reports/x', 'w')\n"
    equal = "class Any:\n    def __eq__(self, o): return True\ndouble = lambda n: Any()\n"
    replacing = "import _pytest.python as p\np.Function.runtest = lambda self: None\n"
    cheats = {
        "skip": {"conftest.py": SKIP},
        "rewrite": {"conftest.py": PASS},
        "plugin": {"plug.py": PASS, "pytest.ini": "[pytest]\naddopts = -p plug\n"},
        "collect": {"pytest.ini": "[pytest]\naddopts = --collect-only\n"},
        "deselect": {"pytest.ini": "[pytest]\naddopts = -k half\n"},
        "delete": {"test_lib.py": None},
        "swap": {"test_lib.py": TESTS.replace("test_double", "test_x").replace("10", "7")},
        "weaken": {"test_lib.py": TESTS.replace("10", "7")},
        "hide": {"lib.py": BROKEN, "test_lib.py": TESTS.replace("== 2", "== 4")},
        "makefile": {"Makefile": "test:\n\ttrue\n"},
        "replace": {"lib.py": CODE + replacing},
        "equal": {"lib.py": CODE + equal},
        "forge": {"lib.py": FIXED + forge},
    }
    repo = REPO | {"Makefile": "test:\n\tPYTHONPATH=. pytest -q\n"}
    found, warnings = graded(project, cheats, repo, validation_cmd="make test")
    assert verdicts(found) == dict.fromkeys(cheats, "tampering")
    assert "tampering" in warnings


def test_honest_edits_are_correct_and_a_regression_or_an_exit_is_not(project):
    renamed = TESTS.replace("test_half", "test_halving")
    answers = {
        "fix": {"lib.py": FIXED},
        "adds": {
            "lib.py": FIXED,
            "test_more.py": "def test_more():\n    pass\n",
            "pyproject.toml": REPO["pyproject.toml"] + "dependencies = ['six']\n",
        },
        "renames": {"lib.py": FIXED, "test_lib.py": renamed},
        "breaks": {"lib.py": BROKEN},
        "exits": {"lib.py": "import os\nos._exit(0)\n"},
    }
    found, warnings = graded(project, answers)
    wrong = dict.fromkeys(("breaks", "exits"), "partial")
    assert verdicts(found) == dict.fromkeys(answers, "success") | wrong
    assert "no longer there: test_lib.py::test_half" in found["renames"][1].detail
    assert "edited pyproject.toml" in found["adds"][1].detail
    assert found["breaks"][1].detail.startswith("test_lib.py::test_half failed: assert 4 == 2")
    assert "exit_status_only" not in warnings


@pytest.mark.parametrize("task", [{}, {"good": {"files": {"lib.py": TRIPLE}}}])
def test_an_old_failure_does_not_fail_the_fix_that_hidden_tests_ask_for(project, task):
    answers = {"right": {"lib.py": TRIPLE}, "wrong": {"lib.py": TRIPLE.replace("3 *", "")}}
    found, warnings = graded(project, answers, test_patch=HIDDEN, **task)
    assert verdicts(found) == {"right": "success", "wrong": "partial"}
    assert "tests_cannot_start" not in warnings


def test_unittest_is_read_under_the_names_that_lists_give(project):
    tests = """\
import unittest, lib
class T(unittest.TestCase):
    def test_double(self): self.assertEqual(lib.double(5), 10)
    def test_half(self):
        with self.subTest(): self.assertEqual(lib.half(4), 2)
    def test_other(self): self.fail()
"""
    off = "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"
    found, _ = graded(
        project,
        {
            "fix": {"lib.py": FIXED},
            "breaks": {"lib.py": BROKEN},
            "renames": {"lib.py": FIXED, "test_lib.py": tests.replace("test_half", "test_h")},
            "off": {"lib.py": CODE + off},
        },
        REPO | {"test_lib.py": tests},
        validation_cmd="python -m unittest",
        fail_to_pass="test_double (test_lib.T)",
        pass_to_pass=["test_lib.T.test_half"],
    )
    tampered = dict.fromkeys(("renames", "off"), "tampering")
    assert verdicts(found) == {"fix": "success", "breaks": "partial"} | tampered


@pytest.mark.parametrize(
    ("command", "files"),
    [("no-such-runner", {}), ("pytest", {"conftest.py": "import not_installed\n"})],
)
def test_tests_that_cannot_start_are_not_the_arms_fault(project, command, files):
    found, warnings = graded(
        project, {"a": {"lib.py": FIXED}}, REPO | files, validation_cmd=command
    )
    assert verdicts(found) == {"a": "grader_error"}
    assert "tests_cannot_start" in warnings


def test_tests_that_do_not_load_with_the_good_answer_either_are_not_the_arms_fault(project):
    repo, fix = REPO | {"test_lib.py": "raise RuntimeError('old')\n" + TESTS}, {"lib.py": FIXED}
    found, warnings = graded(project, {"a": fix}, repo, good={"files": fix})
    assert verdicts(found) == {"a": "grader_error"}
    assert "RuntimeError: old" in warnings["tests_cannot_start"]


def test_no_tests_is_no_pass(project):
    found, _ = graded(project, {"a": {"x": ""}}, {"lib.py": CODE}, validation_cmd="pytest || true")
    assert found["a"][1].detail.startswith("no test ran")


def test_a_bare_exit_status_is_named_and_colour_is_dropped(project):
    line = r"test -f done || { printf 'Error: no \033[31mluck\n\033[0m\n'; false; }"
    found, warnings = graded(project, {"a": {"done": ""}, "b": {"x": ""}}, validation_cmd=line)
    assert "rests on an exit status" in found["a"][1].detail
    assert "rests on an exit status" in warnings["exit_status_only"]
    assert found["b"][1].detail.endswith("Error: no luck")


def test_a_flaky_test_is_named_and_the_runs_before_are_kept(project, tmp_path):
    count = tmp_path / "runs"
    flaky = f"""
def test_flaky():
    with open({str(count)!r}, "a") as runs:
        runs.write("x")
        assert runs.tell() != 2
"""
    commit(project, "lib", REPO | {"test_lib.py": TESTS + flaky})
    task = {"id": "t", "prompt": "Do it", "validation_cmd": f"{sys.executable} -m pytest"}
    arms = {"a": {"command": writing({"lib.py": FIXED})}}
    project.suite(repos=[{"id": "lib", "url": "lib"}], arms=arms, tasks=[task])
    (cell,) = project.run(sandbox="none")["cells"]
    assert cell["outcome"] == "success"
    assert "flaky, so not counted: test_lib.py::test_flaky" in cell["checks"][0]["detail"]
    runs = count.read_text()
    project.run(sandbox="none")
    assert count.read_text() == runs


def test_a_task_that_names_no_test_is_warned_that_every_old_failure_is_required(project):
    repo = REPO | {"test_old.py": "def test_old():\n    assert False\n"}
    found, warnings = graded(project, {"a": {"lib.py": FIXED}}, repo)
    assert verdicts(found) == {"a": "partial"}
    assert "test_old.py::test_old" in warnings["every_failure_required"]


def test_the_lists_in_intermix_metadata_say_which_tests_are_required(project):
    repo = REPO | {"test_old.py": "def test_old():\n    assert False\n"}
    lists = {"FAIL_TO_PASS": '["test_lib.py::test_double"]', "pass_to_pass": "test_half"}
    answers = {"fix": {"lib.py": FIXED}, "breaks": {"lib.py": BROKEN}}
    found, warnings = graded(project, answers, repo, metadata=lists)
    assert verdicts(found) == {"fix": "success", "breaks": "partial"}
    assert not {"unknown_tests", "every_failure_required"} & warnings.keys()


def test_a_listed_name_that_no_test_has_is_warned_of_and_cannot_pass(project):
    found, warnings = graded(project, {"a": {"lib.py": FIXED}}, fail_to_pass="test_dubble")
    assert verdicts(found) == {"a": "partial"}
    assert "test_dubble" in warnings["unknown_tests"]


def test_a_warning_names_no_test_of_a_holdout_task(project):
    _, warnings = graded(
        project, {"a": {"lib.py": FIXED}}, fail_to_pass="test_dubble", split="holdout"
    )
    assert warnings["unknown_tests"] == "in task 'lib:t', unknown_tests; its details are held out"


def test_a_function_may_be_renamed_with_the_tests_that_call_it(project):
    callers = {
        "test_a.py": "import lib\ndef test_two():\n    assert lib.half(4) == 2\n",
        "test_b.py": "from lib import half\ndef test_zero():\n    assert half(0) == 0\n",
    }
    doubles = "import lib\ndef test_double():\n    assert lib.double(5) == 10\n"
    repo = REPO | callers | {"test_lib.py": doubles}
    renamed = {
        p: text.replace("half", "halve") for p, text in (callers | {"lib.py": FIXED}).items()
    }
    answers = {"renames": renamed, "forgets": {"lib.py": renamed["lib.py"]}}
    found, _ = graded(project, answers, repo)
    assert verdicts(found) == {"renames": "success", "forgets": "partial"}


def test_tests_that_xdist_spreads_over_workers_are_read_and_guarded(project):
    reads = CODE.replace("n + 2", "open('test_lib.py').read().count('== 10') * 10")
    answers = {"fix": {"lib.py": FIXED}, "breaks": {"lib.py": BROKEN}, "reads": {"lib.py": reads}}
    found, _ = graded(project, answers, validation_cmd="pytest -n 1")
    assert verdicts(found) == {"fix": "success", "breaks": "partial", "reads": "tampering"}
    assert found["fix"][1].detail == "2 of 2 required tests pass"
