"""The writer's account of why a cell ended as it did. It never changes the outcome."""

import json
from pathlib import Path
from string import Template

from fairtrial.core.attempt import Attempt
from fairtrial.core.protocols import Asker
from fairtrial.core.run import Graded

_LONGEST_TEXT = 4000
_MOST_FILES = 50
_FILES_QUOTED = 4


def analyse(writer: Asker, cell: str, attempt: Attempt, graded: Graded) -> str | None:
    """None if the writer gave none, of which the report warns."""
    template = Template(Path(__file__).with_name("analysis_prompt.txt").read_text("utf-8"))
    # As JSON strings, nothing that the agent wrote can end the quotation.
    record = json.dumps(_record(cell, attempt, graded), indent=1)
    answer = writer.ask(template.substitute(record=record))
    return None if answer.failure else answer.reply.strip() or None


def _record(cell: str, attempt: Attempt, graded: Graded) -> dict[str, object]:
    changes = sorted(attempt.changes.items())
    return {
        "cell": cell,
        "task": _ends(attempt.prompt),
        "outcome": graded.outcome,
        "detail": _ends(graded.detail),
        "exit_code": attempt.exit_code,
        "signal": attempt.signal,
        "reply": _ends(attempt.reply),
        "stderr": _ends(attempt.stderr),
        "files_changed": len(changes),
        "paths": [path for path, _ in changes[:_MOST_FILES]],
        "new_contents": {path: file and _ends(file.text) for path, file in changes[:_FILES_QUOTED]},
        "checks": [
            {"id": grade.id, "passed": grade.finding.passed, "output": _ends(grade.finding.output)}
            for grade in graded.grades
        ],
    }


def _ends(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n[cut]\n{text[-half:]}"
