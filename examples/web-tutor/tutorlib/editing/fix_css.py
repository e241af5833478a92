"""Mend beginners' slips in CSS, and give up on code that is still malformed afterwards."""

import re

from tutorlib.words import mend

from .clauses import Unclear

PROPERTIES = frozenset(
    """color background background-color background-image background-size background-position
    background-repeat font font-size font-weight font-style font-family text-align text-decoration
    text-transform text-shadow text-indent line-height letter-spacing word-spacing white-space
    width height max-width min-width max-height min-height margin padding border border-radius
    border-color border-width border-style border-collapse outline box-shadow box-sizing display
    position top bottom left right float clear overflow overflow-x overflow-y visibility opacity
    z-index cursor content list-style list-style-type flex flex-direction flex-wrap flex-grow
    justify-content align-items align-self place-items gap order grid-template-columns
    grid-template-rows grid-column grid-row transition transform animation vertical-align
    object-fit aspect-ratio""".split()  # noqa: SIM905
) | {
    f"{box}-{side}"
    for box in ("margin", "padding", "border")
    for side in ("top", "bottom", "left", "right")
}
_MISNAMED = {"font-color": "color", "text-color": "color", "text-size": "font-size"}
_OPAQUE = r"""(?s)/\*.*?\*/|url\([^)]*\)"""


def fix_css(code: str) -> str:
    kept = re.findall(_OPAQUE, code)
    fixed = re.sub(_OPAQUE, lambda found: "\1" if found[0][0] == "/" else "\2", code)
    if "\1" in code or "\2" in code:
        raise Unclear
    fixed = re.sub(r"(?<=\{)[^{}]*(?=\})", lambda body: _declarations(body[0]), _braces(fixed))
    bodies = re.findall(r"\{([^{}]*)\}", fixed.replace("\1", ""))
    names = [part.partition(":")[0].strip() for body in bodies for part in body.split(";")]
    # An unknown property is no fault in sound code, but may be the one that a repair missed.
    unknown = any(name and name not in PROPERTIES and name[0] != "-" for name in names)
    if not bodies or fixed.count("{") != fixed.count("}") or fixed.count('"') % 2:
        raise Unclear
    fixed = re.sub("[\1\2]", lambda _: kept.pop(0), fixed)
    if (unknown and fixed != code) or any(re.search(r":[^;]*:", body) for body in bodies):
        raise Unclear
    return fixed


def _braces(code: str) -> str:
    if "@" in code:
        return code + "\n}" * (code.count("{") - code.count("}") == 1 and code[-1] != "}")
    code = re.sub(r"(^|\})(\s*[^{}:;\s][^{}:;]*?)(?=\s+[a-z-]+:\s[^{}]*\})", r"\1\2 {", code)
    code = re.sub(r"(\{[^{}]*(?:;|:[^{};\n]*(?=\n)))(?=\s*[^{};]+\{)", r"\1\n}", code)
    code = re.sub(r"\}\s*\}", "}", code) if code.count("}") > code.count("{") else code
    return code + "\n}" * (code.count("{") - code.count("}"))


def _declarations(body: str) -> str:
    def spelt(found: re.Match[str]) -> str:
        name = found[0].replace("colour", "color").replace(" ", "-")
        name = _MISNAMED.get(name, mend(name, PROPERTIES))
        return name if name in PROPERTIES else found[0]

    start = r"(?m)((?:^|;)[ \t\x01]*)"
    body = re.sub(
        rf"{start}([a-z-]+)(?: *[=;] *| +)(?=[^\s:;][^:;\n]*(?:;|$))",
        lambda found: f"{found[1]}{found[2]}: " if found[2] in PROPERTIES else found[0],
        body,
    )
    body = re.sub(r"(?:font|text|background) [a-z]+(?=:)|[a-z-]+(?=\s*:)", spelt, body)
    body = re.sub(r"(:[^:;]*?[^\s:;,\x01])[,:]?(?=[\s\x01]+[a-z-]+\s*:)", r"\1;", body)
    body = re.sub(r"""(color\s*:\s*)["']([#\w]+)["']""", r"\1\2", body)
    body = re.sub(r"(color\s*:\s*)(?=[\da-fA-F]{6}\b)", r"\1#", body)
    body = re.sub(r"(\d) +(px|em|rem)\b", r"\1\2", body).replace(": centre", ": center")
    sized = r"(?:size|width|(?<!line-)height|margin|padding|radius|top|bottom|left|right|gap)"
    return re.sub(rf"({sized}\s*:\s*[1-9]\d*)(?=\s*(?:;|$))", r"\1px", body)
