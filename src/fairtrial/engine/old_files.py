"""An arm's `files` as of a revision, from the files that it names and the suite's own text."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from fairtrial.arms.own_files import FileSource, OwnFiles
from fairtrial.core.errors import InputError, Problem
from fairtrial.engine.old_prompts import OldPrompts
from fairtrial.suite.revisions import as_of
from fairtrial.suite.settings import Place


def has_files(settings: Any, written_then: object) -> bool:
    had = isinstance(written_then, dict) and written_then.get("files")
    return hasattr(settings, "files") and bool(settings.files or had)


def add_files_then(
    old: OldPrompts, settings: Any, written_then: object, rev: str, place: Place
) -> None:
    if not has_files(settings, written_then):
        return
    sources = settings.files
    if isinstance(written_then, dict):
        try:
            written = written_then.get("files") or {}
            sources = TypeAdapter(OwnFiles).validate_python(written, context=place)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(Problem(f"at '{rev}', the arm's 'files' was wrong: {cause}")) from None
    elif any(isinstance(source, str) for source in sources.values()):
        old.unknown.append("files")
    then = old.settings["files"] = dict(sources)
    for path, source in sources.items():
        if isinstance(source, FileSource) and source.rev is None:
            with as_of(rev, place.folder, place.private) as revision:
                if revision.copy_under_any_name(source.path):
                    then[path] = source.model_copy(update={"rev": rev})
                else:
                    old.new_files.append(source.path)
                    del then[path]
