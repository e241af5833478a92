"""The command that weighs each section of a skill."""

from fairtrial.cli.lab import OneArm, opened_lab
from fairtrial.cli.options import Format, Jobs, ReportFormat, SandboxName, StorePath, SuitePath


def ablate(
    suite: SuitePath = None,
    store: StorePath = None,
    arm: OneArm = None,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Find which sections of a SKILL.md help, hurt, or do nothing measurable."""
    from fairtrial.skills import ablation

    with opened_lab(suite, store, arm, jobs, sandbox) as lab:
        found = ablation.ablate(lab)
    print(ablation.as_json(found) if form is ReportFormat.JSON else ablation.as_text(found))
