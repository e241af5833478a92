"""What fairtrial and a launcher say to each other. Each travels as its marshalled attributes."""

Entry = tuple[bytes, str]
"""A file's data and kind."""

Layer = dict[str, Entry | None]


class Order:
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
    workspace: str
    base: str | None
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


class Report:
    def __init__(self) -> None:
        self.fault: str | None = None
        """Why the launcher itself failed."""
        self.status: int | None = None
        """The exit code, or the negated signal. None if the launcher stopped the program."""
        self.exceeded: str | None = None
        self.stdout = self.stderr = self.channel = b""
        self.collected: list[bytes | None] = []
        self.changes: Layer = {}
        self.seconds = self.cpu_seconds = 0.0
