"""What a task's hidden tests need, and neither its prompt nor its repo tells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Literal

from fairtrial.auditing.fixes import Edit
from fairtrial.auditing.repo_cheats import own_paths
from fairtrial.auditing.vocabulary import HOLE, Name, Role, Text, vocabulary_of
from fairtrial.auditing.wording import Searched, Wording, shared_wordings
from fairtrial.core.audit import AuditFinding, Code
from fairtrial.core.files import Changes
from fairtrial.core.run import Graded
from fairtrial.core.task import Task
from fairtrial.languages.runners import RepoFiles
from fairtrial.workspaces.patches import Read, Unfit, applied

_DOCUMENT = re.compile(
    r"(?i)\.(md|mdx|rst|adoc|lock|sum)$|-lock\.\w+$|(^|/)(\.github/|(changes|changelog|news)[^/]*$)"
)
_STANDS_FOR_FOLDER = ("__init__", "__main__", "index", "mod", "lib", "main")
_CUSTOMARY = re.compile(
    r"_*|__\w+__|self|new|default|main|String|Error|Unwrap|Close|Flush|Read|Write|Len|len|is_empty"
    r"|to(String|JSON)|equals|hashCode|constructor|length|(Unm|M)arshal(JSON|Text)|ServeHTTP"
)
"""Names that a language or its library settles."""
_SERVED_BY: dict[Role, set[Role]] = {
    "plain": {"defined", "field"},
    "imported": {"defined", "field"},
    "member": {"defined", "field", "key"},
    "key": {"defined", "field", "parameter", "member"},
}
"""For each way in which a test uses a name, the ways in which a fix may bring it."""
_NOT_EXPECTED = re.compile(
    r"(?:(?<![\w.])(?:it|test|describe|context|suite|TEST_CASE|SECTION|DisplayName)(?:\.\w+)?\(?"
    r"|\b[tb]\.(?:Run|(?:Error|Fatal|Log|Skip)f?)\(|\b(?:name|desc|description|title):"
    r"|\b(?:ids?|reason|encoding|errors) ?=|\b(?:encode|decode|fail|skip)\(|\bopen\([^()]*,"
    r"|\.expect\(|\bassert [^\n(]*(?:\([^\n]*\)[^\n(]*)?,)\Z"
)
"""What stands before a test's title, its words on failing, or a value of the standard library."""
_MOCKING = re.compile(r"\b(?:(?:set|del)attr|patch(?:\.object)?|spyOn|stub)\((?:\s*[\w.]+,)?\Z")
_A_MESSAGE = re.compile(
    r"(?:\b(?:match|expected) ?=|\b(?:toThrow\w*|hasMessage\w*)\(|\.(?:Error\(\)|message) ?[=!]=+"
    r"|\b(?:assertRaisesRegex|ErrorContains|EqualError)\([^()]*,|\bstr\([\w.]+\) ==)\Z"
)
_NOT_FOUND = re.compile(
    r"(?:has no attribute|import name|module named|keyword argument|undefined:|unknown field"
    r"|(?:method|field|export|member) named|unresolved import|cannot find [a-z ,]+?|symbol: +\w+)"
    r" [`'\"]?(?:\w+(?:\.|::))*(\w+)"
    r"|(\w+)[)'’]?(?:/\d)?"
    r" (?:is not (?:a function|defined|a constructor)|(?:is )?undefined|was not decl)"
)
"""How compilers and interpreters say that a name is unknown."""
_FILLED = re.compile(r"""\.[*+]\??|\d+|'[^']*'|"[^"]*"|(?<=: ).*""")
_MOST_NAMED = 8
_FIX = "Say in the prompt what the tests call or expect, or let them accept any name and wording."


@dataclass(frozen=True, slots=True)
class Need:
    """Something that an answer must spell as the hidden tests do."""

    kind: Literal["name", "file", "text"]
    text: str
    """As a prompt could give it."""
    test: str
    """The path of the file that needs it."""
    wording: Wording | None = None

    def __str__(self) -> str:
        return f'the text "{self.text}"' if self.kind == "text" else f"the {self.kind} {self.text}"

    def is_told_by(self, prompt: str) -> bool:
        if self.wording:
            return self.wording.is_told_by(prompt)
        name = _module_name(self.text) if self.kind == "file" else self.text
        pattern = re.escape(name.replace("-", "_")).replace("_", "[-_]")
        return bool(re.search(rf"(?i)(?<!\w){pattern}s?(?!\w)", prompt))


@dataclass(frozen=True, slots=True)
class _Side:
    """What the fix, or the hidden tests, write in one file."""

    path: str
    is_new: bool
    names: Sequence[Name]
    texts: Sequence[Text]
    all_names: Sequence[Name]


def unguessable(task: Task, repo: RepoFiles, failure: str = "") -> list[Need]:
    """What its hidden tests need that is in neither its prompt nor `repo`, the task's start.

    `failure` is what the tests print at that start. It is read only if no good answer is known.
    """
    prompt = "\n".join((task.question, *(task.input.turns or ())))
    return untold(needs_of(task, repo, failure), prompt)


def untold(needs: Iterable[Need], prompt: str) -> list[Need]:
    return [need for need in needs if not need.is_told_by(prompt)]


def needs_of(task: Task, repo: RepoFiles, failure: str = "") -> list[Need]:
    """What every good answer brings, the hidden tests use and the repo lacks."""
    read = cache(partial(repo.sandbox.read, repo.workspace))
    hidden: Changes = {}
    for check in (check for check in task.checks if check.required):
        with suppress(Unfit):
            brought = check.harness()
            hidden = {**hidden, **brought.files, **applied(brought.patch, read)}
    edits = {path: Edit(path, read(path), file) for path, file in hidden.items()}
    tests = [_side(edit, edit.written) for edit in edits.values() if _is_read(edit)]
    each: list[dict[str, Need]] = []
    for good in task.good if tests else ():
        with suppress(Unfit):
            changes = {**applied(good.patch or "", read), **good.files}
            fix = list(_fix_sides(changes, edits, read))
            found = [*_files(fix, tests), *_names(fix, tests), *_texts(fix, tests)]
            found += _mocked(fix, tests)
            each += [{need.text: need for need in found}] if changes else []
    each = each or [{need.text: need for need in _without_fix(tests, failure)}]
    return _not_in(repo, [n for text, n in each[0].items() if all(text in e for e in each)])


def underspecified(task: Task, repo: RepoFiles, idle: Graded | None) -> list[AuditFinding]:
    """`idle` is how the untouched repo was graded."""
    failure = "\n".join(grade.finding.output for grade in idle.grades) if idle else ""
    if not (needs := unguessable(task, repo, failure)):
        return []
    detail = f"the hidden tests need what neither the prompt nor the repo gives: {listed(needs)}"
    return [AuditFinding(task.id, None, Code.UNDERSPECIFIED, detail, _FIX)]


def listed(needs: Sequence[Need]) -> str:
    more = f", and {len(needs) - _MOST_NAMED} more" if len(needs) > _MOST_NAMED else ""
    return ", ".join(map(str, needs[:_MOST_NAMED])) + more


def _is_read(edit: Edit) -> bool:
    return bool(edit.after and edit.after.kind != "folder" and b"\0" not in edit.after.data)


def _side(edit: Edit, lines: set[int]) -> _Side:
    found = vocabulary_of(edit.path, "\n".join(edit.new))
    names = [name for name in found.names if name.line in lines]
    texts = [text for text in found.texts if not lines.isdisjoint(text.lines)]
    return _Side(edit.path, edit.before is None, names, texts, found.names)


def _fix_sides(changes: Changes, tests: dict[str, Edit], read: Read) -> Iterator[_Side]:
    """Where tests and code share a file, a good answer may hold both."""
    for path, file in changes.items():
        edit, test = Edit(path, read(path), file), tests.get(path)
        if _is_read(edit) and not _DOCUMENT.search(path):
            hidden = {test.new[n] for n in test.written} if test else set()
            yield _side(edit, {n for n in edit.written if edit.new[n] not in hidden})


def _names(fix: Sequence[_Side], tests: Sequence[_Side]) -> Iterator[Need]:
    brought = {(name.text, name.role) for side in fix for name in side.names}
    # An option may be looked up by a string, as in `options.get("strict")`.
    brought |= {(text.text, "parameter") for side in fix for text in side.texts}
    fixed = {side.path for side in fix}
    shared = {(n.text, n.role) for s in tests for n in s.names if n.role in ("defined", "field")}
    for side in tests:
        own = shared | {
            (n.text, n.role) for n in (side.names if side.path in fixed else side.all_names)
        }
        for name in side.names:
            roles = _SERVED_BY.get(name.role, set())
            binding = ("defined", "local", "parameter") if name.role == "plain" else ("field",)
            if (
                any((name.text, role) in brought for role in roles)
                and not any((name.text, role) in own for role in binding)
                and not _CUSTOMARY.fullmatch(name.text)
            ):
                yield Need("name", name.text, side.path)


def _mocked(fix: Sequence[_Side], tests: Sequence[_Side]) -> Iterator[Need]:
    """A test that replaces something by name passes only an answer that uses that very thing."""
    used = {name.text for side in fix for name in side.names}
    for side in tests:
        for text in side.texts:
            if (name := text.text.rpartition(".")[2]) in used and _MOCKING.search(text.after):
                yield Need("name", name, side.path)


def _module_name(path: str) -> str:
    file = PurePosixPath(path)
    stem = file.name.partition(".")[0] or file.name
    return file.parent.name or stem if stem in _STANDS_FOR_FOLDER else stem


def _files(fix: Sequence[_Side], tests: Sequence[_Side]) -> Iterator[Need]:
    for path in (PurePosixPath(side.path) for side in fix if side.is_new):
        for named in filter(lambda each: each.name, (path, path.parent)):
            name = _module_name(str(named))
            ending = r"\.\w+$" if named == path else r"$"
            as_path = re.compile(rf"[/.]{re.escape(name)}($|{ending})|^{re.escape(named.name)}$")
            for side in tests:
                imported = any(n.text == name and n.role == "imported" for n in side.names)
                if imported or any(as_path.search(text.text) for text in side.texts):
                    yield Need("file", str(named), side.path)


def _texts(fix: Sequence[_Side], tests: Sequence[_Side]) -> Iterator[Need]:
    written = list(dict.fromkeys(t.text for side in fix for t in side.texts if not t.imported))
    for side in tests:
        texts = (t for t in side.texts if not (t.imported or _NOT_EXPECTED.search(t.after)))
        for wording in shared_wordings(written, (text.text for text in texts)):
            yield Need("text", wording.shown, side.path, wording)


def _without_fix(tests: Sequence[_Side], failure: str) -> Iterator[Need]:
    """The names for lack of which the tests fail, and the messages that they expect of errors."""
    unknown = {found[1] or found[2] for found in _NOT_FOUND.finditer(failure)}
    for side in tests:
        for name in side.names:
            if name.text in unknown and name.role in _SERVED_BY:
                yield Need("name", name.text, side.path)
        for text in (each.text for each in side.texts if _A_MESSAGE.search(each.after)):
            for wording in shared_wordings([_FILLED.sub(HOLE, text)], [text]):
                if " " in wording.shown:
                    yield Need("text", wording.shown, side.path, wording)


def _not_in(repo: RepoFiles, needs: list[Need]) -> list[Need]:
    for path in own_paths(repo) if needs else ():
        text = Searched(repo.text(path))
        if "\0" not in text.written:
            needs = [need for need in needs if not _is_in(need, path, text)]
        if not needs:
            break
    return needs


def _is_in(need: Need, path: str, searched: Searched) -> bool:
    """An everyday word in prose, or as a local variable, does not say that it is to be a name."""
    if need.wording:
        return need.wording.is_in(searched)
    name, text = _module_name(need.text) if need.kind == "file" else need.text, searched.written
    if need.kind == "file" and (path.startswith(f"{need.text}/") or name == _module_name(path)):
        return True
    if name not in text or not re.search(rf"(?<!\w){(word := re.escape(name))}(?!\w)", text):
        return False
    if re.search(r".[_A-Z\d]", name) or re.search(rf"[`.'\"/-]{word}[`'\"]|\b{word}[(=]", text):
        return True
    roles = {each.role for each in vocabulary_of(path, text).names if each.text == name}
    return bool(roles - {"local", "plain"} if "local" in roles else roles)
