"""Tells fairtrial's own outputs from a user's files.

A report left beside the suite holds the answers, and differs after every run, so it is neither
shown to an arm nor hashed. It is known by how it begins, and not by its name or by a record, so
that one from a shell's `>`, from another machine or from an earlier release is known too. Each
pattern must match from the first byte: a page that only quotes a report is the user's.
"""

import os
import re
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

from fairtrial.core.text import without_colour

HEAD_BYTES = 16384

_STRING = r'"(?:[^"\\]|\\.)*+"'
_NAME = r"[^\n]{1,300}?"
_HEADLINE = r"[^#\n-][^\n`]*+\n(?:[^\n`]++\n){0,40}\n"
_ASIDE = r"(?:(?:warning: |Testing the checks of |\x20|[^\n]*Resuming it;)[^\n]*+\n)*+"

# In these a space stands for any white space, as lines are wrapped and JSON may be laid out anew.
_JSON = (
    r'\{ "schema": \d+, (?:STRING: STRING, )*"run": \{ "name": STRING, "status": STRING, "stop_',
    r'\{ "schema": \d+, "(?:dry_run": true, "dispatch|suite": STRING, "sandbox)":',
    r'\{ "task": STRING, "repo": (?:null|STRING), "arm": STRING, "repeat": \d+, "outcome":',
    r'\{ "schema_version": "ATIF-v[\d.]+", "session_id": "[0-9a-f]{16}-\d+",',
    r'\[ \{ "number": \d+, "name": STRING, "status": STRING, "stop_reason":',
    r'\{ "type": "config", "name": STRING, "arm": STRING, "repo_ids":',
    r'\{ "arm": STRING, (?:"scope": STRING, "metric": STRING, )?"dimensions": \{',
    r'\{ (?:"gained": \w+, )?"skill": STRING, "arm": STRING, "(?:run|scope|seen_tasks)":',
)
_TEXT = (
    rf"{_HEADLINE}Run [^`]{{1,400}}?: [\d,]+ tasks?, [\d,]+ dispatched, [\d,]+ reused,",
    r"### [^\n]++\n\nfairtrial run [^\n]+? dispatched,",
    r"<!doctype html>(?s:.{1,400}?default-src.{1,2000}?)· fairtrial</title>",
    r'<\?xml [^>]++> <testsuites [^>]++> <testsuite [^>]++> <properties> <property name="baseline"'
    r' (?s:.{1,400}?)<property name="missing"',
    r"run,task,repo,arm,repeat,split,outcome,verdict,score,",
    r"date,run,task,repeat,executor,skill_version,outcome,",
    r"\| date \| run \| task \| repeat \| executor \| skill version \|",
    r"Dry run: [\d,]+ to dispatch, [\d,]+ to reuse\.",
    r"Audit of [^`]{1,400}?: [\d,]+ tasks?\n",
    r"# name started status cells reused correct\n",
    rf"{_NAME}, arm {_NAME}, repeat \d+: (?:\w+ \(\w+\)|not graded yet)\n",
    r"# Learnings from [^\n]++\n\nStarted \d{4}-\d\d-\d\dT[\d:]+Z; \w+",
    rf"{_NAME} on arm {_NAME}: (?:[\d.]+% correct|a score of [\d.]+%) on [\d,]+ dev tasks?\."
    r" What each section adds",
    rf"Improved {_NAME} on arm {_NAME}: the gain (?:in (?:score|the rate correct) )?survives noise",
    rf"Improved the description of {_NAME} on arm {_NAME}: the agent chooses rightly",
    rf"Nothing was gained for {_NAME}, and no folder was written:",
    rf"{_NAME}, [\d,]+ tasks?: {_NAME} (?:wins|leads,|takes a tie,)[^`]{{1,600}}?"
    r" (?:correct|score) 95%",
    r"(?:ok|PROBLEM) sandbox: ",
    rf"{_ASIDE}[\d,]+ (?:cell|task)s?: [\d,]+ reused, [\d,]+ to (?:dispatch|audit)\n",
)
_OWN_NAME = re.compile(r"\.fairtrial-[0-9a-f]{12}\.tmp")
_ARCHIVE_RECORD = ".written"

FileId = tuple[int, int]


def is_output(path: Path) -> bool:
    """Whether fairtrial wrote this file, or is about to."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return False
        if is_being_written(status):
            return True
        with path.open("rb") as stream:
            return reads_as_output(path, stream.read(HEAD_BYTES))
    except OSError:
        return False


def reads_as_output(path: Path, head: bytes) -> bool:
    if path.name == _ARCHIVE_RECORD:
        return path.parent.parent.name == "campaigns"
    if _OWN_NAME.fullmatch(path.name):
        return True
    text = without_colour(head.decode("utf-8-sig", "replace")).replace("\r\n", "\n")
    return path.name != "SKILL.md" and bool(_beginnings().match(text))


def is_being_written(status: os.stat_result) -> bool:
    """A shell makes the file of `> report.json` or `| tee report.txt` before we start, empty."""
    file = _id(status)
    for descriptor in (1, 2):
        with suppress(OSError):
            stream = os.fstat(descriptor)
            if _id(stream) == file:
                return True
            piped = stat.S_ISFIFO(stream.st_mode) and not status.st_size
            if piped and file in _held_downstream(_id(stream)):
                return True
    return False


@cache
def _beginnings() -> re.Pattern[str]:
    as_json = (pattern.replace(" ", r"\s*+").replace("STRING", _STRING) for pattern in _JSON)
    as_text = (pattern.replace(" ", r"\s++") for pattern in _TEXT)
    return re.compile("|".join([*as_json, *as_text]))


@cache
def _held_downstream(pipe: FileId) -> set[FileId]:
    """What the later programs of our pipeline have open. Only Linux tells."""
    readers: dict[FileId, list[Path]] = {}
    for descriptors in Path("/proc").glob("[0-9]*/fd"):
        with suppress(OSError):
            if os.getpgid(int(descriptors.parent.name)) == os.getpgrp():
                readers.setdefault(_id((descriptors / "0").stat()), []).append(descriptors)
    held, pending = set(), readers.pop(pipe, [])
    while pending:
        with suppress(OSError):
            for descriptor in pending.pop().iterdir():
                held.add(_id(status := descriptor.stat()))
                if stat.S_ISFIFO(status.st_mode):
                    pending += readers.pop(_id(status), [])
    return held


def _id(status: os.stat_result) -> FileId:
    return status.st_dev, status.st_ino
