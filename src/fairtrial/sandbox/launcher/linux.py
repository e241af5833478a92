"""The Linux calls that Python's `os` lacks."""

import ctypes
import os

PR_SET_DUMPABLE, PR_CAPBSET_DROP, PR_SET_CHILD_SUBREAPER = 4, 24, 36
CLONE_NEWNS = 0x20000
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_REMOUNT, MS_BIND = 1, 2, 4, 8, 32, 4096
READ_ONLY = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NOEXEC
PR_CAP_AMBIENT, AMBIENT_RAISE = 47, 2
PR_SET_SECUREBITS, NO_SETUID_FIXUP = 28, 4
CAPABILITY_VERSION_3, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 0x20080522, 1, 2
CAP_SETPCAP = 8
KEYCTL_BY_MACHINE, KEYCTL_JOIN_SESSION_KEYRING = {"x86_64": 250, "aarch64": 219}, 1


class Kernel:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._libc.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
        self._header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0)
        self._sets = (ctypes.c_uint32 * 6)()
        self._keyctl = KEYCTL_BY_MACHINE.get(os.uname().machine)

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

    def protect_from_root(self) -> None:
        """Root owns the kernel's settings and devices, and needs no capability to alter them."""
        self._libc.unshare(CLONE_NEWNS)
        self.protect_devices()
        if not self._mount("/proc", READ_ONLY | MS_NODEV):
            raise OSError(ctypes.get_errno(), "cannot make /proc read-only")

    def protect_devices(self) -> None:
        for name in ("null", "zero", "full", "random", "urandom", "tty"):
            self._mount(f"/dev/{name}", READ_ONLY)

    def volunteer_for_oom(self) -> None:
        """If the machine runs out of memory, jobs go first."""
        with open("/proc/self/oom_score_adj", "wb") as score:
            score.write(b"1000")

    def seal(self) -> None:
        """Leave no capability for the job to inherit, and close our memory and descriptors to it.

        The launcher keeps the right to read, so that it can measure folders that the job locks.
        """
        bounded = self._leave_nothing_to_inherit()
        dropped = (bounded and self._hold_only(1 << CAP_DAC_READ_SEARCH)) or self._hold_only(0)
        if not dropped or not self._prctl(PR_SET_DUMPABLE, 0):
            raise OSError(ctypes.get_errno(), "cannot drop privileges")

    def disarm(self, user: int | None) -> None:
        """Give up every capability, in a process that can gain no new privileges.

        Root may become another `user`, who can still pass through root's folders to the job's own.
        """
        kept = 0 if user is None else 1 << CAP_DAC_OVERRIDE
        if user is not None:
            self._prctl(PR_SET_SECUREBITS, NO_SETUID_FIXUP)
            os.setgroups([])
            os.setgid(user)
            os.setuid(user)
            self._sets[0] = self._sets[1] = kept | 1 << CAP_SETPCAP
            self._sets[2] = kept  # Inheritable, which it cannot become once the bounds are empty.
            self._libc.capset(self._header, self._sets)
            self._libc.prctl(PR_CAP_AMBIENT, AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0)
        self._leave_nothing_to_inherit()
        if not self._hold_only(kept):
            raise OSError(ctypes.get_errno(), "cannot drop privileges")

    def _leave_nothing_to_inherit(self) -> bool:
        """Whether the bounding set of capabilities could be emptied."""
        if self._keyctl:
            # The session's keyring belongs to no namespace, and would be shared with the user.
            self._libc.syscall(self._keyctl, KEYCTL_JOIN_SESSION_KEYRING, None)
        capability = 0
        while self._prctl(PR_CAPBSET_DROP, capability):
            capability += 1
        return capability > CAP_DAC_READ_SEARCH

    def _hold_only(self, capabilities: int) -> bool:
        self._sets[0] = self._sets[1] = capabilities  # Effective and permitted; none inheritable.
        return bool(self._libc.capset(self._header, self._sets) == 0)

    def _mount(self, target: str, flags: int, kind: bytes = b"", options: str = "") -> bool:
        where, how = os.fsencode(target), os.fsencode(options)
        return bool(self._libc.mount(kind, where, kind, ctypes.c_ulong(flags), how) == 0)

    def _prctl(self, option: int, value: int) -> bool:
        return bool(self._libc.prctl(option, value, 0, 0, 0) == 0)
