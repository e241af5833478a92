"""Grades the same HumanEval samples with fairtrial, human-eval and Inspect, one after another.

    python benchmarks/peers.py HumanEval.jsonl.gz [--quick] [--alone] [--scale] [--real SAMPLES]

The samples are the reference solutions, each with a statement of its own added, so that no tool
can grade one for all. fairtrial has its sandbox and an empty store; the peers have no sandbox.
They are installed from PyPI on first use, in a virtual environment under your cache. Linux only.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

PEERS = {"human-eval": "1.0.3", "inspect-ai": "0.3.298"}
CORES = len(os.sched_getaffinity(0))
HUMAN_EVAL = """
import sys
from human_eval.evaluation import evaluate_functional_correctness as evaluate
evaluate(sys.argv[2], k=[1], problem_file=sys.argv[1])
"""


@dataclass(frozen=True)
class Result:
    wall: float
    cpu: float
    megabytes: float
    passed: Sequence[tuple[str, int]] = ()
    """The task and repeat of each sample that was found correct."""


def read_lines(path: Path) -> list[Any]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def write_samples(tasks: Path, each: int, target: Path) -> Path:
    samples = (
        {"task_id": t["task_id"], "completion": f"{t['canonical_solution']}\n\n_variant = {n}\n"}
        for t in read_lines(tasks)
        for n in range(each)
    )
    target.write_text("".join(f"{json.dumps(sample)}\n" for sample in samples))
    return target


def peers_python() -> str:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "fairtrial" / "peers"
    python = str(folder / "bin" / "python")
    wanted = (f"{name.replace('-', '_')}-{version}" for name, version in PEERS.items())
    if not all(any(folder.glob(f"lib/*/site-packages/{each}.dist-info")) for each in wanted):
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pins = [f"{name}=={version}" for name, version in PEERS.items()]
        subprocess.run([python, "-m", "pip", "install", "--quiet", *pins], check=True)
    return python


def tree_kilobytes(pid: int) -> int:
    """The memory of a process and its descendants, with shared pages split among their users."""
    try:
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0])
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for each in lists for child in each.read_text().split()]
    except (OSError, IndexError):
        return 0  # It has just ended.
    return own + sum(map(tree_kilobytes, children))


def measure(command: Sequence[object], folder: Path) -> Result:
    """Its standard output is left in the folder's `out`."""
    peak, over = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not over.wait(0.25):
            peak = max(peak, tree_kilobytes(process.pid))

    with open(folder / "out", "wb") as out, open(folder / "err", "wb") as err:
        began = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=out, stderr=err)
        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - began
    over.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed:\n{(folder / 'err').read_text()[-2000:]}")
    return Result(wall, usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss) / 1024)


def fairtrial(tasks: Path, samples: Path, folder: Path) -> Result:
    suite = {
        "arms": {"samples": {"replay": str(samples)}},
        "tasks": [{"from": "humaneval", "path": str(tasks)}],
    }
    (folder / "fairtrial.yaml").write_text(json.dumps(suite))
    run = ["run", "--sandbox", "bubblewrap", "--format", "json"]
    result = measure([sys.executable, "-m", "fairtrial", *run], folder)
    cells = json.loads((folder / "out").read_text())["cells"]
    correct = [(cell["task"], cell["repeat"]) for cell in cells if cell["verdict"] == "correct"]
    return replace(result, passed=correct)


def human_eval(tasks: Path, samples: Path, folder: Path) -> Result:
    (folder / "samples.jsonl").write_bytes(samples.read_bytes())  # It writes beside them.
    result = measure([peers_python(), "-c", HUMAN_EVAL, tasks, "samples.jsonl"], folder)
    return replace(result, passed=passed_in(folder / "samples.jsonl_results.jsonl"))


def inspect(tasks: Path, samples: Path, folder: Path) -> Result:
    script = Path(__file__).resolve().with_name("peers_inspect.py")
    result = measure([peers_python(), "-P", script, tasks, samples, "results.jsonl"], folder)
    return replace(result, passed=passed_in(folder / "results.jsonl"))


def passed_in(results: Path) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    passed = []
    for line in read_lines(results):
        if line["passed"]:
            passed.append((line["task_id"], seen[line["task_id"]]))
        seen[line["task_id"]] += 1
    return passed


def show(tool: Callable[[Path, Path, Path], Result], tasks: Path, samples: Path) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        result = tool(tasks, samples, Path(folder))
    print(
        f"{tool.__name__.replace('_', '-'):11}{len(read_lines(samples)):8,}{len(result.passed):9,}"
        f"{result.wall:9.1f} s{result.cpu:9.1f} s{result.megabytes:7.0f} MB",
        flush=True,
    )
    return result


def compare(ours: Result, theirs: Result) -> None:
    differing = set(ours.passed) ^ set(theirs.passed)
    print(
        f"  against fairtrial: {theirs.wall / ours.wall:.2f} x the wall time,"
        f" {theirs.cpu / ours.cpu:.2f} x the CPU, {theirs.megabytes / ours.megabytes:.2f} x the"
        f" memory; {len(differing)} verdicts differ",
        *sorted(differing)[:5],
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tasks", type=Path, help="HumanEval.jsonl.gz")
    parser.add_argument("--quick", action="store_true", help="one sample a task, not ten")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--scale", action="store_true", help="fairtrial on ten times as many too")
    parser.add_argument("--real", type=Path, metavar="SAMPLES", help="fairtrial on this file too")
    return parser.parse_args()


def main(options: argparse.Namespace, scratch: Path) -> None:
    tasks, each = options.tasks.resolve(), 1 if options.quick else 10
    peers = () if options.alone else (human_eval, inspect)
    if peers:
        peers_python()
    print(f"{CORES} cores, load {os.getloadavg()[0]:.1f}")
    print(f"{'':11}{'samples':>8}{'correct':>9}{'wall':>11}{'CPU':>11}{'memory':>10}")
    samples = write_samples(tasks, each, scratch / "samples.jsonl")
    ours = show(fairtrial, tasks, samples)
    for peer in peers:
        compare(ours, show(peer, tasks, samples))
    if options.scale:
        many = show(fairtrial, tasks, write_samples(tasks, 10 * each, scratch / "many.jsonl"))
        print(f"  ten times the samples: {many.wall / ours.wall:.2f} x the wall time")
    if options.real:
        show(fairtrial, tasks, options.real.resolve())  # Model-written: not for unconfined peers.


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(arguments(), Path(temporary))
