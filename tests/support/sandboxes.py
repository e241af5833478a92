"""Shorthands for the sandbox's own tests."""

import os
import subprocess
import sys
import time
import uuid

import pytest

from fairtrial.core.job import Job
from fairtrial.sandbox import open_sandbox


@pytest.fixture(scope="module", params=["bubblewrap", "none"], name="either")
def either_sandbox(request):
    opened = open_sandbox(request.param)
    yield opened
    opened.close()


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
