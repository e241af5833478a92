"""Small changes to the HTML that an ask holds. What is not understood comes back unchanged."""

import re
from html import escape

from tutorlib.styles import declarations

NAMES = {
    "a": "link|anchor", "p": "paragraph", "img": "image|picture", "ul": "list", "ol": "list",
    "input": "field|box", "button": "btn", **{f"h{n}": "heading|title" for n in range(1, 7)},
}  # fmt: skip
QUOTED = r"""(?<!\w)["'`“]([^"'`”]+)["'`”]"""
NOT_NAMES = {"to", "on", "the", "a", "for", "and", "in", "it", "attribute", "that", "too", "add"}
NOT_NAMES |= {"from", "this", "of", "an", "with", "name", "please", "new", "is", "as"}
REMOVE = r"\b(remove|delete|drop|strip|rid of|take (?:off|out|away))\b"


def modify_html(ask: str, code: str) -> str:
    tags = list(re.finditer(r"<([a-z]\w*)[^<>]*?(?=\s*/?>)", code))
    if re.search(r"\b(wrap|don'?t|except)\b", ask, re.I):
        return code
    if re.search(REMOVE, ask, re.I):
        return _remove(ask, code, tags)
    if swap := re.search(r"\b(class|id) (?:from )?\W?([\w-]+)\W? (?:to|with) \W?([\w-]+)", ask):
        old = rf'(\s{swap[1]}="(?:[^"]* )?){swap[2]}(?=[ "])'
        if re.search(r"change|rename|replace|swap", ask, re.I):
            return re.sub(old, rf"\g<1>{swap[3]}", code)
    if "<ul" in code and re.search(r"\b(number(ed|s)|ordered|ol)\b", ask, re.I):
        return re.sub(r"(</?)ul\b", r"\1ol", code)
    if (
        re.search(r"default|select|chosen|picked|start|initial|load|first|already", ask, re.I)
        and "<option" in code
    ):
        return _preselect(ask, code)
    wanted = _attributes(ask)
    if not wanted and re.search(r"\b(?:add|give|set) (?:\w+ )?(?:class|id)\b", ask, re.I):
        return code
    if not wanted or re.search(r"\band\b", ask):
        wanted |= _style(re.sub("|".join(map(re.escape, filter(None, wanted.values()))), "", ask))
    if wanted:
        for tag in reversed(_targets(ask, tags)):
            code = code[: tag.start()] + _set(tag[0], wanted, ask) + code[tag.end() :]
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


def _remove(ask: str, code: str, tags: list[re.Match[str]]) -> str:
    if re.search(r"\b(and|add|then)\b", ask, re.I):
        return code
    words = set(re.findall(r"[\w-]+", ask))
    edits = []
    for tag in _targets(ask, tags) or tags:
        for found in re.finditer(r"""\s([\w-]+)(?:=("[^"]*"|'[^']*'|\S+))?""", tag[0]):
            values = (found[2] or "").strip("\"'").split()
            kept = [value for value in values if value not in words]
            if found[1] == "class" and kept != values:
                edits.append((tag, found, f' class="{" ".join(kept)}"' if kept else ""))
            elif found[1] in words and (found[1] != "class" or "class" not in _attributes(ask)):
                edits.append((tag, found, ""))
    if len(edits) != 1 and not re.search(r"\b(all|each|every|both)\b", ask):
        return code
    for tag, found, text in reversed(edits):
        code = code[: tag.start() + found.start()] + text + code[tag.start() + found.end() :]
    return code


def _style(ask: str) -> dict[str, str]:
    if re.search(r"hover|\b(says?|reads?|item|word)\b", ask, re.I):
        return {}
    style = "; ".join(f"{name}: {value}" for name, value in declarations(ask).items())
    return {"style": style} if style else {}


def _preselect(ask: str, code: str) -> str:
    options = re.finditer(r"(<option\b[^<>]*)>([^<]+)", code)
    named = [o for o in options if re.search(rf"\b{re.escape(o[2])}\b", ask, re.I)]
    if len(named) != 1 or " selected" in code:
        return code
    return f"{code[: named[0].end(1)]} selected{code[named[0].end(1) :]}"


def _attributes(ask: str) -> dict[str, str]:
    found = dict(re.findall(r"""([\w-]+)=["']([^"']*)["']""", ask))
    for name in ("class", "id", "alt", "placeholder", "href", "src", "title", "type"):
        lead = rf"\b{name}(?: text| attribute| name| of| called| named| saying| to|:)* "
        patterns = [lead + QUOTED, rf"{QUOTED} (?:as (?:an? |the |its )?)?{name}\b"]
        if name in ("class", "id"):
            patterns += [lead + r"[.#]?([\w-]+)", rf"\b(?:an?|the) ([\w-]+) {name}\b"]
        elif name in ("href", "src"):
            patterns.append(lead + r"(\S*[./]\S*[\w/])")
        elif name == "type":
            patterns.append(lead + r"(text|email|password|number|checkbox|radio|submit|date)\b")
        elif name == "title" and "attribute" not in ask:
            continue  # more often the heading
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


def _set(tag: str, wanted: dict[str, str], ask: str) -> str:
    for name, value in wanted.items():
        old = re.search(rf"""\s{name}=(["']?)((?<=["']).*?|[^\s"']+)\1""", tag)
        if old and name == "class" and not re.search(r"change|rename|replace", ask, re.I):
            value = " ".join(dict.fromkeys(f"{old[2]} {value}".split()))
        if old and name == "style":
            pairs = dict(re.findall(r"([\w-]+)\s*:\s*([^;]*[^;\s])", f"{old[2]};{value}"))
            value = "; ".join(f"{key}: {setting}" for key, setting in pairs.items())
        written = f' {name}="{escape(value)}"' if value else f" {name}"
        tag = tag.replace(old[0], written) if old else tag + written
    return tag
