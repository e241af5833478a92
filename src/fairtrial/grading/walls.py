"""What the sandbox did to a check's jobs. A failure that it may have caused is no verdict."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from fairtrial.core.grade import Finding
from fairtrial.core.job import WALLED, Job, JobResult, for_lack_of
from fairtrial.core.protocols import Case, Sandbox
from fairtrial.core.task import Task
from fairtrial.sandbox.wrapping import WrappingSandbox

_WORKSPACE = re.compile(r"(?<![\w./~)}-])/workspace(?![\w-])")


@dataclass(frozen=True, slots=True)
class _Watched(WrappingSandbox):
    lacked: list[str] = field(default_factory=list)
    overran: list[tuple[float, float]] = field(default_factory=list)
    """The limit and the seconds of each job that ran out of time."""

    def run(self, job: Job) -> JobResult:
        result = self.inner.run(job)
        if result.lacked:
            self.lacked.append(result.lacked)
        if result.exceeded == "time":
            self.overran.append((job.limits.seconds, result.seconds))
        return result


def unless_walled(run: Callable[[Case], Finding], case: Case) -> Finding:
    watched = _Watched(case.sandbox)
    finding = run(replace(case, sandbox=watched))
    if watched.lacked and watched.name in WALLED and not finding.passed:
        return Finding.error(for_lack_of(watched.lacked[0], watched.name))
    if watched.overran:
        limits, seconds = zip(*watched.overran, strict=True)
        return replace(finding, time_limit=max(limits), seconds_at_limit=sum(seconds))
    return finding


def misled(task: Task, sandbox: Sandbox) -> str | None:
    """Why an arm could not do as the prompt says, if it names a folder that was not there."""
    if sandbox.name in WALLED and _WORKSPACE.search(task.input.prompt):
        return for_lack_of("the folder /workspace, which the prompt names", sandbox.name)
    return None
