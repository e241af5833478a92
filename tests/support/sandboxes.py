"""Shorthands for the sandbox's own tests."""

import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import closing

import pytest

from fairtrial.core.errors import SandboxError
from fairtrial.core.job import Job
from fairtrial.sandbox import open_sandbox

WALLS = "seatbelt" if sys.platform == "darwin" else "landlock"
CONFINING = [WALLS] if sys.platform == "darwin" else ["bubblewrap", WALLS]
KINDS = [*CONFINING, "none"]


def open_or_skip(kind, hidden=()):
    """Skips only for what the machine lacks. A sandbox that is there and broken fails."""
    try:
        return open_sandbox(kind, hidden)
    except SandboxError as error:
        if re.match(r"The sandbox \w+ (needs|is not installed|runs only)", str(error)):
            pytest.skip(str(error).splitlines()[0])
        raise


@pytest.fixture(scope="module", params=KINDS, name="either")
def either_sandbox(request):
    with closing(open_or_skip(request.param)) as opened:
        yield opened


@pytest.fixture(scope="module", params=CONFINING, name="confined")
def confining_sandbox(request):
    with closing(open_or_skip(request.param)) as opened:
        yield opened


def shell(script, **settings):
    return Job(["sh", "-c", script], **settings)


def python(code, **settings):
    return Job([sys.executable, "-S", "-c", code], **settings)


def unique_sleep():
    """A command that can be told from every other on the machine."""
    return f"sleep 100.{uuid.uuid4().int % 10**12}"


def command_lines():
    listed = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, check=True)
    return os.fsdecode(listed.stdout).splitlines()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
