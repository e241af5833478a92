"""Jobs in Linux namespaces of their own, set up by bubblewrap; and why that may not work."""

import os
import stat
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.core.job import Job, JobResult, Preload
from fairtrial.sandbox import tools
from fairtrial.sandbox.blame import MachineWatch, no_space
from fairtrial.sandbox.containers import Containers
from fairtrial.sandbox.image_orders import lent_to
from fairtrial.sandbox.launching import LaunchingSandbox
from fairtrial.sandbox.scratch import scratch_root
from fairtrial.sandbox.translation import NOBODY, Places, order_for, result_of
from fairtrial.sandbox.view import mask, standard_view
from fairtrial.sandbox.warm import Workers, can_be_warm

APPARMOR = """\
AppArmor forbids it user namespaces, as on Ubuntu 24.04 and later. Allow them for bubblewrap:
  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' \\
    | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser -r /etc/apparmor.d/bwrap"""

CONTAINER = """\
This container does not allow user namespaces or a fresh /proc. With Docker, start it with:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\
    --security-opt systempaths=unconfined"""

SWITCHES = {"user/max_user_namespaces": 15000, "kernel/unprivileged_userns_clone": 1}


def not_linux() -> SandboxError:
    return SandboxError("The sandbox bubblewrap runs only on Linux.")


def not_installed() -> SandboxError:
    return SandboxError(
        "The sandbox bubblewrap is not installed. Install it with "
        "`sudo apt-get install bubblewrap` (or dnf, pacman, apk)."
    )


def refused(complaint: str, root: Path = Path("/")) -> SandboxError:
    if complaint == no_space():
        return SandboxError(complaint)
    return SandboxError(f"bubblewrap does not work here ({complaint}).\n{_fix(root)}")


def _fix(root: Path) -> str:
    if (root / ".dockerenv").exists() or (root / "run/.containerenv").exists():
        return CONTAINER
    if _setting(root, "kernel/apparmor_restrict_unprivileged_userns") == "1":
        return APPARMOR
    for name, value in SWITCHES.items():
        if _setting(root, name) == "0":
            setting = f"{name.replace('/', '.')}={value}"
            return f"User namespaces are off. Turn them on with `sudo sysctl -w {setting}`."
    return "It needs user namespaces. In a container, allow them and a fresh /proc."


def _setting(root: Path, name: str) -> str | None:
    try:
        return (root / "proc/sys" / name).read_text().strip()
    except OSError:
        return None


SCRATCH, BASE = "/.fairtrial/scratch", "/.fairtrial/base"
USUAL_PLACES = {"workspace": "/workspace", "home": "/home/sandbox", "aside": "/aside"}
ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--hostname", "localhost", "--as-pid-1", "--new-session", "--cap-drop", "ALL"),
    *("--proc", "/proc", "--dev", "/dev"),
)
# For the launcher's own use, inside its user namespace. The program gets none of them.
CAPABILITIES = tuple(
    word
    for capability in ("SYS_ADMIN", "DAC_OVERRIDE", "DAC_READ_SEARCH", "FOWNER", "CHOWN", "SETPCAP")
    for word in ("--cap-add", f"CAP_{capability}")
)
SEALS = ("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", "--")


class Bubblewrap(LaunchingSandbox):
    name = "bubblewrap"

    def __init__(self, hidden: Sequence[Path] = ()) -> None:
        if sys.platform != "linux":
            raise not_linux()
        program = tools.locate("bwrap")
        if program is None:
            raise not_installed()
        super().__init__()
        self._command = [str(program), *ISOLATION]
        if os.getuid() == 0 or not program.stat().st_mode & stat.S_ISUID:
            self._command += CAPABILITIES  # A set-uid bubblewrap grants them to root alone.
        self._inside = _inside()
        self._hidden = sorted({path.resolve() for path in (*hidden, scratch_root())})
        self._view = standard_view(self._hidden)
        self._usual_view = self._view.arguments()
        self._variables = tools.toolchain_variables()
        self._certificates = tools.certificate_variables()
        self._workers = Workers(self._worker_wrapper(), SCRATCH, self._inside)
        self._containers = Containers(self._container_wrapper)
        try:
            self.run(Job(["true"]))
        except SandboxError as error:
            raise refused(str(error)) from error

    def _run_once(self, job: Job) -> JobResult:
        if image := job.workspace.image:
            return self._containers.run(job, image)
        if job.preload and can_be_warm(job) and not job.hidden and not self.closed:
            order = order_for(job, self._places(Path(SCRATCH), None), self._variables)
            watch = MachineWatch()
            try:
                report = self._workers.run(order, job.preload)
            except OSError as error:
                raise SandboxError(f"the sandbox could not run a job: {error}") from error
            if report:
                return result_of(job, report, watch.fault(job, report))
        return super()._run_once(job)

    def why_cold(self) -> str | None:
        """Why no warm worker starts here, found by starting one. None if one does."""
        self.run(Job([sys.executable, "-c", ""], preload=Preload("")))
        return self._workers.refusal

    def close(self) -> None:
        super().close()
        self._workers.close()
        self._containers.close()

    def _container_wrapper(self, job: Job, own: list[str]) -> list[str]:
        """Only the launcher has this view. It shows the job what is lent, and nothing else."""
        # A later job in the same container may need the certificates.
        mounts, seals = self._view_for(replace(job, mounts=[*lent_to(job).values()], network=True))
        return [*self._command, *own, *mounts, *seals, *SEALS]

    def _worker_wrapper(self) -> list[str]:
        """A worker has no writable folder: it mounts each job's own over empty ones."""
        command = [*self._command, "--unshare-net"]
        if CAPABILITIES[0] in command:
            for capability in ("NET_ADMIN", "SYS_CHROOT", "SYS_PTRACE"):
                command += ["--cap-add", f"CAP_{capability}"]  # To make and enter namespaces.
        if os.getuid() == 0:
            command += ["--cap-add", "CAP_SETFCAP"]  # To be user 0 in a job's user namespace.
        for place in (SCRATCH, *self._inside.values()):
            command += ["--dir", place]
        mounts, seals = self._usual_view
        return [*command, *mounts, *seals, *SEALS]

    def _places(self, folder: Path, base: Path | None) -> Places:
        workspace, home, aside, tmp, _ = self._inside.values()
        return Places(SCRATCH, workspace, home, aside, tmp, BASE if base else None, confined=True)

    def _environment(self, job: Job) -> Mapping[str, str]:
        return self._variables | self._certificates if job.network else self._variables

    def _wrapper(self, job: Job, folder: Path, base: Path | None) -> list[str]:
        command = [*self._command, "--bind", str(folder), SCRATCH]
        if job.ordinary_user and os.getuid() == 0:
            command += ["--uid", NOBODY, "--gid", NOBODY]
        if not job.network:
            command.append("--unshare-net")
        for name, inside in self._inside.items():
            command += ["--bind", str(folder / name), inside]
        mounts, seals = self._view_for(job)
        command += [*mounts, *(self._base(base) if base else ()), *seals]
        return [*command, *SEALS]

    def _view_for(self, job: Job) -> tuple[list[str], list[str]]:
        extra = [*job.mounts, *(map(Path, self._certificates.values()) if job.network else ())]
        if not (extra or job.copies or job.hidden):
            return self._usual_view
        for mount in (*job.mounts, *job.copies):
            if any(Path(own).is_relative_to(mount.resolve()) for own in self._inside.values()):
                raise SandboxError(f"cannot mount {mount}, which would cover a job's own folder")
        view = self._view.showing(extra).hiding(tools.credentials_in(job.mounts))
        view = view.withholding(job.hidden)
        for path, source in job.copies.items():
            if (top := str(Path(*path.parts[:2]))) in self._inside.values() and top != "/tmp":
                raise SandboxError(f"cannot show {path} on a worker without {top}; make it there")
            view = view.with_copy(path, source)
        return view.arguments()

    def _base(self, base: Path) -> list[str]:
        arguments, masked = ["--ro-bind", str(base), BASE], list[Path]()
        for path in self._hidden:
            if base in path.parents and not any(map(path.is_relative_to, masked)):
                masked.append(path)
                inside = f"{BASE}/{path.relative_to(base)}"
                arguments += mask(str(path), inside)
                arguments += ["--remount-ro", inside] if path.is_dir() else []
        return arguments


def _inside() -> dict[str, str]:
    """Where a job's folders appear. A place that the machine itself uses is left free to mount."""
    own = {
        name: f"/.fairtrial/{name}" if os.path.lexists(place) else place
        for name, place in USUAL_PLACES.items()
    }
    return own | {"tmp": "/tmp", "shm": "/dev/shm"}
