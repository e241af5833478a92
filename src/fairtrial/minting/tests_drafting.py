"""What the writer is asked for a task's tests, and how its reply is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from string import Template

from fairtrial.core.files import Files
from fairtrial.core.task import Task
from fairtrial.core.text import fenced
from fairtrial.grading.fences import fenced_blocks, tidy, visible_text
from fairtrial.prompts import filled


@dataclass(frozen=True, slots=True)
class Dialect:
    framework: str
    test_file: str
    how: str
    mark: str
    """Text that tells a block of tests from other code."""
    crash: str
    """A line that fails as soon as its file is loaded."""


DIALECTS = {
    "python": Dialect(
        "pytest",
        "test_minted.py",
        "Import from the module `$module`.",
        "assert",
        "raise RuntimeError('loaded')",
    ),
    "javascript": Dialect(
        "node:test",
        "minted.test.mjs",
        "Write an ES module that imports `node:test`, `node:assert/strict` and `./$path`.",
        "assert",
        "throw new Error('loaded');",
    ),
    "elixir": Dialect(
        "ExUnit",
        "test/minted_test.exs",
        "The answer is already loaded.",
        "ExUnit",
        'raise "loaded"',
    ),
}


def prompt_for(task: Task, good: Files, draft: str = "", reasons: Sequence[str] = ()) -> str:
    dialect, path = DIALECTS[task.language or ""], task.answer_file or ""
    module = ".".join(PurePosixPath(path).with_suffix("").parts)
    listed = "\n".join(f"- {reason}" for reason in reasons)
    retry = filled(__file__, "tests_retry.txt", draft=fenced(draft.rstrip()), reasons=listed)
    return filled(
        __file__,
        "tests_prompt.txt",
        framework=dialect.framework,
        answer_file=path,
        prompt=task.input.prompt.strip(),
        good="\n".join(f"{name}\n{fenced(file.text.rstrip())}" for name, file in good.items()),
        how=Template(dialect.how).substitute(module=module, path=path),
        retry=retry if reasons else "",
    )


def draft_in(reply: str, dialect: Dialect) -> str:
    """The longest block that holds tests, else the bare reply; empty if there are none."""
    text = visible_text(reply)
    blocks = [block.code for block in fenced_blocks(text)] or [tidy(text)]
    return max((code for code in blocks if dialect.mark in code), key=len, default="")
