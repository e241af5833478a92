"""How long a job in an image takes from start to end, whatever the image's size.

    python benchmarks/containers.py

The job is `true`, with its changes tracked. The peer is bubblewrap alone on the same folder, which
mounts no overlay and keeps nothing. It needs a static busybox, and 2.5 GB in TMPDIR.
"""

import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fairtrial.core.files import Image, Workspace
from fairtrial.core.job import Job
from fairtrial.core.protocols import Sandbox
from fairtrial.sandbox import open_sandbox

TIMES = 15


def write_small(root: Path) -> None:
    (root / "bin").mkdir()
    shutil.copy(str(shutil.which("busybox")), root / "bin/true")


def enlarge(root: Path) -> None:
    """All of it lies in the working folder, which is `/`."""
    for number in range(100_000):
        (folder := root / "data" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / str(number)).touch()
    with (root / "weights").open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, 2 << 30)


def in_image(sandbox: Sandbox, root: Path, *, network: bool) -> None:
    workspace = Workspace(image=Image(root, "benchmark"))
    result = sandbox.run(Job(["true"], workspace, network=network, track_changes=True))
    assert result.ok, result


def bare(root: Path) -> None:
    subprocess.run(["bwrap", "--unshare-all", "--ro-bind", root, "/", "/bin/true"], check=True)


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measured(work: Callable[[], None]) -> str:
    walls, cpu = [], cpu_seconds()
    for _ in range(TIMES):
        began = time.monotonic()
        work()
        walls.append(time.monotonic() - began)
    mean_cpu = (cpu_seconds() - cpu) / TIMES
    return f"median {statistics.median(walls):.3f} s, most {max(walls):.3f} s, CPU {mean_cpu:.3f} s"


def main() -> None:
    sandbox = open_sandbox("bubblewrap")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for size, write in (("one file", write_small), ("100,000 files, 2 GiB", enlarge)):
            write(root)
            print(f"{size}; load {os.getloadavg()[0]:.1f}")
            for name, work in (
                ("fairtrial", partial(in_image, sandbox, root, network=False)),
                ("fairtrial, with a network", partial(in_image, sandbox, root, network=True)),
                ("bubblewrap alone", partial(bare, root)),
            ):
                print(f"  {name:26} {measured(work)}")


if __name__ == "__main__":
    main()
