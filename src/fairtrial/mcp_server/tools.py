"""The tools: four for a campaign, named as intermix names them, and four for any suite."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import Field

from fairtrial import api
from fairtrial.api import learn_secrets
from fairtrial.auditing.formats import as_json, as_text
from fairtrial.campaigns import stepwise
from fairtrial.core.errors import FairtrialError
from fairtrial.core.run import Metric, Scope
from fairtrial.mcp_server import texts
from fairtrial.mcp_server.calls import AuditProgress, Call, Calls
from fairtrial.reporting.forecast import forecast_json, forecast_text
from fairtrial.reporting.requirements import Requirement

Folder = Annotated[
    str, Field(description="Where relative paths start, and a campaign is kept. Default: cwd.")
]
SuitePath = Annotated[str, Field(description="A suite file or its folder. Default: the one here.")]
Format = Annotated[Literal["text", "json"], Field(description="How to write the answer.")]
Agent = Annotated[str, Field(description="An agent program to try, such as claude-code or codex.")]
Model = Annotated[str, Field(description="A model to use in place of the suite's.")]
Bead = Annotated[str, Field(description="A parent bead: each failure cluster gets one child.")]
Tasks = Annotated[tuple[str, ...], Field(description="Only these task ids or globs.")]
ScopeName = Annotated[
    Scope | None, Field(description="Lead with the lift on tasks like these, or on exactly these.")
]
MetricName = Annotated[
    Metric | None, Field(description="Lead with the rate correct, or with partial credit.")
]
Require = Annotated[
    tuple[Requirement, ...], Field(description="Gates: say whether every comparison shows these.")
]
Margin = Annotated[
    float | None, Field(description="With no-harm: a loss of this many points must be ruled out.")
]


def _gates(require: Require, margin: Margin) -> api.Gates | None:
    return api.Gates(require=require, margin=margin) if require or margin is not None else None


def folder_of(working_directory: str) -> Path:
    folder = Path(working_directory).expanduser().absolute()
    if not folder.is_dir():
        raise FairtrialError(f"working_directory {folder} is not a folder")
    return folder


def path_of(path: str, working_directory: str) -> Path:
    return folder_of(working_directory) / Path(path).expanduser()


@dataclass(frozen=True, slots=True)
class MatrixTools:
    calls: Calls

    async def init_matrix(
        self,
        context: Context,
        manifest_path: Annotated[str, Field(description="intermix.yaml, or a suite with repos.")],
        name: Annotated[str, Field(min_length=1, description="The campaign's name.")],
        bead_id: Bead = "",
        agent: Agent = "",
        model: Model = "",
        command: Annotated[str, Field(description="A shell line to try as the agent.")] = "",
        reuse: Annotated[
            bool, Field(description="Take unchanged attempts from the store.")
        ] = False,
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Start a campaign: check the manifest and list its repo × task cells. It runs none."""

        def work(call: Call) -> str:
            campaign = stepwise.Campaign(
                manifest=str(path_of(manifest_path, working_directory)),
                agent=agent or None,
                model=model or None,
                command=command or None,
                reuse=reuse,
            )
            store = _store_of(working_directory)
            suite = api.load(campaign.manifest, store=store, overrides=campaign.overrides)
            options = api.RunOptions(name=name, bead=bead_id or None, stopper=call.stopper)
            return texts.opened_text(
                api.open_campaign(suite, campaign, options, call), suite.limits
            )

        return await self.calls.answer(context, name, work)

    async def run_cell(
        self,
        context: Context,
        repo: Annotated[str, Field(description="A repo's id in the manifest.")],
        task: Annotated[str, Field(description="A task's id in the manifest.")],
        docker: Annotated[bool, Field(description="Not supported; leave it out.")] = False,
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Run the agent on one task in one repo, validate its work and store the outcome.

        It may take minutes. If the call times out, the cell goes on: make the same call again,
        which waits for it and pays nothing more. Once a limit is reached, the answer starts
        with STOPPED.
        """

        def work(call: Call) -> str:
            if docker:
                raise FairtrialError("cells do not run in Docker; give the repo a `setup` instead")
            folder = _store_of(working_directory)
            step = api.run_cell(folder, repo, task, api.RunOptions(stopper=call.stopper), call)
            with stepwise.campaign_store(folder) as store:
                return texts.step_text(step, store)

        return await self.calls.answer(context, f"{repo}×{task}", work)

    async def classify_result(
        self,
        context: Context,
        llm_analysis: Annotated[str, Field(description="Why the cell ended as it did.")] = "",
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Give the last cell's outcome, and keep your analysis beside it. The outcome is fixed."""

        def work(call: Call) -> str:
            with stepwise.campaign_store(_store_of(working_directory), write=True) as store:
                learn_secrets(store, stepwise.current_campaign(store)[0].manifest, llm_analysis)
                cells = stepwise.analyse_last(store, llm_analysis)
            analysis = cells[0].analysis or "none"
            return f"Classified: {texts.outcomes_text(cells)}\nAnalysis: {analysis}"

        return await self.calls.answer(context, "analysis", work)

    async def report_matrix(
        self,
        context: Context,
        bead_id: Bead = "",
        format: Format = "text",
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Report the campaign: pass rate, grid, failure clusters, changes and the cells left."""

        def work(call: Call) -> str:
            folder = _store_of(working_directory)
            with stepwise.campaign_store(folder) as store:
                campaign, run = stepwise.current_campaign(store)
                left = stepwise.tasks_left(store, run)
            suite, name = Path(campaign.manifest), run.name
            report = api.report(suite, store=folder, run=name)
            text = texts.report_text(report, format, suite, folder)
            if filing := api.file_tickets(suite, store=folder, run=name, bead=bead_id or None):
                call.notes.append(filing.message)
            if format == "json":
                return text
            return text + texts.closing_text(run, left, texts.where(suite, folder))

        return await self.calls.answer(context, "report", work)


def _store_of(working_directory: str) -> Path:
    return folder_of(working_directory) / ".fairtrial"


@dataclass(frozen=True, slots=True)
class SuiteTools:
    calls: Calls

    async def run_suite(
        self,
        context: Context,
        suite_path: SuitePath = "",
        name: Annotated[str, Field(description="A name for the run.")] = "",
        arms: Annotated[tuple[str, ...], Field(description="Only these arms.")] = (),
        tasks: Tasks = (),
        skills: Annotated[tuple[str, ...], Field(description="Only these skills' evals.")] = (),
        sample: Annotated[
            int | None, Field(description="Only a seeded sample of this many tasks.")
        ] = None,
        agent: Agent = "",
        model: Model = "",
        since: Annotated[
            str,
            Field(description="Also compare each skill or prompt with itself at a git revision."),
        ] = "",
        fresh: Annotated[bool, Field(description="Reuse no stored attempt.")] = False,
        retry_failed: Annotated[bool, Field(description="Try the failures again.")] = False,
        proven: Annotated[bool, Field(description="Leave out tasks that tell nothing.")] = False,
        dry_run: Annotated[bool, Field(description="Only forecast the work and cost.")] = False,
        scope: ScopeName = None,
        metric: MetricName = None,
        require: Require = (),
        margin: Margin = None,
        format: Format = "text",
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Dispatch, grade and report a whole suite, reusing stored attempts. It may cost money.

        If the call times out, the run goes on. The same call made again waits for it, and
        report_suite shows how far it has come.
        """

        def work(call: Call) -> str:
            gates = _gates(require, margin)
            overrides = api.Overrides(agent or None, model or None, arms)
            suite = api.load(path_of(suite_path, working_directory), overrides=overrides)
            options = api.RunOptions(
                name=name or None,
                arms=arms,
                since=since or None,
                tasks=tasks,
                skills=skills,
                sample=sample,
                fresh=fresh,
                retry_failed=retry_failed,
                proven=proven,
                gated=gates is not None,
                scope=scope,
                metric=metric,
                stopper=call.stopper,
            )
            if dry_run:
                forecast = api.dry_run(suite, options, gates=gates)
                return forecast_json(forecast) if format == "json" else forecast_text(forecast)
            return texts.gated_text(api.run(suite, options, call), gates, format, suite.path)

        chosen = (suite_path, working_directory, name, arms, tasks, skills, agent, model, format)
        how = (sample, since, fresh, retry_failed, proven, scope, metric, require, margin)
        key = None if dry_run else (*chosen, *how)
        pays_again = not dry_run and (fresh or retry_failed)
        return await self.calls.answer(context, "run", work, key=key, pays_again=pays_again)

    async def audit_suite(
        self,
        context: Context,
        suite_path: SuitePath = "",
        tasks: Tasks = (),
        mutants: Annotated[int | None, Field(ge=0, description="At most so many a task.")] = None,
        format: Format = "text",
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Test a suite's checks on answers whose verdict is known. Only its judge is asked."""

        def work(call: Call) -> str:
            suite = api.load(path_of(suite_path, working_directory), arms=False)
            options = api.AuditOptions(tasks=tasks, mutants=mutants, stopper=call.stopper)
            audit = api.audit(suite, options, AuditProgress(call))
            return as_json(audit) if format == "json" else as_text(audit)

        return await self.calls.answer(context, "audit", work)

    async def evolve_skill(
        self,
        context: Context,
        command: Annotated[api.SkillCommand, Field(description="Which `skill` command.")],
        suite_path: SuitePath = "",
        arm: Annotated[str, Field(description="The arm to work on, if several fit.")] = "",
        budget: Annotated[int | None, Field(ge=1, description="Attempts for improve.")] = None,
        description: Annotated[bool, Field(description="Improve only the description.")] = False,
        scope: ScopeName = None,
        metric: MetricName = None,
        format: Format = "text",
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Race a skill's variants, assemble the winners, improve it, or ablate its sections.

        It may cost money. A new skill goes to a new folder; the original is never changed.
        """

        def work(call: Call) -> str:
            suite = api.load(path_of(suite_path, working_directory))
            options = api.RunOptions(scope=scope, metric=metric, stopper=call.stopper)
            found = api.evolve(
                suite,
                command,
                options,
                call,
                arm=arm or None,
                budget=budget,
                description=description,
            )
            return found.json if format == "json" else found.text

        key = (
            command,
            suite_path,
            working_directory,
            arm,
            budget,
            description,
            scope,
            metric,
            format,
        )
        return await self.calls.answer(context, f"skill {command}", work, key=key)

    async def report_suite(
        self,
        context: Context,
        suite_path: SuitePath = "",
        run: Annotated[str, Field(description="A run's name. Default: the latest.")] = "",
        against: Annotated[str, Field(description="The run to compare with.")] = "",
        scope: ScopeName = None,
        metric: MetricName = None,
        require: Require = (),
        margin: Margin = None,
        format: Format = "text",
        working_directory: Folder = "",
    ) -> CallToolResult:
        """Report a stored run of any suite."""

        def work(call: Call) -> str:
            path = path_of(suite_path, working_directory)
            report = api.report(
                path, run=run or None, against=against or None, scope=scope, metric=metric
            )
            return texts.gated_text(report, _gates(require, margin), format, path)

        return await self.calls.answer(context, "report", work, writes=False)
