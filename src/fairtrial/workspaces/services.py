"""A scaffold's variables and its service, put around each job of a check."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.core.files import File, Workspace, decode
from fairtrial.core.job import ASIDE, Job, JobResult, Limits
from fairtrial.core.protocols import Sandbox
from fairtrial.sandbox.wrapping import WrappingSandbox
from fairtrial.workspaces.starting import SetupFailed, telling_line

_START_SECONDS = 60
_SCRIPT = Path(__file__).with_name("service.sh")


class ServiceFailed(SandboxError):
    def __init__(self, output: str) -> None:
        detail = f"the scaffold's service did not start: {telling_line(output)}"
        super().__init__(detail.removesuffix(": "))
        self.output = output


@dataclass(frozen=True, slots=True)
class Service:
    start: str
    ready: str | None = None
    seconds: float = 0
    """How long it took to start, which is added to each check's time."""

    def tried(self, sandbox: "ScaffoldSandbox", folder: Path) -> "Service":
        """Start it once with no answer in sight. Raises SetupFailed."""
        job = Job(["true"], Workspace(base=folder), limits=Limits(seconds=_START_SECONDS))
        try:
            result = sandbox.serving(self).run(job)
        except ServiceFailed as error:
            raise SetupFailed(str(error), error.output) from None
        if not result.ok:
            hint = "if it stays in the foreground, give a `ready` command that passes once it is up"
            raise SetupFailed(f"the scaffold's service {result.ending}; {hint}")
        return replace(self, seconds=result.seconds)

    def run(self, job: Job, sandbox: Sandbox) -> JobResult:
        # The mark is in a file that is gone before the answer runs, so no answer can print it.
        mark = secrets.token_hex(12)
        files = {"run": _SCRIPT.read_text(), "start": self.start, "ready": self.ready, "mark": mark}
        aside = {f".service/{name}": File.of(text) for name, text in files.items() if text}
        result = sandbox.run(
            replace(
                job,
                argv=["/bin/sh", f"{ASIDE}/.service/run", *job.argv],
                aside={**job.aside, **aside},
                limits=replace(job.limits, seconds=job.limits.seconds + self.seconds),
                ordinary_user=True,
            )
        )
        output, marked, _ = decode(result.stderr).partition(mark)
        if marked:
            raise ServiceFailed(output)
        return result


@dataclass(frozen=True, slots=True)
class ScaffoldSandbox(WrappingSandbox):
    env: Mapping[str, str]
    mounts: Sequence[Path] = ()
    service: Service | None = None

    def serving(self, service: Service | None) -> "ScaffoldSandbox":
        return replace(self, service=service)

    def run(self, job: Job) -> JobResult:
        job = replace(job, env={**self.env, **job.env}, mounts=[*job.mounts, *self.mounts])
        # A job outside the project, such as one that compiles a harness, has nothing to serve.
        if self.service is None or job.workspace.base is None:
            return self.inner.run(job)
        return self.service.run(job, self.inner)
