"""Words of an ask: typos mended, endings dropped."""

import re
from collections.abc import Collection

SLANG = {
    "colour": "color", "colours": "colors", "centre": "center", "centred": "centered",
    "bg": "background", "js": "javascript", "btn": "button", "img": "image", "pic": "image",
    "picture": "image", "photo": "image", "hyperlink": "link", "txt": "text",
    "para": "paragraph", "attr": "attribute", "func": "function", "var": "variable",
}  # fmt: skip


def one_slip(typed: str, meant: str) -> bool:
    """A letter dropped, added or swapped. A replaced one too often makes another word."""
    short, long = sorted((typed, meant), key=len)
    if typed[0] != meant[0] or len(long) < 5:
        return False
    if len(short) == len(long):
        return any(
            short[:i] + short[i + 1] + short[i] + short[i + 2 :] == long
            for i in range(len(short) - 1)
        )
    return any(long[:i] + long[i + 1 :] == short for i in range(len(long)))


def mend(word: str, known: Collection[str]) -> str:
    word = SLANG.get(word, word)
    if word in known or len(word) < 4:
        return word
    return min((meant for meant in known if one_slip(word, meant)), default=word)


def stems(text: str) -> list[str]:
    words = re.findall(r"[a-z][a-z0-9]*|[=!]==?", text.lower())
    return [re.sub(r"(?<=...)(?:ing|ed|es|e|(?<!s)s)$", "", SLANG.get(w, w)) for w in words]
