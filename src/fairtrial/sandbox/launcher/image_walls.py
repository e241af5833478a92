"""The mounts and the privileges of a job in an image."""

import ctypes
import os

from fairtrial.sandbox.launcher.image_files import User
from fairtrial.sandbox.launcher.image_order import IMAGE, OWN, ROOT
from fairtrial.sandbox.launcher.linux import (
    CLONE_NEWNS,
    KEYCTL_JOIN_SESSION_KEYRING,
    MS_BIND,
    MS_NODEV,
    MS_NOSUID,
    PR_CAPBSET_DROP,
    PR_SET_DUMPABLE,
    READ_ONLY,
)
from fairtrial.sandbox.launcher.namespaces import MS_PRIVATE, MS_REC, NEW_PID, Namespaces

PR_SET_NAME = 15
PIVOT_ROOT_BY_MACHINE = {"x86_64": 155, "aarch64": 41, "riscv64": 41, "ppc64le": 203, "s390x": 217}
AS_IN_DOCKER = (0, 1, 3, 4, 5, 6, 7, 8, 10, 13, 18, 27, 29, 31)
"""Docker's default capabilities, by number. They hold in the job's user namespace alone."""
STAGE = f"{OWN}/stage"
CPUS = "/sys/devices/system/cpu"


class Walls(Namespaces):
    def prepare(self) -> None:
        """Once, in the launcher."""
        self._call("unshare", CLONE_NEWNS)
        self.mount("", "/", "", MS_REC | MS_PRIVATE)
        self.volunteer_for_oom()
        # As in Docker. In a user namespace of its own, a job could mount what is root's.
        with open("/proc/sys/user/max_user_namespaces", "wb") as most:
            most.write(b"0")
        self.protect_devices()
        self._prctl(PR_SET_DUMPABLE, 0)
        if self._keyctl:
            self._libc.syscall(self._keyctl, KEYCTL_JOIN_SESSION_KEYRING, None)
        self._take_the_name(b"init")

    def _take_the_name(self, name: bytes) -> None:
        """A test that looks for a running Python must not find the launcher."""
        with open("/proc/self/stat", "rb") as status:
            start, end = map(int, status.read().rpartition(b")")[2].split()[45:47])
        ctypes.memmove(start, name.ljust(end - start, b"\0"), end - start)
        self._prctl(PR_SET_NAME, start)

    def overlay(self, target: str, lower: list[str], upper: str | None) -> None:
        options = f"lowerdir={':'.join([*lower, IMAGE])},userxattr"
        if upper:
            os.mkdir(upper)
            os.mkdir(f"{upper}.work")
            # Without `volatile`, the end of each job would flush the whole disk.
            options += f",upperdir={upper},workdir={upper}.work,volatile"
        if not self._mount(target, MS_NODEV, b"overlay", options):
            raise OSError(
                f"the image cannot be mounted ({os.strerror(ctypes.get_errno())}); that needs Linux"
                " 5.11, and TMPDIR on a file system such as ext4, XFS or Btrfs"
            )

    def start_own_processes(self) -> int:
        """Our next children get a process namespace. Gives what `stop_own_processes` needs."""
        ours = os.open("/proc/self/ns/pid", os.O_RDONLY)
        self._call("unshare", NEW_PID)
        return ours

    def stop_own_processes(self, ours: int) -> None:
        self._call("setns", ours, NEW_PID)
        os.close(ours)

    def enter(self, places: dict[str, str], *, apart: bool) -> None:
        """Make the image this process's root, with each of the launcher's paths at its place.

        `apart` if others may change the image meanwhile: the folders that lead to the places are
        then this process's own, as a mount is lost if its folder is renamed or removed.
        """
        self._call("unshare", CLONE_NEWNS)
        places = {"/dev": "/dev", **({CPUS: CPUS} if os.path.isdir(CPUS) else {}), **places}
        if apart:
            self.mount("tmpfs", STAGE, "tmpfs", MS_NOSUID | MS_NODEV, "mode=755,size=256m")
            self._rebuild("", [*places, "/proc"])
        else:
            self.mount(ROOT, STAGE, "", MS_BIND)
        for folder in ("/sys", OWN):
            self.mount_memory(STAGE + folder)
        for place, source in sorted(places.items()):
            make_mount_point(STAGE + place, source)
            self.mount(source, STAGE + place, "", MS_BIND | MS_REC)
        for folder in ("/sys", OWN):
            self.mount("", STAGE + folder, "", READ_ONLY)
        os.makedirs(f"{STAGE}/proc", exist_ok=True)
        self._call("mount", b"proc", f"{STAGE}/proc".encode(), b"proc", self._job_proc, None)
        os.chdir(STAGE)
        self._call("syscall", PIVOT_ROOT_BY_MACHINE[os.uname().machine], b".", b".")
        self.unmount(".")
        os.chdir("/")

    def _rebuild(self, folder: str, places: list[str]) -> None:
        """Show the image's `folder` on the stage entry by entry, less those at the places."""
        is_there = os.path.isdir(ROOT + folder) and not os.path.islink(ROOT + folder)
        names = set(os.listdir(ROOT + folder) if is_there else ())
        ways = {p[len(folder) :].split("/")[1] for p in places if p.startswith(f"{folder}/")}
        for path in (f"{folder}/{name}" for name in ways | ({"sys"} if not folder else set())):
            if path not in places:
                os.mkdir(STAGE + path)
                if is_there:
                    self._rebuild(path, places)
        for path in (f"{folder}/{name}" for name in names - ways):
            if not os.path.lexists(STAGE + path):
                self._show(ROOT + path, STAGE + path)

    def _show(self, source: str, target: str) -> None:
        try:
            entry = os.open(source, os.O_PATH | os.O_NOFOLLOW)  # so that it cannot become a link
        except FileNotFoundError:
            return
        if os.fstat(entry).st_mode & 0o170000 == 0o120000:
            os.symlink(os.readlink("", dir_fd=entry), target)
        else:
            make_mount_point(target, f"/proc/self/fd/{entry}")
            self.mount(f"/proc/self/fd/{entry}", target, "", MS_BIND)
        os.close(entry)

    def become(self, user: User) -> None:
        for capability in set(range(64)).difference(AS_IN_DOCKER):
            self._prctl(PR_CAPBSET_DROP, capability)
        if not self._hold_only(sum(1 << capability for capability in AS_IN_DOCKER)):
            raise OSError(ctypes.get_errno(), "cannot drop privileges")
        os.setgroups(user.groups)
        os.setgid(user.gid)
        os.setuid(user.uid)

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._libc, name)(*arguments) < 0:
            raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def make_mount_point(target: str, source: str) -> None:
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.lexists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.close(os.open(target, os.O_CREAT | os.O_EXCL))
