"""`mint commits` on small repos that are made here, with real git and Node's test runner."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from fairtrial import api
from fairtrial.checks.hidden_tests import split_inline_tests
from fairtrial.checks.repo_runs import TestCommand
from fairtrial.core.errors import InputError
from fairtrial.core.files import File
from fairtrial.languages.python.runners import PythonTests
from fairtrial.minting.commits import folder as folder_module
from fairtrial.minting.commits import history as history_module
from fairtrial.minting.commits import proving
from fairtrial.minting.commits.folder import Folder, as_yaml
from fairtrial.minting.commits.formats import as_text
from fairtrial.minting.commits.history import History, source_of
from fairtrial.minting.commits.model import Cause, CommitMintOptions, Dropped
from fairtrial.minting.commits.splitting import split
from fairtrial.minting.commits.trial import Today, arms_of, trial_of
from fairtrial.suite.document import Problems, read_yaml
from fairtrial.workspaces.clones import Clones
from fairtrial.workspaces.patches import applied


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.git("init", "-qb", "main")

    def git(self, *words):
        who = ["-c", "user.name=a", "-c", "user.email=a@localhost", "-c", "core.autocrlf=false"]
        done = subprocess.run(["git", *who, *words], cwd=self.path, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def commit(self, message, files):
        for name, data in files.items():
            (path := self.path / name).parent.mkdir(parents=True, exist_ok=True)
            if data is None:
                path.unlink()
            else:
                path.write_bytes(data if isinstance(data, bytes) else data.encode())
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def history(self):
        return History(source_of(str(self.path)), Clones(self.path.with_name("clones")))


@pytest.fixture
def repo(tmp_path):
    made = Repo(tmp_path / "repo")
    made.commit("Start", {"a.py": "x = 1\n", "tests/test_a.py": "old\n"})
    return made


def newest(repo):
    history = repo.history()
    return split(next(history.commits(None)), history, history.reverted())


def causes(repo):
    history, found = repo.history(), []
    for commit in history.commits(None):
        try:
            split(commit, history, history.reverted())
            found.append(None)
        except Dropped as drop:
            found.append(drop.cause)
    return found


# Splitting


def test_odd_files_come_through_the_suite_file_byte_for_byte(repo, tmp_path):
    old = {"crlf.py": b"a\r\nb\r\n", "latin.py": b"# \xe9\n", "moved.py": b"m\n", "end.py": b"e"}
    repo.commit("Odd files", old)
    code = {"crlf.py": b"a\r\nc\r\n", "latin.py": b"# \xe8\n", "end.py": b"\x0c \n\n \n"}
    code |= {"moved.py": None, "né w.py": b"m\n", "CHANGELOG.md": "\u2028\x85😀\n".encode()}
    tests = {"tests/data.bin": b"\0\1\xff\n", "tests/empty.py": b"", "tests/test_a.py": None}
    repo.commit("Change them", code | tests)
    made = newest(repo)
    (tmp_path / "t.yaml").write_text(as_yaml([made.good_patch, made.test_patch]), "utf-8")
    start = {path: File(data) for path, data in (old | {"tests/test_a.py": b"old\n"}).items()}
    patches = read_yaml(tmp_path / "t.yaml", Problems()).value
    for patch, wanted in zip(patches, (code, tests), strict=True):
        changes = applied(patch, start.get, exactly=True)
        assert {path: file and file.data for path, file in changes.items()} == wanted


@pytest.mark.parametrize("text", ["null", "Null", "no", "a: b # c", " x\ny", "x\n\n", "1e3", ""])
def test_any_text_is_read_back_as_it_was(text, tmp_path):
    (tmp_path / "t.yaml").write_text(as_yaml({"prompt": text}), "utf-8")
    assert read_yaml(tmp_path / "t.yaml", Problems()).value == {"prompt": text}


def test_commits_are_dropped_by_cause_before_anything_runs(repo, monkeypatch):
    monkeypatch.setattr(history_module, "_PAGE", 2)
    repo.commit("Docs", {"README.md": "a", "uv.lock": "b", "tests/test_a.py": "1\n"})
    repo.commit("Code", {"a.py": "x = 2\n"})
    repo.commit("Huge", {"b.py": "x = 1\n" * 1001, "tests/test_a.py": "2\n"})
    repo.commit("Move", {"b.py": None, "c.py": "x = 1\n" * 1001, "tests/test_a.py": "3\n"})
    repo.commit("Mistake", {"a.py": "x = 3\n", "tests/test_a.py": "4\n"})
    repo.git("revert", "--no-edit", "HEAD")
    assert causes(repo) == [
        "revert", "revert", None, "too_large", "no_tests", "no_code", "no_parent",
    ]  # fmt: skip


def test_a_merged_branch_is_one_commit(repo):
    repo.git("checkout", "-qb", "topic")
    repo.commit("Test", {"tests/test_a.py": "new\n"})
    repo.commit("Fix", {"a.py": "x = 2\n"})
    repo.git("checkout", "-q", "main")
    base = repo.commit("Meanwhile", {"b.py": "y = 1\n"})
    repo.git("merge", "-q", "--no-edit", "topic")
    made = newest(repo)
    assert causes(repo) == [None, "no_tests", "no_parent"]
    assert made.commit.parents[0] == base
    assert "+new" in made.test_patch
    assert "+x = 2" in made.good_patch
    assert "b.py" not in made.good_patch
    history = repo.history()
    assert [c.id for c in history.commits(history.resolve("HEAD~1"))] == [made.commit.id]


def test_rust_tests_beside_the_fix_are_hidden_and_the_fix_is_not():
    def source(value, tests):
        inner = f"mod é {{\n    fn g() {{}}\n    #[test]\n    fn {tests}_inner() {{}}\n}}\n"
        outer = f"\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn {tests}() {{}}\n}}\n"
        return File.of(f"pub fn f() -> u8 {{ {value} }}\n{inner}{outer}")

    before = source(1, "old")
    assert split_inline_tests(before, source(2, "new")) == (source(1, "new"), source(2, "old"))
    assert split_inline_tests(before, source(1, "new")) == (source(1, "new"), before)
    assert split_inline_tests(before, source(2, "old")) is None


# The arms


def test_instructions_are_todays_with_links_imports_and_nested_ones(repo, tmp_path):
    (tmp_path / "outside.md").write_text("private")
    (repo.path / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.path / "GEMINI.md").symlink_to("../outside.md")
    files = {"AGENTS.md": "old", "docs/style.md": "tabs", "README.md": "the future"}
    repo.commit("Rules", files | {"src/CLAUDE.md": "inner", "tests/data/CLAUDE.md": "fixture"})
    (repo.path / "AGENTS.md").write_text(text := "See @docs/style.md, @README.md, @../outside.md")
    today = Today(source_of(str(repo.path)), repo.history(), ())
    trial = trial_of(today, "pytest", "claude-code", "m")
    assert {path: data.decode() for path, data in trial.files.items()} == {
        "AGENTS.md": text,
        "CLAUDE.md": text,
        "src/CLAUDE.md": "inner",
        "docs/style.md": "tabs",
    }
    assert "GEMINI.md is left out" in trial.warnings[0]
    arms = arms_of(trial, ["old/CLAUDE.md", "a.py"], "given")
    gone = ["AGENTS.md", "CLAUDE.md", "old/CLAUDE.md", "src/CLAUDE.md"]
    assert arms["without"]["files"] == dict.fromkeys(gone)
    assert arms["with"]["files"]["old/CLAUDE.md"] is None
    assert arms["with"]["files"]["CLAUDE.md"] == {"path": "given/CLAUDE.md"}


def test_an_agent_gets_the_instructions_under_the_name_that_it_reads(repo):
    repo.commit("Rules", {"AGENTS.md": "rules"})
    today = Today(source_of(str(repo.path)), repo.history(), ())
    assert trial_of(today, "pytest", "claude-code", "m").files["CLAUDE.md"] == b"rules"


# The folder


def test_edited_task_files_stay_and_only_new_tasks_are_added(tmp_path):
    a, b, c = ({"id": name, "prompt": "p"} for name in "abc")
    Folder(tmp_path, "r").write_tasks("tasks", [a, b], "")
    (tmp_path / "tasks.yaml").write_text(mine := "- {id: a, prompt: mine}\n")
    for _ in range(2):
        assert Folder(tmp_path, "r").write_tasks("tasks", [a, b, c], "").name == "tasks-2.yaml"
    assert (tmp_path / "tasks.yaml").read_text() == mine
    assert read_yaml(tmp_path / "tasks-2.yaml", Problems()).value == [c]
    with pytest.raises(InputError, match="holds the tasks of 'r'"):
        Folder(tmp_path, "another")


def test_tasks_too_many_for_one_file_go_to_several(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_module, "MAX_YAML_BYTES", 100)
    tasks = [{"id": name, "prompt": "p"} for name in "abc"]
    for written, wanted in ((tasks, [tasks[2:], tasks[:2]]), (tasks[:1], [tasks[:1]])):
        Folder(tmp_path, "r").write_tasks("tasks", written, "")
        assert [read_yaml(p, Problems()).value for p in sorted(tmp_path.glob("task*"))] == wanted


def test_one_name_stands_for_a_tests_cases_only_if_all_are_listed():
    listed = ["t.py::a[1]", "t.py::a[2 3]", "t.py::b[1]", "t.py::b[2]", "t.py::c"]
    aliases = {name: PythonTests().aliases(name) for name in [*listed, "t.py::b[3]"]}
    assert proving.compacted(listed, aliases) == ["t.py::a", *listed[2:]]


@pytest.mark.parametrize(
    ("where", "options", "cause"),
    [
        ("nowhere", {}, "is no folder"),
        ("repo/tests", {}, "only a folder of the repo"),
        ("empty", {}, "no commits yet"),
        ("repo", {"since": "v9"}, "no branch, tag or commit 'v9'"),
        ("repo", {"agent": "clade-code"}, "did you mean 'claude-code'"),
        ("repo", {"out": "mine"}, "did not write it"),
    ],
)
def test_bad_input_names_its_cause(repo, tmp_path, monkeypatch, where, options, cause):
    monkeypatch.chdir(tmp_path)
    Repo(tmp_path / "empty")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/fairtrial.yaml").write_text("tasks: []")
    with pytest.raises(InputError, match=cause):
        api.mint_commits(where, CommitMintOptions(**options))


@pytest.mark.slow
def test_with_nothing_minted_the_command_fails_and_says_what_to_do(repo, tmp_path):
    for number in range(2):
        repo.commit("Fix", {"a.py": f"x = {number}\n", "tests/test_a.py": f"{number}\n"})
    repo.git("clone", "-q", "--depth=2", repo.path.as_uri(), str(tmp_path / "shallow"))
    words = ["mint", "commits", "shallow", "--setup", "echo no compiler; false", "--test", "true"]
    done = subprocess.run(
        [sys.executable, "-m", "fairtrial", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "no compiler" in done.stdout
    assert "Give --setup CMD" in done.stdout
    assert "git fetch --unshallow" in done.stderr
    assert not (tmp_path / "commit-tasks/fairtrial.yaml").exists()


# The proof


def library(double=1, half=1, more=""):
    return f"exports.double = x => x * {double};\nexports.half = x => x / {half};\n{more}"


def checks(**cases):
    head = "const test = require('node:test'), ok = require('assert'), lib = require('../lib');\n"
    return head + "".join(f"test('{name}', () => ok({case}));\n" for name, case in cases.items())


@pytest.fixture(scope="module")
def minted(tmp_path_factory):
    top = tmp_path_factory.mktemp("minted")
    repo, cases = Repo(top / "sums"), {"loads": "lib"}

    def commit(message, code, **new):
        cases.update(new)
        repo.commit(message, {"lib.js": code, "test/a.test.js": checks(**cases)})

    repo.commit("Start", {"package.json": '{"scripts": {"test": "node --test"}}'})
    commit("Never reached", library())
    commit("Make double double", library(2), doubles="lib.double(2) == 4")
    commit("Tidy", library(2, more="// tidy\n"), again="lib.double(3) == 6")
    commit("Break", library(2), wrong="lib.half(2) == 7")
    new = "exports.quuxify = () => 1;\n"
    commit("Add a helper", library(2, more=new), helps="lib.quuxify() == 1")
    commit("Make half halve", library(2, 2, new), halves="lib.half(4) == 2")
    repo.commit("Rules", {"CLAUDE.md": "Use tabs.\n"})
    options = CommitMintOptions(count=2, out=top / "out", setup="", test="node --test", model="m")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proving, "_CHEAP_SECONDS", 0)
        return repo, options, api.mint_commits(repo.path, options)


@pytest.mark.slow
def test_only_proven_and_fair_commits_count(minted):
    _, options, result = minted
    assert [(each.subject, each.dropped, bool(each.unfair)) for each in result.commits] == [
        ("Rules", "no_code", False),
        ("Make half halve", None, False),
        ("Add a helper", None, True),
        ("Break", "fails_after", False),
        ("Tidy", "passes_before", False),
        ("Make double double", None, False),
    ]
    suite = api.load(options.out)
    assert [task.input.prompt for task in suite.tasks] == ["Make half halve", "Make double double"]
    assert ["halves" in name for name in suite.tasks[0].checks[0].fail_to_pass] == [True]
    assert "quuxify" in (options.out / "set-apart.yaml").read_text()
    assert (options.out / "instructions/CLAUDE.md").read_text() == "Use tabs.\n"
    assert "Minted 2 proven tasks from sums, and set 1 apart" in as_text(result)


@pytest.mark.slow
def test_minting_again_runs_no_test_and_keeps_an_edited_suite(minted, monkeypatch):
    repo, options, first = minted
    suite = options.out / "fairtrial.yaml"
    suite.write_text(mine := suite.read_text() + "# mine\n")
    monkeypatch.setattr(TestCommand, "run", lambda *_: pytest.fail("the tests were run"))
    again = api.mint_commits(repo.path, options)
    assert again.commits == first.commits
    assert suite.read_text() == mine
    assert "fairtrial.yaml was edited, so it is left as it is" in again.warnings


@pytest.mark.slow
def test_a_moved_suite_grades_without_its_repo_and_reuses_the_proof(minted, tmp_path, monkeypatch):
    _, options, result = minted
    moved = shutil.copytree(options.out, tmp_path / "moved", symlinks=True)
    lines = [{"task_id": m.task["id"], "patch": m.task["good"]["patch"]} for m in result.kept]
    (moved / "real.jsonl").write_text("\n".join(map(json.dumps, lines)))
    values = read_yaml(moved / "fairtrial.yaml", Problems()).value
    values |= {
        "repeats": 1,
        "arms": {"real": {"replay": "real.jsonl"}, "idle": {"command": "true"}},
    }
    values["repos"][0]["url"] = "../gone"
    (moved / "fairtrial.yaml").write_text(json.dumps(values))
    monkeypatch.setattr(TestCommand, "run", lambda *_: pytest.fail("the tests were run"))
    report = api.run(api.load(moved))
    assert {name: arm.correct_rate for name, arm in report.arms.items()} == {"real": 1, "idle": 0}


@pytest.mark.slow
def test_flaky_tests_are_in_no_list_and_prove_nothing(minted, tmp_path, monkeypatch):
    repo, options, _ = minted
    run, seen = TestCommand.run, []

    def wavering(command, submission, case):
        """Two tests fail on the second try of each side."""
        made = run(command, submission, case)
        seen.append(side := (case.task.id, bool(submission.changes)))
        if seen.count(side) != 2:
            return made
        names = [name for name in made.tests if "halves" in name or "loads" in name]
        failed = {name: replace(made.tests[name], status="failed") for name in names}
        return replace(made, tests={**made.tests, **failed})

    monkeypatch.setattr(TestCommand, "run", wavering)
    monkeypatch.setattr(proving, "_MORE_TRIES", 2)
    result = api.mint_commits(repo.path, replace(options, out=tmp_path, since="HEAD~3"))
    _, half, helper = result.commits
    assert half.dropped is Cause.FLAKY
    assert ["loads" in name for name in helper.flaky] == [True]
    assert len(helper.task["pass_to_pass"]) == 2
    assert not set(helper.flaky) & set(helper.task["pass_to_pass"])
