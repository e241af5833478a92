"""What a check looks at: which text, in which language."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from fairtrial.core.protocols import Case, Language
from fairtrial.core.task import Task
from fairtrial.languages import language_named, language_of

_FENCED = re.compile(r"^( *```+ *(\S*).*\n)((?s:.*?))(?=^ *```|\Z)( *`*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Subject:
    path: str | None
    """None for the reply."""
    text: str | None
    """None if there is no such file."""
    language: Language | None

    @property
    def name(self) -> str:
        return self.path or "the reply"

    def without_comments(self, text: str) -> str:
        """The text with plain line ends and, where it is code, no comments."""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        language = self.language
        if language is None:
            return text
        if self.path is not None or language.syntax_error(text) is None:
            return language.without_comments(text)

        # A reply is prose around its code, and a "#" in prose starts no comment.
        def strip(block: re.Match[str]) -> str:
            opening, label, code, closing = block.groups()
            ours = not label or label.lower() in language.fence_labels
            return opening + (language.without_comments(code) if ours else code) + closing

        return _FENCED.sub(strip, text)


def subject_of(case: Case, file: str | None) -> Subject:
    """That file, else the task's answer file, else the reply."""
    path = file or case.task.answer_file
    declared = language_named(case.task.language) if case.task.language else None
    if path is None:
        return Subject(None, case.submission.reply, declared)
    found = case.sandbox.read(case.submission.workspace, path)
    text = None if found is None or found.kind == "link" else found.text.removeprefix("\ufeff")
    is_script = path == case.task.answer_file and "." not in path
    return Subject(path, text, language_of(path) or (declared if is_script else None))


def language_for(task: Task, paths: Iterable[str | None]) -> Language | None:
    """The task's language, else that of the first path that has one."""
    if task.language:
        return language_named(task.language)
    return next(filter(None, map(language_of, filter(None, paths))), None)


def toolchain_misfit(task: Task, language: Language | None) -> str | None:
    if language is None and not task.language:
        return "the language of its code is unknown; give the task a `language` or `answer_file`"
    if language is None or language.toolchain is None:
        name = language.name if language else task.language
        return f"fairtrial cannot compile or test {name}; use a `command` check"
    return None
