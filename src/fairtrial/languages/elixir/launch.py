"""Starts the harness in the sandbox and reads what it signed."""

import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.core.files import File, Files, Workspace, encode
from fairtrial.core.job import ASIDE, MIB, Job, Limits
from fairtrial.core.protocols import Sandbox
from fairtrial.languages.record import Record
from fairtrial.languages.results import evidence, one_line

# A fixed number of schedulers, which sleep when idle: by default there is one to a core, spinning.
_VM_FLAGS = "+S 2:2 +SDcpu 1:1 +SDio 2 +sbwt none +sbwtdcpu none +sbwtdio none"
_ENVIRONMENT = {
    "ELIXIR_ERL_OPTIONS": _VM_FLAGS,
    "ERL_CRASH_DUMP_SECONDS": "0",
    "FAIRTRIAL_HARNESS": ASIDE,
    "HEX_OFFLINE": "1",
    "MIX_ENV": "test",
}
_SOURCES = Path(__file__).parent / "harness"
_COMPILE = "{:ok, modules, _} = Kernel.ParallelCompiler.compile_to_path(System.argv(), File.cwd!())"


class Harness:
    """Compiled on first use, in a job that no answer takes part in."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._modules: Files = {}

    def run(
        self,
        request: Mapping[str, Sequence[str]],
        workspace: Workspace,
        sandbox: Sandbox,
        limits: Limits,
    ) -> Record:
        nonce = secrets.token_hex(12)
        words = ["nonce", nonce]
        words += [word for key, values in request.items() for v in values for word in (key, v)]
        job = Job(
            ["elixir", "-pa", ASIDE, "-e", "Fairtrial.Main.run()"],
            workspace,
            env=_ENVIRONMENT,
            aside={**self._compiled(sandbox), "request": File(encode("\0".join(words)))},
            limits=replace(limits, output=max(limits.output, 4 * MIB)),
            channel=True,
        )
        return Record.signed(sandbox.run(job), nonce)

    def _compiled(self, sandbox: Sandbox) -> Files:
        with self._lock:
            if not self._modules:
                self._modules = _compile_harness(sandbox)
        return self._modules


def _compile_harness(sandbox: Sandbox) -> Files:
    sources = {path.name: File(path.read_bytes()) for path in sorted(_SOURCES.glob("*.ex"))}
    argv = ["elixir", "-e", _COMPILE, "--", *sources]
    result = sandbox.run(Job(argv, Workspace(sources), env=_ENVIRONMENT, track_changes=True))
    if not result.ok:
        said = one_line(evidence(result))
        raise SandboxError(f"elixir {result.ending} while compiling the test harness: {said}")
    return {name: file for name, file in result.changes.items() if file and name.endswith(".beam")}
