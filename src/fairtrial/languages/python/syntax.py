"""Reading Python without running it. Any text is accepted, however broken or hostile."""

import re
import threading
import warnings
from collections.abc import Iterator

_FILENAME = "<fairtrial answer>"
_COMPILING = threading.Lock()  # the warning filters are shared by all threads

# `tokenize` gives up on broken code, so this scanner stands in. A string that is never closed
# runs to the end of its line, or of the text if its quotes are triple.
_TOKEN = re.compile(
    r"""
      (?P<comment> \# [^\r\n]*+ )
    | (?P<string>
          (?P<triple> '{3} | "{3} ) (?: [^'"\\]++ | \\.? | (?!(?P=triple))['"] )*+ (?P=triple)?
        | ' (?: [^'\\\r\n]++ | \\\r\n | \\.? )*+ '?
        | " (?: [^"\\\r\n]++ | \\\r\n | \\.? )*+ "? )
    | (?P<open> [(\[{] )
    | (?P<close> [)\]}] )
    | (?P<joined> \\ (?: \r\n? | \n ) )
    | (?P<newline> \r\n? | \n )
    """,
    re.VERBOSE | re.DOTALL,
)
_NOTHING_BEFORE = re.compile(
    r"\s*+(?:(?:async|def|class)\b.*:[ \t]*+)?(?P<prefix>[rRuU]?)", re.DOTALL
)
_NOTHING_AFTER = re.compile(r"[ \t]*+(?:[#\r\n]|\Z)")
_DEFINITION = re.compile(
    r"^\ufeff?(?:(?:(?:async[ \t]++)?def|class)[ \t]++(\w++)[ \t]*+(?:[(\[:]|\r?$)"
    r"|(\w++)[ \t]*+=[ \t]*+lambda\b)",
    re.MULTILINE,
)


def syntax_error(code: str) -> str | None:
    """The first syntax error, as "line 3: invalid syntax"."""
    if unreadable := re.search("[\0\ud800-\udfff]", code):
        line = code.count("\n", 0, unreadable.start()) + 1
        return f"line {line}: source code cannot hold the character U+{ord(unreadable[0]):04X}"
    try:
        with _COMPILING:
            warnings.filterwarnings("ignore", module=_FILENAME)
            # Parsing alone would accept a `return` outside a function.
            compile(code.removeprefix("\ufeff"), _FILENAME, "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"line {error.lineno or 1}: {error.msg}"
    except (RecursionError, MemoryError):
        return "line 1: the code is nested too deeply to compile"
    except (ValueError, OverflowError, SystemError) as error:
        return f"line 1: {error}"
    return None


def definitions(code: str) -> list[str]:
    """The top-level functions, classes and named lambdas, in order."""
    bare = _TOKEN.sub(lambda token: '""' if token["string"] else token[0], code)
    return list(dict.fromkeys(found[1] or found[2] for found in _DEFINITION.finditer(bare)))


def without_comments(code: str) -> str:
    """The code less its comments and the strings that stand alone. Lines keep their numbers."""
    kept, position = [], 0
    for start, end in _comments(code):
        kept += [code[position:start], "\n" * code.count("\n", start, end)]
        position = end
    return "".join([*kept, code[position:]])


def _comments(code: str) -> Iterator[tuple[int, int]]:
    depth = statement = 0
    for token in _TOKEN.finditer(code):
        if token["comment"]:
            yield token.span()
        elif token["open"]:
            depth += 1
        elif token["close"]:
            depth = max(0, depth - 1)
        elif depth == 0 and token["newline"]:
            statement = token.end()
        elif depth == 0 and token["string"] and _NOTHING_AFTER.match(code, token.end()):
            before = _NOTHING_BEFORE.fullmatch(code, statement, token.start())
            if before:
                yield before.start("prefix"), token.end()
