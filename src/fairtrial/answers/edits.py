"""The files that a reply's edits make of the starting files. docs/answers.md has the rules."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import PurePosixPath

from fairtrial.answers.edit_formats import Edit, Edits, find_edits
from fairtrial.answers.fences import fenced_blocks, has_fence, line_set, plain_lines
from fairtrial.answers.files import PROSE_EXTENSIONS, extract_files
from fairtrial.answers.patching import Budget, CannotApply, Text, TooMuchWork, patched
from fairtrial.core.files import (
    Changes,
    File,
    Workspace,
    encode,
    folders_of,
    names_in,
    stays_inside,
)
from fairtrial.core.protocols import Sandbox
from fairtrial.core.task import Start, Task
from fairtrial.core.text import shortened
from fairtrial.languages import language_in
from fairtrial.languages.base import BaseLanguage

_PATCH_EXTENSIONS = (".diff", ".patch")
_WORD = re.compile(r"[\w./-]++")
_LONGEST_PATH = 250  # bytes, which every file system takes


@dataclass(frozen=True, slots=True)
class Tree:
    """The starting files, which are read only as far as an edit needs them."""

    read: Callable[[str], File | None]
    paths: Callable[[], Collection[str]]

    @classmethod
    def known(cls, start: Start) -> "Tree":
        """Those that are known without a clone or a run of `setup`."""
        later = start.later or {}
        return cls(
            lambda path: later.get(path, start.files.get(path)),
            lambda: [path for path, file in {**start.files, **later}.items() if file],
        )

    @classmethod
    def of(cls, workspace: Workspace, sandbox: Sandbox) -> "Tree":
        return cls(partial(sandbox.read, workspace), partial(sandbox.paths, workspace))


@dataclass(frozen=True, slots=True)
class Edited:
    changes: Changes = field(default_factory=dict)
    fault: str = ""
    """Why an edit cannot be applied. Then none is."""


def apply_edits(reply: str, task: Task, tree: Tree, settled: Collection[str] = ()) -> Edited | None:
    """None if the reply does not answer with edits. The arm itself changed the files `settled`."""
    wanted = [task.answer_file, *task.answer_files, *(check.file for check in task.checks)]
    if any(path.lower().endswith(_PATCH_EXTENSIONS) for path in wanted if path):
        return None
    text = plain_lines(reply)
    found = find_edits(text)
    if not found.edits:
        return None
    editor = _Editor(task, tree, found, settled)
    if editor.only_quotes(text):
        return None
    try:
        return Edited(editor.changes())
    except (CannotApply, TooMuchWork) as error:
        return Edited(fault=f"the edit cannot be applied: {error}")


class _Editor:
    def __init__(self, task: Task, tree: Tree, found: Edits, settled: Collection[str]) -> None:
        self._task, self._tree, self._found, self._settled = task, tree, found, settled
        self._start = cache(tree.read)
        self._answers = list(dict.fromkeys(filter(None, [task.answer_file, *task.answer_files])))
        self._budget = Budget()
        self._files: dict[str, File | None] = {}
        self._before_last: dict[str, File | None] = {}
        self._made: set[object] = set()
        self._new_folders: set[str] = set()
        self._defined: dict[str, set[str]] = {}
        self._last_path: str | None = None

    def only_quotes(self, text: str) -> bool:
        """Whether the reply is a document, and the edits are among the things that it shows."""
        path = self._task.answer_file
        if path is None or PurePosixPath(path).suffix.lower() not in PROSE_EXTENSIONS:
            return False
        named = {PurePosixPath(each).name for edit in self._found.edits for each in edit.paths}
        if PurePosixPath(path).name in named:
            return False
        own = line_set(self._start_text(path))
        quoted = any(edit.texts(" -") & own for edit in self._found.edits)
        is_bulk = 2 * len(self._found.rest) < len(text)
        return bool(named) or not (quoted or (own and is_bulk))

    def changes(self) -> Changes:
        beside, after = self._whole_files(self._found.rest), self._whole_files(self._found.after)
        whole = {p: text for p, text in beside.items() if self._stands_alone(p, text, ())}
        by_path: dict[str, list[Edit]] = {}
        faults: dict[str, CannotApply] = {}
        for edit in self._found.edits:
            path = ""
            try:
                path = self._target(edit, whole)
                by_path.setdefault(path, []).append(edit)
                if path not in faults and path not in self._settled:
                    self._apply(edit, path)
            except CannotApply as fault:
                # Beside a whole answer, a diff of no file of the task's is an example.
                is_example = not path or not (self._start(path) or path in self._answers)
                if not (is_example and self._task.answer_file in whole):
                    faults.setdefault(path, fault)
        for path, text in beside.items():
            edits, result = by_path.get(path, []), self._files.get(path)
            if result and path not in faults and line_set(text) <= line_set(result.text):
                continue  # it shows what the edits made, or a part of that
            if path in after and self._stands_alone(path, after[path], edits):
                chosen: File | None = self._with_data(path, encode(after[path]))
            else:
                chosen = self._reconciled(path, text, edits, failed=path in faults)
            if chosen:
                self._files[path] = chosen
                faults.pop(path, None)
        if faults:
            raise next(iter(faults.values()))
        changed = {path: file for path, file in self._files.items() if file != self._start(path)}
        return {path: file for path, file in changed.items() if path not in self._settled}

    # Whole files beside the edits

    def _whole_files(self, text: str) -> dict[str, str]:
        if not has_fence(text):
            return {}
        target = self._task.answer_file
        files = extract_files(text, "response", self._task, self._start_text(target))
        if target in files and files[target].strip() == text.strip():
            del files[target]  # remarks on an edit are not the document
        return {p: code for p, code in files.items() if self._start(p) or not self._obstacle(p)}

    def _stands_alone(self, path: str, text: str, edits: Sequence[Edit]) -> bool:
        """Whether it is a new version of the file, and not an excerpt or an example of use."""
        start = self._start_text(path)
        own, old = line_set(text), line_set(start)
        if own <= old:
            return False
        added = {line for edit in edits for line in edit.texts("+")}
        expected = old.difference(*(edit.texts("-") for edit in edits)) | added
        if language := language_in(self._task, path):
            names = {*language.definitions(start)}
            if path == self._task.answer_file:
                names.update(self._task.entry_points)
            if names:
                # Not those that were brought in from the starting file for an example's sake.
                defined = language.definitions(text)
                return names <= {*defined} and names <= self._defined_in_reply(language)
        return 2 * len(own & expected) > len(expected) or not expected

    def _defined_in_reply(self, language: BaseLanguage) -> set[str]:
        if language.name not in self._defined:
            blocks = fenced_blocks(self._found.rest)
            self._defined[language.name] = {n for b in blocks for n in language.definitions(b.code)}
        return self._defined[language.name]

    def _reconciled(
        self, path: str, text: str, edits: Sequence[Edit], *, failed: bool
    ) -> File | None:
        """The file, if the code that stands before or among its edits decides it."""
        start, own = self._start_text(path), line_set(text)
        given = self._with_data(path, encode(text))
        if not (self._stands_alone(path, text, edits) or (failed and not start.strip())):
            is_new = not own <= line_set(start)
            shows_result = bool(edits) and all(own >= edit.texts("+") for edit in edits)
            return given if failed and is_new and shows_result and len(own) > 1 else None
        with suppress(CannotApply):
            hunks = [hunk for edit in edits if not edit.texts("+") <= own for hunk in edit.hunks]
            if hunks and all(edit.texts(" -") for edit in edits):
                # They fit it and are not in it yet, so it is the code that they correct.
                corrected = patched(Text.of(given.data), hunks, self._budget)
                return replace(given, data=corrected.data) if failed else None
        return given

    # Which file an edit means

    def _target(self, edit: Edit, whole: Mapping[str, str]) -> str:
        names = self._names(edit)
        if edit.action == "create" and names:
            return names[-1]
        for name in names if edit.action == "rename" else reversed(names):
            if self._current(name) or name in whole or name in self._answers:
                return name
        for name in names:
            fuller = self._by_name.get(PurePosixPath(name).name, [])
            self._budget.spend(fuller)
            if len(fuller := [path for path in fuller if path.endswith(f"/{name}")]) == 1:
                return fuller[0]
        if names:
            # Told no file name, a model makes one up.
            answer = self._task.answer_file
            is_made_up = answer and PurePosixPath(answer).name not in self._task.input.prompt
            if not (is_made_up and edit.texts(" -") and edit.action == "change"):
                return names[-1]
        return self._guess(edit) or next(iter([*names, *self._answers]), "") or _no_file()

    def _names(self, edit: Edit) -> list[str]:
        names = []
        for written in (path.replace("\\", "/") for path in edit.paths):
            name = "/".join(names_in(written))
            is_usable = stays_inside(written) and not written.startswith("~")
            if not is_usable or ".git" in names_in(name.lower()):
                raise CannotApply(f"{shortened(written, 80)} is outside the workspace")
            if len(encode(name)) > _LONGEST_PATH or not name.isprintable():
                raise CannotApply(f"{shortened(ascii(name), 80)} is no name for a file")
            names.append(name)
        is_paired = [name[:2] for name in names] == ["a/", "b/"]

        def has_prefix(name: str) -> bool:
            is_folder = not is_paired and str(PurePosixPath(name).parent) in self._folders
            return edit.is_diff and name.startswith(("a/", "b/")) and not is_folder

        return [name[2:] if has_prefix(name) else name for name in names]

    def _guess(self, edit: Edit) -> str | None:
        """For an edit that names no file: the likeliest one that it fits."""
        mentioned, previous = self._mentioned(edit.lead), [self._last_path or ""]
        for paths in (mentioned, previous, self._answers[:1], self._answers, self._others):
            fitting = [path for path in paths if path and self._fits(edit, path)]
            if len(fitting) > 1:
                raise CannotApply(f"it names no file, and fits {fitting[0]} and {fitting[1]}")
            if fitting:
                return fitting[0]
        sole = self._others if len(self._others) == 1 else []
        return next(filter(None, [*mentioned, *previous, *self._answers, *sole]), None)

    def _fits(self, edit: Edit, path: str) -> bool:
        if (file := self._current(path)) is None or file.kind == "link":
            return False
        try:
            patched(Text.of(file.data), edit.hunks, self._budget)
        except CannotApply:
            return False
        return True

    def _mentioned(self, text: str) -> list[str]:
        words = dict.fromkeys(word.rstrip(".") for word in _WORD.findall(text))
        named = ((word, self._by_name.get(word.rpartition("/")[2], ())) for word in words)
        return [path for word, paths in named for path in paths if f"/{path}".endswith(f"/{word}")]

    @cached_property
    def _others(self) -> list[str]:
        """A repo is too large to try every file, so only those that somebody spoke of."""
        start = self._task.input.start
        spoken_of = self._mentioned(f"{self._task.input.prompt}\n{self._found.rest}")
        return list(dict.fromkeys([*spoken_of, *start.files, *(start.later or ())]))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in dict.fromkeys([*self._tree.paths(), *self._answers]):
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths

    @cached_property
    def _folders(self) -> set[str]:
        return {each for paths in self._by_name.values() for p in paths for each in folders_of(p)}

    # Applying

    def _apply(self, edit: Edit, path: str) -> None:
        if edit.flaw:
            raise CannotApply(edit.flaw)
        self._last_path, current = path, self._current(path)
        identity = (path, edit.action, *edit.hunks)
        is_repeat = identity in self._made
        if is_repeat and edit.is_diff:
            return
        try:
            result = self._result(edit, path, current)
        except CannotApply:
            if is_repeat:
                return
            if path not in self._before_last:
                raise
            # A second try takes the place of the edit before it.
            current = self._before_last[path]
            result = self._result(edit, path, current)
        self._made.add(identity)
        self._before_last[path] = current
        if edit.action == "rename" and edit.paths:
            self._files[path], path = None, self._names(edit)[-1]
        if result and not self._current(path):
            if obstacle := self._obstacle(path):
                raise CannotApply(obstacle)
            self._new_folders.update(folders_of(path))
        self._files[path] = result

    def _result(self, edit: Edit, path: str, file: File | None) -> File | None:
        needs_file = edit.action in ("delete", "rename") or edit.texts(" -")
        if file is None and needs_file and edit.action != "create":
            raise CannotApply(f"{path} does not exist")
        if edit.action == "delete":
            return None
        if file and file.kind == "link":
            raise CannotApply(f"{path} is a link")
        try:
            if file is None or edit.action == "create":
                lines = (line for hunk in edit.hunks for sign, line in hunk.lines if sign != "-")
                data = encode("".join(f"{line}\n" for line in lines))
                if edit.hunks and edit.hunks[-1].final_newline is False:
                    data = data.removesuffix(b"\n")
            else:
                data = patched(Text.of(file.data), edit.hunks, self._budget).data
        except CannotApply as fault:
            raise CannotApply(f"{path} {fault}") from None
        if edit.executable is not None:
            return File(data, "executable" if edit.executable else "file")
        return replace(file or File(b""), data=data)

    def _obstacle(self, path: str) -> str | None:
        """Why no file can be made here. A link on the way could lead out of the workspace."""
        if path in self._folders or path in self._new_folders or ".git" in names_in(path):
            return f"{path} cannot be a file"
        blocking = next(filter(self._current, folders_of(path)), None)
        return f"{blocking} is not a folder" if blocking else None

    def _current(self, path: str) -> File | None:
        return self._files[path] if path in self._files else self._start(path)

    def _start_text(self, path: str | None) -> str:
        return file.text if path and (file := self._start(path)) else ""

    def _with_data(self, path: str, data: bytes) -> File:
        before = self._start(path)
        return replace(before, data=data) if before and before.kind != "link" else File(data)


def _no_file() -> str:
    raise CannotApply("it names no file, and fits none")
