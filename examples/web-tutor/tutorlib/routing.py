"""Send an ask to the part that handles its kind."""

import re

from tutorlib.cards import explain
from tutorlib.fix import FIXERS
from tutorlib.modify import modify_html
from tutorlib.reply import Reply, fenced
from tutorlib.styles import restyle

FENCE = re.compile(r"```\w*[ \t]*\r?\n(.*?)```", re.S)
BARE_CODE = re.compile(r"(?:^|(?<=: ))(<\w+[^<>]*>.*>|[.#]?[\w-]+ *\{.*\})\s*\Z", re.S | re.M)
QUESTION = re.compile(
    r"\banswer:|\bexplain\b|difference between|^\W*(?:why|which|when)\b|"
    r"^\W*what(?:'?s| is| are| does)\b(?!.*\b(?:html|markup|code|emmet|css) (?:for|to)\b)",
    re.I,
)
STYLE = re.compile(r"\b(rule|flex\w*|colou?r|background|font|\d+ ?px)\b", re.I)


def answer(ask: str) -> Reply:
    if not ask.strip():
        return Reply(stage="routing")
    if code := FENCE.search(ask) or BARE_CODE.search(ask):
        if "answer:" in ask.lower():
            # A card states a fact; it cannot work out what given code does.
            return Reply(stage="routing")
        return _edit(ask.replace(code[0], " "), code[1].strip())
    if QUESTION.search(ask):
        return explain(ask)
    if re.search(r"\b(function|fn|export|javascript)\b|\w\(\w*\)", ask, re.I):
        return Reply(stage="routing")
    from tutorlib import reader  # slow to load, and only these asks need it

    reading = reader.answer(ask)
    if reading.stage is None:
        return fenced("html", reading.html)
    if rule := restyle(ask):
        return fenced("css", rule)
    return Reply(stage="style" if STYLE.search(ask) else reading.stage)


def _edit(words: str, code: str) -> Reply:
    script = re.search(r"\b(function|const|let|var)\s|=>", code)
    language = "html" if code.startswith("<") else "javascript" if script else "css"
    edited = FIXERS[language](code)
    if edited == code and language != "javascript":
        edited = (modify_html if language == "html" else restyle)(words, code)
    return Reply(stage="edit") if edited == code else fenced(language, edited)
