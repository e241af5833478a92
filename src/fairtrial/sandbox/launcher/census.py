"""Finding, measuring and ending the processes of a job."""

import os

SIGKILL = 9
PS = "ps -A -o pid= -o ppid= -o pgid= -o rss= -o time= -o state="


class Process:
    def __init__(self, pid: int, parent: int, group: int, memory: int, cpu: float, state: str):
        self.pid, self.parent, self.group = pid, parent, group
        self.memory, self.cpu, self.state = memory, cpu, state
        self.threads = 1


class Census:
    """For any POSIX system: asks `ps`, and remembers descendants whose parents have since gone."""

    interval = 0.2
    """The least time between two counts, in seconds."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._known = {leader}

    def take(self) -> list[Process]:
        others, family = self._everyone(), list[Process]()
        known = set(self._known)
        while joined := [process for process in others if self._belongs(process, known)]:
            family += joined
            known.update(process.pid for process in joined)
            others = [process for process in others if process.pid not in known]
        self._known = {process.pid for process in family}
        return family

    def wants_a_core(self, process: Process) -> bool:
        return process.state == "R"

    def own_memory(self, process: Process) -> int:
        """Dearer to learn than `Process.memory`, but counts shared pages once."""
        return process.memory

    def nameless_files(self, process: Process) -> list[os.stat_result]:
        """Open files that are in no folder."""
        return []

    def kill_all(self) -> None:
        for _ in range(100):
            living = [process.pid for process in self.take() if process.state != "Z"]
            for pid in (-self._leader, *living):
                kill(pid)
            if not living:
                return

    def _belongs(self, process: Process, known: set[int]) -> bool:
        return process.group == self._leader or not known.isdisjoint((process.pid, process.parent))

    def _everyone(self) -> list[Process]:
        with os.popen(PS) as table:
            rows = [line.split() for line in table]
        return [
            Process(int(pid), int(parent), int(group), int(kib) << 10, _seconds(time), state[0])
            for pid, parent, group, kib, time, state in (row for row in rows if len(row) == 6)
        ]


class LinuxCensus(Census):
    """Reads /proc. The launcher adopts orphans, so none is missed."""

    interval = 0.02

    def wants_a_core(self, process: Process) -> bool:
        if process.state == "R" or process.threads == 1:
            return process.state == "R"
        threads = f"/proc/{process.pid}/task"
        return any(_fields(f"{threads}/{name}/stat")[:1] == [b"R"] for name in _names(threads))

    def own_memory(self, process: Process) -> int:
        lines = _content(f"/proc/{process.pid}/smaps_rollup").splitlines()
        kib = [line.split()[1] for line in lines if line.startswith((b"Pss_Anon", b"Pss_Shmem"))]
        if kib:
            return sum(map(int, kib)) << 10
        still_there = _fields(f"/proc/{process.pid}/stat")
        return int(still_there[21]) * os.sysconf("SC_PAGE_SIZE") if still_there else 0

    def nameless_files(self, process: Process) -> list[os.stat_result]:
        found = []
        for name in _names(f"/proc/{process.pid}/fd"):
            try:
                found.append(os.stat(f"/proc/{process.pid}/fd/{name}"))
            except OSError:
                continue
        return [status for status in found if status.st_nlink == 0]

    def _belongs(self, process: Process, known: set[int]) -> bool:
        return process.parent == os.getpid() or process.parent in known

    def _everyone(self) -> list[Process]:
        page, tick = os.sysconf("SC_PAGE_SIZE"), os.sysconf("SC_CLK_TCK")
        everyone = []
        for name in filter(str.isdigit, _names("/proc")):
            if row := _fields(f"/proc/{name}/stat"):
                memory, cpu = int(row[21]) * page, sum(map(int, row[11:15])) / tick
                process = Process(int(name), int(row[1]), int(row[2]), memory, cpu, row[0].decode())
                process.threads = int(row[17])
                everyone.append(process)
        return everyone


class NamespaceCensus(LinuxCensus):
    """For a /proc in which every process but the first is the job's."""

    def kill_all(self) -> None:
        if os.getpid() != 1:
            raise RuntimeError("the launcher has no process namespace of its own")
        kill(-1)

    def _belongs(self, process: Process, known: set[int]) -> bool:
        return process.pid != 1


def kill(pid: int) -> None:
    try:
        os.kill(pid, SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def _seconds(time: str) -> float:
    """From [[days-]hours:]minutes:seconds."""
    parts = reversed(time.replace("-", ":").replace(",", ".").split(":"))
    return sum(float(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))


def _fields(path: str) -> list[bytes]:
    """Those of a `stat` file, from the state on: see proc_pid_stat(5)."""
    return _content(path).rpartition(b")")[2].split()


def _content(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
