"""Send an ask to the part that handles its kind. Each part is loaded only when needed."""

import re

from tutorlib.reply import Reply, fenced
from tutorlib.snippet import find

QUESTION = re.compile(
    r"\banswer:|\bexpl[ai]+n\b|diff\w* between|\bvs\b|tell me about|"
    r"\bdifferent (?:from|to|than)|^\W*define |meaning of|"
    r"(?:get|understand|know) what .* (?:is|do)|"
    r"^\W*(?:why|which|when)\b|"
    r"^\W*(?:(?:hey|hi|so|ok)\W+)?(?:wh?at|waht)(?:'?s| is| are| does| do| tag| property)\b"
    r"(?!.*\b(?:(?:html|markup|code|emmet|css) (?:for|to)|look like|i type)\b)|"
    r"\bhow do(?:es)? .* work",
    re.I,
)
STYLE = re.compile(r"\b(rule|flex\w*|colou?r|background|font|\d+ ?px)\b", re.I)
# A class called "hidden" or "centered" is no ask for that style.
STRUCTURE = re.compile(
    r"\b(classes|containing|followed by|wraps|class (?:hidden|cent\w+|bold|flex|red))\b", re.I
)
BROKEN = re.compile(
    r"\b(fix|broken?|wrong|errors?|bug|debug|repair|correct|mistake|missing|unclosed|"
    r"close (?:the|this|my)|"
    r"not work\w*|(?:does|is|wo)n'?t)\b",
    re.I,
)


def answer(ask: str) -> Reply:
    if not ask.strip():
        return Reply(stage="routing")
    if snippet := find(ask, bool(BROKEN.search(ask))):
        if "answer:" in ask.lower():
            # A card states a fact; it cannot work out what given code does.
            return Reply(stage="routing")
        from tutorlib.editing import edit

        reply = edit(snippet)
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
    from tutorlib.styles import new_rule

    if not STRUCTURE.search(ask) and (rule := new_rule(ask)):
        return fenced("css", rule)
    return Reply(stage="style" if STYLE.search(ask) else reading.stage)
