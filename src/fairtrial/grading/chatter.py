"""Telling what a model says about its work from the work itself."""

import re

_COURTESY = r"(?:sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|got it|no problem)"
_WORK = (
    r"(?:rewordings?|rephrasings?|phrasings?|paraphrases?|variations|variants|versions"
    r"|different ways|ways to (?:ask|say|phrase|reword)"
    r"|(?:new|different|improved|revised|updated|merged|rewritten) "
    r"(?:instructions|skill|text|version))"
)
_CHATTER = re.compile(
    rf"{_COURTESY}\W*"
    rf"|(?:{_COURTESY}\W+)?(?:here(?:'s| is| are)|below (?:is|are)) (?:\S+ ){{0,4}}{_WORK}\b.*"
    rf"|(?:{_COURTESY}\W+)?here you (?:go|are)\W*"
    r"|enjoy\W*|(?:i )?hope (?:this|that|these) helps?\b.*"
    r"|let me know(?:\W*| if you(?:'d like| would like| need| want)\b.*)"
)


def is_chatter(line: str) -> bool:
    """Whether it only greets, announces the work or signs off."""
    return bool(_CHATTER.fullmatch(" ".join(line.casefold().replace("’", "'").split())))
