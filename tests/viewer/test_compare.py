"""Two runs or two arms side by side, on runs that a real arm made with two versions of a skill."""

import shutil
import sqlite3
from contextlib import closing
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from selectolax.lexbor import LexborHTMLParser

import fairtrial
from fairtrial.core.attempt import ArmInfo, Attempt
from fairtrial.core.files import File
from fairtrial.core.run import Cell, Plan, Slot, TaskInfo
from fairtrial.core.task import TaskInput
from fairtrial.reporting import claims
from fairtrial.reporting.layout import points
from fairtrial.reporting.skill_diff import Side, skill_diff
from fairtrial.store import Store
from fairtrial.store.skill_texts import keep_skills
from fairtrial.viewer import compare
from fairtrial.viewer.server import serving
from tests.support.browser import chromium, overflows
from tests.support.projects import Project

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=alert(1)></pre><script>alert(1)</script>"
TASKS = [*(f"t{n}" for n in range(8)), "a&b <i>", "held"]


def run_version(project, advice, right):
    skill = project.folder / "guide"
    skill.mkdir(exist_ok=True)
    (skill / "SKILL.md").write_text(f"---\nname: guide\ndescription: Guides.\n---\n{advice}\n")
    checks = [{"type": "equals", "text": "yes"}]
    tasks = [{"id": name, "prompt": f"Question {name}", "checks": checks} for name in TASKS]
    tasks[-1]["split"] = "holdout"
    arms = {
        "raw": {"command": "echo no", "baseline": True},
        "guided": {
            "command": f"grep -qE '{right}' && echo yes || echo '{MARKUP}'",
            "skill": "guide",
        },
    }
    project.suite(arms=arms, tasks=tasks)
    project.run()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("versions"))
    run_version(project, "Guess.", "t0")
    run_version(project, f"Check your work. {MARKUP}", "t[1-7]|a&b|held")
    return project.folder


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "copy")


@pytest.fixture
def address(folder):
    with serving(folder) as address:
        yield address


def opened(address):
    with build_opener(ProxyHandler({})).open(address) as response:
        return LexborHTMLParser(response.read())


def texts(page, selector):
    return [" ".join(each.text(separator=" ").split()) for each in page.css(selector)]


def figures(pair, plan):
    return [
        f"{points(claim.answer.lift)} {claim.verdict} {claim.span}"
        for claim in claims.shown_claims(pair, plan)
    ]


def drawn(page, number):
    page.strip_tags(["svg"])
    for sign in page.css(".sign"):
        sign.decompose()
    return texts(page, f"#pair-{number} .figure")


def seen(folder):
    with Store(folder / ".fairtrial") as store:
        return {(look.task, look.run) for look in store.exposures() if look.kind == "shown"}


def test_two_runs_have_the_figures_of_a_report_against_the_first(folder, address):
    report = fairtrial.report(folder, against="1")
    for query in ("", "?before=1&after=2"):
        page = opened(f"{address}compare{query}")
        assert "the same attempts" in texts(page, "#pair-1 .c-verdict")[0]
        assert drawn(page, 0) == figures(report.delta.comparisons[1], report.plan)
    assert texts(page, "#pair-0 h3")[0] == "Worse on 1 and better on 9 of 10 shared tasks"
    assert texts(page, ".c-moved a")[0] == "t0"
    assert texts(page, ".v-removed") == ["-Guess."]
    assert texts(page, ".v-added") == [f"+Check your work. {MARKUP}"]
    assert not seen(folder)


def test_two_arms_of_one_run_and_of_two(folder, address):
    report = fairtrial.report(folder)
    page = opened(f"{address}compare?before=2:raw&after=2:guided")
    assert drawn(page, 0) == figures(report.comparisons[0], report.plan)
    assert texts(page, "summary") == ["SKILL.md: new"]
    assert "No report makes" not in page.text()
    page = opened(f"{address}compare?before=1:guided&after=2:raw")
    assert drawn(page, 0)[0].startswith("-10")
    assert "No report makes" in page.text()


def test_a_regrade_has_its_sources_skill_and_an_old_run_says_that_it_has_none(folder, address):
    Project(folder).regrade()
    assert texts(opened(f"{address}compare?before=1&after=3"), ".v-removed") == ["-Guess."]
    with closing(sqlite3.connect(folder / ".fairtrial/store.db")) as db, db:
        db.execute("DELETE FROM memos WHERE key GLOB 'skill text:*'")
    page = opened(f"{address}compare?before=1&after=2")
    assert "store lacks the skill's files" in texts(page, "#pair-0 .c-skill")[0]
    assert not page.css(".v-diff")


def test_a_run_that_is_going_is_given_no_lift(folder, address):
    with Store(folder / ".fairtrial", "fairtrial.yaml", write=True) as store:
        cells = store.cells(store.run(), evidence=True)
        run = store.start_run(None, store.run().plan, [cell.slot for cell in cells])
        for cell in cells:
            store.pin_attempt(run, cell)
            store.pin_result(run, cell.slot, cell.graded)
        page = opened(f"{address}compare?before=1&after=3")
    assert "once the run ends" in texts(page, ".c-verdict")[0]
    assert (len(page.css(".c-moved a")), drawn(page, 0)) == (10, [])


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("compare?after=9", "has no run 9"),
        ("compare?after=x", "a run's number"),
        ("compare?before=1:guide&after=2", "did you mean 'guided'"),
        ("compare/task?task=t9", "has no attempt at 't9'"),
    ],
)
def test_what_names_nothing_is_explained(address, query, cause):
    with pytest.raises(HTTPError) as refused:
        opened(address + query)
    assert cause in LexborHTMLParser(refused.value.read()).text()


def test_an_old_chat_run_is_compared_by_its_system_prompt_and_kept_text_is_masked(tmp_path):
    slot = Slot("t", "a", 0)
    with Store(tmp_path, write=True) as store:
        sides = []
        for text in ("one", "two"):
            arms = {"a": ArmInfo("model", skills=["s"], skill_version=text)}
            run = store.start_run(None, Plan("s", "none", arms, {"t": TaskInfo("t")}), [slot])
            stored = store.add_attempt(text, TaskInput("?"), Attempt("?", system=text))
            store.pin_attempt(run, Cell(slot, stored.id))
            sides.append(Side(run, "a"))
        diff = skill_diff(store, *sides)
        assert "diff of the system prompt" in diff.note
        assert diff.files[0].lines[1:] == ["-one", "+two"]
        store.masker.learn(["made-up-0a1b2c3d"])
        for side, data in zip(sides, (b"\0a", b"\0b"), strict=True):
            files = {"SKILL.md": File(b"made-up-0a1b2c3d" + data[1:]), "logo.png": File(data)}
            keep_skills(store, side.run, "a", {"s": files})
        diff = skill_diff(store, *sides)
    assert [file.path for file in diff.files] == ["SKILL.md", "logo.png"]
    assert "made-up" not in str(diff)


def test_a_globs_skills_are_kept_and_one_that_a_run_left_out_is_not_called_deleted(project):
    tasks = {"from": "skill-evals", "path": "skills/*"}
    project.suite(
        arms={"all": {"command": "echo yes", "skill": "skills/*"}},
        tasks=tasks,
        judge={"command": "echo"},
    )
    evals = '{"evals": [{"id": 1, "prompt": "Say yes.", "expectations": ["Says yes."]}]}'
    for advice, names in (("One.", "ab"), ("Two.", "a")):
        shutil.rmtree(project.folder / "skills", ignore_errors=True)
        for name in names:
            (skill := project.folder / "skills" / name / "evals").mkdir(parents=True)
            (skill.parent / "SKILL.md").write_text(advice)
            (skill / "evals.json").write_text(evals)
        project.run()
    with Store(project.folder / ".fairtrial") as store:
        diff = skill_diff(store, *(Side(run, "all") for run in store.runs()))
    assert [(file.path, file.lines[1:]) for file in diff.files] == [
        ("a/SKILL.md", ["-One.", "+Two."])
    ]
    assert diff.note == "Left out, as only one side was given them: b."


def test_in_a_browser_figures_follow_and_attempts_stand_side_by_side(folder, address, monkeypatch):
    monkeypatch.setattr(compare, "_MOST_AT_ONCE", 0)
    with chromium() as browser:
        page, faults = browser.new_page(), []
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(f"{address}compare")
        page.click("text=a&b <i>")
        before, after = (pane.bounding_box() for pane in page.locator(".v-pane").all())
        assert before["y"] == after["y"]
        assert MARKUP in page.inner_text("#side-1")
        assert page.locator(".v-pane h2 .v-badge").all_inner_texts() == ["✗ wrong", "✓ correct"]
        page.click("[rel=next]")
        page.wait_for_selector("text=This task is held out")
        assert "Question held" not in page.content()
        assert not seen(folder)
        page.click("text=Show the attempts")
        page.wait_for_selector("text=Question held")
        assert seen(folder) == {("held", 1), ("held", 2)}
        page.set_viewport_size({"width": 390, "height": 720})
        assert not overflows(page)
        page.goto(f"{address}compare")
        page.wait_for_selector("text=details shown by view")
        assert not overflows(page)
        assert not faults
