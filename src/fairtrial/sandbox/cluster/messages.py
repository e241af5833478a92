"""What the client and the workers tell each other."""

import os
import platform
import re
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from fairtrial.core.errors import FairtrialError
from fairtrial.core.job import Job, JobResult
from fairtrial.core.keys import key_of
from fairtrial.sandbox import tools

_PACKAGE = Path(__file__).parents[2]
_SHARED_CODE = [_PACKAGE / "core/job.py", *sorted(_PACKAGE.glob("sandbox/**/*.py"))]
RELEASE = key_of([path.read_bytes() for path in _SHARED_CODE])
"""Of the code that both sides run. A version number would not tell two commits apart."""

CHUNK_BYTES = 8 * 1024 * 1024
LEASE_SECONDS = 30
"""A worker that has not heard of a run for so long ends its jobs and drops its files."""


class Unfit(FairtrialError):
    """A worker cannot give the results that the run needs. The words follow "the worker"."""


class Gone(FairtrialError):
    """The worker died, or ended its part in the run, so the job is to be sent again."""


@dataclass(frozen=True, slots=True)
class Machine:
    release: str
    python_version: str
    """Major and minor, since harnesses travel as bytecode."""
    python: str
    packages: str
    search_path: Sequence[str]

    @classmethod
    def this(cls) -> Self:
        version = ".".join(platform.python_version_tuple()[:2])
        path = tuple(map(str, tools.search_path()))
        return cls(RELEASE, version, sys.executable, sysconfig.get_path("purelib"), path)


@dataclass(frozen=True, slots=True)
class Terms:
    """What a worker must meet. They come with every call, so one may join at any time."""

    run: str
    sandbox: str
    hidden: Sequence[Path]
    client: Machine
    versions: Mapping[tuple[str, ...], str] = field(default_factory=dict)
    """What each probe so far has said, by its arguments."""


def version_in(result: JobResult) -> str:
    """The numbers alone: Erlang, for one, also tells how many cores the machine has."""
    if result.exit_code in (126, 127):
        return "none"
    numbers = re.findall(rb"\d+(?:\.\d+)+", result.stdout or result.stderr)
    return os.fsdecode(b", ".join(numbers)) or "one of no stated version"


@dataclass(frozen=True, slots=True)
class Parcel:
    """A file or folder, known by its content."""

    key: str
    path: Path
    """Where the sender has it."""
    pythons: Sequence[str] = ()
    """The sender's interpreters that it links to, as a virtual environment does."""


@dataclass(frozen=True, slots=True)
class Shipment:
    """A job, with what its paths stand for."""

    job: Job
    base: Parcel | None = None
    mounts: Sequence[Parcel] = ()
    links: Mapping[Path, str] = field(default_factory=dict)
    """Those by which the mounts were named."""
    names: Mapping[Path, Path] = field(default_factory=dict)
    """The real path of each mount that travels."""
    installed: Sequence[Path] = ()
    """The mounts that the worker must have of its own."""


@dataclass(frozen=True, slots=True)
class Lacking:
    """The job has not begun: these are to be sent first."""

    parcels: Sequence[Parcel]


@dataclass(frozen=True, slots=True)
class Done:
    result: JobResult
    kept: Parcel | None = None
