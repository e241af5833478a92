"""The `repos` of a suite, and the cells that a task has in them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fairtrial.core.errors import suggestion
from fairtrial.core.task import Checkout, Task
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.schema import RepoSettings, TaskSettings
from fairtrial.suite.settings import Place

_REMOTE = re.compile(r"[^/]+:")  # as git tells a url or host:path from a folder


class RepoReader:
    def __init__(self, root: Spot, place: Place, problems: Problems) -> None:
        self._place = place
        self._problems = problems
        self._repos: dict[str, RepoSettings] = {}
        entries = root.entries("repos")
        self.ids = [str(spot.value["id"]).strip() for spot in entries if spot.has("id")]
        for spot in entries:
            if repo := problems.validate(RepoSettings, spot, place):
                if repo.id in self._repos:
                    problems.add(spot.at("id").problem(f"duplicate repo id '{repo.id}'"))
                self._repos[repo.id] = repo

    def cells(self, task: Task, settings: TaskSettings, spot: Spot) -> Iterator[Task]:
        """The task in each of its repos; outside a matrix, the task itself."""
        for index, name in enumerate(settings.repos):
            if name not in self.ids:
                hint = suggestion(name, self.ids) if self.ids else "the suite has no 'repos'"
                cause = f"task '{task.id}' names the unknown repo '{name}'; {hint}"
                self._problems.add(spot.at("repos", index).problem(cause))
        if not self.ids:
            for key in filter(spot.has, ("base_commit", "test_patch")):
                self._problems.add(spot.at(key).problem(f"'{key}' needs the suite to have 'repos'"))
            yield task
        for repo in self._repos.values():
            if not settings.repos or repo.id in settings.repos:
                yield self._cell(task, settings, repo)

    def in_order(self, cells: list[Task]) -> list[Task]:
        """Repo by repo."""
        return sorted(cells, key=lambda cell: self.ids.index(cell.repo) if cell.repo else 0)

    def _cell(self, task: Task, settings: TaskSettings, repo: RepoSettings) -> Task:
        url = repo.url if _REMOTE.match(repo.url) else str(self._place.find(repo.url))
        ref = settings.base_commit or repo.ref or None
        language = repo.language.lower() if repo.language else None
        checkout = Checkout(repo.id, url, ref, " && ".join(repo.setup).strip() or None, language)
        return replace(
            task,
            id=f"{repo.id}:{task.id}",
            input=replace(task.input, start=replace(task.input.start, repo=checkout)),
            language=task.language or language,
            expects=settings.expects or "change",
            group=settings.group or f"{repo.id}:{task.scenario or task.id}",
            timeout=settings.timeout or repo.timeout or task.timeout,
            repo=repo.id,
            name=task.id,
        )
