"""What each agent program brings: a way to start it, and a parser of its output."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from fairtrial.arms.faults import Fault, fault_in, overflow_line
from fairtrial.core.attempt import Usage
from fairtrial.core.files import File, Files, Image
from fairtrial.core.outcome import Outcome
from fairtrial.core.transcript import Event

Record = dict[str, Any]
"""One line of an agent's JSON output."""


class SignInError(Exception):
    """Why a sign-in cannot be used, and what to do."""


@dataclass(frozen=True, slots=True)
class Login:
    """Where a subscription's sign-in is kept. Only an arm with `login: true` is given it."""

    how: str
    """What to do to sign in, such as "run `codex login`"."""
    files: Sequence[str] = ()
    """Relative to HOME. Those that exist are copied."""
    variables: Sequence[str] = ()
    moved_by: Mapping[str, str] = field(default_factory=dict)
    """Variables that stand for a folder of HOME, such as {"CODEX_HOME": ".codex"}."""
    for_whom: str | None = None
    """Ends "to sign in with ..." in a first suite. None if a newcomer is unlikely to have it."""
    lend: Callable[[Path, Path, float], File] | None = None
    """Makes each attempt's copy of a file, from its path, the program's and the attempt's seconds.

    It is for a sign-in that a plain copy could end. May raise SignInError or OSError.
    """


@dataclass(frozen=True, slots=True)
class ModelQuery:
    """How to ask a program which model it would use. It runs offline, in an empty HOME."""

    args: Sequence[str]
    read: Callable[[str], str | None]
    """From its standard output to the model. None, or an error, if that names none."""
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: str = ""


@dataclass(frozen=True, slots=True)
class ChoiceSigns:
    """Patterns for lines of a program's output, by which it is stopped once it has chosen."""

    loads: Sequence[Sequence[str]]
    """For each way to load a skill, the lines that show it. NAME stands for the skill's name."""
    result: str
    """A tool call has ended."""
    billed: str = ""
    """The line to wait for after these, if the request's tokens are told only then."""
    bills_in_log: bool = False
    """That line is in the log, which shows the others too."""


@dataclass(frozen=True, slots=True)
class Program:
    name: str
    """On PATH."""
    install: str
    skills_folder: str | None
    """Where in the workspace it looks for skills. None: they are put before the prompt."""
    login: Login | None = None
    version_args: Sequence[str] = ("--version",)
    """Empty if it tells no version."""
    helpers: Mapping[str, str] = field(default_factory=dict)
    """Other programs that it needs on PATH, each with the way to install it."""
    beside: Sequence[str] = ()
    """Other programs that it looks for in its own folder."""
    drops_undescribed_skills: bool = False
    """It passes over a skill that lacks a name or a description, and does not say so."""
    optional_keys: Sequence[str] = ()
    """Variables that it is given if the user has them, though it can start without."""
    fragment_prefix: str | None = None
    """Starts the lines that hold a piece of what a later line repeats. They are not stored."""
    model_query: ModelQuery | None = None
    """It gives the model that `init` writes."""
    usual_model: str | None = None
    """What `init` writes if the program is not installed, or does not tell."""
    choice_signs: ChoiceSigns | None = None
    state: Sequence[str] = ()
    """What it writes for itself, in HOME unless absolute. In an image, that is no change."""
    helpers_folder: str | None = None
    """Where in HOME it looks for its `helpers` after PATH."""


@dataclass(frozen=True, slots=True)
class Setup:
    """An arm's settings, as an adapter needs them."""

    model: str | None = None
    base_url: str | None = None
    args: Sequence[str] = ()
    skills: Sequence[str] = ()
    """The names of those placed."""
    force_skill: bool = False
    login: bool = False
    retries: int = 4
    """Of one request to the model."""
    model_only: Sequence[str] = ()
    """Those of `skills` that say `user-invocable: false`, and so are no slash command."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The arm's own `env`."""
    api_key_env: str | None = None
    system: str = ""
    """To add to the program's own instructions."""
    files: Files = field(default_factory=dict)
    """Those of the arm's `files` that are laid."""
    image: Image | None = None
    """The one that it runs in."""


@dataclass(frozen=True, slots=True)
class Launch:
    args: Sequence[str]
    """After the program's name. These and `env` may hold the stand-ins of `core.job`."""
    stdin: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    """The arm's own `env` overrides these."""
    home: Files = field(default_factory=dict)
    log: str | None = None
    """A folder of HOME that the program logs to. `read` gets those lines after the stream's."""
    ordinary_user: bool = False
    """With these arguments the program refuses to run as root."""


@dataclass(frozen=True, slots=True)
class Failure:
    outcome: Outcome
    detail: str
    fatal: bool = False

    @classmethod
    def of(cls, fault: Fault) -> "Failure":
        return cls(fault.outcome, fault.detail, fault.fatal)


@dataclass(frozen=True, slots=True)
class Reading:
    """What a stream tells, as far as it goes."""

    reply: str = ""
    events: Sequence[Event] = ()
    skills_loaded: Sequence[str] = ()
    usage: Usage = field(default_factory=Usage)
    """fairtrial prices the tokens. A cost with an empty `price` stands if it knows no price."""
    failure: Failure | None = None
    finished: bool = False
    """The stream reached the event that closes it."""
    recovered: bool = False
    """It got over an error, of which its exit status may still tell."""
    skills_found: Sequence[str] = ()
    """Those that the arm's `args` brought, as a plugin's."""
    answering: bool = False
    """The model's server began a reply, though no event may have come of it yet."""
    waiting_since: float | None = None
    """If the stream ends on a request of which nothing came back: when it went, in Unix time."""


class Adapter(Protocol):
    @property
    def program(self) -> Program: ...

    def keys(self, setup: Setup) -> Sequence[str]:
        """The variables that may hold its API key; the first that is set is passed in.

        With `base_url` and none for it, the first gets a placeholder. Empty if it needs none.
        """

    def launch(self, setup: Setup, prompt: str) -> Launch:
        """Raises ValueError, with the fix, for settings that the program cannot take."""

    def read(self, setup: Setup, stdout: str, stderr: str) -> Reading:
        """The stream may be cut off anywhere, and may hold lines of any other kind."""


def json_lines(stream: str) -> Iterator[Record]:
    """The lines that are JSON objects."""
    for line in stream.split("\n"):  # not splitlines: JSON may hold a bare U+2028
        if line.lstrip().startswith("{"):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                continue


def unix_time(stamp: object) -> float | None:
    """From ISO 8601. None for anything else."""
    try:
        return datetime.fromisoformat(str(stamp)).timestamp()
    except ValueError:
        return None


def calls_that_worked(events: Sequence[Event]) -> list[Event]:
    done = {event.call_id for event in events if event.kind == "tool_result" and not event.failed}
    return [event for event in events if event.kind == "tool_call" and event.call_id in done]


def skills_read(setup: Setup, folder: str, path: object) -> list[str]:
    """The placed skill whose SKILL.md a tool read at this path, if any."""
    return [name for name in setup.skills if str(path).endswith(f"{folder}/{name}/SKILL.md")]


def api_failure(message: str, status: int | None = None) -> Failure:
    """What an error from the model's server means."""
    if fault := fault_in(message):
        return Failure.of(fault)
    if status != 429 and (line := overflow_line(message)):
        return Failure(Outcome.CONTEXT_LIMIT, line)
    said = " ".join(message.split())[:300] or "the model's server gave an error"
    detail = said if status is None or str(status) in said else f"HTTP {status}: {said}"
    return Failure(Outcome.PROVIDER_ERROR, detail, fatal=status in (401, 402, 403, 404))


def denied(tool: str) -> Failure:
    detail = f"the agent was denied its tool {tool}; look at the arm's args and the task's settings"
    return Failure(Outcome.SETUP_FAILURE, detail)
