"""The `tasks` list of a suite: inline tasks, task files and imports."""

import glob
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.run import Notice
from fairtrial.core.task import Task
from fairtrial.suite.document import Problems, Spot, read_yaml
from fairtrial.suite.drafts import Draft, Finisher, Registries
from fairtrial.suite.frozen import WRITTEN_TAG, is_frozen, read_frozen
from fairtrial.suite.import_paths import ImportPaths
from fairtrial.suite.import_timeout import ImportTimeout, limited
from fairtrial.suite.importers import IMPORTERS, Importer, Refused, TableRow, WithSkills
from fairtrial.suite.importers.table import TABLES, Reading, compared_exactly
from fairtrial.suite.outputs import is_output
from fairtrial.suite.reading import ending, refuse, shown
from fairtrial.suite.repos import RepoReader
from fairtrial.suite.row_checks import RowCheck
from fairtrial.suite.scaffolds import ScaffoldReader
from fairtrial.suite.schema import (
    CopiedFile,
    ImportSettings,
    ScenarioSettings,
    StepSettings,
    TaskSettings,
)
from fairtrial.suite.settings import Place
from fairtrial.suite.skill_sets import minted_files
from fairtrial.suite.steps import Step, scenario_problems
from fairtrial.suite.templates import Template, TemplateError
from fairtrial.suite.turns import turn_checks


def id_of(task: Spot) -> str:
    return str(task.at("id").value)


def _matching(pattern: str, ids: Collection[str]) -> list[str]:
    """The ids that a glob names. `leap` will do for `python/leap`."""
    if pattern in ids:
        return [pattern]
    whole = [name for name in ids if fnmatchcase(name, pattern)]
    return whole or [name for name in ids if fnmatchcase(name.partition("/")[2], pattern)]


def named(pattern: str, ids: Collection[str], spot: Spot) -> list[str]:
    if found := _matching(pattern, ids):
        return found
    cause = f"no imported task matches '{pattern}'; {suggestion(pattern, ids)}"
    if spot.has("id"):
        cause = f"missing key 'prompt', and {cause}"
    raise InputError(spot.problem(cause))


def chosen(entry: Spot, ids: Collection[str]) -> set[str]:
    """What the `only` and `exclude` of a `from` entry leave."""

    def under(key: str) -> set[str]:
        return {name for spot in entry.entries(key) for name in named(str(spot.value), ids, spot)}

    kept = (under("only") if entry.has("only") else set(ids)) - under("exclude")
    if ids and not kept:
        raise InputError(entry.problem("'only' and 'exclude' leave no task"))
    return kept


def as_task(addition: Spot) -> Spot:
    """An addition takes the keys of a task, but needs neither `id` nor `prompt`."""
    if not isinstance(addition.value, dict):
        raise InputError(addition.problem("expected keys to add, such as `checks` or `scaffold`"))
    if addition.has("prompt"):
        raise InputError(addition.at("prompt").problem("an imported task keeps its 'prompt'"))
    value = type(addition.value)(addition.value | {"id": "added", "prompt": ""})
    if lines := getattr(addition.value, "lines", None):
        vars(value)["lines"] = {"id": addition.line, "prompt": addition.line} | lines
    return Spot(value, addition.file, addition.line)


def extended(own: TaskSettings, added: TaskSettings) -> TaskSettings:
    """Examples, tags and files join the task's own; any other key replaces it."""
    update = {key: getattr(added, key) for key in added.model_fields_set - {"id", "prompt"}}
    joined = {
        "good": own.good + added.good,
        "bad": own.bad + added.bad,
        "tags": own.tags | added.tags,
        "files": own.files | added.files,
        "vars": own.vars | added.vars,
    }
    if own.container and added.container:
        update["container"] = own.container.with_keys_of(added.container)
    return own.model_copy(update=update | joined)


def _reading(entry: ImportSettings, spot: Spot) -> Reading:
    if entry.exact and entry.check not in (None, "equals"):
        cause = f"'exact' is for `check: equals`, and not for `check: {entry.check}`"
        raise InputError(spot.at("exact").problem(cause))
    if entry.sheet and entry.source.lower() != "xlsx":
        raise InputError(spot.at("sheet").problem("'sheet' is for `from: xlsx`"))
    try:
        prompt = None if entry.prompt is None else Template(entry.prompt)
    except TemplateError as error:
        raise InputError(spot.at("prompt").problem(f"'prompt': {error}")) from None
    if prompt and not prompt.names:
        cause = "'prompt' names no column, so every row would ask the same; write one as {{ text }}"
        raise InputError(spot.at("prompt").problem(cause))
    return Reading(entry.check or "equals", prompt, entry.expected, entry.id, entry.sheet, spot)


def refusal(task_id: str, cause: str) -> Notice:
    return Notice("task_refused", f"task '{task_id}' is left out of every score, as {cause}")


def _passing(variables: Sequence[str], source: str, entry: Spot) -> Importer:
    if source.lower() != "harbor":
        raise InputError(entry.at("pass_env").problem("'pass_env' is for `from: harbor`"))
    from fairtrial.suite.importers import harbor

    return partial(harbor.read, passed=variables)


class TaskReader:
    def __init__(
        self, registries: Registries, place: Place, problems: Problems, scaffolds: ScaffoldReader
    ) -> None:
        self._scaffolds = scaffolds
        self._registries = registries
        self._place = place
        self._problems = problems
        self.weights: Mapping[str, float] = {}
        """By kind of check, for tasks that set none."""
        self.images: Mapping[str, str] = {}
        self._drafts: dict[str, Draft] = {}
        self._imported: dict[str, None] = {}
        self._timeouts: list[ImportTimeout] = []
        self.sources: dict[Path, None] = {}
        """The files that hold checks or answers, which no arm may see."""
        self.paths = ImportPaths()
        self._skill_of: dict[str, Path | None] = {}
        self.table_names: dict[str, set[str]] = {}
        """By a table's file, the columns that its import's settings name."""

    def read(self, entries: Sequence[Spot], timeout: float, repos: RepoReader) -> list[Task]:
        for entry in entries:
            with self._problems.gathered(entry):
                if isinstance(entry.value, str):
                    self._read_files(entry)
                else:
                    self._read_entry(entry, self._place)
        self._complete_checks(bool(repos.ids))
        private = {*self._place.private, *self.sources}
        finisher = Finisher(
            self._registries,
            self._problems,
            self._scaffolds,
            private,
            self.weights,
            timeout,
            self.images,
        )
        tasks: list[Task] = []
        scenarios: dict[str, list[Task]] = {}
        for draft in self._drafts.values():
            with self._problems.gathered(draft.spot):
                task = finisher.finish(draft)
                if skill := self._skill_of.get(task.id):
                    task = replace(task, skill=skill)
                if draft.step:
                    earlier = scenarios.setdefault(draft.step.scenario, [])
                    task = draft.step.as_task(task, draft.settings, earlier)
                    earlier.append(task)
                tasks += repos.cells(task, draft.settings, draft.spot)
        return repos.in_order(tasks)

    def _complete_checks(self, in_repo: bool) -> None:
        drafts = {name: self._validated(draft, in_repo) for name, draft in self._drafts.items()}
        for timeout in self._timeouts:
            own = {name: timeout.as_default(drafts[name]) for name in timeout.ids}
            if own and (problem := timeout.unused(own.values())):
                self._problems.add(problem)
            drafts |= own
        self._drafts = drafts

    def _validated(self, draft: Draft, in_repo: bool) -> Draft:
        """With a `validation` check if it asks for one, or is in a repo and has no other."""
        spot, own = draft.spot, draft.settings
        unchecked = not (draft.checks or spot.entries("checks")) and own.should_trigger is None
        lists = {"fail_to_pass": own.fail_to_pass, "pass_to_pass": own.pass_to_pass}
        asked = own.validation_cmd or own.test_patch or any(lists.values())
        if not (asked or (in_repo and unchecked)):
            return draft
        value = {"type": "validation", "run": own.validation_cmd, "test_patch": own.test_patch}
        named = {key: list(names) for key, names in lists.items() if names is not None}
        check = self._check(replace(spot, value=value | named), self._place)
        return replace(draft, checks=[*draft.checks, (spot, check)])

    def _read_files(self, entry: Spot) -> None:
        literal = self._place.find(entry.value)
        names = glob.glob(entry.value, root_dir=self._place.folder, recursive=True)
        found = [literal] if literal.exists() else sorted(map(self._place.find, names))
        if literal.is_dir():
            found = sorted(p for p in literal.rglob("*") if ending(p) in (".yaml", ".yml"))
        paths = [path for path in found if path.is_file() and path not in self._place.private]
        paths = [path for path in paths if path == literal or not is_output(path)]
        if not paths:
            raise InputError(entry.problem(f"no task file matches '{entry.value}'"))
        for path in paths:
            if path in self.sources:
                continue
            self.sources[path] = None
            with self._problems.gathered(entry):
                if ending(path) in (".csv", ".tsv", ".xlsx"):
                    kind = "xlsx" if ending(path) == ".xlsx" else "csv"
                    raise refuse(path, f"a table of tasks is read with {{from: {kind}, path: ...}}")
                if is_frozen(path):
                    self._read_minted(path, replace(self._place, near=path.parent))
                    continue
                for spot in read_yaml(path, self._problems).entries():
                    self._read_entry(spot, replace(self._place, near=path.parent))

    def _read_minted(self, path: Path, place: Place) -> None:
        frozen = read_frozen(path)
        self._problems.notices += frozen.notices
        if not any(label.phrasings for _, label in frozen.labels):
            raise refuse(path, "it holds no phrasings; make some with `fairtrial mint --from`")
        for line, label in frozen.labels:
            if draft := self._draft(label.spot(shown(path), line), place):
                tags = draft.settings.tags | {WRITTEN_TAG: ("model",)}
                for text in label.phrasings:
                    own = {"id": label.task_id(text), "prompt": text, "tags": tags}
                    self._keep(replace(draft, settings=draft.settings.model_copy(update=own)))

    def _read_entry(self, spot: Spot, place: Place) -> None:
        if spot.has("from"):
            self._import(spot, place)
        elif spot.has("steps"):
            self._read_scenario(spot, place)
        elif spot.has("id") and not spot.has("prompt") and id_of(spot) in self._drafts:
            self._extend(id_of(spot), self._drafts, spot, place)
        elif self._imported and spot.has("id") and not spot.has("prompt"):
            self._extend(str(spot.value["id"]), self._imported, spot, place)
        elif draft := self._draft(spot, place):
            self._keep(draft)

    def _read_scenario(self, spot: Spot, place: Place) -> None:
        for problem in scenario_problems(spot):
            self._problems.add(problem)
        whole = self._draft(spot, place, ScenarioSettings)
        checked = any(s.entries("checks") or [*turn_checks(s)] for s in spot.entries("steps"))
        for entry in spot.entries("steps"):
            own = self._problems.validate(StepSettings, entry, place)
            checks = self._checks(entry, place) or ()
            if whole and own:
                step = Step(whole.settings.id, own, checked)
                settings = step.within(whole.settings)
                self._keep(Draft(entry, settings, [*checks, *whole.checks], step))

    def _import(self, spot: Spot, place: Place) -> None:
        entry = self._problems.validate(ImportSettings, spot, place)
        name = str(spot.value["from"])
        importer = IMPORTERS.get(name.lower())
        if importer is None:
            cause = f"unknown source '{name}'; {suggestion(name, IMPORTERS.names())}"
            raise InputError(spot.at("from").problem(cause))
        is_table = name.lower() in TABLES
        if entry is None:
            if not is_table:
                self._checks(spot, place)
            return
        sources = self.paths.sources(entry.path, spot, place)
        if is_table:
            reading = _reading(entry, spot)
            importer = partial(TABLES[name.lower()], reading=reading)
            for source in sources:
                used = self.table_names.setdefault(shown(source.path), set())
                used.update(reading.prompt.names if reading.prompt else ())
                used.update(filter(None, (entry.expected, entry.id)))
        elif key := next(filter(spot.has, ("check", "prompt", "expected", "id", "sheet")), None):
            cause = f"'{key}' is for `csv`, `jsonl` and `xlsx` tables"
            hint = "; add others under `checks`" * (key == "check")
            raise InputError(spot.at(key).problem(cause + hint))
        if entry.pass_env:
            importer = _passing(entry.pass_env, name, spot)
        self.sources.update({source.path: None for source in sources})
        self.sources.update({f: None for s in sources if s.skill for f in minted_files(s.path)})
        scaffold = self._scaffolds.setting(spot, place)
        known = len(self._drafts), len(self._problems)
        pool = []
        for source in sources:
            for task in source.tasks(importer, self._problems, lenient=entry.skip_unreadable):
                pool.append(task)
                own_folder = task.folder if isinstance(task, WithSkills) else None
                self._skill_of[id_of(task)] = source.skill or own_folder
        ids = dict.fromkeys(map(id_of, pool))
        wanted = self._without_refused(pool, chosen(spot, ids))
        columns = {key for task in pool if is_table for key in task.value["vars"]}
        written = spot.entries("checks")
        by_row = [self._row_check(each, columns) if is_table else None for each in written]
        fixed = {n: self._check(each, place) for n, each in enumerate(written) if not by_row[n]}
        if any(check is None for check in fixed.values()):
            return
        named_by_checks = {name for check in by_row if check for name in check.names}
        for imported in (task for task in pool if id_of(task) in wanted):
            row = compared_exactly(imported) if entry.exact else imported
            if isinstance(row, TableRow) and row.expected in named_by_checks and not entry.check:
                # They say how the column is graded.
                imported = row = replace(row, value=row.value | {"checks": None}, is_whole=False)
            if draft := self._draft(row, place):
                own = draft.settings
                added = scaffold | {
                    "tags": own.tags | entry.tags,
                    "split": entry.split or own.split,
                    "reply": entry.reply or own.reply,
                }
                values = {**own.vars, "vars": own.vars, "prompt": own.prompt}
                more = [
                    (at, self._check(check.filled(values, row), place) if check else fixed[n])
                    for n, (at, check) in enumerate(zip(written, by_row, strict=True))
                ]
                if all(check is not None for _, check in more):
                    given = limited(draft.checks, entry.timeout) if entry.timeout else draft.checks
                    checks = [*given, *more]
                    self._keep(Draft(imported, own.model_copy(update=added), checks))
        # A repo's skills may all be untested so far, which its report says.
        if known == (len(self._drafts), len(self._problems)) and not self.paths.skills:
            raise InputError(spot.at("path").problem(f"'{spot.value['path']}' holds no task"))
        self._imported.update(ids)
        if entry.timeout:
            kept = list(self._drafts)[known[0] :]
            self._timeouts.append(ImportTimeout(entry.timeout, spot.at("timeout"), kept))
        for pattern in entry.tasks:
            with self._problems.gathered(spot):
                self._extend(pattern, ids, spot.at("tasks", pattern), place)

    def _without_refused(self, pool: Sequence[Spot], wanted: set[str]) -> set[str]:
        """Each is a warning, or an error if no other task is left."""
        refused = {id_of(t): t for t in pool if isinstance(t, Refused) and id_of(t) in wanted}
        rest = wanted - refused.keys()
        for name, task in refused.items():
            if rest:
                self._problems.warn(refusal(name, task.cause))
            else:
                self._problems.add(task.problem(f"task '{name}' cannot be run, as {task.cause}"))
        return rest

    def _row_check(self, spot: Spot, columns: Collection[str]) -> RowCheck | None:
        """None if it is the same for every row."""
        model = self._registries.checks.get(str(spot.at("type").value))
        check = RowCheck(spot, columns, is_code=model is None or model.runs_code)
        return check if check.is_templated else None

    def _extend(self, pattern: str, ids: Collection[str], spot: Spot, place: Place) -> None:
        """Add to the imported tasks that the pattern names, but for those that were left out."""
        names = named(pattern, ids, spot)
        if added := self._draft(as_task(spot), place):
            for name in filter(self._drafts.__contains__, names):
                own = self._drafts[name]
                settings = extended(own.settings, added.settings)
                checks = [*own.checks, *added.checks]
                self._drafts[name] = replace(own, settings=settings, checks=checks)

    def _draft(
        self, spot: Spot, place: Place, model: type[TaskSettings] = TaskSettings
    ) -> Draft | None:
        settings = self._problems.validate(model, spot, place)
        checks = self._checks(spot, place)
        scaffold = self._scaffolds.setting(spot, place)
        if settings is None:
            return None
        answers = [turn for each in (*settings.good, *settings.bad) for turn in (each, *each.turns)]
        self.sources.update({each.script: None for each in answers if each.script})
        known = (file for each in answers for file in each.files.values())
        self.sources.update({file.path: None for file in known if isinstance(file, CopiedFile)})
        return Draft(spot, settings.model_copy(update=scaffold), checks or ())

    def _keep(self, draft: Draft) -> None:
        first = self._drafts.setdefault(draft.settings.id, draft)
        if first is not draft:
            where = first.spot.at("id")
            cause = f"duplicate task id '{draft.settings.id}', first at {where.file}:{where.line}"
            self._problems.add(draft.spot.at("id").problem(cause))

    def _checks(self, owner: Spot, place: Place) -> list[tuple[Spot, Any]] | None:
        """Its checks, or None if any is at fault."""
        spots = [*owner.entries("checks"), *turn_checks(owner)]
        checks = [(spot, self._check(spot, place)) for spot in spots]
        return None if any(check is None for _, check in checks) else checks

    def _check(self, spot: Spot, place: Place) -> Any:
        if isinstance(spot.value, str):
            spot = replace(spot, value={"type": spot.value})
        registry = self._registries.checks
        if not spot.has("type"):
            cause = f"a check needs a 'type': one of {', '.join(registry.names())}"
            self._problems.add(spot.problem(cause))
            return None
        name = str(spot.value["type"])
        if (model := registry.get(name)) is None:
            cause = f"unknown check type '{name}'; {suggestion(name, registry.names())}"
            self._problems.add(spot.at("type").problem(cause))
            return None
        if check := self._problems.validate(model, spot, place):
            self.sources.update(dict.fromkeys(check.sources()))
        return check
