"""An arm's `env`: what its program is given, and which of that is secret."""

import os
import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_REFERENCE = re.compile(rf"\$\$(?=\{{)|\$\{{({_NAME.pattern})(?::-([^}}]*))?\}}")
_SECRET_NAME = re.compile(
    r"(KEYS?|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTH|AUTHORIZATION)\d*(_|$)",
    re.IGNORECASE,
)
_SETTING = re.compile(r"[\d.]{1,7}|true|false|yes|no|on|off", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)([^/\s]+)(?=@)")


def _as_mapping(value: object) -> object:
    names = [value] if isinstance(value, str) else value
    if isinstance(names, list | tuple):
        return dict.fromkeys(map(str, names))
    return value


def _checked(variables: dict[str, str | None]) -> dict[str, str | None]:
    for name, value in variables.items():
        if not _NAME.fullmatch(name):
            shown = name.partition("=")[0]
            raise ValueError(f"'{shown}' is not a variable's name; write [NAME] or {{NAME: value}}")
        if value and "\0" in value:
            raise ValueError(f"the value of {name} holds a NUL, which no variable can")
    return variables


Variables = Annotated[
    dict[str, str | None],
    BeforeValidator(_as_mapping, json_schema_input_type=dict[str, str | None] | list[str] | str),
    AfterValidator(_checked),
]
"""Values by name. None passes the user's own value through."""


class Environment:
    """Variables expanded against the user's environment."""

    def __init__(self, variables: Mapping[str, str | None]) -> None:
        self.values: dict[str, str] = {}
        self.public: dict[str, str] = {}
        """The values with their secrets taken out, so that a new key keeps stored attempts."""
        self.warnings: list[str] = []
        self.obstacles: list[str] = []
        self._secrets: set[str] = set()
        for name, template in variables.items():
            if template is None and name not in os.environ:
                self.warnings.append(f"env: {name} is not set, so it is not passed on")
            else:
                self._add(name, f"${{{name}}}" if template is None else template)

    @property
    def secrets(self) -> frozenset[str]:
        return frozenset(self._secrets)

    def _add(self, name: str, template: str) -> None:
        value = self.values[name] = _REFERENCE.sub(_expand, template)
        for reference in _REFERENCE.finditer(template):
            source, default = reference.groups()
            if source and default is None and source not in os.environ:
                self.obstacles.append(f"env: {name} needs the variable {source}; export it")
            elif source and (_is_secret(source, _expand(reference)) or _is_secret(name, value)):
                self._secrets.add(_expand(reference))
        self._secrets.update(url_passwords(value))
        if _is_secret(name, value):
            self._secrets.add(value)
            self.public[name] = ""
        else:
            self.public[name] = without_password(_REFERENCE.sub(_expand_public, template))


def _expand(reference: re.Match[str]) -> str:
    name, default = reference.groups()
    return (os.environ.get(name) or default or "") if name else "$"


def _expand_public(reference: re.Match[str]) -> str:
    value = _expand(reference)
    return reference[0] if _is_secret(reference[1] or "", value) else value


def _is_secret(name: str, value: str) -> bool:
    """TOKEN_LIMIT=4096 and USE_AUTH=true are settings, whatever their names suggest."""
    return bool(_SECRET_NAME.search(name)) and not _SETTING.fullmatch(value)


def url_passwords(text: str) -> list[str]:
    return [match[2] for match in _URL_PASSWORD.finditer(text)]


def without_password(text: str) -> str:
    return _URL_PASSWORD.sub(r"\1", text)
