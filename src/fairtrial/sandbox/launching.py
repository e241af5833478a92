"""What all sandboxes share: starting a launcher, handing it a job, and reading its report."""

import errno
import marshal
import os
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

from fairtrial.core.errors import Cancelled, SandboxError
from fairtrial.core.files import File, Workspace, decode, stays_inside
from fairtrial.core.job import Job, JobResult
from fairtrial.sandbox import launcher, scratch
from fairtrial.sandbox.blame import MachineWatch, no_space
from fairtrial.sandbox.launcher import folders
from fairtrial.sandbox.launcher.messages import LaunchResult, LaunchSpec, send
from fairtrial.sandbox.translation import (
    Places,
    file_of,
    is_folder,
    order_for,
    plain_path,
    result_of,
)

LOAD = """\
def take(size):  # Unbuffered: a byte after the message cancels the job.
    data = bytearray()
    while len(data) < size:
        data += sys.stdin.buffer.raw.read(min(size - len(data), 65536)) or sys.exit(1)
    return data
modules, order = marshal.loads(take(int.from_bytes(take(8))))
for name, code in marshal.loads(modules):
    module = sys.modules[name] = type(sys)(name)
    exec(code, vars(module))
"""
BOOT = f"import marshal, sys\n{LOAD}module.main(order)  # fairtrial's launcher\n"
NO_IMAGES = "a task with an image runs only in the bubblewrap sandbox, and on this machine"


def start_launcher(command: list[str], *descriptors: int) -> subprocess.Popen[bytes]:
    python = [os.path.realpath(sys.executable), "-I", "-S", "-B", "-X", "utf8", "-c", BOOT]
    # Some builds of Python cannot start without their library path.
    env = {"PATH": os.defpath, "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [*command, *python],
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=env,
        cwd="/",
        pass_fds=descriptors,
        start_new_session=True,
    )


class LaunchingSandbox(ABC):
    def __init__(self) -> None:
        self._code = launcher_code(launcher.MODULES)
        self._lock = threading.Lock()
        self._closed = False
        self._lifelines: set[int] = set()
        try:
            scratch.sweep()
        except OSError as error:
            raise SandboxError(f"cannot use the temporary folder: {error}; set TMPDIR") from error

    @abstractmethod
    def _places(self, folder: Path, base: Path | None) -> Places: ...

    @abstractmethod
    def _environment(self, job: Job) -> Mapping[str, str]:
        """What the job takes over from the user's environment."""

    @abstractmethod
    def _wrapper(self, job: Job, folder: Path, base: Path | None) -> list[str]:
        """The start of the command line, which the launcher's own follows."""

    def _order(self, job: Job, folder: Path, base: Path | None) -> LaunchSpec:
        return order_for(job, self._places(folder, base), self._environment(job))

    @property
    def closed(self) -> bool:
        return self._closed

    def run(self, job: Job) -> JobResult:
        result = self._run_once(job)
        if result.machine_fault and not job.paid:
            result = self._run_once(job)
            if result.machine_fault:
                raise SandboxError(result.machine_fault)
        return result

    def _run_once(self, job: Job) -> JobResult:
        if self._closed:
            raise Cancelled
        if job.workspace.image:
            raise SandboxError(NO_IMAGES)
        if job.preload:
            job = replace(job, aside={**job.aside, **job.preload.files})
        base = job.workspace.base.resolve() if job.workspace.base else None
        if base and not base.is_dir():
            raise SandboxError(f"the workspace's base {base} is not a folder")
        try:
            with scratch.job_folder() as folder:
                order = self._order(job, folder, base)
                watch = MachineWatch()
                report = self._launch(self._wrapper(job, folder, base), order)
                result = result_of(job, report, watch.fault(job, report))
                if job.keep_at and result.ok and not result.machine_fault:
                    scratch.keep(folder / "workspace", job.keep_at)
                return result
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT) and not job.keep_at:
                raise SandboxError(no_space()) from error
            raise SandboxError(f"the sandbox could not run a job: {error}") from error

    def read(self, workspace: Workspace, path: str) -> File | None:
        if not stays_inside(path):
            return None
        workspace = workspace.without_image()
        path, view = plain_path(path), _Overlay(workspace)
        if path in view.layer:
            return view.layer[path] if view.shows_own(path) else None
        if workspace.base is None or not view.shows_base(path):
            return None
        return file_of(folders.read(str(workspace.base.resolve()), path))

    def paths(self, workspace: Workspace) -> Sequence[str]:
        workspace = workspace.without_image()
        view = _Overlay(workspace)
        below = folders.listing(str(workspace.base)) if workspace.base else {}
        files = (path for path, status in below.items() if folders.kind_of(status.st_mode))
        return sorted([*filter(view.shows_base, files), *filter(view.shows_own, view.layer)])

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for lifeline in self._lifelines:
                with suppress(OSError):
                    os.write(lifeline, b"\0")

    def _launch(self, wrapper: list[str], order: LaunchSpec) -> LaunchResult:
        message = marshal.dumps((self._code, vars(order)))
        with start_launcher(wrapper) as process:
            answer, complaint = self._converse(process, message)
        if self._closed:
            raise Cancelled
        report = LaunchResult()
        try:
            vars(report).update(marshal.loads(answer))
        except (EOFError, ValueError):
            report.fault = decode(complaint).strip() or f"status {process.returncode}"
        if report.fault and report.least_free == 0:
            raise SandboxError(no_space())
        if report.fault:
            raise SandboxError(f"the sandbox could not run a job: {report.fault}")
        return report

    def _converse(self, process: subprocess.Popen[bytes], message: bytes) -> tuple[bytes, bytes]:
        assert process.stdin and process.stdout and process.stderr
        lifeline = process.stdin.fileno()
        try:
            with suppress(BrokenPipeError):
                send(lifeline, message)
            with self._lock:
                if self._closed:
                    raise Cancelled
                self._lifelines.add(lifeline)
            return process.stdout.read(), process.stderr.read()
        finally:
            with self._lock:
                self._lifelines.discard(lifeline)
            process.stdin.close()


class _Overlay:
    """Which files a workspace shows once its layer is laid, without laying it."""

    def __init__(self, workspace: Workspace) -> None:
        self.layer = {plain_path(p): f for p, f in workspace.layer.items() if not is_folder(p, f)}
        self._folders: set[str] = set()
        for path in (path for path, file in self.layer.items() if file):
            while (path := path.rpartition("/")[0]) and path not in self._folders:
                self._folders.add(path)

    def shows_own(self, path: str) -> bool:
        return self.layer[path] is not None and path not in self._folders

    def shows_base(self, path: str) -> bool:
        if path in self._folders:
            return False
        while path and path not in self.layer:
            path = path.rpartition("/")[0]
        return not path


def launcher_code(modules: Sequence[str]) -> bytes:
    names = [f"{launcher.__name__}.{module}" for module in modules]
    return marshal.dumps([(n, cast(Any, find_spec(n)).loader.get_code(n)) for n in names])
