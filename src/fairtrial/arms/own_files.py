"""An arm's `files`: what it alone finds in the workspace, or does not find there."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from fairtrial.arms.privacy import Privacy
from fairtrial.arms.prompts import PromptFile
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.files import Changes, File, in_git, saved_text
from fairtrial.suite.reading import read_file, read_folder, refuse, shown
from fairtrial.suite.revisions import as_of
from fairtrial.suite.secret_files import is_secret
from fairtrial.suite.settings import Place, WorkspacePath

_TEXT_ENDINGS = (".md", ".json", ".jsonc", ".toml", ".txt")


class FileSource(PromptFile):
    path: Path = Field(description="A file, or a folder.")


def _is_no_name(text: str) -> str:
    name = text.strip()
    if len(name.split()) == 1 and name.lower().endswith(_TEXT_ENDINGS) and name[0] != "@":
        raise ValueError(f"this would be the file's text; for that file, write {{path: {name}}}")
    return text


def _is_text_or_a_source(written: object) -> object:
    if isinstance(written, list) or (isinstance(written, dict) and "path" not in written):
        raise ValueError("give text, {path: FILE} or null; JSON goes in quotes, or after `|`")
    return written


def _can_be_laid(path: str) -> str:
    if in_git(path) or path.startswith("~/") or "\n" in path:
        raise ValueError(f"{path!r} must be a file of the workspace, outside .git")
    return path


_Content = Annotated[
    Annotated[str, AfterValidator(_is_no_name), Tag("as text")]
    | Annotated[FileSource, Tag("in a file")],
    Discriminator(lambda value: "in a file" if isinstance(value, dict | FileSource) else "as text"),
    BeforeValidator(_is_text_or_a_source),
]
OwnFiles = dict[Annotated[WorkspacePath, AfterValidator(_can_be_laid)], _Content | None]
FILES_HELP = "For this arm alone, by path: text, {path: FILE}, or null to remove it."


def read_own_files(written: Mapping[str, str | FileSource | None], place: Place) -> Changes:
    """None stands for a file or a folder to remove. Raises InputError."""
    found: dict[str, File | None] = {}
    for path, source in sorted(written.items()):  # a folder first, so that a file in it wins
        if not isinstance(source, FileSource):
            found[path] = None if source is None else File.runnable(File.of(source).data)
        elif source.rev is None:
            found |= _read(path, source.path, Privacy(place.private))
        else:
            with as_of(source.rev, place.folder, place.private) as revision:
                if (copy := revision.copy_under_any_name(source.path)) is None:
                    raise InputError(Problem(f"git has no {shown(source.path)} at '{source.rev}'"))
                found |= _read(path, copy, Privacy([*place.private, *revision.private_copies()]))
    for path in found:
        if above := next((each for each in Path(path).parents if found.get(str(each))), None):
            raise InputError(Problem(f"files: '{above}' is a file, so it cannot hold '{path}'"))
    return found


def _read(path: str, source: Path, privacy: Privacy) -> dict[str, File]:
    if privacy.hides(source):
        raise refuse(source, "it is part of the suite or its checks, which no arm may see")
    if not source.is_dir():
        return {path: _as_utf8(path, read_file(source))}
    files = read_folder(source, lambda each: privacy.hides(each) or is_secret(each))
    found = {}
    for name, file in files.items():
        if file.kind == "link" and (source / name).is_file():  # its target may lie outside
            file = read_file(source / name)
        found[f"{path}/{name}"] = _as_utf8(name, file)
    if not found:
        raise refuse(source, "it holds no file to give the arm")
    return found


def _as_utf8(path: str, file: File) -> File:
    """Agents read UTF-8 alone, and pass over settings that follow a byte-order mark."""
    if file.kind == "link" or not path.endswith(_TEXT_ENDINGS):
        return file
    return File(File.of(saved_text(file.data).text).data, file.kind)
