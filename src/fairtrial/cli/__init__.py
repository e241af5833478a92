"""The command line: a thin door to `fairtrial.api`. Commands import what they need when called."""

import atexit
import gc
import os
import signal
import sys

import typer

from fairtrial.cli import (
    auditing,
    editors,
    ledger,
    linting,
    machine,
    mint,
    reading,
    running,
    serving,
    skill,
    starting,
)
from fairtrial.cli.options import Exit
from fairtrial.cli.terminal import guard_streams
from fairtrial.core.errors import FairtrialError, InputError

app = typer.Typer(
    name="fairtrial",
    help="Does it work, did my change help, and can I trust the number?",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    starting.init,
    running.run,
    running.regrade,
    auditing.audit,
    reading.report,
    reading.show,
    reading.export,
    reading.runs,
    ledger.ledger,
    reading.archive,
    linting.lint_wiki,
    machine.doctor,
    editors.schema,
    serving.mcp,
    running.demo,
):
    app.command()(_command)
app.add_typer(mint.app, name="mint")
app.add_typer(skill.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fairtrial {version('fairtrial')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None: ...


def main() -> None:
    _collect_garbage_rarely()
    guard_streams()
    # A CI runner cancels with SIGTERM, and a shell starts background jobs with SIGINT ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        app(prog_name="fairtrial")
    except FairtrialError as error:
        _complain(error)
        sys.exit(Exit.BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    except OSError as error:
        if os.environ.get("FAIRTRIAL_DEBUG"):
            raise
        _complain(error)
        sys.exit(Exit.BAD_INPUT)


def _collect_garbage_rarely() -> None:
    """Modules and cells live to the end, and searching them for cycles can double the time."""
    gc.set_threshold(100_000, 50)
    atexit.register(gc.freeze)


def _complain(error: Exception) -> None:
    problems = error.problems if isinstance(error, InputError) else [error]
    for problem in problems[:50]:
        print(f"error: {problem}", file=sys.stderr)
    if len(problems) > 50:
        print(f"and {len(problems) - 50:,} more", file=sys.stderr)
