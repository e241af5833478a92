"""`mint [SUITE]` makes tasks, unless its first word names a subcommand, as in `mint tests`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

from fairtrial.cli.options import (
    Exit,
    Format,
    Jobs,
    ReportFormat,
    SandboxName,
    StorePath,
    SuitePath,
    Tasks,
)
from fairtrial.cli.output import say
from fairtrial.core.errors import InputError, Problem


def mint_tests(
    suite: SuitePath = None,
    store: StorePath = None,
    task: Tasks = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A new task file. [default: minted-tests.yaml beside SUITE]"),
    ] = None,
    kill: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help="The share of mutants to kill.")
    ] = 0.8,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Have the writer draft tests for tasks with only text checks; keep those the audit proves."""
    from fairtrial import api
    from fairtrial.minting.tests import DraftingOptions, as_json, as_text, write_tests

    loaded = api.load(suite, store=store)
    out = out or Path(os.path.relpath(loaded.path.parent / "minted-tests.yaml"))
    if os.path.lexists(out):
        raise InputError(Problem(f"{out} already exists; give another file with --out"))
    options = DraftingOptions(tasks=task or (), kill=kill, jobs=jobs, sandbox=sandbox)
    minted = api.mint_tests(loaded, options)
    if minted.admitted:
        write_tests(minted, out)
    print((as_json if form is ReportFormat.JSON else as_text)(minted, out))
    if minted.stopped:
        raise typer.Exit(Exit.STOPPED)
    if any(each.status == "unanswered" for each in minted.tasks):
        raise typer.Exit(Exit.FAILED)


class _TasksByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = bool(args) and args[0] in self.commands
        completing = ctx.resilient_parsing and not args
        return super().parse_args(ctx, args if named or completing else ["tasks", *args])

    def shell_complete(self, ctx: Any, incomplete: str) -> Any:
        if incomplete.startswith("-"):
            return self.commands["tasks"].shell_complete(ctx, incomplete)
        return super().shell_complete(ctx, incomplete)


app = typer.Typer(cls=_TasksByDefault, help="Make fresh tasks, or tests for those that lack them.")


def _file(name: str, text: str) -> Any:
    return Option(name, metavar="FILE", help=text)


@app.command()
def tasks(
    suite: SuitePath = None,
    store: StorePath = None,
    out: Annotated[Path | None, _file("--out", "A new file. [default: minted.jsonl]")] = None,
    task: Tasks = None,
    generator: Annotated[
        str | None, Option(metavar="NAME", help="Labels from `emmet`, or from file.py:function.")
    ] = None,
    source: Annotated[Path | None, _file("--from", "The labels of a minted file.")] = None,
    count: Annotated[
        int | None, Option(min=1, metavar="N", help="Labels. [default: 50 from a generator]")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Fixes the labels and the split.")] = 0,
    phrasings: Annotated[int, Option(min=1, metavar="N", help="To ask for, per label.")] = 3,
    typos: Annotated[bool, Option("--typos", help="Ask for typos.")] = False,
    slang: Annotated[bool, Option("--slang", help="Ask for slang.")] = False,
    labels_only: Annotated[bool, Option("--labels-only", help="Phrase nothing.")] = False,
    phrased: Annotated[Path | None, _file("--phrased", "Phrasings written elsewhere.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Who wrote --phrased.")] = None,
    holdout: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help="Mark this share of labels holdout.")
    ] = 0,
    holdout_out: Annotated[Path | None, _file("--holdout-out", "Write those apart.")] = None,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Make tasks: verify a label, have the writer phrase it, and freeze both.

    The word `tasks` may be left out. See also `mint commits`, `mint skill` and `mint tests`.
    """
    from fairtrial import api
    from fairtrial.minting.mint import as_json, as_text
    from fairtrial.minting.model import MintOptions

    options = MintOptions(
        out=out,
        tasks=task or (),
        generator=generator,
        source=source,
        count=count,
        seed=seed,
        phrasings=phrasings,
        typos=typos,
        slang=slang,
        labels_only=labels_only,
        phrased=phrased,
        model=model,
        holdout=holdout,
        holdout_out=holdout_out,
        jobs=jobs,
        sandbox=sandbox,
    )
    result = api.mint(suite, options, store=store)
    for warning in result.warnings:
        say(f"warning: {warning}")
    sys.stdout.write(as_json(result) if form is ReportFormat.JSON else as_text(result))
    if result.stop_reason:
        raise typer.Exit(Exit.STOPPED)
    raise typer.Exit(Exit.FINISHED if result.files else Exit.FAILED)


@app.command()
def skill(
    path: Annotated[Path, Argument(help="A skill's folder or its SKILL.md.")],
    suite: SuitePath = None,
    store: StorePath = None,
    count: Annotated[int, Option(min=0, max=1000, metavar="N", help="Tasks to draft.")] = 8,
    triggers: Annotated[
        int,
        Option(min=0, max=100, metavar="N", help="Prompts that should, and that nearly should."),
    ] = 5,
    seed: Annotated[int, Option(metavar="N", help="Another gives other drafts.")] = 0,
    out: Annotated[Path | None, _file("--out", "Default: evals/minted.yaml in PATH.")] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="The writer, in place of the suite's.")
    ] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Ask it through this agent.")] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="The model's server.")] = None,
    judge: Annotated[
        str | None, Option(metavar="NAME", help="A model to judge, in place of the suite's.")
    ] = None,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Have the writer draft tasks and trigger prompts from a skill; keep what the audit admits."""
    from fairtrial import api
    from fairtrial.minting.skill import SkillMintOptions, as_json, as_text

    options = SkillMintOptions(
        count=count,
        triggers=triggers,
        seed=seed,
        out=out,
        model=model,
        agent=agent,
        base_url=base_url,
        judge=judge,
        jobs=jobs,
        sandbox=sandbox,
    )
    result = api.mint_skill(path, options, suite, store=store)
    for warning in result.warnings:
        say(f"warning: {warning}")
    print(as_json(result) if form is ReportFormat.JSON else as_text(result))
    if result.stopped:
        raise typer.Exit(Exit.STOPPED)
    raise typer.Exit(Exit.FINISHED if result.out else Exit.FAILED)


def _text(metavar: str, text: str) -> Any:
    return Option(metavar=metavar, help=text)


@app.command()
def commits(
    repo: Annotated[str, Argument(help="A git repo's folder or url.")],
    count: Annotated[int, Option(min=1, metavar="N", help="Tasks for the suite to run.")] = 20,
    since: Annotated[str | None, _text("REV", "Only the commits after this one.")] = None,
    setup: Annotated[str | None, _text("CMD", "Installs what the tests need.")] = None,
    test: Annotated[str | None, _text("CMD", "Runs the tests, with no network.")] = None,
    out: Annotated[Path, _text("FOLDER", "For the suite and its store.")] = Path("commit-tasks"),
    agent: Annotated[str | None, _text("NAME", "Of the arms. [default: one on PATH]")] = None,
    model: Annotated[str | None, _text("NAME", "Of the arms. [default: the agent's]")] = None,
    writer: Annotated[str | None, _text("MODEL", "A chat model to word the prompts.")] = None,
    base_url: Annotated[str | None, _text("URL", "The writer's server.")] = None,
    suite: Annotated[Path | None, _file("--suite", "Take this suite's `writer`.")] = None,
    jobs: Jobs = None,
    sandbox: SandboxName = "auto",
    form: Format = ReportFormat.TEXT,
) -> None:
    """Write a suite from a repo's commits: each whose tests fail before it and pass after."""
    from fairtrial import api
    from fairtrial.minting.commits.formats import as_json, as_text, progress_line
    from fairtrial.minting.commits.model import CommitMintOptions

    options = CommitMintOptions(
        count=count,
        since=since,
        setup=setup,
        test=test,
        out=out,
        agent=agent,
        model=model,
        writer=writer,
        base_url=base_url,
        suite=suite,
        jobs=jobs,
        sandbox=sandbox,
    )
    try:
        result = api.mint_commits(repo, options, lambda m, kept: say(progress_line(m, kept, count)))
    except KeyboardInterrupt:
        say("Interrupted. What was proven is kept, and the same command goes on from there.")
        raise
    for warning in result.warnings:
        say(f"warning: {warning}")
    print(as_json(result) if form is ReportFormat.JSON else as_text(result))
    if result.stopped:
        raise typer.Exit(Exit.STOPPED)
    raise typer.Exit(Exit.FINISHED if result.kept else Exit.FAILED)


app.command("tests")(mint_tests)
