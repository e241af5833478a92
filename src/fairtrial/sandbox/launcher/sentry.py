"""A few of a job's system calls wait for the launcher's word; see seccomp_unotify(2).

The sentry notes when a job asks for what bubblewrap would give and Landlock cannot, so that its
failure is not taken for a wrong answer. It also refuses some calls that Landlock does not cover.
A job that changes a call's path between the look and the call gets past that refusal.
"""

import _thread
import ctypes
import errno
import os
import struct

from fairtrial.sandbox.launcher.landlock import (
    WITH_SIGNALS,
    WITH_UNIX_SOCKETS,
    libc,
    system_call,
    version,
)

# The numbers on x86-64 and on 64-bit ARM.
_NUMBERS = {
    "open": (2, None),
    "openat": (257, 56),
    "creat": (85, None),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "connect": (42, 203),
    "bind": (49, 200),
    "listen": (50, 201),
    "sendto": (44, 206),
    "sendmsg": (46, 211),
    "sendmmsg": (307, 269),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "pidfd_open": (434, 434),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "prlimit": (302, 261),
    "io_uring_setup": (425, 425),
    "seccomp": (317, 277),
}
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_SIGNALS = ("kill", "tkill", "tgkill", "pidfd_open", "rt_sigqueueinfo", "rt_tgsigqueueinfo")
_CREATING = ("open", "openat", "creat", "mkdir", "mkdirat")

LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
ALLOW, ASK, REFUSE, ABSENT = 0x7FFF0000, 0x7FC00000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
SET_FILTER, NEW_LISTENER, GO_ON = 1, 8, 1
RECEIVE, SEND = ctypes.c_ulong(0xC0502100), ctypes.c_ulong(0xC0182101)
X32_CALLS, MSG_FASTOPEN, AT_FDCWD = 1 << 30, 1 << 29, -100
AF_UNIX, AF_INET, AF_INET6 = 1, 2, 10

USUAL_PLACES = ("/tmp/", "/workspace/", "/home/sandbox/", "/aside/")
"""What a job may write under bubblewrap."""
OPTIONAL = ("/tmp/hsperfdata_", "/tmp/.java_pid")
"""The JVM tries these, and does without."""
PORT = "a network port of its own"


def _numbers() -> dict[str, int]:
    column = _MACHINES[os.uname().machine][0]
    return {name: n for name, row in _NUMBERS.items() if (n := row[column]) is not None}


def post(network: bool) -> int:
    """Filter this process's calls from now on. Gives the descriptor that a `Sentry` reads."""
    # For each call: the argument and the bits of it that matter, if any, and what then happens.
    rules: dict[str, tuple[int, int, int]] = {"prlimit": (0, 0xFFFFFFFF, ASK)}
    rules["io_uring_setup"] = (0, 0, ABSENT)  # Its operations would pass unseen.
    asked = ["chmod", "fchmod", "fchmodat", "fchmodat2"]
    asked += _SIGNALS if version() < WITH_SIGNALS else ()
    asked += ["connect"] if version() < WITH_UNIX_SOCKETS else []
    if not network:
        asked += ["bind", "listen", "creat", "mkdir", "mkdirat"]
        writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT
        rules |= {"open": (1, writing, ASK), "openat": (2, writing, ASK)}
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
            rules[name] = (flags, MSG_FASTOPEN, REFUSE)  # It connects without `connect`.
    rules |= dict.fromkeys(asked, (0, 0, ASK))
    code, numbers = _compiled(rules), _numbers()
    program = struct.pack("HP", len(code) // 8, ctypes.cast(code, ctypes.c_void_p).value)  # type: ignore[arg-type]
    return system_call(numbers["seccomp"], SET_FILTER, NEW_LISTENER, program)


def _compiled(rules: dict[str, tuple[int, int, int]]) -> bytes:
    """As a classic BPF program over `struct seccomp_data`."""
    machine, absent = _MACHINES[os.uname().machine][1], (RETURN, 0, 0, ABSENT)
    steps = [(LOAD, 0, 0, 4), (IF_EQUAL, 1, 0, machine), absent]
    steps += [(LOAD, 0, 0, 0), (IF_AT_LEAST, 0, 1, X32_CALLS), absent]
    for name, number in _numbers().items():
        if name in rules:
            argument, bits, action = rules[name]
            test = [(LOAD, 0, 0, 16 + 8 * argument), (IF_ANY_BIT, 1, 0, bits)]
            body = [*test, (RETURN, 0, 0, ALLOW)] if bits else []
            steps += [(IF_EQUAL, 0, len(body) + 1, number), *body, (RETURN, 0, 0, action)]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, (RETURN, 0, 0, ALLOW)])


class Sentry:
    def __init__(self, listener: int, writable: list[str]) -> None:
        self.lacked: str | None = None
        """The first thing that the job was refused, and would have had under bubblewrap."""
        self._listener = listener
        self._writable = tuple(f"{folder}/" for folder in writable)
        self._names = {number: name for name, number in _numbers().items()}
        _thread.start_new_thread(self._serve, ())

    def _serve(self) -> None:
        import select

        waiting = select.poll()
        waiting.register(self._listener, select.POLLIN)
        while waiting.poll()[0][1] & select.POLLIN:
            request = ctypes.create_string_buffer(80)
            if libc.ioctl(self._listener, RECEIVE, request) != 0:
                continue
            key, pid, _, number, _, _, *arguments = struct.unpack("QIIiIQ6Q", request.raw)
            try:
                error = self._judge(self._names[number], pid, arguments)
            except (OSError, ValueError, OverflowError):
                error = 0  # A bad address or descriptor, for which the kernel has its own answer.
            reply = struct.pack("QqiI", key, 0, -error, 0 if error else GO_ON)
            libc.ioctl(self._listener, SEND, reply)

    def _judge(self, call: str, pid: int, arguments: list[int]) -> int:
        """The error with which the call fails, or 0 to leave it to the kernel."""
        first = ctypes.c_int(arguments[0]).value
        if call in _SIGNALS or call == "prlimit":
            return 0 if first == 0 or _is_the_jobs(abs(first)) else errno.EPERM
        if call == "listen":
            if os.getxattr(f"/proc/{pid}/fd/{first}", "system.sockprotoname").startswith(b"UNIX"):
                return 0
            self.lacked = self.lacked or PORT
            return errno.EACCES
        if call in ("bind", "connect"):
            return self._judge_address(call, pid, _memory(pid, arguments[1], arguments[2] & 255))
        if call == "fchmod":
            target = os.readlink(f"/proc/{pid}/fd/{first}")
            return 0 if target[0] != "/" or target.startswith("/memfd:") else self._own(target)
        folder, name = (first, arguments[1]) if "at" in call[4:] else (AT_FDCWD, arguments[0])
        path = _path(pid, folder, _memory(pid, name, 4096))
        if call in _CREATING:
            self._note_creation(call, os.path.normpath(path))
            return 0
        return self._own(_resolved(pid, path))

    def _judge_address(self, call: str, pid: int, address: bytes) -> int:
        family = int.from_bytes(address[:2], "little")
        if call == "bind" and family in (AF_INET, AF_INET6) and any(address[2:4]):
            self.lacked = self.lacked or PORT
        if family != AF_UNIX:
            return 0
        if not any(address[2:3]):  # An abstract name, which Landlock covers along with signals.
            is_covered = call == "bind" or version() >= WITH_SIGNALS
            return 0 if is_covered else errno.EPERM
        path = _path(pid, AT_FDCWD, address[2:])
        if call == "bind":
            self._note_creation(call, os.path.normpath(path))
            return 0
        return self._own(_resolved(pid, path))

    def _own(self, path: str) -> int:
        return 0 if f"{path}/".startswith(self._writable) else errno.EACCES

    def _note_creation(self, call: str, path: str) -> None:
        if path == "/dev/ptmx":
            self.lacked = self.lacked or "a terminal"
        elif f"{path}/".startswith(USUAL_PLACES) and self._own(path):
            # `mkdir -p` tries each folder on the way.
            on_the_way = any(folder.startswith(f"{path}/") for folder in self._writable)
            if not path.startswith(OPTIONAL) and not (on_the_way and "mkdir" in call):
                self.lacked = self.lacked or f"the right to write {path}"


def _memory(pid: int, address: int, size: int) -> bytes:
    descriptor = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(descriptor, size, address)
    finally:
        os.close(descriptor)


def _path(pid: int, folder: int, text: bytes) -> str:
    name = os.fsdecode(text.partition(b"\0")[0])
    if name.startswith("/"):
        return name
    start = os.readlink(f"/proc/{pid}/cwd" if folder == AT_FDCWD else f"/proc/{pid}/fd/{folder}")
    return os.path.join(start, name) if name else start


def _resolved(pid: int, path: str) -> str:
    for own, the_jobs in (("/proc/self/", ""), ("/proc/thread-self/", ""), ("/dev/fd/", "fd/")):
        if path.startswith(own):
            path = f"/proc/{pid}/{the_jobs}{path.removeprefix(own)}"
    real = os.path.realpath(path)
    os.lstat(real)  # What is not there gets the kernel's answer.
    return real


def _is_the_jobs(pid: int) -> bool:
    """The launcher adopts orphans, so all of a job descends from it. What is gone counts too."""
    while pid > 1:
        try:
            with open(f"/proc/{pid}/stat", "rb") as status:
                pid = int(status.read().rpartition(b")")[2].split()[1])
        except (FileNotFoundError, ProcessLookupError):
            return True
        if pid == os.getpid():
            return True
    return False
