"""A suite file as a whole."""

import glob
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.core.keys import digest
from fairtrial.core.protocols import Arm
from fairtrial.core.run import Metric, Notice, Scope, SkillChange, pairs_of
from fairtrial.core.task import Task, TaskInput
from fairtrial.suite.columns import unused_column_notices, with_shown_vars
from fairtrial.suite.document import Problems, Spot, read_yaml
from fairtrial.suite.drafts import Registries
from fairtrial.suite.family import Family, read_family
from fairtrial.suite.import_paths import Source
from fairtrial.suite.intermix import as_suite
from fairtrial.suite.overrides import Overrides
from fairtrial.suite.repos import RepoReader
from fairtrial.suite.scaffolds import ScaffoldReader
from fairtrial.suite.schema import HoldoutSettings, LimitSettings, PriceSettings, SuiteSettings
from fairtrial.suite.settings import Place, PrivatePaths, as_text
from fairtrial.suite.skill_arms import SkillArms
from fairtrial.suite.skill_sets import by_real_path, named_skills
from fairtrial.suite.steps import unknown_arms
from fairtrial.suite.tasks import TaskReader, refusal


def with_splits(
    tasks: Sequence[Task], holdout: HoldoutSettings | None, problems: Problems
) -> list[Task]:
    """A `split` that is written decides for its group; the seed decides for the others."""
    deciding: dict[str, Task] = {}
    for task in tasks:
        if task.split_written or task.split == "holdout":
            first = deciding.setdefault(task.group, task)
            if first.split != task.split:
                cause = (
                    f"group '{task.group}' spans the splits: '{first.id}' is {first.split} and"
                    f" '{task.id}' is {task.split}; tasks of one group give each other away"
                )
                problems.add(Problem(cause, *task.origin or ()))

    # A row's number shifts when another is put above it, so the draw is by its cells.
    marks = {t.id: t.row.partition("-")[0] for t in tasks if t.row and t.group == t.id}
    for task in tasks:
        if task.group != task.id:
            marks.pop(task.group, None)

    def is_held(group: str) -> bool:
        if group in deciding:
            return deciding[group].split == "holdout"
        return holdout is not None and _draw(holdout.seed, marks.get(group, group)) < holdout.share

    held = set(filter(is_held, {task.group for task in tasks}))
    return [replace(task, split="holdout") if task.group in held else task for task in tasks]


def _draw(seed: int, group: str) -> float:
    """From 0 to 1, and independent of the other groups, so that a new task moves no old one."""
    return int(digest(json.dumps([seed, group]).encode())[:12], 16) / 16**12


MATRIX_MAX_CELLS = 100


@dataclass(frozen=True, slots=True)
class Suite:
    name: str
    path: Path
    store: Path
    tasks: Sequence[Task]
    arms: Mapping[str, Arm]
    repeats: int
    limits: LimitSettings
    prices: Mapping[str, PriceSettings]
    private: Sequence[Path]
    """The store and the files that hold checks or answers: no arm may see them."""
    scope: Scope = field(default="like-these", kw_only=True)
    metric: Metric = field(default="correct", kw_only=True)
    writer: Arm | None = field(default=None, kw_only=True)
    judge: Arm | None = field(default=None, kw_only=True)
    notices: Sequence[Notice] = field(default=(), kw_only=True)
    arm_settings: Mapping[str, Any] = field(default_factory=dict, kw_only=True, repr=False)
    """Each arm's `ArmSettings`, from which it can be opened again with another skill."""
    arm_spots: Mapping[str, Spot] = field(default_factory=dict, kw_only=True, repr=False)
    """Where each arm is written."""
    family: Family | None = field(default=None, kw_only=True)
    written_arms: Sequence[Mapping[str, Any]] = field(default=(), kw_only=True, repr=False)
    """Each arm and the writer as the file has them, unchecked. They tell a regrade the secrets."""
    skills: Mapping[str, Path] = field(default_factory=dict, kw_only=True)
    """The folders of those that its globs name, each of which gets a verdict of its own."""
    skill_arms: Mapping[str, SkillArms] = field(default_factory=dict, kw_only=True, repr=False)
    """The arms whose skill depends on the task."""
    evals: Sequence[Source] = field(default=(), kw_only=True, repr=False)
    """Those skills' files of evals."""
    skill_changes: Mapping[str, SkillChange] | None = field(default=None, kw_only=True)
    """Under `--since`, the skills that have changed. No other is run."""

    def arm_for(self, name: str, task: Task) -> Arm:
        several = self.skill_arms.get(name)
        return several.arm_for(task.skill) if several else self.arms[name]


def load_suite(
    path: Path,
    store: Path,
    registries: Registries,
    *,
    arms: bool = True,
    overrides: Overrides | None = None,
    before_mint: bool = False,
) -> Suite:
    """Read and validate a suite. Without `arms`, what they name need not exist any more.

    With `before_mint` it may have no tasks yet, and may list minted files that are still to come.
    """
    if path.name.partition("#")[0].endswith(".py"):
        hint = "run that file with Python or pytest; `report`, `show` and `export` read its runs"
        raise InputError(Problem(f"{path.name} is a suite in Python: {hint}"))
    if not os.path.lexists(path):
        hint = "give the path of one, or see an example with `fairtrial demo`"
        raise InputError(Problem(f"no suite file at {path}; {hint}"))
    problems = Problems()
    replaced = overrides is not None and overrides.names_a_program
    root = as_suite(read_yaml(path, problems), path, problems, own_arm=not replaced)
    return read_suite(
        root,
        path,
        store,
        registries,
        problems,
        arms=arms,
        overrides=overrides,
        before_mint=before_mint,
    )


def read_suite(
    root: Spot,
    path: Path,
    store: Path,
    registries: Registries,
    problems: Problems,
    *,
    arms: bool = True,
    overrides: Overrides | None = None,
    before_mint: bool = False,
    private: Sequence[Path] = (),
) -> Suite:
    """Validate a suite's values, whether they were written in YAML or in Python."""
    place = Place(path.parent, private=(path, store, *private))
    entries = root.entries("tasks")
    if before_mint and isinstance(root.value, dict):
        if "tasks" not in root.value:
            root.value["tasks"] = []
            getattr(root.value, "lines", {})["tasks"] = root.line
        entries = [entry for entry in entries if not _is_unminted(entry, place)]
    settings = problems.validate(SuiteSettings, root, place)

    scaffolds = ScaffoldReader(root, place, problems)
    reader = TaskReader(registries, place, problems, scaffolds)
    reader.weights = settings.weights if settings else {}
    reader.images = settings.images if settings else {}
    repos = RepoReader(root, place, problems)
    tasks = reader.read(entries, settings.timeout if settings else 600, repos)
    tasks = with_splits(tasks, settings.holdout if settings else None, problems)
    if root.has("tasks") and not (entries or before_mint):
        problems.add(root.at("tasks").problem("'tasks' is empty"))

    place = replace(
        place, private=PrivatePaths((*place.private, *reader.sources, *scaffolds.folders))
    )
    family = read_family(root, place, problems) if arms else None
    root = overrides.applied_to(root) if overrides else root
    tested = list(dict.fromkeys(task.skill for task in tasks if task.skill))
    opened, arm_settings, skill_arms = (
        _open_arms(root, registries, place, problems, tested) if arms else ({}, {}, {})
    )
    if arms and root.has("arms") and isinstance(root.value["arms"], dict):
        for problem in unknown_arms(tasks, root.value["arms"]):
            problems.add(problem)
    tasks = _within_reach(tasks, opened, problems)
    tasks = with_shown_vars(tasks, opened, problems)
    if opened:
        problems.warn(*unused_column_notices(tasks, reader.table_names))
    writer = _open_role("writer", root, registries, place, problems) if arms else None
    judge = _open_role("judge", root, registries, place, problems)
    problems.raise_any()
    assert settings is not None
    limits = settings.limits
    if repos.ids and limits.max_cells is None:
        limits = limits.model_copy(update={"max_cells": MATRIX_MAX_CELLS})
    return Suite(
        name=settings.name or as_text(path.parent.name if path.stem == "fairtrial" else path.stem),
        path=path,
        store=store,
        tasks=tasks,
        arms=opened,
        repeats=settings.repeats,
        limits=limits,
        prices=settings.prices,
        private=place.private,
        scope=settings.scope,
        metric=settings.metric,
        writer=writer,
        judge=judge,
        notices=problems.notices,
        arm_settings=arm_settings,
        arm_spots={name: root.at("arms", name) for name in opened},
        family=family,
        written_arms=_written_arms(root),
        skills=_skills(reader.paths.skills, skill_arms, place),
        skill_arms=skill_arms,
        evals=reader.paths.evals,
    )


def _within_reach(tasks: Sequence[Task], arms: Mapping[str, Arm], problems: Problems) -> list[Task]:
    """An agent works and calls its model over one network, so it cannot do without."""
    agent = next((name for name, arm in arms.items() if arm.info.kind == "agent"), None)
    if agent is None:
        return list(tasks)
    offline = {t.id: t for t in tasks if (own := t.input.start.container) and not own.network}
    rest = [task for task in tasks if task.id not in offline]
    cause = (
        f"it allows no network, and arm '{agent}' needs one to reach its model; to run it with"
        " one, give it `container: {network: true}`"
    )
    for name, task in offline.items():
        if rest:
            problems.warn(refusal(name, cause))
        else:
            problems.add(Problem(f"task '{name}' cannot be run, as {cause}", *task.origin or ()))
    return rest


def _skills(
    imported: Mapping[str, Path], arms: Mapping[str, SkillArms], place: Place
) -> dict[str, Path]:
    """The imports have put their names in ids, so those hold."""
    given = (path for arm in arms.values() for path in arm.sources.values())
    folders = [*imported.values(), *(path for path in given if isinstance(path, Path))]
    known = by_real_path(imported)
    others = named_skills(folders, place.folder).items()
    return {name: path for name, path in others if path.resolve() not in known} | dict(imported)


def _written_arms(root: Spot) -> list[Mapping[str, Any]]:
    arms = root.value.get("arms")
    written = [*(arms.values() if isinstance(arms, dict) else ()), root.value.get("writer")]
    return [arm for arm in written if isinstance(arm, dict)]


def load_prices(path: Path) -> Mapping[str, PriceSettings]:
    """The suite's own prices, if it still exists. Its tasks and arms are not read."""
    if not os.path.lexists(path):
        return {}
    problems = Problems()
    root = as_suite(read_yaml(path, problems), path, problems)
    settings = problems.validate(SuiteSettings, root, Place(path.parent))
    problems.raise_any()
    assert settings is not None
    return settings.prices


def _is_unminted(entry: Spot, place: Place) -> bool:
    name = entry.value
    return isinstance(name, str) and name.endswith(".jsonl") and not _matches(name, place)


def _matches(pattern: str, place: Place) -> bool:
    found = glob.iglob(pattern, root_dir=place.folder, recursive=True)
    return place.find(pattern).exists() or any(found)


def _open_arms(
    root: Spot, registries: Registries, place: Place, problems: Problems, tested: Sequence[Path]
) -> tuple[dict[str, Arm], dict[str, Any], dict[str, SkillArms]]:
    """`tested` has the skills whose evals are among the tasks."""
    if not root.has("arms") or not isinstance(root.value["arms"], dict):
        return {}, {}, {}
    skill_arms = {}
    arms: dict[str, Arm] = {}
    written = {}
    for name in root.value["arms"]:
        spot = root.at("arms", name)
        with problems.gathered(spot):
            model = registries.arms.get(_kind_of_arm(name, spot, registries))
            assert model is not None
            if settings := problems.validate(model, spot, place):
                own_place = replace(place, lines=lines_of(spot))
                several = SkillArms.of(settings, own_place)
                if several and (several.brought or not settings.all_skills):
                    if settings.all_skills:
                        cause = "'all_skills': a Harbor task's skills go to that task alone"
                        raise InputError(spot.at("all_skills").problem(cause))
                    sample = several.sample(tested)
                    arms[name], skill_arms[name] = several.stand_in(sample), several
                else:
                    settings = several.settings_for(None) if several else settings
                    arms[name] = settings.open(own_place)
                written[name] = settings
    baselines: dict[tuple[str, str | None], str] = {}
    for name, arm in arms.items():
        if arm.info.baseline:
            first = baselines.setdefault((arm.info.agent or arm.info.kind, arm.info.model), name)
            if first != name:
                cause = f"'{first}' and '{name}' are both baselines; keep one for each model"
                problems.add(root.at("arms", name, "baseline").problem(cause))
    problems.add(*_faults_of_against(arms, root.at("arms")))
    return arms, written, skill_arms


def lines_of(arm: Spot | None) -> dict[str, tuple[str, int]]:
    return {key: (at.file, at.line) for key, at in arm.fields().items()} if arm else {}


def _faults_of_against(arms: Mapping[str, Arm], written: Spot) -> Iterator[Problem]:
    for name, arm in arms.items():
        for rival in arm.info.against or ():
            if rival not in written.value:
                hint = suggestion(rival, [other for other in written.value if other != name])
                yield written.at(name, "against").problem(f"'against': no arm '{rival}'; {hint}")
    order: TopologicalSorter[str] = TopologicalSorter()
    for name, rival in pairs_of({name: arm.info for name, arm in arms.items()}):
        order.add(rival, name)
    try:
        order.prepare()
    except CycleError as error:
        cycle = error.args[1]
        name = next(name for name in cycle if arms[name].info.against)
        cause = f"'against' makes a cycle, {' against '.join(cycle)}"
        yield written.at(name, "against").problem(f"{cause}; compare two arms one way only")


def _open_role(
    role: str, root: Spot, registries: Registries, place: Place, problems: Problems
) -> Arm | None:
    """An arm that is not on trial."""
    if root.has(role):
        spot = root.at(role)
        with problems.gathered(spot):
            model = registries.arms.get(_kind_of_arm(role, spot, registries))
            assert model is not None
            if settings := problems.validate(model, spot, place):
                opened: Arm = settings.open(replace(place, lines=lines_of(spot)))
                opened.filled(TaskInput(""))  # a question has no `vars`
                return opened
    return None


def _kind_of_arm(name: str, spot: Spot, registries: Registries) -> str:
    """The key that says what sort of arm this is. Any sort may name a `model`."""
    kinds = [kind for kind in registries.arms.built_in_names() if kind != "model"]
    present = [kind for kind in kinds if spot.has(kind)]
    if not present:
        kinds = registries.arms.names()
        present = sorted(filter(spot.has, kinds), key=lambda kind: kind == "model")[:1]
    if len(present) > 1:
        raise InputError(spot.problem(f"arm '{name}' has both {' and '.join(present)}; keep one"))
    if present:
        return present[0]
    for key in spot.value if isinstance(spot.value, dict) else ():
        if (hint := suggestion(key, kinds)).endswith("?") and spot.has(key):
            raise InputError(spot.at(key).problem(f"unknown key '{key}'; {hint}"))
    raise InputError(spot.problem(f"arm '{name}' needs one of the keys {', '.join(kinds)}"))
