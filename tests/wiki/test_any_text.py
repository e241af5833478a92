"""Whatever an agent writes into a wiki, it is linted and its lines keep their numbers."""

from hypothesis import given, settings
from hypothesis import strategies as st

from fairtrial.checks.judged.pages import Document
from fairtrial.wiki.lint import lint
from fairtrial.wiki.markup import prose, wikilinks
from fairtrial.wiki.pages import Wiki
from tests.support.wikis import CLEAN, HEAD, HIVE

PIECES = [*"\n\n\t `>#\\|()[]/.%\0é", "[[", "]]", "](", "```", "~~~", "    ", "<!--", "-->"]
PIECES += ["---\n", "- ", "../", "queen", "[[drone]]", "## [2026-08-25] ", HEAD]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@seeded
@given(texts)
def test_blanking_code_keeps_every_line(text):
    assert prose(text).count("\n") == text.count("\n")


@seeded
@given(texts, st.sampled_from([HIVE, "index.md", "log.md"]))
def test_a_broken_link_is_reported_on_a_line_that_has_one(text, path):
    errors = lint(Wiki({**CLEAN, path: f"[[wasp]]\n\n{text}"})).errors
    lines = [error.line for error in errors if error.code == "broken_link"]
    assert lines[0] == 1
    assert all("]]" in text.split("\n")[line - 3] for line in lines[1:])


def test_long_runs_of_openers_hide_no_link():
    """Each would take minutes if every opener searched to the end."""
    for opener in ("<!--", "[[", "](", "](<", "\\["):
        text = "--> " + opener * 50_000 + "\n\n[[queen]]"
        for seen in (prose(text), Document("a.md", text, "", "", ()).prose):
            assert [(link.target, link.line) for link in wikilinks(seen)] == [("queen", 3)]


def test_a_page_may_lie_64_folders_deep_and_no_more():
    def errors(depth):
        files = {"a/" * depth + "x.md": HEAD, "index.md": CLEAN["index.md"] + "[[x]]"}
        return {error.code for error in lint(Wiki(CLEAN | files)).errors}

    assert errors(64) == set()
    assert "too_deep" in errors(65) & errors(2000)
