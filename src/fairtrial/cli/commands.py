"""Every command, by name. One is imported only if the command line names it."""

from collections.abc import Container
from importlib import import_module

import typer

COMMANDS = {
    "init": ("starting:init", "Write a first suite for a skill."),
    "run": ("running:run", "Dispatch, grade and report."),
    "regrade": ("running:regrade", "Grade stored attempts with today's checks."),
    "audit": ("auditing:audit", "Test the checks, and the judge if one is set."),
    "report": ("reading:report", "Report a stored run."),
    "view": ("tools:view", "Browse the runs, also while one is in progress."),
    "show": ("reading:show", "Show a task's attempts in full, with each check's evidence."),
    "label": ("label:label", "Record a person's ruling on an attempt or a statement."),
    "export": ("reading:export", "Print every attempt of a run as JSON Lines."),
    "runs": ("reading:runs", "List the stored runs."),
    "ledger": ("reading:ledger", "Print a row per run and step."),
    "archive": ("reading:archive", "Write a run's results and learnings to campaigns/<name>/."),
    "prune": ("pruning:prune", "Free the disk space that the last runs do not need."),
    "lint-wiki": ("tools:lint_wiki", "Check a wiki's front matter, links, index and log."),
    "doctor": ("tools:doctor", "Check this machine, the suite and its agents."),
    "schema": ("tools:schema", "Print a JSON Schema of the suite file, for editors."),
    "mcp": ("tools:mcp", "Serve the Model Context Protocol on standard input and output."),
    "demo": ("running:demo", "Run the built-in example: does a skill help a small model?"),
    "mint": ("mint:app", "Make fresh tasks, or tests for those that lack them."),
    "skill": ("skill:app", "Race, assemble, improve and ablate skills."),
}
"""Where in this package each is, and its line in `fairtrial --help`."""


def build_app(needed: Container[str] = COMMANDS) -> typer.Typer:
    """The commands that are not `needed` are only listed."""
    app = typer.Typer(
        name="fairtrial",
        help="Does it work, did my change help, and can I trust the number?",
        callback=_options,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, (target, summary) in COMMANDS.items():
        module, attribute = target.split(":")
        command = _only_listed
        if name in needed:
            command = getattr(import_module(f"fairtrial.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            app.command(name, short_help=summary)(command)
    return app


def _only_listed() -> None:
    raise AssertionError("this command was not loaded")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"fairtrial {version('fairtrial')}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None: ...
