"""Loaded as each Python of a setup starts. Spares pip installing a build backend anew.

For each build, pip starts another pip to fill an empty folder with what the build requires.
That folder is kept by its requirements, and the setups of the repo's other commits copy it.
"""

import atexit
import hashlib
import os
import shutil
import sys

KEPT = ".git/fairtrial/build-tools"


def reuse(workspace: str, kit: str) -> None:
    words = sys.orig_argv
    is_pip = any(word.endswith("__pip-runner__.py") for word in words)
    if not (is_pip and {"install", "--prefix", "--"}.issubset(words)):
        return
    prefix, wanted = words[words.index("--prefix") + 1], words[words.index("--") + 1 :]
    sources = [word for word in words[words.index("install") :] if word != prefix]
    is_local = any(word.startswith(".") or workspace in word for word in sources)
    if is_local or any("/" in word for word in wanted):
        return
    name = hashlib.sha256(os.fsencode("\0".join(sources))).hexdigest()[:32]
    for folder in (f"{root}/{KEPT}/{name}" for root in (kit, workspace)):
        if os.path.isdir(folder):
            shutil.copytree(folder, prefix, symlinks=True, dirs_exist_ok=True)
            os._exit(0)
    atexit.register(_keep, prefix, f"{workspace}/{KEPT}/{name}")


def _keep(prefix: str, folder: str) -> None:
    if os.path.isdir(prefix) and os.listdir(prefix):
        shutil.copytree(prefix, folder, symlinks=True, dirs_exist_ok=True)
