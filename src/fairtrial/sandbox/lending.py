"""This machine's programs, made to run in an image that has other libraries or none.

A program gets a copy that names our own loader and libraries below HOST. No variable says so, and
nothing is on PATH, so the programs that it starts are the image's and load the image's libraries.
"""

import json
import os
import re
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
from fairtrial.core.files import Image, decode
from fairtrial.core.keys import key_of
from fairtrial.core.threads import KeyedLock
from fairtrial.sandbox.tools import locate, mounts_for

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


def has_program(image: Image, name: str) -> bool:
    """Or any file, if the name is a path."""
    folders = image.env.get("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin").split(":")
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
    """In an environment of its own, as a virtual one names its interpreter by an absolute path."""
    real = program.resolve()
    (major, minor), search = json.loads(_said(_stamp(real), str(program), "-Ec", _ASK_PYTHON))
    folders = [Path(path) for path in search]

    def make(folder: Path) -> None:
        (packages := folder / f"lib/python{major}.{minor}/site-packages").mkdir(parents=True)
        (packages / "lent.pth").write_text("".join(f"{HOST}{path}\n" for path in folders))
        (folder / "pyvenv.cfg").write_text(f"home = {HOST}{real.parent}\n")
        (folder / "bin").mkdir()
        (folder / "bin/python").symlink_to(f"{HOST}{real}")

    venv = _kept(program, [str(real), search], make)
    lent = on_loan(part for path in (*folders, real) for part in visible(path))
    inside = f"{HOST}/python-{venv.parent.name[:8]}"
    return Loan([f"{inside}/bin/python"], {**lent, **_relinked(real), inside: venv})


def _relinked(real: Path) -> dict[str, Path]:
    """The program's copy and the folders of its libraries. A static one needs neither."""
    patchelf = shutil.which("patchelf", path=sysconfig.get_path("scripts")) or locate("patchelf")
    if patchelf is None:
        raise FairtrialError("lending a program to an image needs patchelf; pip install patchelf")
    tool, stamp = str(patchelf), _stamp(real)
    if not (loader := _loader_of(real)):
        return {}
    listed = re.findall(r"=> (/.+) \(0x", _said(stamp, str(loader), "--list", str(real)))
    folders = list(dict.fromkeys(Path(path).parent.resolve() for path in (*listed, loader)))

    def make(copy: Path) -> None:
        own = filter(None, _said(stamp, tool, "--print-rpath", str(real)).split(":"))
        paths = [
            path if path.startswith("$") else f"{HOST}{path}" for path in (*own, *map(str, folders))
        ]
        # RPATH, unlike RUNPATH, holds for what is loaded later and outranks LD_LIBRARY_PATH.
        search = ("--force-rpath", "--set-rpath", ":".join(paths))
        _run(
            tool, "--set-interpreter", f"{HOST}{loader}", *search, "--output", str(copy), str(real)
        )
        copy.chmod(0o755)

    return {**on_loan(folders), f"{HOST}{real}": _kept(real, [stamp, folders, "elf"], make)}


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
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.path.abspath(cache), "fairtrial", "lent", key_of(program, version)[:32])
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
