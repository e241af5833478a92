"""Reading HTML. A browser repairs broken structure; here that is an error."""

import re
from collections.abc import Iterator

from fairtrial.languages import trees
from fairtrial.languages.javascript import syntax as javascript
from fairtrial.languages.markup import css

_TOKEN = re.compile(
    r"""(?P<comment><!--.*?(?:-->|\Z))
    | <(?P<end>/?)(?P<name>[a-z.:][^\s/<>]*+)
      (?P<attributes>(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>"])*+)(?P<closed>>?)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr")
_END_OPTIONAL = re.compile(
    "html|head|body|li|dt|dd|p|rt|rp|optgroup|option|colgroup|caption|thead|tbody|tfoot|tr|td|th"
)
_RAW_TEXT = ("script", "style", "textarea", "title")
_EMBEDDED = {"script": javascript.without_comments, "style": css.without_comments}


def without_comments(code: str) -> str:
    """The markup less its comments, and less those of its scripts and styles."""
    edits = []
    for token, raw in _tokens(code):
        if token["comment"]:
            edits.append((*token.span(), "\n" * token[0].count("\n")))
        elif strip := _EMBEDDED.get(token["name"].lower()):
            edits.append((token.end(), token.end() + len(raw), strip(raw)))
    return trees.replaced(code, edits)


def syntax_error(code: str, strict: bool = False) -> str | None:
    """With `strict`, as in HEEx, no end tag is optional and any tag may close itself."""
    opened: list[tuple[str, int]] = []
    foreign = 0

    def unclosed(names: list[tuple[str, int]]) -> str | None:
        owed = [each for each in names if strict or not _END_OPTIONAL.fullmatch(each[0])]
        if not owed:
            return None
        return trees.error_at(code, owed[-1][1], f"<{owed[-1][0]}> is never closed")

    for token, _ in _tokens(code):
        if token["comment"]:
            if not token[0].endswith("-->"):
                return trees.error_at(code, token.start(), "the comment is never closed")
            continue
        name = token["name"].lower()
        if name[0] in ".:" and not strict:
            continue
        if not token["closed"]:
            return trees.error_at(code, token.start(), f"the tag {name} lacks a quote or its '>'")
        is_root = name in ("svg", "math")
        if token["end"]:
            at = next((i for i in reversed(range(len(opened))) if opened[i][0] == name), None)
            if at is None:
                return trees.error_at(code, token.start(), f"</{name}> closes nothing")
            if error := unclosed(opened[at + 1 :]):
                return error
            del opened[at:]
            foreign -= is_root
        elif not VOID.fullmatch(name) and not (
            token[0].endswith("/>") and (strict or foreign or is_root)
        ):
            opened.append((name, token.start()))
            foreign += is_root
    return unclosed(opened)


def _tokens(code: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each comment and tag, with the raw text that follows it if it opens a script or the like."""
    position = 0
    while token := _TOKEN.search(code, position):
        position = token.end()
        name = (token["name"] or "").lower()
        if name in _RAW_TEXT and not token["end"] and not token[0].endswith("/>"):
            end = re.compile(f"</{name}", re.IGNORECASE).search(code, position)
            position = end.start() if end else len(code)
        yield token, code[token.end() : position]
