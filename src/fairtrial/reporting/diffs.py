"""What an attempt did to each file, as lines to read. Every change is shown or explained."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from itertools import takewhile
from operator import eq

from fairtrial.core.files import Changes, File, saved_text
from fairtrial.core.masking import MASK
from fairtrial.core.task import Start
from fairtrial.reporting.attempts import mode_of
from fairtrial.reporting.originals import original
from fairtrial.store import Store

_MOST_ALIGNED = 10_000
"""To align more lines than these could take minutes."""
_CONTEXT = 3
_LONG_LINE = 1_000
_AROUND_AN_EDIT = 100
_HUNK_START = re.compile(r"(?<= [-+])\d+")
_LINE_ENDS = {"\r\n": "CRLF", "\n": "LF", "\r": "CR"}
_LINE_END = re.compile("|".join(_LINE_ENDS))
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def most_telling_first(store: Store, start: Start, changes: Changes) -> list[str]:
    """Edits, then deletions, then new files. A build crowds one folder, so crowds come last."""
    if len(changes) < 2:
        return list(changes)
    start = store.masker.restored(start)

    def place(path: str) -> tuple[str, str]:
        folder, slash, _ = path.partition("/")
        return (folder, "") if slash else ("", path.rpartition(".")[2])

    def rank(path: str) -> tuple[bool, int, int]:
        try:
            existed = original(store.folder, start, path) is not None
        except OSError:
            existed = False
        kind = 1 if changes[path] is None else 0 if existed else 2
        return crowds[place(path)] > 20 and kind > 0, kind, crowds[place(path)]

    crowds = Counter(map(place, changes))
    return sorted(changes, key=rank)


def describe_change(store: Store, start: Start, path: str, after: File | None) -> tuple[str, str]:
    """A word for the change, and its lines, each led by `+`, `-`, a space or `@@`."""
    try:
        before = original(store.folder, store.masker.restored(start), path)
    except OSError:
        word = "as it was left" if after else "deleted"
        lines = _read(store, after).lines if after else ["(deleted)"]
        return f"{word} (the store no longer has the original: pruned or removed)", _led(" ", lines)
    before = before and store.masker.masked(store.shown(before))
    if after is None:
        return "deleted", _led("-", _read(store, before).lines) if before else "(deleted)"
    new = _read(store, after)
    if before is None:
        return f"new, mode {mode_of(after)}" if mode_of(after) else "new", _led("+", new.lines)
    old = _read(store, before)
    modes = mode_of(before) or "644", mode_of(after) or "644"
    aspects = [("mode", *modes), *(_aspects(old, new) if old.encoding and new.encoding else ())]
    notes = [f"{what} {was} to {now}" for what, was, now in aspects if was and now and was != now]
    lines = list(_diff(_masked_alike(old.lines, new.lines), new.lines))
    unseen = "bytes that are not shown" if before.data != after.data else "what was masked"
    only = f"(only this changed: {', '.join(notes) or unseen})"
    return ", ".join(["changed", *notes]), "\n".join(lines) or only


@dataclass(frozen=True, slots=True)
class _Text:
    lines: Sequence[str]
    encoding: str = ""
    """Empty for what is not text."""
    ends: str = ""
    closed: bool = True
    """Whether its last line is ended."""


def _read(store: Store, file: File) -> _Text:
    if file.kind == "link":
        return _Text([f"(a link to {file.text})"])
    if not file.data:
        return _Text([])
    if File.of(file.text).data == file.data and b"\0" not in file.data:
        text, encoding = file.text, "utf-8"
    elif file.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or not _CONTROL.search(
        file.data
    ):
        saved = saved_text(file.data)
        # In another encoding a secret has other bytes, which the masker did not know.
        text, encoding = store.masker.masked(saved.text), saved.encoding
    else:
        return _Text([f"({len(file.data):,} bytes, not text)"])
    lines = _LINE_END.split(text)
    ends = " and ".join(sorted(_LINE_ENDS[end] for end in set(_LINE_END.findall(text))))
    return _Text(lines if lines[-1] else lines[:-1], encoding, ends, closed=not lines[-1])


def _aspects(old: _Text, new: _Text) -> Iterator[tuple[str, str, str]]:
    yield "line ends", old.ends, new.ends
    yield "encoding", old.encoding, new.encoding
    words = {True: "present", False: "absent"}
    yield "final newline", words[old.closed], words[new.closed]


def _led(mark: str, lines: Sequence[str]) -> str:
    return "\n".join(mark + line for line in lines) or "(empty)"


def _diff(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """Only what lies between the first and the last change is compared."""
    head, tail = _shared_ends(old, new, _CONTEXT)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MOST_ALIGNED:
        yield "@@ too long to align: the lines that went, then those that came @@"
        went, came = Counter(old) - Counter(new), Counter(new) - Counter(old)
        yield from (f"-{line}" for line in went.elements())
        yield from (f"+{line}" for line in came.elements())
        yield from [" (the same lines in another order)"] * (not went and not came)
        return
    lines = list(unified_diff(old, new, lineterm="", n=_CONTEXT))[2:]
    for at, line in enumerate(lines):
        following = lines[at + 1] if at + 1 < len(lines) else ""
        if line.startswith("@@"):
            line = _HUNK_START.sub(lambda number: str(int(number[0]) + head), line)
        elif len(line) > _LONG_LINE and line[0] + following[:1] == "-+":
            line, lines[at + 1] = _narrowed(line, following)
        yield line


def _shared_ends(old: Sequence[str], new: Sequence[str], spare: int) -> tuple[int, int]:
    """How much both start with and end with, less some to spare."""
    head = sum(takewhile(bool, map(eq, old, new)))
    tail = sum(takewhile(bool, map(eq, reversed(old[head:]), reversed(new[head:]))))
    return max(0, head - spare), max(0, tail - spare)


def _narrowed(removed: str, added: str) -> list[str]:
    """A long line, as in a minified file, around its edit."""
    head, tail = _shared_ends(removed[1:], added[1:], _AROUND_AN_EDIT)
    return [
        line[0] + "…" * bool(head) + line[1 + head : len(line) - tail] + "…" * bool(tail)
        for line in (removed, added)
    ]


def _masked_alike(old: Sequence[str], new: Sequence[str]) -> Sequence[str]:
    """Release 0.1.0 masked only the new side, so the old one could give a secret away."""
    ends = {
        (line.partition(MASK)[0], line.rpartition(MASK)[2]): line for line in new if MASK in line
    }
    if not ends:
        return old
    kept = set(new)

    def twin(line: str) -> str:
        alike = (m for (a, z), m in ends.items() if line.startswith(a) and line.endswith(z))
        return next(alike, "(left out, as this file held a secret)")

    return [line if line in kept else twin(line) for line in old]
