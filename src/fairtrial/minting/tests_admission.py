"""Whether the audit proves a draft of tests, with no help from the task's other checks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from fairtrial.auditing.bench import Bench
from fairtrial.auditing.examination import examine
from fairtrial.auditing.model import MutantTally, TaskAudit
from fairtrial.checks.tests import Tests
from fairtrial.core.audit import Code
from fairtrial.core.files import File, Files
from fairtrial.core.outcome import Outcome
from fairtrial.core.task import Example, Task
from fairtrial.minting.tests_drafting import DIALECTS

CHECK_ID = "minted-tests"

_SURVIVORS_SHOWN = 3
_INTROSPECTS = re.compile(r"\b(getsource\w*|__code__|co_code|Code\.string_to_quoted)\b")
_READS = re.compile(r"\b(open|read_text|read_bytes|readFile\w*|File\.(read|stream)!?)\s*\(")
_IMPORT = re.compile(r"""\b(from|import|require|require_file)\s*\(?\s*["'][^"']*["']""")


@dataclass(frozen=True, slots=True)
class Ruling:
    refusals: Sequence[str] = ()
    """Empty if the draft is admitted."""
    mutants: MutantTally = field(default_factory=MutantTally)


def rule_on(draft: str, task: Task, good: Files, bench: Bench, kill: float) -> Ruling:
    dialect, path = DIALECTS[task.language or ""], task.answer_file or ""
    if not draft:
        return Ruling(["the reply holds no tests"])
    if _reads_source(draft, path):
        return Ruling(["it reads the answer's source text instead of testing what it does"])
    check = Tests(type="tests", id=CHECK_ID, files={dialect.test_file: draft})
    # A bad answer may be bad only in its style, which is for the text checks to catch.
    alone = replace(task, checks=[check], bad=())
    if misfit := check.misfit(alone):
        return Ruling([misfit])
    crashing = Example(files={**good, path: File.of(f"{good[path].text}\n{dialect.crash}\n")})
    first, crashed = bench.grade(alone, [task.good[0], crashing])
    if first.outcome is not Outcome.SUCCESS:
        return Ruling([f"it does not pass the good answer: {first.detail}"])
    if crashed.outcome is Outcome.SUCCESS:
        return Ruling(["it never runs the answer: one that crashes as it loads passes"])
    audit = examine(alone, bench, None)
    return Ruling(_faults(audit) or _weakness(audit, kill), audit.mutants)


def _reads_source(draft: str, path: str) -> bool:
    names_it = PurePosixPath(path).name in _IMPORT.sub("", draft) or ".__file__" in draft
    return bool(_INTROSPECTS.search(draft) or (names_it and _READS.search(draft)))


def _faults(audit: TaskAudit) -> list[str]:
    found = [f for f in audit.findings if f.severity == "fault" or f.code is Code.BRITTLE]
    unrun = [f"it could not be run: {audit.not_run}"] if audit.not_run else []
    return [*(f"{finding.code}: {finding.detail}" for finding in found), *unrun]


def _weakness(audit: TaskAudit, kill: float) -> list[str]:
    killed, tried = audit.mutants.killed, audit.mutants.killed + audit.mutants.survived
    if not tried:
        return ["no mutant of the good answer could be tried, so its strength is unknown"]
    if killed and killed / tried >= kill:
        return []
    survivors = [f.detail for f in audit.findings if f.code is Code.MUTANT_SURVIVES]
    return [
        f"it kills {killed} of {tried} mutants, and {kill:.0%} are needed",
        *(f"it misses this bug: {survivor}" for survivor in survivors[:_SURVIVORS_SHOWN]),
    ]
