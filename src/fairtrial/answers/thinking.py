"""Telling what a model thought from what it replied, by the marks that models put between them."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

_TAG = r"(?i:(?:seed:|mm:)?think|thinking|thoughts?|reasoning|scratchpad)"
_TURN = r"(?:<\|end\|>\s?)?(?:<\|start\|>assistant)?<\|channel\|>"
_PAIRS = (
    (rf"<{_TAG}>", rf"</{_TAG}>"),
    (r"\[THINK\]", r"\[/THINK\]"),  # Magistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker, Sky-T1
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma
    ("<unused94>", "<unused95>"),  # MedGemma
    (r"\AHere are my reasoning steps:(?=(?s:.*)\[BEGIN FINAL)", r"\[BEGIN FINAL RESPONSE\]"),
    # gpt-oss, and the same from a server that drops special tokens
    (
        rf"{_TURN}(?:analysis|commentary)|\Aanalysis(?=[A-Z])",
        rf"{_TURN}final(?: ?<\|constrain\|>\w{{1,20}})?<\|message\|>|assistantfinal",
    ),
)
_MAY_START = r"(?=[<\[◁]|\A|assistantfinal)"
"""How each mark above begins. It spares trying them all at every character."""
_EITHER = "|".join(f"({opening})|({closing})" for opening, closing in _PAIRS)
_MARK = re.compile(f"{_MAY_START}(?:{_EITHER})")
# Granite's marks are plain words, so they count only as a pair.
_IN_WORDS = re.compile(
    r"\s*+Here(?: is|'s) my thought process:.*?Here(?: is|'s) my response:", re.S
)
_REPLY_START = re.compile(r"\s*+<\|(?:begin_of_solution|START_RESPONSE|START_TEXT)\|>")
_REPLY_END = re.compile(
    r"(?:(?:<\|(?:end_of_solution|END_RESPONSE|END_TEXT|return|end|im_end)\|>|<turn\|>"
    r"|\[END FINAL RESPONSE\])\s*+){1,3}\Z"
)
_GAP = re.compile(r"(?:[ \t]*+\r?\n)++| (?! )")  # code keeps the indentation of its first line

# Not `all_blocks`: thinking leaves fences open, so they are counted afresh after each section.
_FENCE = re.compile(
    r'^[ \t>]*+(`{3,}+|~{3,}+)|(?<!`)(`{3,}+)[\w+#-]*+[ \t\r]*+$|(""")', re.MULTILINE
)
_QUOTATION = re.compile(
    r"""(?<!`)(`{1,2})[^`\n]++\1(?!`)|"[^"\n]*+"|“[^“”\n]*+”|(?<!\w)'[^'\n]*+'(?!\w)"""
)
_NEAR = 40  # characters on each side of a mark that say how it is used
_NAMED_BEFORE = re.compile(
    r"\b(?:the|an?|to|of|with|in|at|on|by|for|from|and|or|after|before|until|between|inside"
    r"|tag|token|closing|like|as):? \Z"
)
_NAMED_AFTER = re.compile(
    r" (?:tags?|tokens?|blocks?|sections?|elements?|markers?|marks|and|or|is|are|opens|starts"
    r"|begins|closes|ends)\b"
)
_SENTENCE_GOES_ON = re.compile(r"[.,;:)?!](?!\w)| [a-z]+ [a-z]")


@dataclass(frozen=True, slots=True)
class _Mark:
    start: int
    end: int
    pair: str
    opens: bool
    before: str
    """The last characters of its line before it."""
    after: str
    quoted: bool
    """It stands in inline code or between quotation marks."""

    @property
    def starts_line(self) -> bool:
        return not self.before.strip()

    @property
    def ends_line(self) -> bool:
        return not self.after.strip()

    @property
    def named(self) -> bool:
        """Whether the words or quotes right beside it make it a thing that is spoken of."""
        if self.quoted and (self.before[-1] in "`\"'“" and self.after[0] in "`\"'”"):
            return True
        return bool(_NAMED_BEFORE.search(self.before) or _NAMED_AFTER.match(self.after))


def without_thinking(reply: str, *, leading_only: bool = False) -> str:
    """The reply less its thinking. A reply that has none comes back as it is.

    A closing mark alone ends thinking that the chat template opened, and an opening mark alone
    starts thinking that was cut off. A mark in code, in quotes or inside a sentence is only text.
    `leading_only` is for a document or a program, which may well hold such sections of its own.
    """
    text = reply.removeprefix("\ufeff")
    if in_words := _IN_WORDS.match(text):
        return text[in_words.end() :].lstrip()
    parts = _Reading(text).parts(leading_only)
    said = "".join(parts)
    wrapped = _REPLY_START.match(said)
    if len(parts) == 1 and len(said) == len(text) and not wrapped:
        return reply
    said = said[_past_gap(said, wrapped.end()) :] if wrapped else said
    return _REPLY_END.sub("", said)


class _Reading:
    """One pass over the marks of a reply."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._length = len(text.rstrip())
        self._marks = list(_marks(text))
        self._closers: dict[tuple[str, bool], list[int]] = defaultdict(list)
        for mark in self._marks:
            if not (mark.opens or (mark.quoted and mark.named)):
                self._closers[mark.pair, mark.quoted or mark.named].append(mark.end)
        fences = _FENCE.finditer(text) if self._marks else ()
        self._fences = [fence.start() for fence in fences if fence[0] != '"""']

    def parts(self, leading_only: bool) -> list[str]:
        """The stretches that are not thinking."""
        text = self._text
        kept: list[str] = []
        position = read = 0
        fence, has_spoken = "", False
        shown: set[str] = set()  # pairs whose opening mark was only text
        for mark in self._marks:
            if mark.start < position:
                continue
            fence = _fence_after(text, read, mark.start, fence)
            has_spoken = has_spoken or bool(text[read : mark.start].strip())
            read = mark.end
            if mark.opens:
                in_text = fence or (leading_only and has_spoken)
                end = None if in_text else self._section_end(mark, mark.start == position)
                if end is None:
                    shown.add(mark.pair)
                    has_spoken = True
                    continue
                kept.append(text[position : mark.start] if has_spoken else "")
            elif mark.pair in shown and (fence or leading_only or not mark.starts_line):
                shown.remove(mark.pair)
                continue
            elif (leading_only and position) or not self._closes_alone(mark, fence):
                continue
            elif position and mark.end >= self._length:  # a stray mark after the answer
                kept.append(text[position : mark.start])
                end = mark.end
            else:
                kept, fence, has_spoken, end = [], "", False, mark.end
            position = read = end if has_spoken and not mark.starts_line else _past_gap(text, end)
        return [*kept, text[position:]]

    def _section_end(self, mark: _Mark, follows_section: bool) -> int | None:
        """Where the thinking that it opens ends, or None if it opens none."""
        leads = mark.starts_line or follows_section
        if (mark.quoted and not leads) or _NAMED_BEFORE.search(mark.before):
            return None
        end = self._next_closer(mark, doubtful=False)
        if mark.named and (end is None or not leads):
            return None
        end = end or self._next_closer(mark, doubtful=True)
        if leads:
            return end or len(self._text)
        if mark.before.rstrip()[-1] in ".!?。":
            return end or (len(self._text) if mark.ends_line else None)
        in_sentence = mark.before.endswith(" ") and not mark.ends_line
        return None if in_sentence and (end or 0) < self._length else end

    def _next_closer(self, mark: _Mark, *, doubtful: bool) -> int | None:
        ends = self._closers[mark.pair, doubtful]
        index = bisect(ends, mark.end)
        return ends[index] if index < len(ends) else None

    def _closes_alone(self, mark: _Mark, fence: str) -> bool:
        if mark.quoted or mark.named:
            return False
        fences_before = bisect(self._fences, mark.start)
        if fence:  # It is code, unless the thinking left this fence open.
            closed_later = fence == '"""' or (len(self._fences) - fences_before) % 2
            return not mark.before and not closed_later
        if mark.starts_line:
            return True
        spaced = mark.before.endswith(" ")
        if mark.end >= self._length:
            return not (fences_before or (spaced and mark.before.rstrip()[-1] not in ".!?"))
        ends_sentence = mark.before.rstrip()[-1] in ".!?"
        return ends_sentence or not (spaced and _SENTENCE_GOES_ON.match(mark.after))


def _marks(text: str) -> Iterator[_Mark]:
    quotations = (found.span() for found in _QUOTATION.finditer(text))
    quotation = (0, 0)
    for found in _MARK.finditer(text):
        start, end = found.span()
        while quotation[1] <= start:
            quotation = next(quotations, (len(text), len(text)))
        pair, closes = divmod((found.lastindex or 1) - 1, 2)
        yield _Mark(
            start,
            end,
            pair=str(pair) if pair else found[0].strip("</>").lower().removesuffix("ing"),
            opens=not closes,
            before=text[max(start - _NEAR, 0) : start].rpartition("\n")[2],
            after=text[end : end + _NEAR].partition("\n")[0],
            quoted=quotation[0] < start,
        )


def _fence_after(text: str, start: int, end: int, fence: str) -> str:
    """The fence or long string that is open at `end`, given the one open at `start`, or ""."""
    for found in _FENCE.finditer(text[start:end]):
        mark = found[found.lastindex or 0]
        if not fence:
            fence = mark
        elif mark.startswith(fence):
            fence = ""
    return fence


def _past_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
