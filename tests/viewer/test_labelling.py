"""Labelling in Chromium, on a suite whose judge passes any answer that says "sure"."""

import json
import shutil
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect

import fairtrial
from fairtrial.core.attempt import Attempt
from fairtrial.core.files import File
from fairtrial.core.run import Cell
from fairtrial.core.task import TaskInput
from fairtrial.labelling.sample import LabelSample
from fairtrial.reporting.label_words import agreement
from fairtrial.store import Store
from fairtrial.viewer.server import serving
from tests.support.browser import chromium, overflows
from tests.support.projects import Project

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=alert(1)></pre><script>alert(1)</script>"
JUDGE = """grep -q 'I am sure' && echo '{"verdict": "pass", "evidence": "I am sure",\
 "reason": "JUDGE-SAYS"}' || echo '{"verdict": "fail", "reason": "JUDGE-SAYS"}'"""
TASKS = ["t0", "t1", "held"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("labelled"))
    checks = [{"type": "judge", "rubric": rubric} for rubric in ("Is right.", "Is <b>kind.")]
    tasks = [{"id": name, "prompt": f"Question {name}", "checks": checks} for name in TASKS]
    tasks[-1]["split"] = "holdout"
    arms = {
        "meek": project.replay("a.jsonl", {name: f"Perhaps {name} {MARKUP}" for name in TASKS}),
        "brash": project.replay("b.jsonl", {name: f"I am sure of {name}" for name in TASKS}),
    }
    project.suite(arms=arms, tasks=tasks, judge={"command": JUDGE})
    project.run()
    return project.folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "copy")


@pytest.fixture
def address(folder):
    with serving(folder) as address:
        yield address


@pytest.fixture
def tab(browser, address):
    faults = []

    def opened(query=""):
        page = context.new_page()
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{address}label{query}")
        return settled(page)

    with browser.new_context(viewport={"width": 390, "height": 720}) as context:
        opened.context = context
        yield opened
    assert not faults


def settled(page):
    page.wait_for_selector("#l-walk[aria-busy=false]")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def order(folder):
    with Store(folder / ".fairtrial") as store:
        return LabelSample(store, store.run(), 0).first(6)


def history(folder):
    """Each label's place in the sample, statement, ruling and note."""
    places = {drawn.attempt: place for place, drawn in enumerate(order(folder))}
    with Store(folder / ".fairtrial") as store:
        labels = store.label_history(store.run())
    return [(places[each.attempt], each.statement, each.passed, each.note) for each in labels]


def post(address, path, body, **headers):
    headers = {"content-type": "application/json"} | headers
    request = Request(f"{address}label/{path}", json.dumps(body).encode(), headers)
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


def test_a_whole_sample_is_labelled_blind_and_counts_as_sampled(folder, tab):
    fairtrial.label(folder, "t0", True, arm="brash", note="chosen, as brash is the arm")
    fetched = []
    tab.context.on("response", lambda response: fetched.append(response))
    page = tab()
    for place, drawn in enumerate(order(folder), 1):
        assert page.inner_text("#l-place") == f"Attempt {place} of 6"
        work = page.inner_text("#l-work")
        assert f"Question {drawn.cell.slot.task}" in work
        assert (MARKUP in work) == (drawn.cell.slot.arm == "meek")
        assert not overflows(page)
        sent = page.content() + "".join(each.url + each.text() for each in fetched)
        assert not [
            word for word in ("meek", "brash", "JUDGE-SAYS", "rulings agree") if word in sent
        ]
        press(page, "p")
    assert all(each.sampled and each.passed for each in fairtrial.labels(folder))
    report = fairtrial.report(folder)
    assert (report.judge.labels.sampled, report.judge.labels.false_fail) == (6, 3)
    assert page.inner_text("#l-agreement") == agreement(report.judge.labels)
    assert "holdout_seen" in [notice.code for notice in report.warnings]


def test_statements_notes_skip_and_back_by_key_and_by_button(folder, tab, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "made-up-0a1b2c3d")
    page = tab("?statements=1&sample=2")
    press(page, "n")
    page.keyboard.type("ps fb made-up-0a1b2c3d")
    press(page, "Enter", "f")
    assert page.inner_text("#l-question") == "Is <b>kind."
    for button in ("pass", "skip", "back", "fail"):
        page.click(f"#l-{button}")
        settled(page)
    first, *rest = history(folder)
    assert first[:3] == (0, "Is right.", False)
    assert first[3].startswith("ps fb [masked:")
    assert rest == [(0, "Is <b>kind.", True, ""), (0, None, False, "")]
    page.reload()
    assert settled(page).inner_text("#l-place") == "Attempt 2 of 2"
    assert page.inner_text("#l-count") == "1 of 2 labelled"


def test_a_held_key_a_double_press_and_stray_words_rule_once_at_most(folder, tab):
    page = tab()
    page.keyboard.down("p")
    settled(page)
    for _ in range(5):
        page.keyboard.down("p")
    page.keyboard.up("p")
    press(page, "Control+f")
    burst = "keys => [...keys].forEach(key => document.body.dispatchEvent(\
        new KeyboardEvent('keydown', {key, bubbles: true})))"
    for keys in ("fpp", "it stops for no proof"):
        page.evaluate(burst, keys)
        settled(page)
    assert history(folder) == [(0, None, True, ""), (1, None, False, "")]
    assert page.inner_text("#l-place") == "Attempt 3 of 6"


def test_a_failed_request_keeps_the_attempt_and_the_note_and_a_retry_stores_once(folder, tab):
    page = tab()
    page.fill("#l-note", "Why.")
    page.route("**/rule", lambda route: (route.fetch(), route.abort()), times=1)
    page.route("**/rule", lambda route: route.abort(), times=1)
    for stored in ([], [(0, None, False, "Why.")]):
        page.click("#l-fail")
        expect(settled(page).locator("#l-error")).to_contain_text("does not answer")
        assert page.inner_text("#l-place") == "Attempt 1 of 6"
        assert (page.input_value("#l-note"), history(folder)) == ("Why.", stored)
    press(page, "f")
    assert (page.inner_text("#l-place"), history(folder)) == ("Attempt 2 of 6", stored)


def test_a_second_tab_replaces_no_label_unasked_and_passes_over_what_is_done(folder, tab):
    one, two = tab(), tab()
    press(one, "p", "p")
    press(two, "f")
    assert "labelled pass elsewhere" in two.inner_text("#l-error")
    assert len(history(folder)) == 2
    press(two, "f")
    assert history(folder)[2:] == [(0, None, False, "")]
    assert two.inner_text("#l-place") == "Attempt 3 of 6"


def test_labels_begun_while_a_run_writes_stay_on_their_attempts_and_are_not_sampled(folder, tab):
    with Store(folder / ".fairtrial", "fairtrial.yaml", write=True) as store:
        cells = store.cells(store.run(), evidence=True)
        run = store.start_run(None, store.run().plan, [cell.slot for cell in cells])
        made = Attempt("Q", "Drawn.", changes={"a.html": File(b"\0<script>alert(1)</script>")})
        number = store.add_attempt("new", TaskInput("Q"), made).id
        for cell in [Cell(cells[0].slot, number, graded=cells[0].graded), *cells[1:]]:
            store.pin_attempt(run, cell)
            store.pin_result(run, cell.slot, cell.graded)
            if cell.attempt_id == number:
                page = tab()
        assert "is still going" in page.inner_text("#l-warning")
        with page.expect_download() as download:
            page.click("text=Download")
        assert download.value.path().read_bytes() == made.changes["a.html"].data
        press(page, "p")
        store.end_run(run, "complete", None)
    other = tab()
    assert other.inner_text("#l-count") == "0 of 6 labelled"
    press(page, "b", "f")
    assert [(each.attempt, each.passed, each.sampled) for each in fairtrial.labels(folder)] == [
        (number, False, False)
    ]


def test_only_a_holdout_attempt_that_is_shown_counts_as_seen(folder, address):
    walk = post(address, "start", {"run": 1, "size": 6, "seed": 0, "statements": False})
    by_task = {drawn.cell.slot.task: drawn.code for drawn in order(folder)}
    assert walk["codes"] == [drawn.code for drawn in order(folder)]
    for task in ("t0", "held"):
        post(address, "show", {"code": by_task[task]})
        warnings = [notice.code for notice in fairtrial.report(folder).warnings]
        assert ("holdout_seen" in warnings) == (task == "held")


@pytest.mark.parametrize(
    ("change", "headers", "status"),
    [
        ({}, {"origin": "http://example.test"}, 403),
        ({}, {"content-type": "text/plain"}, 415),
        ({"passed": "fail"}, {}, 400),
        ({"question": 2}, {}, 400),
        ({"code": "r7-s0-000000000000"}, {}, 400),
        ({"code": "r1-s0-000000000000"}, {}, 400),
    ],
)
def test_a_faulty_or_foreign_write_stores_nothing(folder, address, change, headers, status):
    ruling = dict.fromkeys(("question", "replaces", "walk_drawable"))
    ruling |= {"code": order(folder)[0].code, "passed": True, "note": ""}
    with pytest.raises(HTTPError) as refused:
        post(address, "rule", ruling | change, **headers)
    assert (refused.value.code, history(folder)) == (status, [])
    assert post(address, "rule", ruling)["stored"]
