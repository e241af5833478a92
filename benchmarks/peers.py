"""Grades the same HumanEval samples with fairtrial and human-eval, one after another.

    python benchmarks/peers.py HumanEval.jsonl.gz [--real SAMPLES] [--inspect] [--scale]

The correct samples are the reference solutions, each with a statement of its own added, so that no
tool can grade one for all. The real ones are the first of each task in a file, as they are, and
fairtrial grades them at human-eval's limit and at its own. It grades equal answers once, so each
set's number of distinct samples is shown.

fairtrial has its sandbox and an empty store. The peers have no sandbox for a sample, though on a
model's code human-eval as a whole runs in one bubblewrap. They are installed from PyPI on first
use, in a virtual environment under your cache. Linux only.
"""

import argparse
import compileall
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
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

PEERS = {"human-eval": "1.0.3", "inspect-ai": "0.3.298"}
CORES = len(os.sched_getaffinity(0))
PEER_LIMIT = 3
"""Seconds, in human-eval."""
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
    remark: str = ""


Tool = Callable[[Path, Path, Path], Result]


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


def write_first(source: Path, each: int, target: Path) -> Path:
    by_task: dict[str, list[Any]] = {}
    for sample in read_lines(source):
        by_task.setdefault(sample["task_id"], []).append(sample)
    first = (sample for samples in by_task.values() for sample in samples[:each])
    target.write_text("".join(f"{json.dumps(sample)}\n" for sample in first))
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


def fairtrial(tasks: Path, samples: Path, folder: Path, timeout: float | None = None) -> Result:
    suite = {
        "arms": {"samples": {"replay": str(samples)}},
        "tasks": [{"from": "humaneval", "path": str(tasks), "timeout": timeout}],
    }
    (folder / "fairtrial.yaml").write_text(json.dumps(suite))
    run = ["run", "--sandbox", "bubblewrap", "--format", "json"]
    result = measure([sys.executable, "-m", "fairtrial", *run], folder)
    report = json.loads((folder / "out").read_text())
    cells, stopped = report["cells"], report["time_limit"]
    correct = [(cell["task"], cell["repeat"]) for cell in cells if cell["verdict"] == "correct"]
    remark = f"{stopped['answers']} hit the limit, in {stopped['seconds']:.0f} s" if stopped else ""
    return replace(result, passed=correct, remark=remark)


def walls(folder: Path) -> list[object]:
    """No network, and writes only to the folder. As process 1, the peer's CPU time is counted."""
    return [
        *("bwrap", "--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"),
        *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/run"),
        *("--bind", folder, folder, "--setenv", "TMPDIR", folder),
    ]


def human_eval(tasks: Path, samples: Path, folder: Path, confined: bool = False) -> Result:
    (folder / "samples.jsonl").write_bytes(samples.read_bytes())  # It writes beside them.
    command = [peers_python(), "-c", HUMAN_EVAL, tasks, "samples.jsonl"]
    result = measure([*(walls(folder) if confined else ()), *command], folder)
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


def show(name: str, tool: Tool, tasks: Path, samples: Path) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        result = tool(tasks, samples, Path(folder))
    print(
        f"{name:21}{len(result.passed):9,}{result.wall:9.1f} s{result.cpu:9.1f} s"
        f"{result.megabytes:7.0f} MB  {result.remark}".rstrip(),
        flush=True,
    )
    return result


def heading(title: str, samples: Path) -> None:
    lines = [(each["task_id"], each["completion"]) for each in read_lines(samples)]
    print(f"\n{len(lines):,} {title}, {len(set(lines)):,} distinct; load {os.getloadavg()[0]:.1f}")
    print(f"{'':21}{'correct':>9}{'wall':>11}{'CPU':>11}{'memory':>10}")


def compare(name: str, ours: Result, theirs: Result) -> None:
    differing = set(ours.passed) ^ set(theirs.passed)
    print(
        f"  against {name}: {theirs.wall / ours.wall:.2f} x the wall time,"
        f" {theirs.cpu / ours.cpu:.2f} x the CPU, {theirs.megabytes / ours.megabytes:.2f} x the"
        f" memory; {len(differing)} verdicts differ",
        *sorted(differing)[:5],
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tasks", type=Path, help="HumanEval.jsonl.gz")
    parser.add_argument("--each", type=int, default=10, metavar="N", help="samples a task (10)")
    parser.add_argument("--real", type=Path, metavar="SAMPLES", help="a model's samples too")
    parser.add_argument("--inspect", action="store_true", help="Inspect too, on the correct ones")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--scale", action="store_true", help="fairtrial on ten times as many too")
    return parser.parse_args()


def on_correct(options: argparse.Namespace, tasks: Path, scratch: Path) -> None:
    samples = write_samples(tasks, options.each, scratch / "samples.jsonl")
    heading("correct samples", samples)
    ours = show("fairtrial", fairtrial, tasks, samples)
    if not options.alone:
        compare("fairtrial", ours, show("human-eval", human_eval, tasks, samples))
    if options.inspect:
        compare("fairtrial", ours, show("inspect", inspect, tasks, samples))
    if options.scale:
        more = write_samples(tasks, 10 * options.each, scratch / "many.jsonl")
        many = show("ten times as many", fairtrial, tasks, more)
        print(f"  {many.wall / ours.wall:.2f} x the wall time")


def on_real(options: argparse.Namespace, tasks: Path, scratch: Path) -> None:
    samples = write_first(options.real, options.each, scratch / "real.jsonl")
    heading("real samples", samples)
    tools: dict[str, Tool] = {
        f"fairtrial, {PEER_LIMIT} s limit": partial(fairtrial, timeout=PEER_LIMIT),
        "fairtrial, own limit": fairtrial,
    }
    ours = {name: show(name, tool, tasks, samples) for name, tool in tools.items()}
    if not options.alone:
        theirs = show("human-eval", partial(human_eval, confined=True), tasks, samples)
        for name, result in ours.items():
            compare(name, result, theirs)


def main(options: argparse.Namespace, scratch: Path) -> None:
    if not options.alone:
        peers_python()
    compileall.compile_dir(str(files("fairtrial")), quiet=2)  # as pip did for the peers
    print(f"{CORES} cores")
    on_correct(options, options.tasks.resolve(), scratch)
    if options.real:
        on_real(options, options.tasks.resolve(), scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(arguments(), Path(temporary))
