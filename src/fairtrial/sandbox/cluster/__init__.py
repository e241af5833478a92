"""`--engine dask`: a sandbox whose jobs run on Dask workers, each in a sandbox of its own.

`client` is that sandbox and `station` the worker's side. They share no disk, only `messages`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from fairtrial.core.errors import Cancelled, InputError, Problem, SandboxError, suggestion
from fairtrial.core.protocols import Sandbox

ENGINES = ("local", "dask")


def uses_cluster(engine: str | None, scheduler: str | None) -> bool:
    if engine not in (None, *ENGINES):
        raise InputError(Problem(f"unknown engine '{engine}'; {suggestion(str(engine), ENGINES)}"))
    if scheduler is None:
        return engine == "dask"
    if engine == "local":
        raise InputError(Problem("--scheduler goes with --engine dask, not with local"))
    # Dask would take a missing host for a local one, and a missing port is a likely slip.
    if not re.fullmatch(r"(\w+://)?([\w.-]+|\[[\w:]+\]):\d{1,5}(/.*)?", scheduler):
        cause = f"--scheduler '{scheduler}' is no address; write tls://HOST:PORT or tcp://HOST:PORT"
        raise InputError(Problem(cause))
    return True


@contextmanager
def open_cluster(
    scheduler: str | None, choice: str, hidden: Sequence[Path], threads: int | None = None
) -> Iterator[Sandbox]:
    """Without a scheduler, a cluster with so many threads is started on loopback.

    A cluster that fails cancels the work, so that no cell is blamed, and raises SandboxError here.
    """
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise SandboxError(
            "--engine dask needs Dask, which is an extra. In fairtrial's clone, run:"
            ' pip install ".[dask]"'
        )
    from fairtrial.sandbox.cluster.client import ClusterSandbox

    with closing(ClusterSandbox(choice, hidden)) as sandbox:
        try:
            sandbox.connect(scheduler, threads)
            yield sandbox
        except Cancelled:
            if sandbox.fault:
                raise SandboxError(sandbox.fault) from None
            raise
