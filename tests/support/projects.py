"""A folder with a suite in it, driven as a user would drive it."""

import json
import os
import subprocess
import sys
import textwrap
import time

import fairtrial
from fairtrial.reporting.json_format import render

FAIRTRIAL = [sys.executable, "-m", "fairtrial"]


class Project:
    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def suite(self, **settings):
        return self.write("fairtrial.yaml", json.dumps(settings, indent=1))

    def replay(self, name, replies):
        """An arm that gives each task its reply, or each of its list of replies."""
        lines = [
            json.dumps({"task_id": task, "response": reply})
            for task, given in replies.items()
            for reply in (given if isinstance(given, list) else [given])
        ]
        self.write(name, "\n".join(lines))
        return {"replay": name}

    def load(self, **options):
        return fairtrial.load(self.folder, **options)

    def problems(self):
        try:
            self.load()
        except fairtrial.InputError as error:
            return [(os.path.basename(p.file), p.line, p.cause) for p in error.problems]
        return []

    def run(self, **options):
        """The JSON report of a run in this process."""
        return json.loads(render(fairtrial.run(self.load(), fairtrial.RunOptions(**options))))

    def regrade(self, **options):
        suite = self.load(arms=False)
        return json.loads(render(fairtrial.regrade(suite, fairtrial.RunOptions(**options))))

    def start(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [*FAIRTRIAL, *arguments],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )

    def cli(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=900)
        assert "Traceback (most recent call last)" not in err, err
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def export(self, *arguments):
        return [json.loads(line) for line in self.cli("export", *arguments).stdout.splitlines()]


def asking(name, expected="yes", **settings):
    """A task whose one check wants this reply."""
    checks = [{"type": "equals", "text": expected}]
    return {"id": name, "prompt": f"Question {name}", "checks": checks, **settings}


def questions(count):
    return [asking(f"t{number}") for number in range(count)]


def outcomes(report):
    return {cell["task"]: cell["outcome"] for cell in report["cells"]}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
