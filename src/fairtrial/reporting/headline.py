"""A run's answer in a sentence and how far to trust it, for every format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairtrial.core.run import Plan
from fairtrial.core.text import some_of
from fairtrial.reporting import claims, label_words, skill_table, slice_words, trigger_words
from fairtrial.reporting.across_runs import harm_since
from fairtrial.reporting.claims import Claim
from fairtrial.reporting.coverage import sample_text
from fairtrial.reporting.layout import counted, percent, span
from fairtrial.reporting.model import ArmSummary, Comparison, Report, SoundArm, SoundTasks

Tone = Literal["good", "bad", "undecided", "neutral"]
Level = Literal["ok", "caution", "problem"]

_TONES: dict[str, Tone] = {"helps": "good", "hurts": "bad", "undecided": "undecided"}
_WIDE = 0.3
"""A rate's interval that spans more says little."""


@dataclass(frozen=True, slots=True)
class TrustItem:
    topic: str
    level: Level
    text: str
    covers: str | None = None
    """The code of the warning that it repeats."""


@dataclass(frozen=True, slots=True)
class Headline:
    sentence: str
    tone: Tone
    trust: Sequence[TrustItem]


def headline(report: Report) -> Headline:
    sentence, tone = _answer(report)
    if harm := harm_since(report):
        sentence, tone = f"{harm} In this run, {sentence}", "bad"
    if report.graded_anything:
        too_few = _too_few(report)
        if report.run.status != "complete":
            sentence = f"So far, {sentence}" + f" But {too_few}." * bool(too_few)
        elif too_few:
            sentence = f"Too little was measured to trust: {too_few}. On those, {sentence}"
        elif report.proof.faulty:
            sentence = f"By checks that have faults, {sentence}"
        if sound := report.sound_tasks:
            sentence += f" {_without_void(report, sound)}"
        if too_few or (tone == "good" and not _holds_on_sound_tasks(report)):
            tone = "undecided"
    if against := list(label_words.contradictions(report)):
        told, harmful = max(against, key=lambda each: each[1])
        more = f" They contradict {counted(len(against) - 1, 'more figure')}." * (len(against) > 1)
        sentence = f"{told}{more} As judged: {sentence}"
        still_bad = tone == "bad" and len(against) < len(report.comparisons)
        tone = "bad" if harmful or still_bad else "undecided"
    if sample := sample_text(report.plan):
        sentence = f"This is {sample}. {sentence}"
    if report.had_nothing_to_run:
        return Headline(sentence, tone, [])
    topics = (
        _progress,
        _counted,
        _interval,
        _repeats,
        _audit,
        _exclusions,
        _holdout,
        _images,
        _sandbox,
        _judge,
        _labels,
    )
    return Headline(sentence, tone, [item for topic in topics if (item := topic(report))])


def rate_text(arm: ArmSummary | SoundArm) -> str:
    """A rate never stands alone when too little of the plan is behind it."""
    rate, measured = percent(arm.correct_rate), arm.measured
    if measured.enough or not measured.counted:
        return rate
    return f"{rate} ({measured.counted:,} of {measured.planned:,} counted)"


def _answer(report: Report) -> tuple[str, Tone]:
    if triggers := trigger_words.headline(report):
        return triggers, "neutral"
    if report.had_nothing_to_run or (report.skills and report.comparisons):
        standings = skill_table.by_standing(report)
        sentence, tone = skill_table.sentence(report), _TONES.get(next(iter(standings), ""))
        if report.comparisons and "hurts" not in standings and _lifts(report)[1] == "bad":
            return f"{sentence} Over all tasks, {_lifts(report)[0]}", "bad"
        return sentence, tone or "neutral"
    if not report.graded_anything:
        return "No attempt could be graded, so there is no score.", "bad"
    return _lifts(report) if report.comparisons else (_rates(report), "neutral")


def _too_few(report: Report) -> str:
    """Of the arm that lacks the most; empty if every arm has enough."""
    short = {name: arm.measured for name, arm in report.arms.items() if not arm.measured.enough}
    if not short:
        return ""
    worst = max(short, key=lambda name: short[name].uncounted)
    others = f", and {counted(len(short) - 1, 'other arm')} too few" * (len(short) > 1)
    return f"{worst} {short[worst].shortfall}{others}"


def _without_void(report: Report, sound: SoundTasks) -> str:
    """The leading arm's figures again."""
    if len(sound.left_out) == len(report.plan.tasks):
        return "On every task, doing nothing passes or the good answer fails."
    first = _lead(report).pair if report.comparisons else None
    lead = first.arm if first else _best(report)
    arm = sound.arms[lead]
    tasks = counted(len(sound.left_out), "task")
    without = f"Without the {tasks} that doing nothing passes or whose good answer fails, {lead}"
    if arm.correct_rate is None:
        return f"{without} has no counted attempt."
    rate = f"gets {percent(arm.correct_rate)} correct"
    if not arm.measured.enough:
        rate += f" in {arm.measured}"
    if first and (claim := _on_sound_tasks(first, sound, report.plan)):
        return f"{without} {rate} and {claims.statement(claim)}."
    return f"{without} {rate} (95% interval {span(arm.interval)})."


def _on_sound_tasks(pair: Comparison, sound: SoundTasks, plan: Plan) -> Claim | None:
    same = (p for p in sound.comparisons if (p.arm, p.baseline) == (pair.arm, pair.baseline))
    return next((claims.leading(each, plan) for each in same), None)


def _holds_on_sound_tasks(report: Report) -> bool:
    if report.sound_tasks is None:
        return True
    lead = _lead(report)
    sound = _on_sound_tasks(lead.pair, report.sound_tasks, report.plan)
    return sound is not None and sound.verdict == lead.verdict


def _by_verdict(report: Report) -> list[list[Claim]]:
    leads = [claims.leading(pair, report.plan) for pair in report.comparisons]
    ranked = sorted(leads, key=lambda claim: -claim.answer.lift)
    return [[claim for claim in ranked if claim.verdict == verdict] for verdict in claims.VERBS]


def _lead(report: Report) -> Claim:
    """Under `--since` the question is the edit, and its harm comes first."""
    helps, hurts, undecided = _by_verdict(report)
    worst_first, arms = hurts[::-1], report.plan.arms
    edits = [c for c in (*worst_first, *helps, *undecided) if arms[c.pair.baseline].since]
    return (edits or helps or worst_first or undecided)[0]


def _best(report: Report) -> str:
    rates = {n: arm.correct_rate for n, arm in report.arms.items() if arm.correct_rate is not None}
    return max(rates, key=rates.__getitem__)


def _lifts(report: Report) -> tuple[str, Tone]:
    """The clearest result in full, the other arms by verdict, then what those would hide."""
    plan, pairs = report.plan, report.comparisons
    helps, hurts, undecided = _by_verdict(report)
    lead = _lead(report)
    clauses = [f"{lead.pair.arm} {claims.statement(lead)}"]
    for found, one, many in (
        (helps, "helps", "help"),
        (hurts, "hurts", "hurt"),
        (undecided, "is undecided", "are undecided"),
    ):
        if others := [_name(claim.pair, pairs) for claim in found if claim.pair is not lead.pair]:
            verb = one if len(others) == 1 else many
            where = " on these tasks" * (plan.scope == "these-tasks")
            clauses.append(f"{some_of(others, 3)} {verb}{where}{' too' * (lead in found)}")
    sentences = [f"{'; '.join(clauses)}."]
    if fallen := _fallen_slices(pairs):
        sentences = [fallen, f"Over all tasks, {sentences[0]}"]
    alone, name = len(pairs) == 1, _name(lead.pair, pairs)
    if alone or lead.in_other_scope.verdict != lead.verdict:
        sentences.append(claims.other_scope(lead, None if alone else name))
    sentences.append(claims.other_metric(lead, plan, "it" if alone else name))
    harms = [harm for pair in pairs if (harm := claims.unspoken_harm(pair, plan))]
    if others := [
        f"{_name(harm.pair, pairs)} {claims.harm_words(harm, plan)}"
        for harm in harms
        if harm.pair is not lead.pair
    ]:
        sentences.append(f"Also, {some_of(others, 3)}.")
    tone = _TONES[lead.verdict]
    if hurts or harms:
        tone = "neutral" if lead.verdict == "helps" else "bad"
    if slice_words.falls(lead.pair) or (fallen and tone != "good"):
        tone = "bad"
    elif fallen:
        tone = "neutral"
    return " ".join(filter(None, sentences)), tone


def _fallen_slices(pairs: Sequence[Comparison]) -> str:
    """It comes first, as a rise of the whole would hide it."""
    found = [f"{_name(p, pairs)} {words}" for p in pairs if (words := slice_words.harm(p))]
    more = f"; so do {counted(len(found) - 3, 'more comparison')}" * (len(found) > 4)
    return f"{'; '.join(found[:3] if more else found)}{more}." if found else ""


def _name(pair: Comparison, pairs: Sequence[Comparison]) -> str:
    """With its rival, if it has several."""
    several = sum(other.arm == pair.arm for other in pairs) > 1
    return f"{pair.arm} against {pair.baseline}" if several else pair.arm


def _rates(report: Report) -> str:
    scored = {name: arm for name, arm in report.arms.items() if arm.correct_rate is not None}
    name = _best(report)
    arm = scored[name]
    sentence = (
        f"{name} gets {percent(arm.correct_rate)} correct on {counted(arm.tasks, 'task')}"
        f" (95% interval {span(arm.interval)})"
    )
    if len(scored) == 1:
        return f"{sentence}."
    tied = sum(other.correct_rate == arm.correct_rate for other in scored.values()) > 1
    return f"{sentence}, the {'joint ' * tied}highest rate of {len(scored):,} arms."


def _progress(report: Report) -> TrustItem | None:
    run, missing = report.run, sum(arm.measured.missing for arm in report.arms.values())
    lacking = f"{counted(missing, 'planned cell')} without an attempt"
    if run.status != "complete":
        reason = f" ({run.stop_reason})" if run.stop_reason else ""
        return TrustItem("Run", "problem", f"{run.status.capitalize()}{reason}; {lacking}.")
    return TrustItem("Run", "caution", f"{lacking}.") if missing else None


def _counted(report: Report) -> TrustItem | None:
    too_few = _too_few(report)
    return TrustItem("Counted", "problem", f"{too_few}.") if too_few else None


def _interval(report: Report) -> TrustItem | None:
    if pairs := report.comparisons:
        leads = [claims.leading(pair, report.plan) for pair in pairs]
        undecided = sum(claim.verdict == "undecided" for claim in leads)
        where = " on these tasks" * (report.plan.scope == "these-tasks")
        if len(pairs) > 1:
            text = f"{len(pairs) - undecided} of {len(pairs)} lifts are clear of chance{where}."
        else:
            meaning = "the lift could be chance" if undecided else "clear of zero"
            text = f"{leads[0].span} points{where}: {meaning}."
        return TrustItem("Interval", "caution" if undecided else "ok", text)
    widths = [arm.interval[1] - arm.interval[0] for arm in report.arms.values() if arm.interval]
    if not widths:
        return None
    text = f"{'Up to ' * (len(widths) > 1)}{max(widths) * 100:.0f} points wide"
    if max(widths) > _WIDE:
        return TrustItem("Interval", "caution", f"{text}: too few independent tasks to be precise.")
    return TrustItem("Interval", "ok", f"{text}.")


def _repeats(report: Report) -> TrustItem | None:
    text = " ".join(claims.repeat_caveats(report))
    return TrustItem("Repeats", "caution", text) if text else None


def _audit(report: Report) -> TrustItem | None:
    checked = sum(not task.only_trigger for task in report.plan.tasks.values())
    if report.plan.tasks and not checked:
        return None
    proof, tasks = report.proof, counted(checked, "task")
    if proof.faulty:
        text = f"Faulty on {proof.faulty:,} of {tasks}: {some_of(proof.faulty_tasks, 3)}."
        return TrustItem("Checks", "problem", text)
    if proof.unproven:
        text = f"Unproven on {proof.unproven:,} of {tasks}: not shown to tell good from bad."
        return TrustItem("Checks", "caution", text)
    if spared := list(proof.not_attacked):
        text = (
            f"Not fully attacked on {len(spared):,} of {tasks} ({some_of(spared, 3)}):"
            " `fairtrial audit` names the cheats and mutants that it cannot try."
        )
        return TrustItem("Checks", "caution", text)
    return TrustItem("Checks", "ok", f"Proven against known answers on {tasks}.")


def _exclusions(report: Report) -> TrustItem:
    arms = report.arms.values()
    excluded, attempts = sum(arm.excluded for arm in arms), sum(arm.attempts for arm in arms)
    if not excluded:
        return TrustItem("Exclusions", "ok", "None: every attempt counts.")
    text = f"{excluded:,} of {counted(attempts, 'attempt')} left out, through no fault of the arm."
    return TrustItem(
        "Exclusions", "caution" if report.enough_counted(*report.arms) else "problem", text
    )


def _holdout(report: Report) -> TrustItem | None:
    held = sum(task.split == "holdout" for task in report.plan.tasks.values())
    if seen := next((w for w in report.warnings if w.code == "holdout_seen"), None):
        return TrustItem("Holdout", "problem", f"{seen.message}.", seen.code)
    if not held:
        return None
    return TrustItem("Holdout", "ok", f"{counted(held, 'task')}, unseen before this report.")


def _images(report: Report) -> TrustItem | None:
    told = next((w for w in report.warnings if w.code == "images_swapped"), None)
    return TrustItem("Images", "caution", f"T{told.message[1:]}.", told.code) if told else None


def _sandbox(report: Report) -> TrustItem:
    if report.run.sandbox == "none":
        text = "None: arms and answers could reach the checks and your files."
        return TrustItem("Sandbox", "problem", text, "no_sandbox")
    if weaker := next((w for w in report.warnings if w.code == "weaker_sandbox"), None):
        text = f"{weaker.message[0].upper()}{weaker.message[1:]}."
        return TrustItem("Sandbox", "caution", text, weaker.code)
    return TrustItem("Sandbox", "ok", f"Confined by {report.run.sandbox}.")


def _judge(report: Report) -> TrustItem | None:
    judge = report.judge
    if judge is None or (judge.labels and not judge.rulings.asked):
        return None
    if not judge.rulings.asked:
        return TrustItem("Judge", "caution", "Not measured, so its scores are unproven.")
    return TrustItem("Judge", "caution" if judge.unproven_tasks else "ok", f"It {judge.rulings}.")


def _labels(report: Report) -> TrustItem | None:
    if not (labels := label_words.labels_of(report)):
        return None
    text = label_words.agreement(labels)
    if any(label_words.contradictions(report)):
        return TrustItem("Labels", "problem", text)
    enough = all(arm.corrected for arm in report.arms.values())
    return TrustItem("Labels", "ok" if enough and labels.agreement == 1 else "caution", text)
