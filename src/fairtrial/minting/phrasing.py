"""Phrasings of a label: from the writer, or from a file of those written elsewhere."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fairtrial.core.errors import InputError, suggestion
from fairtrial.grading.chatter import is_chatter
from fairtrial.grading.declines import declines
from fairtrial.grading.fences import visible_text
from fairtrial.minting.model import MintOptions
from fairtrial.prompts import filled
from fairtrial.suite.frozen import Label
from fairtrial.suite.reading import refuse
from fairtrial.suite.records import read_records

_MARKER = re.compile(r"^(?:[-*•]|\d+[.)]|(?:Request|Rewording)(?: \d+)?:)\s+")


def prompt_for(label: Label, options: MintOptions) -> str:
    """The set's number keeps a stored reply from standing in for a new set."""
    wishes = [f"Keep these exactly: {', '.join(label.keep)}."] if label.keep else []
    wishes += ["The code that it speaks of will be attached."] if label.code else []
    wishes += ["Make a few typos in ordinary words."] if options.typos else []
    wishes += ["Use casual slang."] if options.slang else []
    return filled(
        __file__,
        "phrasing_prompt.txt",
        count=options.phrasings,
        wishes="".join(f"\n{wish}" for wish in wishes),
        batch=f"{options.seed}.{len(label.earlier)}",
        meaning=label.meaning,
    )


def phrasings_in(reply: str, *, cut_off: bool = False) -> list[str]:
    """A JSON array, the items of a list, or else the lines."""
    if declines(reply):
        return []
    lines = [line.strip() for line in visible_text(reply).splitlines()]
    lines = [line for line in lines if line and not line.startswith("```")]
    with suppress(ValueError, RecursionError):
        found = json.loads("\n".join(lines))
        if isinstance(found, list):
            return [item for item in found if isinstance(item, str)]
    lines = lines[:-1] if cut_off else lines
    listed = list(filter(_MARKER.match, lines))
    listed = listed or [s for s in lines if not (s.endswith(":") or is_chatter(s))]
    return [re.sub(r'^"([^"]*)"$', r"\1", _MARKER.sub("", line)) for line in listed]


def read_phrased(path: Path, ids: Collection[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    problems = []
    for record in read_records(path):
        name, given = record.text("id"), record.fields.get("phrasings")
        if name not in ids:
            problems.append(record.problem(f"no label '{name}'; {suggestion(name, ids)}"))
        elif not isinstance(given, list) or not all(isinstance(each, str) for each in given):
            problems.append(record.problem("'phrasings' must be a list of texts"))
        else:
            found.setdefault(name, []).extend(given)
        if len(problems) == 20:
            break
    if problems:
        raise InputError(*problems)
    if not found:
        raise refuse(path, "holds no phrasings")
    return found
