"""The walls that a warm worker puts around each of its jobs."""

import ctypes
import os
from _socket import AF_INET, SOCK_DGRAM, socket

from fairtrial.sandbox.launcher.linux import (
    CLONE_NEWNS,
    MS_BIND,
    MS_NODEV,
    MS_NOEXEC,
    MS_NOSUID,
    MS_RDONLY,
    MS_REMOUNT,
    PR_SET_DUMPABLE,
    Kernel,
)

CLONE3, SIGCHLD = 435, 17
NEW_UTS, NEW_IPC, NEW_USER, NEW_PID, NEW_NET = (1 << bit for bit in range(26, 31))
MS_REC, MS_PRIVATE, MNT_DETACH = 1 << 14, 1 << 18, 2
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
PROC = MS_NOSUID | MS_NODEV | MS_NOEXEC


class Namespaces(Kernel):
    """Each method raises OSError if the kernel refuses."""

    def __init__(self, started_by_root: bool) -> None:
        super().__init__()
        self._started_by_root = started_by_root
        self._locked = ctypes.PyDLL(None, use_errno=True)  # Its calls keep the interpreter lock.
        everything = CLONE_NEWNS | NEW_UTS | NEW_IPC | NEW_USER | NEW_PID | NEW_NET
        self._clone_args = (ctypes.c_uint64 * 8)(everything, 0, 0, 0, SIGCHLD)
        self._loopback_up = b"lo".ljust(16, b"\0") + bytes(ctypes.c_short(IFF_UP)) + bytes(22)
        self._identity = {
            "setgroups": b"deny",
            "uid_map": b"%d %d 1" % (os.getuid(), os.getuid()),
            "gid_map": b"%d %d 1" % (os.getgid(), os.getgid()),
        }
        # A function is looked up on first use, which every fork would otherwise repeat.
        _ = self._libc.ioctl, self._libc.prctl, self._libc.capset, self._libc.syscall

    def prepare_worker(self) -> None:
        _checked(self._libc.unshare(CLONE_NEWNS), "unshare")
        self.mount("", "/", "", MS_REC | MS_PRIVATE)
        # A job can be given a /proc only if the worker has one with no part covered. Ordinary
        # users are refused this mount, and do not need it: bubblewrap covers what they can write.
        self._mount("/proc", PROC, b"proc")
        self.volunteer_for_oom()
        if self._started_by_root:
            self.protect_devices()

    def fork(self) -> int:
        """As `os.fork`, but the child is process 1 of new namespaces of every kind."""
        size = ctypes.c_size_t(ctypes.sizeof(self._clone_args))
        return _checked(self._locked.syscall(ctypes.c_long(CLONE3), self._clone_args, size), "fork")

    def furnish(self) -> None:
        """Give new namespaces their user, /proc, terminals and loopback."""
        for name, content in self._identity.items():
            descriptor = os.open(f"/proc/self/{name}", os.O_WRONLY)
            os.write(descriptor, content)
            os.close(descriptor)
        # Root owns the kernel's settings, and needs no capability to alter them.
        self.mount("proc", "/proc", "proc", PROC | (MS_RDONLY if self._started_by_root else 0))
        terminals = "newinstance,ptmxmode=0666,mode=620"
        self.mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, terminals)
        probe = socket(AF_INET, SOCK_DGRAM)
        request = ctypes.c_ulong(SIOCSIFFLAGS)
        _checked(self._libc.ioctl(probe.fileno(), request, self._loopback_up), "loopback")
        probe.close()

    def mount_memory(self, target: str) -> None:
        self.mount("tmpfs", target, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755")

    def resize(self, target: str, size: int) -> None:
        options = f"size={size},nr_inodes={size // 1024}"
        self.mount("", target, "", MS_REMOUNT | MS_NOSUID | MS_NODEV, options)

    def cover(self, place: str, folder: str, kept: list[str]) -> None:
        """Show `folder` at `place`, and in it the `kept` folders that are there now."""
        below = {path: os.open(path, os.O_RDONLY | os.O_DIRECTORY) for path in kept}
        self.mount(folder, place, "", MS_BIND)
        for path, descriptor in below.items():
            os.mkdir(path)
            self.mount(f"/proc/self/fd/{descriptor}", path, "", MS_BIND | MS_REC)
            os.close(descriptor)

    def unmount(self, target: str) -> None:
        _checked(self._libc.umount2(os.fsencode(target), MNT_DETACH), f"unmount {target}")

    def become_ordinary(self) -> None:
        """Do to a fork of a sealed launcher what `exec` would."""
        if not (self._hold_only(0) and self._prctl(PR_SET_DUMPABLE, 1)):
            raise OSError(ctypes.get_errno(), "cannot drop privileges")

    def mount(self, source: str, target: str, kind: str, flags: int, options: str = "") -> None:
        names = source.encode(), os.fsencode(target), kind.encode()
        _checked(self._libc.mount(*names, ctypes.c_ulong(flags), options.encode()), target)


def _checked(result: int, what: str) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{what}: {os.strerror(ctypes.get_errno())}")
    return result
