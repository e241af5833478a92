"""The arguments that several tools share."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from fairtrial.core.errors import FairtrialError

Folder = Annotated[
    str, Field(description="Where relative paths start, and a campaign is kept. Default: cwd.")
]
SuitePath = Annotated[str, Field(description="A suite file or its folder. Default: the one here.")]
Format = Annotated[Literal["text", "json"], Field(description="How to write the answer.")]
Agent = Annotated[str, Field(description="An agent program to try, such as claude-code or codex.")]
Model = Annotated[str, Field(description="A model to use in place of the suite's.")]
Bead = Annotated[str, Field(description="A parent bead: each failure cluster gets one child.")]
Tasks = Annotated[tuple[str, ...], Field(description="Only these task ids or globs.")]


def folder_of(working_directory: str) -> Path:
    folder = Path(working_directory).expanduser().absolute()
    if not folder.is_dir():
        raise FairtrialError(f"working_directory {folder} is not a folder")
    return folder


def path_of(path: str, working_directory: str) -> Path:
    return folder_of(working_directory) / Path(path).expanduser()
