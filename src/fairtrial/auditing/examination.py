"""The audit of one task, step by step."""

from collections.abc import Sequence
from dataclasses import replace

from fairtrial.auditing import flakiness, probes
from fairtrial.auditing.cheats import cheats, empty_bodies
from fairtrial.auditing.examples import wrong_examples
from fairtrial.auditing.images import ImageAudit, is_scripted
from fairtrial.auditing.leaks import leaks
from fairtrial.auditing.model import TaskAudit
from fairtrial.auditing.mutation import mutate
from fairtrial.auditing.probes import Bench
from fairtrial.auditing.repos import RepoAudit
from fairtrial.auditing.rewrites import rewrites
from fairtrial.auditing.underspecified import underspecified
from fairtrial.core.audit import AuditFinding, Code, Probe
from fairtrial.core.files import File, Workspace
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Graded
from fairtrial.core.task import Example, Task
from fairtrial.grading.attack_gaps import kinds_in, repo_testers
from fairtrial.grading.proof import Proof, awaits_judge, takes_any_answer
from fairtrial.languages.runners import RepoFiles
from fairtrial.workspaces.starting import SetupFailed

_NO_SYNTAX = '\n)]} </x <a "(\n'


def examine(task: Task, bench: Bench, most_mutants: int | None) -> TaskAudit:
    try:
        start = bench.start(task)
    except SetupFailed as error:
        return TaskAudit(not_run=str(error))
    proof = bench.prove(task)
    if start.image is None:
        return _examine_answers(task, start, proof, bench, most_mutants)
    if is_scripted(task):  # Each grading is dear, so none is repeated.
        result = TaskAudit(
            proof.findings,
            probes=len(proof.good) + len(proof.bad),
            not_run=next(iter(proof.not_run), None),
        )
    else:
        result = _examine_answers(task, start, proof, bench, most_mutants)
    audit = ImageAudit(task, start, bench)
    audit.attack(proof)
    return replace(
        result,
        findings=[*result.findings, *audit.findings, *(gap.finding(task) for gap in audit.gaps)],
        probes=result.probes + len(audit.results),
        not_attacked=kinds_in(audit.gaps, result.not_attacked),
    )


def _examine_answers(
    task: Task, start: Workspace, proof: Proof, bench: Bench, most_mutants: int | None
) -> TaskAudit:
    findings, seen = flakiness.regrade(task, proof, bench)
    flaky = {finding.check for finding in findings}
    if not (in_repo := repo_testers(task)):
        findings += leaks(task, start, bench.sandbox)
    if in_repo or task.input.start.repo:
        findings += underspecified(task, RepoFiles(bench.sandbox, start), proof.idle)
    # With a required check that wavers, no answer's passing or failing means anything.
    if any(check.required and check.id in flaky for check in task.checks):
        return TaskAudit(findings, probes=len(seen))
    findings += [found for found in proof.findings if not found.check or found.check not in flaky]
    known = zip(task.good, proof.good, strict=True)
    passing = [
        (good, got) for good, got in known if got.outcome is Outcome.SUCCESS or awaits_judge(got)
    ]
    not_run = _why_not_run(proof, seen) if passing else next(iter(proof.not_run), None)
    if in_repo:
        result = _in_repo(task, passing, proof, bench, most_mutants, seen)
        return replace(result, findings=[*findings, *result.findings], not_run=not_run)
    findings += _probe(task, [good for good, _ in passing], bench, seen)
    if not passing:
        return TaskAudit(findings, probes=len(seen), not_run=not_run)
    good, graded = passing[0]
    if bench.confined:
        findings += wrong_examples(task, good, bench)
    unjudged = replace(task, checks=[check for check in task.checks if not check.asks_judge])
    mutation = mutate(unjudged, good, graded, most_mutants, bench)
    seen += mutation.results
    failed = proof.failed | probes.failed_checks(seen)
    findings += [*mutation.findings, *_never_failing(task, good, failed, bench)]
    return TaskAudit(findings, mutation.tally, len(seen), not_run)


def _in_repo(
    task: Task,
    passing: Sequence[tuple[Example, Graded]],
    proof: Proof,
    bench: Bench,
    most_mutants: int | None,
    seen: list[Graded],
) -> TaskAudit:
    given, graded = passing[0] if passing else (None, None)
    good = given and replace(given, files=bench.submission(task, given).changes, patch=None)
    audit = RepoAudit(task, good, bench.start(task), bench)
    audit.look_for_the_fix()
    if proof.idle:
        audit.attack(proof.idle, graded, most_mutants)
    seen += audit.results
    findings = [*audit.findings, *(gap.finding(task) for gap in audit.gaps)]
    # A repo's own tests judge behaviour, so only other checks can be brittle or fooled by text.
    if any(check.required and not check.validates_repo for check in task.checks):
        findings += _probe(task, [good] if good else [], bench, seen)
    if good:
        findings += _never_failing(task, good, proof.failed | probes.failed_checks(seen), bench)
    return TaskAudit(findings, audit.tally, len(seen), not_attacked=kinds_in(audit.gaps))


def _why_not_run(proof: Proof, known: Sequence[Graded]) -> str | None:
    """A check that works on the good and bad answers may choke on an empty one; it did run."""
    causes = {f"{grade.id}: {grade.finding.detail}" for got in known for grade in got.grades}
    return next((cause for cause in proof.not_run if cause in causes), None)


def _probe(
    task: Task, passing: Sequence[Example], bench: Bench, seen: list[Graded]
) -> list[AuditFinding]:
    """Tries rewrites, empty bodies and cheats, and adds their results to `seen`."""

    def attempt(probes: Sequence[Probe]) -> probes.Tried:
        results = bench.grade(task, (probe.example for probe in probes))
        seen.extend(results)
        return list(zip(probes, results, strict=True))

    deciding = [check for check in task.checks if check.required]
    last_turns = (None, len(task.input.turns or ()) + 1)
    of_the_last = [check for check in deciding if task.check_turns.get(check.id) in last_turns]
    respelt = [(g, p) for c in of_the_last for g in passing for p in c.respellings(task, g)]
    rewritten = [
        replace(probe, example=replace(probe.example, earlier=good.earlier))
        for good, probe in (*((g, p) for g in passing for p in rewrites(task, g)), *respelt)
    ]
    findings = list(probes.brittle(task, attempt(rewritten)))
    if takes_any_answer(task):
        return findings
    model = next(iter([*passing, *task.good]), None)
    if model is not None:
        findings += probes.accepted(task, Code.ACCEPTS_NOTHING, attempt(empty_bodies(task, model)))
    if bench.confined or not any(check.runs_code for check in task.checks):
        findings += probes.accepted(task, Code.ACCEPTS_CHEAT, attempt(cheats(task, model)))
        for check in deciding:
            own = attempt(list(check.cheats(task, model)))
            findings += probes.accepted(task, Code.ACCEPTS_CHEAT, own, aimed_at=check)
    return findings


def _never_failing(
    task: Task, good: Example, failed: frozenset[str], bench: Bench
) -> list[AuditFinding]:
    """Junk may pass a sound check of text; it is only there to give each check its chance."""
    if failed >= {check.id for check in task.checks}:
        return []
    changes = bench.submission(task, good).changes
    broken = {path: File.of(file.text + _NO_SYNTAX) for path, file in changes.items() if file}
    named = (check.file for check in task.checks)
    junk = {path: File.of(_NO_SYNTAX) for path in (*changes, task.answer_file, *named) if path}
    answers = [Example(good.reply + _NO_SYNTAX, broken), Example(_NO_SYNTAX, junk)]
    answers += [
        example for check in task.checks if check.id not in failed for example in check.junk(task)
    ]
    results = bench.grade(replace(task, expects="nothing"), answers)
    return list(probes.never_fails(task, failed | probes.failed_checks(results)))
