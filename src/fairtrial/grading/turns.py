"""A conversation as its checks see it: each turn by itself, and the whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from fairtrial.core.attempt import Attempt
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Graded
from fairtrial.core.task import Example, Task
from fairtrial.core.transcript import Transcript
from fairtrial.core.turns import joined

_WORST_FIRST = (
    *(Outcome.SETUP_FAILURE, Outcome.CONTEXT_LIMIT, Outcome.PARTIAL),
    *(Outcome.NO_PROGRESS, Outcome.GRADER_ERROR, Outcome.SUCCESS),
)


def graded_parts(
    task: Task, attempt: Attempt, judge: Callable[[Task, Attempt], Graded]
) -> Iterator[Graded]:
    """The whole, and then each turn that has checks, unless the whole is no answer."""
    turns = attempt.turns or (attempt,)
    whole = judge(_as_asked(task, turns, None), attempt)
    yield whole
    if not whole.grades and whole.outcome not in (Outcome.SUCCESS, Outcome.PARTIAL):
        return
    for number in sorted(set(task.check_turns.values())):
        if number > len(turns):
            detail = f"the attempt has no turn {number}; `fairtrial run` asks again"
            yield Graded(Outcome.GRADER_ERROR, detail=detail)
        else:
            seen = replace(turns[number - 1], turns=turns[:number], own_system=attempt.own_system)
            yield judge(_as_asked(task, turns[:number], number), seen)


def _as_asked(task: Task, turns: Sequence[Attempt], number: int | None) -> Task:
    """Checks that read the question, as `choice` does for its options, get every message."""
    first = task.input.prompt if turns[0].own_system is None else turns[0].prompt
    messages = [first, *(turn.prompt for turn in turns[1:])]
    if len(messages) > 1:
        messages = [f"The user's message {n}:\n{text}" for n, text in enumerate(messages, 1)]
    return replace(task, input=replace(task.input, prompt="\n\n".join(messages)), turn=number)


def worst_of(parts: Sequence[Graded]) -> Graded:
    return min(parts, key=lambda part: _WORST_FIRST.index(part.outcome))


def attempt_like(task: Task, example: Example, seen: Transcript | None = None) -> Attempt:
    """An answer that tells of no earlier turn, as the audit makes them up, is given at each."""
    last = Attempt(task.input.prompt, example.reply, changes=example.files, transcript=seen)
    last = replace(last, patch=example.patch, script=example.script)
    if not (later := task.input.turns):
        return last
    earlier = example.earlier or [example] * len(later)
    turns: list[Attempt] = []
    for prompt, each in zip([task.input.prompt, *later], [*earlier, example], strict=False):
        changes = {**(turns[-1].changes if turns else {}), **each.files}
        own = seen and (each.transcript or Transcript())
        turns.append(Attempt(prompt, each.reply, changes=changes, transcript=own, patch=each.patch))
    return joined(turns)
