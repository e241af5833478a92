"""Pinning each repo to a commit, which then is part of its attempts' keys."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fairtrial.core.run import Notice
from fairtrial.core.task import Checkout, Task
from fairtrial.grading.clones import Clones
from fairtrial.sandbox.git import GitFailed, git


def pinned(
    tasks: Sequence[Task], store: Path, *, fresh: bool = False, clone: bool = True
) -> list[Task]:
    """A repo that cannot be cloned stays unpinned, and fails when its cells are prepared."""
    clones = Clones(store / "repos")
    commits: dict[tuple[str, str | None], str | None] = {}

    def commit_of(repo: Checkout) -> str | None:
        known = clones.pinned(repo)
        if clone and (fresh or not known):
            with suppress(GitFailed):
                return clones.resolve(repo)
        return known

    def pin(task: Task) -> Task:
        repo = task.input.start.repo
        if repo is None or repo.commit:
            return task
        if (source := (repo.url, repo.ref)) not in commits:
            commits[source] = commit_of(repo)
        start = replace(task.input.start, repo=replace(repo, commit=commits[source]))
        return replace(task, input=replace(task.input, start=start))

    return [pin(task) for task in tasks]


def moved_notices(tasks: Sequence[Task]) -> Iterator[Notice]:
    """Of the local repos that have left their pin. A remote one is not asked."""
    repos = {(r.id, r.ref): r for task in tasks if (r := task.input.start.repo)}
    for repo in repos.values():
        if repo.commit and Path(repo.url).is_absolute():
            with suppress(GitFailed):
                now = git(Path(repo.url), "rev-parse", "--verify", f"{repo.ref or 'HEAD'}^0")
                if now != repo.commit:
                    message = f"repo '{repo.id}' stays pinned to {repo.commit[:10]}"
                    yield Notice("repo_moved", f"{message}; --fresh moves it to {now[:10]}")
