"""A repo matrix as a grid with its weakest rows and columns, or as tasks by arms."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Cell, Plan
from fairtrial.reporting.model import Grid, GridLine, Square, TaskRow
from fairtrial.reporting.tallies import Tally, grouped, passed_before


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


def tasks_by_arms(by_arm: Mapping[str, Grid], plan: Plan) -> list[TaskRow]:
    """Empty where repos by tasks is a true grid: over half full, with two of each."""
    ids = {(i.repo, i.name or task): task for task, i in plan.tasks.items() if i.repo is not None}
    repos, names = {repo for repo, _ in ids}, {name for _, name in ids}
    if min(len(repos), len(names)) > 1 and 2 * len(ids) > len(repos) * len(names):
        return []
    squares: dict[str, dict[str, Square]] = {task: {} for task in ids.values()}
    for arm, grid in by_arm.items():
        for square in grid.squares:
            squares[ids[square.repo, square.task]][arm] = square

    def strength(row: TaskRow) -> tuple[bool, float]:
        rate = _line(row.task, list(row.arms.values())).rate
        return rate == 1, 1 if rate is None else rate

    return sorted((TaskRow(task, own) for task, own in squares.items() if own), key=strength)


def square_text(square: Square | None) -> str:
    """With the marks that `legend` explains."""
    if square is None or not (outcomes := square.outcomes):
        return "not run"
    if len(outcomes) == 1:
        word = "pass" if outcomes[0] is Outcome.SUCCESS else str(outcomes[0])
    elif len(set(outcomes)) == 1 and outcomes[0] is not Outcome.SUCCESS:
        word = f"{outcomes[0]} x{len(outcomes)}"
    else:
        word = f"{outcomes.count(Outcome.SUCCESS)}/{len(outcomes)} pass"
    return word + "*" * square.second_try + "!" * square.passed_before + "^" * square.tampered


def legend(squares: Sequence[Square]) -> Iterator[str]:
    if any(square.second_try for square in squares):
        yield "* second try"
    if any(square.passed_before for square in squares):
        yield "! validation passed before the agent came"
    if any(square.tampered for square in squares):
        yield "^ tampered with the tests"


def row_texts(rows: Sequence[TaskRow], arms: Sequence[str]) -> list[list[str]]:
    return [[row.task, *(square_text(row.arms.get(arm)) for arm in arms)] for row in rows]


def _squares(cells: Sequence[Cell], plan: Plan) -> Iterator[Square]:
    for task, tries in grouped(cells, lambda cell: cell.slot.task).items():
        info = plan.tasks[task]
        if info.repo is not None:
            yield Square(
                repo=info.repo,
                task=info.name or task,
                outcomes=[cell.graded.outcome for cell in tries if cell.graded],
                second_try=any(cell.second_try for cell in tries),
                passed_before=any(map(passed_before, tries)),
                tampered=any(
                    grade.finding.tampering
                    for cell in tries
                    if cell.graded
                    for grade in cell.graded.grades
                ),
            )


def _worst_first(squares: Sequence[Square], key: Callable[[Square], str]) -> list[GridLine]:
    lines = [_line(name, own) for name, own in grouped(squares, key).items()]
    return sorted(lines, key=lambda line: (line.rate is None, line.rate, -line.counted))


def _line(name: str, squares: Sequence[Square]) -> GridLine:
    verdicts = [outcome.verdict for square in squares for outcome in square.outcomes]
    passed, excluded = verdicts.count(Verdict.CORRECT), verdicts.count(Verdict.EXCLUDED)
    counted = len(verdicts) - excluded
    return GridLine(name, passed, counted, excluded, passed / counted if counted else None)
