"""One spelling for each CSS selector."""

from collections.abc import Iterable, Sequence
from typing import Any

from fairtrial.checks.web.values import canonical

_OLD_PSEUDO_ELEMENTS = frozenset({":before", ":after", ":first-line", ":first-letter"})
_COMBINATORS = (">", "+", "~")


def selector_list(tokens: Iterable[Any]) -> list[str]:
    """Empty if any selector is malformed, since a browser then drops the whole rule."""
    groups: list[list[Any]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        elif token.type != "comment":
            groups[-1].append(token)
    selectors = [_selector(group) for group in groups]
    return selectors if all(selectors) else []


def _selector(tokens: Sequence[Any]) -> str:
    steps: list[list[str]] = [[]]
    prefix = ""
    for token in tokens:
        if token == "." or token == ":":
            prefix += token.value
        elif token.type == "whitespace" or token in _COMBINATORS:
            if prefix:
                return ""
            steps += [[]] if token.type == "whitespace" else [[token.value], []]
        elif simple := _simple(prefix, token):
            steps[-1].append(simple)
            prefix = ""
        else:
            return ""
    compounds = [_compound(step) for step in steps if step]
    return "" if prefix or not compounds or compounds[-1] in _COMBINATORS else " ".join(compounds)


def _simple(prefix: str, token: Any) -> str | None:
    if token.type == "ident" and prefix in ("", ".", ":", "::"):
        name = prefix + str(token.value if prefix == "." else token.lower_value)
        return f":{name}" if name in _OLD_PSEUDO_ELEMENTS else name
    if token.type == "function" and prefix in (":", "::"):
        if token.lower_name.startswith("nth-"):
            inner = "".join(each.serialize().strip() for each in token.arguments).lower()
            inner = {"even": "2n", "2n+0": "2n", "odd": "2n+1"}.get(inner, inner)
        else:
            inner = ", ".join(sorted(selector_list(token.arguments)))
        return f"{prefix}{token.lower_name}({inner})"
    if prefix:
        return None
    if token.type == "hash" and token.is_identifier:
        return f"#{token.value}"
    if token.type == "[] block":
        words = [
            each.value if each.type in ("ident", "string") else "".join(canonical([each]))
            for each in token.content
        ]
        name, equals, value = "".join(words).partition("=")
        return f"[{name.lower()}{equals}{value}]"
    return str(token.value) if token in ("*", "&") else None


def _compound(parts: Sequence[str]) -> str:
    """The order of classes, ids and states does not count, up to a pseudo-element."""
    end = next((at for at, part in enumerate(parts) if part.startswith("::")), len(parts))
    ordered = sorted(parts[:end], key=lambda part: (part[0] in ".#[:", part[0] == ":", part))
    return "".join(part for part in (*ordered, *parts[end:]) if part != "*") or "*"
