"""What a plan needs to know of its tasks' images."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from fairtrial.core.errors import Problem
from fairtrial.core.run import Notice
from fairtrial.core.task import Start, Task
from fairtrial.core.text import some_of
from fairtrial.core.threads import cores, for_each
from fairtrial.sandbox.buildah import Buildah, obstacle
from fairtrial.workspaces.images import Images, swaps_in

SWAPPED = "images_swapped"


def why_no_images(sandbox: str) -> str | None:
    lacking = f"images need the bubblewrap sandbox, and this is '{sandbox}'"
    return obstacle() or (None if sandbox == "bubblewrap" else lacking)


def image_obstacles(tasks: Sequence[Task], sandbox: str = "bubblewrap") -> list[Problem]:
    task = next((task for task in tasks if task.input.start.image), None)
    if task is None:
        return []
    why = why_no_images(sandbox)
    cause = f"task '{task.id}' runs in an image, but {why}"
    return [Problem(cause, *task.origin or ())] if why else []


def with_digests(tasks: Sequence[Task], images: Images, abort: Callable[[], None]) -> list[Task]:
    """A scenario's steps share the image of its first, whose start alone is built."""
    firsts = {id(start): start for start in map(_first_start, tasks) if start.image}
    pinned: dict[int, Start] = {}

    def pin(start: Start) -> None:
        pinned[id(start)] = images.pinned(start)

    def with_digest(task: Task) -> Task:
        if (first := pinned.get(id(_first_start(task)))) is None:
            return task
        *earlier, last = (
            replace(
                step, input=replace(step.input, start=replace(step.input.start, image=first.image))
            )
            for step in (*task.earlier, task)
        )
        return replace(last, earlier=tuple(earlier))

    if firsts:
        for_each(firsts.values(), pin, min(cores(), len(firsts)), abort)
    return list(map(with_digest, tasks))


def _first_start(task: Task) -> Start:
    return (task.earlier[0] if task.earlier else task).input.start


def as_built(tasks: Sequence[Task]) -> list[Task]:
    """With the digests of the images that are there already. Nothing is built or pulled."""
    return with_digests(tasks, Images(Buildah(), lambda _: None, builds=False), lambda: None)


def swap_notices(tasks: Sequence[Task]) -> Iterator[Notice]:
    swaps = [
        own for task in tasks if (image := task.input.start.image) and (own := swaps_in(image))
    ]
    if swaps:
        pairs = {f"{other} for {name}": None for own in swaps for name, other in own.items()}
        yield Notice(
            SWAPPED,
            f"this score is not the official one: `images` gave {len(swaps):,} task(s) another"
            f" base than their own ({some_of(list(pairs), 3)})",
        )
