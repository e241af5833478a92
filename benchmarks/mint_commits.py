"""Mint tasks from any repo, and set the time beside that of running its bare tests as often.

    python benchmarks/mint_commits.py PATH/TO/REPO [COUNT]

The bare tests are those of the newest task, at its commit, after its setup, in a plain clone and
with no sandbox. So give it only a repo that you trust.
"""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from timing import FAIRTRIAL

import fairtrial
from fairtrial.core.threads import cores


def minted(repo: str, count: str, out: Path) -> tuple[dict, float]:
    command = [FAIRTRIAL, "mint", "commits", repo, "--count", count, "--format", "json"]
    began = time.monotonic()
    done = subprocess.run([*command, "--out", out], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout), time.monotonic() - began


def test_runs(out: Path) -> list[float]:
    """The CPU seconds of each that the store kept."""
    with closing(sqlite3.connect(out / ".fairtrial/store.db")) as store:
        rows = store.execute("SELECT value FROM memos WHERE key LIKE 'kept:%'")
        return [json.loads(value)["cpu_seconds"] for (value,) in rows]


def bare_run(out: Path, commit: str, scratch: Path) -> tuple[float, float]:
    """Wall and CPU seconds, each the median of three runs that follow a first."""
    task = fairtrial.load(out).tasks[0]
    repo, tree, venv = task.input.start.repo, scratch / "bare", scratch / "venv"
    assert repo
    subprocess.run(["git", "clone", "-q", repo.url, tree], check=True)
    subprocess.run(["git", "checkout", "-q", commit], cwd=tree, check=True)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    path = [str(venv / "bin"), str(tree / "node_modules/.bin"), os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(path), "CI": "true"}

    def run(line: str) -> tuple[float, float]:
        began, used = time.monotonic(), _cpu()
        subprocess.run(["bash", "-c", line], cwd=tree, env=env, capture_output=True, check=False)
        return time.monotonic() - began, _cpu() - used

    run(repo.setup or ":")
    walls, cpus = zip(*[run(task.checks[0].harness().command) for _ in range(4)][1:], strict=True)
    return median(walls), median(cpus)


def _cpu() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main(repo: str, count: str = "20") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        out, load = Path(scratch, "out"), os.getloadavg()[0]
        result, wall = minted(repo, count, out)
        print(f"{result['kept']} tasks and {result['set_apart']} set apart,", end=" ")
        print(f"of {len(result['tried'])} tried and {result['seen']} commits: {result['dropped']}")
        print(f"minting: {wall:.0f} s, {_cpu():.0f} s of CPU, on {cores()} cores;", end=" ")
        print(f"load {load:.1f} before and {os.getloadavg()[0]:.1f} after")
        disk = subprocess.run(["du", "-sm", out], capture_output=True, text=True, check=True)
        print(f"disk: {disk.stdout.split()[0]} MB")
        runs = test_runs(out)
        print(f"tests: {len(runs)} runs, {sum(runs):.0f} s of CPU")
        print(f"minting again: {minted(repo, count, out)[1]:.0f} s")
        newest = next(e for e in result["tried"] if not (e["dropped"] or e["unfair"]))
        wall, cpu = (each * len(runs) for each in bare_run(out, newest["commit"], Path(scratch)))
        print(f"the bare tests as often, one at a time: {wall:.0f} s, {cpu:.0f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
