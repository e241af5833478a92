"""What a report must show for a CI job to pass."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import get_args

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Notice
from fairtrial.core.text import some_of
from fairtrial.reporting import trigger_words
from fairtrial.reporting.coverage import MAX_UNCOUNTED, Coverage, sample_text
from fairtrial.reporting.label_words import MEND_THE_JUDGE, rate_below
from fairtrial.reporting.layout import counted, percent
from fairtrial.reporting.model import ArmSummary, Comparison, Report, SoundArm
from fairtrial.reporting.next_step import finishing, show_command
from fairtrial.reporting.requirements import (
    Requirement,
    blind_gates,
    on_trial,
    unmet_helps,
    unmet_no_harm,
)
from fairtrial.reporting.skill_table import mint_command

MAX_WRONG_TRIGGERS = 0.2


@dataclass(frozen=True, slots=True)
class Gates:
    """Whatever else is asked, the run must be finished and enough of each arm counted."""

    fail_under: float | None = None
    require: Requirement | Sequence[Requirement] = ()
    """All must hold."""
    max_uncounted: float = MAX_UNCOUNTED
    margin: float | None = None
    """In points. With `no-harm`, each lift's interval must also rule out a loss this large."""
    max_wrong_triggers: float | None = None
    """The share of wrong choices that `triggers` allows on each side. It implies that gate."""

    def __post_init__(self) -> None:
        for name in ("fail_under", "max_uncounted", "max_wrong_triggers"):
            rate = getattr(self, name)
            if rate is not None and not 0 <= rate <= 1:
                raise InputError(Problem(f"{name} is a share from 0 to 1, and not {rate!r}"))
        for wanted in self.requirements:
            if wanted not in get_args(Requirement):
                cause = f"require takes 'helps', 'no-harm' and 'triggers', not {wanted!r}"
                raise InputError(Problem(cause))
        if self.margin is not None and not 0 <= self.margin <= 100:
            raise InputError(
                Problem(f"margin is in points, from 0 to 100, and not {self.margin!r}")
            )
        if self.margin is not None and "no-harm" not in self.requirements:
            raise InputError(Problem("--margin needs --require no-harm"))

    @property
    def requirements(self) -> list[Requirement]:
        given = [self.require] if isinstance(self.require, str) else self.require
        implied: list[Requirement] = [] if self.max_wrong_triggers is None else ["triggers"]
        return list(dict.fromkeys([*given, *implied]))

    def with_warnings(self, report: Report) -> Report:
        """The report, with a warning where it is a sample, or too small for these gates to fail."""
        blind = blind_gates(report) if "no-harm" in self.requirements else ()
        found = [*blind, *_on_sample(report)]
        added = [notice for notice in found if notice not in report.warnings]
        return replace(report, warnings=[*added, *report.warnings])

    def failures(self, report: Report, where: str = "") -> list[str]:
        """Why the report does not pass, each with what to do. Lack of evidence is a failure.

        `where` is what a suggested command needs in order to find this suite and store.
        """
        if report.had_nothing_to_run:
            return list(self._skills_unmeasured(report))
        found = [
            *_unfinished(report, where),
            *self._skills_unmeasured(report),
            *self._flattered(report, where),
            *self._wrong_triggers(report),
            *self._unmet(report, report.arms, report.comparisons, where),
        ]
        if found or (sound := report.sound_tasks) is None:
            return found
        void = "that doing nothing passes or whose good answer fails"
        mend = f"`fairtrial audit{where}` says how to mend"
        if len(sound.left_out) == len(report.plan.tasks):
            return [f"every task is one {void}, so nothing was measured. {mend} them"]
        lead = f"without the {counted(len(sound.left_out), 'task')} {void}"
        return [
            f"{lead}, {failure}. {mend} those tasks"
            for failure in self._unmet(report, sound.arms, sound.comparisons, where)
        ]

    def _skills_unmeasured(self, report: Report) -> Iterator[str]:
        """A skill without evals fails a gate if it has changed, or if nothing else was run."""
        if untested := [
            name
            for name, skill in report.skills.items()
            if skill.verdict == "untested" and (skill.change or report.had_nothing_to_run)
            if not (skill.triggers and self.requirements == ["triggers"])
        ]:
            yield (
                f"nothing tests {some_of(untested, 8)}, which is no pass. Write evals, or draft"
                f" them with `{mint_command(report)}`"
            )
        for name, skill in report.skills.items():
            short = [(a, m) for a, m in skill.measured.items() if not m.within(self.max_uncounted)]
            if short and skill.tasks < len(report.plan.tasks):
                yield (
                    f"--max-uncounted {self.max_uncounted * 100:g}%: skill '{name}',"
                    f" '{short[0][0]}' {short[0][1].shortfall}"
                )

    def _wrong_triggers(self, report: Report) -> Iterator[str]:
        if "triggers" not in self.requirements:
            return
        most = MAX_WRONG_TRIGGERS if self.max_wrong_triggers is None else self.max_wrong_triggers
        arms = [name for name in on_trial(report.plan) if not report.plan.arms[name].since]
        for why in trigger_words.unmet(report, arms, most, self.max_uncounted):
            yield f"--require triggers (at most {most * 100:g}% wrong): {why}"

    def _flattered(self, report: Report, where: str) -> Iterator[str]:
        """A gate reads first tries, or enough rounds of --filter failed would pass any arm."""
        if not (retried := {cell.slot.arm for cell in report.cells if cell.second_try}):
            return
        advice = f"`fairtrial run{where}` without --filter gives the first tries"
        for wanted in self.requirements:
            yield f"--require {wanted}: second tries of failures bias the comparison. {advice}"
        if self.fail_under is None:
            return
        scopes = [(), report.sound_tasks.left_out] if report.sound_tasks else [()]
        for name in (name for name in on_trial(report.plan) or report.arms if name in retried):
            rate = min(_first_try_rate(report, name, set(left_out)) for left_out in scopes)
            if rate < self.fail_under - 1e-9:
                yield (
                    f"--fail-under {self.fail_under * 100:g}%: '{name}' gets {percent(rate)}"
                    f" correct at the first try, and second tries do not count. {advice}"
                )

    def _unmet(
        self,
        report: Report,
        arms: Mapping[str, ArmSummary | SoundArm],
        comparisons: Sequence[Comparison],
        where: str,
    ) -> Iterator[str]:
        for name, arm in arms.items():
            if not arm.measured.within(self.max_uncounted):
                yield (
                    f"--max-uncounted {self.max_uncounted * 100:g}%: '{name}'"
                    f" {arm.measured.shortfall}. {_count_more(report, name, arm.measured, where)}"
                )
        if self.fail_under is not None:
            for name in on_trial(report.plan) or arms:
                rate = arms[name].correct_rate
                if rate is not None and rate < self.fail_under - 1e-9:
                    yield (
                        f"--fail-under {self.fail_under * 100:g}%: '{name}' gets {percent(rate)}"
                        f" correct. {_see_failures(report, name, (), where)}"
                    )
                elif lower := rate_below(report, name, arms[name], self.fail_under - 1e-9):
                    yield (
                        f"--fail-under {self.fail_under * 100:g}%: '{name}' is judged"
                        f" {percent(rate)} correct, but gets {lower}. {MEND_THE_JUDGE}"
                    )
        for wanted in (each for each in self.requirements if each != "triggers"):
            for unmet in (
                unmet_helps(report, comparisons)
                if wanted == "helps"
                else unmet_no_harm(report, comparisons, self.margin)
            ):
                pair = unmet.pair
                first = unmet.tasks or (pair.worse if pair else ())
                advice = f". {_see_failures(report, pair.arm, first, where)}" if pair else ""
                yield f"--require {wanted}: {unmet.why}{advice}"


def _on_sample(report: Report) -> Iterator[Notice]:
    if sample := sample_text(report.plan):
        message = f"the gates read only {sample}, so a pass does not stand for the others"
        yield Notice("gate_on_sample", message)


def _first_try_rate(report: Report, arm: str, left_out: set[str]) -> float:
    """Only a cell that was not correct gets a second try, however that one ends."""
    tries = defaultdict(list)
    for cell in report.cells:
        counts = cell.second_try or cell.verdict is not Verdict.EXCLUDED
        if cell.slot.arm == arm and counts and cell.slot.task not in left_out:
            tries[cell.slot.task].append(cell.verdict is Verdict.CORRECT and not cell.second_try)
    return fmean(map(fmean, tries.values())) if tries else 0.0


def _unfinished(report: Report, where: str) -> Iterator[str]:
    run = report.run
    if any(notice.code == "other_suite" for notice in report.warnings):
        yield f"this suite has no run, and '{run.name}' is another's. Run `fairtrial run{where}`"
    elif run.status != "complete":
        wait = "If it is still going, wait for it; otherwise finish"
        advice = f"{wait if run.status == 'running' else 'Finish'} it"
        command = finishing(report, where).command
        yield f"run '{run.name}' has not finished. {advice} with `{command}`"


def _count_more(report: Report, arm: str, measured: Coverage, where: str) -> str:
    if measured.excluded >= max(measured.missing, 1) or (
        measured.excluded and report.run.status != "complete"
    ):
        cell = next(c for c in report.cells if c.slot.arm == arm and c.verdict is Verdict.EXCLUDED)
        return f"See why with `{show_command(report, cell, where)}`, mend that and run again"
    if report.plan.arms[arm].kind == "replay" and report.run.status == "complete":
        return "Give its replay file a line for each task, or choose the tasks with --task"
    return f"`{finishing(report, where).command}` does the rest"


def _see_failures(report: Report, arm: str, first: Sequence[str], where: str) -> str:
    """Those on the `first` tasks are the most telling. A holdout's are not to be looked at."""
    telling = set(first)
    failures = [
        cell
        for cell in report.cells
        if cell.slot.arm == arm
        and cell.verdict not in (Verdict.CORRECT, Verdict.EXCLUDED)
        and report.plan.tasks[cell.slot.task].split != "holdout"
    ]
    if not failures:
        return "Add dev tasks that tell the arms apart, and improve the arm on those"
    cell = min(failures, key=lambda cell: cell.slot.task not in telling)
    return f"See what it gets wrong with `{show_command(report, cell, where)}`"
