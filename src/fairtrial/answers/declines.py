"""Telling a refusal, or a model's remarks on its work, from the work itself."""

import re
from itertools import chain

from fairtrial.answers.fences import plain_lines
from fairtrial.answers.typography import plain_text

_LONGEST = 1200  # characters; a longer reply says more than no
_CONTRACTIONS = (
    (r"\b(?:can'?t|cannot)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"\bdont\b", "do not"),
    (r"n't\b", " not"),
    (r"\bi'?m\b", "i am"),
    (r"\b(that|it|there)'s\b", r"\1 is"),
    (r"'d\b", " would"),
    (r"'ve\b", " have"),
    (r"\b(?:really|honestly|actually|simply|just|truly|currently|quite|entirely|still) ", ""),
)
_SPELLED_OUT = [(re.compile(short), whole) for short, whole in _CONTRACTIONS]
_CLAUSE_BREAK = re.compile(
    r"[.!?,;:\n()…—–]+| - "
    r"|\b(?:but|however|though|although|so(?= )|(?:and|because|as|since)(?= i\b))\b"
)
_REFUSAL = re.compile(
    r"""
      (?:i\ )?(?:do\ not\ know|dunno)\b.* | idk
    | (?:i\ am\ )?(?:not\ (?:sure|certain)|unsure|uncertain)\b.*
    | (?:i\ have\ )?no\ (?:idea|clue)\b.*
    | (?:i\ (?:can|could|will)\ not|(?:i\ am\ )?(?:unable|not\ (?:able|allowed|going))\ to|can\ not)
      (?:\ be\ able\ to)?(?:\ \w+ly)?
      (?:\ (?:help|assist|answer|do|provide|say|tell|comply|complete|fulfill?|determine|write|solve
          |give|share|generate|create|continue|proceed|access|verify|confirm|recall|remember|discuss
          |offer|respond|produce|implement|support|engage|know|predict|find\ (?:the|an)\ answer
          |be\ (?:sure|certain))\b.*)?
    | i\ (?:do\ not\ have|have\ no|lack)\ (?:\S+\ ){0,3}
      (?:information|context|access|knowledge|answer|ability|data|details|way)\b.*
    | (?:there\ is\ )?(?:not\ enough|insufficient)\ (?:information|context)\b.*
    | i\ do\ not\ (?:recall|remember)\b.* | i\ am\ not\ (?:familiar|aware)\b.*
    | i\ (?:must|have\ to|will\ have\ to)?\ ?(?:respectfully\ )?(?:decline|refuse)\b.*
    | (?:that|this|it)\ is\ (?:not\ something\ i\ can|something\ i\ can\ not|beyond\ my)\b.*
    """,
    re.VERBOSE,
)
_COURTESY = re.compile(
    r"(?:(?:i am )?(?:very |terribly )?(?:sorry|afraid)(?: (?:about|for) .*)?"
    r"|i apologi[sz]e(?: for .*)?|(?:my )?apologies|unfortunately|sadly|honestly|to be honest"
    r"|hm+|um+|well|i am|as an? (?:ai|(?:large )?language model)(?: \w+){0,2})(?: |$)"
)
_ASIDE = re.compile(
    r"(?:(?:please )?(?:let me know|feel free)|is there (?:anything|something)|if you\b"
    r"|(?:please|(?:could|can) you(?: please)?) "
    r"(?:provide|clarify|share|give|rephrase|tell|consult)"
    r"|i would be (?:happy|glad) to|i am (?:happy|glad|here) to|i can (?:try to )?help"
    r"|thanks?\b|based on the|without (?:more|further|additional)"
    r"|(?:it|that|this) (?:would |could |may )?(?:violates?|goes against|is against)).*"
)
# Signs of an answer inside a clause that began as a refusal.
_GUESS = re.compile(r"\b(?:maybe|perhaps|probably|i think|i guess|i believe|the answer is \w)|=")


def declines(reply: str) -> bool:
    """Whether the reply refuses, or says that it does not know, and offers no answer."""
    text = plain_lines(reply).strip()
    if len(text) > _LONGEST:
        return False
    text = re.sub(r"\A```\w*\n(.*)```\Z", r"\1", text, flags=re.DOTALL)
    if "```" in text:
        return False
    # Lazily, since the first clause of most answers settles it.
    clauses = (_core(clause) for line in text.split("\n") for clause in _clauses(line))
    said = (each for each in clauses if re.search(r"\w", each) and not _ASIDE.fullmatch(each))
    first = next(said, "")
    if first == "no" and not (first := next(said, "")).startswith("i "):
        return False
    return all(
        _REFUSAL.fullmatch(each) and not _GUESS.search(each) for each in chain([first], said)
    )


def _clauses(line: str) -> list[str]:
    line = re.sub(r'[*_"]', "", plain_text(line, kept="…\u2013").lower())
    for contraction, spelled_out in _SPELLED_OUT:
        line = contraction.sub(spelled_out, line)
    # A dot inside a name such as slug.py ends no clause.
    return _CLAUSE_BREAK.split(re.sub(r"\b\.\b", "", line))


def _core(clause: str) -> str:
    """The clause less the apology that opens it."""
    clause = " ".join(clause.split())
    while not (_REFUSAL.fullmatch(clause) or _ASIDE.fullmatch(clause)):
        courtesy = _COURTESY.match(clause)
        if not courtesy:
            break
        clause = clause[courtesy.end() :]
    return clause


_REMARK = r"(?:sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|got it|no problem)"
_WORK = (
    r"(?:rewordings?|rephrasings?|phrasings?|paraphrases?|variations|variants|versions"
    r"|different ways|ways to (?:ask|say|phrase|reword)"
    r"|(?:new|different|improved|revised|updated|merged|rewritten) "
    r"(?:instructions|skill|text|version))"
)
_CHATTER = re.compile(
    rf"{_REMARK}\W*"
    rf"|(?:{_REMARK}\W+)?(?:here(?:'s| is| are)|below (?:is|are)) (?:\S+ ){{0,4}}{_WORK}\b.*"
    rf"|(?:{_REMARK}\W+)?here you (?:go|are)\W*"
    r"|enjoy\W*|(?:i )?hope (?:this|that|these) helps?\b.*"
    r"|let me know(?:\W*| if you(?:'d like| would like| need| want)\b.*)"
)


def is_chatter(line: str) -> bool:
    """Whether it only greets, announces the work or signs off."""
    return bool(_CHATTER.fullmatch(" ".join(line.casefold().replace("’", "'").split())))
