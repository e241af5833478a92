"""What fairtrial and a launcher say to each other. Each travels as its marshalled attributes."""

import os

READY = b"ready"
"""A warm worker has made the namespaces for its next job."""

Entry = tuple[bytes, str, int | None]
"""A file's data, its kind, and its mode if that is not the usual one."""

Layer = dict[str, Entry | None]
"""The path of a folder ends with a slash."""


class LaunchSpec:
    """A job, with every path as the launcher sees it."""

    argv: list[bytes]
    env: dict[bytes, bytes]
    stdin: bytes
    channel: bool
    confined: bool
    """Whether the launcher is process 1 of namespaces that are the job's alone."""
    started_by_root: bool
    """If so, the job owns root's files, whichever user it seems to be."""
    scratch: str
    """The folder that holds everything the job can write."""
    in_memory = False
    """Whether the scratch is a file system of its own, which knows how full it is."""
    workspace: str
    base: str | None
    left_out: tuple[str, ...] = ()
    """The hidden paths in the base, where no mount masks them."""
    layers: dict[str, Layer]
    """The files to write, by folder."""
    collect: list[tuple[str, str]]
    """Each as a folder and a path in it."""
    track_changes: bool
    keep: bool
    seconds: float
    fair_clock: bool
    memory: int | None
    disk: int | None
    processes: int | None
    output: int
    cues: list[list[str]] | None = None
    log_cues: tuple[str, str, list[list[str]]] | None = None
    """With a folder and a path in it."""
    walls: dict[str, object]
    """The attributes of `walls.Walls`, under Landlock or Seatbelt."""


class LaunchResult:
    def __init__(self) -> None:
        self.fault: str | None = None
        """Why the launcher itself failed."""
        self.status: int | None = None
        """The exit code, or the negated signal. None if the launcher stopped the program."""
        self.exceeded: str | None = None
        self.stopped = False
        self.lacked: str | None = None
        self.stdout = self.stderr = self.channel = b""
        self.collected: list[bytes | None] = []
        self.changes: Layer = {}
        self.not_kept: dict[str, int] = {}
        self.traces: Layer = {}
        self.deeds: dict[str, str] = {}
        self.unseen: list[str] = []
        self.seconds = self.cpu_seconds = 0.0
        self.paused = 0.0
        """The seconds for which the launcher stood still, which `seconds` leaves out."""
        self.least_free: int | None = None
        """The fewest bytes that were seen free on the job's disk. None if it wrote to memory."""


class Warmup:
    """What a warm worker is told once. It holds nothing of any one job."""

    code: str
    files: Layer
    program: bytes
    started_by_root: bool
    scratch: str
    places: dict[str, str]
    """Where each folder of the scratch appears."""


def send(descriptor: int, message: bytes) -> None:
    unsent = memoryview(len(message).to_bytes(8) + message)
    while unsent:
        unsent = unsent[os.write(descriptor, unsent) :]


def receive(descriptor: int) -> bytearray:
    return _take(descriptor, int.from_bytes(_take(descriptor, 8)))


def _take(descriptor: int, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        block = os.read(descriptor, min(size - len(data), 1 << 16))
        if not block:
            raise EOFError
        data += block
    return data
