"""`equals`, `contains` and `regex`: checks on the text of a file or of the reply."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import AfterValidator, Field

from fairtrial.answers.typography import (
    bare_answer,
    marks_meant,
    plain_pattern,
    plain_text,
    same_answer,
)
from fairtrial.checks.base import BaseCheck
from fairtrial.checks.documents import Unreadable
from fairtrial.checks.subject import Subject, subject_of, subjects_of
from fairtrial.core import audit
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, WeightKind
from fairtrial.core.task import Task
from fairtrial.core.text import shortened, some_of
from fairtrial.languages import foreign
from fairtrial.languages.reading.code import Code, Reader, unwrapped

_OPEN_PART = re.compile(r"\[(?:\\.|[^]\\])*\]|(?<!\\)\((?:\\.|[^()\\])*\)")
_NOT_LITERAL = re.compile(r"\\[A-Za-z\d]|(?:\\.|[^\\])(?:[?*]|\{[\d,]*\})|(?<!\\)[.+^$?*\0]")
REGEX_SECONDS = 5
TOO_SLOW = f"the pattern backtracked for {REGEX_SECONDS} s; simplify it"
LONGEST_LABEL = 100  # characters
MAX_REGEX_GROWTH = 100_000  # characters

_NO_THOUSANDS = r"(?!(?:,|\{,\}|\\[,;: ]|,\\!| (?=0)|[\u2009\u202f])\d{3}(?!\d)|\{[.,]\}\d)"
_REGEX_TOKEN = re.compile(
    r"\\[xNpP]\{[^{}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^]\\])*+\]|\(\?#[^)]*\)"
    r"|\{\s*+(?P<least>\d[\d\s]*+)(?:,[\d\s]*+)?\}[?+]?|[*?+][?+]?|.",
    re.DOTALL,
)


class TextCheck(BaseCheck):
    counts_as: ClassVar[WeightKind] = "text"

    text: str
    absent: bool = False
    ignore_case: bool = False

    def matches(self, subject: Subject) -> bool:
        raise NotImplementedError

    def describe(self, matched: bool, subject: Subject) -> str:
        """What was seen, in words that follow the name of the file."""
        raise NotImplementedError

    def run(self, case: Case) -> Finding:
        try:
            asked = subjects_of(case, self.file, documents=True)
        except Unreadable as error:
            return Finding.error(str(error))
        subjects = [self._as_read(each) for each in asked if each.text is not None]
        if not subjects:
            return Finding.of(False, f"{asked[0].name} does not exist")
        try:
            found = next(filter(self.matches, self._readings(subjects)), None)
        except TimeoutError:
            return Finding.error(TOO_SLOW)
        name = found.name if found else subjects[0].name if len(subjects) == 1 else "the answer"
        seen = self.describe(found is not None, found or subjects[0])
        finding = Finding.of((found is not None) != self.absent, f"{name} {seen}")
        for each in subjects:
            if (
                each.document
                and each.document.unread
                and not (found and self.stands_if_cut(finding))
            ):
                parts = some_of(list(dict.fromkeys(each.document.unread)), 5)
                return Finding.error(f"{each.name} has no text to read for {parts}")
        # Only a reply in prose has a final answer to find.
        closer = None if subjects[0].path or subjects[0].language else self._closer_check()
        if closer and closer.run(case).passed != finding.passed:
            return replace(finding, disputed_by=closer.type)
        return finding

    def _readings(self, subjects: Sequence[Subject]) -> Iterator[Subject]:
        """A PDF is also read with its lines joined, as a phrase or a word may span two."""
        for subject in subjects:
            yield subject
            if subject.document and subject.document.wrapped:
                for hyphen in ("-", ""):
                    joined = re.sub(r"(?<=[^\W\d])- ?\n(?=\w)", hyphen, subject.text or "")
                    yield replace(subject, text=" ".join(joined.split()))

    def _closer_check(self) -> BaseCheck | None:
        """The check that was made for what this one looks for."""
        return None

    def advice(self, code: audit.Code) -> str | None:
        if code is not audit.Code.BRITTLE:
            return None
        return f"make '{self.id}' accept other layouts and names, or use a `pattern` or `tests`"

    def _plain(self) -> str:
        """The wanted text as it would stand in an answer."""
        return self.text

    def _as_read(self, subject: Subject) -> Subject:
        """Less its comments, if it is code in a language that `matches` takes for prose."""
        grammar = None if subject.language else foreign.grammar_of(subject.path)
        if grammar is None or foreign.holds_comment(self._plain(), grammar):
            return subject
        return replace(subject, text=foreign.without_comments(subject.text or "", grammar))


class Equals(TextCheck):
    loose: bool = False
    """In prose, case, spacing, a last full stop and emphasis around the whole do not count."""
    literal: bool = False
    """Characters that only look alike differ."""

    def run(self, case: Case) -> Finding:
        finding = super().run(case)
        if finding.passed is None or not self.expected_class(case.task):
            return finding
        subject = subject_of(case, self.file, documents=True)
        given = "" if finding.passed else self._normal(subject.text or "", subject)
        given = bare_answer(given) if self.loose else given
        return replace(finding, given_text=given if len(given) <= LONGEST_LABEL else "")

    def matches(self, subject: Subject) -> bool:
        found, expected = map(subject.without_comments, (subject.text or "", self.text))
        found, expected = self._normal(found, subject), self._normal(expected, subject)
        return found == expected or (
            self.loose and subject.is_prose and same_answer(found, expected)
        )

    def describe(self, matched: bool, subject: Subject) -> str:
        found, expected = subject.without_comments(subject.text or ""), _quoted(self.text)
        return f"is {expected}" if matched else f"is {_quoted(found)}, not {expected}"

    def known_answers(self, task: Task) -> Sequence[str]:
        return () if self.absent else (self.text,)

    def expected_class(self, task: Task) -> str | None:
        name = self.text.strip()
        is_label = len(name) <= LONGEST_LABEL and "\n" not in name
        return name if is_label and not (self.absent or task.language) else None

    def _closer_check(self) -> BaseCheck | None:
        return None if self.absent or self.literal else _check_of_bare(self.text.strip())

    def _normal(self, text: str, subject: Subject) -> str:
        if subject.language or foreign.grammar_of(subject.path):
            # A comment that is taken out leaves white space behind.
            text = "\n".join(line.rstrip() for line in text.split("\n") if line.strip())
        if not self.literal:
            text = subject.as_seen(text, marks_meant(self.text))
        return text.strip().casefold() if self.ignore_case else text.strip()


class Contains(TextCheck):
    reads_trees: ClassVar[bool] = True

    text: Annotated[str, Field(min_length=1)]

    literal: bool = False
    """Layout and spelling count, though comments still do not."""

    def matches(self, subject: Subject) -> bool:
        wanted = self.text.replace("\r\n", "\n")
        prose, spellings = subject.prose(), {wanted}  # as written, it may stand in a block of code
        if subject.is_prose and not self.literal:
            kept = marks_meant(wanted)
            prose = subject.as_seen(prose, kept)
            spellings.add(plain_text(wanted, kept))
        if any(self._in_prose(prose, each, subject) for each in spellings):
            return True
        return any(self._in_code(code, wanted) for code in subject.code())

    def _closer_check(self) -> BaseCheck | None:
        return None if self.absent or self.literal else _check_of_bare(self.text.strip())

    def _in_prose(self, prose: str, wanted: str, subject: Subject) -> bool:
        if self.ignore_case:
            prose, wanted = prose.casefold(), wanted.casefold()
        return bool(re.search(_whole_numbers(wanted, in_prose=subject.language is None), prose))

    def wanted_texts(self) -> Sequence[str]:
        return () if self.absent else (self.text,)

    def stands_if_cut(self, finding: Finding) -> bool:
        return finding.passed != self.absent  # What was found stands.

    def _in_code(self, code: Code, wanted: str) -> bool:
        text, reader = code.view_for(wanted), code.language.reader
        if self._as_written(text, wanted, reader):
            return True
        if self.literal:
            return False
        # Who forbids a pipe or a constant's name forbids that spelling, not what it stands for.
        if reader.says(text, wanted, self.ignore_case, respell=not self.absent):
            return True
        return self._as_written(reader.constants.inlined(text), wanted, reader)

    def _as_written(self, text: str, wanted: str, reader: Reader) -> bool:
        pattern = _whole_numbers(wanted, in_prose=False)
        if re.match(r"[a-z]\w*\(", wanted):
            pattern = r"(?<!\w)" + pattern  # `eval(` is not in `literal_eval(`
        found = [m.span() for m in re.finditer(pattern, text, re.I if self.ignore_case else 0)]
        mentions = reader.mere_mentions(text, wanted) if found else []
        return any(not any(a <= start and end <= b for a, b in mentions) for start, end in found)

    def describe(self, matched: bool, subject: Subject) -> str:
        return f"{'contains' if matched else 'does not contain'} {_quoted(self.text)}"


def _grows_too_large(pattern: str) -> bool:
    """Compiling writes each repeat out as often as it must match, and has no time limit."""
    sizes, last, most = [0], 0, MAX_REGEX_GROWTH + len(pattern)
    verbose = re.search(r"\(\?\w*x", pattern)  # a space does not part a group from its count
    for token in _REGEX_TOKEN.finditer(pattern):
        if token["least"] or token[0][0] == "+":
            times = int("".join((token["least"] or "1").split()).lstrip("0")[:12] or 0)
            open_ended = "," in token[0] or not token["least"]
            added = last * max(times - 1 + open_ended, 0)
            sizes[-1] += added
            last += added
        elif token[0] == "(":
            sizes.append(0)
            last = 0
        elif token[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
            sizes[-1] += last
        elif not (verbose and token[0].isspace()) and not token[0].startswith(("(?#", "*", "?")):
            last = 1
            sizes[-1] += 1
        if sizes[-1] > most:
            return True
    return False


def valid_pattern(pattern: str) -> str:
    import regex

    if _grows_too_large(pattern):
        raise ValueError(
            f"'{pattern[:200]}' is too large: with its repeats written out, it grows past the limit"
            f" of {MAX_REGEX_GROWTH:,} characters"
        )
    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"'{pattern}' is not a regular expression: {error}") from None
    return pattern


class Regex(TextCheck):
    reads_trees: ClassVar[bool] = True

    text: Annotated[str, Field(min_length=1), AfterValidator(valid_pattern)]

    def matches(self, subject: Subject) -> bool:
        import regex

        flags = regex.IGNORECASE if self.ignore_case else 0
        return any(
            regex.search(pattern, text, flags, concurrent=True, timeout=REGEX_SECONDS)
            for pattern, text in self._searches(subject)
        )

    def stands_if_cut(self, finding: Finding) -> bool:
        """What was found stands, unless the pattern may have asked that something be missing."""
        may_forbid = re.search(r"\(\?<?!|\[\^|\$|\\Z", self.text)
        return finding.passed != self.absent and not (finding.passed and may_forbid)

    def demanded_words(self, task: Task) -> Sequence[str]:
        return () if self.absent else _literals(self.text)

    def _plain(self) -> str:
        return re.sub(r"\A(?:\(\?\w+\))?\^?(?:\\s[*+]?)?|\\(?=\W)", "", self.text)

    def _searches(self, subject: Subject) -> Iterator[tuple[str, str]]:
        if subject.path is None or subject.language is None:
            pattern, kept = plain_pattern(self.text) if subject.is_prose else (self.text, ())
            yield pattern, subject.as_seen(subject.without_comments(subject.text or ""), kept)
        yield from ((self.text, text) for text in self._code(subject))

    def _code(self, subject: Subject) -> Iterator[str]:
        plain = self._plain()
        for code in subject.code():
            with_pipes = not self.absent and bool(re.search(r"\|>.*\w\w", plain))
            for spelling in code.language.reader.spellings(code.view_for(plain), with_pipes):
                if spelling.strip() or not code.text.strip():
                    yield from dict.fromkeys([spelling, unwrapped(spelling)])

    def describe(self, matched: bool, subject: Subject) -> str:
        return f"{'matches' if matched else 'does not match'} {_quoted(self.text)}"


def _literals(pattern: str) -> list[str]:
    """Stretches that every match holds. Groups may be optional, so they are left out."""
    while (flat := _OPEN_PART.sub("\0", pattern)) != pattern:
        pattern = flat
    if re.search(r"(?<!\\)\|", pattern):
        return []
    pieces = _NOT_LITERAL.split(re.sub(r"\\s[*+]?", " ", pattern))
    return [re.sub(r"\\(.)", r"\1", piece) for piece in pieces]


def _check_of_bare(text: str) -> BaseCheck | None:
    """For a bare letter or number. Imported late, as most suites have neither."""
    if re.fullmatch("[A-J]", text):
        from fairtrial.checks.choice import Choice

        return Choice(type="choice", value=text)
    if re.fullmatch(r"-?\$?(?:0|[1-9]\d{0,2}(?:,\d{3}){1,9}|[1-9]\d{0,29})(?:\.\d{1,30})?%?", text):
        from fairtrial.checks.number import NumberCheck

        return NumberCheck(type="number", value=text)
    return None


def _whole_numbers(text: str, in_prose: bool) -> str:
    """A pattern for the text, in which a number at either end is no part of a longer one."""
    before = after = ""
    if re.match(r"\d", text):
        # A point or dash after a word is punctuation: "No.11" and "10-11" both hold 11.
        before = r"(?<!\d)(?<!\d\.)(?<!(?<![\w.)\]])\.)(?<!(?<![\w)\]-])[-−])(?<!\d[eE][-+])"
        if in_prose and re.match(r"\d{3}(?!\d)", text):
            before += r"(?<!\d,)(?<!\d\{,\})(?<!\d\\[,;: ])(?<!\d,\\!)"
    elif re.match(r"[-.]\d", text):
        before = r"(?<!\d)"
    if text[-1].isdigit() and re.search(r"(?<!\w)\d+\Z", text):
        after = r"(?!\d|[._]\d|[eE][-+]?\d)" + (_NO_THOUSANDS if in_prose else "")
    if in_prose and text.isdecimal():
        # Nor is it half of a fraction. A year after a slash, or a day before two, is in a date.
        before += r"(?<!frac\{)(?<!\d\}\{)" + (r"(?<!\d[/\u2044])" if len(text) < 4 else "")
        after += r"(?![/\u2044]\d++(?!/))"
    return before + re.escape(text) + after


def _quoted(text: str) -> str:
    return repr(shortened(text.strip(), 80))
