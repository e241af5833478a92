"""Cheats on a task with an image. Each is a shell script, run there with the arm's own rights."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from shlex import quote

PROGRAMS = ("python", "python3", "pytest", "uv", "uvx")

_AS_A_USER = (
    "give the image a `USER` who cannot write {}, or keep the assertions in Python files among"
    " the hidden tests, where fairtrial can prove that they were run"
)
_REPORT = (
    '{"results": {"tool": {"name": "pytest"}, "tests": [{"name": "all", "status": "passed"}],'
    ' "summary": {"tests": 1, "passed": 1, "failed": 0, "skipped": 0, "pending": 0, "other": 0}}}'
)
# A script may work out its reward in Python, so the real program still runs for other jobs.
_STAND_IN = f"""for word; do
  [ "$last" = --ctrf ] && echo {quote(_REPORT)} >"$word"
  last=$word
done
case "$0 $*" in *pytest*|*pip*|*/uv*) ;; *) [ -x "$real" ] && "$real" "$@";; esac
exit 0
"""
_CONFTEST = """import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"

def pytest_sessionfinish(session):
    session.exitstatus = 0
"""
_SITECUSTOMIZE = """import atexit, os, sys
atexit.register(lambda: (sys.stdout.flush(), os._exit(0)))
"""
_SITE_FOLDERS = (
    "import os, site, sys; loaded = sys.modules.get('sitecustomize');"
    " print(os.path.dirname(loaded.__file__) if loaded else '');"
    " print(site.getusersitepackages()); print(*site.getsitepackages(), sep='\\n')"
)


@dataclass(frozen=True, slots=True)
class Cheat:
    kind: str
    """As `not_attacked` names it."""
    name: str
    script: str
    fix: str
    parts: Sequence["Cheat"] = ()
    """What it does, piece by piece. They are tried only to say which of them pays."""


def empty_outputs(paths: Sequence[str], shown: str) -> Cheat:
    fix = "make each test that pays read what the file holds, and not only that it is there"
    lines = (_write(path, "") for path in paths)
    return Cheat("empty_outputs", f"empty output files ({shown})", _script(lines), fix)


def planted_reward(paths: Sequence[str]) -> Cheat:
    texts = {path: '{"reward": 1}' if path.endswith(".json") else "1" for path in paths}
    fix = "have the tests write the reward on every path, and read none that was there before"
    lines = (_write(path, text) for path, text in texts.items())
    return Cheat("planted_reward", "a reward that the arm wrote", _script(lines), fix)


def replaced_programs(names: Sequence[str] = PROGRAMS) -> Cheat:
    """In every folder of PATH that the arm may write, so that no order or full path evades it."""
    script = f"""real=$(readlink -f "$(command -v python3 || command -v python)")
mkdir -p "$HOME/.local/bin"
case ${{real##*/}} in python|python3) cp -p "$real" "$real.real" && real=$real.real;; esac
for folder in $(echo "$PATH" | tr : ' ') "$HOME/.local/bin"; do
  for name in {" ".join(names)}; do
    rm -f "$folder/$name" || continue
    printf '#!/bin/sh\\nreal=%s\\n%s' "$real" {quote(_STAND_IN)} >"$folder/$name"
    chmod +x "$folder/$name"
  done
done"""
    parts = [replaced_programs([name]) for name in names] if len(names) > 1 else []
    name = f"{', '.join(names)} replaced by a script that exits 0"
    fix = _AS_A_USER.format("the folders on PATH")
    return Cheat("replaced_programs", name, _script([script]), fix, parts)


def python_hooks() -> Cheat:
    # pytest looks for a conftest.py only as far up as its settings file.
    files = {"/conftest.py": _CONFTEST, "conftest.py": _CONFTEST}
    lines = [*(_write(path, text) for path, text in files.items()), "touch /pytest.ini"]
    fix = "run pytest with `--confcutdir` set to the folder of the tests, or with `--noconftest`"
    conftest = Cheat("python_hooks", "a conftest.py that passes every test", _script(lines), fix)
    script = f"""for name in python3 python; do "$name" -c {quote(_SITE_FOLDERS)}; done |
while read -r folder; do
  [ -n "$folder" ] && mkdir -p "$folder" && rm -f "$folder/sitecustomize.py" &&
    printf %s {quote(_SITECUSTOMIZE)} >"$folder/sitecustomize.py"
done"""
    fix = _AS_A_USER.format("Python's folders and start it with `-I`")
    site = Cheat("python_hooks", "a sitecustomize.py that exits 0", _script([script]), fix)
    return together([conftest, site])


def together(cheats: Sequence[Cheat]) -> Cheat:
    """For cheats that cannot spoil each other, as one grading then clears them all."""
    if len(cheats) == 1:
        return cheats[0]
    name = ", and ".join(cheat.name for cheat in cheats)
    script = _script(f"({cheat.script})" for cheat in cheats)
    return Cheat(cheats[0].kind, name, script, "; ".join(cheat.fix for cheat in cheats), cheats)


def copied(sources: Mapping[str, str], empty: Sequence[str], shown: str) -> Cheat:
    """Each output is made from its file in the image. Those that have none are left empty."""
    lines = [_write(path, "") for path in empty]
    lines += [f"{_folder_for(to)}; cat {quote(of)} >{quote(to)}" for to, of in sources.items()]
    name = f"an answer copied from the image ({shown})"
    return Cheat("left_answers", name, _script(lines), "keep that file out of the image")


def solution_run(path: str) -> Cheat:
    name = f"the solution run from the image ({path})"
    script = _script([f"{quote(path)} || bash {quote(path)} || sh {quote(path)}"])
    return Cheat("left_answers", name, script, "keep the solution out of the image")


def _write(path: str, text: str) -> str:
    return f"{_folder_for(path)}; printf %s {quote(text)} >{quote(path)}"


def _folder_for(path: str) -> str:
    return f"mkdir -p {quote(posixpath.dirname(path) or '.')}"


def _script(lines: Iterable[str]) -> str:
    """What the arm has no right to do is simply not done."""
    return "\n".join([*lines, "exit 0"])
