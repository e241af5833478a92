import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

import fairtrial
from fairtrial import api
from fairtrial.cli.formats import RunFormat, delivery
from fairtrial.cli.output import print_report
from fairtrial.core.run import Notice
from fairtrial.reporting import markdown_format, text_format
from fairtrial.reporting.headline import headline
from fairtrial.reporting.next_step import next_step
from tests.support.projects import asking, questions
from tests.support.stored_campaigns import campaign

HOSTILE = [
    "</details><img src=x onerror=alert(1)><!--",
    "[a](http://example.test) ![b](//example.test) <http://example.test> www.example.test",
    "@octocat #12 GH-3 me@example.test :tada: $x$ &commat;octocat",
    "a | b \\| c\n\n# heading\n```\n**bold** _it_ ~~gone~~ `code` \\",
    "\x1b]0;title\x07\x1b[2J\x9b\x00\x08\r\u202e\ud800\uffff]]>",
    "=HYPERLINK(1)",
    " @SUM(1)",
]


def drawn(text):
    return LexborHTMLParser(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def stored(project, form):
    report = fairtrial.report(project.folder)
    return fairtrial.render(project.folder, report, form.value)


def trial(project, tasks, **correct):
    """Each arm is right on that many of the first tasks. The first arm is the baseline."""
    arms = {
        arm: project.replay(
            f"{arm}.jsonl", {f"t{n}": "yes" if n < right else "nay" for n in range(tasks)}
        )
        for arm, right in correct.items()
    }
    next(iter(arms.values()))["baseline"] = True
    project.suite(arms=arms, tasks=questions(tasks))
    return fairtrial.run(project.load())


@pytest.fixture
def hostile(project):
    replies = {f"t{n}": text for n, text in enumerate(HOSTILE)}
    arm = project.replay("a.jsonl", {**replies, "held": "SECRET", "right": "yes"})
    others = [asking("held", split="holdout"), asking("right", tags={"kind": "=1+1"})]
    project.suite(arms={"<b>@arm": arm}, tasks=[*questions(len(HOSTILE)), *others])
    return fairtrial.run(project.load())


@pytest.mark.parametrize("text", HOSTILE[:4])
def test_text_in_a_markdown_table_draws_as_itself(text):
    page = drawn("\n".join(markdown_format.table(["a", "b"], [[text, "next"]])))
    first, second = (cell.text() for cell in page.css("td"))
    assert (first.replace("\u2060", ""), second) == (" ".join(text.split()), "next")
    assert not page.css("td *")
    assert not any(link in first for link in ("@o", "#1", "GH-3", "://", "www.", "@e", ":tada:"))


def test_replies_add_nothing_to_the_markup_of_a_comment(hostile):
    text = markdown_format.render(hostile)
    page = drawn(text)
    assert page.css_first("h3").text().startswith("<b>@\u2060arm gets 11.1% correct on 9 tasks")
    assert not page.css("img, a, b, h1, em, s")
    assert len(page.css("details:last-of-type tbody tr")) == len(HOSTILE) + 1
    assert text.replace("\n", "").replace("\u2060", "").isprintable()


def test_a_comment_fits_however_much_there_is_to_say(hostile):
    warnings = [Notice("long", "<" * 5_000)] * 500
    text = markdown_format.render(replace(hostile, warnings=warnings))
    assert len(text.encode()) <= 65_000
    assert "did not fit" in text and "11.1%" in text and "fairtrial show t0" in text


def test_csv_has_a_row_for_each_attempt_and_no_formula(project, hostile):
    rows = {row["task"]: row for row in csv.DictReader(io.StringIO(stored(project, RunFormat.CSV)))}
    assert len(rows) == len(HOSTILE) + 2
    assert (rows["t5"]["answer"], rows["right"]["tag:kind"]) == ("'=HYPERLINK(1)", "'=1+1")
    assert rows["t4"]["answer"].isprintable()
    assert (rows["right"]["check:equals"], rows["right"]["cost"]) == ("1.0", "")
    cells = [cell.lstrip() for row in rows.values() for cell in row.values()]
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_junit_is_well_formed_whatever_the_reply(project, hostile):
    root = ElementTree.fromstring(stored(project, RunFormat.JUNIT).encode())
    assert (root.get("tests"), root.get("failures")) == ("9", "8")
    assert root.find(".//testcase[@name='t0']/system-out").text == HOSTILE[0]
    assert "\\x1b[2J" in root.find(".//testcase[@name='t4']/system-out").text


def test_formats_for_ci_keep_the_holdout_blind(project, hostile):
    texts = [stored(project, RunFormat.CSV), stored(project, RunFormat.JUNIT)]
    for text in [*texts, markdown_format.render(hostile)]:
        assert "held out" in text and "SECRET" not in text


def test_junit_and_csv_say_when_the_holdout_has_been_seen(project, hostile, capsys):
    with api.open_store(project.folder) as store:
        store.expose(store.run(None), ["held"], "shown", "show")
    root = ElementTree.fromstring(stored(project, RunFormat.JUNIT))
    assert "optimistic" in root.find("testsuite/system-err").text
    to_file = delivery(None, project.folder / "rows.csv")
    print_report(fairtrial.report(project.folder), to_file, project.folder, None)
    assert "optimistic" in capsys.readouterr().err


def test_junit_tells_wrong_from_broken_from_uncounted_and_unfinished(project):
    ends = ["success", "partial x", "no_progress", "crash SIGSEGV", "setup_failure clone", None]
    campaign(project, {f"r:{n}": end for n, end in enumerate(ends)}, status="stopped")
    root = ElementTree.fromstring(stored(project, RunFormat.JUNIT).encode())
    marks = [[mark.tag for mark in case] for case in root.iter("testcase")]
    assert marks == [[], ["failure"], ["failure"], ["error"], ["skipped"], ["error"]]
    assert [root.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("6221")


@pytest.mark.parametrize(
    ("correct", "opening", "tone", "advice"),
    [
        ({"raw": 2, "a": 18}, "a helps: +80.0 points against raw on 20 tasks", "good", "see why"),
        ({"raw": 18, "a": 2}, "a hurts: -80.0 points", "bad", "see why"),
        ({"raw": 9, "a": 11}, "a is not shown to help or hurt: +10.0", "undecided", "add about"),
        ({"raw": 2, "a": 3, "b": 19}, "b helps: +85.0 points", "good", "see why"),
    ],
)
def test_the_terminal_leads_with_the_answer_and_ends_with_a_step(
    project, correct, opening, tone, advice
):
    report = trial(project, 20, **correct)
    lines = text_format.render(report).splitlines()
    assert lines[0].startswith(opening) and headline(report).tone == tone
    assert lines[-2].startswith(f"Next, {advice}") and lines[-1].startswith("  fairtrial ")
    assert max(map(len, lines)) <= 80


def test_the_answer_names_every_arm_when_they_disagree(project):
    top = headline(trial(project, 20, raw=10, worse=0, same=10, good=19, best=20))
    assert top.sentence.startswith("best helps: +50.0 points") and top.tone == "neutral"
    assert top.sentence.endswith("; good helps too; worse hurts; same is undecided.")


def test_what_undermines_the_figures_is_dealt_with_first(project):
    campaign(project, {"r:a": "partial", "r:b": "setup_failure", "r:c": None}, status="stopped")
    report = fairtrial.report(project.folder)
    faulty = replace(report, proof=replace(report.proof, faulty=1, faulty_tasks=["r:a"]))
    counted = replace(report, cells=report.cells[:1])
    commands = [next_step(each).command for each in (faulty, report, counted)]
    assert commands == ["fairtrial audit", "fairtrial show r:b", "fairtrial run"]
    levels = {item.topic: item.level for item in headline(faulty).trust}
    assert [levels[topic] for topic in ("Run", "Checks", "Exclusions")] == ["problem"] * 3
    assert headline(report).sentence.startswith("So far, mine gets 0.0%")
