"""Which phrasings still ask for their label, and nothing more."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

from fairtrial.core.keys import key_of
from fairtrial.suite.frozen import Label

CODE_MARK = "{code}"
NUMBER_WORDS = {
    "0": "zero", "1": "one|single", "2": "two|pair|couple|twice|both", "3": "three|trio",
    "4": "four", "5": "five", "6": "six|half a dozen", "7": "seven", "8": "eight", "9": "nine",
    "10": "ten", "11": "eleven", "12": "twelve|dozen",
}  # fmt: skip


def fingerprint(text: str) -> str:
    """The same for wordings that differ only in case, spacing or the marks of a sentence."""
    return key_of(re.findall(r"\w+|[^\w\s.,!?'\"`:;]", text.casefold()))[:12]


def holds(text: str, part: str) -> bool:
    """Whether the part's tokens stand in the text in a row, however they are spaced."""
    return _spaced(part) in _spaced(text)


def _spaced(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+|[^\w\s]", text.casefold())) + " "


def with_code(label: Label, phrasing: str) -> str:
    """The label's code goes where `{code}` stands, else at the end, unless it is quoted already."""
    if label.code and CODE_MARK in phrasing:
        return phrasing.replace(CODE_MARK, "\n\n".join(("", *label.code, ""))).strip()
    missing = (b for b in label.code if not holds(phrasing, "\n".join(b.splitlines()[1:-1])))
    return "\n\n".join((phrasing.strip(), *missing))


class Sieve:
    """It remembers what it let through, since one wording cannot have two labels."""

    def __init__(self, dropped: Counter[str]) -> None:
        self._dropped = dropped
        self._seen: set[str] = set()

    def sift(self, label: Label, phrasings: Iterable[str]) -> list[str]:
        kept = []
        for phrasing in phrasings:
            whole = with_code(label, phrasing)
            mark = fingerprint(whole)
            if mark in self._seen or mark in label.earlier:
                self._dropped["duplicate"] += 1
            elif any(holds(whole, secret) for secret in label.secrets):
                self._dropped["leak"] += 1
            elif not phrasing.strip() or _lost(label, whole):
                self._dropped["lost"] += 1
            else:
                self._seen.add(mark)
                kept.append(whole)
        return kept


def _lost(label: Label, text: str) -> bool:
    words = re.findall(r"[^\W_]+", text.casefold())
    words += [word.removesuffix("s") for word in words]
    return not (
        all(keeps(text, item) for item in label.keep)
        and all(any(_mentions(text, words, w) for w in choice) for choice in label.mentions)
    )


def keeps(text: str, item: str) -> bool:
    if item.isdecimal():
        spelled = rf"|\b(?:{NUMBER_WORDS[item]})\b" if item in NUMBER_WORDS else ""
        digits = rf"(?:(?<![\w.])|(?<=\bx)){item}(?!\d|\.\d)"
        return bool(re.search(digits + spelled, text, re.IGNORECASE))
    return bool(re.search(rf"(?<![\w-]){re.escape(item)}(?![\w-])", text))


def _mentions(text: str, words: list[str], word: str) -> bool:
    if word == "link" and re.search(r"<a>|\ba (tag|element)", text):
        return True
    word = word.casefold()
    swapped = len(word) > 2 and any(sorted(word) == sorted(each) for each in words)
    return holds(text, word) or word in words or swapped or _misspelt(word, words)


def _misspelt(word: str, words: list[str]) -> bool:
    return len(word) > 3 and bool(get_close_matches(word, words, 1, 0.8))
