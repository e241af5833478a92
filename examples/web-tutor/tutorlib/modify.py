"""Small changes to the HTML that an ask holds. What is not understood comes back unchanged."""

import re
from html import escape

NAMES = {
    "a": "link|anchor", "p": "paragraph", "img": "image|picture", "ul": "list", "ol": "list",
    "input": "field|box", "button": "btn", **{f"h{n}": "heading|title" for n in range(1, 7)},
}  # fmt: skip
QUOTED = r"""(?<!\w)["'`“]([^"'`”]+)["'`”]"""
NOT_NAMES = {"to", "on", "the", "a", "for", "and", "in", "it", "attribute", "that", "too", "add"}


def modify_html(ask: str, code: str) -> str:
    tags = list(re.finditer(r"<([a-z]\w*)[^<>]*?(?=\s*/?>)", code))
    if re.search(r"\b(remove|delete|wrap)\b", ask, re.I):
        return code
    if "<ul" in code and re.search(r"\b(number(ed|s)|ordered|ol)\b", ask, re.I):
        return re.sub(r"(</?)ul\b", r"\1ol", code)
    if (
        re.search(r"default|select|chosen|picked|start|initial|load|first|already", ask, re.I)
        and "<option" in code
    ):
        return _preselect(ask, code)
    if wanted := _attributes(ask):
        for tag in reversed(_targets(ask, tags)):
            code = code[: tag.start()] + _set(tag[0], wanted) + code[tag.end() :]
        return code
    present = {tag[1] for tag in tags}
    named = set(re.findall(r"\b(h[1-6]|div|span|section|nav|strong|em|footer)\b", ask))
    old, new = named & present or present, named - present
    if len(old) == len(new) == 1 and re.search(r"change|turn|swap|replace|instead", ask, re.I):
        return re.sub(rf"(</?){old.pop()}\b", rf"\g<1>{new.pop()}", code)
    texts = [escape(text) for text in re.findall(QUOTED, ask) if text not in code]
    if len(texts) != 1:
        return code
    if "</li>" in code and re.search(r"\b(add|append|another)\b", ask, re.I):
        end = code.rindex("</li>") + len("</li>")
        return f"{code[:end]}\n  <li>{texts[0]}</li>{code[end:]}"
    if re.search(r"\b(says?|text|reads?)\b", ask) and len(found := _targets(ask, tags)) == 1:
        end = found[0].end()
        return code[:end] + re.sub(r"^>[^<]+", lambda _: f">{texts[0]}", code[end:])
    return code


def _preselect(ask: str, code: str) -> str:
    options = re.finditer(r"(<option\b[^<>]*)>([^<]+)", code)
    named = [o for o in options if re.search(rf"\b{re.escape(o[2])}\b", ask, re.I)]
    if len(named) != 1 or " selected" in code:
        return code
    return f"{code[: named[0].end(1)]} selected{code[named[0].end(1) :]}"


def _attributes(ask: str) -> dict[str, str]:
    found = dict(re.findall(r"""([\w-]+)=["']([^"']*)["']""", ask))
    for name in ("class", "id", "alt", "placeholder", "href", "src"):
        lead = rf"\b{name}(?: text| attribute| name| of| called| named| saying| to|:)* "
        patterns = [lead + QUOTED, rf"{QUOTED} (?:as (?:an? |the |its )?)?{name}\b"]
        if name in ("class", "id"):
            patterns += [lead + r"[.#]?([\w-]+)", rf"\b(?:an?|the) ([\w-]+) {name}\b"]
        values = (v for p in patterns for v in re.findall(p, ask) if v not in NOT_NAMES)
        if value := next(values, None):
            found.setdefault(name, value)
    if re.search(r"(new|another|separate) (browser )?(tab|window)", ask, re.I):
        found["target"] = "_blank"
    return found | {flag: "" for flag in ("required", "disabled", "checked") if flag in ask}


def _targets(ask: str, tags: list[re.Match[str]]) -> list[re.Match[str]]:
    def is_named(name: str) -> bool:
        words = NAMES[name] if name == "a" else f"{name}|{NAMES.get(name, name)}"
        return bool(re.search(rf"\b({words})s?\b", ask, re.I))

    items = [tag for tag in tags if tag[1] == "li" and re.search(r"\b(item|li)s?\b", ask)]
    named = items or [tag for tag in tags if is_named(tag[1])] or tags
    if len({tag[1] for tag in named}) > 1:
        return []
    for word, index in (("first", 0), ("second", 1), ("third", 2), ("last", -1)):
        if word in ask:
            return named[index:][:1]
    return named if len(named) == 1 or re.search(r"\b(all|each|every|both)\b", ask) else []


def _set(tag: str, wanted: dict[str, str]) -> str:
    for name, value in wanted.items():
        old = re.search(rf'\s{name}="([^"]*)"', tag)
        if old and name == "class":
            value = " ".join(dict.fromkeys(f"{old[1]} {value}".split()))
        written = f' {name}="{escape(value)}"' if value else f" {name}"
        tag = tag.replace(old[0], written) if old else tag + written
    return tag
