"""Times each page of `fairtrial view` on stores of 100,000 made-up attempts.

python -m benchmarks.viewer [FOLDER]

The stores are those of benchmarks.report, and a FOLDER keeps them for the next time. Each page is
fetched once from a server that has never drawn it. CPU time is the server's, as Linux counts it.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.report import ATTEMPTS, fill
from benchmarks.timing import FAIRTRIAL, timed

PAGES = {
    "runs": "",
    "last page of attempts": f"runs/2/attempts?skip={ATTEMPTS - 50}",
    "one arm's wrong ones": "runs/2/attempts?only=wrong&of=guided",
    "arms disagree": "runs/2/attempts?only=disagree",
    "search by name and tag": "runs/2/attempts?q=t499+kind:k3",
    "search inside, first part": "runs/2/attempts?q=nowhere",
    "an attempt": "runs/2/attempt?task=t499",
    "audit": "audit",
    "labelling": "label?run=2",
    "a task in two runs": "compare/task?before=1&after=2&task=t499",
    "a run": "runs/2/",
}


@contextmanager
def viewer(store: Path) -> Iterator[tuple[str, int]]:
    command = [FAIRTRIAL, "view", "--store", store]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().decode().strip(), server.pid
        finally:
            server.terminate()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(store: Path) -> None:
    with viewer(store) as (address, pid), httpx.Client(trust_env=False, timeout=600) as client:

        def fetch(name: str, path: str, posted: object = None) -> httpx.Response:
            began, used = time.monotonic(), cpu_seconds(pid)
            response = client.request("POST" if posted else "GET", address + path, json=posted)
            wall, cpu = time.monotonic() - began, cpu_seconds(pid) - used
            print(f"  {name:<28}{wall:5.2f} s, {cpu:5.2f} s of CPU", flush=True)
            return response.raise_for_status()

        def await_statistics(path: str) -> None:
            began = time.monotonic()
            while client.get(address + path).status_code == 202:
                time.sleep(0.4)
            print(f"  its statistics follow after {time.monotonic() - began:5.2f} s")

        client.get(f"{address}revision")  # The server has started.
        for name, path in PAGES.items():
            fetch(name, path)
        await_statistics("runs/2/summary")
        fetch("a run, with statistics", PAGES["a run"])
        fetch("two runs", "compare?before=1&after=2")
        await_statistics("compare/ready?before=1&after=2")
        fetch("two runs, with statistics", "compare?before=1&after=2")
        start = {"run": 2, "size": 100, "seed": 0, "statements": False}
        code = {"code": fetch("drawing the label sample", "label/start", start).json()["codes"][0]}
        fetch("an attempt to label", "label/show", code)
        ruling = dict.fromkeys(("question", "replaces", "walk_drawable")) | {"passed": True}
        fetch("storing a label", "label/rule", code | ruling | {"note": ""})
        fetch("the judge's agreement", "label/agreement", code)


def main(folder: Path) -> None:
    for tasks in (500, 50_000):
        store = folder / f"{tasks}-tasks"
        if not store.exists():
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, store, tasks).result()
        print(f"{ATTEMPTS:,} attempts on {tasks:,} tasks, at a load of {os.getloadavg()[0]:.1f}")
        measure(store)
        print(f"  {'`fairtrial report`':<28}{timed([FAIRTRIAL, 'report', '--store', store])}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
