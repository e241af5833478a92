"""Starting the program, carrying its streams, and ending all that it started."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, which is slow
import os
import resource
import select
import sys
import time
from _collections_abc import Callable

from fairtrial.sandbox.launcher.census import Census, LinuxCensus, NamespaceCensus
from fairtrial.sandbox.launcher.messages import Order, Report
from fairtrial.sandbox.launcher.meter import THREADS_PER_PROCESS, Meter

LIFELINE = 0
"""The pipe from fairtrial, which closes when fairtrial cancels the job or dies."""
CHANNEL_BYTES = 64 << 20
BLOCK = 1 << 16


class Abandoned(Exception):
    """Nobody waits for the result any more."""


class Capture:
    """The start and the end of a stream."""

    def __init__(self, most: int) -> None:
        self._head_room, self._tail_room = most - most // 2, most // 2
        self._head, self._tail = bytearray(), bytearray()
        self._cut = 0

    def add(self, data: bytes) -> None:
        room = self._head_room - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._tail_room)
        del self._tail[:excess]
        self._cut += excess

    def content(self) -> bytes:
        mark = f"\n[... {self._cut} bytes cut ...]\n".encode() if self._cut else b""
        return bytes(self._head + mark + self._tail)


class Supervisor:
    def __init__(self, order: Order, execute: Callable[[], None] | None = None) -> None:
        """`execute` takes the place of `exec` in the program's process, and does not return."""
        self._order = order
        self._meter = Meter(order)
        self._unsent = memoryview(order.stdin)
        self._status: int | None = None
        self._captures = [Capture(order.output), Capture(order.output), Capture(CHANNEL_BYTES)]
        program_stdin, self._stdin = os.pipe()
        pipes = [os.pipe() for _ in range(3 if order.channel else 2)]
        self._streams = {pipe[0]: self._captures[index] for index, pipe in enumerate(pipes)}
        self._wakeup = _pipe_of_signals()
        self._pid = _start(order, [program_stdin, *(pipe[1] for pipe in pipes)], execute)
        for descriptor in (self._stdin, *self._streams):
            os.set_blocking(descriptor, False)
        self._feeding = [self._stdin]

    def run(self) -> Report:
        report, census = Report(), _census(self._order, self._pid)
        try:
            report.exceeded = self._watch(census)
            report.status = self._status
            report.seconds = self._meter.seconds()
        finally:
            census.kill_all()
            self._reap(0)
        while self._streams and self._read(next(iter(self._streams))):
            pass
        if report.exceeded is None and self._overfilled_disk():
            report.status, report.exceeded = None, "disk"
        report.stdout, report.stderr, report.channel = (c.content() for c in self._captures)
        report.cpu_seconds = self._meter.cpu_seconds()
        return report

    def _watch(self, census: Census) -> str | None:
        """Wait until the program exits, or return the limit that it passed."""
        next_look = time.monotonic() + census.interval
        while self._status is None:
            if time.monotonic() >= next_look:
                cpu = time.process_time()
                if exceeded := self._meter.exceeded(census):
                    return exceeded
                cost = time.process_time() - cpu
                next_look = time.monotonic() + min(0.25, max(census.interval, 20 * cost))
            self._carry(max(0, next_look - time.monotonic()))
            self._reap(os.WNOHANG)
        return None

    def _carry(self, timeout: float) -> None:
        sources = [LIFELINE, self._wakeup, *self._streams]
        readable, writable, _ = select.select(sources, self._feeding, [], timeout)
        for descriptor in readable:
            if descriptor == LIFELINE:
                raise Abandoned
            if descriptor == self._wakeup:
                os.read(descriptor, BLOCK)
            else:
                self._read(descriptor)
        if writable:
            self._feed()

    def _read(self, descriptor: int) -> bool:
        """Read one block, and forget a stream that has run dry. Whether any stream is left."""
        try:
            data = os.read(descriptor, BLOCK)
        except BlockingIOError:
            data = b""
        self._streams[descriptor].add(data)
        if not data:
            del self._streams[descriptor]
        return bool(self._streams)

    def _feed(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin, self._unsent[:BLOCK]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = self._unsent[:0]
        if not self._unsent:
            os.close(self._feeding.pop())

    def _reap(self, options: int) -> None:
        try:
            while (ended := os.waitpid(-1, options))[0]:
                if ended[0] == self._pid:
                    self._status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return

    def _overfilled_disk(self) -> bool:
        hit_file_size = self._order.disk is not None and self._status == -_signal.SIGXFSZ
        return hit_file_size or self._meter.disk_is_full([])


def _census(order: Order, leader: int) -> Census:
    if order.confined:
        return NamespaceCensus(leader)
    return LinuxCensus(leader) if sys.platform == "linux" else Census(leader)


def _pipe_of_signals() -> int:
    """A descriptor that becomes readable when a child ends."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    _signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
    return reader


def _start(order: Order, descriptors: list[int], execute: Callable[[], None] | None) -> int:
    if pid := os.fork():
        for descriptor in descriptors:
            os.close(descriptor)
        return pid
    try:
        for number, descriptor in enumerate(descriptors):
            os.dup2(descriptor, number)
        os.setsid()
        for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGPIPE", "SIGXFSZ"):
            _signal.signal(getattr(_signal, name), _signal.SIG_DFL)
        os.chdir(order.workspace)
        _set_backstops(order)
        if execute:
            execute()
        _execute(order.argv, order.env)
    except Exception as error:
        cause = getattr(error, "strerror", error)
        os.write(2, b"cannot start %s: %s\n" % (order.argv[0], str(cause).encode()))
    os._exit(127)


def _execute(argv: list[bytes], env: dict[bytes, bytes]) -> None:
    """As `os.execvpe`, which imports a module on every call."""
    folders = [b""] if b"/" in argv[0] else env[b"PATH"].split(b":")
    failure: OSError = FileNotFoundError(2, "No such file or directory")
    for folder in folders:
        try:
            os.execve(os.path.join(folder, argv[0]), argv, env)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            failure = error
    raise failure


def file_size_backstop(disk: int) -> int:
    return 2 * disk + (64 << 20)


def _set_backstops(order: Order) -> None:
    """Kernel limits for what could grow too fast between two looks."""
    _lower(resource.RLIMIT_CORE, 0)
    if order.disk is not None:
        _lower(resource.RLIMIT_FSIZE, file_size_backstop(order.disk))
    # Before Linux 5.14, this limit counts the user's processes outside the sandbox too.
    if order.confined and order.processes is not None and _kernel_version() >= (5, 14):
        _lower(resource.RLIMIT_NPROC, (order.processes + 1) * THREADS_PER_PROCESS)


def _kernel_version() -> tuple[int, ...]:
    return tuple(map(int, os.uname().release.replace("-", ".").split(".")[:2]))


def _lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    if hard == resource.RLIM_INFINITY or value < hard:
        resource.setrlimit(limit, (value, value))
