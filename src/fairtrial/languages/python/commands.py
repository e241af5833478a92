"""The Python that runs fairtrial, as commands for a job's PATH."""

import shlex
import sys

from fairtrial.core.files import File, Files, encode

_PYTHON = f"exec {shlex.quote(sys.executable)}"


def python_commands(*, pytest: str | None = f'{_PYTHON} -m pytest "$@"') -> Files:
    """Scripts in `bin/`, for ASIDE. `pytest` is the body of that one; None leaves it out."""
    bodies = {**dict.fromkeys(("python", "python3"), f'{_PYTHON} "$@"'), "pytest": pytest}
    return {
        f"bin/{name}": File(encode(f"#!/bin/sh\n{body}\n"), "executable")
        for name, body in bodies.items()
        if body
    }
