"""What fairtrial adds to an attempt of Claude Code: python benchmarks/agent_overhead.py [TASKS]

The program talks to a scripted server. A wrapper notes when it starts and ends; all the rest of a
run's time is ours: planning, the sandbox, git, the skill, parsing, pricing, grading and the store.
"""

import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import fairtrial
from fairtrial.arms.scripted import LoadSkill, Say, ScriptedServer, WriteFile
from fairtrial.store import Store

PINNED = Path(__file__).resolve().parents[1] / ".tools/agents/node_modules/.bin"
SKILL = "---\nname: slugs\ndescription: Make slugs.\n---\nUse hyphens.\n"
WRAPPER = """#!/bin/bash
began=$EPOCHREALTIME
"{program}" "$@"
echo "$began $EPOCHREALTIME" >&2
"""


def write_suite(folder: Path, url: str, count: int) -> None:
    arm = {"agent": "claude-code", "model": "claude-sonnet-4-6", "base_url": url, "skill": "slugs"}
    task = {"answer_file": "slug.py", "checks": [{"type": "contains", "text": "slugify"}]}
    tasks = [{"id": f"t{n}", "prompt": f"Write slugify, take {n}.", **task} for n in range(count)]
    (folder / "fairtrial.yaml").write_text(json.dumps({"arms": {"guided": arm}, "tasks": tasks}))
    (folder / "slugs").mkdir()
    (folder / "slugs/SKILL.md").write_text(SKILL)


def put_wrapper_on_path(folder: Path) -> None:
    path = f"{PINNED}{os.pathsep}{os.environ['PATH']}"
    program = shutil.which("claude", path=path) or sys.exit("run scripts/setup first")
    folder.mkdir()
    (folder / "claude").write_text(WRAPPER.format(program=program))
    (folder / "claude").chmod(0o755)
    os.environ.update(PATH=f"{folder}{os.pathsep}{path}", ANTHROPIC_API_KEY="dummy-key")


def main(count: int) -> None:
    script = LoadSkill("slugs"), WriteFile("slug.py", "def slugify(): ...\n"), Say("Done.")
    with tempfile.TemporaryDirectory() as name, ScriptedServer(*script) as server:
        folder = Path(name)
        write_suite(folder, server.url, count)
        put_wrapper_on_path(folder / "bin")
        began = time.monotonic()
        fairtrial.run(fairtrial.load(folder), fairtrial.RunOptions(jobs=1))
        total = time.monotonic() - began
        store = Store(folder / ".fairtrial")
        attempts = [store.attempt(number + 1).attempt for number in range(count)]
    if failed := [attempt.detail for attempt in attempts if attempt.failure]:
        sys.exit(failed[0])
    spans = [attempt.stderr.split()[-2:] for attempt in attempts]
    own = sum(float(end) - float(start) for start, end in spans)
    print(f"{count} attempts, load {os.getloadavg()[0]:.1f}")
    print(f"Claude Code  {own / count:.3f} s each")
    print(f"fairtrial    {(total - own) / count:.3f} s each, with the run's start-up shared out")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
