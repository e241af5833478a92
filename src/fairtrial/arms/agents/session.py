"""A conversation with an agent program: one job a turn, each resuming the program's session.

A later job starts from the workspace and the HOME that the one before it left.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from fairtrial.arms.agents.adapter import Record, json_lines
from fairtrial.arms.agents.claude_code import usage_in
from fairtrial.arms.conversation import converse
from fairtrial.core.attempt import Attempt, Request, Usage
from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import GIT, Changes, File, Traces, Workspace, decode, matches
from fairtrial.core.job import HOME, WALLED, WORKSPACE, Job, JobResult
from fairtrial.core.outcome import Outcome
from fairtrial.core.protocols import Sandbox
from fairtrial.core.turns import total_of, without
from fairtrial.sandbox.launcher.packing import PACKED, unpack

_WHOLE_HOME = f"{HOME}/{PACKED}"


def _tells_codex_its_setting(record: Record) -> bool:
    """Which thread this is, and which skills it was told of."""
    entry = record.get("payload")
    told = isinstance(entry, dict) and entry.get("role") in ("developer", "user")
    return told or record.get("type") == "session_meta"


@dataclass(frozen=True, slots=True)
class Resumption:
    id_field: str
    """Where the program's stream names its session."""
    arguments: Sequence[str]
    """They stand before that name, at the end of the command line."""
    still_holds: Callable[[Record], bool] = lambda _: False
    """For a line that an earlier turn logged. Any other would count a second time."""
    stale: Sequence[str] = ()
    """Globs in HOME that it makes anew. They name a job's folders, which move if unconfined."""
    needs_walls: bool = False
    """It ties a session to the first turn's folder, whose path only bubblewrap gives again."""
    running_totals: bool = False
    """Its closing event may count the session's earlier turns too."""


RESUMPTIONS: Mapping[str, Resumption] = {
    "claude-code": Resumption("session_id", ["--resume"], running_totals=True),
    "codex": Resumption(
        "thread_id", ["--cd", WORKSPACE, "resume"], _tells_codex_its_setting, [".codex/state_*"]
    ),
    "gemini": Resumption("session_id", ["--resume"], needs_walls=True),
    "opencode": Resumption("sessionID", ["--session"], needs_walls=True),
}


class Session:
    """Of one attempt."""

    def __init__(self, agent: str) -> None:
        self._agent, self._how = agent, RESUMPTIONS[agent]
        self._ids: list[str | None] = []
        self._home: dict[str, File] = {}
        self._logged: Counter[bytes] = Counter()

    @property
    def begun(self) -> bool:
        return bool(self._ids)

    def run(self, job: Job, sandbox: Sandbox) -> JobResult:
        """The result holds only what this turn added to the program's log."""
        if self.begun:
            argv = [*job.argv, *self._how.arguments, str(self._ids[0])]
            job = replace(job, argv=argv, home={**self._home, **job.home})
        result = sandbox.run(replace(job, collect=[*job.collect, _WHOLE_HOME]))
        collected = dict(result.collected)
        left = unpack(collected.pop(_WHOLE_HOME, b""))
        self._home = {
            path: File(data, kind)  # type: ignore[arg-type]
            for path, data, kind in left
            if not matches(path, self._how.stale)
        }
        named = (record.get(self._how.id_field) for record in json_lines(decode(result.stdout)))
        self._ids.append(next(filter(None, named), None))
        for path in collected:
            if path.endswith("/**"):
                lines = collected[path].split(b"\n")
                collected[path] = b"\n".join(self._new(lines))
                self._logged = Counter(lines)
        return replace(result, collected=collected)

    def hold(
        self, request: Request, sandbox: Sandbox, take_turn: Callable[[Request], Attempt]
    ) -> Attempt:
        if self._how.needs_walls and sandbox.name in ("none", *WALLED):
            under = f"`--sandbox {sandbox.name}`"
            detail = f"{self._agent} cannot resume a session under {under}; use bubblewrap"
            return Attempt(
                request.input.prompt, failure=Outcome.SETUP_FAILURE, detail=detail, fatal=True
            )

        def reply(message: str, earlier: Sequence[Attempt]) -> Attempt:
            last = earlier[-1]
            self._refuse_if_lost(last)
            workspace = request.workspace.with_changes({**last.traces.layer, **last.changes})
            given = replace(request.input, turns=None)
            turn = take_turn(replace(request, input=given, workspace=workspace, message=message))
            if turn.failure is None and self._ids[-1] != self._ids[0]:
                detail = f"{self._agent} did not resume its session; look at the arm's args"
                turn = replace(turn, failure=Outcome.SETUP_FAILURE, detail=detail)
            if self._how.running_totals:
                turn = replace(turn, usage=_own_usage(turn, earlier))
            return _since_the_start(turn, last, request.workspace, sandbox)

        return converse(take_turn(request), request.input.turns or (), reply)

    def _refuse_if_lost(self, last: Attempt) -> None:
        if self._ids[0] is None:
            raise FairtrialError(f"{self._agent} named no session to resume")
        if last.not_kept or GIT in last.traces.unseen:
            what = last.not_kept_in_words or GIT
            raise FairtrialError(f"{what} was too large to carry over from the turn before")

    def _new(self, lines: Sequence[bytes]) -> Iterator[bytes]:
        old = self._logged.copy()
        for line in lines:
            old[line] -= 1
            if old[line] < 0 or any(map(self._how.still_holds, json_lines(decode(line)))):
                yield line


def _own_usage(turn: Attempt, earlier: Sequence[Attempt]) -> Usage:
    """A running total holds all that went before, as well as what this turn's messages show.

    A turn that was cut short has no total, and not every release restores one.
    """

    def read(usage: Usage) -> int:
        tokens = (usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
        return sum(count or 0 for count in tokens)

    before = total_of([each.usage for each in earlier])
    shown = usage_in([r for r in json_lines(turn.stream or "") if r.get("type") == "assistant"])
    is_running = read(turn.usage) >= read(before) + read(shown) and read(before) > 0
    return without(turn.usage, before) if is_running else turn.usage


def _since_the_start(turn: Attempt, last: Attempt, start: Workspace, sandbox: Sandbox) -> Attempt:
    """With the earlier turns' changes too, less those that this one undid."""
    changes: Changes = {
        path: file
        for path, file in sorted({**last.changes, **turn.changes}.items())
        if path not in turn.changes or file != sandbox.read(start, path)
    }
    old, new = last.traces, turn.traces
    undone = {path for path, file in new.layer.items() if path.endswith("/") and file is None}
    undone &= {path for path, file in old.layer.items() if file}
    traces = Traces(
        {path: file for path, file in {**old.layer, **new.layer}.items() if path not in undone},
        {path: how for path, how in {**old.deeds, **new.deeds}.items() if path not in undone},
        unseen=tuple(dict.fromkeys([*old.unseen, *new.unseen])),
        running=new.running,
    )
    return replace(turn, changes=changes, traces=traces)
