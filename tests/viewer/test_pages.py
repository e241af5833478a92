"""The viewer's runs, attempts, files and audit, in Chromium."""

import base64
import shutil
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect

from fairtrial import api
from fairtrial.core.attempt import ArmInfo, Attempt, Usage
from fairtrial.core.files import File
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Cell, Graded, Plan, Slot, TaskInfo
from fairtrial.core.task import Start, TaskInput
from fairtrial.core.transcript import Event, Transcript
from fairtrial.reporting import browsing
from fairtrial.store import Store
from fairtrial.viewer import runs, summaries
from fairtrial.viewer.server import serving
from tests.support.browser import PHONE, WIDE, chromium, overflows
from tests.support.projects import Project, asking, questions

pytestmark = pytest.mark.slow

MARKUP = "</pre></script><script>alert(1)</script><img src=x onerror=alert(2)>{{ 7 }}"
ODD_TASK = "<b>a&arm=b #%+/é"
SECRET = "sk-a-very-secret-value"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        expect.set_options(timeout=120_000)  # The machine may be busy.
        yield opened
        expect.set_options(timeout=None)


@pytest.fixture(scope="module")
def client():
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=120) as opened:
        yield opened


@contextmanager
def tab(browser, address, viewport=WIDE):
    """Leaving fails if a script ran or broke, the policy stopped anything, or a request left."""
    faults, origin = [], address[: address.index("/", 8)]
    with browser.new_context(viewport=viewport) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("request", lambda r: r.url.startswith((origin, "data:")) or faults.append(r.url))
        page.goto(address)
        yield page
    assert not faults


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """Two runs. `guided` regresses on t2, and `raw` is wrong on t1 and the odd task."""
    project = Project(tmp_path_factory.mktemp("viewed"))
    held = asking("held", "hidden-answer", split="holdout", prompt="hidden-prompt")
    tasks = [*questions(26), asking(ODD_TASK, tags={"kind": "odd"}), held]
    right = {task["id"]: "yes" for task in tasks} | {"held": "hidden-reply"}
    raw = right | {"t1": f"{'hay ' * 9000}a needle {'hay ' * 9000}", ODD_TASK: f"{MARKUP}\0\ud800"}
    for second in ("yes", "no"):
        arms = {
            "raw": project.replay("raw.jsonl", raw) | {"baseline": True},
            "guided": project.replay("guided.jsonl", right | {"t2": second}),
        }
        project.suite(name="trial", arms=arms, tasks=tasks)
        project.run()
    return project.folder


@pytest.fixture(scope="module")
def address(trial):
    with serving(trial) as address:
        yield address


def expect_rows(page, *tasks):
    expect(page.locator("#listed tbody th")).to_have_text(list(tasks))


def search(page, words):
    page.fill("[name=q]", words)
    page.press("[name=q]", "Enter")


def test_a_run_is_filtered_searched_and_paged(browser, address):
    with tab(browser, address) as page:
        expect(page.locator(".v-name")).to_have_text(["trial-2", "trial-1"])
        page.click("text=trial-2")
        expect(page.locator("#title-trust")).to_be_visible()
        expect(page.locator("#listed tbody tr")).to_have_count(50)
        page.click("text=Next page")
        expect(page.locator("#listed tbody tr")).to_have_count(6)
        page.select_option("[name=only]", "disagree")
        expect_rows(page, "t1", "t1", "t2", "t2", ODD_TASK, ODD_TASK)
        page.select_option("[name=of]", "raw")
        expect_rows(page, "t1", "t2", ODD_TASK)
        page.click("#listed a >> nth=0")
        page.click("[rel=next]")
        expect(page.locator("h1")).to_have_text("t2")
        expect(page.locator(".v-pane h2")).to_have_text(["raw ✓ correct", "guided ✗ wrong"])
        page.click(".v-top >> text=Attempts")
        search(page, "KIND:odd")
        expect_rows(page, ODD_TASK)
        search(page, "needle hay")
        expect_rows(page, "t1")
        page.click("#listed tbody a")
        expect(page.locator("mark", has_text="needle").first).to_be_visible()


def test_a_search_goes_on_by_itself_until_all_is_searched(browser, address, monkeypatch):
    monkeypatch.setattr(browsing, "_SEARCH_BATCH", 20)
    with tab(browser, f"{address}runs/2/attempts?q=onerror") as page:
        expect_rows(page, ODD_TASK)
        expect(page.locator("#listed .v-pager")).to_contain_text("Searched 56 of 56")


def test_the_summary_leads_to_its_attempts_also_when_drawn_apart(browser, address, monkeypatch):
    monkeypatch.setattr(summaries, "_MOST_AT_ONCE", 0)
    with tab(browser, f"{address}runs/2/attempts?only=regressed") as page:
        expect_rows(page, "t2", "t2")
        page.click(".v-top >> text=trial-2")
        page.click("#next >> text=worse on 1 task")
        expect_rows(page, "t2")
        page.goto(f"{address}runs/1/")
        page.click("#summary a:text-is('3 wrong')")
        expect_rows(page, "t1", ODD_TASK, "held")


def test_pages_fit_a_phone_and_a_reply_stays_text(browser, address, monkeypatch):
    monkeypatch.setattr(runs, "_COUNTING_SECONDS", 0)
    with tab(browser, address, PHONE) as page:
        expect(page.locator("#counts-1")).to_contain_text("25 of 28 correct")
        for link in ("text=trial-2", ".v-actions >> text=Attempts", "text=Next page"):
            assert not overflows(page)
            page.click(link)
        page.get_by_role("link", name=ODD_TASK).first.click()
        expect(page.locator("h1")).to_have_text(ODD_TASK)
        expect(page.locator(".v-text pre").first).to_have_text(MARKUP + r"\x00\ud800")
        assert not overflows(page)


def test_a_holdout_attempt_is_withheld_until_asked_for(browser, client, trial, tmp_path):
    folder = shutil.copytree(trial, tmp_path / "copy")

    def seen():
        return "holdout_seen" in [warning.code for warning in api.report(folder).warnings]

    with serving(folder) as address, Store(folder / ".fairtrial", write=True):  # as during a run
        run = f"{address}runs/2/"
        for path in ("", "attempts?skip=50", "attempts?q=held&in=1", "attempt?task=held&q=hidden"):
            assert "hidden-" not in client.get(run + path).text
        assert "task=held" not in client.get(f"{run}attempts?q=hidden").text
        for path in ("attempt.json?task=held", "file?task=held&path=a"):
            assert client.get(run + path).status_code == 403
        assert client.get(f"{run}reveal?task=held").status_code == 405
        assert not seen()
        with tab(browser, f"{run}attempt?task=held") as page:
            page.click("text=Show the attempts")
            expect(page.locator(".v-panes")).to_contain_text("hidden-reply")
        assert seen()


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("runs/99999999999999999999/", 404, "no run number"),
        ("runs/2/attempt?task=none", 404, "no such attempt"),
        ("runs/2/attempt?task=t1&repeat=x", 404, "no such attempt"),
        ("runs/2/file?task=t1&path=raw.jsonl", 404, "made no file"),
        ("runs/2/attempts?skip=-1", 400, "whole number"),
        ("runs/2/attempts?only=odd", 400, "no filter"),
        ("runs/2/attempts?skip=900", 200, "56 attempts"),
        ("runs/2/attempts?q=%00%27%25(", 200, "Searched"),
    ],
)
def test_a_mistyped_address_is_explained(client, address, path, status, said):
    answer = client.get(address + path)
    assert answer.status_code == status and said in answer.text


def begin(store, tasks=("a", "b", "c")):
    plan = Plan("live", "none", {"agent": ArmInfo("agent")}, {t: TaskInfo(t) for t in tasks})
    return store.start_run(None, plan, [Slot(task, "agent", 0) for task in tasks])


def finish(store, run, task, attempt, *, reused=False, files=None):
    stored = store.add_attempt(task, TaskInput("prompt", Start(files or {})), attempt)
    slot = Slot(task, "agent", 0)
    store.pin_attempt(run, Cell(slot, stored.id, reused))
    store.pin_result(run, slot, Graded(Outcome.SUCCESS, 1.0))


def test_a_run_fills_as_it_goes_and_a_killed_one_stops_running(browser, tmp_path):
    paid = Attempt("prompt", "reply", usage=Usage(cost=0.25))
    with serving(store=tmp_path) as address, tab(browser, address) as page:
        expect(page.locator("h1")).to_have_text("No runs yet")
        with Store(tmp_path, write=True) as store:
            run = begin(store)
            page.click("text=live-1")
            expect(page.locator("[data-status]")).to_have_text("running")
            page.fill("[name=q]", "half typed")
            finish(store, run, "a", paid)
            finish(store, run, "b", paid, reused=True)
            judged = store.add_attempt("judge", TaskInput("prompt", Start()), paid)
            store.book_question(run, "judge", judged.id, None, reused=False)
            expect(page.locator("#progress")).to_contain_text("2 of 3 attempts graded")
            expect(page.locator("#progress")).to_contain_text("$0.50 spent")
            expect_rows(page, "b", "a")
            expect(page.locator("#summary")).to_have_count(0)
        # The run was never ended, and its lock is gone, as after a kill.
        expect(page.locator("[data-status]")).to_have_text("interrupted")
        expect(page.locator("#title-trust")).to_be_visible()
        expect(page.locator("[name=q]")).to_have_value("half typed")


def test_an_unknown_price_is_not_shown_as_nothing_spent(client, tmp_path):
    with Store(tmp_path, write=True) as store, serving(store=tmp_path) as address:
        run = begin(store)
        finish(store, run, "a", Attempt("prompt", "reply"))
        assert "spend unknown" in client.get(address).text
        waiting = store.add_attempt("b", TaskInput("prompt", Start()), Attempt("prompt", "early"))
        store.pin_attempt(run, Cell(Slot("b", "agent", 0), waiting.id))
        text = client.get(f"{address}runs/1/attempt?task=b").text
        assert "not graded" in text and "early" in text and "score" not in text


def test_an_agents_transcript_diff_and_files(browser, client, tmp_path, monkeypatch):
    live = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>"
    changes = {
        "a.txt": File.of(f"one\n2\n{SECRET}\n"),
        "plot.png": File(PNG),
        "false.png": File.of(live),
        "page.html": File.of(MARKUP),
        "figure.svg": File.of(live),
        'odd"\r\n.bin': File(b"\0\xff"),
    }
    events = [Event("tool_call", tool="Bash", arguments={"command": f"echo {SECRET}"})]
    attempt = Attempt("prompt", SECRET, changes=changes, transcript=Transcript(events))
    with Store(tmp_path, write=True) as store:
        finish(store, begin(store), "a", attempt, files={"a.txt": File.of("one\ntwo\n")})
    monkeypatch.setenv("SERVICE_API_KEY", SECRET)  # which the run did not know
    with serving(store=tmp_path) as address:
        run = f"{address}runs/1/"
        for path in ("attempt?task=a&q=sk", "attempt.json?task=a", "file?task=a&path=a.txt"):
            text = client.get(run + path).text
            assert "[masked:" in text.replace("<mark>", "").replace("</mark>", "")
            assert "very-secret" not in text
        assert "task=a" not in client.get(f"{run}attempts?q=very-secret").text
        with tab(browser, f"{run}attempt?task=a") as page:
            expect(page.locator(".v-removed")).to_have_text("-two")
            expect(page.locator(".v-transcript h3")).to_have_text("call Bash")
            page.locator(".v-files img").scroll_into_view_if_needed()
            expect(page.locator(".v-files img")).to_have_js_property("naturalWidth", 1)
            with page.expect_download() as download:
                page.click(".v-files li:has-text('.bin') >> text=Download")
            assert download.value.path().read_bytes() == b"\0\xff"
            for name in ("false.png", "page.html", "figure.svg"):
                answer = page.goto(f"{run}file?task=a&path={name}")
                assert answer.headers["content-type"].startswith("text/plain")
                assert page.inner_text("body") == changes[name].text


def test_the_audits_findings_are_kept_and_those_of_the_holdout_withheld(browser, project):
    tasks = [
        asking("open", good=["<i>no"]),
        asking("held", "hidden-answer", good=["hidden-good"], split="holdout"),
    ]
    project.suite(tasks=tasks)
    suite = project.load(arms=False)
    api.audit(suite, api.AuditOptions(show_holdout=True))
    api.audit(suite, api.AuditOptions(tasks=["open"]))
    with serving(suite) as address, tab(browser, address, PHONE) as page:
        page.click(".v-top >> text=Audit")
        page.click(".v-siblings >> text=rejects_good")
        expect(page.locator(".v-finding")).to_contain_text(["<i>no", "withheld"])
        assert "hidden-" not in page.content() and not overflows(page)
