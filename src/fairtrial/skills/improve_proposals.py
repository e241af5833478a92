"""What the writer is told of a failure, and which of its replies count as an edit."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fairtrial.core.attempt import Attempt
from fairtrial.core.protocols import Asker
from fairtrial.core.run import Graded
from fairtrial.core.task import Task
from fairtrial.core.text import both_ends
from fairtrial.grading.declines import declines
from fairtrial.prompts import filled
from fairtrial.skills.improve_copying import Answers
from fairtrial.skills.rewriting import Unusable, unwrapped
from fairtrial.suite.skill import FRONT_MATTER

_LONGEST_TEXT = 1200
_LAST_EVENTS = 12


@dataclass(slots=True)
class Proposals:
    writer: Asker
    answers: Answers
    asked: int = field(default=0, init=False)
    refused: list[str] = field(default_factory=list, init=False)
    """The reason for each reply that was not tried."""
    _times_asked: Counter[str] = field(default_factory=Counter, init=False)

    def propose(self, body: str, failures: Sequence[str]) -> str | None:
        prompt = filled(
            __file__, "improve_prompt.txt", skill=body.strip(), failures="\n\n".join(failures)
        )
        # The same question again wants another answer, not the stored one.
        answer = self.writer.ask(prompt, repeat=self._times_asked[prompt])
        self._times_asked[prompt] += 1
        self.asked += 1
        if answer.failure and "reply was empty" not in answer.detail:
            raise Unusable(f"the writer gave no edit: {answer.detail}")
        edit = split_manifest(unwrapped(answer.reply))[1] + "\n"
        if refusal := self._refusal(answer, edit, body):
            self.refused.append(refusal)
            return None
        return edit

    def _refusal(self, answer: Attempt, edit: str, body: str) -> str | None:
        if answer.cut_off:
            return "it was cut off; raise the writer's max_tokens"
        if not edit.strip():
            return "it was empty"
        if declines(edit):
            return "the writer only declined"
        if edit.split() == body.split():
            return "it changed nothing"
        if task := self.answers.copied_in(edit):
            return f"it copies the answer to task '{task}'"
        return None


def split_manifest(text: str) -> tuple[str, str]:
    """The front matter, which no edit touches, with the blank lines after it; and the body."""
    front = FRONT_MATTER.match(text)
    body = text[front.end() :].lstrip("\n") if front else text
    return text[: len(text) - len(body)], body


def describe_failure(task: Task, attempt: Attempt, graded: Graded) -> str:
    failed = [grade for grade in graded.grades if grade.finding.passed is False]
    events = attempt.transcript.events if attempt.transcript else ()
    steps = [
        f"{event.kind} {event.tool} {event.text or dict(event.arguments)}"[:200]
        for event in events[-_LAST_EVENTS:]
    ]
    record = {
        "task": task.input.prompt,
        "last steps": "\n".join(steps),
        "reply": attempt.reply,
        "answer": "" if graded.answer.strip() in attempt.reply else graded.answer,
        "what failed": "\n".join(f"{g.id}: {g.finding.detail}" for g in failed) or graded.detail,
        "output": "\n".join(grade.finding.output for grade in failed).strip(),
    }
    # As JSON strings, nothing that the arm wrote can end the quotation.
    quoted = {name: both_ends(text, _LONGEST_TEXT) for name, text in record.items() if text}
    return json.dumps(quoted, indent=1, ensure_ascii=False)
