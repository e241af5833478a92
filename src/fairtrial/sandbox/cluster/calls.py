"""What Dask runs on a worker: calls on the station of a run, which lasts as long as its lease."""

import asyncio
import threading
from collections.abc import Callable

from distributed import Worker, get_worker

from fairtrial.core.errors import Cancelled, FairtrialError, SandboxError
from fairtrial.sandbox.cluster.messages import LEASE_SECONDS, Gone, Terms
from fairtrial.sandbox.cluster.station import Station


class Call:
    """No dataclass, so that Dask neither walks through it nor logs the keys that a job holds."""

    def __init__(self, terms: Terms, method: Callable[..., object], *arguments: object) -> None:
        self.terms, self.method, self.arguments = terms, method, arguments


class Lease:
    """Ends a run's jobs if its client falls silent, as after `kill -9`."""

    def __init__(self, forget: Callable[[], object]) -> None:
        self.renewed = threading.Event()
        self._lock = threading.Lock()
        self._station: Station | None = None
        self._ended = False
        threading.Thread(target=self._expire, args=[forget], daemon=True).start()

    def station(self, terms: Terms) -> Station:
        with self._lock:
            if self._ended:
                raise Cancelled
            self._station = self._station or Station(terms)
            return self._station

    def end(self) -> None:
        """The lease stays until it expires, to turn away the jobs that are still on their way."""
        with self._lock:
            self._ended = True
        if self._station:
            self._station.close()

    def _expire(self, forget: Callable[[], object]) -> None:
        while self.renewed.wait(LEASE_SECONDS):
            self.renewed.clear()
        self.end()
        forget()


class Leases:
    """An extension of the worker, which closes it on its own way out."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._leases: dict[str, Lease] = {}

    @staticmethod
    def of(worker: Worker) -> "Leases":
        leases: Leases = worker.extensions.setdefault("fairtrial", Leases())
        return leases

    def renew(self, run: str) -> Lease:
        with self._lock:
            if run not in self._leases:
                self._leases[run] = Lease(lambda: self._leases.pop(run))
            lease = self._leases[run]
        lease.renewed.set()
        return lease

    def close(self) -> None:
        for lease in list(self._leases.values()):
            lease.end()


def as_task(call: Call) -> tuple[str, object]:
    """On whichever worker Dask chooses, which is named beside the answer."""
    worker = get_worker()
    return worker.address, _answer(call, Leases.of(worker))


async def at_once(call: Call, dask_worker: Worker) -> object:
    """On one worker, beside its tasks."""
    return await asyncio.to_thread(_answer, call, Leases.of(dask_worker))


def renew(run: str, dask_worker: Worker) -> None:
    Leases.of(dask_worker).renew(run)


async def end(run: str, dask_worker: Worker) -> None:
    await asyncio.to_thread(Leases.of(dask_worker).renew(run).end)


def _answer(call: Call, leases: Leases) -> object:
    """An error is returned, for the client to raise."""
    try:
        station = leases.renew(call.terms.run).station(call.terms)
        with station.serving(call.terms):
            return call.method(station, *call.arguments)
    except Cancelled:
        return Gone()
    except FairtrialError as error:
        return error
    except OSError as error:
        return SandboxError(f"a worker could not run a job: {error}")
