"""The agent arm: a coding agent, run headless in the task's workspace."""

import re
import threading
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from fairtrial.arms.agents import adapter_for
from fairtrial.arms.agents.access import Access, access_for, for_attempt, on_vertex, tokens_in
from fairtrial.arms.agents.adapter import Failure, Reading, Setup
from fairtrial.arms.agents.choosing import stop_at_choice, unless_chosen
from fairtrial.arms.agents.extensions import Extensions
from fairtrial.arms.agents.hosts import HOSTS
from fairtrial.arms.agents.installed import Installed
from fairtrial.arms.agents.manual_skills import why_kept_from_model
from fairtrial.arms.agents.mcp_servers import McpServer
from fairtrial.arms.agents.overlay import Overlay, through_links
from fairtrial.arms.agents.project_files import context_in
from fairtrial.arms.agents.session import RESUMPTIONS, Session
from fairtrial.arms.agents.soundness import sound_reading
from fairtrial.arms.agents.workspace import (
    Placement,
    is_described,
    is_model_only,
    known_as,
    unprepared,
)
from fairtrial.arms.api_keys import KeyVariable
from fairtrial.arms.base import ArmSettings, BaseArm, unfit, well_formed
from fairtrial.arms.environment import Environment, url_passwords, without_password
from fairtrial.arms.in_image import in_image
from fairtrial.arms.named_paths import NamedArgument, named_arguments, paths_within
from fairtrial.arms.own_files import FILES_HELP, OwnFiles
from fairtrial.arms.process import Surroundings, as_argument, attempt_of, fits_an_argument
from fairtrial.core.attempt import Attempt, Request
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.files import File, decode, encode
from fairtrial.core.job import HOME, MIB, Job, JobResult
from fairtrial.core.keys import key_of
from fairtrial.core.outcome import Outcome
from fairtrial.core.protocols import Arm, Sandbox
from fairtrial.core.task import TaskInput
from fairtrial.core.transcript import Transcript, with_skill_lines
from fairtrial.core.triggers import ANY
from fairtrial.suite.plugins import PluginSource, ServerName
from fairtrial.suite.settings import OneOrMore, Place

_STREAM_BYTES = 64 * MIB
_LONGEST_SILENCE = 300  # seconds
_NOT_LET_IN = re.compile(r"\b40[13]\b|unauthori[sz]ed|authenticat|api.?key", re.IGNORECASE)


class AgentSettings(ArmSettings):
    agent: str = Field(description="claude-code, codex, opencode, gemini or skaffen.")
    model: str | None = Field(None, description="The model, as the program names it.")
    base_url: str | None = Field(None, description="Another server for the model.")
    api_key_env: KeyVariable | None = Field(None, description="The variable that holds the key.")
    args: tuple[str, ...] = Field((), description="More arguments for the program.")
    plugins: OneOrMore[PluginSource] = Field(
        (), description="Plugin folders, or {path, rev} for one as of a git revision."
    )
    mcp: dict[ServerName, McpServer] = Field({}, description="MCP servers, by name.")
    files: OwnFiles = Field({}, description=FILES_HELP)
    login: bool = Field(False, description="Use your subscription's sign-in in place of a key.")
    retries: int = Field(4, ge=0, le=20, description="Further tries of a failed request.")

    @field_validator("agent")
    @classmethod
    def _is_known(cls, name: str) -> str:
        adapter_for(name)
        return name

    @field_validator("base_url")
    @classmethod
    def _is_a_url(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("http://", "https://")):
            raise ValueError("base_url must start with http:// or https://")
        return url and url.rstrip("/")

    @field_validator("args", mode="before")
    @classmethod
    def _are_arguments(cls, written: object) -> object:
        if not isinstance(written, list | tuple) or not all(
            isinstance(part, str | int | float) for part in written
        ):
            raise ValueError("args is a flat list, such as [--agent, reviewer]")
        return tuple(
            str(part).lower() if isinstance(part, bool) else as_argument(str(part))
            for part in written
        )

    @model_validator(mode="after")
    def _suits_the_program(self) -> Self:
        adapter = adapter_for(self.agent)
        if self.force_skill and not self.skill:
            raise ValueError("force_skill needs a skill")
        if (self.plugins or self.mcp) and self.agent not in HOSTS:
            raise ValueError(f"`plugins` and `mcp` are for {', '.join(HOSTS)}, not {self.agent}")
        if self.login and adapter.program.login is None:
            raise ValueError(f"{self.agent} has no sign-in to copy; pass its key with env")
        if self.api_key_env and self.login:
            raise ValueError("`login` takes the place of a key; remove it or `api_key_env`")
        if self.api_key_env and on_vertex(self.setup().env):
            raise ValueError("on Vertex, pass GOOGLE_API_KEY with env in place of `api_key_env`")
        adapter.launch(self.setup(), "")
        return self

    def setup(self, skills: Sequence[str] = ()) -> Setup:
        return Setup(
            *(self.model, self.base_url, self.args, skills),
            *(self.force_skill, self.login, self.retries),
            env=Environment(self.env).values,
            api_key_env=self.api_key_env,
        )

    def open(self, place: Place) -> Arm:
        return AgentArm(self, place)


class AgentArm(BaseArm):
    def __init__(self, settings: AgentSettings, place: Place) -> None:
        super().__init__("agent", settings, place)
        self.info = replace(self.info, agent=settings.agent)
        self.settings, self.place = settings, place
        self.adapter = adapter_for(settings.agent)
        program = self.adapter.program
        self._setup = replace(
            settings.setup(self._skill_names()),
            model_only=[known_as(skill) for skill in self.skills if is_model_only(skill)],
            files={path: file for path, file in self.own_files.items() if file},
        )
        self.info = replace(self.info, choosable=self._choosable())
        self._around = Surroundings(settings, place, self.skills)
        self.installed = Installed(program, self._around.environment.values.get("PATH"))
        self._named = self._track_arguments()
        self.extensions = Extensions(
            settings.agent, settings.plugins, settings.mcp, place, self._around, settings.args
        )
        self.warnings += [*self._around.warnings, *self.extensions.warnings]
        if not settings.force_skill:
            hidden = (why_kept_from_model(settings.agent, skill) for skill in self.skills)
            self.warnings += filter(None, hidden)
        self._access = access_for(
            program, self._setup, self.adapter.keys(self._setup), self._around.environment.values
        )
        self._lent: frozenset[str] = frozenset()
        self._lending = threading.Lock()
        self.proves_files = bool(self.own_files)
        self._file_faults: dict[str, Sequence[str]] = {}
        self._proving = threading.Lock()
        self._identity = key_of(
            ["agent", settings.agent, settings.model, without_password(settings.base_url or "")],
            [self._around.portable(argument) for argument in settings.args],
            self._around.identity(),
            [[known_as(skill), skill.version] for skill in self.skills],
            settings.force_skill,
            *self.extensions.identity,
            *self._linked_into_prompt(),
        )

    @property
    def secrets(self) -> Collection[str]:
        """They grow when a sign-in is renewed."""
        in_url = url_passwords(self.settings.base_url or "")
        given = (*self._around.environment.secrets, *self.extensions.secrets)
        return {*given, *self._access.secrets, *self._lent, *in_url}

    @property
    def lacking_access(self) -> str | None:
        """That one of its obstacles which is a missing key or sign-in."""
        return self._access.obstacle

    def identity(self, task_id: str, repeat: int) -> object:
        return [self._identity, self.installed.identity]

    def obstacles(self) -> Sequence[str]:
        found = [*self.installed.obstacles, *self._around.environment.obstacles]
        found += self.extensions.obstacles
        if not self.settings.network and self.adapter.keys(self._setup):
            found.append("an agent cannot reach its model with `network: false`; remove that")
        return [*found, self._access.obstacle] if self._access.obstacle else found

    def unfit_for(self, task_id: str, given: TaskInput) -> str | None:
        return None if self.settings.agent in RESUMPTIONS else unfit(given)

    def dispatch(self, request: Request, sandbox: Sandbox) -> Attempt:
        if not request.input.turns:
            return self._turn(request, sandbox)
        session = Session(self.settings.agent)
        request = replace(request, until_loaded=None)  # a turn that was cut short cannot be resumed
        return session.hold(request, sandbox, lambda turn: self._turn(turn, sandbox, session))

    def _turn(self, request: Request, sandbox: Sandbox, session: Session | None = None) -> Attempt:
        system, prompt = self.prompts.fill(request.input)
        prompt = request.message or prompt
        request = replace(request, input=replace(request.input, prompt=prompt))
        undescribed = [known_as(skill) for skill in self.skills if not is_described(skill)]
        if undescribed and self.adapter.program.drops_undescribed_skills:
            detail = (
                f"{self.settings.agent} would not see the skill '{undescribed[0]}'; "
                "its front matter needs a name and a description"
            )
            return Attempt(prompt, failure=Outcome.SETUP_FAILURE, detail=detail)
        if not request.message and (faults := self._unloaded_files(request, sandbox)):
            return Attempt(prompt, failure=Outcome.SETUP_FAILURE, detail="; ".join(faults))
        access = self._access_for(request)
        if access.obstacle and not self._access.obstacle:
            return Attempt(
                prompt, failure=Outcome.SETUP_FAILURE, detail=access.obstacle, fatal=True
            )
        job = self._job(request, access, as_argument(system))
        if not all(map(fits_an_argument, job.argv)):
            detail = f"the prompt is too long for {self.settings.agent}, which takes an argument"
            return Attempt(prompt, failure=Outcome.SETUP_FAILURE, detail=detail)
        folder = self.adapter.program.skills_folder
        overlay = Overlay(self.own_files, request, sandbox)
        if request.workspace.image:
            placement = Placement(self.skills, folder, overlay)
            job = placement.in_an_image(self._in_image(job, request))
        else:
            folder = folder and through_links(folder, request.workspace, sandbox)
            placement = Placement(self.skills, folder, overlay)
            job = placement.prepared(job, sandbox)
        result = session.run(job, sandbox) if session else sandbox.run(job)
        result = self._noting_tokens(result, access)
        ended = attempt_of(prompt, result)
        reading = self._read(ended, result)
        failure = _failure(result, ended, reading)
        if result.stopped and not (result.machine_fault or result.exceeded):
            failure = unless_chosen(reading, request.until_loaded or "")
        if failure and failure.outcome is Outcome.TIMEOUT:
            failure = self._silence(reading, request.timeout) or failure
        if failure and access.key_advice and _is_for_lack_of_a_key(failure):
            failure = replace(failure, detail=f"{failure.detail}; {access.key_advice}")
        return replace(
            ended,
            reply=reading.reply,
            system=system,
            own_system=self.prompts.own_system(system),
            changes=placement.agents_own(ended.changes),
            traces=placement.traces(result, partial(sandbox.read, request.workspace)),
            usage=replace(reading.usage, model=reading.usage.model or self.settings.model),
            failure=failure.outcome if failure else None,
            detail=failure.detail if failure else "",
            fatal=bool(failure and failure.fatal),
            transcript=self._transcript(reading, started=not unprepared(result)),
            stream=self._without_fragments(ended.reply),
            program_version=self.installed.version,
            ended_at_choice=result.stopped or None,
        )

    def _in_image(self, job: Job, request: Request) -> Job:
        job = self.installed.lent_to_image(job, self._around.privacy.visible_parts)
        return in_image(job, self.settings, request, self.skills)

    def _unloaded_files(self, request: Request, sandbox: Sandbox) -> Sequence[str]:
        """Found before anything is paid, once for each set of a task's own instructions."""
        from fairtrial.arms.scripted.file_proof import prove_files  # it opens arms itself

        if not self.proves_files:
            return ()
        context = context_in(request.workspace, sandbox)
        with self._proving:
            if (key := key_of(context)) not in self._file_faults:
                self._file_faults[key] = prove_files(self, context, sandbox).faults
        return self._file_faults[key]

    def _linked_into_prompt(self) -> list[str]:
        """Files beyond references/ that a program with no folder for skills is sent."""
        skills = self.skills if self.adapter.program.skills_folder is None else ()
        linked = (path for skill in skills for path in skill.linked())
        return [path for path in linked if not path.startswith("references/")]

    def _skill_names(self) -> tuple[str, ...]:
        names = tuple(map(known_as, self.skills))
        if twice := sorted({name for name in names if names.count(name) > 1}):
            cause = f"two skills of one arm are named '{twice[0]}'; an agent would see only one"
            raise InputError(Problem(cause))
        return names

    def _choosable(self) -> tuple[str, ...]:
        if self.settings.force_skill or self.adapter.program.skills_folder is None:
            return ()
        has_plugins = any(argument.startswith("--plugin-dir") for argument in self.settings.args)
        return (*self._setup.skills, *[ANY] * bool(has_plugins or self.settings.plugins))

    def _track_arguments(self) -> dict[NamedArgument, list[Path]]:
        """The arguments that are paths, each with the mounts that it needs."""
        args, folder = self.settings.args, self.place.folder
        named = {}
        for argument in named_arguments(args, folder):
            if self._around.privacy.hides(argument.path):
                self.warnings.append(f"args: no arm may see '{argument.name}'; it is left out")
            else:
                named[argument] = self._around.mounts_of(argument.path)
        within = {path for text in args for path in paths_within(text, folder)}
        for path in within - {argument.path for argument in named}:
            self._around.track(path)
        return named

    def _access_for(self, request: Request) -> Access:
        login = self.adapter.program.login
        with self._lending:
            access = for_attempt(self._access, login, self.installed.path, request.timeout)
            self._lent |= set(access.secrets)
        return access

    def _noting_tokens(self, result: JobResult, access: Access) -> JobResult:
        """The result less its copy of the sign-in, which the agent may have renewed."""
        collected = dict(result.collected)
        copies = [File(collected.pop(path)) for path in access.home_paths if path in collected]
        with self._lending:
            self._lent |= {token for file in copies for token in tokens_in(file)}
        return replace(result, collected=collected)

    def _job(self, request: Request, access: Access, system: str) -> Job:
        prompt = request.input.prompt
        if self.adapter.program.skills_folder is None:
            prompt = "\n\n".join(
                [*filter(None, [system]), *(skill.as_prompt() for skill in self.skills), prompt]
            )
        args, mounts = list(self._setup.args), []
        for argument, parts in self._named.items():
            if not argument.is_in(request.workspace):
                args[argument.index] = f"{argument.option}{argument.path}"
                mounts += parts
        setup = replace(self._setup, args=tuple(args), system=system, image=request.workspace.image)
        launch = self.extensions.equipped(self.adapter.launch(setup, as_argument(prompt)))
        if request.message:  # The session already holds a forced skill.
            plain = self.adapter.launch(replace(setup, force_skill=False), as_argument(prompt))
            launch = replace(launch, stdin=plain.stdin)
        argv = [str(self.installed.path or self.adapter.program.name), *launch.args]
        env = {**launch.env, **access.env, **self._around.environment.values, **access.moved}
        visible = self._around.privacy.visible_parts
        installed = () if request.workspace.image else self.installed.mounts
        mounts += [part for mount in installed for part in visible(mount)]
        job = self._around.job(argv, request, env, [*mounts, *self.extensions.mounts])
        if (skill := request.until_loaded) is not None:
            offered = self.info.choosable or ()
            job = replace(job, stop=stop_at_choice(self.adapter, skill, offered, launch.log))
        return replace(
            job,
            stdin=encode(well_formed(launch.stdin)),
            home={**launch.home, **access.home},
            programs=["git", *self.adapter.program.helpers],
            collect=[
                *([f"{HOME}/{launch.log}/**"] if launch.log else ()),
                *access.home_paths,
                *self.extensions.logs,
            ],
            limits=replace(job.limits, output=_STREAM_BYTES),
            ordinary_user=launch.ordinary_user,
        )

    def _read(self, ended: Attempt, result: JobResult) -> Reading:
        logs = self.extensions.without_logs(result).collected.values()
        lines = "\n".join([ended.reply, *map(decode, logs)])
        reading = sound_reading(self.adapter, self._setup, lines, ended.stderr)
        return self.extensions.noted(reading, result)

    def _silence(self, reading: Reading, limit: float) -> Failure | None:
        """Time that went on waiting for a server that sent nothing is not the agent's slowness."""
        if self.adapter.program.skills_folder is None:  # plain text comes only at the end
            return None
        if not (reading.events or reading.answering or reading.usage.input_tokens):
            detail = f"no answer came from the model's server in {limit:g}s"
            return Failure(Outcome.PROVIDER_ERROR, detail)
        waited = time.time() - reading.waiting_since if reading.waiting_since else 0
        if waited > min(limit / 2, _LONGEST_SILENCE):
            detail = f"no answer came from the model's server in the last {waited:.0f}s"
            return Failure(Outcome.PROVIDER_ERROR, detail)
        return None

    def _without_fragments(self, stream: str) -> str:
        if prefix := self.adapter.program.fragment_prefix:
            return "\n".join(line for line in stream.split("\n") if not line.startswith(prefix))
        return stream

    def _transcript(self, reading: Reading, *, started: bool) -> Transcript | None:
        if self.adapter.program.skills_folder is None:  # plain text shows no tools
            return None
        offered = (*self._setup.skills, *reading.skills_found) if started else ()
        texts = (file.text for skill in self.skills for file in skill.files.values())
        events = with_skill_lines(reading.events, texts)
        return Transcript(events, offered, tuple(dict.fromkeys(reading.skills_loaded)))


def _is_for_lack_of_a_key(failure: Failure) -> bool:
    return failure.outcome is Outcome.PROVIDER_ERROR and bool(_NOT_LET_IN.search(failure.detail))


def _failure(result: JobResult, ended: Attempt, reading: Reading) -> Failure | None:
    """The stream knows more than the exit status, and a fault that it cannot place is ours."""
    if cause := result.machine_fault or unprepared(result):
        return Failure(Outcome.SETUP_FAILURE, cause)
    if reading.failure:
        return reading.failure
    if reading.recovered and result.exit_code == 1 and not result.exceeded:
        return None
    if ended.failure and (result.exceeded or result.signal or reading.finished):
        return Failure(ended.failure, ended.detail)
    if reading.finished:
        return None
    if ended.failure and reading.events:
        return Failure(Outcome.TOOL_FAILURE, f"the program {result.ending} midway")
    if ended.failure:
        return Failure(Outcome.SETUP_FAILURE, f"before the agent began, {ended.detail}")
    return Failure(Outcome.SETUP_FAILURE, "the agent's output could not be read to its end")
