"""Runs a tool's blocking work off the event loop, with progress and cancellation."""

import time
from collections.abc import Callable
from itertools import count

import anyio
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

    def began(self, tasks: int, stored: int) -> None:
        self._call.began(tasks - stored, 0)

    def finished(self, task: str, result: TaskAudit) -> None:
        self._call.advance()


async def answer(
    context: Context,
    subject: str,
    work: Callable[[Call], str],
    turns: anyio.CapacityLimiter | None = None,
) -> CallToolResult:
    """The work's text, or its error as a tool error. Calls that share `turns` take them."""
    call = Call(subject)
    async with anyio.create_task_group() as group:
        group.start_soon(_beat, context, call)
        result = await anyio.to_thread.run_sync(_result_of, work, call, limiter=turns)
        group.cancel_scope.cancel()
    return result


async def _beat(context: Context, call: Call) -> None:
    """Tells the client that the call is alive. Being cancelled with it, it ends the work."""
    began = time.monotonic()
    try:
        for beat in count(1):
            message = f"{call.subject}: {call.stage}, {time.monotonic() - began:.0f} s"
            await context.report_progress(beat, message=printable(message))
            await anyio.sleep(min(beat * _FIRST_BEAT_SECONDS, _LONGEST_BEAT_SECONDS))
    finally:
        call.stopper.stop()


def _result_of(work: Callable[[Call], str], call: Call) -> CallToolResult:
    call.stage = "preparing"
    try:
        text, failed = work(call), False
    except (FairtrialError, OSError) as error:
        text, failed = f"error: {error}", True
    except Cancelled:
        text, failed = "error: the call was cancelled", True
    except Exception as error:
        text, failed = f"error: fairtrial failed: {error!r}", True
    # Notes are blocks of their own, so that a JSON answer stays JSON.
    blocks = [text, *dict.fromkeys(call.notes)]
    return CallToolResult(content=[*map(_block, blocks)], is_error=failed)


def _block(text: str) -> TextContent:
    return TextContent(type="text", text=text.encode("utf-8", "backslashreplace").decode())
