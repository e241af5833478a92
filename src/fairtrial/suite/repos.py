"""The `repos` of a suite, and the cells that a task has in them."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from fairtrial.core.errors import suggestion
from fairtrial.core.protocols import Check
from fairtrial.core.task import Checkout, Task
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.schema import RepoSettings, TaskSettings
from fairtrial.suite.settings import Place

_REMOTE = re.compile(r"[^/]+:")  # as git tells a url or host:path from a folder
_WRITTEN = re.compile(r"^\+\+\+ b/([^\t\r\n]+)", re.MULTILINE)
_HOLDS_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|exs|rb|php|c|cc|cpp|sh)$")


class RepoReader:
    def __init__(self, root: Spot, place: Place, problems: Problems) -> None:
        self._place = place
        self._problems = problems
        self._repos: dict[str, RepoSettings] = {}
        entries = [*root.entries("repos"), *_of_imports(root)]
        self.ids = [str(spot.value["id"]).strip() for spot in entries if spot.has("id")]
        for spot in entries:
            if repo := problems.validate(RepoSettings, spot, place):
                if repo.id in self._repos:
                    problems.add(spot.at("id").problem(f"duplicate repo id '{repo.id}'"))
                self._repos[repo.id] = repo

    def cells(self, task: Task, settings: TaskSettings, spot: Spot) -> Iterator[Task]:
        """The task in each of its repos; outside a matrix, the task itself."""
        # As SWE-bench writes a repo, `pallets/click` also names the id `click`.
        names = [n if n in self.ids else n.rpartition("/")[2] for n in settings.repos]
        for index, name in enumerate(settings.repos):
            if names[index] not in self.ids:
                hint = suggestion(name, self.ids) if self.ids else "the suite has no 'repos'"
                cause = f"task '{task.id}' names the unknown repo '{name}'; {hint}"
                self._problems.add(spot.at("repos", index).problem(cause))
        if not self.ids:
            for key in filter(spot.has, ("base_commit", "repo_setup", "test_patch")):
                self._problems.add(spot.at(key).problem(f"'{key}' needs the suite to have 'repos'"))
            yield task
        elif settings.image:
            cause = "a task with an 'image' cannot be in a suite with 'repos'; clone in the image"
            self._problems.add(spot.at("image").problem(cause))
        for repo in self._repos.values():
            if not names or repo.id in names:
                yield self._cell(task, settings, repo)

    def in_order(self, cells: list[Task]) -> list[Task]:
        """Repo by repo."""
        return sorted(cells, key=lambda cell: self.ids.index(cell.repo) if cell.repo else 0)

    def _cell(self, task: Task, settings: TaskSettings, repo: RepoSettings) -> Task:
        url = repo.url if _REMOTE.match(repo.url) else str(self._place.find(repo.url))
        ref = settings.base_commit or repo.ref or None
        language = repo.language.lower() if repo.language else None
        setup = " && ".join(repo.setup) if settings.repo_setup is None else settings.repo_setup
        checkout = Checkout(repo.id, url, ref, setup.strip() or None, language)
        return replace(
            task,
            id=f"{repo.id}:{task.id}",
            input=replace(task.input, start=replace(task.input.start, repo=checkout)),
            checks=tuple(_in_repo(check, repo, settings) for check in task.checks),
            language=task.language or language,
            expects=settings.expects or "change",
            group=settings.group or f"{repo.id}:{task.scenario or task.id}",
            timeout=settings.timeout or repo.timeout or task.timeout,
            repo=repo.id,
            name=task.id,
        )


def _of_imports(root: Spot) -> Iterator[Spot]:
    for entry in root.entries("tasks"):
        if entry.has("from") and entry.has("repos"):
            written = entry.at("repos")
            if written.has("id") or not isinstance(written.value, dict):
                yield from written.entries()
                continue
            for name, repo in written.fields().items():
                own = repo.fields() if isinstance(repo.value, dict) else {"url": repo}
                yield repo.rebuilt({"id": replace(repo, value=name)} | own)


def _in_repo(check: Check, repo: RepoSettings, settings: TaskSettings) -> Check:
    """A validation that has no command takes its repo's."""
    own: Any = check
    if not (repo.validation_cmd and check.validates_repo and getattr(own, "line", "") is None):
        return check
    line = with_test_files(repo.validation_cmd, own.test_patch)
    return cast(Check, own.model_copy(update={"line": line}))


def with_test_files(line: str, test_patch: str) -> str:
    """`{tests}` stands for the source files that the patch writes."""
    tests = filter(_HOLDS_CODE.search, _WRITTEN.findall(test_patch))
    return line.replace("{tests}", shlex.join(tests))
