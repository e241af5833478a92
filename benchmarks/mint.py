"""Times making and verifying 1,500 Emmet labels, as a command: python benchmarks/mint.py"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from emmet import expand

LABELS = 1500


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        words = f"mint --generator emmet --count {LABELS} --labels-only --format json".split()
        began = time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-m", "fairtrial", *words], cwd=folder)
        seconds = time.perf_counter() - began
        rows = Path(folder, "minted.jsonl").read_text().splitlines()[1:]
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    verified, cpu = json.loads(printed)["verified"], used.ru_utime + used.ru_stime
    print(
        f"mint: {verified:,} of {LABELS:,} labels verified in {seconds:.1f} s ({cpu:.1f} s of CPU)"
    )
    lines = [json.loads(row)["task"]["checks"][0]["emmet"] for row in rows]
    began = time.process_time()
    for line in lines:
        expand(line)
    print(f"py-emmet, only expanding the same lines: {time.process_time() - began:.1f} s of CPU")


if __name__ == "__main__":
    main()
