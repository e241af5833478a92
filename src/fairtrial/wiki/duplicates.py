"""Finds pages that nearly repeat another, in time that grows with the text."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from fairtrial.wiki.markup import split_front_matter
from fairtrial.wiki.names import folded
from fairtrial.wiki.pages import KINDS

SIMILAR = 0.65
_FEWEST_SHARED = 5
_PARTS = 251
_HEADING_LINE = re.compile(r"^#+ .*", re.MULTILINE)
# Scripts that put no space between words count by the character.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+|[\u3040-\u9fff]")
_COPY_MARK = re.compile(r"[-_ ]+(?:copy|new|updated|duplicate|v?2|\(\d\))$")
_SEPARATOR = re.compile(r"(?<!\d)[-_ .]|[-_ .](?!\d)")
_PLURAL = re.compile(r"(?<=[a-z]{3}[^suip\d])s$")


@dataclass(frozen=True, slots=True)
class Duplicate:
    page: str
    original: str
    reason: str

    def __str__(self) -> str:
        return f"{self.page} repeats {self.original}: {self.reason}"


def duplicates(pages: Mapping[str, str], new: Collection[str]) -> list[Duplicate]:
    """Each new page that repeats an old page, or a new one that sorts before it."""
    fresh = set(new)
    ordered = {path: pages[path] for path in sorted(pages, key=lambda p: (p in fresh, p))}
    found = {each.page: each for each in chain(_by_name(ordered), _by_text(ordered))}
    return [found[path] for path in sorted(fresh & found.keys())]


def _by_name(pages: Mapping[str, str]) -> Iterator[Duplicate]:
    first: dict[tuple[str, str], str] = {}
    for path in pages:
        folder, _, name = folded(path).removesuffix(".md").rpartition("/")
        scope, _, kind = folder.rpartition("/")
        # A source or a synthesis may be named after its subject, and sources come in series.
        if kind in KINDS - {"sources", "syntheses"}:
            folder = scope
        if kind != "sources":
            name = _COPY_MARK.sub("", name)
        original = first.setdefault((folder, _PLURAL.sub("", _SEPARATOR.sub("", name))), path)
        if original != path:
            yield Duplicate(path, original, "nearly the same name")


def _by_text(pages: Mapping[str, str]) -> Iterator[Duplicate]:
    first: dict[bytes, str] = {}
    phrases: dict[str, array[int]] = {}
    for path, text in pages.items():
        words = _WORD.findall(folded(_HEADING_LINE.sub("", split_front_matter(text)[1])))
        own = array("q", sorted(set(map(hash, zip(words, words[1:], words[2:], strict=False)))))
        if len(own) < _FEWEST_SHARED:
            continue
        original = first.setdefault(own.tobytes(), path)
        if original == path:
            phrases[path] = own
        else:
            yield Duplicate(path, original, "the same text")
    yield from _overlapping(phrases)


def _overlapping(phrases: Mapping[str, "array[int]"]) -> Iterator[Duplicate]:
    """A phrase on many pages is boilerplate. Leaving it out also bounds the pairs to compare."""
    most = max(3, min(20, len(phrases) // 2))
    boilerplate, shared = set[int](), set[int]()
    for part in _parts(phrases.values()):
        for phrase, count in Counter(part).items():
            if count > 1:
                (boilerplate if count > most else shared).add(phrase)
    holders: defaultdict[int, list[str]] = defaultdict(list)
    sizes: dict[str, int] = {}
    for path, own in phrases.items():
        sizes[path] = len(own) - len(boilerplate.intersection(own))
        earlier = [holders[phrase] for phrase in shared.intersection(own)]
        scores = [
            (2 * count / (sizes[path] + sizes[other]), other)
            for other, count in Counter(chain.from_iterable(earlier)).items()
            if count >= _FEWEST_SHARED
        ]
        score, original = max(scores, default=(0.0, ""))
        if score >= SIMILAR:
            yield Duplicate(path, original, f"{score:.0%} of their phrases are shared")
        for paths in earlier:
            paths.append(path)


def _parts(pages: Iterable["array[int]"]) -> list["array[int]"]:
    """All phrases, dealt out by their hash: a count of one part fits the processor's cache."""
    parts = [array("q") for _ in range(_PARTS)]
    for phrase in chain.from_iterable(pages):
        parts[phrase % _PARTS].append(phrase)
    return parts
