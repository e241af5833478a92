"""A task between its settings and its final form, which needs the whole suite to be known."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.files import File, Files
from fairtrial.core.protocols import Check, Language
from fairtrial.core.registry import Registry
from fairtrial.core.task import Container, Example, Start, Task, TaskInput
from fairtrial.core.transcript import Event, Transcript
from fairtrial.core.triggers import Trigger
from fairtrial.suite.containers import script_of
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.images import source_of
from fairtrial.suite.importers import TableRow, Unchecked
from fairtrial.suite.reading import read_file, read_folder
from fairtrial.suite.scaffolds import ScaffoldReader
from fairtrial.suite.schema import AnswerSettings, CopiedFile, ExampleSettings, TaskSettings
from fairtrial.suite.secret_files import SecretFiles, is_secret, named_in, without_git_tokens
from fairtrial.suite.steps import Step
from fairtrial.suite.turns import (
    TurnCheck,
    messages_of,
    turn_checks,
    turn_problems,
    with_whole_examples,
)
from fairtrial.suite.weights import weighted


def named_checks(checks: Sequence[tuple[Spot, Any]], problems: Problems) -> tuple[Check, ...]:
    """Each with an id of its own: the one given, else `tests`, `tests-2` and so on."""
    given = Counter(check.id for _, check in checks if check.id)
    taken = set(given)
    named = []
    for spot, check in checks:
        if given[check.id] > 1:
            problems.add(spot.at("id").problem(f"duplicate check id '{check.id}'"))
        usual = (
            f"turn{spot.turn}-{check.usual_id}" if isinstance(spot, TurnCheck) else check.usual_id
        )
        name, number = check.id or usual, 1
        while not check.id and name in taken:
            number += 1
            name = f"{usual}-{number}"
        taken.add(name)
        named.append(check.model_copy(update={"id": name}))
    return tuple(named)


def as_example(settings: ExampleSettings, container: Container | None = None) -> Example:
    *earlier, last = (_as_answer(each, container) for each in settings.turns or [settings])
    if last.transcript is None and any(each.transcript for each in earlier):
        last = replace(last, transcript=Transcript())
    return replace(last, fails=settings.fails, earlier=tuple(earlier) or None)


def _as_answer(settings: AnswerSettings, container: Container | None) -> Example:
    calls = tuple(Event("tool_call", tool=tool) for tool in settings.tools)
    told = settings.model_fields_set & {"tools", "skills"}
    transcript = Transcript(calls, settings.skills, settings.skills) if told else None
    files = {path: _example_file(given) for path, given in settings.files.items()}
    script = script_of(settings.script, settings.env, container) if settings.script else None
    return Example(
        settings.reply, files, transcript=transcript, patch=settings.patch, script=script
    )


def _example_file(given: str | CopiedFile | None) -> File | None:
    if isinstance(given, CopiedFile):
        return read_file(given.path)
    return None if given is None else File.of(given)


@dataclass(frozen=True, slots=True)
class Registries:
    """What a suite may name. It is handed in, as these packages lie above or beside this one."""

    arms: Registry[Any]
    checks: Registry[Any]
    languages: Registry[Language]
    language_named: Callable[[str], Language | None]
    language_of: Callable[[str], Language | None]


@dataclass(frozen=True, slots=True)
class Draft:
    """A task that is valid by itself, before the suite's other files are known."""

    spot: Spot
    settings: TaskSettings
    checks: Sequence[tuple[Spot, Any]]
    step: Step | None = None


@dataclass(frozen=True, slots=True)
class Finisher:
    registries: Registries
    problems: Problems
    scaffolds: ScaffoldReader
    private: Collection[Path]
    """What is left out of every workspace."""
    weights: Mapping[str, float]
    timeout: float
    images: Mapping[str, str] = field(default_factory=dict)
    _folders: dict[tuple[Path, ...], Files] = field(default_factory=dict, init=False)
    """Each workspace is read once for all tasks that name the same files in it."""

    def finish(self, draft: Draft) -> Task:
        spot, settings = draft.spot, draft.settings
        weights = self.weights if settings.weights is None else settings.weights
        checks = weighted(named_checks(draft.checks, self.problems), weights)
        image = source_of(settings.image, self.images, self.private)
        container = settings.container.container() if settings.container else None
        task = Task(
            id=settings.id,
            input=TaskInput(
                settings.prompt,
                Start(self._files(draft), settings.setup, image=image, container=container),
                settings.vars,
            ),
            checks=checks,
            language=self._language(draft),
            answer_file=settings.answer_file,
            entry_points=settings.entry_points,
            expects=settings.expects or ("change" if settings.answer_file else "reply"),
            reply=settings.reply or "last",
            tags=settings.tags,
            split=settings.split or "dev",
            split_written=settings.split is not None,
            group=settings.group or "",
            good=tuple(as_example(each, container) for each in settings.good),
            bad=tuple(as_example(each, container) for each in settings.bad),
            timeout=settings.timeout or self.timeout,
            origin=(spot.file, spot.line),
            scaffold=None if image else self.scaffolds.chosen(settings.scaffold, checks),
            answer_files=_answer_files(settings),
            row=spot.mark if isinstance(spot, TableRow) else None,
        )
        if image and settings.scaffold:
            cause = "a task with an 'image' has no 'scaffold'; install its tools in the image"
            self.problems.add(spot.at("scaffold").problem(cause))
        if container and container.workdir and settings.setup:
            cause = "'setup' runs in the image's own working folder, so set WORKDIR in the image"
            self.problems.add(spot.at("container", "workdir").problem(cause))
        if not image and (container or any(each.script for each in (*task.good, *task.bad))):
            what = "'container'" if container else "an answer's 'script'"
            self.problems.add(spot.problem(f"{what} needs the task to have an 'image'"))
        if isinstance(spot, TableRow) and spot.expected:
            task = replace(task, good=_with_expected(task, is_whole=spot.is_whole))
        task = self._with_turns(task, draft)
        implied = (check.implied_answer_file(task) for check in checks)
        if task.answer_file is None and (path := next(filter(None, implied), None)):
            language = self.registries.language_of(path)
            task = replace(task, answer_file=path, expects=settings.expects or "change")
            task = replace(task, language=task.language or (language.name if language else None))
        task = replace(task, trigger=_trigger(draft, checks))
        if settings.trigger_skill and not task.trigger:
            cause = "'trigger_skill' says which skill 'should_trigger' is about; give that too"
            self.problems.add(spot.at("trigger_skill").problem(cause))
        among_checked = draft.step and draft.step.among_checked
        if task.only_trigger:
            task = replace(task, expects="nothing")
        elif not (checks or spot.entries("checks") or [*turn_checks(spot)] or among_checked):
            cause = f"task '{task.id}' has no checks, so nothing could prove an answer right"
            own = isinstance(spot, Unchecked) and spot.problem_if_left
            self.problems.add(own or spot.problem(cause))
        for (where, _), check in zip(draft.checks, checks, strict=True):
            if cause_of_misfit := check.misfit(task):
                self.problems.add(where.problem(cause_of_misfit))
        self._verify_fails(task, spot)
        return task

    def _with_turns(self, task: Task, draft: Draft) -> Task:
        if draft.settings.turns:
            written = zip(draft.checks, task.checks, strict=True)
            turns = {check.id: at.turn for (at, _), check in written if isinstance(at, TurnCheck)}
            given = replace(task.input, turns=messages_of(draft.settings))
            task = with_whole_examples(replace(task, input=given, check_turns=turns))
        for problem in turn_problems(task, draft.settings, draft.spot):
            self.problems.add(problem)
        return task

    def _verify_fails(self, task: Task, spot: Spot) -> None:
        known = {name for check in task.checks for name in (check.id, check.type)}
        for index, example in enumerate(task.bad):
            for name in example.fails:
                if known and name not in known:
                    cause = f"'fails' names no check '{name}'; {suggestion(name, known)}"
                    self.problems.add(spot.at("bad", index, "fails").problem(cause))

    def _language(self, draft: Draft) -> str | None:
        named, answer_file = draft.settings.language, draft.settings.answer_file
        if named is None:
            language = self.registries.language_of(answer_file) if answer_file else None
        else:
            language = self.registries.language_named(named)
        # A language without a reader is still a label: `command` checks can grade it.
        return language.name if language else named

    def _files(self, draft: Draft) -> Files:
        folder, files = draft.settings.workspace, _as_files(draft.settings.files)
        if folder is None:
            return files
        if not folder.is_dir():
            raise InputError(draft.spot.at("workspace").problem("'workspace' must be a folder"))
        own = draft.settings
        answers = (folder / name for name in (own.answer_file, *own.answer_files) if name)
        named = [*named_in(folder, own.include_secrets), *filter(is_secret, answers)]
        if (key := (folder, *named)) not in self._folders:
            secrets = SecretFiles(named)
            found = read_folder(
                folder, lambda p: p in self.private or secrets.leaves_out(p), as_workspace=True
            )
            self._folders[key] = without_git_tokens(found)
            remedy = "name it in the task's `include_secrets`"
            self.problems.warn(*secrets.notices("the workspace", remedy))
        return {**self._folders[key], **files}


def _trigger(draft: Draft, checks: Sequence[Check]) -> Trigger | None:
    """Later steps build on a step's work, so a step is never only a trigger."""
    should = draft.settings.should_trigger
    required = [check for check in checks if check.required]
    is_tested = should is not None or bool(required)
    only = is_tested and not draft.step and all(check.trigger_kind() for check in required)
    if should is None and not only:
        return None
    ends_early = only and all(check.trigger_kind() == "skill" for check in checks)
    return Trigger(should, draft.settings.trigger_skill, only, ends_early)


def _with_expected(task: Task, *, is_whole: bool) -> tuple[Example, ...]:
    """The first good answer of a row is its `expected` cell."""
    expected, *written = task.good
    if is_whole:
        return expected, *written
    return tuple(written) or (replace(expected, value_only=True),)


def _answer_files(settings: TaskSettings) -> tuple[str, ...]:
    paths = tuple(dict.fromkeys(filter(None, (settings.answer_file, *settings.answer_files))))
    return paths if len(paths) > 1 else ()


def _as_files(given: Mapping[str, str | File]) -> Files:
    return {path: File.of(each) if isinstance(each, str) else each for path, each in given.items()}
