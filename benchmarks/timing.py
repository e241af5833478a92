"""Times a whole command: wall time, CPU time and peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

FAIRTRIAL = str(Path(sys.executable).with_name("fairtrial"))


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:5.2f} s, {self.cpu:5.2f} s of CPU, {self.megabytes:4.0f} MB"


def timed(command: Sequence[str | Path], times: int = 1) -> Timing:
    """The median of each figure. Exits if the command fails."""
    columns = zip(*(_once(command) for _ in range(times)), strict=True)
    return Timing(*(sorted(column)[times // 2] for column in columns))


def _once(command: Sequence[str | Path]) -> Timing:
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        assert child.stderr
        said = child.stderr.read()
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(said.decode(errors="replace"))
    return Timing(time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
