"""The programs that checks need: whether they work here, and their versions."""

from collections.abc import Callable, Iterable

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.files import decode
from fairtrial.core.job import Job, Limits
from fairtrial.core.protocols import Sandbox, Tool
from fairtrial.core.task import Task
from fairtrial.core.threads import KeyedLock
from fairtrial.languages import trees


class Toolbox:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._lock = KeyedLock()
        self._versions: dict[tuple[str, ...], str | None] = {}

    def version(self, tool: Tool) -> str | None:
        """What the tool says of itself inside the sandbox; None if it does not run there."""
        argv = (tool.program, *tool.version_args)
        if argv in self._versions:
            return self._versions[argv]
        with self._lock(argv):
            if argv not in self._versions:
                result = self._sandbox.run(Job(argv, limits=Limits(seconds=20), probe=True))
                said = decode(result.stdout or result.stderr).strip()
                # Not every program knows --version; only a failure to start means it is missing.
                missing = result.exit_code in (126, 127)
                self._versions[argv] = None if missing else said if result.ok else ""
        return self._versions[argv]

    def require(
        self, tasks: Iterable[Task], provided: Callable[[Task, str], bool] = lambda *_: False
    ) -> None:
        """Refuse, naming each missing program once, before any money is spent."""
        missing: dict[str, Problem] = {}
        have_parser = trees.have_parser()
        for task in tasks:
            # One repo's missing toolchain fails its own cells, and spares the other repos.
            for check in (c for c in task.checks if not (task.repo and c.validates_repo)):
                if not have_parser and check.needs_parser(task):
                    cause = f"check '{check.id}' of task '{task.id}' reads code: {trees.NO_PARSER}"
                    missing.setdefault("ast-grep-py", Problem(cause, *(task.origin or ())))
                for tool in check.tools(task):
                    lacking = tool.program not in missing and self.version(tool) is None
                    if lacking and not provided(task, tool.program):
                        cause = (
                            f"check '{check.id}' of task '{task.id}' needs {tool.program}, which"
                            f" is not installed or does not run. To get it: {tool.install}"
                        )
                        missing[tool.program] = Problem(cause, *(task.origin or ()))
        if missing:
            raise InputError(*missing.values())
