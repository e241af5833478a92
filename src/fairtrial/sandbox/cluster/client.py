"""The sandbox that sends its jobs to a cluster. It reads the workspaces, and keeps them, here."""

import os
import pkgutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, TypeVar, cast

from fairtrial.core.errors import Cancelled, SandboxError
from fairtrial.core.files import File, Workspace
from fairtrial.core.job import Job, JobResult
from fairtrial.core.threads import KeyedLock
from fairtrial.sandbox import scratch
from fairtrial.sandbox.cluster import calls, messages
from fairtrial.sandbox.cluster.connection import Connection
from fairtrial.sandbox.cluster.messages import Done, Gone, Lacking, Machine, Parcel, Terms, Unfit
from fairtrial.sandbox.cluster.parcels import Shipper
from fairtrial.sandbox.cluster.station import OTHER_RELEASE, Station
from fairtrial.sandbox.launching import NO_IMAGES
from fairtrial.sandbox.unconfined import Unconfined

T = TypeVar("T")

_MOST_LOSSES = 10
_DYING_SECONDS = 0.5


class ClusterSandbox:
    def __init__(self, choice: str, hidden: Sequence[Path]) -> None:
        self.name = choice
        """That of the workers' sandbox, so that a local run reuses what they graded."""
        self._reader = Unconfined()  # It is never given a job.
        private = [path.resolve() for path in hidden]
        self._terms = Terms(uuid.uuid4().hex, choice, private, Machine.this())
        self._lock = KeyedLock()
        self._closing = threading.Lock()
        self._cleanup = ExitStack()
        self._folder = self._cleanup.enter_context(scratch.job_folder())
        self._shipper = Shipper(self._folder, [*private, scratch.scratch_root()])
        self._connection = Connection(self._terms.run)
        self._cleanup.callback(self._connection.close)

    def connect(self, scheduler: str | None, threads: int | None) -> None:
        self._connection.open(scheduler, threads, self._folder)
        # Asked through the standard library, which even a worker without fairtrial can answer.
        release = f"{messages.__name__}:RELEASE"
        for worker in self._connection.workers:
            with suppress(Gone):
                found = self._connection.ask(worker, pkgutil.resolve_name, release)
                if isinstance(found, ImportError):
                    self._refuse(worker, f"cannot import fairtrial ({found}); install it there")
                if found != messages.RELEASE:
                    self._refuse(worker, OTHER_RELEASE)
        self._vet()

    @property
    def threads(self) -> int:
        return max(1, sum(self._connection.workers.values()))

    @property
    def closed(self) -> bool:
        return self._connection.halted

    @property
    def fault(self) -> str | None:
        """Why the cluster can do no more, if so."""
        return self._connection.fault

    def run(self, job: Job) -> JobResult:
        if job.workspace.image:
            raise SandboxError(NO_IMAGES)
        for _ in range(_MOST_LOSSES):
            try:
                result = self._run(job)
            except Gone:
                time.sleep(_DYING_SECONDS)
                continue
            except OSError as error:
                if self.closed:
                    raise Cancelled from None
                raise SandboxError(f"a job's files could not be moved: {error}") from error
            if job.probe:
                with self._lock("terms"):
                    versions = {
                        tuple(job.argv): messages.version_in(result),
                        **self._terms.versions,
                    }
                    self._terms = replace(self._terms, versions=versions)
                self._vet()
            return result
        raise SandboxError("the job lost one worker after another")

    def read(self, workspace: Workspace, path: str) -> File | None:
        return self._reader.read(workspace, path)

    def paths(self, workspace: Workspace) -> Sequence[str]:
        return self._reader.paths(workspace)

    def close(self) -> None:
        with self._closing:
            self._cleanup.close()

    def _run(self, job: Job) -> JobResult:
        shipment, worker = self._shipper.shipment(job), None
        while True:
            call = calls.Call(self._terms, Station.run, shipment)
            worker, answer = self._connection.submit(call, worker)
            if isinstance(answer, SandboxError):
                # A machine on its way down may kill the job first. That raises Gone here.
                time.sleep(_DYING_SECONDS)
                self._call(worker, Station.sandbox_name)
            self._raise(worker, answer)
            if isinstance(answer, Done):
                if answer.kept and job.keep_at:
                    self._keep(worker, answer.kept, job.keep_at)
                return answer.result
            for parcel in cast(Lacking, answer).parcels:
                self._send(worker, parcel)

    def _send(self, worker: str, parcel: Parcel) -> None:
        with self._lock((worker, parcel.key)):
            if self._call(worker, Station.lacks, parcel.key):
                offset = 0
                for chunk in self._shipper.chunks(parcel):
                    self._call(worker, Station.receive, parcel.key, offset, chunk)
                    offset += len(chunk)
                self._call(worker, Station.install, parcel)

    def _keep(self, worker: str, kept: Parcel, target: Path) -> None:
        def chunks() -> Iterator[bytes]:
            offset = 0
            while chunk := self._call(worker, Station.send, kept.key, offset):
                offset += len(chunk)
                yield chunk

        if missing := [python for python in kept.pythons if not os.path.exists(python)]:
            self._refuse(
                worker,
                f"made a virtual environment that links to {missing[0]}, which the client lacks;"
                " install Python at the same path on every machine",
            )
        self._shipper.keep(chunks(), target)

    def _vet(self) -> None:
        """Hold each worker to the terms now, and not only when a job happens to reach it."""
        for worker in self._connection.workers:
            with suppress(Gone):
                self.name = self._call(worker, Station.sandbox_name)

    def _call(self, worker: str, method: Callable[..., T], *arguments: object) -> T:
        call = calls.Call(self._terms, method, *arguments)
        answer = self._connection.ask(worker, calls.at_once, call)
        self._raise(worker, answer)
        return cast(T, answer)

    def _raise(self, worker: str, answer: object) -> None:
        if isinstance(answer, Unfit):
            self._refuse(worker, str(answer))
        if isinstance(answer, Gone | SandboxError):
            raise answer
        if isinstance(answer, Exception):
            raise SandboxError(f"the worker {worker} failed: {answer!r}")

    def _refuse(self, worker: str, cause: str) -> NoReturn:
        self._connection.halt(f"the worker {worker} {cause}")
        raise Cancelled
