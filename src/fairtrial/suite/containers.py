"""A task's `container`: how programs are run in its image."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from fairtrial.core.files import File, Files
from fairtrial.core.job import MIB
from fairtrial.core.task import Container, Script
from fairtrial.suite.reading import read_folder, refuse
from fairtrial.suite.settings import OneOrMore, Settings

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([kmg])i?b?)?")
_BASH = b"#!/usr/bin/env bash\n"
_MEGABYTES = {"k": 1 / 1024, "m": 1, "g": 1024}


def _megabytes(written: object) -> int:
    found = _SIZE.fullmatch(str(written).strip().lower())
    if not (found and (size := int(float(found[1]) * _MEGABYTES[found[2] or "m"]))):
        raise ValueError(f"'{written}' is not a size; write 512M or 4G")
    return size


def _absolute(path: str) -> str:
    if not path.startswith("/") or "\0" in path:
        raise ValueError(f"'{path}' must be an absolute path in the image")
    return path


def _passable(variables: dict[str, str]) -> dict[str, str]:
    for name, value in variables.items():
        if not name or "=" in name or "\0" in name + value:
            raise ValueError(f"{name!r} cannot be passed to a program as a variable")
    return variables


Size = Annotated[int, BeforeValidator(_megabytes, json_schema_input_type=int | str)]
"""In megabytes."""
ImagePath = Annotated[str, AfterValidator(_absolute)]
Variables = Annotated[dict[str, str], AfterValidator(_passable)]


class ContainerSettings(Settings):
    user: str | None = Field(None, description="The arm's, in place of the image's own.")
    workdir: ImagePath | None = Field(None, description="In place of the image's own.")
    env: Variables = Field(default_factory=dict, description="Added to the image's variables.")
    network: bool = Field(True, description="False takes the network from every arm.")
    memory: Size | None = Field(None, description="The most that an arm may use, such as 4G.")
    without: OneOrMore[ImagePath] = Field((), description="Paths that no arm finds there.")

    def with_keys_of(self, other: "ContainerSettings") -> "ContainerSettings":
        written = {key: getattr(other, key) for key in other.model_fields_set}
        return self.model_copy(update=written | {"env": self.env | other.env})

    def container(self) -> Container:
        memory = self.memory and self.memory * MIB
        return Container(self.user, self.workdir, self.env, self.network, memory, self.without)


def script_of(path: Path, env: Mapping[str, str], container: Container | None) -> Script:
    """A known answer, which is run as an arm would be. Raises InputError."""
    files = read_folder(path.parent) if path.is_file() else {}
    if path.name not in files:
        raise refuse(path, "is not a script; name a file, whose folder is put at /solution")
    command, own = shlex.quote(f"/solution/{path.name}"), container or Container()
    return Script(command, {"/solution": runnable(files, path.name)}, own.user, env, own.network)


def runnable(files: Files, script: str) -> Files:
    """A folder's files, with its script fit to be started however it was saved or checked out."""
    data = files[script].data
    if b"\r\n" in data[: data.find(b"\n") + 1]:
        data = data.replace(b"\r\n", b"\n")
    data = data.removeprefix(b"\xef\xbb\xbf")
    if files[script].kind == "link":
        return files
    return {**files, script: File(data if data[:2] == b"#!" else _BASH + data, "executable")}
