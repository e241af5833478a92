"""What a command says that it spent, in $FAIRTRIAL_USAGE_FILE."""

import json
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fairtrial.core.attempt import Usage


def _not_a_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("not a number")
    return value


_Tokens = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(_not_a_truth_value)]
_Dollars = Annotated[float, Field(ge=0, le=10**9), BeforeValidator(_not_a_truth_value)]
_Label = Annotated[str, Field(max_length=200)]


class _Reported(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    model: _Label | None = None
    input_tokens: _Tokens | None = None
    output_tokens: _Tokens | None = None
    cache_read_tokens: _Tokens | None = None
    cache_write_tokens: _Tokens | None = None
    cost: _Dollars | None = None
    stage: _Label | None = None


def read_usage(data: bytes) -> tuple[Usage, str | None]:
    """The usage, and what was wrong with the file. A bad value is unknown; the rest stand."""
    if not data.strip():
        return Usage(), None
    try:
        fields = json.loads(data)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return Usage(), "the usage file is not one JSON object, so it is ignored"
    fields = {name: fields[name] for name in _Reported.model_fields if name in fields}
    try:
        return Usage(**dict(_Reported.model_validate(fields))), None
    except ValidationError as error:
        bad = {str(fault["loc"][0]) for fault in error.errors()}
    rest = _Reported.model_validate({name: fields[name] for name in fields.keys() - bad})
    return Usage(**dict(rest)), f"the usage file's {', '.join(sorted(bad))} is not valid"
