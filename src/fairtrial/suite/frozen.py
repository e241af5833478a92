"""A minted file: JSON Lines of a header, then each label with its phrasings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from fairtrial.core.keys import key_of
from fairtrial.core.run import Notice
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.reading import ending, refuse, shown
from fairtrial.suite.records import read_records
from fairtrial.suite.settings import Place, Settings

WRITTEN_TAG = "written"


class Label(Settings):
    """A task but for its wording."""

    id: str
    meaning: str
    """What a phrasing must ask for. It is all that the writer sees."""
    task: dict[str, Any]
    """As in a suite file, without `id` and `prompt`."""
    code: tuple[str, ...] = ()
    """Fenced blocks that go with every phrasing."""
    keep: tuple[str, ...] = ()
    """What a phrasing must hold to the letter; a count may be a word."""
    mentions: tuple[tuple[str, ...], ...] = ()
    """A phrasing must hold a word of each list, typos aside."""
    secrets: tuple[str, ...] = ()
    """What would give the answer away."""
    earlier: tuple[str, ...] = ()
    """Fingerprints of wordings that are taken, so that a new set is blind."""
    phrasings: tuple[str, ...] = ()

    def spot(self, file: str, line: int) -> Spot:
        value = {"group": self.id, **self.task, "id": self.id, "prompt": self.meaning}
        return Spot(value, file, line)

    def task_id(self, phrasing: str) -> str:
        return f"{self.id}/{key_of(phrasing)[:8]}"


class Header(Settings):
    minted: Literal[1]
    hash: str = ""
    seed: int
    source: str
    model: str | None = None
    model_written: bool = False
    typos: bool = False
    slang: bool = False


@dataclass(frozen=True, slots=True)
class Frozen:
    header: Header
    labels: Sequence[tuple[int, Label]]
    """Each with its line."""
    notices: Sequence[Notice]


def is_frozen(path: Path) -> bool:
    return ending(path) == ".jsonl"


def read_frozen(path: Path) -> Frozen:
    records = read_records(path)
    if not records or "minted" not in records[0].fields:
        hint = "a table of tasks is read with {from: jsonl, path: ...}"
        raise refuse(path, f"it does not start with the header of a minted file; {hint}", 1)
    problems, place = Problems(), Place(path.parent)
    first, *rest = (Spot(dict(record.fields), record.file, record.line) for record in records)
    header = problems.validate(Header, first, place)
    labels = [(s.line, label) for s in rest if (label := problems.validate(Label, s, place))]
    problems.raise_any()
    assert header is not None
    notices = []
    if header.hash != _hash([record.fields for record in records]):
        message = f"{shown(path)} was edited after it was minted, so it is no longer a frozen set"
        notices.append(Notice("minted_edited", f"{message}; restore it, or mint again"))
    return Frozen(header, labels, notices)


def write_frozen(path: Path, header: Header, labels: Sequence[Label]) -> str:
    """Write a new file, and return its hash."""
    rows = [header.model_dump(mode="json")]
    rows += [label.model_dump(mode="json", exclude_defaults=True) for label in labels]
    # Records are read back with their fractions as text.
    rows[0]["hash"] = digest = _hash(json.loads(json.dumps(rows), parse_float=str))
    text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(text)
    return digest


def _hash(rows: Sequence[Mapping[str, Any]]) -> str:
    """Over values, so that a change of encoding or of line ends is no edit."""
    return key_of({**rows[0], "hash": ""}, rows[1:])
