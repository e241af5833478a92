"""The one command that a report tells its reader to run next."""

import shlex
from dataclasses import dataclass

from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Plan, Slot
from fairtrial.reporting import claims, label_words, skill_table, slice_words
from fairtrial.reporting.across_runs import harm_since
from fairtrial.reporting.evidence import withheld
from fairtrial.reporting.layout import counted
from fairtrial.reporting.model import Report
from fairtrial.reporting.slices import worse_where_it_fell
from fairtrial.reporting.ways_on import addition, own_way

BROWSE = "browse the attempts"


@dataclass(frozen=True, slots=True)
class NextStep:
    advice: str
    """Completes "Next, ..."."""
    command: str
    slot: Slot | None = None
    """The attempt that the command shows, which a page can link to."""


def next_step(report: Report, where: str = "") -> NextStep:
    """`where` is what the command needs in order to find this suite and store."""
    if report.had_nothing_to_run:
        if command := skill_table.mint_command(report):
            return NextStep("draft evals", command)
        return NextStep("see what a run of every skill takes", f"fairtrial run{where} --dry-run")
    return (
        _mend_the_run(report, where)
        or _mend_the_judge(report, where)
        or _run_the_rest(report, where)
        or _add_evidence(report, where)
        or _see_why(report, where)
        or _nothing_failed(report, where)
    )


def _mend_the_run(report: Report, where: str) -> NextStep | None:
    """Until these are dealt with, the figures are not worth acting on."""
    if faulty := report.proof.faulty:
        advice = f"mend the checks of {counted(faulty, 'faulty task')}; this says what is wrong"
        return NextStep(advice, f"fairtrial audit{where}")
    if excluded := [cell for cell in report.cells if cell.verdict is Verdict.EXCLUDED]:
        advice = f"see why {counted(len(excluded), 'attempt')} did not count"
        return NextStep(advice, show_command(report, excluded[0], where), excluded[0].slot)
    if report.run.status in ("stopped", "interrupted"):
        return finishing(report, where)
    return None


def _mend_the_judge(report: Report, where: str) -> NextStep | None:
    if not any(label_words.contradictions(report)):
        return None
    advice = "mend the statements that the judge gets wrong, then grade again"
    return NextStep(advice, f"fairtrial regrade{where}")


def finishing(report: Report, where: str) -> NextStep:
    """How to get the cells that a run lacks, and to pay for no others."""
    run, codes = report.run, {notice.code for notice in report.plan.notices}
    if run.regrade_of and run.status != "complete" and "unfinished_source" not in codes:
        source = shlex.quote(run.regrade_of)
        return NextStep("finish grading", f"fairtrial regrade{where} --run {source}")
    options = _question(report.plan) + " --proven" * ("void_left_out" in codes)
    if design := report.plan.sequential:
        options += " --until decided"
    if sample := report.plan.sample:
        options += f" --sample {sample.size}"
    if (seeded := design or sample) and seeded.seed:
        options += f" --seed {seeded.seed}"
    return NextStep("go on from here; finished attempts are kept", f"fairtrial run{where}{options}")


def _run_the_rest(report: Report, where: str) -> NextStep | None:
    """Unless no answer was right: then the suite needs a look before more is spent."""
    if not report.plan.sample or not any(arm.correct_rate for arm in report.arms.values()):
        return None
    advice = "run every task; the sample's attempts are reused"
    return NextStep(advice, f"fairtrial run{where}{_question(report.plan)}")


def _add_evidence(report: Report, where: str) -> NextStep | None:
    plan = report.plan
    leads = [claims.leading(pair, plan) for pair in report.comparisons]
    fallen = any(map(slice_words.falls, report.comparisons))
    if fallen or harm_since(report) or any(lead.verdict != "undecided" for lead in leads):
        return None
    needs = [
        (way, lead.pair.arm)
        for lead in leads
        if abs(lead.answer.lift) > 1e-9 and (way := own_way(lead.pair, plan))
    ]
    if not needs:
        return None
    way, arm = min(needs, key=lambda need: need[0].attempts)
    advice = f"add about {addition(way)} to decide on {arm}, and run again"
    return NextStep(advice, f"fairtrial run{where}{_question(plan)}")


def _question(plan: Plan) -> str:
    """The options with which a later run asks what this one did."""
    rev = next((arm.since for arm in plan.arms.values() if arm.since), None)
    options = f" --since {shlex.quote(rev)}" if rev else ""
    options += "".join(f" --skill {shlex.quote(glob)}" for glob in plan.only_skills)
    options += "".join(f" --task {shlex.quote(glob)}" for glob in plan.only_tasks)
    options += f" --scope {plan.scope}" * (plan.scope != "like-these")
    return options + f" --metric {plan.metric}" * (plan.metric != "correct")


def _see_why(report: Report, where: str) -> NextStep | None:
    """The arm under test comes first, and of its failures those that the baseline gets right."""
    plan = report.plan
    worse = {
        (task, pair.arm)
        for pair in report.comparisons
        for task in worse_where_it_fell(pair, plan) or pair.worse
    }
    failures = [
        cell
        for cell in report.cells
        if cell.verdict is not Verdict.CORRECT and not withheld(cell, plan)
    ]
    if not failures:
        return None
    first = min(failures, key=lambda c: (plan.arms[c.slot.arm].baseline, c.slot[:2] not in worse))
    return NextStep("see why", show_command(report, first, where), first.slot)


def _nothing_failed(report: Report, where: str) -> NextStep:
    if report.proof.unproven:
        return NextStep("test that the checks can fail", f"fairtrial audit{where}")
    return NextStep(BROWSE, f"fairtrial report{where} --output report.html")


def show_command(report: Report, cell: Cell, where: str) -> str:
    choice = f" --arm {shlex.quote(cell.slot.arm)}" if len(report.arms) > 1 else ""
    return f"fairtrial show {shlex.quote(cell.slot.task)}{where}{choice}"
