"""The commands that race a skill family and assemble its winners."""

import json
import os
from pathlib import Path
from typing import Annotated

from typer import Option

from fairtrial.cli.lab import opened_lab
from fairtrial.cli.options import Format, Jobs, ReportFormat, SandboxName, StorePath, SuitePath
from fairtrial.cli.output import say

FamilyArm = Annotated[
    str | None,
    Option("--arm", metavar="ARM", help="The arm that gets each variant. [default: the family's]"),
]
Seed = Annotated[
    str | None,
    Option("--spawn", metavar="SEED", help="Have the writer add a new variant of this one."),
]
Out = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="A new folder. [default: composite beside SUITE]"),
]


def compete(
    suite: SuitePath = None,
    store: StorePath = None,
    arm: FamilyArm = None,
    seed: Seed = None,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Race a family's variants and the raw model in each dimension."""
    from fairtrial import api
    from fairtrial.skills import compete as racing
    from fairtrial.skills import spawn
    from fairtrial.skills.family_formats import competition_json, competition_text

    loaded = api.load(suite, store=store)
    family = racing.family_of(loaded)
    with opened_lab(loaded, store, arm or family.arm, jobs, sandbox) as lab:
        family = spawn.with_spawned(lab, family)
        new = spawn.spawn(lab, family, seed) if seed else None
        if new:
            say(f"The writer's new variant is in {new.source}")
            family = spawn.joined_by(family, new)
        found = racing.compete(lab, family)
        if new:
            spawn.remember(lab, new)
        result = competition_json(found)
        lab.store.add_standing(loaded.name, "compete", result)
    print(json.dumps(result, indent=2) if form is ReportFormat.JSON else competition_text(found))


def assemble(
    suite: SuitePath = None,
    store: StorePath = None,
    arm: FamilyArm = None,
    out: Out = None,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Make one skill of a family's winners, and measure it on the holdout."""
    from fairtrial import api
    from fairtrial.skills import assemble as assembling
    from fairtrial.skills.compete import family_of
    from fairtrial.skills.family_formats import assembly_json, assembly_text
    from fairtrial.skills.spawn import with_spawned

    loaded = api.load(suite, store=store)
    family = family_of(loaded)
    folder = Path(os.path.abspath(out or _unused(loaded.path.parent / assembling.COMPOSITE)))
    with opened_lab(loaded, store, arm or family.arm, jobs, sandbox) as lab:
        found = assembling.assemble(lab, with_spawned(lab, family), folder)
        result = assembly_json(found)
        lab.store.add_standing(loaded.name, "assemble", result)
    print(json.dumps(result, indent=2) if form is ReportFormat.JSON else assembly_text(found))


def _unused(wanted: Path) -> Path:
    folder, number = wanted, 1
    while os.path.lexists(folder):
        number += 1
        folder = wanted.with_name(f"{wanted.name}-{number}")
    return folder
