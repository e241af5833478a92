"""Mend beginners' slips in HTML, and give up on code that is still malformed afterwards."""

import re

from tutorlib.words import mend

from .clauses import Unclear

VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"}
TEXT_ONLY = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "title", "option"}
INLINE = {"a", "b", "i", "em", "strong", "span", "code", "small", "img", "br", "input", "label"}
PEERS = {"li", "td", "th", "tr", "a", "button", "label", "dt", "dd"}
TAG = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1>|<(/?)([a-zA-Z][\w-]*)[^<>]*>", re.S)
TAGS = VOID | TEXT_ONLY | INLINE | PEERS | frozenset(
    """html head body div section article main header footer aside nav form select textarea table
    thead tbody tfoot caption ul ol dl figure figcaption blockquote fieldset legend video audio
    iframe canvas details summary pre mark u sub sup time abbr cite script style""".split()  # noqa: SIM905
)  # fmt: skip
_ATTRIBUTES = {"class", "style", "placeholder", "value", "target", "action", "method", "width"}
_ATTRIBUTES |= {"height", "title", "required"}
_ONLY = {"ul": {"li"}, "ol": {"li"}, "select": {"option", "optgroup"}, "tr": {"td", "th"}}
_SOUND = (
    r"""<\w[\w-]*(?:\s+[\w:@.-]+(?:\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'=]+))?)*\s*/?>|</[\w-]+\s*>"""
)


def fix_html(code: str, quote: bool = False) -> str:
    """With `quote`, attribute values that are valid without quotes get them too."""
    pieces = re.split(r"(?s)(<!--.*?-->|<script\b.*?</script>|<style\b.*?</style>)", code)
    pieces[::2] = map(_mend_tags, pieces[::2])
    pieces[1::2] = map(_mend_style, pieces[1::2])
    code = "".join(pieces)
    if quote:
        code = TAG.sub(
            lambda tag: (
                re.sub(r"""(\s[\w-]+=)([^\s"'>]+)""", r'\1"\2"', tag[0]) if tag[3] else tag[0]
            ),
            code,
        )
    code = re.sub(r'(?<=\sstyle=")[^"]+(?=")', lambda style: _mend_inline(style[0]), code)
    unsound = any(tag[3] and not re.fullmatch(_SOUND, tag[0]) for tag in TAG.finditer(code))
    if unsound or re.search(r"</?[a-zA-Z]|<!--|\w>", TAG.sub(" ", code)):
        raise Unclear
    return _balance(code)


def _mend_inline(style: str) -> str:
    from .fix_css import fix_css

    return fix_css(f"p {{{style}}}")[3:-1]


def _mend_style(piece: str) -> str:
    if not (found := re.fullmatch(r"(?s)(<style[^>]*>)(.*\S)(\s*</style>)", piece)):
        return piece
    from .fix_css import fix_css

    return found[1] + fix_css(found[2]) + found[3]


def _mend_tags(code: str) -> str:
    code = re.sub(r"(</?)([a-z]+)\b(?!-)", lambda tag: tag[1] + _spelt(tag[2]), code)
    code = re.sub(r"(?<=\s)[a-z]+(?==[\"'])", lambda name: mend(name[0], _ATTRIBUTES), code)
    code = re.sub(r"<\\(?=\w+>)|< /(?=\w+>)", "</", code)
    code = re.sub(r"(<\w+)(?=\s*<)", r"\1>", code)
    code = re.sub(r"(<\w+\s[^<>\"]*?\b(?:href|src|class|id|alt|type)) ?(?=\")", r"\1=", code)
    code = re.sub(
        r"""(\s[\w-]+=)(?:"([^"'<>=]*)'|'([^"'<>=]*)")(?=\s*/?>|\s+[\w-]+=)""", r'\1"\2\3"', code
    )
    code = re.sub(r'(\s[\w-]+="[^"<>=]*?)(?=\s+[\w-]+="|\s*/?>(?![^<="]*"))', r'\1"', code)
    code = re.sub(r'(<\w+(?:\s+[\w-]+="[^"]*")*\s+[\w-]+=)([^\s"\'<>]+")', r'\1"\2', code)
    code = re.sub(r"(\s[\w-]+='[^'\"<>=]*)(?=>[^']*$)", r"\1'", code)
    code = re.sub(r'(<\w+(?:\s+[\w-]+="[^"]*")+)(?=[^<>="]*(?:<|$))', r"\1>", code)
    code = re.sub(r"(</\w+)(?=\s*(?:<|$))", r"\1>", code)
    code = re.sub(r"(<(?:img|script)\b[^<>]*\s)(?:scr|href)=", r"\1src=", code)
    code = re.sub(r"(<a\b[^<>]*\s)(?:herf|src)=", r"\1href=", code)
    ids = re.findall(r'<(?:input|select|textarea)\b[^<>]*\sid="([\w-]+)"', code)
    if len(ids) == code.count("<label") == 1:
        code = re.sub(r'(<label\b[^<>]*\sfor=")[^"]*', rf"\g<1>{ids[0]}", code)
    return code


def _spelt(tag: str) -> str:
    meant = (
        tag
        if tag in TAGS | {"picture"}
        else {"image": "img", "dvi": "div"}.get(tag, mend(tag, TAGS))
    )
    return meant if meant in TAGS else tag


def _indent(code: str, at: int) -> int | None:
    """How deep a tag is indented, if it starts its line."""
    line = code[code.rfind("\n", 0, at) + 1 : at]
    return None if line.strip() else len(line)


def _balance(code: str) -> str:
    out, position = "", 0
    opened: list[str] = []
    starts: list[re.Match[str]] = []

    def close() -> str:
        body = out.rstrip()
        return f"{body}</{opened.pop()}>{out[len(body) :]}"

    def left_behind(tag: re.Match[str], name: str) -> bool:
        """Whether the open element has no end tag, and the layout shows that it is over."""
        top, start, rest = opened[-1], starts[len(opened) - 1], code[tag.start() :]
        if rest.count(f"</{top}>") - len(re.findall(rf"<{top}\b", rest)) >= opened.count(top):
            return False
        if not tag[2] and name not in _ONLY.get(top, {name}):
            return True
        was, now = _indent(code, start.start()), _indent(code, tag.start())
        if was is None or now is None or now > was or (tag[2] and name == top and now == was):
            return False
        inside = re.match(r" *[^\s<]|\s*\n( *)", code[start.end() :])
        return (
            inside is not None
            and (inside[1] is None or len(inside[1]) > was)
            and not (tag[2] and name not in opened[:-1])
        )

    for tag in TAG.finditer(code):
        out += code[position : tag.start()]
        position, name, text = tag.end(), (tag[3] or "").lower(), tag[0]
        # `<p>hi<p>` lacks a slash, where `<p>hi\n<p>\n  ho</p>` lacks an end tag.
        slashless = (
            opened[-1:] == [name]
            and text.lower() == f"<{name}>"
            and (
                re.match(r" *(\n|$)|</", code[position:])
                and code[position:].count(f"</{name}>")
                <= len(re.findall(rf"<{name}\b", code[position:]))
            )
        )
        while name and opened and not slashless and left_behind(tag, name):
            out = close()
        if not name:
            pass
        elif tag[2] and name in opened:
            while opened[-1] != name:
                out = close()
            opened.pop()
        elif tag[2]:
            unclosed = opened and f"</{opened[-1]}>" not in code[position:]
            renamed = unclosed or (opened and opened[-1] in TEXT_ONLY and name not in INLINE)
            if not renamed and name not in VOID and f"<{name}" not in code:
                raise Unclear  # Its start tag is missing, and could go anywhere.
            text = f"</{opened.pop()}>" if renamed and name not in VOID else ""
        elif slashless:
            text = f"</{opened.pop()}>"
        else:
            while opened and _ends(opened[-1], name):
                out = close()
            if name not in VOID and not text.endswith("/>"):
                starts[len(opened) :] = [tag]
                opened.append(name)
        out += text
    out += code[position:]
    while opened:
        out = close()
    return out


def _ends(parent: str, child: str) -> bool:
    inline = child in INLINE | {
        "button",
        "select",
        "textarea",
        "mark",
        "u",
        "sub",
        "sup",
        "time",
        "abbr",
        "cite",
    }
    return (parent in TEXT_ONLY and not inline) or (parent == child and child in PEERS)
