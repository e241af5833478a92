"""The work planned for each cell, the key of its attempt, and the chains that steps form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairtrial.arms.base import BaseArm
from fairtrial.core.files import Files
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Arm
from fairtrial.core.run import Slot
from fairtrial.core.task import Task
from fairtrial.core.triggers import MOST_CALLS


@dataclass(frozen=True, slots=True)
class PlannedCell:
    """The work for one cell: grade `stored`, else dispatch `arm`. With neither, it is missing."""

    slot: Slot
    task: Task
    arm: Arm | None = None
    key: str = ""
    stored: int | None = None
    second_try: bool = False
    fresh: bool = False
    """Take no attempt from the store but `stored`."""
    too_old: int = 0
    """Take no attempt from the store up to this id, but `stored`."""
    passed_over: Literal["unversioned", "doubtful"] | None = None
    """Why an attempt with its key does not serve, where the user would not know."""

    @property
    def needs_dispatch(self) -> bool:
        return self.arm is not None and self.stored is None


def skills_given(cells: Sequence[PlannedCell]) -> dict[str, dict[str, Files]]:
    """By arm and name. An arm with a glob has other skills from task to task."""
    arms = {(cell.slot.arm, id(cell.arm)): cell.arm for cell in cells if not cell.task.step_arm}
    found: dict[str, dict[str, Files]] = {}
    for (name, _), arm in arms.items():
        for skill in arm.skills if isinstance(arm, BaseArm) else ():
            found.setdefault(name, {})[skill.name] = skill.files
    return found


def attempt_timeout(task: Task, arm: Arm) -> float:
    return float(arm.timeout or task.timeout)


def until_loaded(task: Task, arm: Arm) -> str | None:
    """As in a Request."""
    return task.trigger.decided_by(arm.info.choosable or ()) if task.trigger else None


def identity_of(arm: Arm, task_id: str, repeat: int) -> object:
    """With the arm's `files` and `version`, so that no kind of arm can leave them out."""
    identity, version = arm.identity(task_id, repeat), arm.info.version
    if isinstance(arm, BaseArm) and arm.own_files:
        identity = [identity, {"files": arm.own_files}]
    return identity if version is None else [identity, {"version": version}]


def attempt_key(task: Task, arm: Arm, repeat: int, given: str | None = None) -> str:
    """`given` saves working out the task's `input_key` again."""
    # A replay finds its line by the row's number. To any other arm, a row that moved is the same.
    name = task.row if task.row and arm.recorded is None else task.id
    identity = identity_of(arm, name, repeat)
    if (filled := arm.filled(task.input)) is not None:
        identity = [identity, {"filled": filled}]
    if (skill := until_loaded(task, arm)) is not None:
        identity = [identity, {"until_loaded": skill, "most_calls": MOST_CALLS}]
    return key_of(given or input_key(task), identity, attempt_timeout(task, arm), repeat)


def arm_key(arm: Arm) -> str:
    """What every attempt of the arm depends on, whatever its task."""
    identity = identity_of(arm, "", 0) if arm.recorded is None else None
    texts = arm.prompts.texts if isinstance(arm, BaseArm) else {}
    return key_of(identity, arm.timeout, *([texts] if texts else ()))


def input_key(task: Task) -> str:
    return key_of({"row": task.row} if task.row else task.id, task.input)


def chains(cells: Sequence[PlannedCell]) -> list[list[PlannedCell]]:
    """An ordinary task's cell is a chain of one."""
    found: dict[object, list[PlannedCell]] = {}
    for planned in cells:
        task, slot = planned.task, planned.slot
        chain = (task.repo, task.scenario, slot.arm, slot.repeat) if task.scenario else slot
        found.setdefault(chain, []).append(planned)
    return list(found.values())
