"""The manual's pages, and a reader who does what a page says."""

import os
import re
import shlex
import subprocess
from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from typer.testing import CliRunner

from fairtrial.cli.commands import build_app

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/README.md")])


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    file: str | None
    """The file that the sentence before it ends by naming."""
    adds: bool

    @property
    def commands(self):
        lines = self.text.replace("\\\n", " ").splitlines()
        return lines if self.language in ("sh", "console") else []


def blocks(page):
    before = ""
    for token in tokens(page):
        if token.type == "inline":
            before = token.content
        elif token.type == "fence":
            named = re.search(r"(Add to\s)?`([\w/-]+\.\w+)`:$", before)
            yield Block(token.info, token.content, named and named[2], bool(named and named[1]))
            before = ""


def follow(page, project, url):
    """Write the page's files and run its commands. Gives each command's output, in order."""
    printed = []
    for block in blocks(page):
        if block.file:
            kept = (project.folder / block.file).read_text() if block.adds else ""
            project.write(block.file, kept + block.text)
        for line in block.commands:
            words = shlex.split(line, comments=True)
            if words[0].startswith("./scripts/"):
                continue  # They install, and tests/scripts runs them.
            _aim_at(url, project.folder / "fairtrial.yaml")
            printed.append((shlex.join(words), _run(project, words, int("# exits 1" in line))))
    return printed


def _aim_at(url, suite):
    """The one departure from the page: each model is the scripted server."""
    if suite.exists():
        text = re.sub(r"\{(?=agent:|model:)", f'{{base_url: "{url}", ', suite.read_text())
        assert text.count("base_url:") == text.count("model:"), "an arm would ask a real model"
        suite.write_text(text)


def _run(project, words, status):
    if words[0] == "fairtrial":
        # In this process, so that the model's client is imported once.
        with chdir(project.folder):
            result = CliRunner().invoke(build_app(), words[1:], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stdout
    assert words[0] == "git", f"no reader is expected to have {words[0]}"
    who = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", *who, *words[1:]]
    return subprocess.check_output(command, cwd=project.folder, env=env, text=True)
