"""SKILL.md as front matter and sections, and a skill folder on disk."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import File, Files, stays_inside
from fairtrial.suite.reading import shown
from fairtrial.suite.skill import FRONT_MATTER, MANIFEST, declared

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*?)(?:[ \t]+#+)?\s*")
_UNDERLINE = re.compile(r" {0,3}(={2,}|-{2,})\s*")
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})(.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    level: int
    text: str
    """As written, with its heading's line and its subsections."""

    @property
    def body(self) -> str:
        lines = lines_of(self.text)
        return "".join(lines[1 if _HEADING.fullmatch(lines[0]) else 2 :])


@dataclass(frozen=True, slots=True)
class Document:
    """The three parts, joined, are the text that was parsed."""

    front: str
    """The front matter with its `---` lines; empty if there is none."""
    preamble: str
    """What precedes the first section, the page's title included."""
    sections: Sequence[Section]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Sections are cut at the highest headings, not counting a title that stands alone."""
        found = FRONT_MATTER.match(text)
        front = text[: found.end() + 1] if found else ""
        lines = lines_of(text[len(front) :])
        marks = list(_headings(lines))
        if len(marks) > 1 and marks[0][1] < min(level for _, level, _ in marks[1:]):
            marks = marks[1:] if marks[0][1] == 1 else marks
        cuts: list[tuple[int, int, str]] = []
        for mark in marks:
            if not cuts or mark[1] <= cuts[-1][1]:
                cuts.append(mark)
        starts = [start for start, _, _ in cuts] + [len(lines)]
        sections = [
            Section(heading, level, "".join(lines[start:end]))
            for (start, level, heading), end in zip(cuts, starts[1:], strict=True)
        ]
        return cls(front, "".join(lines[: starts[0]]), sections)

    @property
    def body(self) -> str:
        return self.preamble + "".join(section.text for section in self.sections)

    @property
    def text(self) -> str:
        return self.front + self.body

    def field(self, name: str) -> str | None:
        """A text value of the front matter, such as `name`; None if it cannot be read."""
        return declared(self.front, name)

    def without(self, index: int) -> Self:
        return replace(self, sections=[s for n, s in enumerate(self.sections) if n != index])


def front_matter(name: str, description: str) -> str:
    quoted = json.dumps(" ".join(description.split()), ensure_ascii=False)
    return f"---\nname: {name}\ndescription: {quoted}\n---\n"


def refuse_existing(folder: Path) -> None:
    if os.path.lexists(folder):
        raise FairtrialError(f"'{shown(folder)}' exists and is left alone; name a new folder")


def write_skill(folder: Path, text: str, files: Files | None = None) -> Path:
    """Make a new folder of `files`, with `text` as its SKILL.md. It appears whole or not at all."""
    refuse_existing(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "skill")
        for name, file in {**(files or {}), MANIFEST: File.of(text)}.items():
            if not stays_inside(name):
                raise FairtrialError(f"'{name}' is not a path inside the skill")
            path = draft / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.data)
            if file.kind == "executable":
                path.chmod(0o755)
        draft.rename(folder)
    return folder


def lines_of(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _headings(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The line number, level and text of each heading outside a code block."""
    fence = ""
    for number, line in enumerate(lines):
        mark = _FENCE.fullmatch(line)
        if fence:
            if mark and mark[1].startswith(fence) and not mark[2].strip():
                fence = ""
        elif mark:
            fence = mark[1]
        elif heading := _HEADING.fullmatch(line):
            yield number, len(heading[1]), heading[2]
        elif number and _UNDERLINE.fullmatch(line) and _stands_alone(lines, number - 1):
            yield number - 1, 1 if "=" in line else 2, lines[number - 1].strip()


def _stands_alone(lines: Sequence[str], number: int) -> bool:
    return lines[number][0].isalpha() and (number == 0 or not lines[number - 1].strip())
