"""What an arm is asked, and the record of what it did."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from fairtrial.core.files import Changes, Traces, Workspace
from fairtrial.core.outcome import Outcome
from fairtrial.core.pacing import Lanes
from fairtrial.core.task import Script, TaskInput
from fairtrial.core.transcript import Event, Transcript

CUT_REPLY = "the reply was cut off by its token limit"
CUT_PROMPT = "the server read only"
"""How the detail of a `context_limit` begins, for two causes that a report warns of."""

ReplyKind = Literal["response", "completion", "solution"]
"""A chat reply; code that continues the answer file; or the whole answer file."""


@dataclass(frozen=True, slots=True)
class Patience:
    """For an arm that must wait before it asks its server again."""

    tell: Callable[[str], None] = lambda _: None
    """Shows the user a line."""
    run_out: Callable[[], str | None] = lambda: None
    """The limit that forbids any more waiting, if one does."""
    lanes: Lanes | None = None
    """Through these, a command's chat requests to one server wait together."""


@dataclass(frozen=True, slots=True)
class Request:
    """All that an arm is told. It holds no check and no good answer."""

    task_id: str
    input: TaskInput
    workspace: Workspace
    repeat: int
    timeout: float
    step: str | None = None
    patience: Patience = field(default=Patience(), compare=False, kw_only=True)
    images: Sequence[bytes] = field(default=(), kw_only=True)
    """To be sent with the prompt. Only a chat model that judges is given any."""
    message: str | None = field(default=None, kw_only=True)
    """At a later turn of a conversation: what is sent, as written, in place of the prompt."""
    until_loaded: str | None = field(default=None, kw_only=True)
    """If set, an agent is stopped once it has loaded this skill (`*`: any; empty: none in
    particular), or has made `MOST_CALLS` tool calls."""
    shared: str | None = field(default=None, compare=False, kw_only=True)
    """Set if other requests repeat the arm's system prompt, so that a provider's cache pays: the
    opening of the prompt that they repeat too, which may be empty."""


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens and dollars; None where unknown. `input_tokens` leaves out the cached ones."""

    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None
    stage: str | None = None
    price: Mapping[str, float] | None = None
    """The dollars per million tokens that gave `cost`; None if the arm stated its own cost."""
    cache_write_1h_tokens: int | None = None
    """Those of `cache_write_tokens` that are kept for an hour, at a higher price."""
    by_model: Mapping[str, Mapping[str, int]] | None = None
    """If several models took part: each one's share of the token fields above."""
    service_tier: str | None = None
    """The tier that served it, such as `fast`, `priority` or `flex`; None for the standard one."""
    turns: "Sequence[Usage] | None" = field(default=None, kw_only=True)
    """Of a conversation: the parts of which this is the sum. Each is priced by itself."""


@dataclass(frozen=True, slots=True)
class Attempt:
    """What happened. It is stored before anything parses it, and never changes."""

    prompt: str
    reply: str = ""
    reply_kind: ReplyKind = "response"
    system: str = ""
    changes: Changes = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    failure: Outcome | None = None
    """Set when the arm did not finish: one of the outcomes above `no_progress`."""
    detail: str = ""
    """Why it failed, in a sentence."""
    cut_off: bool = False
    """The reply ended at its token limit."""
    patch: str | None = field(default=None, kw_only=True)
    """A diff of the starting files that is not yet among `changes`, as it may not apply."""
    script: Script | None = field(default=None, kw_only=True)
    """Of a known answer: what is yet to be run. The grader runs it, and grades what it leaves."""
    fatal: bool = False
    """Every further attempt would fail alike, as after a 401, so the run stops."""
    stderr: str = ""
    exit_code: int | None = None
    signal: str | None = None
    seconds: float = 0.0
    transcript: Transcript | None = None
    """None for an arm that gives none."""
    stream: str | None = None
    """An agent program's raw output."""
    program_version: str | None = None
    not_kept: Mapping[str, int] | None = None
    """The sizes of the changed files that were too much to keep, by path."""

    @property
    def not_kept_in_words(self) -> str:
        """Such as "node_modules/ (300 MiB in 1,204 files)", largest first; empty if none."""
        sizes: dict[str, list[int]] = {}
        for path, size in (self.not_kept or {}).items():
            top = path[:1] + "".join(path[1:].partition("/")[:2])  # In an image it may be absolute.
            sizes.setdefault(top, []).append(size)
        named = [
            f"{name} ({sum(each) / 2**20:,.0f} MiB"
            + (f" in {len(each):,} files)" if len(each) > 1 else ")")
            for name, each in sorted(sizes.items(), key=lambda item: -sum(item[1]))
        ]
        return ", ".join(named[:3]) + (f" and {len(named) - 3:,} more" if named[3:] else "")

    thinking: str = ""
    """What a chat model thought before it replied. No check reads it."""
    ask_again: bool = False
    """It failed for a cause that may pass unseen, so it is not reused, whatever its outcome."""
    traces: Traces = field(default_factory=Traces)
    own_system: str | None = None
    """Set if the arm has a `system` or a `template`: its `system` as filled, without its skills.
    Checks then take `prompt` for the task's."""
    ended_at_choice: bool | None = None
    """The agent was stopped once its choice of a skill was known, so its work is not whole."""
    turns: "Sequence[Attempt] | None" = field(default=None, kw_only=True)
    """Of a conversation: each turn, with its own message and reply, and all changes so far."""

    @property
    def shown_transcript(self) -> Transcript | None:
        """For readers: an agent's transcript, or a chat model's thinking and reply."""
        if self.turns and self.transcript is None:
            events = []
            for turn in self.turns:
                events += [Event("user", turn.prompt), Event("reasoning", turn.thinking)]
                events.append(Event("message", turn.reply))
            return Transcript([event for event in events[1:] if event.text])
        if not self.thinking:
            return self.transcript
        said = [Event("message", self.reply)] if self.reply else []
        return Transcript([Event("reasoning", self.thinking), *said])


@dataclass(frozen=True, slots=True)
class ArmInfo:
    """What reports say of an arm. It holds no secret."""

    kind: str
    model: str | None = None
    skills: Sequence[str] = ()
    skill_version: str | None = None
    baseline: bool = False
    note: str | None = None
    agent: str | None = None
    """Which agent program, for an arm of that kind."""
    default_limit: bool = False
    """It is a chat model that sets no `max_tokens`."""
    server: str | None = None
    """The scheme and host of its `base_url`, which tell whose prices apply. No report shows it."""
    version: str | None = None
    """The user's name for the state of what the arm calls. It is part of each attempt's key."""
    asked_again: Literal["always", "under_gate"] | None = None
    """Declared by an arm that can change unseen: on which new runs it is asked again, unless it
    has a `version`."""
    against: Sequence[str] | None = None
    """The arms to compare it with, in place of its baseline."""
    since: str | None = None
    """The revision, if `--since` added it. It is then a yardstick, and is not on trial."""
    choosable: Sequence[str] | None = field(default=None, kw_only=True)
    """For an agent, the skills that it may choose to load. `*` stands for those of plugins."""

    @property
    def states_its_cost(self) -> bool:
        """It runs the user's own code, for which no price can be known beforehand."""
        return self.kind in ("command", "function", "http")


_ROUTE = re.compile(r"^.*/|^(?:[a-z-]+\.)+(?=[a-z])")
"""A provider or a region before the name: `openai/`, `us.anthropic.`."""
_EDITION = re.compile(
    r"\[\w+\]$|:(?:free|nitro|floor|online|latest)$|-v\d+:\d+$|\.gguf$|-latest\b"
    r"|[-@](?:20\d\d-?\d\d-?\d\d|\d\d-20\d\d|\d\d-\d\d|\d{4}|00\d)(?![\w.])"
)
"""A dated snapshot, or a way of serving it, which makes no other model."""


def is_substitute(arm: ArmInfo, answered: str | None) -> bool:
    """Whether another model answered. On a command or a replay, `model` is only a label."""
    if arm.kind not in ("model", "agent") or not (arm.model and answered):
        return False
    return not same_model(arm.model, answered)


def same_model(asked: str, answered: str) -> bool:
    """A snapshot is its model, and an alias without a version stands for any version.

    So `gpt-4o` is `gpt-4o-2024-08-06` and `sonnet` is `claude-sonnet-4-6`, but `gpt-5` is neither
    `gpt-5-mini` nor `gpt-5.5`, and one snapshot is not another.
    """
    words, version, dates = _parts(asked)
    their_words, their_version, their_dates = _parts(answered)
    if dates and their_dates and dates != their_dates:
        return False
    if len(words) == 1 and not version and "".join(words).isalpha():
        return words <= their_words
    return words == their_words and version in ([], their_version)


def _parts(model: str) -> tuple[set[str], list[str], list[str]]:
    name = _ROUTE.sub("", _ROUTE.sub("", model.lower()))
    dates = [re.sub(r"\D", "", each) for each in _EDITION.findall(name) if re.match(r".\d", each)]
    parts = re.findall(r"[a-z0-9]+", _EDITION.sub("", name))
    version = [part for part in parts if part.isdigit()]
    while version[1:] and version[-1] == "0":
        version.pop()
    return {part for part in parts if not part.isdigit()}, version, dates
