"""The client's files: which of them a job needs, and their archives."""

import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.core.job import Job
from fairtrial.core.locks import KeyedLock
from fairtrial.sandbox import scratch, tools
from fairtrial.sandbox.cluster import parcels
from fairtrial.sandbox.cluster.messages import CHUNK_BYTES, Parcel, Shipment
from fairtrial.sandbox.view import View


class Shipper:
    """Each path is read once in a run, however many jobs and workers need it."""

    def __init__(self, folder: Path, hidden: Sequence[Path]) -> None:
        self._folder, self._hidden = folder, hidden
        self._lock = KeyedLock()
        self._known: dict[tuple[Path, bool], Parcel] = {}
        self._private: dict[str, Sequence[Path]] = {}
        pythons = {Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()}
        parts = {prefix / part for prefix in pythons for part in tools.PREFIX_PARTS}
        self._workers_own = {*tools.SYSTEM, Path("/usr/local"), *pythons, *parts}
        self._program_folders = {*tools.PACKAGED_PROGRAMS, Path(sys.executable).parent}

    def shipment(self, job: Job) -> Shipment:
        base = job.workspace.base.resolve() if job.workspace.base else None
        if base and not base.is_dir():
            raise SandboxError(f"the workspace's base {base} is not a folder")
        mounts = [m for m in job.mounts if m.exists() and m.resolve() not in self._workers_own]
        installed = [mount for mount in mounts if not self._travels(mount)]
        names = {mount: mount.resolve() for mount in mounts if mount not in installed}
        view = View().showing(names)
        tops = sorted(path for path in view.shown if view.shown.isdisjoint(path.parents))
        return Shipment(
            job,
            self._parcel(base, is_mount=False) if base else None,
            [self._parcel(path, is_mount=True) for path in tops],
            {link: to for link, to in view.links.items() if view.shown.isdisjoint(link.parents)},
            names,
            installed,
        )

    def chunks(self, parcel: Parcel) -> Iterator[bytes]:
        archive = self._folder / parcel.key
        with self._lock(parcel.key):
            if not archive.exists():
                parcels.pack(parcel.path, archive.with_suffix(".part"), self._private[parcel.key])
                archive.with_suffix(".part").rename(archive)
        with archive.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk

    def keep(self, chunks: Iterable[bytes], target: Path) -> None:
        """Make the folder that a job left on a worker, all at once."""
        with tempfile.TemporaryDirectory(dir=self._folder) as staging:
            archive = Path(staging, "archive")
            with archive.open("wb") as file:
                file.writelines(chunks)
            scratch.keep(parcels.unpack(archive, Path(staging)), target)

    def _travels(self, mount: Path) -> bool:
        """Not a socket or a device, nor a program that was built for this system or Python."""
        ordinary = mount.is_file() or mount.is_dir()
        return ordinary and mount.parent not in self._program_folders

    def _parcel(self, path: Path, *, is_mount: bool) -> Parcel:
        with self._lock(path):
            if (path, is_mount) not in self._known:
                private = private_in(path, self._hidden, is_mount=is_mount)
                parcel = self._known[path, is_mount] = parcels.describe(path, private)
                self._private[parcel.key] = [*self._private.get(parcel.key, ()), *private]
        return self._known[path, is_mount]


def private_in(path: Path, hidden: Sequence[Path], *, is_mount: bool) -> list[Path]:
    """What a sandbox would mask there, and which therefore never leaves this machine."""
    return [*hidden, *(tools.credentials_in([path]) if is_mount else ())]
