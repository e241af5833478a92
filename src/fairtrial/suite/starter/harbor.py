"""The first suite for Harbor tasks: an agent with and without the skills that each task brings."""

import glob
import os
from pathlib import Path

from fairtrial.suite.importers.harbor import task_folders
from fairtrial.suite.settings import as_text
from fairtrial.suite.skill import MANIFEST
from fairtrial.suite.skill_arms import BROUGHT
from fairtrial.suite.starter import quoted, repeats_for, sign_in_hint

_SKILLS = f"{BROUGHT}/*"
_MOST_REPEATS = 5


def brings_skills(path: Path) -> bool:
    return any(any(task.glob(f"{_SKILLS}/{MANIFEST}")) for task in task_folders(path))


def harbor_suite(path: Path, home: Path, agent: str, model: str, sign_in: str | None) -> str:
    """The text of a suite file that is to stand in `home`."""
    tasks = task_folders(path)
    is_one = path in (tasks[0], tasks[0] / "task.toml")
    root = (tasks[0] if is_one else tasks[0].parent).resolve()
    written = as_text(Path(os.path.relpath(root, home.resolve())).as_posix())
    arm = f"agent: {agent}, model: {quoted(model)}"
    arms = f"  raw: {{{arm}}}{sign_in_hint(sign_in, 'it')}"
    if brings_skills(path):
        skills = Path(glob.escape(written), "" if is_one else "*", _SKILLS).as_posix()
        arms = f"""\
  raw: {{{arm}, baseline: true}}
  # On each task, this arm has that task's own skills and no others.
  skills: {{{arm}, skill: {quoted(skills)}}}{sign_in_hint(sign_in, "both arms")}"""
    return f"""\
name: {quoted(as_text(path.resolve().name if path.is_dir() else root.name) or "harbor")}

# A benchmark is quoted for its own tasks, and by its mean reward.
scope: these-tasks
metric: score
repeats: {min(repeats_for(len(tasks)), _MOST_REPEATS)}

arms:
{arms}

tasks:
  - from: harbor
    path: {quoted(written)}
    skip_unreadable: true
"""
