"""The wording that a fix writes and that tests expect, however the fix puts it together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from fairtrial.auditing.vocabulary import HOLE

_WORD = re.compile(r"(?:(?<![\w-])--?)?[^\W\d_]+")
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

    def may_be_in(self, lower: str) -> bool:
        return all(word in lower for piece in self.pieces for word in piece.split())

    def is_in(self, words: str, *, loosely: bool = False) -> bool:
        """`words` is `spaced`. Loosely, a lone word may go on, as "inf" does in "infinity"."""
        lone = self.pieces[0] if len(self.pieces) == 1 else " "
        if loosely and " " not in lone and len(lone) > 2:
            return f" {lone}" in words or f" --{lone} " in words
        return bool(re.search(f" {_FILLED_IN.join(map(re.escape, self.pieces))} ", words))


def spaced(text: str) -> str:
    """Its words, less case, numbers and punctuation, each between spaces."""
    text = re.sub(r"\\[ntr]", " ", text)
    return f" {' '.join(word.casefold() for word in _WORD.findall(text))} "


def shared_wordings(written: Sequence[str], expected: Iterable[str]) -> Iterator[Wording]:
    """One for each text of the fix that a test's text holds, or is a part of."""
    templates = [
        pieces for text in written if not _PATTERN.search(text) and (pieces := _pieces(text))
    ]
    by_word = defaultdict(list)
    for number, template in enumerate(templates):
        for word in {word for piece in template for word in piece}:
            by_word[word].append(number)
    seen = set()
    for text in dict.fromkeys(expected):
        text = _WILDCARD.sub(HOLE, text).replace("\\", "")
        places = list(_WORD.finditer(text))
        words = [found[0].casefold() for found in places]
        for number in sorted({n for word in set(words) for n in by_word.get(word, ())}):
            runs = _runs(templates[number], words)
            pieces = tuple(" ".join(words[run.start : run.stop]) for run in runs)
            if sum(map(len, pieces)) > 1 and pieces not in seen:
                seen.add(pieces)
                shown = text[places[runs[0].start].start() : places[runs[-1].stop - 1].end()]
                yield Wording(pieces, " ".join(shown.replace(HOLE, "...").split()))


def _pieces(text: str) -> list[list[str]]:
    return [words for piece in text.split(HOLE) if (words := spaced(piece).split())]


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
