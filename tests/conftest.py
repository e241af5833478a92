import os
import re
from pathlib import Path

import pytest

from tests.support.images import image_base, image_storage  # noqa: F401

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
AGENT_PROGRAMS = Path(__file__).resolve().parents[1] / ".tools/agents/node_modules/.bin"

# Before any sandbox is made, as each keeps the PATH that it began with.
_NODE_TOOLS = os.path.join(os.path.dirname(os.path.dirname(__file__)), ".tools/node/node_modules")
os.environ["PATH"] += f"{os.pathsep}{_NODE_TOOLS}/.bin"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def sandbox():
    from fairtrial.sandbox import open_sandbox

    opened = open_sandbox()
    yield opened
    opened.close()


@pytest.fixture
def project(tmp_path):
    from tests.support.projects import Project

    return Project(tmp_path)


@pytest.fixture
def agents_on_path(monkeypatch):
    """The pinned agent programs, with dummy keys in place of any that the developer has."""
    assert AGENT_PROGRAMS.is_dir(), "run ./scripts/test, which installs the agent programs"
    monkeypatch.setenv("PATH", f"{AGENT_PROGRAMS}{os.pathsep}{os.environ['PATH']}")
    for name in list(os.environ):
        if re.match(r"(?i)anthropic|claude|openai|codex|opencode|gemini|google|\w+_proxy$", name):
            monkeypatch.delenv(name)
    for provider in ("ANTHROPIC", "OPENAI", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "dummy-key-for-tests")
