"""Makes pytest and unittest report each test, in whichever Python a repo's command starts.

The files here are joined into one `sitecustomize.py`, which Python imports as it starts, from a
folder that also takes the reports. As one module they share their globals, by which `_report` knows
its own callers, and an answer can shadow none of them. So they import each other only for the type
checker. They run in the repo's own Python, and keep to the standard library of 3.8.
"""

from functools import cache
from importlib.resources import files

_PARTS = ("reports", "guards", "prying", "in_pytest", "in_unittest", "start")
_FUTURE = "from __future__ import annotations\n"


@cache
def sitecustomize() -> str:
    parts = (files(__name__).joinpath(f"{name}.py").read_text("utf-8") for name in _PARTS)
    return f'"""PYTEST_DONT_REWRITE"""\n{_FUTURE}' + "".join(parts).replace(_FUTURE, "")
