"""The Linux calls that Python's `os` lacks."""

import ctypes
import os

PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER = 4, 24, 36
CLONE_NEWNS = 0x20000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_REMOUNT, MS_BIND = 1, 2, 4, 32, 4096
CAPABILITY_VERSION_3 = 0x20080522


class Kernel:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)

    def adopt_orphans(self) -> None:
        self._prctl(PR_SET_CHILD_SUBREAPER, 1)

    def mount_overlay(self, base: str, target: str, spare: str) -> bool:
        """Show `base` at `target`, and keep writes in the folder `spare`. False if refused."""
        os.makedirs(f"{spare}/upper")
        os.makedirs(f"{spare}/work")
        # Without `volatile`, the end of each job would flush the whole disk.
        options = f"lowerdir={base},upperdir={spare}/upper,workdir={spare}/work,userxattr,volatile"
        own_mounts = self._libc.unshare(CLONE_NEWNS) == 0
        return own_mounts and self._mount(target, MS_NOSUID | MS_NODEV, b"overlay", options)

    def protect_devices(self) -> None:
        """Root owns the machine's device files, so it needs no capability to change their modes."""
        for name in ("null", "zero", "full", "random", "urandom", "tty"):
            self._mount(f"/dev/{name}", MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID)

    def seal(self) -> None:
        """Give up every capability, and close our memory and descriptors to the job."""
        capability = 0
        while self._prctl(PR_CAPBSET_DROP, capability):
            capability += 1
        header, nothing = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
        if self._libc.capset(header, nothing) != 0 or not self._prctl(PR_SET_DUMPABLE, 0):
            raise OSError(ctypes.get_errno(), "cannot drop privileges")

    def _mount(self, target: str, flags: int, kind: bytes = b"", options: str = "") -> bool:
        where, how = os.fsencode(target), os.fsencode(options)
        return bool(self._libc.mount(kind, where, kind, ctypes.c_ulong(flags), how) == 0)

    def _prctl(self, option: int, value: int) -> bool:
        return bool(self._libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))) == 0)
