"""The command arm: any program, run in the task's workspace, and what it says that it spent."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from fairtrial.arms.agents.overlay import Overlay
from fairtrial.arms.agents.workspace import Placement, unprepared
from fairtrial.arms.base import ArmSettings, BaseArm
from fairtrial.arms.command_line import CommandLine
from fairtrial.arms.in_image import in_image
from fairtrial.arms.own_files import FILES_HELP, OwnFiles
from fairtrial.arms.process import (
    Surroundings,
    as_argument,
    attempt_of,
    fits_an_argument,
    linter_files,
)
from fairtrial.core.attempt import Attempt, Request, Usage
from fairtrial.core.files import File, Files, encode, stays_inside
from fairtrial.core.job import ASIDE
from fairtrial.core.keys import key_of
from fairtrial.core.outcome import Outcome
from fairtrial.core.protocols import Arm, Sandbox
from fairtrial.sandbox.lending import failed_to_load
from fairtrial.suite.settings import Place
from fairtrial.suite.skill import Skill

_PROMPT_FILE = "prompt.txt"
_SYSTEM_FILE = "system.txt"
_USAGE_FILE = f"{ASIDE}/usage.json"
_TOO_LONG = (
    "the prompt is too long for an argument; drop {prompt} from the command, and read standard "
    "input or $FAIRTRIAL_PROMPT_FILE"
)


class CommandSettings(ArmSettings):
    command: str | tuple[str, ...] = Field(description="A shell line or an argument list.")
    files: OwnFiles = Field({}, description=FILES_HELP)

    @field_validator("command", mode="before")
    @classmethod
    def _is_a_command(cls, written: object) -> object:
        parts = written if isinstance(written, list | tuple) else [written]
        if any(isinstance(part, dict) and "prompt" in part for part in parts):
            raise ValueError('put quotes round "{prompt}", or YAML reads it as a mapping')
        if not all(isinstance(part, str | int | float) for part in parts):
            raise ValueError("a command is a shell line or a flat list of arguments")
        if not parts or not str(parts[0]).strip():
            raise ValueError("the command is empty")
        if any(as_argument(str(part)) != str(part) for part in parts):
            raise ValueError("a command cannot hold a NUL or a lone surrogate")
        return tuple(map(str, parts)) if parts is written else str(written)

    def open(self, place: Place) -> Arm:
        return CommandArm(self, place)


class CommandArm(BaseArm):
    def __init__(self, settings: CommandSettings, place: Place) -> None:
        super().__init__("command", settings, place)
        if settings.network:  # it may call a service, which no key covers
            self.info = replace(self.info, asked_again="under_gate")
        around = self._around = Surroundings(settings, place, self.skills)
        search_path = around.environment.values.get("PATH")
        line = self._line = CommandLine(settings.command, place, around.privacy, search_path)
        self._settings = settings
        self._through_shell = line.through_shell
        self._skill_folders = _skill_folders(self.skills)
        self.warnings += dict.fromkeys([*around.warnings, *line.warnings])
        self._identity = key_of(
            "command",
            [around.portable(argument) for argument in line.argv],
            {around.portable(name): digest for name, digest in line.fingerprints.items()},
            around.identity(),
            [skill.version for skill in self.skills],
        )

    @property
    def secrets(self) -> Collection[str]:
        return self._around.environment.secrets

    def identity(self, task_id: str, repeat: int) -> object:
        # The program is told the task's id, so two tasks with one prompt may be answered apart.
        return [self._identity, task_id]

    def obstacles(self) -> Sequence[str]:
        return [*self._line.obstacles, *self._around.environment.obstacles]

    def obstacles_in_images(self) -> Sequence[str]:
        return [each for each in self.obstacles() if each not in self._line.missing]

    def dispatch(self, request: Request, sandbox: Sandbox) -> Attempt:
        def in_workspace(name: str) -> bool:
            path = str(PurePosixPath(name))
            if path in self.own_files:
                return self.own_files[path] is not None
            return stays_inside(name) and sandbox.read(request.workspace, path) is not None

        system, prompt = self.prompts.fill(request.input)
        if image := request.workspace.image:
            argv, files, lent = self._line.resolve_in(image, as_argument(prompt), in_workspace)
        else:
            (argv, files), lent = self._line.resolve(as_argument(prompt), in_workspace), {}
        if not all(map(fits_an_argument, argv)):
            return Attempt(prompt, failure=Outcome.SETUP_FAILURE, detail=_TOO_LONG)
        job = replace(
            self._around.job(argv, request, self._variables(request), files),
            stdin=encode(prompt),
            aside={
                _PROMPT_FILE: File.of(prompt),
                _SYSTEM_FILE: File.of(system),
                **linter_files(),
                **self._skill_files(),
            },
            collect=[_USAGE_FILE],
            programs=self._line.programs,
            lent=lent,
        )
        job = in_image(job, self._settings, request, self.skills)
        placement = Placement((), None, Overlay(self.own_files, request, sandbox))
        result = sandbox.run(placement.for_a_command(job))
        attempt = attempt_of(prompt, result, through_shell=self._through_shell)
        if result.exit_code == 125 and (cause := unprepared(result)):
            attempt = replace(attempt, failure=Outcome.SETUP_FAILURE, detail=cause)
        if lent and attempt.failure and (cause := failed_to_load(attempt.stderr)):
            attempt = replace(attempt, failure=Outcome.SETUP_FAILURE, detail=cause)
        usage, fault = read_usage(result.collected.get(_USAGE_FILE, b""))
        return replace(
            attempt,
            system=system,
            own_system=self.prompts.own_system(system),
            changes=placement.agents_own(attempt.changes),
            traces=placement.traces(result, partial(sandbox.read, request.workspace)),
            usage=replace(usage, model=usage.model or self.info.model),
            stderr=f"{attempt.stderr}\n[fairtrial: {fault}]\n" if fault else attempt.stderr,
        )

    def _variables(self, request: Request) -> dict[str, str]:
        repo = request.input.start.repo
        task = request.task_id.removeprefix(f"{repo.id}:") if repo else request.task_id
        step = request.step or ""
        variables = {
            "FAIRTRIAL_PROMPT_FILE": f"{ASIDE}/{_PROMPT_FILE}",
            "FAIRTRIAL_SYSTEM_FILE": f"{ASIDE}/{_SYSTEM_FILE}",
            "FAIRTRIAL_USAGE_FILE": _USAGE_FILE,
            "FAIRTRIAL_TASK": as_argument(task.removesuffix(f"/{step}") if step else task),
            "FAIRTRIAL_STEP": as_argument(step),
            "FAIRTRIAL_REPO": repo.id if repo else "",
            "FAIRTRIAL_REPEAT": str(request.repeat),
        }
        if folders := [f"{ASIDE}/{folder}" for folder in self._skill_folders]:
            variables |= {"FAIRTRIAL_SKILL": folders[0], "FAIRTRIAL_SKILLS": ":".join(folders)}
        return variables

    def _skill_files(self) -> Files:
        return {
            f"{folder}/{path}": file
            for folder, skill in self._skill_folders.items()
            for path, file in skill.files.items()
        }


def _skill_folders(skills: Sequence[Skill]) -> dict[str, Skill]:
    """Where each skill is put. It keeps its folder's name, even if another has the same."""
    folders: dict[str, Skill] = {}
    for number, skill in enumerate(skills, 1):
        usual = f"skills/{skill.name}"
        folders[f"skills-{number}/{skill.name}" if usual in folders else usual] = skill
    return folders


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("not a number")
    return value


_Tokens = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(_not_a_truth_value)]
_Dollars = Annotated[float, Field(ge=0, le=10**9), BeforeValidator(_not_a_truth_value)]
_Label = Annotated[str, Field(max_length=200)]


class _Reported(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    model: _Label | None = None
    input_tokens: _Tokens | None = None
    output_tokens: _Tokens | None = None
    cache_read_tokens: _Tokens | None = None
    cache_write_tokens: _Tokens | None = None
    cost: _Dollars | None = None
    stage: _Label | None = None


def read_usage(data: bytes) -> tuple[Usage, str | None]:
    """The usage, and what was wrong with the file. A bad value is unknown; the rest stand."""
    if not data.strip():
        return Usage(), None
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return Usage(), "the usage file is not one JSON object, so it is ignored"
    usage, fault = usage_in(fields)
    return usage, fault and f"the usage file's {fault}"


def usage_in(fields: Mapping[str, object]) -> tuple[Usage, str | None]:
    """The usage that these keys state, and which of them are not valid."""
    fields = {name: fields[name] for name in _Reported.model_fields if name in fields}
    try:
        return Usage(**dict(_Reported.model_validate(fields))), None
    except ValidationError as error:
        bad = {str(fault["loc"][0]) for fault in error.errors()}
    rest = _Reported.model_validate({name: fields[name] for name in fields.keys() - bad})
    return Usage(**dict(rest)), f"{', '.join(sorted(bad))} is not valid"
