"""A container's own network, so that it can bind any port and cells do not meet each other's.

slirp4netns connects it to what this machine can reach.
"""

import os
import re
import socket
import subprocess
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from fairtrial.core.errors import SandboxError
from fairtrial.core.files import decode
from fairtrial.core.job import Job
from fairtrial.sandbox.tools import locate

NAME_SERVER = "10.0.2.3"
"""Where slirp4netns answers for this machine's resolver."""
_ON_LOOPBACK = re.compile(r"\b(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{1,5})\b")
_MOST_PORTS = 32
_LISTENING = "0A"


def can_connect() -> bool:
    """If not, a container with a network shares this machine's."""
    return bool(locate("slirp4netns")) and os.access("/dev/net/tun", os.R_OK | os.W_OK)


def ports_to_relay(job: Job) -> list[int]:
    """This machine's servers that the job is told of, such as a local model or a proxy."""
    texts = [*job.argv, *job.env.values(), *(file.text for file in job.home.values())]
    named = {int(port) for text in texts for port in _ON_LOOPBACK.findall(text)}
    return sorted(named.intersection(_served()))[:_MOST_PORTS] if named else []


def _served() -> Iterable[int]:
    for table in ("tcp", "tcp6"):
        with suppress(FileNotFoundError), open(f"/proc/net/{table}") as rows:
            for _, address, _, state, *_ in map(str.split, rows):
                if state == _LISTENING:
                    yield int(address.rpartition(":")[2], 16)


class OwnNetwork:
    """That of the process `pid`. It ends with `cleanup`, or with fairtrial."""

    def __init__(self, pid: int, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._namespaces = [
            self._closed_later(os.open(f"/proc/{pid}/ns/{name}", os.O_RDONLY))
            for name in ("user", "net")
        ]
        self._is_connected = False

    def _closed_later(self, descriptor: int) -> int:
        self._cleanup.callback(os.close, descriptor)
        return descriptor

    def connect(self) -> None:
        if self._is_connected:
            return
        (ready, is_ready), (ended, end) = os.pipe(), os.pipe()
        user, net = (f"/proc/self/fd/{descriptor}" for descriptor in self._namespaces)
        command = [str(locate("slirp4netns")), "--configure", "--mtu=65520", "--enable-seccomp"]
        command += [f"--ready-fd={is_ready}", f"--exit-fd={ended}", f"--userns-path={user}"]
        try:
            process = self._cleanup.enter_context(
                subprocess.Popen(
                    [*command, "--netns-type=path", net, "tap0"],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    env={},
                    pass_fds=(is_ready, ended, *self._namespaces),
                    start_new_session=True,
                )
            )
        finally:
            for descriptor in (is_ready, ended):
                os.close(descriptor)
            for descriptor in (ready, end):
                self._closed_later(descriptor)
        assert process.stderr
        if not os.read(ready, 1):
            said = " ".join(decode(process.stderr.read()).split())
            raise SandboxError(f"slirp4netns could not connect the image's network: {said}")
        process.stderr.close()  # It ignores a broken pipe, and would wait at a full one.
        self._is_connected = True

    def relay(self, listeners: Iterable[int]) -> None:
        """Pass the connections to these sockets in the container on to the same ports here."""
        for descriptor in listeners:
            listener = self._cleanup.enter_context(socket.socket(fileno=descriptor))
            accepting = threading.Thread(target=_accept, args=[listener], daemon=True)
            accepting.start()
            self._cleanup.callback(accepting.join)
            self._cleanup.callback(listener.shutdown, socket.SHUT_RDWR)


def _accept(listener: socket.socket) -> None:
    port = listener.getsockname()[1]
    with suppress(OSError):
        while True:
            threading.Thread(target=_serve, args=[listener.accept()[0], port], daemon=True).start()


def _serve(inside: socket.socket, port: int) -> None:
    with suppress(OSError), inside, socket.create_connection(("localhost", port)) as outside:
        back = threading.Thread(target=_copy, args=[outside, inside], daemon=True)
        back.start()
        _copy(inside, outside)
        back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while block := source.recv(1 << 16):
            target.sendall(block)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
