"""Holding a running job against its limits."""

import os
import resource
import time

from fairtrial.sandbox.launcher.census import Census, Process
from fairtrial.sandbox.launcher.folders import listing
from fairtrial.sandbox.launcher.messages import Order

THREADS_PER_PROCESS = 16
WALL_FACTOR, WALL_GRACE = 20, 5
"""However busy the machine, a job ends after so many times its limit and so many seconds."""
LEAST_FILE_COST = 1024
"""So that empty files without number fill the limit too."""


class Meter:
    """Made just before the program starts, so that the files it is given are free."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._given = self._disk_used([]) if order.disk is not None else 0
        self._cpu_before = _reaped_cpu()
        self._started = self._last_look = self._next_disk_look = time.monotonic()
        self._asleep = 0.0
        self.carrying = 0.0
        """The launcher's CPU time for the program's output, which an idle core would overlap."""

    def seconds(self) -> float:
        return time.monotonic() - self._started

    def cpu_seconds(self) -> float:
        return _reaped_cpu() - self._cpu_before

    def exceeded(self, census: Census, processes: list[Process], held_up: bool) -> str | None:
        """`held_up` if a pipe was full: the program then waits for the launcher to get a core."""
        order = self._order
        if order.processes is not None and (
            len(processes) > order.processes
            or sum(each.threads for each in processes) > order.processes * THREADS_PER_PROCESS
        ):
            return "processes"
        if (
            order.memory is not None
            and sum(each.memory for each in processes) > order.memory
            and sum(map(census.own_memory, processes)) > order.memory
        ):
            return "memory"
        if self._time_used(census, processes, held_up) > order.seconds:
            return "time"
        now = time.monotonic()
        if order.disk is not None and now >= self._next_disk_look:
            cpu = time.process_time()
            if self.disk_is_full([f for each in processes for f in census.nameless_files(each)]):
                return "disk"
            self._next_disk_look = now + 10 * (time.process_time() - cpu)
        return None

    def disk_is_full(self, nameless: list[os.stat_result]) -> bool:
        limit = self._order.disk
        return limit is not None and self._disk_used(nameless) - self._given > limit

    def _disk_used(self, nameless: list[os.stat_result]) -> int:
        if self._order.in_memory:
            usage = os.statvfs(self._order.scratch)
            return max(bytes_used(usage), (usage.f_files - usage.f_ffree) * LEAST_FILE_COST)
        files = [*listing(self._order.scratch).values(), *nameless]
        sizes = {(file.st_dev, file.st_ino): file.st_blocks * 512 for file in files}
        return sum(max(size, LEAST_FILE_COST) for size in sizes.values())

    def _time_used(self, census: Census, processes: list[Process], held_up: bool) -> float:
        """On the fair clock, time asleep counts in full, and time awake as far as a core was had.

        Unlike the kernel's run-queue figures, this covers children too brief to be seen.
        """
        wall = self.seconds()
        if not self._order.fair_clock:
            return wall
        now = time.monotonic()
        if not (held_up or any(map(census.wants_a_core, processes))):
            self._asleep += now - self._last_look
        self._last_look = now
        cpu = max(self.carrying, self.cpu_seconds() + sum(each.cpu for each in processes))
        return max(min(wall, self._asleep + cpu), (wall - WALL_GRACE) / WALL_FACTOR)


def bytes_used(usage: os.statvfs_result) -> int:
    return (usage.f_blocks - usage.f_bfree) * usage.f_frsize


def _reaped_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
