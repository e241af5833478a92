"""A task's `image`, with the suite's `images` in place of the bases that they name."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationInfo, field_validator

from fairtrial.core.task import ImageSource
from fairtrial.suite.settings import ExistingPath, Settings, place_of

DOCKERFILES = ("Dockerfile", "Containerfile")
ON_DISK = re.compile(r"(oci-archive|docker-archive|oci|dir):(?!\d+(?:/|$))([^:]+)(.*)")
"""The name of an image in a file or folder: its transport, its path, and which one in there."""
_NAME = re.compile(r"(?:[a-z-]+:(?://)?)?[A-Za-z0-9][\w.:/@+-]*", re.ASCII)


def _image_name(written: str, info: ValidationInfo) -> str:
    name = written.strip()
    if found := ON_DISK.fullmatch(name):
        if not (path := place_of(info).find(found[2])).exists():
            raise ValueError(f"no file or folder '{found[2]}'")
        return f"{found[1]}:{path}{found[3]}"
    if not _NAME.fullmatch(name) or name.endswith("/"):
        raise ValueError(
            f"{written!r} is not an image's name, such as ubuntu:24.04; for a folder with a"
            " Dockerfile, write {build: FOLDER}"
        )
    return name


ImageName = Annotated[str, AfterValidator(_image_name)]


class BuildSettings(Settings):
    build: ExistingPath = Field(description="A folder with a Dockerfile.")

    @field_validator("build")
    @classmethod
    def _has_a_dockerfile(cls, folder: Path) -> Path:
        if not folder.is_dir():
            raise ValueError(f"'{folder.name}' is a file; name the folder of the Dockerfile")
        if dockerfile_in(folder) is None:
            raise ValueError(f"the folder '{folder.name}' has no Dockerfile")
        return folder


ImageSetting = Annotated[
    Annotated[ImageName, Tag("by name")] | Annotated[BuildSettings, Tag("to build")],
    Discriminator(lambda value: "to build" if isinstance(value, dict | Settings) else "by name"),
]


def dockerfile_in(folder: Path) -> Path | None:
    return next((folder / name for name in DOCKERFILES if (folder / name).is_file()), None)


def full_name(name: str) -> str:
    """As Docker reads a name: `ubuntu` is `docker.io/library/ubuntu:latest`."""
    if ON_DISK.fullmatch(name) or name.startswith(("docker-daemon:", "containers-storage:")):
        return name
    name = name.removeprefix("docker://")
    host, slash, rest = name.partition("/")
    if not slash or not (host == "localhost" or "." in host or ":" in host):
        host, rest = "docker.io", name
    if host == "docker.io" and "/" not in rest:
        rest = f"library/{rest}"
    return f"{host}/{rest}" if ":" in rest else f"{host}/{rest}:latest"


def source_of(
    setting: str | BuildSettings | None, swaps: Mapping[str, str], private: Collection[Path]
) -> ImageSource | None:
    if setting is None:
        return None
    by_full_name = {full_name(name): other for name, other in swaps.items()}
    if isinstance(setting, str):
        return ImageSource(name=setting, swaps=by_full_name)
    folder = setting.build
    inside = sorted(str(path.relative_to(folder)) for path in private if folder in path.parents)
    return ImageSource(context=str(folder), swaps=by_full_name, left_out=inside)
