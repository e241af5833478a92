"""Runs the tools' blocking work, which outlives a call that times out or is cancelled."""

import asyncio
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import count

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult, TextContent

from fairtrial.api import AuditWatcher, Stopper, Watcher
from fairtrial.auditing.model import TaskAudit
from fairtrial.core.errors import Cancelled, FairtrialError
from fairtrial.core.outcome import Outcome
from fairtrial.core.run import Slot
from fairtrial.reporting.layout import printable

_FIRST_BEAT_SECONDS = 0.5
_LONGEST_BEAT_SECONDS = 5.0
_JOINED = (
    "This answers an earlier call with the same arguments, so nothing was paid for twice."
    " If the suite has changed since that call, call again."
)


class Call(Watcher):
    """One tool call, as its work sees it."""

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self.stage = "waiting for an earlier call"
        self.stopper = Stopper()
        self.notes: list[str] = []
        self._total = self._done = 0

    def warned(self, message: str) -> None:
        self.notes.append(f"warning: {message}")

    def building(self, what: str) -> None:
        self.stage = what

    def began(self, cells: int, stored: int) -> None:
        self._total = cells
        self.stage = f"0 of {cells} done"

    def advance(self) -> None:
        # A chat request runs in no sandbox, so closing that does not end a run of them.
        self.stopper.check()
        self._done += 1
        self.stage = f"{self._done} of {self._total} done"

    def finished(self, slot: Slot, outcome: Outcome) -> None:
        self.advance()


class AuditProgress(AuditWatcher):
    def __init__(self, call: Call) -> None:
        self._call = call

    def building(self, what: str) -> None:
        self._call.building(what)

    def began(self, tasks: int, stored: int) -> None:
        self._call.began(tasks - stored, 0)

    def finished(self, task: str, result: TaskAudit) -> None:
        self._call.advance()


@dataclass(eq=False, slots=True)
class _Job:
    call: Call
    key: Hashable
    result: Future[CallToolResult]
    began: float
    callers: int = 0


class Calls:
    """The work of one server's calls.

    A client's timeout looks like a cancellation, so neither ends work that has begun.
    """

    def __init__(self) -> None:
        self._writer = ThreadPoolExecutor(1)  # a store has one writer, and clients call in parallel
        self._readers = ThreadPoolExecutor()
        self._jobs: list[_Job] = []
        self._unheard: dict[Hashable, _Job] = {}

    async def answer(
        self,
        context: Context,
        subject: str,
        work: Callable[[Call], str],
        *,
        writes: bool = True,
        key: Hashable = None,
        pays_again: bool = False,
    ) -> CallToolResult:
        """The work's text, or its error as a tool error.

        A call joins unfinished work that has its `key`. If it `pays_again` for what is stored, it
        also takes the answer of finished work whose callers had all left.
        """
        self._jobs = [job for job in self._jobs if not job.result.done()]
        earlier = next((job for job in self._jobs if key and job.key == key), None)
        job = earlier = earlier or self._unheard.get(key)
        if job is None:
            call = Call(subject)
            result = (self._writer if writes else self._readers).submit(_result_of, work, call)
            self._jobs.append(job := _Job(call, key, result, time.monotonic()))
        job.callers += 1
        try:
            await _beat_until_done(context, job)
        finally:
            job.callers -= 1
            self._unheard.pop(key, None)
            if not (job.callers or job.result.done() or job.result.cancel()) and pays_again:
                self._unheard[key] = job
        answer = job.result.result()
        more = [_block(_JOINED)] if earlier else []
        return answer.model_copy(update={"content": [*answer.content, *more]})

    async def stop(self) -> list[str]:
        """Ends all work, begun or waiting, and gives the subject of each."""
        jobs = [job for job in self._jobs if not job.result.done()]
        self._unheard.clear()
        for job in reversed(jobs):
            job.call.stopper.stop()
        await asyncio.to_thread(wait, [job.result for job in jobs])
        return [job.call.subject for job in jobs]


async def _beat_until_done(context: Context, job: _Job) -> None:
    """Tells the client that the call is alive."""
    finished = asyncio.wrap_future(job.result)
    for beat in count(1):
        message = f"{job.call.subject}: {job.call.stage}, {time.monotonic() - job.began:.0f} s"
        await context.report_progress(beat, message=printable(message))
        pause = min(beat * _FIRST_BEAT_SECONDS, _LONGEST_BEAT_SECONDS)
        await asyncio.wait([finished], timeout=pause)
        if finished.done():
            return


def _result_of(work: Callable[[Call], str], call: Call) -> CallToolResult:
    call.stage = "preparing"
    try:
        call.stopper.check()
        text, failed = work(call), False
    except (FairtrialError, OSError) as error:
        text, failed = f"error: {error}", True
    except Cancelled:
        text, failed = "error: the work was stopped", True
    except Exception as error:
        text, failed = f"error: fairtrial failed: {error!r}", True
    # Notes are blocks of their own, so that a JSON answer stays JSON.
    blocks = [text, *dict.fromkeys(call.notes)]
    return CallToolResult(content=[*map(_block, blocks)], is_error=failed)


def _block(text: str) -> TextContent:
    return TextContent(type="text", text=text.encode("utf-8", "backslashreplace").decode())
