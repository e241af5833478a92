"""An agent program as this machine has it."""

import json
import posixpath
import re
import shlex
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

from fairtrial.arms.agents.adapter import Program
from fairtrial.arms.watch import fingerprint
from fairtrial.core.files import File, decode
from fairtrial.core.job import HOME, Job, Limits
from fairtrial.sandbox.lending import host_certificates, lend, on_loan
from fairtrial.sandbox.tools import mounts_for
from fairtrial.sandbox.unconfined import Unconfined

_VERSION = re.compile(r"\d+\.\d+[\w.+-]*")


class Installed:
    def __init__(self, program: Program, search_path: str | None = None) -> None:
        self._program, self._search_path = program, search_path
        found = shutil.which(program.name, path=search_path)
        self.path = Path(found).absolute() if found else None
        self.mounts = mounts_for(self.path) if self.path else []
        beside = [self.path.resolve().with_name(name) for name in program.beside if self.path]
        self.mounts += filter(Path.exists, beside)
        needs = {program.name: program.install, "git": "apt-get install git", **program.helpers}
        self.obstacles = [
            f"the program '{name}' is not on PATH; install it: {install}"
            for name, install in needs.items()
            if not shutil.which(name, path=search_path)
        ]

    def lent_to_image(self, job: Job, visible: Callable[[Path], Iterable[Path]]) -> Job:
        """The job, whose first argument is this program, with all that it needs of this machine."""
        program, real = self._program, Path(job.argv[0]).resolve()
        loan = lend(real, self._search_path, visible)
        lent = {**loan.lent, **on_loan(map(real.with_name, program.beside)), **host_certificates()}
        home = dict(job.home)
        for name in program.helpers if program.helpers_folder else ():
            if found := shutil.which(name, path=self._search_path):
                helper = lend(Path(found), self._search_path, visible)
                lent |= helper.lent
                script = f'#!/bin/sh\nexec {shlex.join(helper.argv)} "$@"\n'
                home[f"{program.helpers_folder}/{name}"] = File.runnable(script.encode())
        return replace(
            job,
            argv=[*loan.argv, *job.argv[1:]],
            home=home,
            lent=dict(sorted(lent.items())),
            untracked=[posixpath.join(HOME, path) for path in program.state],
        )

    @cached_property
    def version(self) -> str | None:
        """An npm package's manifest is read in place of asking, which can take seconds."""
        if self.path is None:
            return None
        return _package_version(self.path) or _stated_version(
            self.path, tuple(self._program.version_args), _stamp(self.path)
        )

    @cached_property
    def identity(self) -> object:
        """A program built from source may change and keep its version, so its bytes count too."""
        if self.path is None or _package_version(self.path):
            return self.version
        return [self.version, _fingerprint(self.path, _stamp(self.path))]

    def default_model(self) -> str | None:
        """The model that the program itself would use, or else the one that it usually does."""
        query = self._program.model_query
        if self.path and query:
            argv, limits = [str(self.path), *query.args], Limits(memory=None)
            job = Job(argv, stdin=query.stdin.encode(), env=query.env, limits=limits)
            with suppress(LookupError, TypeError, ValueError, AttributeError):
                if model := query.read(decode(Unconfined().run(job).stdout)):
                    return model
        return self._program.usual_model


def _stamp(path: Path) -> tuple[int, ...]:
    """A repo opens an arm for each skill, and their program is asked once while it is the same."""
    found = path.stat()
    return found.st_ino, found.st_size, found.st_ctime_ns


@lru_cache
def _fingerprint(path: Path, stamp: object) -> object:
    return fingerprint(path)


@lru_cache
def _stated_version(path: Path, arguments: tuple[str, ...], stamp: object) -> str | None:
    if not arguments:
        return None
    job = Job([str(path), *arguments], limits=Limits(memory=None))
    result = Unconfined().run(job)  # a key is made before any sandbox is chosen
    stated = _VERSION.search(decode(result.stdout)) if result.ok else None
    return stated[0] if stated else None


def _package_version(path: Path) -> str | None:
    for folder in path.resolve().parents:
        if "node_modules" not in folder.parent.parts:
            break
        try:
            return str(json.loads((folder / "package.json").read_bytes())["version"])
        except (OSError, ValueError, LookupError, TypeError):
            continue
    return None
