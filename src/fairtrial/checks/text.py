"""`equals`, `contains` and `regex`: checks on the text of a file or of the reply."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.subject import Subject, subject_of
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case

REGEX_SECONDS = 5


class TextCheck(BaseCheck):
    text: str
    absent: bool = False
    ignore_case: bool = False

    def matches(self, found: str, subject: Subject) -> bool:
        raise NotImplementedError

    def describe(self, matched: bool, found: str) -> str:
        """What was seen, in words that follow the name of the file."""
        raise NotImplementedError

    def run(self, case: Case) -> Finding:
        subject = subject_of(case, self.file)
        if subject.text is None:
            return Finding.of(False, f"{subject.name} does not exist")
        found = subject.without_comments(subject.text)
        try:
            matched = self.matches(found, subject)
        except TimeoutError:
            return Finding.error(f"the pattern backtracked for {REGEX_SECONDS} s; simplify it")
        return Finding.of(matched != self.absent, f"{subject.name} {self.describe(matched, found)}")


class Equals(TextCheck):
    def matches(self, found: str, subject: Subject) -> bool:
        expected = subject.without_comments(self.text)
        return self._normal(found, subject) == self._normal(expected, subject)

    def describe(self, matched: bool, found: str) -> str:
        expected = _quoted(self.text)
        return f"is {expected}" if matched else f"is {_quoted(found)}, not {expected}"

    def _normal(self, text: str, subject: Subject) -> str:
        if subject.language is not None:
            # A comment that is taken out leaves white space behind.
            text = "\n".join(line.rstrip() for line in text.split("\n") if line.strip())
        return text.strip().casefold() if self.ignore_case else text.strip()


class Contains(TextCheck):
    text: Annotated[str, Field(min_length=1)]

    def matches(self, found: str, subject: Subject) -> bool:
        wanted = self.text.replace("\r\n", "\n")
        if self.ignore_case:
            wanted, found = wanted.casefold(), found.casefold()
        pattern = _whole_numbers(wanted, in_prose=subject.language is None)
        return re.search(pattern, found) is not None

    def describe(self, matched: bool, found: str) -> str:
        return f"{'contains' if matched else 'does not contain'} {_quoted(self.text)}"


def _valid_pattern(pattern: str) -> str:
    import regex

    try:
        regex.compile(pattern)
    except (regex.error, OverflowError, RecursionError) as error:
        raise ValueError(f"'{pattern}' is not a regular expression: {error}") from None
    return pattern


class Regex(TextCheck):
    text: Annotated[str, Field(min_length=1), AfterValidator(_valid_pattern)]

    def matches(self, found: str, subject: Subject) -> bool:
        import regex

        flags = regex.IGNORECASE if self.ignore_case else 0
        match = regex.search(self.text, found, flags, concurrent=True, timeout=REGEX_SECONDS)
        return match is not None

    def describe(self, matched: bool, found: str) -> str:
        return f"{'matches' if matched else 'does not match'} {_quoted(self.text)}"


def _whole_numbers(text: str, in_prose: bool) -> str:
    """A pattern for the text, in which a number at either end is no part of a longer one."""
    before = after = ""
    if re.match(r"\d", text):
        # A point or dash after a word is punctuation: "No.11" and "10-11" both hold 11.
        before = r"(?<!\d)(?<!\d\.)(?<!(?<![\w.)\]])\.)(?<!(?<![\w)\]-])[-−])(?<!\d[eE][-+])"
        if in_prose and re.match(r"\d{3}(?!\d)", text):
            before += r"(?<!\d,)"
    elif re.match(r"[-.]\d", text):
        before = r"(?<!\d)"
    if text[-1].isdigit() and re.search(r"(?<!\w)\d+\Z", text):
        after = r"(?!\d|[._]\d|[eE][-+]?\d)" + (r"(?!,\d{3}(?!\d))" if in_prose else "")
    return before + re.escape(text) + after


def _quoted(text: str) -> str:
    text = text.strip()
    return repr(text if len(text) <= 80 else text[:77] + "...")
