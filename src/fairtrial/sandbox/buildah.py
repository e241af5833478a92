"""buildah, outside any sandbox, so that the user's registries and logins work."""

import getpass
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from fairtrial.core.errors import Cancelled, FairtrialError
from fairtrial.core.files import decode
from fairtrial.core.threads import Stopwatch
from fairtrial.sandbox.registries import without_passwords
from fairtrial.sandbox.user_ids import id_ranges

SECONDS = 3600
_KEPT_BYTES = 256 * 1024
_MOST = 1 << 20
"""The limit on open files and on processes that buildah asks for."""
_IDS_NEEDED = 65535


class BuildahFailed(FairtrialError):
    def __init__(self, output: str) -> None:
        self.output = without_passwords(output)
        super().__init__(_telling_line(self.output))


def obstacle() -> str | None:
    """Why no image can be built here, with the fix."""
    if sys.platform != "linux":
        return "images run only on Linux"
    if not shutil.which("buildah"):
        return "buildah is not installed; apt-get install buildah uidmap"
    if os.geteuid() == 0:
        return None
    if not (shutil.which("newuidmap") and shutil.which("newgidmap")):
        return "an ordinary user needs newuidmap to build images; apt-get install uidmap"
    user, uid = getpass.getuser(), str(os.geteuid())
    ranges = [id_ranges(Path("/etc", name)) for name in ("subuid", "subgid")]
    if all(sum(n for who, _, n in each if who in (user, uid)) >= _IDS_NEEDED for each in ranges):
        return None
    first = max((start + n for each in ranges for _, start, n in each), default=100_000)
    free = f"{first}-{first + _IDS_NEEDED}"
    return (
        f"the user '{user}' has no range of subordinate ids for an image's own users; get one"
        f" with: sudo usermod --add-subuids {free} --add-subgids {free} {user}"
    )


def our_limits() -> list[str]:
    """As flags of a build. Newer releases would ask for more, and fail where root may not."""
    pids = int(Path("/proc/sys/kernel/pid_max").read_text("ascii"))  # Older ones go down to it.
    wanted = {"nofile": (resource.RLIMIT_NOFILE, _MOST), "nproc": (resource.RLIMIT_NPROC, pids)}
    flags = []
    for name, (kind, usual) in wanted.items():
        most = min(n for n in (resource.getrlimit(kind)[1], usual, _MOST) if n >= 0)
        flags.append(f"--ulimit={name}={most}:{most}")
    return flags


class Buildah:
    def __init__(self, is_cancelled: Callable[[], bool] = lambda: False) -> None:
        self._is_cancelled = is_cancelled

    def run(self, *arguments: str) -> str:
        """What it prints. Raises BuildahFailed."""
        return self._run(["buildah", *arguments], merged=arguments[0] == "build")

    def as_owner(self, *argv: str) -> str:
        """Runs a program that may read and write the files of each of an image's users."""
        return self._run(argv if os.geteuid() == 0 else ["buildah", "unshare", "--", *argv])

    def version(self) -> tuple[int, ...]:
        found = re.search(r"\d+(?:\.\d+)+", self.run("--version"))
        return tuple(map(int, found[0].split("."))) if found else ()

    def _run(self, argv: Sequence[str], *, merged: bool = False) -> str:
        with TemporaryFile() as out, TemporaryFile() as err:
            try:
                process = subprocess.Popen(
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=err if merged else out,
                    stderr=err,
                    # The other kinds of isolation need a container runtime.
                    env={"BUILDAH_ISOLATION": "chroot", **os.environ},
                    start_new_session=True,
                    umask=0o022,
                )
            except FileNotFoundError:
                raise BuildahFailed(obstacle() or f"{argv[0]} is not installed") from None
            if self._wait(process):
                err.seek(max(0, err.seek(0, os.SEEK_END) - _KEPT_BYTES))
                raise BuildahFailed(decode(err.read()))
            out.seek(0)
            return os.fsdecode(out.read()).removesuffix("\n")

    def _wait(self, process: "subprocess.Popen[bytes]") -> int:
        watch = Stopwatch()
        try:
            while watch.seconds() < SECONDS:
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(0.2)
                if self._is_cancelled():
                    raise Cancelled
            raise BuildahFailed(f"it took over {SECONDS} s")
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


_CHATTER = re.compile(
    r"(\[\d+/\d+\] )?STEP \d|subprocess exited|error running (sub|container)|exit status \d"
    r"|time=\S+ level=|\[notice\]|npm (error|ERR!) A complete log"
)
_FAILED_STEP = re.compile(r'building at STEP "(.*?)": (?:while running runtime: )?(.*)', re.S)


def _telling_line(output: str) -> str:
    """For a step that failed: how it ended, and its program's last word."""
    if step := _FAILED_STEP.search(output):
        own = re.split(r"^(?:\[\d+/\d+\] )?STEP \d.*$", output[: step.start()], flags=re.M)[-1]
        lines = [line.strip() for line in own.splitlines()[:-1]]
        lines = [line for line in lines if line and not _CHATTER.match(line)]
        errors = [line for line in lines if re.match(r"E: |ERROR: ", line)]
        cause = [
            re.split(r"\n| &imagebuilder", step[2].strip())[0][:200],
            *(s[:200] for s in (errors or lines)[-1:]),
        ]
        words = " ".join(step[1].split())
        return f"`{words[:60]}{'...' * (len(words) > 60)}`: {': '.join(cause)}"
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    told = [line for line in lines if not _CHATTER.match(line)] or lines or ["buildah failed"]
    return told[-1].removeprefix("Error: ")[:300]
