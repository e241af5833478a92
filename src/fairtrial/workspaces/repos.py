"""Jobs in a repo: its setup, and the surroundings that every later job gets from that."""

import re
import shlex
import sys
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from fairtrial.core.files import File, Workspace
from fairtrial.core.job import ASIDE, WORKSPACE, Job, JobResult
from fairtrial.languages import language_named
from fairtrial.sandbox.launcher.folders import remove
from fairtrial.sandbox.wrapping import WrappingSandbox
from fairtrial.workspaces.in_setup.build_tools import KEPT
from fairtrial.workspaces.in_setup.own_copies import vendored

_INSTALLS_PYTHON = re.compile(r"(?<![\w/-])pip3?\b|setup\.py")
_MAY_INSTALL = re.compile(r"\bmake\b|\.sh\b|\./")
_FILLS_A_CACHE = re.compile(r"\b(go|cargo|p?npm|mix|gradlew?)\b")
_HAS_ANOTHER_PLACE = re.compile(r"--store-dir|\b(yarn|uv|poetry)\b|-m venv|virtualenv")
_IN_SETUP = ("seed.py", "build_tools.py", "own_copies.py")
_BUILD_TOOLS = (
    "import os, sys; env = os.environ.get; '--prefix' in sys.orig_argv and env('FAIRTRIAL_KIT')"
    " and __import__('runpy').run_path(env('FAIRTRIAL_SETUP') + '/build_tools.py')['reuse']"
    "(env('FAIRTRIAL_SETUP_IN'), env('FAIRTRIAL_KIT'))\n"
)


def setup_job(line: str, workspace: Workspace, language: str | None) -> Job:
    """A bare `pip install` goes to an environment of the repo's own, never to the user's."""
    private = installs_python(line, language)
    python = [sys.executable if private else "", sysconfig.get_path("purelib")]
    setup = ["/bin/sh", "-c", _script("repo_setup.sh"), "sh", line, *python]
    setup += [ASIDE, sys.executable]
    aside = {name: File.of(_script(f"in_setup/{name}")) for name in _IN_SETUP}
    return Job(
        ["/bin/sh", "-c", _script("repo_enter.sh"), "setup", *setup],
        workspace,
        env={"FAIRTRIAL_SETUP": ASIDE, "FAIRTRIAL_SETUP_IN": WORKSPACE},
        aside={**aside, "build_tools.pth": File.of(_BUILD_TOOLS)},
    )


def kit_job() -> Job:
    """Begins a repo's kit: an empty Python environment, which takes seconds to make and little
    time to copy. The build backends that its setups fetch are added to it."""
    return Job(["/bin/sh", "-c", '"$0" -m venv "$PWD/.git/fairtrial/venv"', sys.executable])


def with_kit(job: Job, kit: Path) -> Job:
    kit = kit.resolve()
    return replace(job, env={**job.env, "FAIRTRIAL_KIT": str(kit)}, mounts=[*job.mounts, kit])


def add_to_kit(built: Path, kit: Path) -> None:
    """Build backends leave the workspace, since they may hold a later release of the repo."""
    made = built / KEPT
    if made.is_dir() and made.resolve() == built.resolve() / KEPT:
        (kit / KEPT).mkdir(exist_ok=True)
        for folder in made.iterdir():
            with suppress(OSError):  # Another setup has just added the same.
                folder.rename(kit / KEPT / folder.name)
        remove(str(made))


def installs_python(line: str, language: str | None) -> bool:
    known = language_named(language) if language else None
    uses_pip = known is not None and known.projects.installs_with_pip
    return bool(_INSTALLS_PYTHON.search(line) or (uses_pip and _MAY_INSTALL.search(line)))


def gains_from_a_seed(line: str, language: str | None) -> bool:
    """A seed costs a setup of its own, which is lost if nothing can be taken from it."""
    if _HAS_ANOTHER_PLACE.search(line):
        return False
    return installs_python(line, language) or bool(_FILLS_A_CACHE.search(line))


def unvendoring_job(base: Path, own: Sequence[str]) -> Job | None:
    """For the copies of the repo's packages that pip or another tool carries within it."""
    venvs = (".git/fairtrial/venv", ".venv", "venv")
    folders = (each for venv in venvs for each in base.glob(f"{venv}/lib/python*/site-packages"))
    holding = [each for each in sorted(folders) if any(vendored(name, each) for name in own)]
    if not holding:
        return None
    program = [sys.executable, "-I", "-S", f"{ASIDE}/own_copies.py"]
    return Job(
        [*program, *(str(each.relative_to(base)) for each in holding)],
        Workspace(base=base),
        aside={"own_copies.py": File.of(_script("in_setup/own_copies.py"))},
    )


@dataclass(frozen=True, slots=True)
class Seed:
    folder: Path
    """An earlier commit after its setup."""
    own: Sequence[str]
    """The Python packages that are the repo's own, and so are not taken from there."""


def seeded(job: Job, seed: Seed) -> Job:
    """The same setup, which finds the third-party part of `seed` in place."""
    folder = seed.folder.resolve()
    program = f'{shlex.quote(sys.executable)} -I -S "$FAIRTRIAL_SETUP/seed.py"'
    script = (
        f'{program} lay "$FAIRTRIAL_SEED" {shlex.join(seed.own)} && "$@" &&'
        f' {program} check "$FAIRTRIAL_SEED"'
    )
    return replace(
        job,
        argv=["/bin/sh", "-c", script, "sh", *job.argv],
        env={**job.env, "FAIRTRIAL_SEED": str(folder)},
        mounts=[*job.mounts, folder],
    )


@dataclass(frozen=True, slots=True)
class RepoSandbox(WrappingSandbox):
    """A sandbox whose jobs find what the repo's setup installed."""

    installed: Callable[[], Sequence[Path]] = tuple
    """This machine's copies of the repo's packages."""
    clone: Callable[[], Sequence[Path]] = tuple

    def run(self, job: Job) -> JobResult:
        if job.workspace.base and not job.preload:
            job = replace(job, argv=["/bin/sh", "-c", _script("repo_enter.sh"), "sh", *job.argv])
        if job.workspace.base:
            copies = (path for path in self.installed() if not _runs_on(job, path))
            # An arm's own program may be one of the clone's files.
            clone = (path for path in self.clone() if not (path in job.mounts and path.is_file()))
            job = replace(job, hidden=[*job.hidden, *copies, *clone])
        return self.inner.run(job)

    def paths(self, workspace: Workspace) -> Sequence[str]:
        return [path for path in self.inner.paths(workspace) if not path.startswith(".git/")]


def _runs_on(job: Job, copy: Path) -> bool:
    """Whether it is in the private installation of the job's program, which may need it."""
    ours = (Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))
    private = (m for m in job.mounts if m.name == "node_modules" or (m / "pyvenv.cfg").exists())
    is_within = any(copy.is_relative_to(mount.resolve()) for mount in private)
    return is_within and not any(map(copy.is_relative_to, ours))


def _script(name: str) -> str:
    return files("fairtrial.workspaces").joinpath(name).read_text("utf-8")
