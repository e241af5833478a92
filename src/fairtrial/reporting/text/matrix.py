"""The text report's sections on a repo matrix."""

from collections.abc import Iterator, Mapping, Sequence

from fairtrial.core.text import some_of
from fairtrial.reporting.layout import (
    clip,
    counted,
    fitted_table,
    percent,
    wrap,
)
from fairtrial.reporting.matrix import legend, row_texts, square_text
from fairtrial.reporting.model import (
    Grid,
    GridLine,
    Report,
)

_WORST = 5
_TASK_ROWS = 40
_CLUSTERS = 10
_MEMBERS = 8


def sections(report: Report) -> Iterator[list[str]]:
    for arm, grid in report.matrix.items():
        whose = f" of {arm}" if len(report.matrix) > 1 else ""
        lines = wrap(f"Pass rate{whose}: {tally(grid.total)}", rest="  ")
        if not (measured := report.arms[arm].measured).enough:
            lines += wrap(f"It {measured.shortfall}.", "  ")
        if not report.tasks_by_arms:
            yield lines
            yield [*_grid(grid), *legend(grid.squares)]
            yield [*_worst("repos", grid.repos), *_worst("tasks", grid.tasks)]
        elif 1 < len(grid.repos) < len(grid.squares):
            yield [*lines, *_worst("repos", grid.repos)]
        else:
            yield lines
    if report.tasks_by_arms:
        yield list(_tasks_by_arms(report))
    if report.matrix:
        yield list(_clusters(report))


def _tasks_by_arms(report: Report) -> Iterator[str]:
    arms, shown = list(report.matrix), report.tasks_by_arms[:_TASK_ROWS]
    yield from fitted_table([["task", *arms], *row_texts(shown, arms)])
    if more := len(report.tasks_by_arms) - len(shown):
        yield f"and {more:,} more, none worse; --format html has them all"
    yield from legend([square for row in shown for square in row.arms.values()])


def tally(line: GridLine) -> str:
    rate = "nothing counted"
    if line.counted:
        rate = f"{line.passed:,}/{line.counted:,} ({percent(line.rate)})"
    return f"{rate}, {line.excluded:,} excluded" if line.excluded else rate


def _grid(grid: Grid) -> list[str]:
    """Tasks that do not fit go in a band below, with only the repos that they run in."""
    columns: dict[str, dict[str, str]] = {}
    for square in grid.squares:
        columns.setdefault(square.task, {})[square.repo] = square_text(square)
    repos = list(dict.fromkeys(square.repo for square in grid.squares))
    lines: list[str] = []
    band: list[str] = []
    for task in columns:
        if band and "" in _band(repos, [*band, task], columns):
            lines += [*_band(repos, band, columns), ""]
            band = []
        band.append(task)
    return [*lines, *_band(repos, band, columns)]


def _band(
    repos: Sequence[str], tasks: Sequence[str], columns: Mapping[str, Mapping[str, str]]
) -> list[str]:
    rows = [
        [repo, *(columns[task].get(repo, "-") for task in tasks)]
        for repo in repos
        if any(repo in columns[task] for task in tasks)
    ]
    return fitted_table([["repo", *tasks], *rows])


def _worst(kind: str, lines: Sequence[GridLine]) -> Iterator[str]:
    failing = [line for line in lines if line.passed < line.counted + line.excluded]
    if failing:
        yield f"Worst {kind}:"
        width = max(len(clip(line.name, 40)) for line in failing[:_WORST])
        for line in failing[:_WORST]:
            yield f"  {clip(line.name, 40):<{width}}  {tally(line)}"
    if len(failing) > _WORST:
        yield f"  and {len(failing) - _WORST:,} more"


def _clusters(report: Report) -> Iterator[str]:
    if report.clusters:
        yield "Failure clusters:"
    for cluster in report.clusters[:_CLUSTERS]:
        cause = f"{cluster.outcome}, {counted(len(cluster.cells), 'cell')}: {cluster.signature}"
        yield from wrap(cause, "  ", "      ")
        yield from wrap(some_of(cluster.cells, _MEMBERS), "    ")
    if len(report.clusters) > _CLUSTERS:
        yield f"  and {len(report.clusters) - _CLUSTERS:,} more, in --format json"
