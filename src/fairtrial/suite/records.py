"""JSON Lines, or a JSON array, as records that know their line."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.suite.reading import read_text, shown

_MAX_PROBLEMS = 20
_GAP = re.compile(r"[\s,\ufeff]*")
# Fractions stay as written, so that the id 1.10 is not read as 1.1.
_DECODER = json.JSONDecoder(parse_float=str, strict=False)


@dataclass(frozen=True, slots=True)
class Record:
    fields: Mapping[str, Any]
    file: str
    line: int

    def problem(self, cause: str) -> Problem:
        return Problem(cause, self.file, self.line)

    def text(self, key: str) -> str:
        """A field that must be there, as text."""
        if key not in self.fields:
            near = suggestion(key, self.fields).replace("did you mean", "is it")
            raise InputError(self.problem(f"missing key '{key}'; {near}"))
        value = self.fields[key]
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise InputError(self.problem(f"'{key}' must be text, not {json.dumps(value)[:40]}"))
        return str(value)


def read_records(path: Path) -> list[Record]:
    """Every object in the file. Raises InputError with each line that is not one."""
    records, problems = [], []
    for item in _scan(read_text(path), shown(path)):
        if isinstance(item, Record):
            records.append(item)
        else:
            problems.append(item)
            if len(problems) == _MAX_PROBLEMS:
                break
    if problems:
        raise InputError(*problems)
    return records


def scan_records(path: Path) -> Iterator[Record | Problem]:
    """Good and bad lines alike, for a reader that reports its own problems among them."""
    return _scan(read_text(path), shown(path))


def _scan(text: str, file: str) -> Iterator[Record | Problem]:
    text = text.rstrip()
    position = _after_gap(text, 0)
    in_array = text.startswith("[", position)
    if in_array:
        if not text.endswith("]"):
            yield Problem("the array is never closed; is the file cut off?", file, _lines(text))
            return
        text, position = text[:-1], position + 1
    line, counted = 1, 0
    while (position := _after_gap(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            position = text.find("\n", position)
            at = getattr(error, "lineno", line) if in_array else line
            yield Problem(_cause(error, last_line=position < 0 and not in_array), file, at)
            if in_array or position < 0:
                return
            continue
        if isinstance(value, dict):
            yield Record(value, file, line)
        else:
            yield Problem("expected a JSON object, {...}", file, line)


def _cause(error: Exception, *, last_line: bool) -> str:
    if isinstance(error, RecursionError):
        return "JSON is nested too deeply"
    hint = "; is the last line cut off?" if last_line else ""
    return f"not valid JSON ({getattr(error, 'msg', error)}){hint}"


def _after_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _lines(text: str) -> int:
    return text.count("\n") + 1
