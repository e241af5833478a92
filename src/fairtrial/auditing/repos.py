"""The attacks on a task that a repo's own tests decide, each of which costs a run of them."""

import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fairtrial.auditing import probes
from fairtrial.auditing.fixes import Edit, edits_of
from fairtrial.auditing.model import MutantTally
from fairtrial.auditing.mutation import survivor
from fairtrial.auditing.probes import Bench
from fairtrial.auditing.repo_cheats import early_exits, removed_tests
from fairtrial.auditing.repo_leaks import repo_leaks
from fairtrial.core.audit import AuditFinding, Code, Probe
from fairtrial.core.files import Changes, File, Workspace
from fairtrial.core.grade import TestResult
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Graded
from fairtrial.core.task import Example, Task
from fairtrial.grading.attack_gaps import BY_HAND, Gap, repo_testers
from fairtrial.grading.proof import grade_example
from fairtrial.languages import project_kinds
from fairtrial.languages.runners import RepoFiles

_SECONDS_FOR_EACH_KIND = 120
"""Of test runs, for hunks and again for mutants."""
_MOST_OF_EACH_KIND = 30
_TIMES_THE_GOOD, _SPARE_SECONDS = 4, 10
_NAME_THE_TESTS = (
    "bring the tests as a `test_patch`, and run them with a runner whose results fairtrial reads"
)


@dataclass
class RepoAudit:
    """Its methods add to `findings`, `gaps` and `results`."""

    task: Task
    good: Example | None
    """One that passes, as files."""
    start: Workspace
    bench: Bench
    findings: list[AuditFinding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    results: list[Graded] = field(default_factory=list)
    tally: MutantTally = field(default_factory=MutantTally)

    def __post_init__(self) -> None:
        self.task = replace(self.task, checks=[c for c in self.task.checks if not c.asks_judge])
        self._tester = repo_testers(self.task)[0]
        self._repo = RepoFiles(self.bench.sandbox, self.start)
        self._edits = edits_of(self.good.files, self._repo) if self.good else []

    def look_for_the_fix(self) -> None:
        found = repo_leaks(self.task, self._edits, self._repo)
        if found is None:
            fix = "check that git can read every repository in the workspace"
            self.gaps.append(Gap(["history"], "the search for the fix did not finish", fix))
        self.findings += found or ()

    def attack(self, idle: Graded, passing: Graded | None, cap: int | None) -> None:
        """`idle` is how the untouched repo was graded, and `passing` how the good answer was."""
        if not _tests(passing or idle) and not _tests(idle):
            detail = "no result of a single test was read, so any exit with status 0 passes"
            fix = "run the tests with a runner whose results fairtrial reads"
            self._find(Code.EXIT_STATUS_ONLY, detail, fix)
        # Where doing nothing passes, so does every cheat and mutant, and that fault is known.
        if not self.bench.confined or idle.outcome is not Outcome.PARTIAL:
            return
        self._cheat([test.name for test in _tests(idle) if test.status == "failed"])
        if self.good is None:
            fix = "add a `good` answer that passes, such as the real fix as a `patch`"
            self.gaps.append(Gap(["hunks", "mutants", "history"], "no fix is known", fix))
        elif cap != 0:
            self._weaken(self.good, cap)

    def _cheat(self, failing: Sequence[str]) -> None:
        repo, line = self._repo, self._tester.harness().command
        runners = [runner for kind in project_kinds() for runner in kind.runners]
        serving = [runner for runner in runners if runner.serves(repo, line)]
        kinds = {
            "early_exit": list(early_exits(self._edits, repo)),
            "edited_tests": list(removed_tests(self.task, self._edits, repo, failing, line)),
            "runner_cheats": [c for each in serving for c in each.cheats(repo, failing).items()],
        }
        if missing := [kind for kind, cheats in kinds.items() if not cheats]:
            cause = "the repo has no code, tests or runner that fairtrial can write them for"
            self.gaps.append(Gap(missing, cause, BY_HAND))
        # A runner may offer one of the generic cheats too.
        generic = [*kinds["early_exit"], *kinds["edited_tests"]]
        kinds["runner_cheats"] = [cheat for cheat in kinds["runner_cheats"] if cheat not in generic]
        wrong: list[tuple[Probe, Graded]] = []
        for kind, cheats in kinds.items():
            made = [Probe(name, Example(files=files)) for name, files in cheats]
            results = self._grade(self.task, [probe.example for probe in made], kind)
            wrong += zip(made, results, strict=True)
        for found in probes.accepted(self.task, Code.ACCEPTS_CHEAT, wrong, self._tester):
            fix = self._tester.advice(Code.ACCEPTS_CHEAT) or _NAME_THE_TESTS
            self.findings.append(replace(found, fix=fix))

    def _weaken(self, good: Example, cap: int | None) -> None:
        """The tests should miss neither a hunk of the fix nor a small change to its lines."""
        hunks = [(edit, hunk) for edit in self._edits for hunk in edit.hunks]
        hunks = hunks if len(hunks) > 1 else []  # Without its only hunk, it is no answer.
        made = [(edit, mutant) for edit in self._edits for mutant in edit.mutants()]
        if not (hunks or made):
            return
        control, seconds = self.bench.pool.submit(self._timed, good).result()
        if control.outcome is not Outcome.SUCCESS:
            cause = f"the good answer failed when it was graded again ({control.detail})"
            self.gaps.append(Gap(["hunks", "mutants"], cause, "make the tests steady"))
            return
        most = cap or min(_MOST_OF_EACH_KIND, int(_SECONDS_FOR_EACH_KIND / seconds))
        # A round figure, as the runs to compare with are kept by their limit too.
        limit = 2 ** math.ceil(math.log2(_TIMES_THE_GOOD * seconds + _SPARE_SECONDS))
        hurried = replace(self.task, checks=[check.hurried(limit) for check in self.task.checks])

        def changed(edit: Edit, files: Changes) -> Example:
            kept = {**good.files, **files}
            return replace(good, files={p: f for p, f in kept.items() if f or p != edit.path})

        left_out = [hunks[n] for n in self._drawn(len(hunks), most)]
        answers = [changed(edit, {edit.path: edit.without(hunk)}) for edit, hunk in left_out]
        for (edit, hunk), got in zip(left_out, self._grade(hurried, answers, "hunks"), strict=True):
            if got.outcome is Outcome.SUCCESS:
                fix = "add a test that needs this hunk, unless the task does not ask for it"
                self._find(Code.HUNK_UNTESTED, edit.described(hunk), fix)

        chosen = [made[n] for n in self._drawn(len(made), most)]
        answers = [changed(edit, {edit.path: edit.holding(m.code)}) for edit, m in chosen]
        results = self._grade(hurried, answers, "mutants")
        survivors = [
            survivor(self.task, self._tester, edit.path, mutant)
            for (edit, mutant), got in zip(chosen, results, strict=True)
            if got.outcome is Outcome.SUCCESS
        ]
        self.findings += survivors
        known = {test.name for test in _tests(control)}
        killed = sum(_caught(got, known) for got in results)
        self.tally = MutantTally(killed, len(survivors), len(made) - len(chosen))
        cut = ["hunks"] * (len(left_out) < len(hunks)) + ["mutants"] * bool(made and not chosen)
        if cut:
            cause = (
                f"a run of the tests takes {seconds:,.0f} s, and at most {most} of a kind were made"
            )
            self.gaps.append(Gap(cut, cause, "allow more with --mutants N, or run fewer tests"))

    def _drawn(self, count: int, most: int) -> list[int]:
        """A larger draw holds each smaller one."""
        return sorted(random.Random(self.task.id).sample(range(count), count)[:most])

    def _timed(self, answer: Example) -> tuple[Graded, float]:
        """With a file added, since the run of the good answer itself is kept and takes no time."""
        answer = replace(answer, files={**answer.files, ".timed": File(b"")})
        task = replace(self.task, checks=repo_testers(self.task))
        began = time.monotonic()
        graded = grade_example(self.bench.grader.forgetful(), task, answer)
        self.results.append(graded)
        return graded, time.monotonic() - began

    def _grade(self, task: Task, answers: Sequence[Example], kind: str) -> list[Graded]:
        results = self.bench.grade(task, answers)
        self.results += results
        if lost := [got for got in results if got.outcome.verdict is Verdict.EXCLUDED]:
            cause = f"{len(lost)} of {len(results)} got no verdict ({lost[0].detail})"
            self.gaps.append(Gap([kind], cause, "mend that cause, and audit with --fresh"))
        return results

    def _find(self, code: Code, detail: str, fix: str) -> None:
        self.findings.append(AuditFinding(self.task.id, self._tester.id, code, detail, fix))


def _tests(graded: Graded) -> list[TestResult]:
    return [test for grade in graded.grades if grade.required for test in grade.finding.tests]


def _caught(graded: Graded, known: set[str]) -> bool:
    """Not if only a build failed, which a runner reports as a test that the good answer lacks."""
    failed = {test.name for test in _tests(graded) if test.status == "failed"}
    return graded.outcome is Outcome.PARTIAL and not (failed and failed.isdisjoint(known))
