"""Every edit of a file is shown or explained."""

import pytest

from fairtrial.core.files import File
from fairtrial.core.task import Start
from fairtrial.reporting.diffs import describe_change, most_telling_first
from fairtrial.store import Store

LONG = "".join(f"line {n}\n" for n in range(1, 10_501)).encode()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("diffs") / "store", "fairtrial.yaml", write=True) as opened:
        yield opened


def change(store, before, after):
    start = Start(files={"a": File(before)})
    return describe_change(store, start, "a", None if after is None else File(after))


@pytest.mark.parametrize(
    ("before", "after", "word", "lines"),
    [
        (b"a\nb\n", b"a\nc\n", "changed", "@@ -1,2 +1,2 @@\n a\n-b\n+c"),
        (b"caf\xe9\nb\n", b"caf\xe9\nc\n", "changed", "@@ -1,2 +1,2 @@\n café\n-b\n+c"),
        ("a\n".encode("utf-16"), "b\n".encode("utf-16"), "changed", "@@ -1 +1 @@\n-a\n+b"),
        (b"", b"a\n", "changed", "@@ -0,0 +1 @@\n+a"),
        (b"a\nb\n", None, "deleted", "-a\n-b"),
        (b"a\r\n", b"b\n", "changed, line ends CRLF to LF", "@@ -1 +1 @@\n-a\n+b"),
        (b"\0a", b"\0b", "changed", "(only this changed: bytes that are not shown)"),
    ],
    ids=["plain", "latin-1", "utf-16", "was empty", "deleted", "ends too", "binary"],
)
def test_an_edit_is_shown_and_no_line_is_added(store, before, after, word, lines):
    assert change(store, before, after) == (word, lines)


@pytest.mark.parametrize(
    ("before", "after", "what"),
    [
        (b"a\nb\n", b"a\r\nb\r\n", "line ends LF to CRLF"),
        (b"a\nb\n", b"a\nb", "final newline present to absent"),
        (b"caf\xe9\n", "café\n".encode(), "encoding cp1252 to utf-8"),
    ],
)
def test_an_edit_that_cannot_be_seen_is_explained(store, before, after, what):
    assert change(store, before, after) == (f"changed, {what}", f"(only this changed: {what})")


def test_an_edit_is_found_in_a_long_file_and_in_a_long_line(store):
    lines = change(store, LONG, LONG.replace(b"line 7000\n", b"edited\n"))[1].split("\n")
    assert (lines[0], *lines[4:6]) == ("@@ -6997,7 +6997,7 @@", "-line 7000", "+edited")
    both_ends = change(store, LONG, b"first\n" + LONG.removesuffix(b"line 10500\n"))[1]
    assert both_ends.split("\n")[1:] == ["-line 10500", "+first"]
    minified = change(store, *(b"x" * 50_000 + word + b"y" * 50_000 for word in (b"old", b"new")))
    assert "xoldy" in minified[1] and "xnewy" in minified[1] and len(minified[1]) < 500


def test_an_edited_source_comes_before_what_was_built(store):
    changes = {f"build/{n}.o": File(b"x") for n in range(55)}
    changes |= {"src/new.c": File(b"n"), "src/z.c": File(b"b")}
    start = Start(files={"src/z.c": File(b"a")})
    assert most_telling_first(store, start, changes)[:2] == ["src/z.c", "src/new.c"]
