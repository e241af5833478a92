"""Jobs in private overlays of an image. `launcher.image_main` is the other side."""

import json
import marshal
import os
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from fairtrial.core.errors import Cancelled, SandboxError
from fairtrial.core.files import Changes, Image, decode
from fairtrial.core.job import Job, JobResult
from fairtrial.sandbox import launcher, scratch
from fairtrial.sandbox.blame import MachineWatch, no_space
from fairtrial.sandbox.image_orders import SCRATCH, image_order, image_result, name_files
from fairtrial.sandbox.launcher.image_order import BEFORE, IMAGE, OWN, ROOT, ImageResult, ImageSpec
from fairtrial.sandbox.launcher.messages import receive, send
from fairtrial.sandbox.launching import launcher_code, start_launcher
from fairtrial.sandbox.own_network import NAME_SERVER, OwnNetwork, can_connect, ports_to_relay
from fairtrial.sandbox.user_ids import map_users

Wrapper = Callable[[Job, list[str]], list[str]]
"""Bubblewrap's command line for a job's launcher, with these arguments among its own."""

_MODULES = ("order", "files", "changes", "walls", "program", "main")


@cache
def _code() -> bytes:
    return launcher_code([*launcher.MODULES, "namespaces", *(f"image_{n}" for n in _MODULES)])


class Container:
    """One launcher, with its folder."""

    def __init__(self, forget: Callable[["Container"], None]) -> None:
        self._cleanup = ExitStack()
        self._forget = forget
        self.holds: Changes = {}
        """What has been laid in it or written by its first job."""
        self.changed: Changes = {}

    def start(self, job: Job, image: Image, wrapper: Wrapper, order: ImageSpec) -> None:
        """Returns once the launcher has its order, or has died."""
        folder = self._cleanup.enter_context(scratch.job_folder())
        self._shares_network = job.network and not can_connect()
        arguments = _arguments(image, folder) + ["--unshare-net"] * (not self._shares_network)
        link, far_end = socket.socketpair()
        with link:
            order.link = far_end.detach()
            self._start_launcher(lambda own: wrapper(job, own + arguments), order.link)
            order.names = name_files(None if self._shares_network else NAME_SERVER)
            order.ports = ports_to_relay(job) if job.network and not self._shares_network else []
            self.tell((_code(), vars(order)))
            is_ready, listeners, _, _ = socket.recv_fds(link, 16, len(order.ports))
            if is_ready:
                self._network.relay(listeners)
                if job.network:
                    self.connect()
                link.send(b"1")

    def _start_launcher(self, command: Callable[[list[str]], list[str]], link: int) -> None:
        with ExitStack() as ours, ExitStack() as theirs:
            (facts, facts_end), (wait_end, go) = os.pipe(), os.pipe()
            for stack, ends in ((ours, (facts, go)), (theirs, (facts_end, wait_end, link))):
                for descriptor in ends:
                    stack.callback(os.close, descriptor)
            own = ["--info-fd", str(facts_end), "--userns-block-fd", str(wait_end)]
            started = start_launcher(command(own), facts_end, wait_end, link)
            self._process = self._cleanup.enter_context(started)
            theirs.close()
            with open(facts, "rb", closefd=False) as pipe:
                told = pipe.read()
            if told:  # If not, `answer` gives bubblewrap's complaint.
                pid = json.loads(told)["child-pid"]
                map_users(pid)
                self._network = OwnNetwork(pid, self._cleanup)

    def connect(self) -> None:
        if self._shares_network:
            return
        if not can_connect():
            raise SandboxError(
                "the check needs a network, and the arm's container has none; install slirp4netns"
            )
        self._network.connect()

    def tell(self, message: Any) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            send(self._process.stdin.fileno(), marshal.dumps(message))

    def answer(self) -> ImageResult:
        assert self._process.stdout and self._process.stderr
        report = ImageResult()
        try:
            vars(report).update(marshal.loads(receive(self._process.stdout.fileno())))
        except EOFError:
            report.fault = decode(self._process.stderr.read()).strip() or "its launcher died"
        return report

    def cancel(self) -> None:
        """From another thread. The launcher's pipe closes, and its number stays valid."""
        assert self._process.stdin
        with open(os.devnull, "wb") as nothing:
            os.dup2(nothing.fileno(), self._process.stdin.fileno(), inheritable=False)

    def close(self) -> None:
        self._forget(self)
        self._cleanup.close()  # The launcher ends once its pipes close.


def _arguments(image: Image, folder: Path) -> list[str]:
    arguments = ["--uid", "0", "--gid", "0", "--cap-add", "ALL", "--bind", str(folder), SCRATCH]
    arguments += ["--ro-bind", str(image.root), IMAGE]
    return arguments + [word for at in (ROOT, BEFORE, f"{OWN}/stage") for word in ("--dir", at)]


class Containers:
    def __init__(self, wrapper: Wrapper) -> None:
        self._wrapper = wrapper
        self._lock = threading.Lock()
        self._open: set[Container] = set()
        self._closed = False

    def run(self, job: Job, image: Image) -> JobResult:
        if self._closed:
            raise Cancelled
        if not image.root.is_dir():
            raise SandboxError(f"the image's folder {image.root} is gone")
        stay = image.stay
        try:
            if stay and stay.grading and isinstance(stay.container, Container):
                return self._visit(job, image, stay.container)
            return self._first(job, image)
        except OSError as error:
            raise SandboxError(f"the sandbox could not run a job: {error}") from error

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for container in self._open:
                container.cancel()

    def _first(self, job: Job, image: Image) -> JobResult:
        order = image_order(job, image, job.workspace.layer)
        stay = image.stay if image.stay and job.track_changes and not image.stay.grading else None
        if stay:
            stay.end()  # that of an earlier turn
            order.stays = True
        with ExitStack() as unless_kept:
            container = Container(self._forget)
            unless_kept.callback(container.close)
            container.start(job, image, self._wrapper, order)
            with self._lock:
                if self._closed:
                    raise Cancelled
                self._open.add(container)
            result, stays = self._result(job, container)
            if stay and stays:
                container.holds = {**job.workspace.layer, **result.traces.layer, **result.changes}
                container.changed, stay.container = result.changes, container
                unless_kept.pop_all()
            return result

    def _visit(self, job: Job, image: Image, container: Container) -> JobResult:
        """Lay only what the check has otherwise than the arm left it, such as its tests."""
        wanted, holds = job.workspace.layer, container.holds
        differing = {p: f for p, f in wanted.items() if p not in holds or holds[p] != f}
        order: ImageSpec = image_order(job, image, differing)
        order.reverted = [path for path in container.changed if path not in wanted]
        if job.network:
            container.connect()
        container.tell(vars(order))
        return self._result(job, container)[0]

    def _result(self, job: Job, container: Container) -> tuple[JobResult, bool]:
        watch = MachineWatch()
        report = container.answer()
        if self._closed:
            raise Cancelled
        if report.fault and report.least_free == 0:
            raise SandboxError(no_space())
        if report.fault:
            raise SandboxError(f"the sandbox could not run a job: {report.fault}")
        return image_result(job, report, watch.fault(job, report)), report.stays

    def _forget(self, container: Container) -> None:
        with self._lock:
            self._open.discard(container)
