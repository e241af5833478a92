"""What one job costs: Python's in a warm worker and in a new sandbox, and Node's."""

import os
import resource
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fairtrial.core.files import File, Workspace
from fairtrial.core.grade import Submission
from fairtrial.core.job import Job, Limits
from fairtrial.core.protocols import Sandbox
from fairtrial.languages import language_named
from fairtrial.languages.python.launch import Launch
from fairtrial.languages.python.statements import Statements, run_statements
from fairtrial.sandbox import open_sandbox

ANSWER = "from typing import List\ndef total(xs: List[int]): return sum(xs)\n"
ASSERTS = tuple(f"assert total([{n}, 1]) == {n + 1}" for n in range(7))
TEST = f"from answer import total\ndef test_total(): {ASSERTS[0]}\n"
FILES = Workspace({"answer.py": File(ANSWER.encode()), "test_it.py": File(TEST.encode())})
SCRIPT = "exports.total = xs => xs.reduce((a, b) => a + b, 0);"
NODE_TEST = (
    "require('node:test')('total', () =>"
    " require('node:assert').equal(require('./answer.js').total([1, 2]), 3));"
)
WARM = Limits()
COLD = replace(WARM, disk=None)  # A job with no limit on disk is never given a worker.


def statements(sandbox: Sandbox, limits: Limits) -> None:
    tests = Statements(asserts=ASSERTS)
    assert run_statements(tests, "answer.py", ANSWER, Workspace(), sandbox, limits).passed


def pytest(sandbox: Sandbox, limits: Limits) -> None:
    tests = ["test_it.py"]
    request = {"targets": tests, "trusted": tests, "changed": ["answer.py"], "configured": False}
    assert Launch("pytest_plugin", request, FILES).run(sandbox, limits).finding().passed


def node(sandbox: Sandbox, limits: Limits) -> None:
    answer = Submission("", changes={"answer.js": File.of(SCRIPT)})
    toolchain = language_named("javascript").toolchain
    assert toolchain.test(answer, {"a.test.js": File.of(NODE_TEST)}, sandbox, limits).passed


def bare_node_test(*_: object) -> None:
    with TemporaryDirectory() as folder:
        Path(folder, "answer.js").write_text(SCRIPT)
        Path(folder, "a.test.js").write_text(NODE_TEST)
        subprocess.run(["node", "--test"], cwd=folder, check=True, capture_output=True)


def true(sandbox: Sandbox, limits: Limits) -> None:
    assert sandbox.run(Job(["true"], limits=limits)).ok


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(job: Callable[[Sandbox, Limits], None], limits: Limits, count: int) -> None:
    with closing(open_sandbox()) as sandbox:
        cpu, wall = cpu_seconds(), time.monotonic()
        for _ in range(count):
            job(sandbox, limits)
    cpu, wall = (cpu_seconds() - cpu) * 1000 / count, (time.monotonic() - wall) * 1000 / count
    name = f"{job.__name__}, {'warm' if limits is WARM else 'cold'}"
    print(f"{name:22}{count:4} jobs, each {cpu:6.1f} ms of CPU and {wall:6.1f} ms of wall time")


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    measure(statements, WARM, 300)
    measure(statements, COLD, 10)
    measure(pytest, WARM, 20)
    measure(pytest, COLD, 10)
    for job in (node, bare_node_test, true):
        measure(job, COLD, 20)
