import json
import os
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import anyio
import pytest

from fairtrial.mcp_server.server import build_server

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
def test_claude_code_accepts_the_marketplace_and_the_plugin(agents_on_path, tmp_path, target):
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    checked = subprocess.run(
        ["claude", "plugin", "validate", ROOT / target],
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path), **quiet},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert checked.returncode == 0 and "Validation passed" in checked.stdout, checked


def test_the_plugin_has_the_version_of_the_package():
    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    assert plugin["version"] == version("fairtrial")


def test_the_command_names_only_tools_and_arguments_that_exist():
    tools = anyio.run(build_server().list_tools)
    known = {name for tool in tools for name in (tool.name, *tool.input_schema["properties"])}
    named = set(re.findall(r"`([a-z]+_[a-z]+)[`:]", (ROOT / "commands/evaluate.md").read_text()))
    assert {"init_matrix", "run_cell", "classify_result", "report_matrix"} <= named <= known
