"""What one Python job costs, in a warm worker and in a new sandbox."""

import os
import resource
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from fairtrial.core.files import File, Workspace
from fairtrial.core.job import Limits
from fairtrial.core.protocols import Sandbox
from fairtrial.languages.python.launch import Launch
from fairtrial.languages.python.statements import Statements, run_statements
from fairtrial.sandbox import open_sandbox

ANSWER = "from typing import List\ndef total(xs: List[int]): return sum(xs)\n"
ASSERTS = tuple(f"assert total([{n}, 1]) == {n + 1}" for n in range(7))
TEST = f"from answer import total\ndef test_total(): {ASSERTS[0]}\n"
FILES = Workspace({"answer.py": File(ANSWER.encode()), "test_it.py": File(TEST.encode())})
WARM = Limits()
COLD = replace(WARM, disk=None)  # A job with no limit on disk is never given a worker.


def statements(sandbox: Sandbox, limits: Limits) -> None:
    tests = Statements(asserts=ASSERTS)
    assert run_statements(tests, "answer.py", ANSWER, Workspace(), sandbox, limits).passed


def pytest(sandbox: Sandbox, limits: Limits) -> None:
    tests = ["test_it.py"]
    request = {"targets": tests, "trusted": tests, "changed": ["answer.py"], "configured": False}
    assert Launch("pytest_plugin", request, FILES).run(sandbox, limits).finding().passed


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
    print(f"{name:18}{count:4} jobs, each {cpu:6.1f} ms of CPU and {wall:6.1f} ms of wall time")


if __name__ == "__main__":
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    measure(statements, WARM, 300)
    measure(statements, COLD, 10)
    measure(pytest, WARM, 20)
    measure(pytest, COLD, 3)
