"""Runs jobs: every program of an arm, a check or a setup."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from fairtrial.core.errors import SandboxError, suggestion
from fairtrial.core.protocols import Sandbox, Spread
from fairtrial.core.registry import Registry
from fairtrial.core.threads import cores

SANDBOXES: Registry[Callable[[Sequence[Path]], Sandbox]] = Registry(
    "fairtrial.sandboxes",
    {
        "bubblewrap": "fairtrial.sandbox.bubblewrap:Bubblewrap",
        "landlock": "fairtrial.sandbox.walled:Landlock",
        "seatbelt": "fairtrial.sandbox.walled:Seatbelt",
        "none": "fairtrial.sandbox.unconfined:Unconfined",
    },
)
WITHOUT = "Or pass --sandbox none, which lets the code under test reach your files and network."


def open_sandbox(choice: str = "auto", hidden: Sequence[Path] = ()) -> Sandbox:
    """A sandbox that works, or a SandboxError with the fix. "auto" never settles for "none".

    Jobs cannot see the `hidden` paths, unless a mount names one of them or something below it.
    """
    from fairtrial.sandbox.blame import no_space

    strongest_first = ["seatbelt"] if sys.platform == "darwin" else ["bubblewrap", "landlock"]
    obstacles: list[str] = []
    for name in strongest_first if choice == "auto" else [choice]:
        opener = SANDBOXES.get(name)
        if opener is None:
            hint = suggestion(choice, ["auto", *SANDBOXES.names()])
            raise SandboxError(f"unknown sandbox '{choice}'; {hint}")
        try:
            return opener(hidden)
        except SandboxError as error:
            if name == "none" or str(error) in (no_space(), *obstacles):  # No sandbox's own fault.
                raise
            obstacles.append(str(error))
    raise SandboxError("\n".join([*obstacles, WITHOUT]))


def capacity(sandbox: Sandbox) -> int:
    """How many jobs it can compute at once."""
    return sandbox.threads if isinstance(sandbox, Spread) else cores()


def enough_to_fill(sandbox: Sandbox) -> int:
    """So many gradings in flight leave no core idle while a result is stored."""
    return capacity(sandbox) + 2
