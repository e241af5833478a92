"""Readers of other projects' task formats. Each yields tasks as a suite file would write them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.registry import Registry
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.records import Record, read_records


@dataclass(frozen=True, slots=True)
class TableRow(Spot):
    """A task that is a row of a table."""

    mark: str | None = field(default=None, kw_only=True)
    """Where its id is only its place: the task's `row`."""
    expected: str | None = field(default=None, kw_only=True)
    """The name of the column that holds its answer."""
    is_whole: bool = field(default=False, kw_only=True)
    """That answer is the whole of a right reply, and not only a value in it."""


@dataclass(frozen=True, slots=True)
class Unchecked(TableRow):
    """A task for which its source gives no check."""

    problem_if_left: Problem
    """Reported unless the suite adds one."""


@dataclass(frozen=True, slots=True)
class Refused(Spot):
    """A task that is well written and cannot be run here. Its value holds only its `id`."""

    cause: str


@dataclass(frozen=True, slots=True)
class WithSkills(Spot):
    """A task that may bring skills of its own."""

    folder: Path
    """Its real folder, by which an arm's glob knows them."""


def per_record(
    path: Path, problems: Problems, task_of: Callable[[Record], dict[str, object]]
) -> Iterator[Spot]:
    """A task for each record of a JSON file. A faulty record does not hide the next."""
    for record in read_records(path):
        try:
            yield Spot(task_of(record), record.file, record.line)
        except InputError as error:
            problems.add(*error.problems)


Importer = Callable[[Path, Problems], Iterable[Spot]]

IMPORTERS: Registry[Importer] = Registry(
    "fairtrial.importers",
    {
        "csv": "fairtrial.suite.importers.table:read_csv",
        "exercism": "fairtrial.suite.importers.exercism:read",
        "harbor": "fairtrial.suite.importers.harbor:read",
        "humaneval": "fairtrial.suite.importers.humaneval:read",
        "jsonl": "fairtrial.suite.importers.table:read_jsonl",
        "mbpp": "fairtrial.suite.importers.mbpp:read",
        "plugin-evals": "fairtrial.suite.importers.plugin_evals:read",
        "skill-evals": "fairtrial.suite.importers.skill_evals:read",
        "skld": "fairtrial.suite.importers.skld:read",
        "swebench": "fairtrial.suite.importers.swebench:read",
        "xlsx": "fairtrial.suite.importers.table:read_xlsx",
    },
)
