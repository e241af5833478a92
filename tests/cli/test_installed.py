import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]


def wheel(source, tmp_path):
    subprocess.run([*UV, "build", "--wheel", "-o", tmp_path, source], check=True)
    return next(tmp_path.glob("*.whl"))


def git_url(source, tmp_path):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"]):
        subprocess.run([*git, *step], check=True)
    return f"git+file://{source}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_demo_runs_when_installed_outside_the_checkout(package, tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    shutil.copytree(ROOT / "src", source / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True)
    install = [*UV, "pip", "install", "--python", venv, "-c", ROOT / "constraints.txt"]
    subprocess.run([*install, package(source, tmp_path)], check=True)
    shutil.rmtree(source)

    printed = subprocess.check_output(
        [venv / "bin/fairtrial", "demo", "--format", "json"], cwd=tmp_path
    )
    for arm in json.loads(printed)["arms"].values():
        assert arm["correct"] > 0 < arm["wrong"]
        assert arm["excluded"] == arm["missing"] == 0
        assert "recorded from SmolLM2" in arm["note"]
