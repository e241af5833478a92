"""An arm's `system`, `template` and `params` as of a revision, from its files and the suite's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from fairtrial.arms.prompts import PromptFile, PromptSource, text_as_of
from fairtrial.arms.request_extras import OWN_SETTINGS, Params
from fairtrial.core.errors import InputError, Problem
from fairtrial.suite.reading import shown
from fairtrial.suite.settings import Place, as_json
from fairtrial.suite.yaml_values import parse_yaml

PROMPT_KEYS: Mapping[str, Any] = {
    "system": PromptSource,
    "template": PromptSource,
    "params": Params,
}


class OldPrompts(NamedTuple):
    settings: dict[str, Any]
    """By key, in place of today's."""
    new_files: list[Path]
    unknown: list[str]
    """The keys that are written in a suite of which git has no such arm. They stay as today."""


def arms_as_of(suite: Path, rev: str, place: Place) -> Mapping[str, Any]:
    """As the suite file had them, unchecked. A suite in Python cannot be read without a run."""
    if suite.suffix.lower() not in (".yaml", ".yml", ".json"):
        return {}
    text = text_as_of(suite, rev, place) or ""
    root, _ = parse_yaml(text, f"{shown(suite)}@{rev}", typed=True)
    arms = root.get("arms") if isinstance(root, dict) else None
    return arms if isinstance(arms, dict) else {}


def prompts_then(settings: Any, written_then: object, rev: str, place: Place) -> OldPrompts:
    old = OldPrompts({}, [], [])
    for key in (key for key in PROMPT_KEYS if hasattr(settings, key)):
        value = today = getattr(settings, key)
        if isinstance(written_then, dict):
            value = _validated(key, written_then.get(key), rev, place)
        elif today and not isinstance(today, PromptFile):
            old.unknown.append(key)
        if isinstance(value, PromptFile) and value.rev is None:
            if text_as_of(value.path, rev, place) is None:
                old.new_files.append(value.path)
                value = None
            else:
                value = value.model_copy(update={"rev": rev})
        old.settings[key] = value
    if isinstance(written_then, dict) and "params" in old.settings:
        params = old.settings["params"]
        own = (name for name in OWN_SETTINGS if name in params or name in settings.params)
        old.settings.update({n: params.get(n, as_json(written_then.get(n))) for n in own})
    return old


def _validated(key: str, written: object, rev: str, place: Place) -> object:
    if written is None:
        return {} if key == "params" else None
    try:
        return TypeAdapter(PROMPT_KEYS[key]).validate_python(written, context=place)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(Problem(f"at '{rev}', the arm's '{key}' was not valid: {cause}")) from None
