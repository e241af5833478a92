"""Figures and words of the page that could be read as something else."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from fairtrial import api
from fairtrial.core.attempt import Usage
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Slot
from fairtrial.reporting import html
from fairtrial.reporting.html.links import task_link
from fairtrial.reporting.tallies import Bill
from tests.support.awkward_runs import broken_repo
from tests.support.browser import chromium, visit
from tests.support.matrix import commit
from tests.support.plotted_runs import skill_run
from tests.support.projects import asking
from tests.support.stored_campaigns import campaign


def drawn(project, report=None, **options):
    with api.open_store(project.folder, None) as store:
        return html.render(report or api.report(project.folder), store, **options)


def clusters(text):
    return [
        (each.css_first("h3").text(), "".join(code.text() for code in each.css("code")))
        for each in LexborHTMLParser(text).css(".cluster")
    ]


@pytest.mark.parametrize("nothing", [None, 0.0])
def test_attempts_that_never_ran_do_not_thin_the_cost_of_one(nothing):
    slot = Slot("t", "a", 0)
    ran = Cell(slot, 1, graded=Graded(Outcome.SUCCESS), usage=Usage(cost=0.024))
    never = Cell(slot, 2, graded=Graded(Outcome.SETUP_FAILURE), usage=Usage(cost=nothing))
    assert Bill([ran, never, Cell(slot)] * 5).mean == pytest.approx(0.024)


def test_the_page_gives_that_cost(project):
    skill_run(project, "one", {"raw": "+++++xxxxx"}, {"raw": 0.024}, free="x")
    figures = LexborHTMLParser(drawn(project)).css("#plot-cost td")
    assert figures[2].text() == "$0.0240"


def test_every_entry_of_a_cluster_opens_its_own_attempt(project):
    campaign(project, {f"r{n}:t": "timeout too slow" for n in range(9)}, arms=("a", "b"))
    page = LexborHTMLParser(drawn(project))
    assert page.css_first(".cluster summary").text() == "and 6 more"
    assert sorted(a.attributes["href"] for a in page.css(".cluster a")) == [
        task_link(f"r{n}:t", arm, 0) for n in range(9) for arm in "ab"
    ]


def test_only_the_errors_of_holdout_tasks_are_withheld(project):
    errors = {"a:t": "open", "b:t": "open", "c:t": "open", "d:t": "secret"}
    campaign(project, {task: f"partial {error}-error" for task, error in errors.items()})
    report = api.report(project.folder)
    held = {task: replace(report.plan.tasks[task], split="holdout") for task in ("c:t", "d:t")}
    report = replace(report, plan=replace(report.plan, tasks={**report.plan.tasks, **held}))
    assert clusters(drawn(project, report)) == [
        ("wrong 2 cells", "open-error"),
        ("wrong 2 cells", ""),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("as_command", [False, True])
def test_failures_of_pytest_are_told_apart_by_their_causes(project, as_command):
    report = broken_repo(project, 2, as_command=as_command)
    (many, missing), (one, syntax) = clusters(drawn(project))
    assert (many, one) == ("wrong 2 cells", "wrong 1 cell")
    assert "No module named 'absent'" in missing and "SyntaxError: invalid syntax" in syntax
    assert [cluster["cells"] for cluster in report["clusters"]] == [["lib:m0", "lib:m1"]]


@pytest.mark.slow
def test_an_empty_pass_and_the_step_of_another_arm_are_marked_in_the_table_and_the_attempt(project):
    commit(project, "lib", {"a.txt": "one\n"})
    repos = [{"id": "lib", "url": "lib", "validation_cmd": "true"}]
    tasks = [{"id": "edit", "prompt": "Edit it"}]
    project.suite(arms={"a": {"command": "echo two > a.txt"}}, repos=repos, tasks=tasks)
    project.run()
    passed = project.write("passed.html", drawn(project).encode())
    arms = {"a": {"command": "echo yes"}, "critic": {"command": "echo yes"}}
    steps = [asking("write"), asking("review", arm="critic")]
    project.suite(arms=arms, tasks=[{"id": "notes", "steps": steps}])
    project.run()
    stepped = project.write("stepped.html", drawn(project).encode())
    with chromium() as browser:
        for file, words in ((passed, "passed before the agent"), (stepped, "taken by critic")):
            with visit(browser, file) as page:
                row = page.locator("#x-table tbody tr", has_text=words)
                expect(row).to_have_count(1)
                row.locator("th a").click()
                expect(page.locator(".x-pane header")).to_contain_text(words)
