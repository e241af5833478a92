"""Readers of other projects' task formats. Each yields tasks as a suite file would write them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from fairtrial.core.registry import Registry
from fairtrial.suite.document import Problems, Spot

Importer = Callable[[Path, Problems], Iterable[Spot]]

IMPORTERS: Registry[Importer] = Registry(
    "fairtrial.importers",
    {
        "exercism": "fairtrial.suite.importers.exercism:read",
        "humaneval": "fairtrial.suite.importers.humaneval:read",
        "mbpp": "fairtrial.suite.importers.mbpp:read",
        "skill-evals": "fairtrial.suite.importers.skill_evals:read",
        "skld": "fairtrial.suite.importers.skld:read",
    },
)
