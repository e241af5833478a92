"""A competition and an assembly, as JSON values and as text."""

from fairtrial import stats
from fairtrial.reporting.layout import (
    counted,
    dollars,
    fitted_table,
    percent,
    points,
    span,
    wrap,
)
from fairtrial.skills.assemble import COMPOSITE, Assembly, Composite
from fairtrial.skills.claims import on_new_tasks
from fairtrial.skills.compete import Competition, Heat
from fairtrial.skills.lab import Measurement
from fairtrial.suite.family import RAW
from fairtrial.suite.reading import shown

_VERDICTS = {"helps": "it helps", "hurts": "it hurts", "undecided": "that could be noise"}


def competition_json(competition: Competition) -> dict[str, object]:
    return {
        "arm": competition.arm,
        "scope": competition.claim.scope,
        "metric": competition.claim.metric,
        "dimensions": {heat.dimension: _heat_json(heat) for heat in competition.heats},
        "skipped": competition.skipped,
        "notes": list(competition.notes),
    }


def assembly_json(assembly: Assembly) -> dict[str, object]:
    found = competition_json(assembly.competition)
    composite = assembly.composite
    if composite is None:
        return {**found, "skill": None, "fitness": None, "holdout": None}
    holdout = composite.holdout
    return {
        **found,
        "skill": str(composite.folder),
        "method": "merged" if composite.merged else "joined",
        "fitness": holdout.rate(COMPOSITE).value,
        "holdout": {
            "run": holdout.run.number,
            **{name: _score(holdout.rate(name), holdout, name) for name in (RAW, COMPOSITE)},
            **composite.effect.record(held_out=True),
        },
        "notes": [*assembly.competition.notes, *_notes(composite)],
    }


def competition_text(competition: Competition) -> str:
    blocks = [_heat_text(heat) for heat in competition.heats]
    blocks += [wrap(f"{name}: not raced, as {why}") for name, why in competition.skipped.items()]
    claim = competition.claim.sentence
    if competition.claim.scope == "these-tasks":
        claim += " The intervals in the tables are for tasks like these, and decide nothing."
    blocks += [wrap(note) for note in (claim, *competition.notes)]
    return "\n\n".join("\n".join(block) for block in blocks)


def assembly_text(assembly: Assembly) -> str:
    lines = [competition_text(assembly.competition), ""]
    composite = assembly.composite
    if composite is None:
        nothing = "The raw model won every dimension, so there is nothing to assemble."
        return "\n".join([*lines, nothing, "The holdout was not opened."])
    holdout = composite.holdout
    effect, lift = composite.effect, composite.effect.lift
    verdict = _VERDICTS[effect.verdict]
    if not effect.enough_counted:
        verdict = "too few attempts counted for a verdict"
    elif effect.verdict != "undecided":
        verdict += f" {holdout.claim.where}"
    how = "merged by the writer" if composite.merged else "joined by section"
    heats = assembly.competition.heats
    winners = ", ".join(dict.fromkeys(heat.winner.name for heat in heats if heat.winner))
    lines += [*wrap(f"Wrote {shown(composite.folder)} from {winners}, {how}."), ""]
    lines += wrap(
        f"On {counted(effect.tasks, 'holdout task')} the composite's lift over raw is"
        f" {points(lift.value)} points ({points(lift.low)} to {points(lift.high)}): {verdict}."
    )
    if holdout.claim.scope == "these-tasks":
        lines += wrap(on_new_tasks(effect))
    lines += _table({name: holdout.rate(name) for name in (COMPOSITE, RAW)}, holdout)
    return "\n".join([*lines, *(line for note in _notes(composite) for line in ["", *wrap(note)])])


def _notes(composite: Composite) -> list[str]:
    return [*composite.notes, *(notice.message for notice in composite.holdout.warnings)]


def _score(rate: stats.Estimate, measured: Measurement, name: str) -> dict[str, object]:
    return {"rate": rate.value, "interval": [rate.low, rate.high], "cost": measured.cost(name)}


def _heat_json(heat: Heat) -> dict[str, object]:
    race = heat.race
    return {
        "winner": race.winner,
        "decided": race.decided,
        "decided_jointly": heat.decided_jointly,
        "tasks": race.tasks,
        "run": heat.measured.run.number,
        "scores": {name: _score(rate, heat.measured, name) for name, rate in race.rates.items()},
        "leads": {n: {"lift": e.value, "interval": [e.low, e.high]} for n, e in race.leads.items()},
    }


def _heat_text(heat: Heat) -> list[str]:
    race = heat.race
    rival, lead = min(race.leads.items(), key=lambda item: item[1].low)
    margin = f"{points(lead.value)} points over {rival}, {points(lead.low)} to {points(lead.high)}"
    start = f"{heat.dimension}, {counted(race.tasks, 'task')}: {race.winner}"
    if not race.decided:
        place = "leads" if min(e.value for e in race.leads.values()) > 1e-9 else "takes a tie"
        verdict = f"{start} {place}, but that could be noise ({margin})."
    else:
        doubt = "" if heat.decided_jointly else " Among this many dimensions, it may yet be luck."
        verdict = f"{start} wins {heat.measured.claim.where} ({margin}).{doubt}"
    ranked = dict(sorted(race.rates.items(), key=lambda item: -item[1].value))
    return [*wrap(verdict), *_table(ranked, heat.measured)]


def _table(rates: dict[str, stats.Estimate], measured: Measurement) -> list[str]:
    rows = [
        [name, percent(rate.value), span((rate.low, rate.high)), dollars(measured.cost(name))]
        for name, rate in rates.items()
    ]
    return fitted_table([["", measured.claim.metric, "95% interval", "cost"], *rows], indent="  ")
