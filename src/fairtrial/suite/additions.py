"""Choosing among imported tasks, and adding to them, without editing their pool."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from fairtrial.core.errors import InputError, suggestion
from fairtrial.suite.document import Spot
from fairtrial.suite.schema import TaskSettings


def id_of(task: Spot) -> str:
    return str(task.at("id").value)


def _matching(pattern: str, ids: Collection[str]) -> list[str]:
    """The ids that a glob names. `leap` will do for `python/leap`."""
    if pattern in ids:
        return [pattern]
    whole = [name for name in ids if fnmatchcase(name, pattern)]
    return whole or [name for name in ids if fnmatchcase(name.partition("/")[2], pattern)]


def named(pattern: str, ids: Collection[str], spot: Spot) -> list[str]:
    if found := _matching(pattern, ids):
        return found
    cause = f"no imported task matches '{pattern}'; {suggestion(pattern, ids)}"
    if spot.has("id"):
        cause = f"missing key 'prompt', and {cause}"
    raise InputError(spot.problem(cause))


def chosen(entry: Spot, ids: Collection[str]) -> set[str]:
    """What the `only` and `exclude` of a `from` entry leave."""

    def under(key: str) -> set[str]:
        return {name for spot in entry.entries(key) for name in named(str(spot.value), ids, spot)}

    kept = (under("only") if entry.has("only") else set(ids)) - under("exclude")
    if ids and not kept:
        raise InputError(entry.problem("'only' and 'exclude' leave no task"))
    return kept


def as_task(addition: Spot) -> Spot:
    """An addition takes the keys of a task, but needs neither `id` nor `prompt`."""
    if not isinstance(addition.value, dict):
        raise InputError(addition.problem("expected keys to add, such as `checks` or `scaffold`"))
    if addition.has("prompt"):
        raise InputError(addition.at("prompt").problem("an imported task keeps its 'prompt'"))
    value = type(addition.value)(addition.value | {"id": "added", "prompt": ""})
    if lines := getattr(addition.value, "lines", None):
        vars(value)["lines"] = {"id": addition.line, "prompt": addition.line} | lines
    return Spot(value, addition.file, addition.line)


def extended(own: TaskSettings, added: TaskSettings) -> TaskSettings:
    """Examples, tags and files join the task's own; any other key replaces it."""
    update = {key: getattr(added, key) for key in added.model_fields_set - {"id", "prompt"}}
    joined = {
        "good": own.good + added.good,
        "bad": own.bad + added.bad,
        "tags": own.tags | added.tags,
        "files": own.files | added.files,
    }
    return own.model_copy(update=update | joined)
