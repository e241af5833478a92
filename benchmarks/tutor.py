"""Time the web tutor from process start to answer, beside its baseline."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "examples" / "web-tutor"
ASKS = [
    "a nav with class top holding a list of three items, each with a link, then a footer",
    "which atribute describes an image for screen readers?",
    "fix this\n```html\n<ul><li>One<li>Two</ul>\n```",
    "make it blue\n```css\nh1 { color: red; }\n```",
]


def seconds(program: str, ask: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, str(FOLDER / program)]
    subprocess.run(command, input=ask, text=True, capture_output=True, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    for program in ("tutor.py", "baseline.py"):
        times = [seconds(program, ask) for ask in ASKS * 5]
        print(f"{program}: median {statistics.median(times):.3f} s, slowest {max(times):.3f} s")
