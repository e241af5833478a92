"""Reading Elixir without running it."""

import re

from fairtrial.languages import trees

_DEFINITION = re.compile(r"^def(?:module|protocol|impl)[ \t]+([\w.]+)", re.MULTILINE)


def syntax_error(code: str) -> str | None:
    return trees.first_error(trees.parse(code, "elixir"))


def definitions(code: str) -> list[str]:
    return list(dict.fromkeys(_DEFINITION.findall(without_comments(code))))


def without_comments(code: str) -> str:
    return trees.without(code, trees.parse(code, "elixir").find_all(kind="comment"))
