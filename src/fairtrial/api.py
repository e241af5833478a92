"""What `import fairtrial` offers, and what the command line calls."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal, get_args

from fairtrial.arms import ARMS
from fairtrial.auditing.model import Audit, AuditOptions, AuditWatcher
from fairtrial.campaigns import tickets
from fairtrial.campaigns.intermix_log import compared_with
from fairtrial.checks import CHECKS
from fairtrial.core.errors import FairtrialError, GateError, InputError, Problem, suggestion
from fairtrial.core.label import Label
from fairtrial.core.protocols import Sandbox
from fairtrial.core.run import Forecast, Metric, Notice, Run, Scope
from fairtrial.core.threads import Stopper
from fairtrial.engine.options import RunOptions, Watcher
from fairtrial.engine.secrets import secrets_of
from fairtrial.languages import LANGUAGES, language_named, language_of
from fairtrial.reporting.build import build_report
from fairtrial.reporting.exposure import record_look
from fairtrial.reporting.gates import Gates
from fairtrial.reporting.model import Report
from fairtrial.sandbox import open_sandbox
from fairtrial.sandbox.cluster import open_cluster, uses_cluster
from fairtrial.store import Store
from fairtrial.suite.document import Problems
from fairtrial.suite.drafts import Registries
from fairtrial.suite.from_python import ArmLike, Caller, SuiteWriter, TaskLike
from fairtrial.suite.loader import Suite, load_prices, load_suite, read_suite
from fairtrial.suite.overrides import Overrides
from fairtrial.suite.prices import Prices
from fairtrial.suite.reading import shown

if TYPE_CHECKING:
    from fairtrial.campaigns import stepwise
    from fairtrial.campaigns.archive import Archived
    from fairtrial.engine.doctor import Diagnosis
    from fairtrial.engine.pruning import Pruned
    from fairtrial.labelling.table import Recorded
    from fairtrial.minting.commits.mint import Progress
    from fairtrial.minting.commits.model import CommitMintOptions, MintedCommits
    from fairtrial.minting.model import Minted, MintOptions
    from fairtrial.minting.skill import MintedSkill, SkillMintOptions
    from fairtrial.minting.tests import DraftingOptions, MintedTests
    from fairtrial.skills.commands import SkillResult
    from fairtrial.skills.lab import Lab

AnyPath = str | os.PathLike[str]
Format = Literal["text", "markdown", "html", "json", "junit", "csv"]
SkillCommand = Literal["compete", "assemble", "improve", "ablate"]
REGISTRIES = Registries(ARMS, CHECKS, LANGUAGES, language_named, language_of)
_WITH_FUNCTIONS = replace(
    REGISTRIES,
    arms=ARMS.including("function", "fairtrial.arms.function:FunctionSettings"),
    checks=CHECKS.including("function", "fairtrial.checks.in_process:InProcessFunction"),
)
_USUAL_NAMES = ("fairtrial.yaml", "fairtrial.yml", "intermix.yaml", "intermix.yml")


def load(
    path: AnyPath | None = None,
    *,
    store: AnyPath | None = None,
    arms: bool = True,
    overrides: Overrides | None = None,
) -> Suite:
    """Read a suite file, or the `fairtrial.yaml` in a folder. Raises InputError."""
    return load_suite(*locate(path, store), REGISTRIES, arms=arms, overrides=overrides)


def make_suite(
    tasks: TaskLike | Iterable[TaskLike],
    arms: Mapping[str, ArmLike] | None = None,
    *,
    judge: ArmLike | None = None,
    writer: ArmLike | None = None,
    name: str | None = None,
    folder: AnyPath | None = None,
    store: AnyPath | None = None,
    **keys: object,
) -> Suite:
    """A suite from the keys of a suite file, such as `repeats`. Raises InputError.

    Paths start from `folder`, by default that of the calling file. Runs are kept under `name`, by
    default that of the calling function, or else of the file.
    """
    caller = Caller.find()
    name = name or (caller.function if caller.function.isidentifier() else caller.path.stem)
    # Each suite of a file has its own runs to resume and to be compared with.
    label = f"{caller.path.name}#{str(name).replace(os.sep, '-')}"
    path, kept_in = locate(Path(folder or caller.path.parent, label), store)
    given = {"tasks": tasks, "arms": arms, "judge": judge, "writer": writer, "name": name}
    written = SuiteWriter(label, caller)
    root = written.root(given | keys)
    return read_suite(root, path, kept_in, _WITH_FUNCTIONS, Problems(), private=written.sources)


def open_store(path: Suite | AnyPath | None = None, store: AnyPath | None = None) -> Store:
    """A suite's store, for reading."""
    suite_file, folder = locate(path, store)
    return Store(folder, suite_file.name)


def learn_secrets(store: Store, path: Suite | AnyPath | None, *texts: str) -> None:
    """Before a user's text is added to a store, whose suite may be gone or broken."""
    suite = path if isinstance(path, Suite) else None
    if not isinstance(path, Suite):
        with suppress(InputError):
            suite = load(path, store=store.folder, arms=False)
    store.masker.learn(secrets_of(suite, *texts))


def locate(path: Suite | AnyPath | None, store: AnyPath | None) -> tuple[Path, Path]:
    if isinstance(path, Suite):
        return locate(path.path, store or path.store)
    suite_file = Path(os.path.abspath(path or "."))
    if suite_file.is_dir():
        usual = [suite_file / name for name in _USUAL_NAMES]
        suite_file = next(filter(Path.exists, usual), usual[0])
    return suite_file, Path(os.path.abspath(store or suite_file.parent / ".fairtrial"))


@contextmanager
def working_on(suite: Suite, options: RunOptions | AuditOptions) -> Iterator[tuple[Store, Sandbox]]:
    with (
        Store(suite.store, suite.path.name, write=True) as store,
        _sandbox_for(suite, options) as sandbox,
    ):
        store.masker.learn(secrets_of(suite))
        if options.stopper:
            options.stopper.on_stop(sandbox.close)
        yield store, sandbox


def _sandbox_for(
    suite: Suite, options: RunOptions | AuditOptions
) -> AbstractContextManager[Sandbox]:
    if uses_cluster(options.engine, options.scheduler):
        return open_cluster(options.scheduler, options.sandbox, suite.private, options.jobs)
    return closing(open_sandbox(options.sandbox, suite.private))


__all__ = [
    "Audit",
    "AuditOptions",
    "AuditWatcher",
    "Forecast",
    "Gates",
    "Label",
    "Overrides",
    "Report",
    "RunOptions",
    "Stopper",
    "Suite",
    "Watcher",
    "archive",
    "audit",
    "dry_run",
    "evolve",
    "file_tickets",
    "label",
    "label_from",
    "labels",
    "load",
    "make_suite",
    "open_lab",
    "open_store",
    "prune",
    "regrade",
    "render",
    "report",
    "run",
    "write_label_sample",
]


_DEFAULTS = RunOptions()


def json_schema(*, task_file: bool = False) -> dict[str, object]:
    """Of a suite file or a task file, with the arms, checks and imports that are installed."""
    from fairtrial.suite.json_schema import suite_schema

    return suite_schema(REGISTRIES, task_file=task_file)


def run(
    suite: Suite,
    options: RunOptions = _DEFAULTS,
    watcher: Watcher | None = None,
    *,
    gates: Gates | None = None,
) -> Report:
    """Dispatch what the store lacks, grade it all and report. Raises GateError if `gates` fail."""
    from fairtrial.engine.runs import run_suite
    from fairtrial.engine.skill_runs import as_asked

    __tracebackhide__ = True  # pytest then shows the user's line
    suite, options = as_asked(suite, options)
    options = replace(options, gated=True) if gates else options
    with working_on(suite, options) as (store, sandbox):
        made = run_suite(suite, store, sandbox, options, watcher or Watcher())
        found = build_report(store, made, compared_with(store, made, suite.path.parent))
    return _gated(suite, found, gates)


def _gated(suite: Suite, found: Report, gates: Gates | None) -> Report:
    __tracebackhide__ = True
    if gates and found.run.status == "interrupted":
        raise KeyboardInterrupt  # or Ctrl-C would fail one test, and the next would start
    found = gates.with_warnings(found) if gates else found
    if gates and (failures := gates.failures(found, arguments_for(suite, None))):
        raise GateError("\n".join([*failures, "", render(suite, found)]))
    return found


def arguments_for(path: Suite | AnyPath | None, store: AnyPath | None) -> str:
    """What a suggested command needs in order to find this suite and store."""
    suite_file, folder = locate(path, store)
    usual = folder == locate(suite_file, None)[1]
    return " " + shlex.join([shown(suite_file), *([] if usual else ["--store", shown(folder)])])


def render(
    suite: Suite | AnyPath | None,
    report: Report,
    format: Format = "text",
    *,
    store: AnyPath | None = None,
    show_holdout: bool = False,
) -> str:
    """The report in one of the forms of `--format`. Some quote answers from the suite's store."""
    if format not in get_args(Format):
        cause = f"unknown format '{format}'; {suggestion(str(format), get_args(Format))}"
        raise InputError(Problem(cause))
    where = arguments_for(suite, store)
    if format in ("text", "markdown"):
        from fairtrial.reporting import markdown_format, text_format

        if format == "text":
            return text_format.render(report, where=where)
        return markdown_format.render(report, where=where)
    if format == "json":
        from fairtrial.reporting import json_format

        return json_format.render(report)
    from fairtrial.reporting import csv_format, junit_format

    with open_store(suite, store) as opened:
        if format == "html":
            from fairtrial.reporting import html

            if show_holdout:
                stored = {cell.slot: cell for cell in opened.cells(opened.run(report.run.name))}
                whole = [replace(stored[cell.slot], usage=cell.usage) for cell in report.cells]
                report = replace(report, cells=whole)
            return html.render(report, opened, show_holdout=show_holdout, where=where)
        cells = opened.cells(opened.run(report.run.name), evidence=True)
    graded = {cell.slot: cell.graded for cell in cells}
    full = replace(report, cells=[replace(c, graded=graded[c.slot]) for c in report.cells])
    return csv_format.render(full) if format == "csv" else junit_format.render(full)


def dry_run(
    suite: Suite, options: RunOptions = _DEFAULTS, *, gates: Gates | None = None
) -> Forecast:
    """What `run` would dispatch and reuse, and at about what cost. It makes no run or store."""
    from fairtrial.engine.forecast import forecast_run
    from fairtrial.engine.skill_runs import as_asked

    suite, options = as_asked(suite, options)
    options = replace(options, gated=True) if gates else options
    no_harm = gates is not None and "no-harm" in gates.requirements
    has_store = (suite.store / "store.db").exists()
    if options.proven:
        with TemporaryDirectory() as spare:
            placed = suite if has_store else replace(suite, store=Path(spare))
            with working_on(placed, options) as (store, sandbox):
                return forecast_run(suite, store, options, sandbox, no_harm=no_harm)
    if has_store:
        with Store(suite.store, suite.path.name) as store:
            return forecast_run(suite, store, options, no_harm=no_harm)
    with TemporaryDirectory() as folder, Store(Path(folder), write=True) as empty:
        return forecast_run(suite, empty, options, no_harm=no_harm)


def regrade(
    suite: Suite,
    options: RunOptions = _DEFAULTS,
    watcher: Watcher | None = None,
    *,
    run: str | None = None,
    gates: Gates | None = None,
) -> Report:
    """A new run from an earlier run's attempts and today's checks. It dispatches nothing."""
    from fairtrial.engine.regrade import regrade_run, whole_source

    __tracebackhide__ = True
    with open_store(suite.path, suite.store) as store:
        latest = store.run(run)  # so that a mistake is told before a store or a sandbox is made
        if run is None and store.previous_run() is None:
            raise FairtrialError(
                f"{suite.path.name} has no run. To grade another file's attempts with its checks,"
                f" name that run, as in --run {latest.name}"
            )
    with working_on(suite, options) as (store, sandbox):
        source = whole_source(store, store.run(run))
        made = regrade_run(suite, source, store, sandbox, options, watcher or Watcher())
        found = build_report(store, made, source)
    return _gated(suite, found, gates)


def audit(
    suite: Suite, options: AuditOptions | None = None, watcher: AuditWatcher | None = None
) -> Audit:
    """Test the suite's checks on answers whose verdict is known. Only the judge is asked."""
    from fairtrial.auditing.audit import audit_suite
    from fairtrial.auditing.latest import keep_audit

    options = options or AuditOptions()
    with working_on(suite, options) as (store, sandbox):
        found = audit_suite(suite, store, sandbox, options, watcher or AuditWatcher())
        keep_audit(store, suite, found)
    return found


def mint_tests(suite: Suite, options: DraftingOptions) -> MintedTests:
    """Have the writer draft tests for tasks with only text checks, and audit each draft."""
    from fairtrial.minting import tests

    how = RunOptions(sandbox=options.sandbox, stopper=options.stopper)
    with working_on(suite, how) as (store, sandbox):
        return tests.mint_tests(suite, store, sandbox, options)


@contextmanager
def open_lab(
    suite: Suite,
    arm: str | None = None,
    options: RunOptions = _DEFAULTS,
    watcher: Watcher | None = None,
) -> Iterator[Lab]:
    """Where skills are tried on an arm. Its runs are kept apart from the suite's own."""
    from fairtrial.skills.lab import Lab

    apart = replace(suite, path=suite.path.with_name(f"{suite.path.name}#skills"))
    with working_on(apart, options) as (store, sandbox), TemporaryDirectory() as scratch:
        yield Lab(suite, arm, store, sandbox, options, watcher or Watcher(), Path(scratch))


def evolve(
    suite: Suite,
    command: SkillCommand,
    options: RunOptions = _DEFAULTS,
    watcher: Watcher | None = None,
    *,
    arm: str | None = None,
    out: AnyPath | None = None,
    budget: int | None = None,
    description: bool = False,
) -> SkillResult:
    """One of the `skill` commands. `options` may set its scope and metric."""
    from fairtrial.skills import commands
    from fairtrial.skills.compete import family_of

    if command not in (known := get_args(SkillCommand)):
        raise FairtrialError(f"no skill command '{command}'; {suggestion(command, known)}")
    if budget is not None and command != "improve":
        raise FairtrialError(f"'{command}' takes no budget; the suite's `limits` hold for it")
    if description and command != "improve":
        raise FairtrialError(f"'{command}' tunes no description; 'improve' does")
    if out is not None and command not in ("assemble", "improve"):
        raise FairtrialError(f"'{command}' writes no skill, so it takes no `out`")
    if command in ("compete", "assemble"):
        arm = arm or family_of(suite).arm
    folder = None if out is None else Path(out)
    with open_lab(suite, arm, options, watcher) as lab:
        if command == "improve":
            return commands.improve(lab, folder, budget, description=description)
        if command == "assemble":
            return commands.assemble(lab, folder)
        return commands.compete(lab) if command == "compete" else commands.ablate(lab)


def mint(path: AnyPath | None, options: MintOptions, *, store: AnyPath | None = None) -> Minted:
    """Make a frozen file of fresh tasks. Only seed tasks and the writer need a suite."""
    from fairtrial.minting.mint import Mint

    suite_file, folder = locate(path, store)
    own_labels = bool(options.generator or options.source)
    needed = path or not own_labels or (options.asks_writer and suite_file.exists())
    suite = None
    if needed:
        arms = options.asks_writer
        suite = load_suite(suite_file, folder, REGISTRIES, arms=arms, before_mint=own_labels)
    with (
        TemporaryDirectory() as spare,
        Store(folder if suite else Path(spare), suite_file.name, write=True) as opened,
        closing(open_sandbox(options.sandbox, suite.private if suite else ())) as sandbox,
    ):
        return Mint(suite, suite_file.parent, REGISTRIES, opened, sandbox, options).run()


def mint_skill(
    skill: AnyPath,
    options: SkillMintOptions | None = None,
    path: AnyPath | None = None,
    *,
    store: AnyPath | None = None,
) -> MintedSkill:
    """Draft tasks and trigger prompts from a skill, and write those that are admitted.

    The writer and the judge are those of `options`, else those of the suite at `path`.
    """
    from fairtrial.minting import skill as minting
    from fairtrial.suite.skill import read_skill

    options = options or minting.SkillMintOptions()
    suite = minting.suite_for(*locate(path, store), REGISTRIES, options, named=bool(path))
    read = read_skill(Path(skill), suite.private)
    with working_on(suite, RunOptions(sandbox=options.sandbox)) as (opened, sandbox):
        return minting.mint_skill(read, suite, REGISTRIES, opened, sandbox, options)


def mint_commits(
    repo: AnyPath, options: CommitMintOptions | None = None, progress: Progress | None = None
) -> MintedCommits:
    """Write a suite of proven tasks from the history of a repo, which is a folder or a url."""
    from fairtrial.minting.commits import mint as minting
    from fairtrial.minting.commits.folder import SUITE, Folder
    from fairtrial.minting.commits.history import source_of
    from fairtrial.minting.commits.model import CommitMintOptions

    options = options or CommitMintOptions()
    source = source_of(os.fspath(repo))
    folder = Folder(Path(os.path.abspath(options.out)), source.name)
    settings = minting.settings_for(*locate(folder.path / SUITE, None), REGISTRIES, options)
    how = RunOptions(sandbox=options.sandbox, stopper=options.stopper)
    with working_on(settings, how) as (store, sandbox):
        made = minting.CommitMint(source, folder, settings, REGISTRIES, store, sandbox, options)
        return made.run(progress)


def report(
    path: Suite | AnyPath | None = None,
    *,
    store: AnyPath | None = None,
    run: str | None = None,
    against: str | None = None,
    by: Sequence[str] = (),
    reprice: bool = False,
    scope: Scope | None = None,
    metric: Metric | None = None,
) -> Report:
    """A stored run, by default the latest. Only `reprice` reads the suite file."""
    prices = None
    if reprice:
        own = path.prices if isinstance(path, Suite) else load_prices(locate(path, store)[0])
        prices = Prices(own)
    with open_store(path, store) as opened:
        chosen = opened.run(run)
        plan = chosen.plan
        plan = replace(plan, scope=scope or plan.scope, metric=metric or plan.metric)
        chosen = replace(chosen, plan=plan)
        earlier = compared_with(opened, chosen, locate(path, store)[0].parent, against)
        found = build_report(opened, chosen, earlier, by, prices, asked=bool(against))
        if path is None or run or opened.previous_run():
            return found
    if isinstance(path, Suite):
        raise FairtrialError(f"the suite '{path.name}' has no run")
    if not Path(path).exists():
        raise FairtrialError(f"{path} does not exist, and the store has no run of it")
    whose = f"{locate(path, store)[0].name} has no run; this is '{chosen.name}', of another file"
    return replace(found, warnings=[Notice("other_suite", whose), *found.warnings])


def add_note(
    path: Suite | AnyPath | None,
    note: str,
    *,
    run: str | None = None,
    task: str | None = None,
    store: AnyPath | None = None,
) -> None:
    """Put a note in the ledger, on a run or on one of its tasks or steps."""
    from fairtrial.reporting.ledger import covers

    with open_store(path, store) as opened:
        chosen = opened.run(run)
        if task and not any(covers(task, name) for name in chosen.plan.tasks):
            known = suggestion(task, chosen.plan.tasks)
            raise FairtrialError(f"run '{chosen.name}' has no task '{task}'; {known}")
        with Store(opened.folder, write=True) as writable:
            learn_secrets(writable, path, note)
            writable.add_run_note(chosen, note, task)


def label(
    path: Suite | AnyPath | None,
    task: str,
    passed: bool,
    *,
    arm: str | None = None,
    repeat: int | None = None,
    check: str | None = None,
    note: str = "",
    run: str | None = None,
    store: AnyPath | None = None,
) -> Label:
    """Record a person's ruling on an attempt or, with `check`, on one of its statements."""
    from fairtrial.labelling.naming import Attempts

    if passed not in (True, False):  # "fail" would be true
        raise InputError(Problem(f"`passed` is True or False, not {passed!r}"))
    with open_store(path, store) as opened:
        made = Attempts(opened, opened.run(run)).label(task, bool(passed), arm, repeat, check)
        return _add_labels(opened, path, [replace(made, note=note)])[0]


def label_from(
    path: Suite | AnyPath | None,
    file: AnyPath,
    *,
    run: str | None = None,
    store: AnyPath | None = None,
) -> Recorded:
    """Record a table of labels, all or none. Raises InputError with each faulty line."""
    from fairtrial.labelling.table import read_labels

    with open_store(path, store) as opened:
        read = read_labels(opened, opened.run(run), Path(file))
        return replace(read, labels=_add_labels(opened, path, read.labels))


def _add_labels(store: Store, path: Suite | AnyPath | None, made: Sequence[Label]) -> list[Label]:
    if notes := {each.note for each in made if each.note}:
        learn_secrets(store, path, *notes)
    return store.add_labels(made)


def write_label_sample(
    path: Suite | AnyPath | None,
    file: AnyPath,
    *,
    size: int = 100,
    seed: int = 0,
    statements: bool = False,
    run: str | None = None,
    store: AnyPath | None = None,
) -> int:
    """Write a blind random sample as a CSV for `label_from`, and return its number of rows."""
    from fairtrial.labelling.sample import LabelSample
    from fairtrial.labelling.table import write_sample

    with open_store(path, store) as opened:
        sample = LabelSample(opened, opened.run(run), seed)
        return write_sample(sample, Path(file), size, statements=statements)


def labels(
    path: Suite | AnyPath | None = None, *, run: str | None = None, store: AnyPath | None = None
) -> list[Label]:
    """Those in force on a run's attempts, by default the latest run's."""
    with open_store(path, store) as opened:
        return list(opened.labels(opened.run(run)).values())


def file_tickets(
    path: Suite | AnyPath | None = None,
    *,
    store: AnyPath | None = None,
    run: str | None = None,
    bead: str | None = None,
) -> tickets.Filing | None:
    """File a run's failure clusters under `bead`, else under the parent that it remembers."""
    with open_store(path, store) as opened:
        return tickets.file_tickets(opened, opened.run(run), locate(path, store)[0].parent, bead)


def open_campaign(
    suite: Suite, campaign: stepwise.Campaign, options: RunOptions, watcher: Watcher
) -> Run:
    """Plan a repo matrix, whose cells `run_cell` then fills one at a time."""
    from fairtrial.campaigns import stepwise

    with working_on(suite, options) as (store, sandbox):
        return stepwise.open_campaign(campaign, suite, store, sandbox, options, watcher)


def run_cell(
    folder: Path, repo: str, task: str, options: RunOptions, watcher: Watcher
) -> stepwise.Step:
    """One cell of the current campaign of the store in `folder`."""
    from fairtrial.campaigns import stepwise

    with stepwise.campaign_store(folder) as store:
        campaign, _ = stepwise.current_campaign(store)
    suite = load(campaign.manifest, store=folder, overrides=campaign.overrides)
    with working_on(suite, options) as (store, sandbox):
        return stepwise.fill_cell(repo, task, suite, store, sandbox, watcher)


def archive(
    path: Suite | AnyPath | None = None, *, store: AnyPath | None = None, run: str | None = None
) -> list[Archived]:
    """Write a stored run to `campaigns/<name>/` beside the suite. Edited files are kept."""
    from fairtrial.campaigns.archive import archive_run

    folder = locate(path, store)[0].parent
    with open_store(path, store) as opened:
        chosen = opened.run(run)
        earlier = compared_with(opened, chosen, folder)
        found = build_report(opened, chosen, earlier, show_holdout=True)
        record_look(opened, chosen, (cell.slot.task for cell in found.cells), "archive")
        return archive_run(opened, chosen, found, folder)


def prune(
    path: Suite | AnyPath | None = None,
    *,
    store: AnyPath | None = None,
    keep: int = 5,
    dry_run: bool = False,
) -> Pruned:
    """Free what the last `keep` runs of each suite do not need. Attempts and labels all stay."""
    from fairtrial.engine.pruning import prune_store

    return prune_store(locate(path, store)[1], keep, dry_run=dry_run)


def examine(
    path: AnyPath | None = None,
    *,
    store: AnyPath | None = None,
    sandbox: str = "auto",
    live: bool = False,
) -> Iterator[Diagnosis]:
    """What works on this machine and what does not, for the suite if there is one.

    With `live`, each arm, the judge and the writer are also sent one small paid request.
    """
    from fairtrial.engine.doctor import examine_machine

    has_suite = live or path or locate(path, store)[0].exists()
    return examine_machine(load(path, store=store) if has_suite else None, sandbox, live=live)
