"""The longhand properties that a CSS declaration sets."""

from collections.abc import Callable, Mapping

from fairtrial.checks.web.values import Value, is_amount, is_colour

Longhands = dict[str, Value | None]
"""None for a part that a shorthand leaves out, and so resets."""
_Parts = Mapping[str, Callable[[str], bool]]

_SIDES = ("top", "right", "bottom", "left")
_CORNERS = ("top-left", "top-right", "bottom-right", "bottom-left")
_GLOBAL = {("inherit",), ("initial",), ("unset",), ("revert",)}
_ALIASES = {"grid-gap": "gap", "word-wrap": "overflow-wrap"}
_WEIGHTS = {"normal": "400", "bold": "700"}


def _among(words: str) -> Callable[[str], bool]:
    return frozenset(words.split()).__contains__


def _anything(word: str) -> bool:
    return True


_is_line = _among("none hidden dotted dashed solid double groove ridge inset outset")
_STROKE: _Parts = {
    "width": lambda word: is_amount(word) or word in ("thin", "medium", "thick"),
    "style": _is_line,
    "color": _anything,
}
_BY_POSITION = {
    **{name: [f"{name}-{side}" for side in _SIDES] for name in ("margin", "padding")},
    **{f"border-{part}": [f"border-{side}-{part}" for side in _SIDES] for part in _STROKE},
    **{f"{name}-inline": [f"{name}-left", f"{name}-right"] for name in ("margin", "padding")},
    **{f"{name}-block": [f"{name}-top", f"{name}-bottom"] for name in ("margin", "padding")},
    **{f"place-{x}": [f"align-{x}", f"justify-{x}"] for x in ("items", "content", "self")},
    "inset": list(_SIDES),
    "border-radius": [f"border-{corner}-radius" for corner in _CORNERS],
    "gap": ["row-gap", "column-gap"],
    "overflow": ["overflow-x", "overflow-y"],
}
# Each word goes to the first longhand that takes it.
_BY_KIND: Mapping[str, _Parts] = {
    **{
        name: {f"{name}-{part}": takes for part, takes in _STROKE.items()}
        for name in ("outline", *(f"border-{side}" for side in _SIDES))
    },
    "background": {
        "background-color": is_colour,
        "background-image": lambda word: word == "none" or "url(" in word or "gradient(" in word,
        "background-repeat": _among("repeat no-repeat repeat-x repeat-y space round"),
        "background-attachment": _among("scroll fixed local"),
        "background-position": _anything,
    },
    "flex-flow": {"flex-wrap": _among("wrap nowrap wrap-reverse"), "flex-direction": _anything},
    "list-style": {
        "list-style-position": _among("inside outside"),
        "list-style-image": lambda word: word.startswith("url("),
        "list-style-type": _anything,
    },
    "text-decoration": {
        "text-decoration-color": is_colour,
        "text-decoration-style": _among("solid double dotted dashed wavy"),
        "text-decoration-thickness": is_amount,
        "text-decoration-line": _anything,
    },
}


def longhands(name: str, value: Value) -> Longhands:
    name = _ALIASES.get(name, name)
    if name == "border":
        sides = [longhands(f"border-{side}", value) for side in _SIDES]
        return {part: words for side in sides for part, words in side.items()}
    if names := _BY_POSITION.get(name):
        if len(value) > len(names) or "/" in value:
            return dict.fromkeys(names, value)
        words = list(value)
        while len(words) < len(names):
            words.append(words[max(len(words) - 2, 0)])
        return {part: (word,) for part, word in zip(names, words, strict=True)}
    if name in _BY_KIND:
        return _by_kind(name, value)
    if name in ("flex", "font"):
        return _flex(value) if name == "flex" else _font(value)
    if name == "font-weight":
        return {name: tuple(_WEIGHTS.get(word, word) for word in value)}
    return {name: _family(value) if name == "font-family" else value}


def _by_kind(name: str, value: Value) -> Longhands:
    parts = _BY_KIND[name]
    if value in _GLOBAL or "," in value:
        return dict.fromkeys(parts, value)
    found: Longhands = dict.fromkeys(parts)
    if name == "background":
        found["background-size"] = None
        if "/" in value:
            at = value.index("/")
            is_size = _among("cover contain auto")
            size = tuple(w for w in value[at + 1 : at + 3] if is_size(w) or is_amount(w))
            found["background-size"], value = size, value[:at] + value[at + 1 + len(size) :]
    if name.startswith(("border", "outline")) and value in (("0",), ("none",)):
        value = ("0", "none")  # either one draws no line
    for word in value:
        part = next(part for part, takes in parts.items() if takes(word))
        found[part] = (*(found[part] or ()), word)
    return found


def _flex(value: Value) -> Longhands:
    names = ("flex-grow", "flex-shrink", "flex-basis")
    value = ("0", "0", "auto") if value == ("none",) else value
    factors = [word for word in value if word.replace(".", "").isdigit()][:2]
    basis = list(value)
    for factor in factors:
        basis.remove(factor)
    grow, shrink = [*factors, "1", "1"][:2]
    return dict(zip(names, [(grow,), (shrink,), tuple(basis) or ("0",)], strict=True))


def _font(value: Value) -> Longhands:
    names = ("font-style", "font-variant", "font-weight", "font-size", "line-height", "font-family")
    found: Longhands = dict.fromkeys(names)
    words = list(value)
    while len(words) > 1:
        word = words.pop(0)
        if word in ("italic", "oblique"):
            found["font-style"] = (word,)
        elif word == "small-caps":
            found["font-variant"] = (word,)
        elif word in ("bold", "bolder", "lighter") or (word.isdigit() and word != "0"):
            found |= longhands("font-weight", (word,))
        elif word != "normal":
            found["font-size"] = (word,)
            if words[0] == "/":
                found["line-height"], words = tuple(words[1:2]), words[2:]
            return found | {"font-family": _family(tuple(words))}
    return dict.fromkeys(names, value)


def _family(value: Value) -> Value:
    return tuple(" ".join(word.strip('"').lower() for word in value).split())
