"""Whether a reader can get from a figure to the attempts behind it, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from fairtrial import api
from tests.support.awkward_runs import FEW_WRONG, four_arms
from tests.support.browser import chromium, overflows, visit
from tests.support.projects import Project

pytestmark = pytest.mark.slow

SMALL_PHONE = {"width": 390, "height": 720}


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("arms"))
    four_arms(project)
    text = api.render(project.folder, api.report(project.folder), "html")
    file = project.write("report.html", text.encode())
    with chromium() as browser, visit(browser, file, viewport=SMALL_PHONE) as page:
        yield page


@pytest.fixture
def page(opened):
    go(opened, "top")
    opened.evaluate("scrollTo(0, 0)")
    return opened


def go(page, address):
    page.evaluate(
        """to => new Promise(done => {
            if (location.hash === `#${to}`) done();
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = to;
        })""",
        address,
    )
    page.wait_for_selector("[aria-busy=true]", state="detached")


def expect_rows(page, *names):
    expect(page.locator("#x-table tbody th a")).to_have_text(list(names))


def panes(page):
    expect(page.locator("#x-dialog")).to_be_visible()
    return [
        (re.split(":", pane.locator("option:checked").first.text_content())[0], verdict)
        for pane in page.locator(".x-pane").all()
        for verdict in [pane.locator("header .x-badge").text_content()[2:]]
    ]


def test_the_first_screen_has_the_next_step_the_regressions_and_the_ranking(page):
    box = page.locator("#next")
    expect(box).to_be_in_viewport(ratio=1)
    expect(box).to_contain_text(re.compile(r"Next, see why: fairtrial show t61 \S+ --arm guided"))
    expect(box).to_contain_text(re.compile(r"By score: 1.\sthird\s1.000 · 2.\slast"))
    ranks = page.locator("#plot-ranking .plot-row > div:first-child")
    expect(ranks).to_have_text(["1. third", "2. last", "3. guided", "4. raw"])
    assert not overflows(page)
    box.get_by_role("link", name="see why").click()
    assert ("guided", "wrong") in panes(page)
    page.click("#x-close")
    box.get_by_role("link", name="worse on 2 tasks").first.click()
    expect_rows(page, "t61", "t119")
    expect(page.locator("#x-table")).to_be_in_viewport()
    page.get_by_role("button", name="Only worse than raw").click()
    expect(page.locator("#x-count")).to_contain_text("120 tasks")


def test_a_count_lists_the_tasks_of_its_own_arm(page):
    page.get_by_role("link", name="7 wrong", exact=True).click()
    expect_rows(page, *FEW_WRONG)
    page.select_option("#x-of", label="last")
    expect_rows(page, "t117", "t118")


def test_a_disagreement_opens_on_attempts_that_disagree_and_next_keeps_the_arms(page):
    go(page, "only=disagree&task=t118")
    assert {("last", "wrong"), ("raw", "correct")} <= set(panes(page))
    for button in page.locator(".x-arms button").all():
        expect(button).to_be_in_viewport(ratio=1)
    expect(page.locator("#x-arm-0 option").last).to_have_text("last: ✓ 2 correct, ✗ 1 wrong")
    page.select_option("#x-arm-0", index=2)
    expect(page).to_have_url(re.compile("arm=third"))
    page.click("#x-next")
    expect(page.locator("#x-task")).to_have_text("t119")
    assert panes(page) == [("third", "correct"), ("guided", "wrong"), ("last", "correct")]
    assert not re.search(r"partial|attempt \d", page.inner_text("#x-attempts"))


@pytest.mark.parametrize(
    ("words", "task", "first"), [("treasure", "t118", "treasure"), ("omega ALPHA", "t117", "alpha")]
)
def test_a_search_leads_to_the_word(page, words, task, first):
    page.fill("#x-search", words)
    expect_rows(page, task)
    page.click("#x-table tbody th a")
    mark = page.locator(".x-pane mark").first
    expect(mark).to_have_text(first)
    expect(mark).to_be_in_viewport()


@pytest.mark.parametrize("heading", ["Reply", "Check", "score", "fairtrial export"])
def test_our_own_words_do_not_match(page, heading):
    page.fill("#x-search", heading)
    expect(page.locator("#x-count")).to_have_text("No task matches.")


def test_the_controls_stay_put_a_closed_task_stays_closed_and_every_row_prints(page):
    page.select_option("#x-of", label="guided")
    page.evaluate("document.querySelector('.x-controls').scrollIntoView()")
    box = page.locator("[value=wrong]")
    before = box.bounding_box()
    box.check()
    expect_rows(page, *FEW_WRONG)
    assert box.bounding_box() == before
    page.locator("#x-table tbody th a").first.click()
    page.click("#x-next")
    page.click("#x-close")
    expect(page).to_have_url(re.compile("only=wrong$"))
    page.go_back()
    expect(box).not_to_be_checked()
    expect(page.locator("#x-dialog")).to_be_hidden()
    rows = page.locator("#x-table tbody tr")
    page.emulate_media(media="print")
    expect(rows).to_have_count(120)
    page.emulate_media(media="screen")
    expect(rows).to_have_count(50)
