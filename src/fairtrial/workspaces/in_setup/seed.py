"""Lays the third-party part of an earlier commit's environment into the working folder.

Only what is known to come from a registry is taken, so `setup` makes the commit's own part anew.
"""

import base64
import csv
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Collection
from pathlib import Path

HOME, VENV = Path(".git/fairtrial/home"), Path(".git/fairtrial/venv")
CACHES = (
    *(".cache/go-build", "go/pkg/mod", "go/pkg/sumdb", ".cargo/registry", ".cargo/git"),
    *(".npm/_cacache", ".npm/_npx", ".cache/node/corepack", ".local/share/pnpm/store"),
    *(".local/share/pnpm/.tools", ".cache/pnpm", ".hex/packages", ".gradle/wrapper"),
    ".gradle/caches/modules-2",
)
"""In HOME. Each finds its entries by their content, or by a release's name and version."""


def lay(seed: Path, own: Collection[str]) -> None:
    for folder in (*(HOME / cache for cache in CACHES), Path(".pnpm-store")):
        if (seed / folder).is_dir() and not folder.exists():
            shutil.copytree(seed / folder, folder, symlinks=True)
    if (seed / VENV / "pyvenv.cfg").is_file():
        _lay_venv(seed / VENV, own)
    if (seed / "target/.rustc_info.json").is_file():
        _lay_crates(seed)


def check(seed: Path) -> None:
    """A setup that skips its work when it finds an environment has to start without one."""
    if missing := _installed_by_address(seed / VENV) - _installed_by_address(VENV):
        sys.exit(f"setup did not install {', '.join(sorted(missing))} again")


def _installed_by_address(venv: Path) -> set[str]:
    packages = "lib/python*/site-packages"
    marks = [path.parent for path in venv.glob(f"{packages}/*.dist-info/direct_url.json")]
    return {_name(path) for path in (*marks, *venv.glob(f"{packages}/*.egg*"))}


def _name(info: Path) -> str:
    return re.sub(r"[_.]+", "_", info.stem.partition("-")[0]).lower()


def _lay_venv(old: Path, own: Collection[str]) -> None:
    paths = [old / "pyvenv.cfg", *old.glob("lib64"), *old.glob("bin/[Aa]ctivate*")]
    paths += (path for path in old.glob("bin/python*") if path.is_symlink())
    for info in old.glob("lib/python*/site-packages/*.dist-info"):
        if _name(info) not in own and not (info / "direct_url.json").exists():
            paths += _as_released(info)
    if old / "bin/pip" not in paths:
        return
    for path in dict.fromkeys(paths):
        if path.is_relative_to(old):
            (new := VENV / path.relative_to(old)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, new, follow_symlinks=False)
    # Without a sandbox, each job has another working folder.
    made_at = (old / "pyvenv.cfg").read_bytes().rpartition(b" -m venv ")[2].strip()
    if made_at != (here := os.fsencode(VENV.absolute())):
        for script in (path for path in VENV.glob("bin/*") if not path.is_symlink()):
            if b"\0" not in (text := script.read_bytes()):
                script.write_bytes(text.replace(made_at, here))


def _as_released(info: Path) -> list[Path]:
    """A package's files, or none if the setup went on to change one."""
    paths = []
    try:
        for name, digest, _ in csv.reader((info / "RECORD").read_text("utf-8").splitlines()):
            path = Path(os.path.normpath(info.parent / name))
            if digest and _name(info) != "pip":  # Distributions patch the pip that they bundle.
                kind, _, wanted = digest.partition("=")
                found = base64.urlsafe_b64encode(hashlib.new(kind, path.read_bytes()).digest())
                if found.decode().rstrip("=") != wanted:
                    return []
            if digest or path.is_file():
                paths.append(path)
    except (OSError, ValueError):
        return []
    return paths


def _lay_crates(seed: Path) -> None:
    """Cargo goes by file times, so it would take the seed's build of the repo's own for fresh."""
    fetched = (seed / HOME).glob(".cargo/registry/src/*/*")
    names = {re.sub(r"-\d+\.\d+\.\d+.*", "", path.name) for path in fetched} - _own_crates()
    for profile in (marks.parent for marks in seed.glob("target/*/.fingerprint")):
        units = (path.name.rpartition("-") for path in profile.glob(".fingerprint/*"))
        hashes = {unit for name, _, unit in units if name in names}
        for part in (".fingerprint", "build", "deps"):
            for path in profile.glob(f"{part}/*"):
                if path.name.rpartition("-")[2].partition(".")[0] in hashes:
                    (new := path.relative_to(seed)).parent.mkdir(parents=True, exist_ok=True)
                    if path.is_dir():
                        shutil.copytree(path, new, symlinks=True)
                    else:
                        shutil.copy2(path, new)
    if Path("target").is_dir():  # Cargo marks only a folder that it makes itself.
        for mark in seed.glob("target/CACHEDIR.TAG"):
            shutil.copy2(mark, "target")


def _own_crates() -> set[str]:
    listed = subprocess.check_output(["git", "ls-files", "-z", "--", "*Cargo.toml"])
    names = set()
    for path in filter(None, os.fsdecode(listed).split("\0")):
        try:
            names.add(tomllib.loads(Path(path).read_text("utf-8"))["package"]["name"])
        except (OSError, ValueError, KeyError):  # a workspace's root, or a test's broken one
            continue
    return names


if __name__ == "__main__":
    if sys.argv[1] == "lay":
        lay(Path(sys.argv[2]), sys.argv[3:])
    else:
        check(Path(sys.argv[2]))
