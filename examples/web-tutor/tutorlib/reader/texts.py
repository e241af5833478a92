"""Find the words that elements should show, in a row of space-separated tokens."""

import re

from . import lexicon as lex
from .tree import words

_SEPARATORS = words(", / | and n & then")
_GRAMMAR = words("a an the it its with each one another id class to in of on for is has no or not")
_TEXT_ENDS = (
    r" (?:[,.;?()]|then|followed|inside|within|wrapped|in (?:an?|it|the)|plus|please|pls|thanks"
    r"|(?:and|n|with|under|below|above|after|before|next to|that|which) (?:an?|the|it|id|class|\d+"
    r"|two|three|four|five|one|another|then|links?|goes|opens|is|has|href|type)"
    r"|linking|pointing|going to|to (?=\S*[/.#]\w)\S+) "
)


def sentence(rest: str) -> tuple[str, str]:
    """Split unquoted text from the rest of the ask."""
    end = re.search(_TEXT_ENDS, rest, re.IGNORECASE)
    at = end.start() if end else len(rest) - 1
    return re.sub(r" ([!:])", r"\1", rest[:at]), rest[at + 1 :]


def enumeration(rest: str, count: int) -> tuple[list[str], str] | None:
    """Split "milk, eggs and bread" from the rest; a count above one must agree with it."""
    entries: list[str] = []
    tokens, end, joined = rest.split(), 0, False
    for at, token in enumerate(tokens):
        if token in _SEPARATORS and entries:
            joined = False
            continue
        if not _is_content(token, tokens[at + 1 : at + 2]):
            break
        if joined:
            entries[-1] += f" {token}"
        else:
            entries.append(token)
        end, joined = at + 1, True
    if len(entries) != count > 1:
        entries = " ".join(entries).split()
    if len(entries) < 2 or count not in (1, len(entries)):
        return None
    return entries, "".join(f"{token} " for token in tokens[end:])


def _is_content(token: str, following: list[str]) -> bool:
    word = token.lower()
    if token.isdecimal():
        return not following or following[0] in _SEPARATORS | {".", ")", "?", "in"}
    if token.istitle() and token.isalpha() and token not in ("A", "An", "I", "The"):
        return True
    if not re.fullmatch(r"§\d+|[a-z][\w'-]*", word) or word in _GRAMMAR:
        return False
    if word.removesuffix("s") in lex.TAGS:
        return False
    known = word in lex.FILLER or {word, word.removesuffix("s")} & set(lex.VOCABULARY)
    return not (known or (len(word) > 6 and lex.respell(word)))
