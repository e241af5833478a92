"""The command that says what this machine lacks."""

import typer

from fairtrial.cli.options import Exit, SandboxName, StorePath, SuitePath


def doctor(suite: SuitePath = None, store: StorePath = None, sandbox: SandboxName = "auto") -> None:
    """Check this machine, and the suite and its agents if there is one. Spends nothing."""
    from fairtrial import api
    from fairtrial.reporting.layout import printable

    broken = False
    for finding in api.examine(suite, store=store, sandbox=sandbox):
        broken |= finding.state == "PROBLEM"
        detail = printable(finding.detail).replace("\n", "\n" + " " * 9)
        print(f"{finding.state:<9}{printable(finding.subject)}: {detail}", flush=True)
    raise typer.Exit(Exit.FAILED if broken else Exit.FINISHED)
