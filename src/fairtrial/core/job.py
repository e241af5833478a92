"""What a sandbox is asked to run, and what came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fairtrial.core.files import Changes, Files, Traces, Workspace

# Stand-ins for a job's own folders, for use in `argv` and `env`. The sandbox puts the real paths
# in their place. No argument can hold a NUL, so no other text is mistaken for one.
WORKSPACE = "\0workspace\0"
HOME = "\0home\0"
ASIDE = "\0aside\0"
IMAGE_PATH = "\0path\0"

MIB = 1024 * 1024

WALLED = ("landlock", "seatbelt")
"""The sandboxes that confine a job, but give it no paths and no network of its own."""


def for_lack_of(lacked: str, sandbox: str = "this sandbox") -> str:
    return f"it failed, perhaps for lack of {lacked}; {sandbox} cannot give that; bubblewrap can"


@dataclass(frozen=True, slots=True)
class Limits:
    """What one job may use; None lifts a limit. The defaults suit a check."""

    seconds: float = 60
    memory: int | None = 2048 * MIB
    disk: int | None = 512 * MIB
    processes: int | None = 256
    output: int = MIB
    """Bytes kept of each stream. The rest is read and dropped; the program is not stopped."""
    fair_clock: bool = True
    """Time spent waiting for a core does not count. False: `seconds` is plain wall time."""


@dataclass(frozen=True, slots=True)
class Preload:
    """What many `python -c` jobs share. A sandbox may run it once, and fork for each of them."""

    code: str
    """Imports that only save the job time. They may never be run."""
    files: Files = field(default_factory=dict)
    """Modules that `code` imports. They are in ASIDE for a job that does not have them loaded."""


@dataclass(frozen=True, slots=True)
class Stop:
    """When a program has done enough. A cue is a list of patterns that lines match in turn."""

    cues: Sequence[Sequence[str]] = ()
    """One of these must be met on standard output."""
    log: str | None = None
    """A folder, as in `Job.collect`, whose files must by then meet one of `log_cues`."""
    log_cues: Sequence[Sequence[str]] = ()


@dataclass(frozen=True, slots=True)
class Job:
    """One program, run in a private copy of a workspace with a private HOME and /tmp."""

    argv: Sequence[str]
    workspace: Workspace = field(default_factory=Workspace)
    stdin: bytes = b""
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to PATH, HOME, TMPDIR and a UTF-8 locale. Nothing else is inherited."""
    home: Files = field(default_factory=dict)
    aside: Files = field(default_factory=dict)
    """Files in ASIDE, a writable folder that is not part of the workspace."""
    collect: Sequence[str] = ()
    """Paths to read back afterwards, each starting with WORKSPACE, HOME or ASIDE.

    `folder/**` gives the files below that folder, joined by line breaks, and `HOME/**packed`
    gives all of HOME with the names, for `launcher.packing.unpack`.
    """
    mounts: Sequence[Path] = ()
    """Visible read-only at their own paths, beside the system and the toolchains on PATH."""
    hidden: Sequence[Path] = ()
    """Real paths that it must not read. Only a mount beneath one of them stays visible."""
    copies: Mapping[Path, Path | str] = field(default_factory=dict)
    """Mounts from another machine, by their paths there: a copy here, or a link's target."""
    programs: Sequence[str] = ()
    """What it looks for on PATH. A machine that lacks one of them is not given the job."""
    probe: bool = False
    """It asks a tool for its version, on which all machines that share the jobs must agree."""
    network: bool = False
    limits: Limits = field(default_factory=Limits)
    track_changes: bool = False
    channel: bool = False
    """Open descriptor 3 for writing: a harness reports there, apart from the program's output."""
    keep_at: Path | None = None
    """If the program exits 0, its workspace becomes this new folder, fit to be a `base`."""
    ordinary_user: bool = False
    """Even if root runs fairtrial, the program is not user 0, which some servers refuse to be."""
    preload: Preload | None = None
    paid: bool = False
    """It may cost money, so a result with a `machine_fault` is handed back as it is.

    Any other job is then run once more, and a second such fault raises SandboxError.
    """
    stop: Stop | None = None

    # The rest is for a job whose workspace has an image. There, HOME is the home of the job's
    # user, `env` is added to the image's variables, and IMAGE_PATH in it stands for their PATH.
    user: str | None = None
    """In place of the image's, and written as that is."""
    private: Mapping[str, Files] = field(default_factory=dict)
    """Writable folders at absolute paths, which hold just these files whatever the image or an arm
    put there. No other job sees them, they are no changes, and `collect` may name paths in them."""
    lent: Mapping[str, Path] = field(default_factory=dict)
    """This machine's files and folders, read-only, by their absolute paths in the image. Beside
    them and `mounts`, nothing of this machine is seen."""
    untracked: Sequence[str] = ()
    """Paths that are no changes, with all below them, such as an agent's logs. Each is absolute or
    starts with HOME. The files of `home` and what is collected from HOME are none either."""


@dataclass(frozen=True, slots=True)
class JobResult:
    exit_code: int | None
    """None if the program died of a signal or was stopped. 127 if it could not be started."""
    signal: str | None = None
    """The name of the signal that it died of, unless the sandbox sent it."""
    exceeded: Literal["time", "memory", "disk", "processes"] | None = None
    """The limit for which the sandbox stopped it."""
    stdout: bytes = b""
    """Past `Limits.output`: the start, a line that says how much was cut, and the end."""
    stderr: bytes = b""
    channel: bytes = b""
    collected: Mapping[str, bytes] = field(default_factory=dict)
    """Those of `Job.collect` that are regular files, by the path as it was asked for."""
    changes: Changes = field(default_factory=dict)
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    not_kept: Mapping[str, int] = field(default_factory=dict)
    """The sizes of the changed files that did not fit in `changes`."""
    machine_fault: str | None = None
    """What the machine did or lacked, if that may have decided how the program ended."""
    traces: Traces = field(default_factory=Traces)
    stopped: bool = False
    """It met its job's `stop`."""
    lacked: str | None = None
    """What it wanted that this sandbox cannot give and bubblewrap does, such as its own /tmp."""

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def ending(self) -> str:
        """How it ended, in words that follow "the program"."""
        if self.exceeded:
            return f"was stopped at its limit on {self.exceeded}"
        return f"died of {self.signal}" if self.signal else f"exited with status {self.exit_code}"
