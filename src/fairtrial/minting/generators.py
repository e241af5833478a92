"""Sources of labels: built in, from an entry point, or a function in the user's file."""

import runpy
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.core.keys import key_of
from fairtrial.core.registry import Registry
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.frozen import Label
from fairtrial.suite.settings import Place

Generator = Callable[[Random], Iterable[Mapping[str, Any]]]
"""Yields the fields of a Label, and may never end. `id` is optional."""

GENERATORS: Registry[Generator] = Registry(
    "fairtrial.generators", {"emmet": "fairtrial.minting.emmet:labels"}
)

_DRAWS_PER_LABEL = 50


def generated(name: str, count: int, seed: int, folder: Path) -> list[Label]:
    """Up to `count` labels that differ."""
    labels: dict[str, Label] = {}
    problems, place = Problems(), Place(folder)
    stem = name.rpartition(":")[2]
    try:
        drawn = _generator(name, folder)(Random(seed))
        for number, fields in enumerate(islice(drawn, count * _DRAWS_PER_LABEL), 1):
            key = key_of(fields)
            spot = Spot({"id": f"{stem}-{key[:10]}", **fields}, f"{name}, label", number)
            if key not in labels and (label := problems.validate(Label, spot, place)):
                labels[key] = label
            problems.raise_any()
            if len(labels) == count:
                break
    except InputError:
        raise
    except Exception as error:  # the user's code may raise anything
        cause = f"the generator {name} failed: {type(error).__name__}: {error}"
        raise InputError(Problem(cause)) from None
    return list(labels.values())


def _generator(name: str, folder: Path) -> Generator:
    file, colon, function = name.rpartition(":")
    if not colon:
        if found := GENERATORS.get(name):
            return found
        hint = suggestion(name, GENERATORS.names())
        raise InputError(Problem(f"unknown generator '{name}'; {hint} (or file.py:function)"))
    path = Path(file) if Path(file).is_file() else folder / file
    if not path.is_file():
        raise InputError(Problem(f"no generator file at {file}"))
    own: Generator | None = runpy.run_path(str(path)).get(function)
    if not callable(own):
        raise InputError(Problem(f"it defines no function '{function}'", file))
    return own
