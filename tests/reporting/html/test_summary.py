"""The top of the page: the answer, and plots whose marks stand where their figures say."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

import fairtrial
from fairtrial import api
from fairtrial.reporting import html
from fairtrial.reporting.headline import headline
from fairtrial.reporting.html.plots import axis_over
from tests.support.browser import PHONE, chromium, overflows, visit
from tests.support.plotted_runs import skill_run
from tests.support.stored_campaigns import campaign

HOSTILE = '"></svg></script><img src=x onerror=alert(1)>\u202e\ud800' + "long" * 30


def drawn(project):
    with api.open_store(project.folder, None) as store:
        return html.render(fairtrial.report(project.folder), store)


def parsed(project):
    return LexborHTMLParser(drawn(project))


def places(page, selector, attribute):
    return [float(mark.attributes[attribute].rstrip("%")) for mark in page.css(selector)]


def plots_in(page):
    return [section.id.removeprefix("plot-") for section in page.css("[id^=plot-]")]


def test_marks_stand_where_their_figures_say(project):
    costs = {"raw": 0.01, "guided": 0.04}
    skill_run(project, "one", {"raw": "++----afxx", "guided": "++++------"}, costs)
    skill_run(project, "two", {"raw": "++----afxx", "guided": "++++++--++"}, costs)
    page, report = parsed(project), fairtrial.report(project.folder)
    assert page.css_first("h1").text() == headline(report).sentence
    assert "2 of 20 attempts left out" in page.css_first(".trust").text()
    assert places(page, "#plot-verdicts .plot-bar rect", "width") == [20, 40, 10, 10, 20, 80, 20]
    assert places(page, "#plot-verdicts .plot-bar rect", "x") == [0, 20, 60, 70, 80, 0, 80]
    assert places(page, "#plot-funnel .fill-correct", "width") == [75, 25, 100, 80]
    assert places(page, "#plot-cost .dot", "cx") == [25, 100]
    assert places(page, "#plot-cost .dot", "cy") == [75, 20]
    assert places(page, "#plot-history-1 .is-correct .dot", "cy") == [60, 20]
    assert places(page, "#plot-tag-1 .dot", "cx") == [25, 80, 25, 80]
    (zero, _), (dot, _) = places(page, ".zero", "x1"), places(page, "#plot-lift .dot", "cx")
    ends = [places(page, "#plot-lift .range", end)[0] for end in ("x1", "x2")]
    lifts = [0.5 * (end - zero) / (dot - zero) for end in ends]
    assert lifts == pytest.approx(report.comparisons[0].interval, abs=0.001)


def test_plots_without_data_are_left_out_and_an_unknown_cost_is_not_drawn_as_free(project):
    skill_run(project, "one", {"raw": "xx"}, tags=["same"])
    assert plots_in(parsed(project)) == ["verdicts", "clusters"]
    skill_run(project, "one", {"raw": "+-", "guided": "++"}, {"guided": 0.5})
    cost = parsed(project).css_first("#plot-cost")
    assert len(cost.css(".dot")) == 1
    assert "The cost of raw is unknown" in cost.text()


def test_a_history_skips_reruns_marks_other_tasks_and_ends_at_its_own_run(project):
    skill_run(project, "one", {"raw": "--", "guided": "+-"})
    for version, signs in [("one", "+---"), ("two", "+++-"), ("two", "+++-")]:
        skill_run(project, version, {"raw": "----", "guided": signs})
    history = fairtrial.report(project.folder).skill_history
    assert [(run.run, run.version, run.lift, run.same_tasks) for run in history["guided"]] == [
        ("slugs-1", "one", 0.5, False),
        ("slugs-2", "one", 0.25, True),
        ("slugs-4", "two", 0.75, True),
    ]
    assert len(parsed(project).css("#plot-history-1 .is-correct .trend")) == 1
    earlier = fairtrial.report(project.folder, run="slugs-2").skill_history
    assert [run.run for run in earlier["guided"]] == ["slugs-1", "slugs-2"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.integers(-(10**9), 10**9).map(lambda n: n / 10**7), max_size=4))
def test_an_axis_holds_zero_and_every_value_with_few_ticks(values):
    axis = axis_over(values)
    assert 0 in axis.ticks
    assert 2 <= len(axis.ticks) <= 7
    assert all(0 <= float(axis.at(value).rstrip("%")) <= 100 for value in values)


@pytest.mark.slow
def test_names_stay_text_on_a_phone_and_the_grid_opens_its_cells_by_keyboard(project):
    arm = HOSTILE.replace("\ud800", "")
    for version in ("one", "two"):
        skill_run(project, version, {"raw": "+-af", arm: "+++-"}, {arm: 0.1}, (HOSTILE, "b"))
    skills = project.write("skills.html", drawn(project))
    for result in ("success", f"crash {arm}"):
        campaign(project, {"a&b:fix #1": result, f"{arm}:test": result, "zod:test": None})
    grid = project.write("grid.html", drawn(project))
    with chromium() as browser:
        backgrounds = set()
        for file, scheme in ((skills, "dark"), (grid, "light")):
            with visit(browser, file, viewport=PHONE, color_scheme=scheme) as page:
                assert "<img src=x onerror=alert(1)>\\u202e" in page.inner_text("#summary")
                assert not page.locator("img").count()
                assert not overflows(page)
                backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
        with visit(browser, grid) as page:
            page.locator(".tiles tr", has_text="a&b").get_by_role("link").press("Enter")
            page.wait_for_selector("dialog[open]")
            assert page.inner_text("dialog h2") == "a&b:fix #1"
            page.go_back()
            page.click("text=Show only the regressed tasks")
            page.wait_for_selector("[value=regressed]:checked")
