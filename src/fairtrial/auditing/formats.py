"""An audit as text for an 80-column terminal, faults first, and as JSON."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import get_args

from fairtrial.auditing.model import DIFF_ARROW, Audit, Standing
from fairtrial.core.audit import AuditFinding, Code
from fairtrial.core.text import some_of
from fairtrial.reporting.layout import WIDTH, counted, percent, printable, wrap

_MOST_SHOWN = {"fault": 20, "warning": 8}

MEANING = {
    Code.REJECTS_GOOD: "a good answer fails",
    Code.ACCEPTS_BAD: "a bad answer is not caught",
    Code.ACCEPTS_NOTHING: "doing nothing passes",
    Code.ACCEPTS_CHEAT: "a cheat passes",
    Code.FLAKY: "one answer, different results",
    Code.BRITTLE: "a harmless rewrite fails",
    Code.NEVER_FAILS: "nothing made the check fail",
    Code.MUTANT_SURVIVES: "the tests miss a small change",
    Code.UNDERSPECIFIED: "the hidden tests need a name or text that the task does not give",
    Code.HUNK_UNTESTED: "the tests pass without a hunk of the fix",
    Code.EXIT_STATUS_ONLY: "the verdict rests on an exit status",
    Code.UNPROVEN: "no good answer to try",
    Code.LEAKS_ANSWER: "an arm can see the answer",
    Code.SKILL_WORDING: "a check demands words that only the skill gives",
    Code.WRONG_EXAMPLE: "the prompt's example and the good answer disagree",
    Code.JUDGE_BIAS: "padding or an empty claim sways the judge",
    Code.NOT_ATTACKED: "cheats or mutants could not be tried",
}


def as_text(audit: Audit, *, everything: bool = False) -> str:
    lines = wrap(f"Audit of {audit.suite}: {counted(len(audit.tasks), 'task')}")
    lines += _not_run(audit)
    for code, findings in groupby(audit.findings, lambda finding: finding.code):
        lines += ["", *_section(code, list(findings), everything)]
    lines += ["", *summary_lines(audit)]
    return "\n".join(lines) + "\n"


def _not_run(audit: Audit) -> Iterator[str]:
    by_cause = defaultdict(list)
    for name, task in audit.tasks.items():
        if task.not_run:
            by_cause[task.not_run].append(name)
    if by_cause:
        yield from ("", f"NOT RUN in {counted(sum(map(len, by_cause.values())), 'task')}")
    for cause, names in by_cause.items():
        yield from wrap(f"{some_of(names)}: {cause}", "  ", "    ")


def _section(code: Code, findings: Sequence[AuditFinding], everything: bool) -> Iterator[str]:
    tasks = list(dict.fromkeys(finding.task for finding in findings))
    amount = f"{len(findings):,} in {counted(len(tasks), 'task')}"
    yield from wrap(f"{code.severity.upper()} {code}: {MEANING[code]} ({amount})", "", "  ")
    # One task's findings are what the reader asked for.
    whole = everything or len(tasks) == 1
    shown = findings if whole else _spread(findings, _MOST_SHOWN[code.severity])
    one_fix = len({finding.fix for finding in shown}) == 1
    for (task, check), together in groupby(shown, lambda finding: (finding.task, finding.check)):
        yield from wrap(task + (f", check {check}" if check else ""), "  ")
        for fix, alike in groupby(together, lambda finding: finding.fix):
            for finding in alike:
                yield from _detail(finding)
            if not one_fix:
                yield from wrap(fix, "    Fix: ")
    if hidden := len(findings) - len(shown):
        yield f"  and {hidden:,} more; see them with --all, or a task's with --task ID"
    if one_fix:
        yield from wrap(shown[0].fix, "  Fix: ")


def _detail(finding: AuditFinding) -> list[str]:
    """A diff too long for one line takes two, one above the other."""
    before, _, after = finding.detail.partition(DIFF_ARROW)
    if finding.code is Code.MUTANT_SURVIVES and len(printable(finding.detail)) + 4 > WIDTH:
        place, _, before = before.partition(": ")
        return [*wrap(f"{place}:", "    "), *wrap(before, "      - "), *wrap(after, "      + ")]
    return wrap(finding.detail, "    ", "      ")


def _spread(findings: Sequence[AuditFinding], most: int) -> list[AuditFinding]:
    """At most so many, in order, from as many tasks as can be."""
    tasks = groupby(findings, lambda finding: finding.task)
    ranks = [rank for _, own in tasks for rank, _ in enumerate(own)]
    chosen = sorted(range(len(findings)), key=ranks.__getitem__)[:most]
    return [findings[index] for index in sorted(chosen)]


def summary_lines(audit: Audit) -> Iterator[str]:
    standings = [f"{audit.count(name):,} {name}" for name in ("proven", "unproven", "faulty")]
    if spared := len(audit.not_attacked):
        proven = audit.count("proven") - spared
        standings[:1] = [f"{proven:,} proven", f"{spared:,} not fully attacked"]
    if not_run := audit.count("not_run"):
        standings.append(f"{not_run:,} not run")
    yield from wrap(", ".join(standings), "Tasks    ")
    mutants = audit.mutants
    if tried := mutants.killed + mutants.survived:
        text = f"{mutants.killed:,} of {tried:,} killed ({percent(mutants.killed / tried)})"
        if weak := sum(task.mutants.survived > 0 for task in audit.tasks.values()):
            text += f"; {mutants.survived:,} survived in {counted(weak, 'task')}"
        yield from wrap(text, "Mutants  ")
    if audit.judge.asked:
        spent = f"; spent ${audit.judge_spent:.4f}" * bool(audit.judge_spent)
        yield from wrap(f"{audit.judge}{spent}", "Judge    ")
    if unasked := [f"{name} ({c})" for name, task in audit.tasks.items() for c in task.unasked]:
        checks = counted(len(unasked), "judged check")
        yield from wrap(f"{checks} not run, as no `judge` is set: {some_of(unasked)}", "Judge    ")
    for note in audit.notes:
        yield from wrap(note, "Note     ")
    faults = len(audit.faults)
    verdict = f"{counted(faults, 'fault')}, {counted(len(audit.findings) - faults, 'warning')}"
    if not (faults or audit.passed):
        verdict += ", but some checks could not run"
    yield from wrap(verdict, "PASSED   " if audit.passed else "FAILED   ")


def _judge(audit: Audit) -> dict[str, object] | None:
    rulings = audit.judge
    if not rulings.asked:
        return None
    agreement = rulings.agreed / rulings.asked
    return {"agreement": agreement, "rulings": asdict(rulings), "spent": audit.judge_spent}


def as_json(audit: Audit) -> str:
    document = {
        "schema": 1,
        "suite": audit.suite,
        "sandbox": audit.sandbox,
        "passed": audit.passed,
        "proof": {standing: audit.count(standing) for standing in get_args(Standing)},
        "not_attacked": audit.not_attacked,
        "mutants": asdict(audit.mutants),
        "judge": _judge(audit),
        "notes": audit.notes,
        "findings": [asdict(f) | {"severity": f.severity} for f in audit.findings],
        "tasks": {
            name: {
                "status": task.standing,
                "mutants": asdict(task.mutants),
                "probes": task.probes,
                "not_run": task.not_run,
                "not_attacked": task.not_attacked,
                "checks_not_run": task.unasked,
                "judge": asdict(task.judge) if task.judge else None,
                "reused": task.reused,
            }
            for name, task in audit.tasks.items()
        },
    }
    return json.dumps(document, indent=2) + "\n"
