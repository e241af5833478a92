"""The writer's account of why a cell ended as it did. It never changes the outcome."""

import json

from fairtrial.core.attempt import Attempt
from fairtrial.core.protocols import Asker
from fairtrial.core.run import Graded
from fairtrial.core.text import both_ends
from fairtrial.prompts import filled

_LONGEST_TEXT = 4000
_MOST_FILES = 50
_FILES_QUOTED = 4


def analyse(writer: Asker, cell: str, attempt: Attempt, graded: Graded) -> str | None:
    """None if the writer gave none, of which the report warns."""
    # As JSON strings, nothing that the agent wrote can end the quotation.
    record = json.dumps(_record(cell, attempt, graded), indent=1)
    answer = writer.ask(filled(__file__, "analysis_prompt.txt", record=record))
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
    return both_ends(text, _LONGEST_TEXT)
