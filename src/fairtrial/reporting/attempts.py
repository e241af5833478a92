"""Single attempts in full: for `show` and `export`."""

import base64
import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, pairwise
from typing import Any

from fairtrial.core.attempt import Attempt, Usage
from fairtrial.core.errors import FairtrialError, suggestion
from fairtrial.core.files import File, Traces
from fairtrial.core.grade import Grade, TestResult
from fairtrial.core.run import Cell, Run
from fairtrial.core.text import shortened
from fairtrial.core.transcript import Event, Transcript
from fairtrial.reporting.json_format import cell_json, grade_json
from fairtrial.reporting.layout import WIDTH, counted, dollars, printable
from fairtrial.reporting.statements import statement_of
from fairtrial.reporting.tallies import passed_before, validation_passed
from fairtrial.store import Store, StoredAttempt

ATIF_VERSION = "ATIF-v1.6"
_MOST_SHOWN = 2000


def transcript_text(transcript: Transcript) -> str:
    offered, loaded = map(", ".join, (transcript.skills_offered, transcript.skills_loaded))
    lines = [f"Skills offered: {offered or 'none'}; loaded: {loaded or 'none'}"]
    for event in transcript.events:
        label, text = str(event.kind), event.text
        if event.kind == "tool_call":
            label, text = "call", f"{event.tool} {json.dumps(event.arguments, ensure_ascii=False)}"
        elif event.kind == "tool_result":
            label = "failed" if event.failed else "result"
        if (more := len(text) - _MOST_SHOWN) > 0:
            text = f"{text[:_MOST_SHOWN]}\n({more:,} more characters; `export` has them all)"
        lines.append(f"{label:<10}{textwrap.indent(text, ' ' * 10).strip()}")
    return "\n".join(lines)


def trajectory(run: Run, cell: Cell, stored: StoredAttempt) -> dict[str, Any]:
    """An arm without a transcript has one step: its reply."""
    attempt, arm, graded = stored.attempt, run.plan.arms[cell.slot.arm], cell.graded
    transcript = attempt.shown_transcript or Transcript()
    steps = [{"source": "system", "message": attempt.system}] if attempt.system else []
    steps.append({"source": "user", "message": attempt.prompt})
    steps += _agent_steps(transcript.events or [Event("message", attempt.reply)])
    return {
        "schema_version": ATIF_VERSION,
        "session_id": f"{stored.key[:16]}-{stored.id}",
        "agent": {
            "name": arm.agent or arm.kind,
            "version": attempt.program_version or "unknown",
            "model_name": attempt.usage.model or arm.model,
        },
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "final_metrics": _metrics(attempt.usage) | {"total_steps": len(steps)},
        "extra": {
            "run": run.name,
            **cell.slot._asdict(),
            "outcome": graded and graded.outcome,
            "verdict": cell.verdict,
            "score": graded and graded.score,
            "skills_offered": list(transcript.skills_offered),
            "skills_loaded": list(transcript.skills_loaded),
        },
    }


def _agent_steps(events: Sequence[Event]) -> Iterator[dict[str, Any]]:
    """ATIF wants a result in the step of its call, however late it came."""
    steps: list[dict[str, Any]] = []
    waiting: dict[str, tuple[dict[str, Any], str]] = {}
    for number, event in enumerate(events):
        if event.kind == "user":
            steps.append({"source": "user", "message": event.text})
            continue
        if not steps or steps[-1]["source"] == "user" or _starts_a_step(event, steps[-1]):
            steps.append({"source": "agent", "message": ""})
        step = steps[-1]
        if event.kind == "message":
            step["message"] = event.text
        elif event.kind == "reasoning":
            step["reasoning_content"] = event.text
        elif event.kind == "tool_call":
            name = event.call_id or f"call-{number}"
            call = {"tool_call_id": name, "function_name": event.tool}
            step.setdefault("tool_calls", []).append({**call, "arguments": dict(event.arguments)})
            waiting[event.call_id] = step, name
        else:
            step, source = waiting.get(event.call_id, (step, None))
            results = step.setdefault("observation", {"results": []})["results"]
            results.append({"source_call_id": source, "content": event.text})
            if event.failed:
                step.setdefault("extra", {"failed_calls": []})["failed_calls"].append(source)
    yield from steps


def _starts_a_step(event: Event, last: dict[str, Any]) -> bool:
    """A step is reasoning, a message, calls and their results, in that order."""
    if event.kind == "message":
        return bool(last["message"]) or "tool_calls" in last or "observation" in last
    return event.kind == "reasoning" or (event.kind == "tool_call" and "observation" in last)


def _metrics(usage: Usage) -> dict[str, Any]:
    read = (usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
    known = [tokens for tokens in read if tokens is not None]
    return {
        "total_prompt_tokens": sum(known) if known else None,  # ATIF counts the cached ones in
        "total_completion_tokens": usage.output_tokens,
        "total_cached_tokens": usage.cache_read_tokens,
        "total_cost_usd": usage.cost,
    }


_MARKS = {True: "pass", False: "FAIL", None: "NOT RUN"}
_MOST_LISTED = 20
_MOST_TESTS = 50
_WORST_FIRST = ("failed", "not_run", "skipped", "passed")


def attempts_of(
    store: Store,
    run: Run,
    task: str | None = None,
    arms: Sequence[str] = (),
    repeat: int | None = None,
) -> Iterator[tuple[Cell, StoredAttempt]]:
    """The run's attempts, with their evidence, one task in memory at a time."""
    tasks = list(run.plan.tasks) if task is None else [task]
    if task is not None and task not in run.plan.tasks:  # a scenario stands for its steps
        tasks = [name for name in run.plan.tasks if name.startswith(f"{task}/")] or tasks
    for noun, names, known in (("task", tasks, run.plan.tasks), ("arm", arms, run.plan.arms)):
        for name in names:
            if name not in known:
                hint = suggestion(name, known)
                raise FairtrialError(f"run '{run.name}' has no {noun} '{name}'; {hint}")
    found = False
    for name in tasks:
        for cell in store.cells(run, name, evidence=True):
            wanted = (not arms or cell.slot.arm in arms) and repeat in (None, cell.slot.repeat)
            if wanted and cell.attempt_id is not None:
                found = True
                yield cell, store.attempt(cell.attempt_id)
    if task is not None and not found:
        raise FairtrialError(f"run '{run.name}' has no such attempt at '{task}'")


def attempt_json(run: Run, cell: Cell, stored: StoredAttempt) -> dict[str, Any]:
    attempt, graded = stored.attempt, cell.graded
    return {
        **cell_json(cell, run.plan),
        "run": run.name,
        "made": stored.made,
        "prompt": attempt.prompt,
        "system": attempt.system,
        "response": attempt.reply,
        **({"turns": list(map(_turn_json, attempt.turns))} if attempt.turns else {}),
        "answer": graded.answer if graded else None,
        "files": {path: _file_json(file) for path, file in attempt.changes.items()},
        "modes": {path: mode for path, file in attempt.changes.items() if (mode := mode_of(file))},
        "other_changes": dict(attempt.traces.deeds),
        "ignored": list(attempt.traces.ignored),
        "unseen": list(attempt.traces.unseen),
        "not_kept": dict(attempt.not_kept or {}),
        **_image_json(attempt),
        "checks": [_evidence_json(grade) for grade in graded.grades] if graded else [],
        "usage": _usage_json(attempt.usage),
        "stderr": attempt.stderr,
        "signal": attempt.signal,
        "cut_off": attempt.cut_off,
        "transcript": asdict(attempt.shown_transcript) if attempt.shown_transcript else None,
        "stream": attempt.stream,
        "program_version": attempt.program_version,
    }


def _image_json(attempt: Attempt) -> dict[str, Any]:
    """Only for an attempt in an image that left more than the files of its working folder."""
    traces = attempt.traces
    changed = {**traces.layer, **attempt.changes}
    found = {
        "outside": {path: _file_json(file) for path, file in traces.outside.items()},
        "outside_modes": {p: mode for p, file in traces.outside.items() if (mode := mode_of(file))},
        "owners": {p: "{}:{}".format(*f.owner) for p, f in changed.items() if f and f.owner},
        "running": list(traces.running or ()),
    }
    return found if any(found.values()) else {}


def prediction(run: Run, cell: Cell, patch: str | None) -> dict[str, Any]:
    """A line of SWE-bench's predictions."""
    name = run.plan.tasks[cell.slot.task].name
    if name is None:
        raise FairtrialError(f"predictions are for tasks in repos, and '{cell.slot.task}' has none")
    if patch is None:
        raise FairtrialError(
            f"the store has lost the clone for '{cell.slot.task}'; `fairtrial regrade` restores it"
        )
    return {"instance_id": name, "model_name_or_path": cell.slot.arm, "model_patch": patch}


def _turn_json(turn: Attempt) -> dict[str, Any]:
    files = {path: _file_json(file) for path, file in turn.changes.items()}
    return {"prompt": turn.prompt, "response": turn.reply, "files": files, "seconds": turn.seconds}


def _usage_json(usage: Usage) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(usage).items() if name != "turns"}
    return fields | ({"turns": list(map(_usage_json, usage.turns))} if usage.turns else {})


def exchanges(attempt: Attempt) -> Iterator[tuple[str, str]]:
    """Titles and texts of what a conversation holds between its prompt and its last reply."""
    for number, (turn, following) in enumerate(pairwise(attempt.turns or ()), 1):
        yield f"Reply, turn {number}" + ", cut off" * turn.cut_off, turn.reply or "(empty)"
        yield f"Prompt, turn {number + 1}", following.prompt


def attempt_text(cell: Cell, stored: StoredAttempt) -> str:
    return printable("\n".join(_lines(cell, stored))) + "\n"


def _file_json(file: File | None) -> str | dict[str, str] | None:
    """Text as it is, None if deleted, else {"link": target} or {"base64": data}."""
    if file is None:
        return None
    if file.kind == "link":
        return {"link": file.text}
    if File.of(file.text).data == file.data:
        return file.text
    return {"base64": base64.b64encode(file.data).decode("ascii")}


def _evidence_json(grade: Grade) -> dict[str, Any]:
    tests = [asdict(test) for test in grade.finding.tests]
    return grade_json(grade) | {"output": grade.finding.output, "tests": tests}


def _lines(cell: Cell, stored: StoredAttempt) -> Iterator[str]:
    attempt, graded, (task, arm, repeat) = stored.attempt, cell.graded, cell.slot
    result = f"{graded.outcome.verdict} ({graded.outcome})" if graded else "not graded yet"
    yield f"{task}, arm {arm}, repeat {repeat}: {result}"
    if graded and graded.detail:
        yield graded.detail
    yield attempt_facts(cell, stored)
    yield from _section("Analysis", cell.analysis or "")
    yield from _section("System prompt", attempt.system)
    yield from _section("Prompt", attempt.prompt)
    for title, text in exchanges(attempt):
        yield from _section(title, text)
    if attempt.shown_transcript and (attempt.transcript or attempt.thinking):
        yield from _section("Transcript", transcript_text(attempt.shown_transcript))
    yield from _section("Reply" + ", cut off" * attempt.cut_off, attempt.reply or "(empty)")
    yield from _section("Patch", attempt.patch or "")
    yield from _section("Standard error", attempt.stderr)
    yield from _section("Not kept, as the changes were too large", _not_kept_text(stored))
    for path, file in attempt.changes.items():
        mode = mode_of(file)
        yield from _section(f"Changed: {path}{mode and f', mode {mode}'}", file_text(file))
    yield from _section("Other changes", traces_text(attempt.traces))
    texts = {attempt.reply, *(file.text for file in attempt.changes.values() if file)}
    if graded and graded.answer not in texts:
        yield from _section("Answer", graded.answer)
    for grade in graded.grades if graded else ():
        title = f"Check {grade.id}{'' if grade.required else ' (not required)'}"
        yield from _section(f"{title}: {_MARKS[grade.finding.passed]}", evidence_text(grade) or " ")


def mode_of(file: File | None) -> str:
    """In octal; empty for an ordinary file."""
    if file is None or file.mode is None:
        return "755" if file and file.kind == "executable" else ""
    return f"{file.mode:03o}"


def _in_a_word(file: File | None) -> str:
    if file is None:
        return "deleted"
    what = f"link to {file.text}" if file.kind == "link" else file.kind == "folder" and "folder"
    mode, owner = mode_of(file), file.owner and "owner {}:{}".format(*file.owner)
    return ", ".join(
        filter(None, [what or f"{len(file.data):,} bytes", mode and f"mode {mode}", owner])
    )


def traces_text(traces: Traces) -> str:
    """What the arm did to folders, git and the rest of an image, and what is known by name."""
    lines = [
        *(f"{line} (left running)" for line in traces.running or ()),
        *(f"{path} ({how})" for path, how in traces.deeds.items()),
        *(f"{shortened(path, 200)} (too deep or too large to keep)" for path in traces.unseen),
        *(f"{path} (ignored by git, and not kept)" for path in traces.ignored),
        *(f"{path} ({_in_a_word(file)})" for path, file in traces.outside.items()),
    ]
    more = len(lines) - _MOST_LISTED
    rest = [f"and {more:,} more, which `fairtrial export` lists"] if more > 0 else []
    return "\n".join([*lines[:_MOST_LISTED], *rest])


def _not_kept_text(stored: StoredAttempt) -> str:
    """A summary, then the largest files."""
    sizes = stored.attempt.not_kept or {}
    largest = sorted(sizes, key=lambda path: -sizes[path])[:_MOST_LISTED]
    lines = [f"  {path} ({sizes[path]:,} bytes)" for path in largest]
    if more := len(sizes) - len(largest):
        lines.append(f"  and {more:,} more, which `fairtrial export` lists")
    return "\n".join([stored.attempt.not_kept_in_words, *lines])


def attempt_facts(cell: Cell, stored: StoredAttempt) -> str:
    attempt, usage = stored.attempt, stored.attempt.usage
    facts = [f"attempt id {stored.id}", stored.made, f"{attempt.seconds:.1f} s"]
    facts += ["second try"] * cell.second_try
    if attempt.exit_code is not None:
        facts.append(f"exit {attempt.exit_code}")
    if attempt.signal:
        facts.append(attempt.signal)
    if attempt.changes:
        facts.append(f"{counted(len(attempt.changes), 'file')} changed")
    if (validated := validation_passed(cell)) is not None:
        before = " (as it did before the agent came)" * passed_before(cell)
        facts.append(f"validation {'passed' if validated else 'failed'}{before}")
    if attempt.program_version:
        facts.append(f"version {attempt.program_version}")
    if usage.model:
        facts.append(usage.model)
    if usage.input_tokens is not None or usage.output_tokens is not None:
        facts.append(f"{usage.input_tokens or 0:,} tokens in, {usage.output_tokens or 0:,} out")
    if usage.cost is not None:
        facts.append(dollars(usage.cost))
    if usage.stage:
        facts.append(f"stage {usage.stage}")
    return ", ".join(facts)


def _section(title: str, body: str) -> Iterator[str]:
    if body:
        yield f"\n--- {title} ".ljust(WIDTH + 1, "-")
        yield body.rstrip()


def file_text(file: File | None) -> str:
    if file is None:
        return "(deleted)"
    if file.kind == "link":
        return f"(a link to {file.text})"
    is_text = isinstance(_file_json(file), str)
    return (file.text or "(empty)") if is_text else f"({len(file.data):,} bytes, not text)"


def evidence_text(grade: Grade) -> str:
    finding = grade.finding
    lines = [statement_of(grade) and f"Statement: {grade.label}", finding.detail]
    lines += [f"tampering: {what}" for what in finding.tampering]
    return "\n".join(filter(None, [*lines, *_test_lines(finding.tests), finding.output]))


def _test_lines(tests: Sequence[TestResult]) -> Iterator[str]:
    """A repo may have thousands, which must not bury the few that did not pass."""
    shown = tests
    if len(tests) > _MOST_TESTS:
        kinds = {status: [t for t in tests if t.status == status] for status in _WORST_FIRST}
        counts = (
            f"{len(own):,} {status.replace('_', ' ')}" for status, own in kinds.items() if own
        )
        yield f"{len(tests):,} tests: {', '.join(counts)}"
        shown = [test for test in chain(*kinds.values()) if test.status != "passed"][:_MOST_TESTS]
    for test in shown:
        yield f"  {test.status:<8}{test.name}"
        yield textwrap.indent(test.detail, " " * 10)
    if more := len(tests) - len(shown):
        yield f"  `fairtrial export` lists the {more:,} that are not shown"
