"""The command that says what this machine lacks."""

import typer

from fairtrial.cli.options import Exit, SandboxName, StorePath, SuitePath


def doctor(suite: SuitePath = None, store: StorePath = None, sandbox: SandboxName = "auto") -> None:
    """Check this machine, and the suite if there is one. Spends nothing."""
    from fairtrial import api
    from fairtrial.reporting.layout import printable

    findings = list(api.examine(suite, store=store, sandbox=sandbox))
    for finding in findings:
        detail = printable(finding.detail).replace("\n", "\n" + " " * 9)
        print(f"{finding.state:<9}{printable(finding.subject)}: {detail}")
    raise typer.Exit(Exit.FAILED if any(f.state == "PROBLEM" for f in findings) else Exit.FINISHED)
