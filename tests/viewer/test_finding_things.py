"""Whether a reader of the viewer can get from a figure to the attempts behind it."""

import re

import pytest
from playwright.sync_api import expect

from fairtrial.viewer.server import serving
from tests.support.awkward_runs import four_arms
from tests.support.browser import chromium, overflows
from tests.support.projects import Project

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("arms"))
    four_arms(project)
    with serving(project.folder) as address, chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 390, "height": 720}), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page, f"{address}runs/1/"
        assert not errors


def rows(page):
    return page.locator("#listed tbody th")


def test_the_first_screen_says_what_is_next_and_its_counts_list_their_attempts(served):
    page, run = served
    page.goto(run)
    expect(page.locator("#next")).to_be_in_viewport(ratio=1)
    expect(page.locator("#next")).to_contain_text(re.compile("see why.*worse on 2.*By score", re.S))
    assert not overflows(page)
    page.get_by_role("link", name="7 wrong", exact=True).click()
    expect(rows(page)).to_have_text(["t7"] * 3 + ["t61"] * 3 + ["t119"])


def test_a_disagreement_shows_and_next_keeps_the_chosen_arm(served):
    page, run = served
    page.goto(f"{run}attempts?only=disagree&q=t11")
    page.locator("#listed tr", has_text=re.compile(r"t118\s+last")).first.locator("a").click()
    panes = page.locator(".v-pane h2")
    expect(panes).to_contain_text(["correct", "wrong", "raw"])
    expect(page.locator(".v-siblings b")).to_have_text(["raw", "guided", "third", "last"])
    expect(page.locator(".v-siblings b").last).to_be_in_viewport()
    page.get_by_role("link", name="third, repeat 0: correct").click()
    for button, task in (("next", "t119"), ("prev", "t118"), ("prev", "t117")):
        page.click(f"[rel={button}]")
        expect(page.locator("h1")).to_have_text(task)
        expect(panes).to_contain_text(["third", "wrong"])
    assert not re.search(r"partial|attempt \d", page.inner_text("main"))


def test_a_search_leads_to_the_word_and_our_own_words_do_not_match(served):
    page, run = served
    page.goto(f"{run}attempts?of=last&q=treasure+buried")
    expect(rows(page)).to_have_text(["t118"])
    rows(page).locator("a").click()
    expect(page.locator("mark").first).to_be_in_viewport()
    page.goto(f"{run}attempts?of=last&only=wrong&q=Reply")
    expect(page.locator("#listed .v-pager")).to_contain_text("Searched 4 of 4")
    expect(rows(page)).to_have_count(0)


def test_the_controls_stay_put_and_every_row_prints(served):
    page, run = served
    page.goto(run)
    page.evaluate("document.querySelector('.v-filters').scrollIntoView()")
    before = page.locator(".v-filters").bounding_box()
    page.select_option("[name=of]", "last")
    page.select_option("[name=only]", "wrong")
    expect(rows(page)).to_have_count(4)
    assert page.locator(".v-filters").bounding_box() == before
    page.select_option("[name=only]", "correct")
    expect(rows(page)).to_have_count(50)
    page.emulate_media(media="print")
    expect(rows(page)).to_have_count(356)
    page.emulate_media(media="screen")
    expect(rows(page)).to_have_count(50)
    page.go_back()
    expect(rows(page)).to_have_count(4)
    expect(page.locator("[name=only]")).to_have_value("wrong")
