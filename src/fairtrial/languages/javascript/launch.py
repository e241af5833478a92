"""Starts a harness on Node in the sandbox and reads what it signed."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from fairtrial.core.files import File, Files, Workspace
from fairtrial.core.job import ASIDE, MIB, Job, Limits
from fairtrial.core.protocols import Sandbox, Tool
from fairtrial.languages.record import Record

NODE = Tool("node", "install Node.js 18.19 or newer: apt-get install nodejs")


def launch(
    harness: str,
    request: Mapping[str, object],
    workspace: Workspace,
    sandbox: Sandbox,
    limits: Limits,
    *,
    vm_modules: bool = False,
) -> Record:
    nonce = secrets.token_hex(12)
    flags = ["--no-warnings", *(["--experimental-vm-modules"] if vm_modules else [])]
    job = Job(
        ["node", *flags, f"{ASIDE}/{harness}.cjs"],
        workspace,
        stdin=json.dumps({"nonce": nonce, **request}).encode(),
        # As `node --test` starts each file: `only` is ignored, and the output is TAP.
        env={"NO_COLOR": "1", "NODE_TEST_CONTEXT": "child"},
        aside=_harness_files(),
        limits=replace(limits, output=max(limits.output, 4 * MIB)),
        channel=True,
    )
    return Record.signed(sandbox.run(job), nonce)


@cache
def _harness_files() -> Files:
    folder = Path(__file__).parent / "harness"
    return {path.name: File(path.read_bytes()) for path in folder.glob("*.?js")}
