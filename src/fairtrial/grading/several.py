"""Which block is which file, when an answer has several files and the reply is vague about it."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from fairtrial.core.task import Task
from fairtrial.grading.fences import Block
from fairtrial.grading.labels import is_transcript, label_fits
from fairtrial.languages import language_of

Named = Sequence[tuple[str | None, Block]]
"""Blocks in order, each with the path that the reply gives it."""


def placed(named: Named, task: Task) -> Named:
    """The blocks, each given the one answer file that it can be, if there is just one."""
    paths = [_in_full(path, task) if path else None for path, _ in named]
    free = [path for path in task.answer_files if path not in paths]
    return [
        (path or _file_for(block, free, task), block)
        for path, (_, block) in zip(paths, named, strict=True)
    ]


def _in_full(path: str, task: Task) -> str:
    """A reply may say `cart.ex` for `lib/shop/cart.ex`."""
    full = [each for each in task.answer_files if each.endswith(f"/{path}")]
    exact = path in task.answer_files or path in task.input.start.files
    return full[0] if len(full) == 1 and not exact else path


def _file_for(block: Block, free: Sequence[str], task: Task) -> str | None:
    if is_transcript(block):
        return None
    fitting = [path for path in task.answer_files if not block.label or label_fits(block, path)]
    if len(fitting) > 1:
        fitting = [path for path in fitting if _defines_its_names(block, path, task)]
    return fitting[0] if len(fitting) == 1 and fitting[0] in free else None


def _defines_its_names(block: Block, path: str, task: Task) -> bool:
    """Those of the file's stub, or the one that the file is named after."""
    language = language_of(path)
    if language is None:
        return False
    stub = task.input.start.files.get(path)
    wanted = [PurePosixPath(path).stem, *language.definitions(stub.text if stub else "")]
    return not {*map(_plain, wanted)}.isdisjoint(map(_plain, language.definitions(block.code)))


def _plain(name: str) -> str:
    return name.rpartition(".")[2].replace("_", "").replace("-", "").lower()
