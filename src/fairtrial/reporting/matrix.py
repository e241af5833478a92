"""A repo matrix as a grid, and its weakest rows and columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from fairtrial.core.outcome import Verdict
from fairtrial.core.run import Cell, Plan
from fairtrial.reporting.model import Grid, GridLine, Square
from fairtrial.reporting.tallies import Tally, grouped


def is_matrix(plan: Plan) -> bool:
    return any(task.repo is not None for task in plan.tasks.values())


def grids(by_arm: Mapping[str, Tally], plan: Plan) -> dict[str, Grid]:
    """One for each arm; none for a suite without repos."""
    found = {}
    for arm in plan.arms if is_matrix(plan) else ():
        squares = list(_squares(by_arm[arm].cells, plan))
        found[arm] = Grid(
            total=_line(arm, squares),
            squares=squares,
            repos=_worst_first(squares, lambda square: square.repo),
            tasks=_worst_first(squares, lambda square: square.task),
        )
    return found


def _squares(cells: Sequence[Cell], plan: Plan) -> Iterator[Square]:
    for task, tries in grouped(cells, lambda cell: cell.slot.task).items():
        info = plan.tasks[task]
        if info.repo is not None:
            yield Square(
                repo=info.repo,
                task=info.name or task,
                outcomes=[cell.graded.outcome for cell in tries if cell.graded],
                second_try=any(cell.second_try for cell in tries),
                passed_before=any(map(_passed_before, tries)),
            )


def _passed_before(cell: Cell) -> bool:
    if cell.graded is None or cell.verdict is not Verdict.CORRECT:
        return False
    return any(grade.finding.passed_before for grade in cell.graded.grades)


def _worst_first(squares: Sequence[Square], key: Callable[[Square], str]) -> list[GridLine]:
    lines = [_line(name, own) for name, own in grouped(squares, key).items()]
    return sorted(lines, key=lambda line: (line.rate is None, line.rate, -line.counted))


def _line(name: str, squares: Sequence[Square]) -> GridLine:
    verdicts = [outcome.verdict for square in squares for outcome in square.outcomes]
    passed, excluded = verdicts.count(Verdict.CORRECT), verdicts.count(Verdict.EXCLUDED)
    counted = len(verdicts) - excluded
    return GridLine(name, passed, counted, excluded, passed / counted if counted else None)
