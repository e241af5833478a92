import csv
import io
import json

from fairtrial.campaigns.tickets import tickets_for
from fairtrial.core.attempt import Attempt
from fairtrial.core.grade import Finding, Grade
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Plan, Run, Slot, TaskInfo
from fairtrial.mcp_server import texts
from fairtrial.reporting.model import Cluster
from fairtrial.reporting.statements import shared_ids, summarise_statements
from fairtrial.skills.improve_search import describe_failure

# It passes "... says WORD." if the reply has that word in capitals.
JUDGE = r"""
import json, re, sys
prompt = sys.stdin.read()
word = re.search(r"says (\w+)\.", prompt)[1].upper()
found = word in prompt
print(json.dumps({"verdict": "pass" if found else "fail", "evidence": word * found}))
"""
MET, MISSED, TELLING = "It says hello.", "It says goodbye.", "It says thanks."
HELD = "It says secretly."


def write(project):
    def task(name, *rubrics, **more):
        checks = [{"type": "judge", "rubric": rubric} for rubric in rubrics]
        return {"id": name, "prompt": f"Greet {name}.", "checks": checks, **more}

    context = "\n\nFor context only, the task's author expects: manners"
    tasks = [task("a", MET, TELLING), task("b", MISSED + context), task("c", HELD, split="holdout")]
    arms = {
        "raw": project.replay("raw.jsonl", dict.fromkeys("abc", "HELLO")),
        "new": project.replay("new.jsonl", dict.fromkeys("abc", "HELLO THANKS")),
    }
    project.suite(arms=arms, tasks=tasks, judge={"command": ["python3", "-c", JUDGE]})


def test_every_format_shows_statements_and_pools_none(project):
    write(project)
    report = project.run()
    assert {check["label"] for cell in report["cells"] for check in cell["checks"]} == {
        *(MET, MISSED, TELLING, "judge")
    }
    listed = [(each["label"], each["every_arm"]) for each in report["statements"]]
    assert listed == [(TELLING, None), (MISSED, "misses"), (MET, "meets")]
    assert list(report["arms"]["raw"]["by_check"]) == ["judge-2"]
    shown = {
        form: project.cli("report", "--format", form).stdout
        for form in ("text", "markdown", "html", "junit", "csv")
    }
    for form, text in shown.items():
        assert all(statement in text for statement in (MET, MISSED, TELLING)), form
        assert HELD not in text, form
    assert "for each check:" not in shown["text"]
    first = next(csv.DictReader(io.StringIO(shown["csv"])))
    assert "check:judge" not in first
    assert first["statements"].startswith(f"met: {MET}\n")
    assert f"Statement: {MISSED}" in project.cli("show", "b").stdout


def cell(task, arm, passed, label=MET, repeat=0):
    grade = Grade("judge", "judge", True, False, 1, Finding(passed, 0, "why"), label=label)
    outcome = {True: Outcome.SUCCESS, False: Outcome.PARTIAL, None: Outcome.GRADER_ERROR}[passed]
    return Cell(Slot(task, arm, repeat), graded=Graded(outcome, 0, "judge: why", "", [grade]))


PLAN = Plan("s", "none", dict.fromkeys("xy"), {"a": TaskInfo("a"), "h": TaskInfo("h", "holdout")})


def test_an_attempt_without_a_ruling_meets_nothing():
    both = [cell("a", "x", True), cell("a", "y", True)]
    assert summarise_statements(both, PLAN)[0].every_arm == "meets"
    silent = Cell(Slot("a", "y", 1), graded=Graded(Outcome.NO_PROGRESS))
    for more in (silent, cell("a", "y", None, repeat=1)):
        (statement,) = summarise_statements([*both, more], PLAN)
        assert (statement.every_arm, str(statement.arms["y"])) == (None, "1/1 (1 unruled)")


def test_statements_whose_words_were_not_kept_are_not_pooled():
    assert shared_ids([cell("a", "x", True, ""), cell("b", "x", True, "")]) == {"judge"}
    assert shared_ids([cell("a", "x", True), cell("b", "x", True)]) == set()


def test_tickets_give_the_statement_unless_it_is_held_out():
    cells = [cell("a", "x", False), cell("h", "x", False, HELD)]
    run = Run(1, "r", "", "complete", None, PLAN)
    (ticket,) = tickets_for(run, [Cluster("partial", "why", ["a@x", "h@x"])], cells)
    assert f"missed: {MET}" in ticket.description
    assert HELD not in ticket.description


def test_the_writer_and_an_agent_get_the_statement(project):
    write(project)
    failed, attempt = cell("a", "x", False), Attempt("Greet a.", "Hi")
    record = json.loads(describe_failure(project.load().tasks[0], attempt, failed.graded))
    assert record["what failed"] == f'judge "{MET}": why'
    assert f"missed: {MET}" in "\n".join(texts._cell_lines(failed, attempt, False))
