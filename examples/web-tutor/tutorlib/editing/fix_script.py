"""Mend beginners' slips in JavaScript. Code with no known slip comes back unchanged."""

import re

CLOSERS = {"(": ")", "[": "]", "{": "}"}
LITERAL = r"""//.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|(?<=[(=] )/.+/|(?<=\()/.+/"""
HEADER = re.compile(r"\b(?:if|for|while|function ?\w*) ?\((?:[^(){}]|\([^()]*\))*$")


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
    out = ""
    owed: list[str] = []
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
