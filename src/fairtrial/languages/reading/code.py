"""One piece of code, and the spellings that mean the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fairtrial.core.protocols import Language
from fairtrial.languages import trees
from fairtrial.languages.elixir import calls
from fairtrial.languages.elixir import syntax as elixir
from fairtrial.languages.markup import templates
from fairtrial.languages.reading import constants, matching, tokens

_LONGEST_REWRITTEN = 200_000  # characters
_HASH = r"(?:\A\s*|\s)#(?!\{)"
_COMMENT_STARTS = {
    "python": rf"{_HASH}|\"\"\"|'''",
    "elixir": rf"{_HASH}|<%!--|<%#|<!--",
    "javascript": r"(?:\A|[\s{;])/[/*]|\*/|\A\s*(?:\* )?@(?:param|returns?|type|typedef|throws)\b",
    "css": r"/\*",
    "html": r"<!--|/\*|(?:\A|\s)//",
    "heex": "<%!--|<%#|<!--",
    "eex": "<%!--|<%#|<!--",
}
_DOCUMENTATION = re.compile(r"@(?:module|type|short)?doc\b|\A\s*iex>")
_QUOTED = re.compile(r"""(?<!["'])(["'])(?!\1)[^\n]*?(?:\1|$)""")
_LOOKS_LIKE_CODE = re.compile(
    r"""[\w?!]\((?!s\))|\|>|=>|\w\ [=!]==?\ |\w\ =\ |\{:\w|%\w*\{|\w:\ (?:[:@^\[]|-\d|true|false)
    | \b[A-Z]\w*[a-z]\.(?!(?:com|org|net|js|exs?|py|md|txt|json)\b)\w | \bconsole\.\w
    | \A\s*(?:def(?:p|module|macro)?\ |import\ |(?:use|alias)\ [A-Z]|@(?:impl|spec)\b|\w+\ :\w)""",
    re.VERBOSE,
)
# A string that holds markup, SQL or CSS is a template or a query, and its text counts.
_HOLDS_CODE = re.compile(
    r"</\w+>|<\w[^<>]*/>|\b(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER)\s|\b(?:rgba?|url|calc)\("
)
_TAKES_CODE = re.compile(r"(?:fragment|execute\w*|query\w*!?|sql|css|html|check:|where:)[\s(]*\Z")


@dataclass(frozen=True, slots=True)
class Code:
    text: str
    language: Language

    def view_for(self, wanted: str) -> str:
        """The text less its comments and documentation, unless that is what is wanted."""
        name = self.language.name
        if name in _COMMENT_STARTS and re.search(_COMMENT_STARTS[name], _QUOTED.sub("", wanted)):
            return self.text
        if name == "elixir" and _DOCUMENTATION.search(wanted):
            return elixir.without_comments(self.text, keep_documentation=True)
        return self.language.without_comments(self.text)


def spellings(code: str, language: str, with_pipes: bool = False) -> Iterator[str]:
    """The code as written, then with values for constants, and calls for pipes."""
    seen = set()
    for each in _spellings(code, language, with_pipes):
        if each not in seen:
            seen.add(each)
            yield each


def _spellings(code: str, language: str, with_pipes: bool) -> Iterator[str]:
    yield code
    if len(code) > _LONGEST_REWRITTEN:
        return
    if language in ("heex", "eex"):
        embedded = [code]
    elif language == "elixir":
        embedded = [each.text() for each in elixir.templates_in(trees.parse(code, language))]
    else:
        yield constants.inlined(code, language)
        return
    pieces = [each for text in embedded for each in templates.expressions(text)]
    inside = "\n".join(each for each in pieces if not elixir.syntax_error(each))
    for base in dict.fromkeys([code, constants.inlined(code, language), inside]):
        if language == "elixir" or base is inside:
            yield base
            yield (nested := calls.parenthesised(calls.unpiped(base)))
            if with_pipes:
                yield calls.piped(nested)


def says(code: str, fragment: str, language: str, ignore_case: bool, respell: bool) -> bool:
    """Whether comment-free code holds the fragment in any layout and spelling.

    Without `respell`, a pipe or a constant in the fragment must be written so in the code.
    """
    fragments = {fragment}
    if respell and language == "elixir" and "|>" in fragment:
        fragments.add(_unpiped_fragment(fragment))
    if respell and language == "elixir" and re.fullmatch(r'"[^"]+"', fragment):
        fragments.add(fragment[:-1] + "#{")  # "a#{b}" stands for "a" <> b
    if respell and len(tokens.of_fragment(fragment, language)) > 1:
        known = constants.values(code, language)
        for each in list(fragments):
            fragments.add(constants.put_into(each, known))
    for each in sorted(fragments):
        with_pipes = respell and bool(re.search(r"\|>\s*\w", each))
        for spelling in spellings(code, language, with_pipes):
            if matching.holds(tokens.of_code(spelling, language), each, language, ignore_case):
                return True
    return False


def _unpiped_fragment(fragment: str) -> str:
    closers = tokens.unclosed(tokens.of_fragment(fragment, "elixir"))
    whole = fragment.rstrip().removesuffix(",") + closers
    return fragment if elixir.syntax_error(whole) else calls.unpiped(whole).removesuffix(closers)


def mere_mentions(code: str, wanted: str, language: str) -> list[tuple[int, int]]:
    """The stretches where `wanted` would only be spoken of: ordinary strings, if it is code."""
    if not _LOOKS_LIKE_CODE.search(wanted):
        return []
    spans: list[tuple[int, int]] = []
    for node in tokens.string_nodes(code, language):
        start = trees.span(node)[0]
        lead = code[max(0, start - 60) : start]
        parent = node.parent() or node
        if parent.kind() == "jsx_attribute" or _TAKES_CODE.search(lead):
            continue
        if not _HOLDS_CODE.search(node.text()):
            parts = [p for p in node.children() if p.kind().endswith(("_content", "_fragment"))]
            spans += map(trees.span, parts)
    return spans


def unwrapped(code: str) -> str:
    """The code with the line breaks of wrapped lists and arguments taken out."""
    code = re.sub(r"(?<=[(\[])\s*\n\s*+|(?:,|(?<!\s))[ \t]*+\n\s*+(?=[)\]])", "", code)
    return re.sub(r",[ \t]*+\n\s*+", ", ", code)
