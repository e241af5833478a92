"""A comparison's four answers in words. Each says what it is a claim about."""

from collections.abc import Iterator
from dataclasses import dataclass

from fairtrial.core.run import Metric, Plan, Scope
from fairtrial.reporting import slice_words
from fairtrial.reporting.layout import counted, points
from fairtrial.reporting.model import Comparison, Lift, Report
from fairtrial.reporting.ways_on import no_real_difference

VERBS = {"helps": "helps", "hurts": "hurts", "undecided": "is not shown to help or hurt"}
_BY: dict[Metric, str] = {"correct": "by correct rate", "score": "by score"}
_NOTABLE = 0.1
"""An undecided fall in the other metric is told if it is this much worse than the leading lift."""


@dataclass(frozen=True, slots=True)
class Claim:
    """One of the four answers."""

    pair: Comparison
    scope: Scope
    metric: Metric

    @property
    def answer(self) -> Lift:
        return self.pair.answer(self.scope, self.metric)

    @property
    def verdict(self) -> str:
        return self.answer.verdict

    @property
    def verb(self) -> str:
        return (
            "makes no real difference" if no_real_difference(self.answer) else VERBS[self.verdict]
        )

    @property
    def where(self) -> str:
        if self.scope == "like-these":
            return "in general"
        return "on this task" if self.pair.tasks == 1 else f"on these {self.pair.tasks:,} tasks"

    @property
    def label(self) -> str:
        """For a row of a table."""
        return f"{'score ' * (self.metric == 'score')}{self.where}"

    @property
    def span(self) -> str:
        return " to ".join(map(points, self.answer.interval))

    @property
    def figures(self) -> str:
        return f"{points(self.answer.lift)} points (95% interval {self.span})"

    @property
    def in_other_scope(self) -> "Claim":
        scope: Scope = "like-these" if self.scope == "these-tasks" else "these-tasks"
        return Claim(self.pair, scope, self.metric)

    @property
    def by_other_metric(self) -> "Claim":
        return Claim(self.pair, self.scope, "correct" if self.metric == "score" else "score")


def leading(pair: Comparison, plan: Plan) -> Claim:
    return Claim(pair, plan.scope, plan.metric)


def shown_claims(pair: Comparison, plan: Plan) -> list[Claim]:
    """The leading one first. Without partial credit, the other metric would only repeat it."""
    lead = leading(pair, plan)
    own = [lead, lead.in_other_scope]
    others = [claim.by_other_metric for claim in own]
    same = all(ours.answer == theirs.answer for ours, theirs in zip(own, others, strict=True))
    return own if same else own + others


def verdict_shown(claim: Claim, report: Report) -> str:
    pair = claim.pair
    return report.qualified(claim.verdict, *_arms(pair))


def _arms(pair: Comparison) -> tuple[str, str]:
    return pair.arm, pair.baseline


def short(claim: Claim, report: Report) -> str:
    """The verdict alone. A bare one is about the correct rate in general."""
    where = f" {claim.where}" * (claim.scope == "these-tasks")
    if claim.verdict != "hurts" and (fallen := slice_words.falls(claim.pair)):
        where += f", but hurts on {slice_words.names(fallen)}"
    return report.qualified(f"{claim.verdict}{_by_score(claim)}{where}", *_arms(claim.pair))


def _by_score(claim: Claim) -> str:
    return " by score" * (claim.metric == "score")


def in_words(pair: Comparison, report: Report) -> str:
    """Both scopes by the leading metric, to follow the arm's name."""
    lead = leading(pair, report.plan)
    these, general = (Claim(pair, scope, lead.metric) for scope in ("these-tasks", "like-these"))
    here = f"{_finding(these)}{_by_score(these)} {these.where}"
    if _finding(these) == _finding(general):
        words = f"{here} and in general"
    elif _finding(general) == "undecided" != these.verdict:
        words = f"{here}; {_too_few_tasks(these)}"
    else:
        words = f"{here}; {_finding(general)} in general"
    if fallen := slice_words.falls(pair):
        words += f"; hurts on {slice_words.names(fallen)}"
    return report.qualified(words, *_arms(pair))


def _finding(claim: Claim) -> str:
    return "no real difference" if no_real_difference(claim.answer) else claim.verdict


def _too_few_tasks(these: Claim, subject: str = "it") -> str:
    independent = "independent " * (these.pair.groups < these.pair.tasks)
    return f"too few {independent}tasks to say that {subject} {these.verdict} in general"


def statement(claim: Claim, against: str | None = None) -> str:
    """The verdict and its figures, to follow the arm's name."""
    pair, verb = claim.pair, claim.verb + _by_score(claim)
    lift = f"{points(claim.answer.lift)} points against {against or pair.baseline}"
    if claim.scope == "these-tasks":
        return f"{verb} {claim.where}: {lift} (95% interval {claim.span})"
    where = f" {claim.where}" * (claim.in_other_scope.verb != claim.verb)
    return f"{verb}{where}: {lift} on {counted(pair.tasks, 'task')} (95% interval {claim.span})"


def other_scope(lead: Claim, name: str | None) -> str:
    """The answer to the other question, to follow `statement`. Among several, give a `name`."""
    other = lead.in_other_scope
    if other.verb == lead.verb:
        if lead.scope == "like-these" and _finding(lead) == "undecided":
            return "It is undecided both on these tasks and in general."
        if lead.scope == "like-these" or no_real_difference(lead.answer):
            return "That verdict holds both on these tasks and in general."
        if lead.verdict == "undecided":
            return "Nor is that shown in general."
    said = f"{name or 'It'} {other.verb}{_by_score(other)} {other.where}"
    if _finding(other) == "undecided" and other.scope == "like-these":
        if no_real_difference(lead.answer):
            return "There are too few tasks to say that in general."
        return f"There are {_too_few_tasks(lead, name or 'it')}."
    said += f"{' too' * (other.verb == lead.verb)}: {other.figures}"
    if _finding(lead) == "undecided" != other.verdict and lead.scope == "like-these":
        said += f"; {_too_few_tasks(other)}"
    return f"{said}."


def other_metric(lead: Claim, plan: Plan, subject: str) -> str:
    """A sentence on what the leading metric would hide, if anything."""
    claims = shown_claims(lead.pair, plan)
    own, others = claims[:2], claims[2:]
    news = [c for c, same in zip(others, own, strict=False) if c.verdict != same.verdict]
    if decided := [claim for claim in news if claim.verdict != "undecided"]:
        told = min(decided, key=lambda claim: claim.verdict != "hurts")
        return (
            f"{_BY[told.metric].capitalize()}, {subject} {told.verdict} {told.where}"
            f": {told.figures}."
        )
    undecided = others and all(claim.verdict == "undecided" for claim in others)
    if undecided and others[0].answer.lift <= min(0, lead.answer.lift) - _NOTABLE:
        fall = others[0]
        by = _BY[fall.metric].capitalize()
        return f"{by}, {subject} is {fall.figures}, a fall that could still be chance."
    return ""


def unspoken_harm(pair: Comparison, plan: Plan) -> Claim | None:
    """An answer of `hurts` where the leading one is something else."""
    if leading(pair, plan).verdict == "hurts":
        return None
    return next((claim for claim in shown_claims(pair, plan) if claim.verdict == "hurts"), None)


def harm_words(claim: Claim, plan: Plan) -> str:
    by = f" {_BY[claim.metric]}" * (claim.metric != plan.metric or claim.metric == "score")
    return f"hurts{by} {claim.where}"


def repeat_caveats(report: Report) -> Iterator[str]:
    """Where repeats are not the fresh tries that an answer on these tasks takes them for."""
    compared = dict.fromkeys(arm for pair in report.comparisons for arm in _arms(pair))
    if same := [name for name in compared if report.arms[name].identical_repeats]:
        yield (
            f"Every repeat of {_listed(same)} gave the same answer to its task. A lift on these"
            " tasks is a fact about those answers, which a small change of wording could undo."
        )
    replays = [n for n in compared if report.plan.arms[n].kind == "replay" and n not in same]
    if replays := [name for name in replays if len(report.arms[name].pass_all) > 1]:
        yield (
            f"The answer on these tasks takes each replayed line of {_listed(replays)} for an"
            " independent try."
        )


def _listed(arms: list[str]) -> str:
    return " and ".join(arms) if len(arms) < 3 else counted(len(arms), "arm")
