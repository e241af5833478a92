"""Audits HumanEval from an empty store, then again from the store.

python benchmarks/audit.py HumanEval.jsonl.gz
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any


def audit(folder: str) -> tuple[Any, str]:
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "fairtrial", "audit", folder, "--format", "json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not done.stdout:
        sys.exit(done.returncode)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(done.stdout), f"{time.monotonic() - began:.1f} s, {cpu:.1f} s of CPU"


def main(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        suite = {"name": "humaneval", "tasks": [{"from": "humaneval", "path": str(data)}]}
        Path(folder, "fairtrial.yaml").write_text(json.dumps(suite))
        (result, first), (_, second) = audit(folder), audit(folder)
    tasks, mutants = result["tasks"].values(), result["mutants"]
    print(f"first audit: {first}; second: {second}")
    print(f"tasks: {result['proof']}; answers graded: {sum(task['probes'] for task in tasks):,}")
    weak = sum(task["mutants"]["survived"] > 0 for task in tasks)
    print(f"mutants: {mutants}; tasks with a survivor: {weak}")
    print(f"findings: {dict(Counter(finding['code'] for finding in result['findings']))}")
    for finding in result["findings"]:
        if finding["code"] != "mutant_survives" or finding["task"] == "HumanEval/0":
            print(f"  {finding['task']} {finding['code']}: {finding['detail']}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
