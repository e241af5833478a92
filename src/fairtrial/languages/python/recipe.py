"""How a Python repo is set up and tested. pytest runs it, as it also runs unittest's cases."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from fairtrial.languages.python.requirements import (
    extras_of,
    ini,
    is_package,
    name_of,
    strings,
    wanted,
)
from fairtrial.languages.recipes import Recipe, Tree, table, version

_PLUGINS = {
    r"--(no-)?cov\b": "pytest-cov",
    r"(^|\s)-n|--numprocesses|--dist\b": "pytest-xdist",
    r"--timeout|^timeout\b": "pytest-timeout",
    r"asyncio[-_]mode": "pytest-asyncio",
    r"--benchmark-": "pytest-benchmark",
    r"--reruns": "pytest-rerunfailures",
    r"--(disable|allow)-(unix-)?socket": "pytest-socket",
    r"--ds\b|--reuse-db|(?i:django_settings_module)": "pytest-django",
    r"^env\b": "pytest-env",
    r"--mypy\b": "pytest-mypy",
    r"--flake8": "pytest-flake8",
    r"--doctest-plus|--doctest-rst": "pytest-doctestplus",
}
_RUNS_ON_THIS_PYTHON = (7, 0, 0)
_FOUND_BY_PYTEST = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test)\.py")


def recipe(tree: Tree) -> Recipe | None:
    tests = [path for path in tree.tests if path.endswith(".py")]
    if not (tests or tree.has("pyproject.toml", "setup.py", "pytest.ini")):
        return None
    settings = _pytest_settings(tree)
    extras, listed = wanted(tree)
    others = [*map(_loosened, listed), *_plugins(settings), "pytest"]
    if len([each for each in others if name_of(each) == "pytest"]) > 1:
        others.pop()
    return Recipe(
        "python",
        _install(tree, extras, list(dict.fromkeys(others))),
        _own_runner(tree, settings, listed) or _pytest(tree, settings, tests),
    )


def _install(tree: Tree, extras: list[str], others: list[str]) -> str:
    """If the whole cannot be had, each part is tried alone: an old list often has a dead entry."""
    project = shlex.quote(f".[{','.join(extras)}]" if extras else ".")
    itself = f"-e {project} " if is_package(tree) else ""
    lines = [
        f"pip install -q {itself}{shlex.join(others)} || {{",
        f"  for each in {shlex.join(others)}; do",
        '    pip install -q "$each" || pip install -q "${each%%[<>=~!]*}"',
        "  done",
        *([f"  pip install -q -e {project} || pip install -q -e ."] if itself else []),
        "}",
    ]
    return "\n".join(lines) if itself or others[1:] else "pip install -q pytest"


def _loosened(requirement: str) -> str:
    """A pytest older than 7 does not start on today's Python."""
    cap = re.search(r"(?:==|<=?|~=)\s*(\d[\d.]*)", requirement.partition(";")[0])
    if name_of(requirement) == "pytest" and cap and version(cap[1]) <= _RUNS_ON_THIS_PYTHON:
        return "pytest>=7,<8"
    return requirement


def _pytest_settings(tree: Tree) -> Mapping[str, Any]:
    """From the first file that has any, in pytest's own order."""
    modern = table(tree.data("pyproject.toml"), "tool", "pytest")
    found = (
        table(tree.data("pytest.toml"), "pytest"),
        ini(tree, "pytest.ini").get("pytest"),
        table(modern, "ini_options") or modern,
        ini(tree, "tox.ini").get("pytest"),
        ini(tree, "setup.cfg").get("tool:pytest"),
    )
    return next(filter(None, found), {})


def _plugins(settings: Mapping[str, Any]) -> Iterator[str]:
    """Those without which pytest would refuse its settings."""
    text = "\n".join([*settings, " ".join(strings(settings.get("addopts")))])
    yield from (name for sign, name in _PLUGINS.items() if re.search(sign, text, re.MULTILINE))
    yield from " ".join(strings(settings.get("required_plugins"))).split()


def _own_runner(tree: Tree, settings: Mapping[str, Any], listed: list[str]) -> str | None:
    """Django's tests need their settings, which only the repo's own script knows."""
    if settings or "pytest" in map(name_of, listed):
        return None
    if tree.has("manage.py"):
        return "python manage.py test"
    return next((f"python {path}" for path in tree.matching(r"(tests/)?runtests\.py")), None)


def _pytest(tree: Tree, settings: Mapping[str, Any], tests: list[str]) -> str:
    words = ["python", "-m", "pytest", "-q", "--continue-on-collection-errors"]
    extras, listed = wanted(tree)
    listed += [each for name in extras for each in extras_of(tree)[name]]
    if "pytest-cov" in _plugins(settings):
        words.append("--no-cov")
    if "pytest-benchmark" in map(name_of, [*listed, *_plugins(settings)]):
        words.append("--benchmark-disable")
    strict = [*strings(settings.get("filterwarnings")), *strings(settings.get("addopts"))]
    if any(re.search(r"^error\b|-W\s*error", each) for each in strict):
        # Today's pytest warns of much that was in order when the commit was made.
        words += ["-W", "default::pytest.PytestWarning"]
    if "python_files" not in settings and not any(map(_FOUND_BY_PYTEST.fullmatch, tests)):
        words += ["-o", "python_files=test*.py *_tests.py tests/*.py test/*.py"]
    if "testpaths" not in settings:
        tops = {path.partition("/")[0] for path in tests} - {"conftest.py"}
        words += sorted(tops) if tops <= {"test", "tests"} else []
    from_source = not is_package(tree) and tree.matching(r"src/.*\.py")
    return ("PYTHONPATH=src " if from_source else "") + shlex.join(words)
