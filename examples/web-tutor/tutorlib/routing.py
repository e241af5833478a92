"""Send an ask to the part that handles its kind. Each part is loaded only when needed."""

import re

from tutorlib.reply import Reply, fenced
from tutorlib.snippet import Snippet, find

QUESTION = re.compile(
    r"\banswer:|\bexpl[ai]+n\b|diff\w* between|\bvs\b|tell me about|^\W*(?:why|which|when)\b|"
    r"^\W*(?:(?:hey|hi|so|ok)\W+)?(?:wh?at|waht)(?:'?s| is| are| does| do| tag| property)\b"
    r"(?!.*\b(?:(?:html|markup|code|emmet|css) (?:for|to)|look like)\b)|"
    r"\bhow do(?:es)? .* work",
    re.I,
)
STYLE = re.compile(r"\b(rule|flex\w*|colou?r|background|font|\d+ ?px)\b", re.I)
BROKEN = re.compile(
    r"\b(fix|broken?|wrong|errors?|bug|debug|repair|correct|mistake|missing|unclosed|"
    r"not work\w*|(?:does|is|wo)n'?t)\b",
    re.I,
)
SYMPTOM = re.compile(r"\b(why|ignor\w+|nothing|should|corrected|working|click\w*)\b", re.I)
ORDER = re.compile(r"\b(add|remove|delete|change|give|set|make|turn|rename|replace|wrap)\b", re.I)


def answer(ask: str) -> Reply:
    if not ask.strip():
        return Reply(stage="routing")
    if snippet := find(ask, bool(BROKEN.search(ask))):
        if "answer:" in ask.lower():
            # A card states a fact; it cannot work out what given code does.
            return Reply(stage="routing")
        reply = _edit(snippet)
        # Opening tags alone may describe a page to be written.
        if not reply.stage or re.search(r"```|</|[{(]", ask) or BROKEN.search(ask):
            return reply
    if QUESTION.search(ask):
        return _explain(ask)
    reply = _generate(ask)
    if reply.stage and re.match(r"\W*how\b", ask, re.I) and not (card := _explain(ask)).stage:
        return card
    return reply


def _explain(ask: str) -> Reply:
    from tutorlib.cards import explain

    return explain(ask)


def _generate(ask: str) -> Reply:
    if re.search(r"\b(function|fn|export|javascript)\b|\w\(\w*\)", ask, re.I):
        return Reply(stage="routing")
    from tutorlib import reader

    reading = reader.answer(ask)
    if reading.stage is None:
        return fenced("html", reading.html)
    from tutorlib.styles import restyle

    if rule := restyle(ask):
        return fenced("css", rule)
    return Reply(stage="style" if STYLE.search(ask) else reading.stage)


def _edit(snippet: Snippet) -> Reply:
    from tutorlib.fix import FIXERS
    from tutorlib.modify import modify_html
    from tutorlib.styles import restyle

    words, code, language = snippet.words, snippet.code, snippet.language
    broken = BROKEN.search(words) or SYMPTOM.search(words)
    if "</" not in code and code.count("<") > 1 and re.search(r"> +\w+ .*<", code):
        return Reply(stage="edit")  # prose about tags
    fixed = edited = FIXERS[language](code)
    changing = ORDER.search(words) and (not broken or re.search(r"\b(and|then) ", words))
    changing = changing and not re.search(r"\b(keep|stay|leave|not|without)|n'?t\b", words, re.I)
    if language != "javascript" and (changing or fixed == code):
        edited = (modify_html if language == "html" else restyle)(words, fixed)
    # A repair alone is no answer to an ask for some other change.
    unmet = edited == fixed and not broken and (changing or not re.search(r"</|[{(\n]", code))
    return Reply(stage="edit") if unmet or edited == code else fenced(language, edited)
