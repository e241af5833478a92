"""Recording labels, on a suite whose judge passes any answer that says "sure"."""

import csv
import io
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fairtrial
from fairtrial.cli.commands import build_app
from fairtrial.core.attempt import Attempt
from fairtrial.core.files import File
from fairtrial.core.run import Cell, Slot
from fairtrial.core.task import TaskInput
from fairtrial.core.transcript import Event, Transcript
from fairtrial.labelling.blind import blind_view
from fairtrial.labelling.sample import Drawn
from fairtrial.store import Store, StoredAttempt
from tests.support.projects import Project

JUDGE = """grep -q 'I am sure' && echo '{"verdict": "pass", "evidence": "I am sure"}' \
|| echo '{"verdict": "fail", "reason": "JUDGE-SAYS-NO"}'"""
TASKS = ["t0", "t1", "t2", "held"]


def write_suite(project, rubrics=("Is right.", "Is kind."), prompt="Question"):
    checks = [{"type": "judge", "rubric": rubric} for rubric in rubrics]
    tasks = [{"id": name, "prompt": f"{prompt} {name}", "checks": checks} for name in TASKS]
    tasks[-1]["split"] = "holdout"
    arms = {
        "meek": project.replay("a.jsonl", {name: f"=Perhaps {name}" for name in TASKS}),
        "bold": project.replay("b.jsonl", {name: f"I am sure of {name}" for name in TASKS}),
    }
    project.suite(arms=arms, tasks=tasks, judge={"command": JUDGE})


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("labelled"))
    write_suite(project)
    project.run()
    return project.folder


@pytest.fixture
def project(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "copy"))
    return Project(Path.cwd())


def label(*words, typed=""):
    result = CliRunner().invoke(build_app(["label"]), ["label", *words], input=typed)
    if isinstance(result.exception, fairtrial.FairtrialError):
        raise result.exception
    assert result.exit_code == 0, result.output
    return result.output


def stored():
    """What is in force, by task, arm and statement."""
    with Store(Path(".fairtrial")) as store:
        slots = {cell.attempt_id: cell.slot for cell in store.cells(store.run())}
    return {(*slots[each.attempt][:2], each.statement): each for each in fairtrial.labels()}


def seen():
    return "holdout_seen" in [notice.code for notice in fairtrial.report().warnings]


def test_a_label_outlives_a_regrade_and_follows_its_statements_words(project):
    label("t0", "fail", "--arm", "bold")
    label("t0", "PASS", "--arm", "bold", "--check", "judge-2", "fairtrial.yaml")
    write_suite(project, ("Is kind.", "Is right, really."))
    project.regrade()
    assert {about: each.passed for about, each in stored().items()} == {
        ("t0", "bold", None): False,
        ("t0", "bold", "Is kind."): True,
    }
    assert not any(each.sampled for each in stored().values())


def test_a_later_label_replaces_an_earlier_and_notes_are_masked(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "made-up-0a1b2c3d")
    label("t0", "pass", "--arm", "bold", "--note", "It leaks made-up-0a1b2c3d")
    fairtrial.label(None, "t0", False, arm="bold")
    first, second = csv.DictReader(io.StringIO(label("--list")))
    assert (first["label"], first["replaced"], second["replaced"]) == ("pass", "True", "False")
    assert first["note"].startswith("It leaks [masked:")
    assert [each.passed for each in fairtrial.labels()] == [False]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("t0 pass", "say which arm's attempt at 't0' is meant: meek, bold"),
        ("t0 pass --arm bolt", "did you mean 'bold'"),
        ("t9 pass --arm bold", "has no task 't9'"),
        ("t0 maybe --arm bold", "pass or fail, not 'maybe'"),
        ("t0 pass --arm bold --repeat 1", "no repeat 1: 't0' has only repeat 0"),
        ("t0 pass --arm bold --check judge-9", "has no check 'judge-9'"),
    ],
)
def test_what_names_no_attempt_is_refused(project, words, cause):
    with pytest.raises(fairtrial.InputError, match=cause):
        label(*words.split())
    assert not stored()


def test_a_word_is_no_ruling_in_python(project):
    with pytest.raises(fairtrial.InputError, match="True or False"):
        fairtrial.label(None, "t0", "fail", arm="bold")


def test_the_walk_is_blind_and_goes_on_where_it_stopped(project):
    shown = label(typed="p\ns\nf too vague\nq\n")
    assert "6 of 8 still lack one" in shown
    assert [(e.passed, e.note) for e in stored().values()] == [(True, ""), (False, "too vague")]
    again = label(typed="p\n" * 9)
    assert (
        again.split("===")[2].split("The whole")[0] == shown.split("===")[4].split("The whole")[0]
    )
    assert "Is kind." in shown
    assert not any(word in shown + again for word in ("meek", "bold", "JUDGE-SAYS", "evidence"))
    assert len(stored()) == 8
    assert {(d.run, d.seed, d.drawn_from) for e in stored().values() for d in e.draws} == {
        (1, 0, 8)
    }
    assert seen()


def test_the_walk_leaves_out_a_statement_on_loading_the_skill(project):
    write_suite(project, ("Is right.", "The agent reads SKILL.md"))
    project.regrade()
    shown = label("--statements", "--sample", "1", typed="p\np\n")
    assert "Is right." in shown and "SKILL.md" not in shown and "All 1 of" in shown


def test_the_seed_decides_the_order(project):
    orders = [label("--seed", seed, typed="s\n" * 8) for seed in "001"]
    assert orders[0] == orders[1] != orders[2]


def test_a_piped_line_that_is_no_answer_stops_the_walk(project):
    with pytest.raises(fairtrial.FairtrialError, match="'pas' is not"):
        label(typed="f\npas\np\n")
    assert [each.passed for each in stored().values()] == [False]


def test_a_regrade_asks_for_no_sampled_label_again(project):
    label("--sample", "2", "--statements", typed="p\nf\nf\n" * 2)
    assert sorted(map(str, (about[2] for about in stored()))) == [
        *["Is kind."] * 2,
        *["Is right."] * 2,
        *["None"] * 2,
    ]
    project.regrade()
    assert "All 2 of the sample" in label("--sample", "2", "--statements")
    assert {tuple(d.run for d in each.draws) for each in stored().values()} == {(1, 2)}


def test_the_sample_as_a_table_reads_back_as_sampled(project):
    label("-o", "sample.csv")
    text = Path("sample.csv").read_text("utf-8-sig")
    assert seen() and "bold" not in text and "JUDGE-SAYS" not in text
    rows = list(csv.DictReader(io.StringIO(text)))
    filled = [f"{r['sample']};{'Pass' if 'sure' in r['work'] else 'FAIL'}" for r in rows]
    project.write("filled.csv", "\n".join(["Sample;Label", *reversed(filled), ""]))
    assert "8 labels: 4 pass, 4 fail; 8 randomly sampled" in label("--from", "filled.csv")
    assert all(each.passed == (arm == "bold") for (_, arm, _), each in stored().items())
    with pytest.raises(fairtrial.FairtrialError, match="may hold labels"):
        fairtrial.write_label_sample(None, "filled.csv")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"task,arm,label\nt0,bold,fail\nt1,meek,pass\nt2,meek,\n"),
        (
            "a.csv",
            "My labels\r\n\r\nTask;Arm;Verdict\r\nT0;Bold;No\r\nt1;meek;1\r\n".encode("utf-16"),
        ),
        ("a.md", b"| task | arm | label |\n|--|--|--|\n| t0 | bold | f |\n| t1 | meek | TRUE |\n"),
        (
            "a.jsonl",
            b'{"task": "t0", "arm": "bold", "repeat": 0, "label": false}\n'
            b'{"task": "t1", "arm": "meek", "label": true, "note": null}\n',
        ),
    ],
)
def test_tables_as_people_save_them(project, name, content):
    fairtrial.label_from(None, project.write(name, content))
    assert {about[:2]: each.passed for about, each in stored().items()} == {
        ("t0", "bold"): False,
        ("t1", "meek"): True,
    }


def test_a_faulty_table_records_nothing_and_names_each_line(project):
    rows = "task,arm,label\nt0,bold,pass\nt9,bold,pass\nt1,bold,so-so\nt0,bold,fail\n"
    with pytest.raises(fairtrial.InputError) as raised:
        fairtrial.label_from(None, project.write("a.csv", rows))
    assert [problem.line for problem in raised.value.problems] == [3, 4, 5]
    assert not stored()


def test_the_judges_own_verdicts_are_never_read_as_labels(project):
    table = fairtrial.render(None, fairtrial.report(), "csv")
    with pytest.raises(fairtrial.InputError, match="no column 'label'"):
        fairtrial.label_from(None, project.write("report.csv", table))


def test_labels_are_taken_while_a_run_writes_and_its_first_attempts_are_no_sample(project):
    with Store(Path(".fairtrial"), write=True) as writer:
        label(typed="p\n")
        writer.end_run(writer.run(), "running", None)
        assert "still going" in label(typed="f\n")
        label("-o", "early.csv")
        writer.end_run(writer.run(), "complete", None)
    code = Path("early.csv").read_text("utf-8-sig").splitlines()[1].split(",")[0]
    fairtrial.label_from(None, project.write("a.csv", f"sample,label\n{code},pass\n"))
    assert [each.sampled for each in stored().values()] == [True, False, False]


def test_a_store_of_format_1_takes_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "store/format-1", tmp_path / "a"))
    where = {"store": "store", "run": "replayed"}
    assert fairtrial.labels(**where) == []
    kept = fairtrial.label(None, "add", True, arm="raw", **where)
    assert fairtrial.labels(**where) == [kept]


def test_the_view_hides_the_skill_and_hands_over_documents(tmp_path):
    events = [
        Event("tool_call", tool="Skill", call_id="1", arguments={"skill": "sums"}),
        Event("tool_result", "Launching skill: sums", call_id="1"),
        Event("tool_call", tool="Bash", call_id="2", arguments={"command": "make report"}),
        Event("tool_result", "built \x1b[2J", call_id="2"),
    ]
    attempt = Attempt(
        "The arm's wording",
        "Done.",
        changes={"out/report.docx": File(b"PK\0\xff")},
        transcript=Transcript(events, ["sums"], ["sums"]),
    )
    kept = StoredAttempt(1, "key", "", TaskInput("Report."), attempt)
    view = blind_view(Drawn("code", 1, Cell(Slot("t", "guided", 0))), kept, tmp_path)
    assert view.task == "Report." and "make report" in view.work
    assert "sums" not in view.work and "\x1b" not in view.work
    assert (tmp_path / "code-1-report.docx").read_bytes() == b"PK\0\xff"


def test_the_audit_takes_labels_as_known_answers(project):
    label("t0", "fail", "--arm", "bold")
    label("t1", "pass", "--arm", "meek", "--check", "judge-2")
    label("t2", "pass", "--arm", "bold")
    label("held", "pass", "--arm", "meek")

    def faults():
        audit = fairtrial.audit(project.load())
        found = [f for task in audit.tasks.values() for f in task.findings]
        held = [f for f in found if (f.task, f.code) == ("held", "rejects_good")]
        return {f.task: f for f in found if "labelled" in f.detail or f in held}, audit

    found, audit = faults()
    assert {task: fault.code for task, fault in found.items()} == {
        "t0": "accepts_bad",
        "t1": "rejects_good",
        "held": "rejects_good",
    }
    assert found["t1"].check == "judge-2" and "JUDGE-SAYS" in found["t1"].detail
    assert "JUDGE-SAYS" not in found["held"].detail
    assert audit.tasks["t2"].judge.good_passed == 1
    write_suite(project, prompt="Another question")
    assert faults()[0] == {}
