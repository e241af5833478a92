"""`mint commits`: from a repo's history to a suite of proven tasks."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairtrial.checks.repo_runs import paths_in
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.files import decode
from fairtrial.core.protocols import Sandbox
from fairtrial.core.task import Task
from fairtrial.core.threads import for_each
from fairtrial.engine.asking import ArmAsker, DispatchContext
from fairtrial.grading.grader import Grader
from fairtrial.languages.recipes import Recipe, recipe_of
from fairtrial.languages.runners import RepoFiles
from fairtrial.minting.commits.folder import INSTRUCTIONS, SET_APART, SUITE, TASKS, Folder, as_yaml
from fairtrial.minting.commits.history import History, Source
from fairtrial.minting.commits.messages import message_of
from fairtrial.minting.commits.model import Cause, CommitMintOptions, Dropped, Mined, MintedCommits
from fairtrial.minting.commits.prompts import prompt_for
from fairtrial.minting.commits.proving import confirm, required_tests
from fairtrial.minting.commits.splitting import Split, split
from fairtrial.minting.commits.trial import Today, arms_of, check_agent, trial_of
from fairtrial.sandbox import capacity
from fairtrial.store import Store
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.drafts import Registries
from fairtrial.suite.loader import MATRIX_MAX_CELLS, Suite, load_suite, read_suite
from fairtrial.suite.repos import with_test_files
from fairtrial.suite.starter import repeats_for
from fairtrial.workspaces.clones import Clones
from fairtrial.workspaces.workspaces import Workspaces

Progress = Callable[[Mined, int], None]
"""Told of each commit that was tried, and of how many tasks are kept so far."""

_MOST_UNRUNNABLE, _MOST_DROPPED = 10, 50
"""So many candidates in a row end the walk. Older commits are seldom easier to run."""
_UNRUNNABLE = (Cause.NO_COMMAND, Cause.SETUP_FAILED, Cause.CANNOT_RUN, Cause.NO_RESULTS)
_NO_MESSAGE = "(The commit has no message.)"
_HEADS = {
    SUITE: "# Yours to edit: `fairtrial mint commits` leaves an edited file as it is.\n",
    TASKS: "# Proven: some test fails before each commit and passes after it.\n",
    SET_APART: (
        "# Proven, but the hidden tests need what `vars.unguessable` lists. No suite runs\n"
        "# these. Add that to a task's prompt, and move the task to tasks.yaml.\n"
    ),
}


def settings_for(path: Path, store: Path, known: Registries, options: CommitMintOptions) -> Suite:
    """A suite at `path` with no task, but with the writer, its prices and its limits."""
    if options.count < 1:
        raise InputError(Problem("--count must be at least 1"))
    if options.base_url and not options.writer:
        raise InputError(Problem("--base-url needs --writer MODEL"))
    if options.test is not None and not options.test.strip():
        raise InputError(Problem("--test is empty; give the command that runs the tests"))
    check_agent(options.agent)
    role = {"model": options.writer, "base_url": options.base_url}
    roles = Spot({"writer": role} if options.writer else {}, "the options", 1)
    given = read_suite(roles, path, store, known, Problems(), before_mint=True)
    if options.suite:
        own = load_suite(options.suite.absolute(), store, known, before_mint=True)
        if not (given.writer or own.writer):
            raise InputError(Problem("it has no `writer`", str(options.suite)))
    elif path.exists() and "writer" in decode(path.read_bytes()):
        own = load_suite(path, store, known, before_mint=True)
    else:
        return given
    return replace(given, writer=given.writer or own.writer, prices=own.prices, limits=own.limits)


class CommitMint:
    def __init__(
        self,
        source: Source,
        folder: Folder,
        settings: Suite,
        known: Registries,
        store: Store,
        sandbox: Sandbox,
        options: CommitMintOptions,
    ) -> None:
        self._source, self._folder, self._settings = source, folder, settings
        self._known, self._store, self._options = known, store, options
        self._history = History(source, Clones(store.folder / "repos"))
        self._since = self._history.resolve(options.since) if options.since else None
        self._workspaces = Workspaces(store.folder, sandbox)
        self._grader = Grader(store, self._workspaces)
        self._means = DispatchContext.of(settings, store, sandbox)
        self._writer = ArmAsker("writer", settings.writer, self._means) if settings.writer else None
        self._jobs = options.jobs or capacity(sandbox)
        self._result = MintedCommits(source.name, options.count)
        self._mined: dict[int, Mined] = {}
        self._in_flight = self._kept = 0
        self._changed = threading.Condition()
        self._usual = self._usual_recipe()

    def run(self, progress: Progress | None = None) -> MintedCommits:
        result, writer = self._result, self._settings.writer
        if writer and (obstacles := writer.obstacles()):
            raise InputError(Problem(f"the writer cannot be asked: {'; '.join(obstacles)}"))

        def work(item: tuple[int, Split]) -> None:
            number, candidate = item
            mined = self._tried(candidate)
            with self._changed:
                self._mined[number] = mined
                self._in_flight -= 1
                self._kept += mined.is_kept
                if progress:
                    progress(mined, self._kept)
                self._changed.notify()

        for_each(self._candidates(), work, self._jobs, self._workspaces.sandbox.close)
        result.commits = [self._mined[number] for number in sorted(self._mined)]
        if self._kept < result.count and self._history.is_shallow:
            result.warnings.append("the clone is shallow; `git fetch --unshallow` gets its past")
        if (result.kept or result.set_apart) and not result.stopped:
            self._write()
        result.warnings = list(dict.fromkeys(result.warnings))
        return result

    # Choosing

    def _candidates(self) -> Iterator[tuple[int, Split]]:
        """None is begun that might not be needed, so the tasks do not depend on `jobs`."""
        reverted = self._history.reverted()
        for number, commit in enumerate(self._history.commits(self._since)):
            if not self._wants_more():
                return
            try:
                candidate = split(commit, self._history, reverted)
            except Dropped as drop:
                with self._changed:
                    self._mined[number] = Mined(commit.id, commit.subject, drop.cause, drop.detail)
                continue
            with self._changed:
                self._in_flight += 1
            yield number, candidate

    def _wants_more(self) -> bool:
        result = self._result
        if self._options.stopper:
            self._options.stopper.check()
        with self._changed:
            self._changed.wait_for(
                lambda: not self._in_flight or self._kept + self._in_flight < result.count
            )
            result.gave_up = _why_hopeless([m for m in self._mined.values() if m.tried])
            return self._kept < result.count and not (result.gave_up or result.stopped)

    # Proving

    def _tried(self, candidate: Split) -> Mined:
        commit = candidate.commit
        mined = Mined(commit.id, commit.subject, tried=True)
        recipe = self._recipe(commit.parents[0], sorted(paths_in(candidate.test_patch)))
        try:
            if recipe is None:
                raise Dropped(Cause.NO_COMMAND, "its files name no project that is known")
            if lacking := recipe.lacking():
                raise Dropped(Cause.SETUP_FAILED, lacking)
            return self._proven(mined, self._entry(candidate, recipe))
        except Dropped as drop:
            outdated = recipe.outdated() if recipe and drop.cause in _UNRUNNABLE else None
            detail = self._store.masker.shown(outdated or drop.detail)
            return replace(mined, dropped=drop.cause, detail=detail)

    def _proven(self, mined: Mined, entry: dict[str, Any]) -> Mined:
        self._history.pin(entry["base_commit"])
        required = required_tests(self._task(entry), self._grader, self._store)
        lists = {"fail_to_pass": required.fail_to_pass, "pass_to_pass": required.pass_to_pass}
        entry |= {key: list(names) for key, names in lists.items() if names is not None}
        task = self._task(entry)
        start = self._workspaces.start(task.input.start)
        prompt = prompt_for(
            task, RepoFiles(self._workspaces.sandbox_for(task), start), self._writer
        )
        if prompt.note:
            self._result.warnings.append(f"{entry['id']}: {prompt.note}")
            self._result.stopped = self._result.stopped or self._means.budget.bars_questions()
        unfair = [str(need) for need in prompt.missing]
        unfair += ["a request, as the commit has no message"] * (prompt.text == _NO_MESSAGE)
        entry |= {"prompt": prompt.text, "tags": {"prompt": prompt.source}}
        confirm(self._task(entry), self._grader, self._store)
        return replace(mined, task=entry, unfair=unfair, flaky=required.flaky, runs=required.runs)

    def _entry(self, candidate: Split, recipe: Recipe) -> dict[str, Any]:
        commit = candidate.commit
        return {
            "id": f"commit-{commit.id[:10]}",
            "prompt": message_of(self._history.mirror, commit.id) or _NO_MESSAGE,
            "tags": {},
            "base_commit": commit.parents[0],
            "repo_setup": recipe.setup,
            "validation_cmd": with_test_files(recipe.test, candidate.test_patch),
            "test_patch": candidate.test_patch,
            "good": {"patch": candidate.good_patch},
        }

    def _task(self, entry: Mapping[str, Any]) -> Task:
        """Through the loader, so that what is proven is what the suite will run."""
        values = {"repos": [self._repo()], "tasks": [dict(entry)], "arms": {}}
        where = self._settings.path, self._settings.store
        root = Spot(values, str(entry["id"]), 1)
        try:
            tasks = read_suite(root, *where, self._known, Problems(), arms=False).tasks
        except InputError as error:
            raise Dropped(Cause.MISGRADED, error.problems[0].cause) from None
        return self._workspaces.pinned(tasks, fresh=False)[0]

    def _recipe(self, commit: str, touched: Sequence[str] = ()) -> Recipe | None:
        tree, options = self._history.tree(commit), self._options

        def read(path: str) -> bytes | None:
            file = self._history.file(tree.get(path))
            return file.data if file else None

        recipe = recipe_of(tree, read, touched)
        if recipe is None:
            return Recipe("", options.setup or "", options.test) if options.test else None
        if options.setup is not None:  # It may bring the toolchain itself.
            recipe = replace(recipe, setup=options.setup, needs=())
        return replace(recipe, test=options.test or recipe.test)

    def _usual_recipe(self) -> Recipe | None:
        recipe = self._recipe(self._history.head)
        if recipe and (lacking := recipe.lacking()) and self._options.test is None:
            self._result.warnings.append(lacking)
        return recipe

    def _repo(self) -> dict[str, str]:
        """A suite inside its repo moves with it. One outside may be moved alone."""
        url, top, home = self._source.url, self._source.folder, self._settings.path.parent
        if top and home.is_relative_to(top):
            url = os.path.relpath(top, home)
        language = self._usual and self._usual.language
        return {"id": self._source.name, "url": url} | ({"language": language} if language else {})

    # Writing

    def _write(self) -> None:
        result, folder = self._result, self._folder
        self._write_suite()
        kept = [_laid_out(each.task) for each in result.kept]
        apart = [_laid_out(m.task, {"vars": {"unguessable": m.unfair}}) for m in result.set_apart]
        if kept:  # or those of an earlier time would go
            folder.write_tasks(TASKS, kept, _HEADS[TASKS])
        result.set_apart_file = folder.write_tasks(SET_APART, apart, _HEADS[SET_APART])
        result.suite = self._settings.path
        for name in [*folder.left, *folder.edited_task_files()]:
            result.warnings.append(f"{name} was edited, so it is left as it is")

    def _write_suite(self) -> None:
        result, options, folder = self._result, self._options, self._folder
        tasks = [each.task for each in (*result.kept, *result.set_apart)]
        top = self._source.folder
        apart = [f"{os.path.relpath(folder.path / INSTRUCTIONS, top)}/"] if top else []
        today = Today(self._source, self._history, apart)
        test = (self._usual and self._usual.test) or tasks[0]["validation_cmd"]
        trial = trial_of(today, with_test_files(test, "").strip(), options.agent, options.model)
        old = {path for task in tasks for path in self._history.tree(task["base_commit"])}
        for path, data in trial.files.items():
            folder.write(f"{INSTRUCTIONS}/{path}", data)
        repeats = min(repeats_for(len(result.kept) or 1), 5)
        suite = {
            "name": self._source.name,
            "repeats": repeats,
            "timeout": "20m",
            "limits": {"max_cells": max(MATRIX_MAX_CELLS, 2 * repeats * len(tasks))},
            "repos": [self._repo()],
            "arms": arms_of(trial, old, INSTRUCTIONS),
            "tasks": [f"{TASKS}*.yaml"],
        }
        if folder.write(SUITE, (_HEADS[SUITE] + as_yaml(suite)).encode()):
            result.trial = str(trial)
            result.warnings += trial.warnings


def _laid_out(task: Mapping[str, Any], extra: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """What a person reads comes before the patches."""
    last = ("pass_to_pass", "test_patch", "good")
    first = {"id": task["id"], "prompt": task["prompt"], **(extra or {})}
    first |= {key: value for key, value in task.items() if key not in last}
    return first | {key: task[key] for key in last if key in task}


def _why_hopeless(tried: Sequence[Mined]) -> str | None:
    if len(last := tried[-_MOST_UNRUNNABLE:]) == _MOST_UNRUNNABLE and all(
        each.dropped in _UNRUNNABLE for each in last
    ):
        return f"the tests of {_MOST_UNRUNNABLE} commits in a row could not be run"
    if len(last := tried[-_MOST_DROPPED:]) == _MOST_DROPPED and all(e.dropped for e in last):
        return f"{_MOST_DROPPED} commits in a row were tried in vain"
    return None
