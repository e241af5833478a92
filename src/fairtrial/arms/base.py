"""The settings and behaviour that every kind of arm shares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from fairtrial.arms.environment import Environment, Variables
from fairtrial.arms.own_files import read_own_files
from fairtrial.arms.prompts import Prompts, PromptSource
from fairtrial.core.attempt import ArmInfo, Attempt, Request
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Arm, Recorded, Sandbox
from fairtrial.core.task import TaskInput
from fairtrial.suite.settings import Duration, ExistingPath, OneOrMore, Place, Settings
from fairtrial.suite.skill_sources import SkillSource, skill_from

_SURROGATE = re.compile("[\ud800-\udfff]")


def _expanded(version: str) -> str:
    """Left as written, `${BUILD_ID}` would give every build one version."""
    variables = Environment({"version": version})
    if variables.obstacles or not variables.values["version"].strip():
        raise ValueError(f"'{version}' gives no version, as it is empty or a variable is not set")
    return variables.values["version"]


class ArmSettings(Settings):
    """One entry under `arms`. A subclass adds the key that names its kind."""

    model: str | None = Field(None, description="A label for reports and for pairing baselines.")
    baseline: bool = Field(False, description="Other arms are compared with this one.")
    against: OneOrMore[str] | None = Field(
        None, description="The arms to compare it with, in place of its baseline."
    )
    skill: OneOrMore[SkillSource] = Field(
        (), description="Folders with a SKILL.md, globs, or {path, rev} as of a git revision."
    )
    system: PromptSource | None = Field(
        None, description="The system prompt: a template, as text or {path: FILE}."
    )
    template: PromptSource | None = Field(
        None, description="The message in place of the task's prompt: text or {path: FILE}."
    )
    all_skills: bool = Field(
        False, description="Give every task all the skills of a glob, and not only its own."
    )
    force_skill: bool = Field(False, description="Make an agent load its skill.")
    timeout: Duration | None = Field(None, description="In place of each task's time limit.")
    env: Variables = Field({}, description="Names to pass through, or values with ${VAR}.")
    mounts: OneOrMore[ExistingPath] = Field((), description="Paths that it may read.")
    network: bool = Field(True, description="Whether its program has a network.")
    watch: OneOrMore[str] = Field((), description="Globs whose change makes attempts stale.")
    version: Annotated[str, AfterValidator(_expanded)] | None = Field(
        None, description="Any text, such as ${BUILD_ID}. A new one makes attempts stale."
    )
    note: str | None = Field(None, description="A line that reports show.")

    @abstractmethod
    def open(self, place: Place) -> Arm:
        """Read the files that it names. Raises InputError.

        Nothing in `place.private`, file or folder, is shown to the arm or enters its identity.
        """


class BaseArm(ABC):
    """An Arm with its skills read and its report line made."""

    def __init__(self, kind: str, settings: ArmSettings, place: Place) -> None:
        self.skills = [skill_from(source, place) for source in dict.fromkeys(settings.skill)]
        versions = [skill.version for skill in self.skills]
        self.info = ArmInfo(
            kind=kind,
            model=settings.model,
            skills=tuple(skill.name for skill in self.skills),
            skill_version=key_of(versions)[:12] if versions else None,
            baseline=settings.baseline,
            against=settings.against and tuple(dict.fromkeys(settings.against)),
            note=settings.note,
            version=settings.version,
            server=server_of(getattr(settings, "base_url", None)),
        )
        self.timeout = settings.timeout
        self.warnings = [warning for skill in self.skills for warning in skill.warnings]
        self.prompts = Prompts(settings.system, settings.template, place)
        self.warnings += self.prompts.warnings
        self.own_files = read_own_files(getattr(settings, "files", {}), place)

    @property
    def recorded(self) -> Recorded | None:
        return None

    @property
    def secrets(self) -> Collection[str]:
        return ()

    @property
    def names(self) -> frozenset[str]:
        """Those of a task that reach it: `prompt`, and names of `vars`. `vars` stands for all."""
        return self.prompts.names

    def filled(self, given: TaskInput) -> object:
        wording = self.prompts.fill(given)
        return list(wording) if self.prompts.templates else None

    def unfit_for(self, task_id: str, given: TaskInput) -> str | None:
        """Why it cannot take this task, with the fix."""
        return unfit(given)

    def obstacles(self) -> Sequence[str]:
        return ()

    def obstacles_in_images(self) -> Sequence[str]:
        """Where each of its tasks has an image, which may hold what this machine lacks."""
        return self.obstacles()

    @abstractmethod
    def identity(self, task_id: str, repeat: int) -> object: ...

    @abstractmethod
    def dispatch(self, request: Request, sandbox: Sandbox) -> Attempt: ...


def unfit(given: TaskInput) -> str | None:
    """For an arm that answers one message."""
    if not given.turns:
        return None
    return (
        "the task has `turns`, and only a chat model, claude-code, codex, gemini, opencode or a"
        " replay can hold a conversation; leave one of the two out with --arm or --task"
    )


def server_of(url: str | None) -> str | None:
    """Its scheme and host alone, as the rest may hold a secret."""
    return re.sub(r"(?s)(?<=://)(?:[^/?#]*@)?([^/?#]*).*", r"\1", url) if url else None


def well_formed(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which no request or argument can carry."""
    return _SURROGATE.sub("\ufffd", text)
