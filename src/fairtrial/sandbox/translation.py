"""Between the project's types and the launcher's messages."""

import os
import signal
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from fairtrial.core.errors import SandboxError
from fairtrial.core.files import Changes, File, Traces, encode, names_in, stays_inside
from fairtrial.core.job import ASIDE, HOME, WORKSPACE, Job, JobResult
from fairtrial.sandbox.launcher.messages import Entry, LaunchResult, LaunchSpec, Layer

NOBODY = "65534"
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


@dataclass(frozen=True, slots=True)
class Places:
    """Where a job finds its folders."""

    scratch: str
    workspace: str
    home: str
    aside: str
    tmp: str
    base: str | None
    confined: bool

    @property
    def by_stand_in(self) -> dict[str, str]:
        return {WORKSPACE: self.workspace, HOME: self.home, ASIDE: self.aside}

    def fill(self, text: str) -> bytes:
        if "\0" in text:  # as every stand-in has
            for stand_in, folder in self.by_stand_in.items():
                text = text.replace(stand_in, folder)
        try:
            return text.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:
            return encode(text)


def real_places(folder: Path, base: Path | None) -> Places:
    """For a job that sees its scratch folder where it lies."""
    own = (str(folder / name) for name in ("", "workspace", "home", "aside", "tmp"))
    scratch, workspace, home, aside, tmp = own
    return Places(scratch, workspace, home, aside, tmp, str(base) if base else None, False)


def order_for(job: Job, places: Places, inherited: Mapping[str, str]) -> LaunchSpec:
    if not job.argv:
        raise SandboxError("a job needs a program to run")
    env = {"PATH": os.defpath, "LANG": LOCALE, "HOME": HOME, "TMPDIR": places.tmp}
    env |= {**inherited, **job.env}
    order = LaunchSpec()
    order.argv = [places.fill(argument) for argument in job.argv]
    order.env = {places.fill(name): places.fill(value) for name, value in env.items()}
    order.stdin, order.channel = job.stdin, job.channel
    order.scratch, order.workspace = places.scratch, places.workspace
    order.base, order.confined = places.base, places.confined
    order.started_by_root = os.getuid() == 0
    order.layers = {
        places.workspace: layer_of(job.workspace.layer),
        places.home: layer_of(job.home),
        places.aside: layer_of(job.aside),
    }
    order.collect = [_folder_and_path(path, places) for path in job.collect]
    order.track_changes, order.keep = job.track_changes, job.keep_at is not None
    limits = job.limits
    order.seconds, order.fair_clock, order.output = limits.seconds, limits.fair_clock, limits.output
    order.memory, order.disk, order.processes = limits.memory, limits.disk, limits.processes
    if (stop := job.stop) and stop.cues:
        order.cues = list(map(list, stop.cues))
        if stop.log:
            order.log_cues = *_folder_and_path(stop.log, places), list(map(list, stop.log_cues))
    return order


def result_of(job: Job, report: LaunchResult, machine_fault: str | None) -> JobResult:
    status = report.status
    collected = zip(job.collect, report.collected, strict=True)
    return JobResult(
        exit_code=status if status is not None and status >= 0 else None,
        signal=_signal_name(-status) if status is not None and status < 0 else None,
        exceeded=cast(Any, report.exceeded),
        stdout=report.stdout,
        stderr=report.stderr,
        channel=report.channel,
        collected={path: data for path, data in collected if data is not None},
        changes={path: file_of(entry) for path, entry in report.changes.items()},
        seconds=report.seconds,
        cpu_seconds=report.cpu_seconds,
        not_kept=report.not_kept,
        machine_fault=machine_fault,
        stopped=report.stopped,
        lacked=report.lacked,
        traces=Traces(
            {path: file_of(entry) for path, entry in sorted(report.traces.items())},
            report.deeds,
            unseen=tuple(report.unseen),
        ),
    )


def file_of(entry: Entry | None) -> File | None:
    return File(entry[0], cast(Any, entry[1]), entry[2]) if entry else None


def plain_path(path: str) -> str:
    """The path without `./` or doubled slashes, as a file system would give it back."""
    if not stays_inside(path):
        raise SandboxError(f"the path {path!r} leads outside the job's folders")
    path = "/".join(names_in(path))
    try:
        path.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return encode(path).decode("utf-8", "surrogateescape")
    return path


def layer_of(files: Changes) -> Layer:
    return {
        plain_path(path) + "/" * is_folder(path, file): (
            (file.data, file.kind, file.mode) if file else None
        )
        for path, file in files.items()
    }


def is_folder(path: str, file: File | None) -> bool:
    return file.kind == "folder" if file else path.endswith("/")


def _folder_and_path(path: str, places: Places) -> tuple[str, str]:
    for stand_in, folder in places.by_stand_in.items():
        if path.startswith(stand_in):
            return folder, plain_path(path.removeprefix(stand_in).lstrip("/"))
    raise SandboxError(f"cannot collect {path!r}: it must start with WORKSPACE, HOME or ASIDE")


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"
