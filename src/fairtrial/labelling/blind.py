"""An attempt as a person should see it: the work, with neither the arm nor the judge's ruling."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fairtrial.checks import traits_of
from fairtrial.checks.judged.blinding import Blind
from fairtrial.core.attempt import Attempt
from fairtrial.core.files import File
from fairtrial.core.text import both_ends
from fairtrial.labelling.sample import Drawn
from fairtrial.reporting.attempts import file_text
from fairtrial.reporting.layout import printable
from fairtrial.store import StoredAttempt

_LONGEST_RESULT = 4000


@dataclass(frozen=True, slots=True)
class BlindView:
    task: str
    work: str
    asked: str
    """What the judge was asked, and which other checks failed."""


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of the work, such as the reply or a changed file."""

    title: str
    text: str
    name: str = ""
    data: bytes = b""
    """With `name`, a file that is not text, for the reader to open."""


def blind_view(drawn: Drawn, stored: StoredAttempt, folder: Path) -> BlindView:
    """Files that are not text, such as documents, are written to `folder`, to be opened."""
    texts = []
    for part in blind_parts(drawn, stored):
        text = part.text
        if part.name:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / part.name).write_bytes(part.data)
            text = f"({text}; open {folder / part.name})"
        texts.append(f"[{part.title}]\n{text.rstrip()}")
    work = "\n\n".join(texts) or "(nothing)"
    return BlindView(*map(printable, (blind_task(stored), work, "\n".join(asked_of(drawn)))))


def blind_task(stored: StoredAttempt) -> str:
    """Not the attempt's own prompt, which has the arm's wording."""
    given = stored.input
    return given.prompt or "\n".join(f"{name}: {value}" for name, value in given.vars.items())


def blind_parts(drawn: Drawn, stored: StoredAttempt) -> list[Part]:
    attempt = stored.attempt
    skills = attempt.transcript.skills_offered if attempt.transcript else ()
    blind = Blind(skills, attempt.changes, stored.input.prompt)
    parts = [
        Part("Steps", "\n".join(_steps(attempt, blind))),
        Part("Reply", blind.speech(attempt.reply)),
    ]
    changes = [(path, file) for path, file in attempt.changes.items() if not blind.hides(path)]
    for number, (path, file) in enumerate(changes, 1):
        if file and file.kind != "link" and not _is_text(file):
            name = re.sub(r"[^\w.-]", "_", PurePosixPath(path).name)[-50:]
            size = f"{len(file.data):,} bytes, not text"
            parts.append(Part(f"Changed: {path}", size, f"{drawn.code}-{number}-{name}", file.data))
        else:
            parts.append(Part(f"Changed: {path}", blind.text(file_text(file))))
    deeds = (
        f"{path} ({how})" for path, how in attempt.traces.deeds.items() if not blind.hides(path)
    )
    parts.append(Part("Other changes", "\n".join(deeds)))
    parts.append(Part("Not kept, as the changes were too large", attempt.not_kept_in_words))
    return [part for part in parts if part.text]


def _is_text(file: File) -> bool:
    return File.of(file.text).data == file.data and not (
        b"\0" in file.data or file.data.startswith(b"%PDF-")
    )


def _steps(attempt: Attempt, blind: Blind) -> Iterator[str]:
    transcript = attempt.shown_transcript if attempt.turns else attempt.transcript
    events = list(transcript.events) if transcript else []
    if events and events[-1].kind == "message" and events[-1].text == attempt.reply:
        events.pop()
    for event, result in blind.steps(events):
        if event.kind == "message":
            yield f"said: {event.text}"
        elif event.kind == "user":
            yield f"user: {event.text}"
        else:
            yield f"call: {event.tool} {json.dumps(event.arguments, ensure_ascii=False)}"
        if result:
            said = both_ends(result.text, _LONGEST_RESULT)
            yield f"{'failed' if result.failed else 'result'}: {said}"


def asked_of(drawn: Drawn) -> Iterator[str]:
    for grade in drawn.judged:
        name = grade.id + " (not required)" * (not grade.required)
        yield f"{name}: {grade.label or grade.type}"
    for grade in drawn.grades if drawn.judged else ():
        traits = traits_of(grade.type)
        # A check of the transcript may ask whether a skill was loaded, which tells the arm.
        plain = not (traits.asks_judge or traits.reads_transcript)
        if plain and grade.required and grade.finding.passed is False:
            yield f"The attempt also fails the check '{grade.id}': {grade.finding.detail}"
