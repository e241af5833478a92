"""A known answer that is a script: it runs in the task's image as an arm would."""

from dataclasses import replace

from fairtrial.core.attempt import Attempt
from fairtrial.core.errors import SandboxError
from fairtrial.core.files import Workspace, decode
from fairtrial.core.job import MIB, Job, Limits
from fairtrial.core.protocols import Sandbox
from fairtrial.core.task import Container, Task

_LIMITS = Limits(disk=16384 * MIB, processes=4096)


def performed(task: Task, attempt: Attempt, start: Workspace, sandbox: Sandbox) -> Attempt:
    """The attempt with what its script leaves, however that ends. Raises SandboxError."""
    script, container = attempt.script, task.input.start.container or Container()
    assert script is not None
    job = Job(
        ["/bin/sh", "-c", script.command],
        start.with_changes(attempt.changes),
        env=script.env,
        user=script.user or container.user,
        private=script.private,
        network=script.network,
        limits=replace(_LIMITS, seconds=script.seconds or task.timeout, memory=container.memory),
        track_changes=True,
    )
    result = sandbox.run(job)
    if result.machine_fault:
        raise SandboxError(result.machine_fault)
    last_line = decode(result.stderr).rstrip().rpartition("\n")[2].strip()[:200]
    return replace(
        attempt,
        script=None,
        changes={**attempt.changes, **result.changes},
        traces=result.traces,
        not_kept=result.not_kept or None,
        exit_code=result.exit_code,
        detail="" if result.ok else f"the script {result.ending}: {last_line}".removesuffix(": "),
    )
