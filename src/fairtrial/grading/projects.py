"""What each kind of project needs: its tools, its usual `setup`, and where it puts packages."""

import re
import shlex
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fairtrial.core.files import Files
from fairtrial.core.job import WORKSPACE
from fairtrial.core.protocols import Tool
from fairtrial.grading.workspaces import SetupFailed

_PACKAGES = ".packages"
_PYTHON = shlex.quote(sys.executable)
_FETCHED_BY_MIX = re.compile(r'\{\s*:\w+\s*,\s*(?:"[~>=<\s\d]|[^{}]*\b(?:git|github|hex):)')
_REQUIREMENTS = re.compile(r"(?:(?:dev|test)[-_])?requirements(?:[-_](?:dev|tests?))?\.txt")
_TEST_GROUPS = ("test", "tests", "testing")


@dataclass(frozen=True, slots=True)
class Project:
    tool: Tool
    """Its version is part of the key of what was built."""
    install: str
    """The `setup` of a scaffold that has none."""
    installed: Sequence[str] = ()
    """The folders that hold its dependencies, which are not the answer's to change."""
    build: str = ""
    """Runs after any `setup`, so that each answer starts from a warm and sound project."""
    env: Mapping[str, str] = field(default_factory=dict)


def projects_in(files: Files) -> Iterator[Project]:
    if "mix.exs" in files:
        yield _mix(files)
    if "package.json" in files:
        verb = "ci" if files.keys() & {"package-lock.json", "npm-shrinkwrap.json"} else "install"
        install = f"npm {verb} --include=dev --no-audit --no-fund --no-update-notifier"
        yield Project(Tool("node", "apt-get install nodejs npm"), install, ["node_modules"])
    if any(path.endswith(".py") or path == "pyproject.toml" for path in files) or _wanted(files):
        yield Project(Tool(sys.executable, "reinstall fairtrial"), _pip(_wanted(files)))


def python_packages(built: Path) -> list[str]:
    """Where `setup` put Python packages: in a virtual environment, or by `pip --target`."""
    in_venvs = built.glob("*/lib/python*/site-packages")
    records = (*built.glob("*/*.dist-info"), *built.glob("*/*/*.dist-info"))
    folders = {*in_venvs, *(record.parent for record in records)}
    return sorted(folder.relative_to(built).as_posix() for folder in folders)


def _mix(files: Files) -> Project:
    manifests = "\n".join(file.text for path, file in files.items() if path.endswith("mix.exs"))
    fetches = _FETCHED_BY_MIX.search(re.sub(r"(?m)(^|\s)#(?!\{).*", "", manifests))
    fetch = "mix do local.hex --force --if-missing, local.rebar --force --if-missing, deps.get"
    return Project(
        Tool("elixir", "apt-get install elixir erlang-dev"),
        fetch if fetches else "",
        ["_build", "deps", ".mix"],
        "MIX_ENV=test mix compile",
        {"MIX_HOME": f"{WORKSPACE}/.mix"},  # Mix needs Hex later too, and HOME is not kept.
    )


def _wanted(files: Files) -> list[str]:
    """Arguments for pip. The project itself is left out: the answer is to become part of it."""
    wanted = [word for path in files if _REQUIREMENTS.fullmatch(path) for word in ("-r", path)]
    if "pyproject.toml" not in files:
        return wanted
    try:
        manifest = tomllib.loads(files["pyproject.toml"].text.removeprefix("\ufeff"))
        project = manifest.get("project", {})
        listed = list(project.get("dependencies", ()))
        for table in (project.get("optional-dependencies"), manifest.get("dependency-groups")):
            listed += [each for name in _TEST_GROUPS for each in (table or {}).get(name, ())]
    except (tomllib.TOMLDecodeError, AttributeError, TypeError) as error:
        raise SetupFailed(f"the scaffold's pyproject.toml cannot be read: {error}") from None
    return wanted + [each for each in listed if isinstance(each, str)]


def _pip(wanted: Sequence[str]) -> str:
    if not wanted:
        return ""
    return (
        f"python={_PYTHON}\n"
        '"$python" -c "import pip" 2>/dev/null'
        ' || { "$python" -m venv "$HOME/pip"; python=$HOME/pip/bin/python; }\n'
        f'"$python" -m pip install -q --disable-pip-version-check --target {_PACKAGES} '
        + shlex.join(wanted)
    )
