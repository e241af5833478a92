"""Many cells in flight at once: those that wait on a chat server, beside a few that compute."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Self

from fairtrial.arms.model import ModelArm
from fairtrial.core.errors import Cancelled
from fairtrial.core.keys import key_of
from fairtrial.core.pacing import MOST_AT_ONCE, Gate
from fairtrial.core.protocols import Arm, Sandbox
from fairtrial.core.run import Slot
from fairtrial.core.task import Task
from fairtrial.engine.cells import PlannedCell

_FIRST_CELLS = 2
_MORE_FOR_EACH_ANSWER = 2
# In a longer run a task's next repeat may come after the provider has dropped its cache.
_SHORT_RUN = 4 * MOST_AT_ONCE


def waits_on_chat(cells: Sequence[PlannedCell], judge: Arm | None) -> bool:
    """A container lives until its cell is graded, so tasks with an image are never crowded."""
    if any(planned.task.repo or planned.task.input.start.image for planned in cells):
        return False
    return any(
        planned.needs_dispatch and isinstance(planned.arm, ModelArm) for planned in cells
    ) or (isinstance(judge, ModelArm) and any(c.asks_judge for p in cells for c in p.task.checks))


def prepares(task: Task) -> bool:
    """Whether a program may have to run before an arm can start."""
    return bool(task.input.start.setup or task.scaffold)


def computes(task: Task, judge: Arm | None) -> bool:
    """Whether its grading starts programs."""
    by_program = judge is not None and not isinstance(judge, ModelArm)
    return prepares(task) or any(
        check.runs_code or check.tools(task) or (check.asks_judge and by_program)
        for check in task.checks
    )


class Seat:
    """One cell's hold on a core. Only its thread uses it."""

    def __init__(self, wait: Callable[[], AbstractContextManager[object]]) -> None:
        self._wait = wait
        self._held: ExitStack | None = None

    def take(self) -> None:
        if self._held is None:
            held = ExitStack()
            held.enter_context(self._wait())
            self._held = held

    def leave(self) -> None:
        held, self._held = self._held, None
        if held:
            held.close()

    @contextmanager
    def vacated(self) -> Iterator[None]:
        was_held = self._held is not None
        self.leave()
        yield
        if was_held:
            self.take()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()


class Crowd:
    """Holds programs to `cores`, and lets each arm have more cells under way as they go well.

    So a wrong key, a broken arm or a broken judge shows after a few requests.
    """

    def __init__(self, cores: int, sandbox: Sandbox) -> None:
        self._cores = cores
        self._sandbox = sandbox
        self._seats = Gate(lambda taken: taken < cores)
        self._mutex = threading.Lock()
        self._windows: dict[str, Gate] = {}
        self._answered: Counter[str] = Counter()

    def seat(self) -> Seat:
        return Seat(lambda: self._seats.passed(self._check))

    def window(self, planned: PlannedCell) -> AbstractContextManager[object]:
        """Held from before a cell's dispatch until it is graded."""
        arm = planned.slot.arm
        first = _FIRST_CELLS if isinstance(planned.arm, ModelArm) else self._cores

        def has_room(under_way: int) -> bool:
            return under_way < first + _MORE_FOR_EACH_ANSWER * self._answered[arm]

        with self._mutex:
            gate = self._windows.setdefault(arm, Gate(has_room))
        return gate.passed(self._check)

    def went_well(self, slot: Slot) -> None:
        with self._mutex:
            self._answered[slot.arm] += 1

    def _check(self) -> None:
        if self._sandbox.closed:
            raise Cancelled


class NoCrowd:
    """Where the number of threads is all that limits the work."""

    def seat(self) -> Seat:
        return Seat(nullcontext)

    def window(self, planned: PlannedCell) -> AbstractContextManager[object]:
        return nullcontext()

    def went_well(self, slot: Slot) -> None: ...


def sharing_a_system(cells: Sequence[PlannedCell]) -> set[Slot]:
    """The cells whose system prompt is sent again soon. To cache any other would cost more."""
    asked = [(p, p.arm) for p in cells if p.needs_dispatch and isinstance(p.arm, ModelArm)]
    uses: dict[Hashable, list[PlannedCell]] = {}
    for planned, arm in asked:
        when = planned.slot.repeat if len(asked) > _SHORT_RUN else None
        system = hash(arm.system_for(planned.task.input))
        uses.setdefault((arm.endpoint, arm.info.model, system, when), []).append(planned)
    return {
        planned.slot
        for group in uses.values()
        for planned in group
        if len(group) > 1 or planned.task.input.turns
    }


def sharing_statements(cells: Sequence[PlannedCell]) -> dict[str, bool]:
    """For each judged task, whether the judge is asked the same about another cell."""
    asks = {
        task.id: key_of([check.identity() for check in judged])
        for task in {planned.task.id: planned.task for planned in cells}.values()
        if (judged := [check for check in task.checks if check.asks_judge])
    }
    uses = Counter(asks[planned.task.id] for planned in cells if planned.task.id in asks)
    return {task: uses[asked] > 1 for task, asked in asks.items()} if uses.total() > 1 else {}
