"""The command that has the writer edit a skill, and keeps the edit only if it is a gain."""

from pathlib import Path
from typing import Annotated

from typer import Option

from fairtrial.cli.lab import OneArm, opened_lab
from fairtrial.cli.options import Format, Jobs, ReportFormat, SandboxName, StorePath, SuitePath

Out = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="The new skill's folder. [default: NAME-improved/NAME]"),
]
Budget = Annotated[
    int | None,
    Option("--budget", min=1, metavar="N", help="Attempts in all. [default: about 6 edits' worth]"),
]


def improve(
    suite: SuitePath = None,
    store: StorePath = None,
    arm: OneArm = None,
    out: Out = None,
    budget: Budget = None,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Have the writer edit a SKILL.md from its failures; keep a gain that survives noise."""
    from fairtrial.skills import improve as improving
    from fairtrial.skills.improve_format import as_json, as_text

    with opened_lab(suite, store, arm, jobs, sandbox) as lab:
        found = improving.improve(lab, out=out, budget=budget)
    print(as_json(found) if form is ReportFormat.JSON else as_text(found))
