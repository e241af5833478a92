"""This machine's programs, made to run in an image that has other libraries or none.

A program gets a copy that names our own loader and libraries below HOST. No variable says so, and
nothing is on PATH, so the programs that it starts are the image's and load the image's libraries.
"""

import json
import os
import re
import shlex
import shutil
import ssl
import subprocess
import sysconfig
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import Image, cache_folder, decode
from fairtrial.core.keys import key_of
from fairtrial.core.threads import KeyedLock
from fairtrial.sandbox.image_orders import USUAL_PATH
from fairtrial.sandbox.tools import mounts_for

HOST = "/.fairtrial-host"
"""Where an image's job finds what is lent, at its path on this machine."""
CERTIFICATES = f"{HOST}/certificates.pem"
SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh"})

_PYTHON = re.compile(r"python[\d.]*")
_ASK_PYTHON = """\
import json, site, sys
own = (sys.prefix, sys.base_prefix, site.getuserbase(), "/usr/")
print(json.dumps([sys.version_info[:2], [path for path in sys.path if path.startswith(own)]]))
"""
_lock = KeyedLock()


@dataclass(frozen=True, slots=True)
class Loan:
    argv: Sequence[str]
    """In place of the program's name."""
    lent: Mapping[str, Path] = field(default_factory=dict)
    """As in a Job."""


def on_loan(paths: Iterable[Path]) -> dict[str, Path]:
    return {f"{HOST}{path}": Path(os.path.realpath(path)) for path in paths if path.exists()}


def host_certificates() -> dict[str, Path]:
    """The authorities that this machine trusts, to lend."""
    bundle = ssl.get_default_verify_paths().cafile
    return {CERTIFICATES: Path(bundle).resolve()} if bundle else {}


def failed_to_load(stderr: str) -> str | None:
    """The loader's complaint about a lent program, which is no fault of an arm's."""
    found = re.search(
        rf"^{re.escape(HOST)}/.*: (error while loading shared|version `).*", stderr, re.M
    )
    return f"a lent program could not start in the image: {found[0][:300]}" if found else None


def has_program(image: Image, name: str) -> bool:
    """Or any file, if the name is a path."""
    folders = image.env.get("PATH", USUAL_PATH).split(":")
    paths = (replace(image, workdir=os.path.join(folder, name)).folder for folder in folders)
    return any(map(os.path.isfile, paths))


def lend(
    program: Path,
    search_path: str | None,
    visible: Callable[[Path], Iterable[Path]],
    *,
    at: str | None = None,
) -> Loan:
    """`visible` gives the parts of a path that may be seen. A script may be there already, `at`."""
    real = program.resolve()
    with real.open("rb") as file:
        first_line = file.readline(512)
    if not first_line.startswith(b"#!") and _PYTHON.fullmatch(real.name):
        return _python(program, visible)
    installation = [path.resolve() for path in mounts_for(real) if path.is_dir()]
    lent = on_loan(part for path in (*installation, real) for part in visible(path))
    if not first_line.startswith(b"#!"):
        return Loan([f"{HOST}{real}"], lent | _relinked(real))
    words = os.fsdecode(first_line[2:]).split() or ["sh"]
    if Path(words[0]).name == "env":
        words = [word for word in words[1:] if word != "-S"] or ["sh"]
    if Path(words[0]).name in SHELLS:
        return Loan([at or f"{HOST}{real}"], lent)
    if not (found := shutil.which(words[0], path=search_path)):
        raise FairtrialError(f"'{program}' needs {words[0]}, which this machine lacks")
    runner = lend(Path(found).absolute(), search_path, visible)
    return Loan([*runner.argv, *words[1:], at or f"{HOST}{real}"], {**lent, **runner.lent})


def _python(program: Path, visible: Callable[[Path], Iterable[Path]]) -> Loan:
    """In an environment of its own, as a virtual one names its interpreter by an absolute path.

    The loader starts it, since its modules may have a RUNPATH that a copy's RPATH would yield to.
    """
    real = program.resolve()
    (major, minor), search = json.loads(_said(_stamp(real), str(program), "-Ec", _ASK_PYTHON))
    loader = _loader_of(real)
    libraries = _library_folders(real, loader) if loader else []
    start = [f"{HOST}{loader}", "--library-path", ":".join(on_loan(libraries))] if loader else []
    version = key_of(program, real, search, start)
    inside = f"{HOST}/python-{version[:8]}"

    def make(folder: Path) -> None:
        (packages := folder / f"lib/python{major}.{minor}/site-packages").mkdir(parents=True)
        lines = [HOST + path for path in search]
        lines.append(f"import sys; sys.executable = '{inside}/bin/python'")
        (packages / "lent.pth").write_text("\n".join(lines), "utf-8")
        (folder / "pyvenv.cfg").write_text(f"home = {HOST}{real.parent}\n", "utf-8")
        (folder / "bin").mkdir()
        (folder / "bin/real").symlink_to(f"{HOST}{real}")
        line = shlex.join([*start, f"{inside}/bin/real"])
        (folder / "bin/python").write_text(f'#!/bin/sh\nexec {line} "$@"\n', "utf-8")
        (folder / "bin/python").chmod(0o755)

    lent = on_loan(
        part for path in (*map(Path, search), real, *libraries) for part in visible(path)
    )
    return Loan([f"{inside}/bin/python"], {**lent, inside: _kept(program, version, make)})


def _relinked(real: Path) -> dict[str, Path]:
    """The program's copy and the folders of its libraries. A static one needs neither.

    The loader could start the original, but agents start themselves again by /proc/self/exe.
    """
    if not (loader := _loader_of(real)):
        return {}
    folders = _library_folders(real, loader)
    lent = on_loan(folders)

    def make(copy: Path) -> None:
        tool = shutil.which("patchelf", path=sysconfig.get_path("scripts")) or "patchelf"
        # RPATH, unlike RUNPATH, holds for what is loaded later and outranks LD_LIBRARY_PATH.
        search = ("--force-rpath", "--set-rpath", ":".join(lent))
        _run(
            tool, "--set-interpreter", f"{HOST}{loader}", *search, "--output", str(copy), str(real)
        )
        copy.chmod(0o755)

    return {**lent, f"{HOST}{real}": _kept(real, [_stamp(real), folders], make)}


def _library_folders(real: Path, loader: Path) -> list[Path]:
    listed = re.findall(r"=> (/.+) \(0x", _said(_stamp(real), str(loader), "--list", str(real)))
    return list(dict.fromkeys(Path(path).parent.resolve() for path in (*listed, loader)))


def _loader_of(program: Path) -> Path | None:
    """Read from the program's header, since patchelf would read all its hundreds of MB."""
    with program.open("rb") as file:
        head = file.read(64)
        if head[:6] != b"\x7fELF\x02\x01":
            return None

        def number(data: bytes, at: int, size: int) -> int:
            return int.from_bytes(data[at : at + size], "little")

        file.seek(number(head, 32, 8))
        for entry in [file.read(number(head, 54, 2)) for _ in range(number(head, 56, 2))]:
            if number(entry, 0, 4) == 3:  # PT_INTERP
                file.seek(number(entry, 8, 8))
                return Path(os.fsdecode(file.read(number(entry, 32, 8)).rstrip(b"\0"))).resolve()
    return None


def _kept(program: Path, version: object, make: Callable[[Path], None]) -> Path:
    """A file or folder in the user's cache, made once for each version of the program."""
    folder = cache_folder() / "lent" / key_of(program, version)[:32]
    kept = folder / program.name
    with _lock(kept):
        if not kept.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=folder) as draft:
                make(Path(draft, "draft"))
                if not kept.exists():  # another process may have been quicker
                    Path(draft, "draft").rename(kept)
    return kept


def _stamp(path: Path) -> tuple[int, ...]:
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns


@lru_cache
def _said(stamp: object, *argv: str) -> str:
    return _run(*argv)


def _run(*argv: str) -> str:
    done = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, check=False, umask=0o022
    )
    if done.returncode:
        cause = decode(done.stderr).strip().rpartition("\n")[2]
        raise FairtrialError(
            f"a program cannot be lent to the image: {Path(argv[0]).name}: {cause}"
        )
    return os.fsdecode(done.stdout).strip()
