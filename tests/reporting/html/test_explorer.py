"""The page's task table and attempts, in Chromium."""

import base64
import gzip
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from fairtrial import api
from fairtrial.core.transcript import Event, Transcript
from fairtrial.reporting import html
from fairtrial.reporting.attempts import attempts_of
from fairtrial.reporting.html.explorer import sections_of
from fairtrial.reporting.html.links import task_link
from fairtrial.store import Store
from tests.support.browser import PHONE, chromium, overflows, visit
from tests.support.matrix import commit
from tests.support.projects import Project, asking, questions

pytestmark = pytest.mark.slow

MARKUP = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--<script>\u2028{{ 7 }}"
UNPRINTABLE = "\0\ud800\u202e\x1b[31m"
ODD_TASK = "<b>a&arm=b #%+é"


def write_page(project, **options):
    report = api.report(project.folder)
    with api.open_store(project.folder, None) as store:
        return project.write("report.html", html.render(report, store, **options).encode())


def all_text(file):
    """The page with its packs opened."""
    text = file.read_text("utf-8")
    packs = re.findall(r'id="x-(?:index|pack-\d+)">([^<]*)', text)
    return text + "".join(gzip.decompress(base64.b64decode(pack)).decode() for pack in packs)


def sections(project):
    with api.open_store(project.folder, None) as store:
        found = attempts_of(store, store.run())
        return {
            cell.slot.task: {s.title: s.text for s in sections_of(cell, stored, store)}
            for cell, stored in found
        }


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("trial"))
    tasks = [*questions(52), asking(ODD_TASK, tags={"kind": "<i>odd"}), asking("__proto__")]
    right = {task["id"]: ["yes", "yes"] for task in tasks}
    raw = right | {"t1": ["no", "no"], "t3": ["", ""], ODD_TASK: [MARKUP + UNPRINTABLE] * 2}
    for second in ("yes", "a needle"):
        guided = right | {"t1": ["no", "no"], "t2": ["yes", second]}
        arms = {
            "raw": project.replay("raw.jsonl", raw) | {"baseline": True},
            "guided": project.replay("guided.jsonl", guided),
        }
        project.suite(arms=arms, tasks=tasks)
        project.run()
    return project


@pytest.fixture(scope="module")
def file(trial):
    return write_page(trial)


def expect_rows(page, *names):
    expect(page.locator("#x-table tbody th a")).to_have_text(list(names))


def test_filters_search_and_pages_narrow_the_table_and_go_back(browser, file):
    with visit(browser, file) as page:
        expect(page.locator("#x-table tbody tr")).to_have_count(50)
        page.click("#x-on")
        expect_rows(page, "t50", "t51", ODD_TASK, "__proto__")
        page.check("[value=wrong]")
        expect_rows(page, "t1", "t2", ODD_TASK)
        page.check("[value=disagree]")
        expect_rows(page, "t2", ODD_TASK)
        page.check("[value=regressed]")
        expect_rows(page, "t2")
        page.go_back()
        expect(page.locator("[value=regressed]")).not_to_be_checked()
        page.fill("#x-search", "KIND:<i>")
        expect_rows(page, ODD_TASK)
        page.uncheck("#x-deep")
        page.fill("#x-search", "needle")
        expect(page.locator("#x-count")).to_have_text("No task matches.")
        page.check("#x-deep")
        expect_rows(page, "t2")
        page.reload()
        expect_rows(page, "t2")
        page.evaluate("location.hash = 'only=unanswered&only=junk&page=99'")
        expect_rows(page, "t3")


def test_the_keyboard_opens_attempts_side_by_side_and_returns(browser, file):
    with visit(browser, file, "#only=wrong") as page:
        cell = page.locator("#x-table tbody tr").nth(1).locator("td a").last
        cell.press("Enter")
        panes, replies = page.locator(".x-pane"), page.locator(".x-text pre")
        expect(replies).to_have_text(["yes", "a needle"])
        expect(page.locator(".x-prompt pre")).to_have_text(["Question t2"])
        expect(panes.last.locator(".x-fail summary")).to_contain_text("equals: failed")
        left, right = (pane.bounding_box() for pane in panes.all())
        assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
        page.focus("#x-repeat-1")
        page.keyboard.press("ArrowUp")
        expect(replies).to_have_text(["yes", "yes"])
        expect(page.locator("#x-repeat-1")).to_be_focused()
        assert page.url.endswith("task=t2&arm=raw&arm=guided&repeat=0&repeat=0")
        page.keyboard.press("Escape")
        expect(cell).to_be_focused()
        assert page.url.endswith("#only=wrong")
        page.go_forward()
        expect(page.locator("#x-task")).to_be_focused()
        page.keyboard.press("k")
        expect(page.locator("#x-task")).to_have_text("t1")


def test_hostile_text_is_shown_and_not_run_on_a_phone(browser, file):
    with visit(browser, file, task_link(ODD_TASK, "raw", 1), viewport=PHONE) as page:
        assert page.text_content("#x-task") == ODD_TASK
        assert page.text_content(".x-text pre") == MARKUP + r"\x00\ud800\u202e\x1b[31m"
        assert page.locator("#tasks :is(img, b, i)").count() == 0
        assert page.evaluate("(d => d.scrollWidth <= d.clientWidth)(window['x-dialog'])")
        page.click("#x-next")
        expect(page.locator(".x-prompt pre")).to_have_text("Question __proto__")
        page.evaluate("location.hash = 'task=%E0%A4%A&arm=none'")
        expect(page.locator("#x-attempts")).to_have_text("This run has no such task.")
        page.click("#x-close")
        expect(page.locator("#x-dialog")).to_be_hidden()
        assert not overflows(page)


def test_a_long_transcript_and_reply_keep_both_ends_and_mark_the_gap(browser, trial, monkeypatch):
    events = [Event("tool_call", tool="Bash", arguments={"command": MARKUP})]
    events += [Event("tool_result", f"line {n}", failed=True) for n in range(500)]
    read = Store.attempt

    def long_winded(store, number):
        stored = read(store, number)
        if stored.attempt.prompt != "Question t0":
            return stored
        more = {"reply": f"first{'x' * 99_991}last", "transcript": Transcript(events)}
        return replace(stored, attempt=replace(stored.attempt, **more))

    monkeypatch.setattr(Store, "attempt", long_winded)
    report = api.report(trial.folder)
    with api.open_store(trial.folder, None) as store:
        file = trial.write("long.html", html.render(report, store).encode())
    with visit(browser, file, task_link("t0")) as page:
        reply = page.text_content(".x-text pre")
        assert re.fullmatch(r"firstx+\n\[… 80,?000 characters left out.*\nx+last", reply)
        shown = page.locator(".x-transcript").first.locator("pre").all_text_contents()
        assert (shown[0], shown[-1]) == (f"command: {MARKUP}", "line 499")
        assert "101 events left out" in shown[200]


def test_holdout_attempts_stay_out_unless_asked_for_which_is_recorded(browser, project):
    held = asking("held", "hidden-answer", split="holdout", prompt="hidden-prompt")
    arm = project.replay("a.jsonl", {"open": "open-reply", "held": "hidden-reply"})
    project.suite(arms={"a": arm}, tasks=[asking("open"), held])
    project.run()

    def seen():
        return "holdout_seen" in [warning.code for warning in api.report(project.folder).warnings]

    file = write_page(project)
    assert "open-reply" in all_text(file) and "hidden-" not in all_text(file)
    with visit(browser, file, task_link("held")) as page:
        expect(page.locator("#x-attempts")).to_contain_text("--show-holdout")
    assert not seen()
    assert "hidden-reply" in all_text(write_page(project, show_holdout=True))
    assert seen()


def test_diffs_are_against_the_starting_files_and_keep_secrets_masked(project, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", "sk-very-secret-value")
    command = "echo $SERVICE_API_KEY; sed -i s/two/2/ a.txt; echo new > b.txt; rm -f c.txt"
    files = {"a.txt": "one\ntwo\n", "c.txt": "sk-very-secret-value\n"}
    tasks = [
        asking("files", files=files),
        asking("setup", setup="printf 'one\\ntwo\\n' > a.txt"),
        asking("secret", files={"a.txt": "key=sk-very-secret-value\ntwo=sk-very-secret-value\n"}),
    ]
    project.suite(arms={"a": {"command": command, "env": ["SERVICE_API_KEY"]}}, tasks=tasks)
    project.run()
    found = sections(project)
    for task in ("files", "setup"):
        assert found[task]["a.txt: changed"].splitlines()[1:4] == [" one", "-two", "+2"]
        assert found[task]["b.txt: new"] == "+new"
    assert "c.txt: deleted" in found["files"]
    assert " key=[masked:" in found["secret"]["a.txt: changed"]
    assert "very-secret" not in all_text(write_page(project))


def test_a_diff_in_a_repo_is_against_its_commit_or_says_that_it_is_gone(project):
    commit(project, "lib", {"a.txt": "one\ntwo\n"})
    arms = {"a": {"command": "sed -i s/two/2/ a.txt"}}
    project.suite(arms=arms, repos=[{"id": "lib", "url": "lib"}], tasks=[asking("edit")])
    project.run()
    assert "-two\n+2" in sections(project)["lib:edit"]["a.txt: changed"]
    (project.folder / ".fairtrial/repos").rename(project.folder / "moved")
    assert any("no longer has the original" in title for title in sections(project)["lib:edit"])


def test_a_removed_line_is_masked_though_the_secret_is_no_longer_set(project, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", "sk-very-secret-value")
    tasks = [
        asking("files", files={"a.txt": "one\nkey=sk-very-secret-value\n"}),
        asking("setup", setup="printf 'one\\nkey=sk-very-%s-value\\n' secret > a.txt"),
    ]
    project.suite(arms={"a": {"command": "sed -i /key/d a.txt"}}, tasks=tasks)
    project.run()
    monkeypatch.delenv("SERVICE_API_KEY")
    for found in sections(project).values():
        assert "\n-key=[masked:" in found["a.txt: changed"]
