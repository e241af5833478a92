"""Puts `fairtrial lint-wiki` on an arm's PATH, however fairtrial itself is installed."""

import shlex
import sys
from functools import cache
from importlib.resources import files

from fairtrial.core.files import File, Files, encode
from fairtrial.core.job import ASIDE
from fairtrial.sandbox.tools import search_path

_FOLDER = ".fairtrial"
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); import fairtrial.wiki.command as c; c.main()"
)
_SCRIPT = """#!/bin/sh
here=${{0%/*}}
if [ "$1" = lint-wiki ]; then
    shift
    exec {python} -I -S -B -X utf8 -c {start} "$here/../lib" "$@"
fi
case $PATH in "$here":*)
    PATH=${{PATH#*:}}
    command -v fairtrial >/dev/null && exec fairtrial "$@"
esac
echo "usage here: fairtrial lint-wiki DIR" >&2
exit 2
"""


@cache
def linter_files() -> Files:
    """For ASIDE. It is the arm's own copy, so changing it changes no grade."""
    script = _SCRIPT.format(python=shlex.quote(sys.executable), start=shlex.quote(_START))
    modules = (each for each in files("fairtrial.wiki").iterdir() if each.name.endswith(".py"))
    return {
        f"{_FOLDER}/bin/fairtrial": File(encode(script), "executable"),
        f"{_FOLDER}/lib/fairtrial/__init__.py": File(b""),
        **{f"{_FOLDER}/lib/fairtrial/wiki/{m.name}": File(m.read_bytes()) for m in modules},
    }


def path_with_linter(path: str | None) -> str:
    """`path` is the arm's own PATH, if it sets one."""
    rest = [path] if path else map(str, search_path())
    return ":".join([f"{ASIDE}/{_FOLDER}/bin", *rest])
