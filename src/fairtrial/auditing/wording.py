"""The wording that a fix writes and that tests expect, however the fix puts it together."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from fairtrial.auditing.vocabulary import HOLE

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?<![\w-])--?)?[^\W\d_{_UNSPACED}]+")
_PATTERN = re.compile(r"\A\^|\(\?|\[\^|\w-\w\]|\w\|\w|[\0\])][*+]")
_WILDCARD = re.compile(r"\.[*+]\??")
_FILLED_IN = r"(?: \S+){0,5}? "
_ENOUGH_ALONE = 3
"""So many words in a row are not shared by chance."""


@dataclass(frozen=True, slots=True)
class Wording:
    pieces: tuple[str, ...]
    """Runs of words, between which values are filled in."""
    shown: str
    """As a test has it."""

    def is_in(self, text: "Searched") -> bool:
        """With the capitals that the test has, as prose may use the same words by chance."""
        words = " ".join(self.pieces).split()
        capitals = (w for w in _WORD.findall(self.shown) if w != w.casefold() in words)
        return (
            all(word in text.lower for word in words)
            and all(word in text.written for word in capitals)
            and bool(re.search(f" {_FILLED_IN.join(map(re.escape, self.pieces))} ", text.words))
        )

    def is_told_by(self, prompt: str) -> bool:
        """A lone word may be in any case, or go on, as "inf" does in "Infinity"."""
        text, word = Searched(prompt), " ".join(self.pieces)
        if " " in word:
            return self.is_in(text)
        start = f" {word}" if len(word) > 2 else f" {word} "
        return start in text.words or f" --{word} " in text.words


@dataclass(frozen=True)
class Searched:
    written: str

    @cached_property
    def lower(self) -> str:
        return self.written.casefold()

    @cached_property
    def words(self) -> str:
        return _spaced(self.written)


def _spaced(text: str) -> str:
    """Its words, less case, numbers and punctuation, each between spaces."""
    text = re.sub(r"\\[ntr]", " ", text)
    return f" {' '.join(word.casefold() for word in _WORD.findall(text))} "


def shared_wordings(written: Sequence[str], expected: Iterable[str]) -> Iterator[Wording]:
    """One for each text of the fix that a test's text holds, or is a part of."""
    templates = [_pieces(text) for text in written if not _PATTERN.search(text)]
    by_word = defaultdict(list)
    distinct = [{word for piece in template for word in piece} for template in templates]
    for number, own in enumerate(distinct):
        for word in own:
            by_word[word].append(number)
    seen = set()
    for text in dict.fromkeys(expected):
        text = _WILDCARD.sub(HOLE, text).replace("\\", "")
        places = list(_WORD.finditer(text))
        words = [found[0].casefold() for found in places]
        common = Counter(n for word in set(words) for n in by_word.get(word, ()))
        for number in sorted(n for n in common if common[n] > 1 or len(distinct[n]) == 1):
            runs = _runs(templates[number], words)
            pieces = tuple(" ".join(words[run.start : run.stop]) for run in runs)
            if len("".join(pieces).encode()) > 1 and pieces not in seen:
                seen.add(pieces)
                shown = text[places[runs[0].start].start() : places[runs[-1].stop - 1].end()]
                yield Wording(pieces, " ".join(shown.replace(HOLE, "...").split()))


def _pieces(text: str) -> list[list[str]]:
    return [words for piece in text.split(HOLE) if (words := _spaced(piece).split())]


def _runs(template: list[list[str]], words: list[str]) -> list[range]:
    """Where the template's words stand among `words`, or nothing if they do so only by chance."""
    own = [word for piece in template for word in (*piece, HOLE)]
    blocks = SequenceMatcher(None, own, words, autojunk=False).get_matching_blocks()[:-1]
    runs = [range(block.b, block.b + block.size) for block in blocks]
    # A block that ends inside a piece must end with the test's text, which quotes only a part.
    fits = all(
        (own[a - 1] == HOLE or b == 0) and (own[a + size] == HOLE or b + size == len(words))
        for a, b, size in blocks
    )
    shared = sum(map(len, runs))
    if fits and (shared > 1 or shared == len(own) - len(template)):
        return runs
    return [run for run in runs if len(run) >= _ENOUGH_ALONE][:1]
