"""Walk an ask clause by clause. Every word is acted on, names a target, or is known to be idle."""

import re
from collections.abc import Callable

from tutorlib.words import mend

VERBS = (
    "add|remove|delete|change|give|set|make|turn|rename|replace|wrap|put|swap|switch|use|insert|"
    "append|update|increase|decrease|reduce|move|translate|convert|cent(?:er|re)|take|get|drop"
)
REMOVE = r"\b(?:remove|delete|drop|strip|erase|lose|rid of|take(?=.*\b(?:off|out|away)\b))\b"
QUOTE = r"§\d+"
IDLE = frozenset(
    """a an the this that these those it its it's my our me i i'd i'm im we you u please pls plz
    can could would will should must how do what want wanna need needs like to into in on of for
    with at as be so add give set make change update put use turn switch swap replace edit apply
    have has get gets here here's below above following code html css snippet markup just only also
    too now instead thanks thank thx hi hey hello ok okay help tag tags element elements one them
    their new show full whole let's lets and then from go try trying way become becomes look
    stick currently kindly value there match design shows rule""".split()  # noqa: SIM905
)
_SPELLED = IDLE | {*VERBS.split("|")} | frozenset(
    """class color background border padding margin paragraph heading button image link second
    first rounded corners default required placeholder bold italic width height""".split()  # noqa: SIM905
)  # fmt: skip
_QUOTED = r"""["“`]([^"”`]*)["”`]|(?<!\w)['‘]([^'’]+)['’](?!\w)"""
_SEPARATOR = re.compile(r"((?:\s*(?:[,;+&\n]|[.!?]+(?=\s|$)|\b(?:and|then|but|plus)\b))+\s*)", re.I)
# A promise to leave things alone, or a complaint that the rest of the ask answers.
_ASIDE = re.compile(
    rf"\b(?:(?:while )?(?:keep|leav)(?:e|ing)? (?!(?:it|them) (?!as|the same))"
    rf"(?:(?!only| (?:and|but) (?:{VERBS}) )[^,.;!?])*|"
    r"(?:don'?t|do not|without) (?:touch|chang|alter|mov|break|mess)[^,.;!?]*|"
    r"(?:the )?(?:rest|everything else|nothing else|other things)\b[^,.;!?]*|that'?s all|"
    r"here(?: is|'s) my \w+|^my \w+ is (?:currently )?\w+\.(?= )|"
    r"(?:\w+ ){1,3}(?:is|are|looks?) (?:way |a bit )?too \w+|"
    r"i'?m (?:new|a beginner|learning|(?:\w+ )?happy)[^,.;!?]*)",
    re.I,
)
_REPAIR = re.compile(
    r"\b(?:fix\w*|broken?|wrong|errors?|(?:de)?bug|repair|mend|correct\w*|mistakes?|missing|typos?|"
    r"(?:un)?clos\w+|forg[eo]t|work\w*|valid\w*|semi.?colons?|braces?|brackets?|quotes|why|"
    r"ignor\w+|nothing|still|off with|went|weird|"
    r"label to|click\w*|busted|(?:do|does|dose|is|wo)n'?t(?! make| change| add))\b",
    re.I,
)
_ORDINAL = "first|second|third|fourth|last"
_SIZE = "width|height|margin|padding"
_VALUE = re.compile(
    r"\b(?:should|want|(?<!script )needs?|'d like)\b(?:.* (?:be|say|to)| it) (\S+)", re.I
)


class Unclear(Exception):
    """The ask, its target or the code is not understood in full."""


def only_repair(words: str, code: str) -> bool:
    """Whether the words ask for nothing but working code."""
    for clause in _SEPARATOR.split(_ASIDE.sub("", words))[::2]:
        order = re.match(
            rf"\W*(?:(?:please|pls|also|now|how do i|(?:can|could) (?:you|u)) )*(?:{VERBS})\b",
            clause,
            re.I,
        )
        if order and (not _REPAIR.search(clause) or re.search(r"\b(class|id|colou?r)\b", clause)):
            return False
        wish = not _REPAIR.search(clause) and _VALUE.search(clause)
        if (
            wish
            and "what" not in clause
            and wish[1].lower() not in f"{code.lower()} the written remain stay"
        ):
            return False
    if not re.search(r"\w", words):
        return bool(re.search(r"</|[{(\n]", code))
    trailing = re.search(r"\bfix \w+,? (?:and|then) (?!explain|tell|show|send|give)", words, re.I)
    return bool(_REPAIR.search(words)) and not trailing


class Ask:
    """The words of an ask, in which §N stands for the Nth quotation."""

    def __init__(self, words: str, code: str) -> None:
        if "§" in words:
            raise Unclear
        self.quotes: list[str] = []
        self._own = set(re.findall(r"[a-z]+", code.lower()))
        words = re.sub(_QUOTED, self._stash, words).replace("’", "'")
        words = re.sub(r"<(\w+)>", r"\1 tag", words)
        words = re.sub(r"(?i)\b(?:second|another|extra) class,? ([\w§-]+),", r"class \1", words)
        words = re.sub(r"(?i)\b(add) \.(?=[a-z])", r"\1 class ", words)
        words = re.sub(
            rf"(?i)\b({_ORDINAL}) and (?:the )?({_ORDINAL}) (\w+)s", r"\1 \3 and \2 \3", words
        )
        words = re.sub(
            rf"(?i)\b({_SIZE}) and (?:the )?({_SIZE})((?: to| of)? \d\S*)", r"\1\3 and \2\3", words
        )
        self.text = _ASIDE.sub("", words).strip(" \n:")

    def _stash(self, found: re.Match[str]) -> str:
        text = found[1] or found[2] or ""
        if found[0][0] == "`" and re.fullmatch(r"[.#<]\S+|h[1-6]|p|div|span|[\w-]+: .*", text):
            return text
        self.quotes.append(text)
        return f"§{len(self.quotes) - 1}"

    def value(self, text: str) -> str:
        return re.sub(r"§(\d+)", lambda found: self.quotes[int(found[1])], text)

    def _respelt(self, clause: str) -> str:
        """Mend typos, but not in a name or text that the ask brings."""
        head, *tail = re.split(
            r"(?i)\b((?:class|id|called|named|say\w*|to) .*)", clause, maxsplit=1
        )
        head = re.sub(
            r"(?<![#.\w/-])[a-z]+(?![\w./-]| class| id)",
            lambda word: word[0] if word[0] in self._own else mend(word[0], _SPELLED),
            head,
        )
        return head + "".join(tail)

    def follow(self, act: Callable[[str], None]) -> None:
        """Give `act` each longest run of clauses that it takes without raising Unclear."""
        parts, verb = _SEPARATOR.split(self.text), ""
        while parts:
            for end in range(min(len(parts), 7), 0, -2):
                if any(re.search(rf"(?i)\b(?:{VERBS})\b", part) for part in parts[2:end:2]):
                    continue  # A second verb starts a second order.
                clause = " ".join("".join(parts[:end]).split()).strip(" :")
                # In "remove the id and the class", the verb serves both.
                if verb and not re.search(rf"\b(?:{VERBS}|should)\b", clause, re.I):
                    clause = f"{verb} {clause}"
                if _is_idle("".join(parts[:end])) or any(
                    _takes(act, wording)
                    for wording in dict.fromkeys((clause, self._respelt(clause)))
                ):
                    removal = re.search(REMOVE, clause, re.I)
                    verb = "remove" if removal else "add" * bool(re.match(r"(?i)add\b", clause))
                    parts = parts[end + 1 :]
                    break
            else:
                raise Unclear


def _takes(act: Callable[[str], None], clause: str) -> bool:
    try:
        act(clause)
    except Unclear:
        return False
    return True


def _is_idle(clause: str) -> bool:
    return all(word in IDLE or _REPAIR.fullmatch(word) for word in tokens(clause))


def tokens(text: str) -> list[str]:
    found = re.findall(r"[.#]?[\w§](?:[\w'./-]*\w)?", text.lower())
    return [word.removesuffix("'s") if word not in IDLE else word for word in found]


def without(text: str, found: re.Match[str]) -> str:
    return f"{text[: found.start()]} {text[found.end() :]}"
