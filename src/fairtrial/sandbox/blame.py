"""Telling when the machine, and not a job's program, may have decided how the job ended."""

import os
import re
import resource
import tempfile
from functools import cache, partial
from pathlib import Path

from fairtrial.core.job import MIB, Job
from fairtrial.sandbox.launcher.messages import LaunchResult

PROC, CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
FULL = 64 * 1024
NEARLY_FULL = 256 * MIB
"""A program can use up this much, fail and clear it away between two looks at the disk."""

_NO_SPACE = re.compile(rb"no space left on device|ENOSPC|disk is full|not enough space", re.I)
_OVER_QUOTA = re.compile(rb"disk quota exceeded|EDQUOT", re.I)
_NO_PROCESS = re.compile(
    rb"resource temporarily unavailable|EAGAIN|cannot fork|can't start new thread", re.I
)
_LAST_WORDS = 64 * 1024


class MachineWatch:
    """Made before a job starts. A program's words alone never shift the blame to the machine."""

    def __init__(self) -> None:
        self._oom_kills, self._refused_forks = _oom_kills(), _refused_forks()

    def fault(self, job: Job, report: LaunchResult) -> str | None:
        """The cause and its cure, or None if the result stands."""
        if report.exceeded not in (None, "time"):
            return None
        if _lacked_space(report):  # whatever its status: an agent gives up and exits with 0
            return no_space()
        failed = report.status != 0
        # A test harness exits with 0 and tells of failed tests on its channel.
        if report.paused and (failed or job.channel):
            return f"the machine stood still for {report.paused:.0f} s while the program ran"
        if failed and _oom_kills() > self._oom_kills:
            return "the machine ran out of memory; lower --jobs"
        if failed and (_refused_forks() > self._refused_forks or _met_ulimit(job, report)):
            return "the machine ran out of processes; lower --jobs, or raise its limit"
        return None


def no_space() -> str:
    return f"the temporary folder {tempfile.gettempdir()} is full; free space, or set TMPDIR"


def _lacked_space(report: LaunchResult) -> bool:
    if report.least_free is None:
        return False
    if report.least_free < FULL:
        return True
    if report.least_free < NEARLY_FULL and _said(_NO_SPACE, report):
        return True
    # Free space does not show a user's quota, so the kernel's words are all there is to go by.
    return report.status != 0 and _said(_OVER_QUOTA, report) and _has_quotas()


def _met_ulimit(job: Job, report: LaunchResult) -> bool:
    """Whether the user's own limit on processes is below the job's, and a fork failed."""
    allowed = resource.getrlimit(resource.RLIMIT_NPROC)[0]
    return 0 <= allowed <= (job.limits.processes or 0) and _said(_NO_PROCESS, report)


def _said(words: re.Pattern[bytes], report: LaunchResult) -> bool:
    streams = (report.stderr, report.stdout, report.channel)
    return any(words.search(stream[-_LAST_WORDS:]) for stream in streams)


def _has_quotas() -> bool:
    return bool(re.search(rb"(usr|grp|prj)j?quota| nfs4? ", _content(PROC / "self/mounts")))


def _oom_kills() -> int:
    """The kernel counts those of a container's memory limit too."""
    return _counter(f"{PROC}/vmstat", b"oom_kill")


def _refused_forks() -> int:
    return sum(_counter(file, b"max") for file in _process_counters(PROC, CGROUPS))


@cache
def _process_counters(proc: Path, cgroups: Path) -> list[Path]:
    """Those of our control group and the groups above it, in either version of cgroups."""
    found = []
    own = _content(proc / "self/cgroup").decode(errors="replace")
    for controller, group in re.findall(r"^\d+:(pids|):/(.*)", own, re.M):
        for folder in (Path(group), *Path(group).parents):
            found.append(cgroups / controller / folder / "pids.events")
    return [file for file in found if _content(file)]


def _counter(file: Path | str, name: bytes) -> int:
    """0 where the system has no such counter."""
    rest = (b"\n" + _content(file)).partition(b"\n%s " % name)[2]
    return int(rest.partition(b"\n")[0] or 0)


def _content(file: Path | str) -> bytes:
    """Read before every job, so with the fewest calls that hand the GIL to another thread."""
    try:
        descriptor = os.open(file, os.O_RDONLY)
        try:
            return b"".join(iter(partial(os.read, descriptor, 1 << 16), b""))
        finally:
            os.close(descriptor)
    except OSError:
        return b""
