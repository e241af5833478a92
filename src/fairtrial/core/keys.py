"""Content keys: equal values give equal keys on any machine."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import PurePath
from typing import Any

UNKEYED = {"keyed": False}
"""The metadata of a dataclass field that no key depends on."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def key_of(*parts: object) -> str:
    """A key over JSON values, bytes, paths, mappings and dataclasses of them."""
    return digest(_ENCODER.encode(parts).encode("ascii"))


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return digest(value)
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value):
        # Unset fields are left out, so that a new optional field keeps stored keys valid.
        keyed = _keyed_fields(value.__class__)
        return {name: item for name in keyed if (item := getattr(value, name)) is not None}
    raise TypeError(f"a {type(value).__name__} cannot be part of a key")


@cache
def _keyed_fields(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.metadata.get("keyed", True)]


_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_plain)
