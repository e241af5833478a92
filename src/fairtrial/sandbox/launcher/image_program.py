"""The processes of jobs in an image.

launcher     process 1 of the outer namespace
  keeper     process 1 of the inner namespace, whose death ends all that the first job started
  first job  in the inner namespace, so it can neither see, signal nor trace a visit
  visit      in the outer namespace, so it sees what the first job left running
"""

import _signal  # type: ignore[import-not-found]
import os
import select

from fairtrial.sandbox.launcher.census import LinuxCensus, Process, kill
from fairtrial.sandbox.launcher.image_files import User
from fairtrial.sandbox.launcher.image_walls import Walls
from fairtrial.sandbox.launcher.messages import LaunchSpec
from fairtrial.sandbox.launcher.meter import Meter
from fairtrial.sandbox.launcher.program import Program, _become, _pipe_of_signals

KEEPER = 2
"""Its number in the outer namespace, as it is the launcher's first child."""
_LONGEST_COMMAND = 200


class FirstCensus(LinuxCensus):
    def _belongs(self, process: Process, known: set[int]) -> bool:
        return process.pid == self._leader or process.parent == KEEPER or process.parent in known


class VisitCensus(LinuxCensus):
    def __init__(self, leader: int, first: "First") -> None:
        super().__init__(leader)
        self._first = first

    def take(self) -> list[Process]:
        self._first.hold_to_limits()
        return super().take()

    def _belongs(self, process: Process, known: set[int]) -> bool:
        return process.pid != KEEPER and super()._belongs(process, known)


class Entering(Program):
    """A child of the launcher that enters the image and executes the order's command line."""

    def __init__(self, channel: bool, walls: Walls, places: dict[str, str], user: User) -> None:
        super().__init__(channel)
        self._walls, self._places, self._user = walls, places, user
        self.workdir = "/"

    def _fork(self, order: LaunchSpec, *, apart: bool) -> None:
        """Raises OSError if the walls could not be put up, which is no fault of the program."""
        self.wakeup = _pipe_of_signals()
        complaints, complain = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                for descriptor in self.far_ends:
                    os.fchmod(descriptor, 0o666)  # so that any user can open /dev/stdout
                self._walls.enter(self._places, apart=apart)
                self._walls.become(self._user)
            except BaseException as error:
                os.write(complain, os.fsencode(f"cannot enter the image: {error}"))
                os._exit(1)
            os.close(complain)
            order.workspace = self.workdir
            _become(order, self.far_ends)
        for descriptor in (complain, *self.far_ends):
            os.close(descriptor)
        with open(complaints, "rb") as pipe:
            if complaint := pipe.read():
                raise OSError(os.fsdecode(complaint))

    def look(self) -> None:
        os.read(self.wakeup, 1 << 16)
        self._reap()

    def _reap(self) -> None:
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid:
                    self.status = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return


class First(Entering):
    spares = False
    """Whether what it leaves running lives on, if it ends by itself."""

    def start(self, order: LaunchSpec) -> None:
        self._meter: Meter | None = None
        self.running: list[str] = []
        outer = self._walls.start_own_processes()
        ready, is_ready = os.pipe()
        release, self._release = os.pipe()
        if not os.fork():
            _keep(release, self.outputs)
        for descriptor in (is_ready, release):
            os.close(descriptor)
        os.read(ready, 1)
        os.close(ready)
        self._fork(order, apart=False)
        self._walls.stop_own_processes(outer)
        self.census = FirstCensus(self._pid)

    def end(self) -> None:
        """What is spared stands still until `go_on`, so that its files can be read."""
        if self.spares and self.status is not None:
            os.kill(-1, _signal.SIGSTOP)
            self.census = FirstCensus(-1)
            left = [process for process in self.census.take() if process.state != "Z"]
            self.running = sorted(_command_line(process.pid) for process in left)
        if not self.running:
            end_all()

    def go_on(self, meter: Meter) -> None:
        if self.running:
            self._meter = meter
            os.close(self._release)
            os.kill(-1, _signal.SIGCONT)

    def hold_to_limits(self) -> None:
        if self._meter and self._meter.exceeded(self.census, self.census.take(), False):
            self._meter = None
            kill(KEEPER)


class Visit(Entering):
    first: First

    def start(self, order: LaunchSpec) -> None:
        self._fork(order, apart=True)
        self.census = VisitCensus(self._pid, self.first)

    def end(self) -> None:
        while self.census.take():
            self.census.kill_all()
            self._reap()
        os.close(_signal.set_wakeup_fd(-1))
        os.close(self.wakeup)


def end_all() -> None:
    kill(-1)
    try:
        while True:
            os.waitpid(-1, 0)
    except ChildProcessError:
        return


def _keep(release: int, outputs: list[int]) -> None:
    """Once released, it reads what the job's servers print, so that they never block or break."""
    try:
        _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
        _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)  # So the kernel reaps its orphans.
        _number_alike()
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {release, *outputs}:
            os.closerange(descriptor, descriptor + 1)
        os.read(release, 1)
        while True:
            for descriptor in select.select(outputs, [], [])[0]:
                if not os.read(descriptor, 1 << 16):
                    outputs.remove(descriptor)
    finally:
        os._exit(1)


def _number_alike() -> None:
    """Give the job's processes the same numbers in both namespaces, so that pid files hold."""
    try:
        with open("/proc/sys/kernel/ns_last_pid", "wb", buffering=0) as last:
            last.write(b"%d" % KEEPER)
    except OSError:
        return


def _command_line(pid: int) -> str:
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            words = file.read(1 << 16).replace(b"\0", b" ").decode(errors="replace").split()
    except OSError:
        words = []
    line = " ".join(words) or "a process"
    # Whole words only, as half of a secret would not be masked.
    return line if len(line) <= _LONGEST_COMMAND else line[:_LONGEST_COMMAND].rpartition(" ")[0]
