"""Starting workspaces. One with a `setup` is built once and kept in the store."""

import re
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from fairtrial.core.attempt import Attempt
from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import Workspace, decode, in_git, matches
from fairtrial.core.job import Job, Limits
from fairtrial.core.keys import key_of
from fairtrial.core.masking import Masker
from fairtrial.core.protocols import Check, Sandbox
from fairtrial.core.task import Checkout, Start, Task
from fairtrial.core.threads import KeyedLock
from fairtrial.languages import project_kinds
from fairtrial.sandbox.git import GitFailed
from fairtrial.sandbox.registries import blank_out, lent_secrets, with_registries, without_passwords
from fairtrial.workspaces.clones import Clones, ignored
from fairtrial.workspaces.futures import installed_copies, local_clone
from fairtrial.workspaces.in_setup.own_copies import own_packages
from fairtrial.workspaces.repos import (
    RepoSandbox,
    Seed,
    add_to_kit,
    gains_from_a_seed,
    installs_python,
    kit_job,
    seeded,
    setup_job,
    unvendoring_job,
    with_kit,
)
from fairtrial.workspaces.seeds import Seeds
from fairtrial.workspaces.sharing import share_built

_SETUP_LIMITS = Limits(seconds=1800, memory=None, disk=None, processes=4096, fair_clock=False)


class SetupFailed(FairtrialError):
    def __init__(self, detail: str, output: str = "") -> None:
        super().__init__(detail)
        self.output = output


class Builder:
    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        self._folder = folder
        self.store_folder = folder.parent
        self._sandbox = sandbox
        self._clones = Clones(folder.parent / "repos")
        self._seeds = Seeds()
        self._own = cache(own_packages)
        self._installed = cache(installed_copies)
        self._clone = cache(local_clone)
        self._lock = KeyedLock()
        self._failures: dict[str, SetupFailed] = {}
        self._lent = lent_secrets()
        self.used: set[str] = set()
        """The keys of the folders that were asked for. Seeds and kits only serve to build those."""

    def prepare(self, start: Start) -> Workspace:
        """Raises SetupFailed. A failure is remembered for this run only."""
        if start.later:
            return self.prepare(replace(start, later=None)).with_changes(start.later)
        if start.repo:
            return self._in_repo(start, start.repo)
        if start.setup is None:
            return Workspace(start.files)
        job = Job(["/bin/sh", "-c", start.setup], Workspace(start.files))
        return Workspace(base=self.build(key_of(start), job, "setup"))

    def without_output(self, task: Task, attempt: Attempt) -> Attempt:
        """In a repo, what git ignores is build output: only its names stay, unless a check asks."""
        start = task.input.start
        if start.repo is None or any(check.watches_changes for check in task.checks):
            return attempt
        traces = attempt.traces
        paths = [p for p in {**attempt.changes, **traces.layer} if not in_git(p)]
        paths = [path for path in paths if path not in start.files]
        output = ignored(self._checkout(start.repo), paths)
        output -= {path for check in task.checks for path in named_by(check, output)}
        traces = replace(
            traces,
            layer={path: file for path, file in traces.layer.items() if path not in output},
            deeds={path: how for path, how in traces.deeds.items() if path not in output},
            ignored=tuple(p for p in [*attempt.changes, *traces.deeds] if p in output),
        )
        changes = {path: file for path, file in attempt.changes.items() if path not in output}
        return replace(attempt, changes=changes, traces=traces)

    def _in_repo(self, start: Start, repo: Checkout, *, as_seed: bool = False) -> Workspace:
        base = tree = self._checkout(repo)

        def step(job: Job, name: str, *, network: bool = True, shared: bool = True) -> Path:
            key = key_of(base.name, job.workspace.layer, job.argv, self._sandbox.name)
            seed = partial(self._seed, repo, tree) if shared and base == tree else None
            kit = partial(self._kit, repo) if base == tree else None
            build = partial(self.build, family=key_of(repo.id), only_lends=as_seed)
            return build(key, job, name, network=network, seed=seed, kit=kit)

        if repo.setup:
            job = setup_job(repo.setup, Workspace(base=base), repo.language)
            shared = gains_from_a_seed(repo.setup, repo.language)
            base = step(job, "the repo's setup", shared=shared)
        if start.setup:
            job = setup_job(start.setup, Workspace(start.files, base), repo.language)
            base = step(job, "setup", shared=False)
        # The tests are built once. Each job gets a copy, so no answer's build reaches another.
        for usual in filter(None, (kind.repo_tests for kind in project_kinds())):
            if usual.warm and any((base / mark).is_file() for mark in usual.manifests):
                job = setup_job(f"{usual.warm}\n:", Workspace(base=base), None)
                job = replace(job, env={**job.env, **usual.offline})
                with suppress(SetupFailed):  # The tests then build from cold.
                    base = step(job, "building", network=False)
        # Last, and never in a seed, as pip may not work afterwards.
        if repo.ref and (last := unvendoring_job(base, self._python_names(tree))):
            base = step(last, "removing later releases", network=False, shared=False)
        return Workspace({} if start.setup else start.files, base)

    def _python_names(self, tree: Path) -> list[str]:
        return [package.name for package in self._own(tree) if package.registry == "pypi"]

    def sandbox_in(self, repo: Checkout) -> Sandbox:
        """Its jobs find what the repo's setup installed, and nothing of the repo's future."""
        return RepoSandbox(
            self._sandbox,
            lambda: self._installed(tuple(self._own(self._checkout(repo)))),
            lambda: self._clone(repo.url, self._checkout(repo)) if repo.ref else (),
        )

    def _seed(self, repo: Checkout, tree: Path) -> Seed | None:
        """The environment of the earlier commit that this one shares, if that can be set up."""
        if commit := self._seeds.commit_for(repo, tree):
            with suppress(SetupFailed):
                earlier = replace(repo, ref=None, commit=commit)
                if folder := self._in_repo(Start(), earlier, as_seed=True).base:
                    return Seed(folder, self._python_names(tree))
        return None

    def _kit(self, repo: Checkout) -> Path | None:
        """What the Python setups of all of a repo's commits share. No arm sees it."""
        if not (repo.setup and installs_python(repo.setup, repo.language)):
            return None
        key = key_of("kit", repo.id, sys.executable, sys.version, self._sandbox.name)
        return self.build(
            key, kit_job(), "making a Python environment", network=False, only_lends=True
        )

    def _checkout(self, repo: Checkout) -> Path:
        try:
            return self._clones.checkout(repo)
        except GitFailed as error:
            raise SetupFailed(f"clone failed: {error}") from error

    def build(
        self,
        key: str,
        job: Job,
        name: str,
        *,
        family: str | None = None,
        network: bool = True,
        seed: Callable[[], Seed | None] | None = None,
        kit: Callable[[], Path | None] | None = None,
        only_lends: bool = False,
    ) -> Path:
        """The folder that the job leaves, run with a network unless it is already kept.

        The folders of one `family` keep each file that they have in common once. A job that
        fails on its `seed` is run again without one.
        """
        built, cleaned = self._folder / key, self._folder / f"{key}.cleaned"
        if not only_lends:
            self.used.add(key)
        with self._lock(key):
            if key not in self._failures and not built.is_dir():
                self._folder.mkdir(exist_ok=True)
                cleaned.unlink(missing_ok=True)
                job = replace(job, network=network, limits=_SETUP_LIMITS, keep_at=built)
                job = with_registries(job) if network else job
                lender, tools = seed() if seed else None, kit() if kit else None
                job = with_kit(job, tools) if tools else job
                result = self._sandbox.run(seeded(job, lender) if lender else job)
                if lender and not result.ok and not result.exceeded:
                    result = self._sandbox.run(job)
                if not result.ok:
                    output = without_passwords(decode(result.stdout + result.stderr))
                    output = Masker(self._lent).shown(output)
                    detail = f"{name} {result.ending}: {telling_line(output)}".removesuffix(": ")
                    self._failures[key] = SetupFailed(detail, output)
                elif family and job.workspace.base:
                    if self._lent:  # first, as it would write through the links
                        blank_out(built, self._lent)
                        cleaned.touch()
                    if tools:
                        add_to_kit(built, tools)
                    sources = (job.workspace.base, lender.folder if lender else None, tools)
                    share_built(built, [*filter(None, sources)], self._folder / f"{family}.family")
            # Also one that an earlier release built, or that a killed run left.
            if self._lent and built.is_dir() and not cleaned.exists():
                blank_out(built, self._lent)
                cleaned.touch()
        if key in self._failures:
            raise self._failures[key]
        return built


def named_by(check: Check, paths: Collection[str]) -> list[str]:
    """Those that the check names: in full, by their last name, by a glob or by their folder."""
    if not paths:
        return []
    written = re.findall(r"[\w.*@+/-]*\w[\w*/]*", check.harness().script)
    words = {word.removeprefix("./").rstrip("/") for word in written}
    globs = [word if "/" in word else f"**/{word}" for word in words if "*." in word]

    def is_named(path: str) -> bool:
        names = path.rstrip("/").split("/")
        if "/".join(names) in words or path == check.file:
            return True
        if {"node_modules", ".venv", "venv"}.intersection(names[:-1]):
            return False  # Their files bear every name.
        folders = ("/".join(names[:depth]) for depth in range(1, len(names)))
        return names[-1] in words or not words.isdisjoint(folders) or matches(path, globs)

    return list(filter(is_named, paths))


def telling_line(output: str) -> str:
    """The line that names the cause: Mix and npm put it first, and most programs last."""
    first = re.search(r"^(?:\*\* \(|npm (?:error|ERR!) (?!code|syscall|errno)).*", output, re.M)
    return (first[0] if first else output.strip().rpartition("\n")[2])[:200]
