"""Jobs behind walls that need no namespaces: Landlock on Linux, and Seatbelt on macOS."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.core.job import Job, JobResult
from fairtrial.sandbox import launcher, tools
from fairtrial.sandbox.blame import no_space
from fairtrial.sandbox.launcher import landlock
from fairtrial.sandbox.launcher.messages import LaunchSpec
from fairtrial.sandbox.launcher.walls import Walls
from fairtrial.sandbox.launching import LaunchingSandbox, launcher_code
from fairtrial.sandbox.scratch import scratch_root
from fairtrial.sandbox.translation import Places, real_places
from fairtrial.sandbox.view import View, standard_view

NO_LIBRARY = (
    "needs the package nono-py, which is not installed. "
    "It has wheels for CPython 3.11 to 3.14 on x86-64 and 64-bit ARM."
)
DEVICES = tuple(f"/dev/{name}" for name in ("null", "zero", "full", "random", "urandom", "tty"))
_REFUSED = re.compile(rb"(?i:operation not permitted)|\bEPERM\b")
_USUAL_PLACE = re.compile(rb"(?<![\w./~)}\0-])/(workspace|home/sandbox|aside)(?![\w.-])")


class Walled(LaunchingSandbox):
    """A job sees the machine's own paths, and is refused all but those of its view."""

    name: str
    platform: str
    system: Sequence[Path]
    """What programs need of this platform beside `tools.SYSTEM`."""

    def __init__(self, hidden: Sequence[Path] = ()) -> None:
        if obstacle := self._obstacle():
            raise SandboxError(f"The sandbox {self.name} {obstacle}")
        super().__init__()
        self._code = launcher_code(launcher.WALLED_MODULES)
        self._library = _library() or ""
        self._hidden = sorted({path.resolve() for path in (*hidden, scratch_root())})
        self._view = standard_view(self._hidden).showing(self.system)
        self._variables = tools.toolchain_variables()
        self._certificates = tools.certificate_variables()
        self._try()

    def _obstacle(self) -> str | None:
        if sys.platform != self.platform:
            return f"runs only on {'Linux' if self.platform == 'linux' else 'macOS'}."
        return None if _library() else NO_LIBRARY

    def _try(self) -> None:
        """Walls are trusted only once a program has run behind them, and been stopped by them."""
        file = Path(__file__).resolve()
        argv = ["/bin/sh", "-c", 'echo ran; true < "$0"', str(file)]
        try:
            result = self.run(Job(argv, mounts=[file.parent], hidden=[file]))
        except SandboxError as error:
            if str(error) == no_space():
                raise
            raise SandboxError(f"The sandbox {self.name} does not work here ({error}).") from error
        if result.ok or result.stdout != b"ran\n":
            cause = "a job read a hidden file" if result.ok else f"a shell {result.ending}"
            raise SandboxError(f"The sandbox {self.name} does not work here ({cause}).")

    def gaps(self) -> list[str]:
        """What bubblewrap stops and this does not, on this machine."""
        return ["tell which of your files exist"]

    def _run_once(self, job: Job) -> JobResult:
        result = super()._run_once(job)
        return result if result.lacked else replace(result, lacked=_said_to_lack(job, result))

    def _places(self, folder: Path, base: Path | None) -> Places:
        return real_places(folder, base)

    def _environment(self, job: Job) -> Mapping[str, str]:
        return self._variables | self._certificates if job.network else self._variables

    def _wrapper(self, job: Job, folder: Path, base: Path | None) -> list[str]:
        return []

    def _order(self, job: Job, folder: Path, base: Path | None) -> LaunchSpec:
        places, view = self._places(folder, base), self._view_for(job)
        order = super()._order(replace(job, env=_with_own_tmp(job.env, places.tmp)), folder, base)
        walls = Walls()
        walls.library, walls.network = self._library, job.network
        walls.shown = sorted(map(str, view.shown))
        walls.hidden = sorted(map(str, view.hidden - view.shown))
        walls.own = [places.workspace, places.home, places.aside, places.tmp]
        walls.shared = [*DEVICES, *self._shared_folders(view)]
        below = [path for path in self._hidden if base and base in path.parents]
        order.left_out = tuple(os.path.relpath(path, base) for path in below)
        walls.as_nobody = job.ordinary_user and os.getuid() == 0 and self.platform == "linux"
        walls.seatbelt_rules = list(seatbelt_rules(walls)) if self.platform == "darwin" else []
        order.walls = vars(walls)
        return order

    def _view_for(self, job: Job) -> View:
        extra = [*job.mounts, *(map(Path, self._certificates.values()) if job.network else ())]
        view = self._view.showing(extra).hiding(tools.credentials_in(job.mounts))
        return view.withholding(job.hidden)

    def _shared_folders(self, view: View) -> list[str]:
        return ["/dev/fd", "/dev/dtracehelper"]


class Landlock(Walled):
    name, platform = "landlock", "linux"
    system = (Path("/proc"), Path("/sys/fs/cgroup"))

    def _obstacle(self) -> str | None:
        if obstacle := super()._obstacle():
            return obstacle
        if not (version := landlock.version()):
            return "needs Landlock, which this kernel or container has turned off or lacks."
        if version < landlock.WITH_TCP:
            return "needs Linux 6.7, before which Landlock cannot keep checks from the network."
        return None

    def gaps(self) -> list[str]:
        gaps = [*super().gaps(), "change their times", "see command lines", "use /dev/shm"]
        if landlock.version() < landlock.WITH_UNIX_SOCKETS:
            gaps.append("with effort reach your Unix sockets (Linux 7.1 stops that)")
        if landlock.version() < landlock.WITH_SIGNALS:
            gaps.append("with effort signal your programs (Linux 6.12 stops that)")
        return gaps

    def _shared_folders(self, view: View) -> list[str]:
        """Python's `multiprocessing` keeps its locks in /dev/shm, and nowhere else."""
        shm = Path("/dev/shm").resolve()
        is_private = any(path.is_relative_to(shm) for path in (*view.hidden, Path.cwd()))
        return [] if is_private else [str(shm)]


class Seatbelt(Walled):
    name, platform = "seatbelt", "darwin"
    # Not all of /System: the users' files are below it too, in /System/Volumes/Data.
    system = (
        *(Path("/System", name) for name in ("Library", "Cryptexes", "Volumes/Preboot")),
        *(Path("/Library", name) for name in ("Apple", "Developer", "Frameworks", "Java")),
        *(Path("/private/var", name) for name in ("db/dyld", "db/timezone", "select")),
        *Path("/Applications").glob("Xcode*.app"),
    )

    def gaps(self) -> list[str]:
        return [*super().gaps(), "ask the system's services; it has never been run on a Mac"]


def seatbelt_rules(walls: Walls) -> Iterator[str]:
    """They follow nono's rules for files, and the last rule that matches wins."""

    def below(path: str) -> str:
        return f"(subpath {json.dumps(path, ensure_ascii=False)})"

    shown = dict.fromkeys(walls.hidden, False) | dict.fromkeys([*walls.shown, *walls.own], True)
    for path, is_shown in sorted(shown.items()):
        yield f"({'allow' if is_shown else 'deny'} file-read-data file-read-xattr {below(path)})"
    yield "(allow file-read-metadata)"  # Links and searches of PATH need it.
    yield "(allow ipc-posix-sem* ipc-posix-shm*)"
    yield "(allow system-socket (socket-domain AF_UNIX))"
    yield '(deny network-outbound (subpath "/"))'
    for path in (*walls.own, "/private/var/run/mDNSResponder"):
        yield f"(allow network-bind network-inbound network-outbound {below(path)})"


def _library() -> str | None:
    package = find_spec("nono_py")
    module = package and PathFinder.find_spec("_nono_py", package.submodule_search_locations)
    return module.origin if module else None


def _with_own_tmp(env: Mapping[str, str], tmp: str) -> dict[str, str]:
    """For the programs that do not go by TMPDIR, or that lock by listening on a port."""
    java = f'-Djava.io.tmpdir="{tmp}" {env.get("JAVA_TOOL_OPTIONS", "")}'.strip()
    own = {"CLAUDE_CODE_TMPDIR": tmp, "TMPPREFIX": f"{tmp}/zsh", "MIX_OS_CONCURRENCY_LOCK": "0"}
    return {**own, **env, "JAVA_TOOL_OPTIONS": java}


def _said_to_lack(job: Job, result: JobResult) -> str | None:
    """For the walls that no sentry watches."""
    said = b"\n".join((result.stderr, result.stdout, result.channel))
    command = " ".join(job.argv).encode(errors="replace")
    if place := _USUAL_PLACE.search(said) or (len(command) < 4096 and _USUAL_PLACE.search(command)):
        return f"the folder {place[0].decode()}"
    return "a call that is not permitted there" if _REFUSED.search(said) else None
