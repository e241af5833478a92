"""Grades HumanEval locally, then on two Dask workers, one of which is killed midway.

    sudo .venv/bin/python benchmarks/cluster.py HumanEval.jsonl.gz [SAMPLES_PER_TASK]

The client and each worker get a network namespace, joined by veth pairs and to nothing else. A
worker also gets an empty /tmp, so it sees neither the suite nor the store. Every third sample is
wrong, and some tasks need a built workspace and a script of the client's. Needs root and iproute2.
"""

import gzip
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

SCHEDULER, WORKERS = "10.77.0.1", ("10.77.0.2", "10.77.0.3")
ADDRESS = f"tcp://{SCHEDULER}:8786"
DASK = (sys.executable, "-m", "dask")
NO_DASHBOARD = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
EMPTY_TMP = ("sh", "-c", 'mount -t tmpfs none /tmp && TMPDIR=/tmp exec "$@"', "sh")
BUILT_TASKS = 6


def namespace(host: str) -> str:
    return f"fairtrial-{os.getpid()}-{host}"


def ip(line: str) -> None:
    subprocess.run(["ip", *line.split()], check=True)


def make_network(cleanup: ExitStack) -> None:
    for host in (SCHEDULER, *WORKERS):
        ip(f"netns add {namespace(host)}")
        cleanup.callback(ip, f"netns delete {namespace(host)}")
        ip(f"-n {namespace(host)} link set lo up")
    for number, worker in enumerate(WORKERS):
        link, here, there = f"veth{number}", namespace(SCHEDULER), namespace(worker)
        ip(f"-n {here} link add {link} type veth peer name {link} netns {there}")
        for host, peer in ((SCHEDULER, worker), (worker, SCHEDULER)):
            ip(f"-n {namespace(host)} address add {host} peer {peer} dev {link}")
            ip(f"-n {namespace(host)} link set {link} up")


def start(
    cleanup: ExitStack, host: str, command: Sequence[object], out: Path
) -> subprocess.Popen[bytes]:
    with open(out, "wb") as results, open(out.with_suffix(".log"), "wb") as log:
        words = ["ip", "netns", "exec", namespace(host), *map(str, command)]
        process = subprocess.Popen(words, stdout=results, stderr=log, cwd="/")
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return process


def start_cluster(cleanup: ExitStack, folder: Path) -> list[subprocess.Popen[bytes]]:
    scheduler = [*DASK, "scheduler", "--host", ADDRESS, *NO_DASHBOARD]
    processes = [start(cleanup, SCHEDULER, scheduler, folder / "scheduler")]
    for number, host in enumerate(WORKERS):
        worker = [*DASK, "worker", ADDRESS, "--host", host, "--no-nanny", "--nthreads", "2"]
        command = [*EMPTY_TMP, *worker, *NO_DASHBOARD]
        processes.append(start(cleanup, host, command, folder / f"worker-{number}"))
    while (folder / "scheduler.log").read_text().count("Register worker") < len(WORKERS):
        if any(process.poll() is not None for process in processes):
            sys.exit("".join(log.read_text() for log in folder.glob("*.log")))
        time.sleep(0.2)
    return processes[1:]


def write_suite(folder: Path, data: Path, each: int) -> int:
    """Returns the number of cells."""
    with gzip.open(data, "rt", encoding="utf-8") as file:
        tasks = [json.loads(line) for line in file]
    samples = [
        {"task_id": task["task_id"], "completion": f"{body}\n\n_variant = {n}\n"}
        for at, task in enumerate(tasks)
        for n in range(each)
        for body in [task["canonical_solution"] if (at + n) % 3 else "    return None"]
    ]
    built = [
        {
            "id": f"built-{number}",
            "prompt": "What was built?",
            "setup": f"echo {number} > built",
            "checks": [{"type": "command", "run": ["./verify.sh", str(number)]}],
        }
        for number in range(BUILT_TASKS)
    ]
    samples += [{"task_id": task["id"], "response": "It."} for task in built for _ in range(each)]
    (folder / "samples.jsonl").write_text("\n".join(map(json.dumps, samples)))
    (folder / "verify.sh").write_text('#!/bin/sh\ntest "$(cat built)" = "$1"\n')
    (folder / "verify.sh").chmod(0o755)
    suite = {
        "arms": {"samples": {"replay": "samples.jsonl"}},
        "tasks": [{"from": "humaneval", "path": str(data)}, *built],
    }
    (folder / "fairtrial.yaml").write_text(json.dumps(suite))
    return len(samples)


def stored_attempts(store: Path) -> int:
    name = f"file:{store}/store.db?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(name, uri=True)) as database:
        return int(database.execute("SELECT count(*) FROM attempts").fetchone()[0])
    return 0


def run(folder: Path, name: str, options: Sequence[str], cells: int, victim: Any = None) -> Any:
    """The verdict of each cell, from a store of its own."""
    store, out, began = folder / f"{name}-store", folder / name, time.monotonic()
    command = [sys.executable, "-m", "fairtrial", "run", folder, "--store", store, *options]
    with ExitStack() as cleanup:
        process = start(cleanup, SCHEDULER, [*command, "--format", "json"], out)
        while victim and process.poll() is None:
            if (done := stored_attempts(store)) >= cells // 2:
                victim.kill()
                print(f"killed a worker after {done:,} of {cells:,} attempts")
                break
            time.sleep(0.1)
        if process.wait():
            sys.exit(out.with_suffix(".log").read_text())
    found = json.loads(out.read_text())["cells"]
    verdicts = dict(sorted(Counter(cell["verdict"] for cell in found).items()))
    print(f"{name:12}{time.monotonic() - began:6.1f} s  {verdicts}")
    if (len(found), stored_attempts(store)) != (cells, cells):
        sys.exit(f"{name}: {len(found)} cells and {stored_attempts(store)} attempts, not {cells}")
    return {(cell["task"], cell["repeat"]): cell["verdict"] for cell in found}


def main(data: Path, each: int) -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        cells = write_suite(folder, data, each)
        make_network(cleanup)
        local = run(folder, "local", [], cells)
        workers = start_cluster(cleanup, folder)
        whole = run(folder, "two-workers", ["--scheduler", ADDRESS], cells)
        maimed = run(folder, "one-killed", ["--scheduler", ADDRESS], cells, workers[0])
        if workers[0].poll() is None:
            sys.exit("the run ended before a worker could be killed")
    same = sum(verdict == whole[cell] == maimed[cell] for cell, verdict in local.items())
    print(f"{same:,} of {cells:,} verdicts are the same in all three runs")
    sys.exit(same != cells)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or os.getuid() != 0:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) == 3 else 10)
