"""Times lint and the search for duplicates on 1,000 and 10,000 pages: python benchmarks/wiki.py"""

import random
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from fairtrial.checks.wiki import NoDuplicates, WikiLints
from fairtrial.core.files import File
from fairtrial.core.grade import Submission
from fairtrial.core.protocols import Case
from fairtrial.core.task import Task, TaskInput
from fairtrial.sandbox.unconfined import Unconfined
from fairtrial.wiki.duplicates import duplicates
from fairtrial.wiki.lint import lint
from fairtrial.wiki.pages import read_folder

WORDS = [f"word{rank}" for rank in range(20_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
HEAD = "---\ntype: concept\nupdated: 2026-08-25\nsources: []\n---\n"


def generated(count: int) -> dict[str, str]:
    """Pages of 150 words and three links. Each hundredth nearly repeats the one before it."""
    chance = random.Random(0)
    files = {"log.md": "## [2026-08-25] ingest | [all] everything\n"}
    files["index.md"] = "".join(f"- [[page-{number}]]\n" for number in range(count))
    words: list[str] = []
    for number in range(count):
        kept = words[:140] if number % 100 == 99 else []
        words = kept + chance.choices(WORDS, cum_weights=ZIPF, k=150 - len(kept))
        links = " ".join(f"[[page-{chance.randrange(count)}]]" for _ in range(3))
        body = f"# Page {number}\n\n{' '.join(words)}\n\nSee `[[code]]` and {links}\n"
        files[f"scope-{number % 10}/concepts/page-{number}.md"] = HEAD + body
    return files


def best_of_two(work: Callable[[], None]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    times = []
    for _ in range(2):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return min(wall for wall, _ in times), min(cpu for _, cpu in times)


def measure(count: int, folder: Path) -> dict[str, tuple[float, float]]:
    files = generated(count)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    changes = {path: File.of(text) for path, text in files.items()}
    case = Case(Task("wiki", TaskInput("")), Submission("", changes=changes), Unconfined())

    def read_only() -> None:
        read_folder(folder)

    def from_disk() -> None:
        wiki = read_folder(folder)
        pages = wiki.pages()
        assert not lint(wiki).errors
        assert len(duplicates(pages, pages)) == count // 100

    def as_checks() -> None:
        assert WikiLints(type="wiki", root=".").run(case).passed
        found = NoDuplicates(type="no_duplicates", root=".").run(case)
        assert found.detail.startswith(f"{count // 100} of")

    return {work.__name__: best_of_two(work) for work in (read_only, from_disk, as_checks)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(count, Path(scratch, str(count))) for count in (1_000, 10_000))
    for name in small:
        for clock, few, many in zip(("wall", "CPU"), small[name], large[name], strict=True):
            print(
                f"{name:10} {clock:5} 1,000: {few:.2f} s  10,000: {many:.2f} s  x{many / few:.1f}"
            )
