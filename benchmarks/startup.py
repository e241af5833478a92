"""Times `fairtrial --help`, and running a finished suite of 1,640 cells again.

python -m benchmarks.startup HumanEval.jsonl.gz [FOLDER]

A FOLDER keeps the finished suite for the next time.
"""

import gzip
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import FAIRTRIAL, timed

REPEATS = 10


def write_suite(data: Path, folder: Path) -> int:
    """Returns the number of cells. No two answers are alike."""
    problems = [json.loads(line) for line in gzip.decompress(data.read_bytes()).splitlines()]
    samples = [
        {"task_id": each["task_id"], "completion": f"    _ = {n}\n{each['canonical_solution']}"}
        for each in problems
        for n in range(REPEATS)
    ]
    suite = {
        "arms": {"samples": {"replay": "samples.jsonl"}},
        "tasks": [{"from": "humaneval", "path": str(data)}],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "samples.jsonl").write_text("".join(f"{json.dumps(s)}\n" for s in samples))
    (folder / "fairtrial.yaml").write_text(json.dumps(suite))
    return len(samples)


def main(data: Path, folder: Path) -> None:
    print(f"{'Python alone':<24}{timed([sys.executable, '-c', 'pass'], 9)}")
    print(f"{'fairtrial --help':<24}{timed([FAIRTRIAL, '--help'], 9)}", flush=True)
    cells = write_suite(data, folder)
    timed([FAIRTRIAL, "run", folder])
    print(f"{f'{cells:,} stored cells':<24}{timed([FAIRTRIAL, 'run', folder], 5)}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2] if sys.argv[2:] else scratch))
