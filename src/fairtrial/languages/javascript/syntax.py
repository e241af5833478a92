"""Reading JavaScript without running it."""

import re

from fairtrial.languages import trees

# A variable is a definition if it is exported or holds a function: `const sum = add(1, 2)` is
# more likely an example of use.
_DEFINITION = re.compile(
    r"""^(?:export\s++(?:default\s++)?|module\.exports\s*+=\s*+)?
         (?:(?:async\s++)?function[\s*]++|class\s++(?!extends\b))([\w$]++)
      | ^export\s++(?:const|let|var)\s++([\w$]++)
      | ^(?:(?:const|let|var)\s++|(?:module\.)?exports\.)([\w$]++)\s*+=\s*+(?:async\b\s*+)?
         (?:function\b|class\b|(?:[\w$]++|\((?:[^()]|\([^()]*+\))*+\))\s*+=>)""",
    re.MULTILINE | re.VERBOSE,
)


def syntax_error(code: str) -> str | None:
    return trees.first_error(trees.parse(code, "javascript"))


def definitions(code: str) -> list[str]:
    return list(dict.fromkeys(map("".join, _DEFINITION.findall(without_comments(code)))))


def without_comments(code: str) -> str:
    return trees.without(code, trees.parse(code, "javascript").find_all(kind="comment"))
