"""`--sandbox none`: fresh folders, a clean environment and limits, but no walls."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from fairtrial.core.job import Job
from fairtrial.sandbox.launching import LaunchingSandbox
from fairtrial.sandbox.tools import certificate_variables, locate, toolchain_variables
from fairtrial.sandbox.translation import NOBODY, Places, real_places


class Unconfined(LaunchingSandbox):
    name = "none"

    def __init__(self, hidden: Sequence[Path] = ()) -> None:
        """Nothing can be hidden from these jobs."""
        super().__init__()
        self._variables = toolchain_variables() | certificate_variables()

    def _places(self, folder: Path, base: Path | None) -> Places:
        return real_places(folder, base)

    def _environment(self, job: Job) -> Mapping[str, str]:
        return self._variables

    def _wrapper(self, job: Job, folder: Path, base: Path | None) -> list[str]:
        if job.ordinary_user and os.getuid() == 0 and (unshare := locate("unshare")):
            return [str(unshare), f"--map-user={NOBODY}", f"--map-group={NOBODY}"]
        return []
