"""Mend the slips that beginners make. Code with no known slip comes back unchanged."""

import re

VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"}
TEXT_ONLY = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "title", "option"}
INLINE = {"a", "b", "i", "em", "strong", "span", "code", "small", "img", "br", "input", "label"}
PEERS = {"li", "td", "th", "tr", "a", "button", "label", "dt", "dd"}
CLOSERS = {"(": ")", "[": "]", "{": "}"}
LITERAL = r"""//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|(?<=[(=] )/.+/|(?<=\()/.+/"""
HEADER = re.compile(r"\b(?:if|for|while|function ?\w*) ?\((?:[^(){}]|\([^()]*\))*$")
TAG = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1>|<(/?)([a-zA-Z][\w-]*)[^<>]*>", re.S)


def fix_html(code: str) -> str:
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
    return _balance(code)


def _balance(code: str) -> str:
    out, position = "", 0
    opened: list[str] = []

    def close() -> str:
        body = out.rstrip()
        return f"{body}</{opened.pop()}>{out[len(body) :]}"

    for tag in TAG.finditer(code):
        out += code[position : tag.start()]
        position, name, text = tag.end(), (tag[3] or "").lower(), tag[0]
        if not name:
            pass
        elif tag[2] and name in opened:
            while opened[-1] != name:
                out = close()
            opened.pop()
        elif tag[2]:
            unclosed = opened and f"</{opened[-1]}>" not in code[position:]
            renamed = unclosed or (opened and opened[-1] in TEXT_ONLY and name not in INLINE)
            text = f"</{opened.pop()}>" if renamed and name not in VOID else ""
        elif opened[-1:] == [name] and name != "div" and re.match(r" *(\n|$)", code[position:]):
            text = f"</{opened.pop()}>"
        else:
            while opened and _ends(opened[-1], name):
                out = close()
            if name not in VOID and not text.endswith("/>"):
                opened.append(name)
        out += text
    out += code[position:]
    while opened:
        out = close()
    return out


def _ends(parent: str, child: str) -> bool:
    return (parent in TEXT_ONLY and child not in INLINE) or (parent == child and child in PEERS)


def fix_css(code: str) -> str:
    if "{" not in code:
        code = re.sub(r"^([^:;]+?)(?=\s+[a-z-]+:\s.*\})", r"\1 {", code, flags=re.S)
    no_colon = r"(?m)(^|[{;])(\s*[a-z-]+)(?:\s*=\s*| +)([^\s:;{}][^:;{}\n]*[;}])"
    code = re.sub(no_colon, r"\1\2: \3", code)
    code = re.sub(r"(:[^:;{}\n]*[^\s:;{},/])(?=\s+[a-z-]+\s*:[^{}]*(?:[;}]|$))", r"\1;", code)
    code = re.sub(r"colour(?=\s*:)", "color", code)
    code = re.sub(r"(\d) +(px|em|rem|%)", r"\1\2", code)
    code = re.sub(r"((?:size|width|margin|padding|radius)\s*:\s*[1-9]\d*)(?=\s*;)", r"\1px", code)
    if code.count("{") > code.count("}") and "@" not in code:
        code = re.sub(r"(\{[^{}]*;)(?=\s*[^{};]+\{)", r"\1\n}", code)
    return code + "\n}" * (code.count("{") - code.count("}"))


def _close_quote(line: str) -> str:
    """A string left open ends before the punctuation that ends its line."""
    for token in re.finditer(rf"{LITERAL}|(?P<open>[\"'])", line):
        if token["open"]:
            head, text = line[: token.end()], line[token.end() :]
            if re.search(r"[\"']|; *\w", text) or re.search(r"[\w!?.][\"']$", head):
                return line
            return head + re.sub(r"[\s)\]};]*$", rf"{token[0]}\g<0>", text, count=1)
    return line


def _close_brackets(code: str) -> str:
    masked = re.sub(LITERAL, lambda text: "_" * len(text[0]), code)
    if all(masked.count(left) <= masked.count(right) for left, right in CLOSERS.items()):
        return code
    out, owed = "", []
    for index, char in enumerate(masked):
        before = masked[:index]
        in_for = re.search(r"\bfor ?\([^;]*(;[^;]*)?$", before)
        body = char == "{" and before.count("(") > before.count(")") and HEADER.search(before)
        ends = body or (char == ";" and not in_for)
        while owed and ((ends and owed[-1] != "}") or (char in owed and char != owed[-1])):
            kept = out.rstrip()
            out = kept + owed.pop() + out[len(kept) :]
        if char in CLOSERS:
            owed.append(CLOSERS[char])
        elif owed[-1:] == [char]:
            owed.pop()
        out += code[index]
    # Where a bracket left open over several lines should close is a guess.
    if "\n" in code and set(owed) - {"}"} and "}" not in owed and not code.endswith("}"):
        return code
    return out + "".join("\n}" if closer == "}" else closer for closer in reversed(owed))


def fix_javascript(code: str) -> str:
    if "`" not in code:
        code = "\n".join(map(_close_quote, code.split("\n")))
    code = _close_brackets(code)
    code = re.sub(r"(\bif\s*\(\s*[\w.]+(?:\s*%\s*\d+)?\s*)=(?![=>])", r"\1===", code)
    code = re.sub(r"(\bfor\s*\([^;]*=\s*0\s*;\s*\w+\s*)<=(\s*\w+\.length\s*;)", r"\1<\2", code)
    code = code.replace(".lenght", ".length")
    for name in re.findall(r"\bconst (\w+)", code):
        if len(re.findall(rf"(?<![.\w]){name}\s*(?:[-+*]?=(?![=>])|\+\+|--)", code)) > 1:
            code = re.sub(rf"\bconst {name}\b", f"let {name}", code)
    if "return" not in code:
        lone = r"(function \w+\(.*\)\s*\{\s*)(\w+ *[-+*/%] [^;={}]+;?\s*\})"
        code = re.sub(lone, r"\1return \2", code)
    return code


FIXERS = {"html": fix_html, "css": fix_css, "javascript": fix_javascript}
