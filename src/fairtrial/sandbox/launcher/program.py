"""Starting a job's program, and ending all that it started."""

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`, which is slow
import os
import resource
import sys

from fairtrial.sandbox.launcher.census import Census, LinuxCensus, NamespaceCensus
from fairtrial.sandbox.launcher.messages import LaunchSpec
from fairtrial.sandbox.launcher.meter import THREADS_PER_PROCESS

Backstops = list[tuple[int, int]]


class Program:
    """The launcher's ends of a program's pipes, and what it knows of the program's processes."""

    census: Census
    wakeup: int
    """Readable when the program may have ended; `look` then finds out."""

    def __init__(self, channel: bool) -> None:
        program_stdin, self.stdin = os.pipe()
        pipes = [os.pipe() for _ in range(3 if channel else 2)]
        self.outputs = [pipe[0] for pipe in pipes]
        self.far_ends = [program_stdin, *(pipe[1] for pipe in pipes)]
        self.status: int | None = None
        self.unreaped_cpu = 0.0
        """Its CPU time, if it is not the launcher's child."""

    def arrange(self, order: LaunchSpec) -> None:
        """The last changes to its folders, which do not count as its own."""

    def lacked(self) -> str | None:
        return None

    def start(self, order: LaunchSpec) -> None:
        raise NotImplementedError

    def look(self) -> None:
        raise NotImplementedError

    def end(self) -> None:
        """Returns once none of its processes is left."""
        raise NotImplementedError


class Executed(Program):
    """A child of the launcher that executes the order's command line."""

    def start(self, order: LaunchSpec) -> None:
        self.wakeup = _pipe_of_signals()
        self._pid = os.fork()
        if not self._pid:
            self._enter()
            _become(order, self.far_ends)
        for descriptor in self.far_ends:
            os.close(descriptor)
        if order.confined:
            self.census = NamespaceCensus(self._pid)
        else:
            self.census = LinuxCensus(self._pid) if sys.platform == "linux" else Census(self._pid)

    def look(self) -> None:
        os.read(self.wakeup, 1 << 16)
        self._reap(os.WNOHANG)

    def end(self) -> None:
        self.census.kill_all()
        self._reap(0)

    def _enter(self) -> None:
        """In the child, before it becomes the program."""

    def _reap(self, options: int) -> None:
        try:
            while (ended := os.waitpid(-1, options))[0]:
                if ended[0] == self._pid:
                    self.status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return


def _pipe_of_signals() -> int:
    """A descriptor that becomes readable when a child ends."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    _signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
    return reader


def reset_signals() -> None:
    """A signal that fairtrial's own shell ignored must not stay ignored in a job."""
    for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGPIPE", "SIGXFSZ"):
        _signal.signal(getattr(_signal, name), _signal.SIG_DFL)


def _become(order: LaunchSpec, descriptors: list[int]) -> None:
    try:
        for number, descriptor in enumerate(descriptors):
            os.dup2(descriptor, number)
        os.setsid()
        reset_signals()
        os.chdir(order.workspace)
        lower_limits(backstops(order))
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


def backstops(order: LaunchSpec) -> Backstops:
    """Kernel limits for what could grow too fast between two looks."""
    wanted = [(resource.RLIMIT_CORE, 0)]
    if order.disk is not None:
        wanted.append((resource.RLIMIT_FSIZE, file_size_backstop(order.disk)))
    # Before Linux 5.14, this limit counts the user's processes outside the sandbox too.
    if order.confined and order.processes is not None and _kernel_version() >= (5, 14):
        wanted.append((resource.RLIMIT_NPROC, (order.processes + 1) * THREADS_PER_PROCESS))
    return [(limit, value) for limit, value in wanted if _is_lower(limit, value)]


def lower_limits(limits: Backstops) -> None:
    for limit, value in limits:
        resource.setrlimit(limit, (value, value))


def _kernel_version() -> tuple[int, ...]:
    return tuple(map(int, os.uname().release.replace("-", ".").split(".")[:2]))


def _is_lower(limit: int, value: int) -> bool:
    hard = resource.getrlimit(limit)[1]
    return hard == resource.RLIM_INFINITY or value < hard
