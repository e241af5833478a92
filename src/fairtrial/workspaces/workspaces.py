"""The one object through which arms and checks get a place to work in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from fairtrial.core.attempt import Attempt
from fairtrial.core.errors import InputError
from fairtrial.core.files import Workspace
from fairtrial.core.protocols import Check, Sandbox, Spread
from fairtrial.core.task import Start, Task
from fairtrial.sandbox.buildah import Buildah
from fairtrial.workspaces.clones import pinned
from fairtrial.workspaces.image_tasks import image_obstacles, with_digests
from fairtrial.workspaces.images import Images
from fairtrial.workspaces.scaffolds import Built, Scaffolds
from fairtrial.workspaces.starting import Builder, SetupFailed
from fairtrial.workspaces.toolbox import Toolbox


class Workspaces:
    """Clones and their pins, starting files, scaffolds with their services, and tools.

    Each is built or probed once, so the parts of one command share one of these. What cannot be
    built raises SetupFailed. Threads may share it.
    """

    def __init__(
        self, store_folder: Path, sandbox: Sandbox, tell: Callable[[str], None] = lambda _: None
    ) -> None:
        """`tell` hears of each image as work on it begins."""
        self._images = Images(Buildah(lambda: sandbox.closed), tell, store=store_folder)
        self.sandbox = sandbox
        self._store_folder = store_folder
        self._builder = Builder(store_folder / "workspaces", sandbox)
        self._toolbox = Toolbox(sandbox)
        self._scaffolds = Scaffolds(self._builder, self._toolbox, sandbox)

    def used(self) -> set[str]:
        """The names of the built folders and the images that were asked for so far."""
        return self._builder.used | self._images.used

    def pinned(self, tasks: Sequence[Task], *, fresh: bool) -> list[Task]:
        """The tasks with each repo at a commit: its pin, or if `fresh` the newest."""
        return pinned(self.with_images(tasks), self._store_folder, fresh=fresh)

    def with_images(self, tasks: Sequence[Task]) -> list[Task]:
        """The tasks with each image built and pinned. Raises InputError if none can run here."""
        where = "a cluster" if isinstance(self.sandbox, Spread) else self.sandbox.name
        if problems := image_obstacles(tasks, where):
            raise InputError(*problems)
        return with_digests(tasks, self._images, self.sandbox.close)

    def require_tools(self, tasks: Iterable[Task]) -> None:
        """Raises InputError if a check needs a program that neither machine nor scaffold has."""
        self._toolbox.require(tasks, self._scaffolds.provides)

    def tool_versions(self, check: Check, task: Task) -> list[str | None]:
        return [self._toolbox.version(tool) for tool in check.tools(task)]

    def start(self, start: Start) -> Workspace:
        """The starting files after their `setup`, with no scaffold."""
        if not start.image:
            return self._builder.prepare(start)
        workspace, own = self._images.workspace(start), start.container
        if own and (image := workspace.image):
            env, workdir = {**image.env, **own.env}, own.workdir or image.workdir
            return replace(workspace, image=replace(image, env=env, workdir=workdir))
        return workspace

    def scaffold(self, task: Task) -> Built | None:
        return self._scaffolds.prepare(task.scaffold) if task.scaffold else None

    def on_scaffold(self, start: Workspace, built: Built | None) -> Workspace:
        """Where checks work: the starting workspace with the scaffold beneath it."""
        return self._scaffolds.under(start, built) if built else start

    def for_arm(self, task: Task) -> Workspace:
        """Where an arm starts. Also raises if its work could not be graded, to spare its cost."""
        self.scaffold(task)
        workspace = self.start(task.input.start)
        for tool in (t for c in task.checks if c.validates_repo for t in c.tools(task)):
            if self._toolbox.version(tool) is None:
                raise SetupFailed(f"validation needs {tool.program}; {tool.install}")
        return workspace

    def sandbox_for(self, task: Task) -> Sandbox:
        repo = task.input.start.repo
        return self._builder.sandbox_in(repo) if repo else self.sandbox

    def originals(self, task: Task, workspace: Workspace) -> Path | None:
        """The clone or built folder from which a diff reads its old side."""
        repo = task.input.start.repo
        return self._store_folder / "repos" / str(repo.commit) if repo else workspace.base

    def without_output(self, task: Task, attempt: Attempt) -> Attempt:
        """The attempt less the files that its repo ignores, unless a check asks for them."""
        if attempt.turns:
            turns = [self._builder.without_output(task, turn) for turn in attempt.turns]
            attempt = replace(attempt, turns=turns)
        return self._builder.without_output(task, attempt)
