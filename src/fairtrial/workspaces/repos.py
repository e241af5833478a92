"""Jobs in a repo: its setup, and the surroundings that every later job gets from that."""

import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from fairtrial.core.files import File, Workspace
from fairtrial.core.job import ASIDE, WORKSPACE, Job, JobResult
from fairtrial.core.protocols import Sandbox
from fairtrial.languages import language_named

_INSTALLS_PYTHON = re.compile(r"(?<![\w/-])pip3?\b|setup\.py")
_MAY_INSTALL = re.compile(r"\bmake\b|\.sh\b|\./")
_BUILD_TOOLS = (
    "import os, sys; env = os.environ.get; '--prefix' in sys.orig_argv and env('FAIRTRIAL_SETUP')"
    " and __import__('runpy').run_path(env('FAIRTRIAL_SETUP') + '/build_tools.py')['reuse']"
    "(env('FAIRTRIAL_SETUP_IN'), env('FAIRTRIAL_SEED'))\n"
)


def setup_job(line: str, workspace: Workspace, language: str | None) -> Job:
    """A bare `pip install` goes to an environment of the repo's own, never to the user's."""
    known = language_named(language) if language else None
    uses_pip = known is not None and known.projects.installs_with_pip
    private = _INSTALLS_PYTHON.search(line) or (uses_pip and _MAY_INSTALL.search(line))
    python = [sys.executable if private else "", sysconfig.get_path("purelib")]
    setup = ["/bin/sh", "-c", _script("repo_setup.sh"), "sh", line, *python, ASIDE]
    aside = {name: File.of(_script(f"in_setup/{name}")) for name in ("seed.py", "build_tools.py")}
    return Job(
        ["/bin/sh", "-c", _script("repo_enter.sh"), "setup", *setup],
        workspace,
        env={"FAIRTRIAL_SETUP": ASIDE, "FAIRTRIAL_SETUP_IN": WORKSPACE},
        aside={**aside, "build_tools.pth": File.of(_BUILD_TOOLS)},
    )


def seeded(job: Job, seed: Path, own: Sequence[str]) -> Job:
    """The same setup, which finds the third-party part of `seed` in place."""
    seed = seed.resolve()
    program = f'{shlex.quote(sys.executable)} -I -S "$FAIRTRIAL_SETUP/seed.py"'
    script = (
        f'{program} lay "$FAIRTRIAL_SEED" {shlex.join(own)} && "$@" &&'
        f' {program} check "$FAIRTRIAL_SEED"'
    )
    return replace(
        job,
        argv=["/bin/sh", "-c", script, "sh", *job.argv],
        env={**job.env, "FAIRTRIAL_SEED": str(seed)},
        mounts=[*job.mounts, seed],
    )


@dataclass(frozen=True, slots=True)
class RepoSandbox:
    """A sandbox whose jobs find what the repo's setup installed."""

    inner: Sandbox

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def closed(self) -> bool:
        return self.inner.closed

    def run(self, job: Job) -> JobResult:
        if job.workspace.base and not job.preload:
            job = replace(job, argv=["/bin/sh", "-c", _script("repo_enter.sh"), "sh", *job.argv])
        return self.inner.run(job)

    def read(self, workspace: Workspace, path: str) -> File | None:
        return self.inner.read(workspace, path)

    def paths(self, workspace: Workspace) -> Sequence[str]:
        return [path for path in self.inner.paths(workspace) if not path.startswith(".git/")]

    def close(self) -> None:
        self.inner.close()


def _script(name: str) -> str:
    return files("fairtrial.workspaces").joinpath(name).read_text("utf-8")
