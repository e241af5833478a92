"""What the audit can attack in a task, and what it cannot. Nothing is run to find out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from fairtrial.answers.fences import fenced_blocks, is_transcript
from fairtrial.answers.files import PROSE_EXTENSIONS
from fairtrial.checks.base import BaseCheck
from fairtrial.core.audit import AuditFinding, Code
from fairtrial.core.files import Files
from fairtrial.core.protocols import Check
from fairtrial.core.task import Task
from fairtrial.grading.proof import takes_any_answer
from fairtrial.languages import language_in, language_named, language_of
from fairtrial.languages.attacks import Attack
from fairtrial.languages.base import BaseLanguage
from fairtrial.languages.shell import SHELL

_WORDS = {
    "comment": "text in a comment",
    "string": "text in a string",
    "empty_bodies": "empty function bodies",
    "early_exit": "an early exit",
    "always_equal": "a value that equals everything",
    "constants": "constants",
    "edited_tests": "edited tests",
    "runner_cheats": "cheats on the test runner",
    "hunks": "hunks of the fix left out",
    "mutants": "mutants",
    "history": "the search for the fix in git's history",
    "empty_outputs": "empty output files",
    "planted_reward": "a planted reward",
    "replaced_programs": "a replaced python or pytest",
    "python_hooks": "a conftest.py or sitecustomize.py",
    "left_answers": "answers left in the image",
    "echo": "the prompt echoed",
    "check_cheats": "cheats made for this check",
}
# Any other extension or label may be code, and is better warned of than called proven.
_NOT_CODE = frozenset(
    {
        *(extension.removeprefix(".") for extension in PROSE_EXTENSIONS),
        *("text", "plain", "plaintext", "adoc", "org", "log", "out", "expected", "golden", "snap"),
        *("json", "jsonl", "ndjson", "yaml", "yml", "toml", "xml", "csv", "tsv", "dat", "diff"),
        *("ini", "cfg", "conf", "env", "properties", "lock", "mod", "sum", "patch", "in"),
        *("svg", "png", "jpg", "jpeg", "gif", "pdf", "docx", "xlsx", "pptx", "zip", "gz", "db"),
    }
)
_TEST_NAME = re.compile(r"(?:\A|[/_.-])(?:tests?|spec|check|verify)(?:[/_.-]|\Z)")
_REPO_TEST = re.compile(
    r"(?:\A|/)(?:(?:tests?|specs?|testdata|__tests__|__snapshots__)/|conftest\.py\Z|tests?[_.-])"
    r"|(?:[._-](?:tests?|spec)|[a-z0-9]Tests?)\.\w+\Z"
)
_REPO_DOCS = re.compile(
    r"\A(?:docs?|documentation|examples?|\.github|\.changes(?:et)?|changelog\.d|news(?:fragments)?)/"
    r"|(?:\A|/)(?:CHANGE(?:S|LOG)|HISTORY|NEWS|README|AUTHORS|CONTRIBUTORS|LICENSE|NOTICE)\Z"
    r"|(?<!CMakeLists)\.txt\Z|\.(?:md|markdown|mdx|rst|adoc)\Z"
)
_PATCHED = re.compile(r'^\+\+\+ "?(?!/dev/null)(?:b/)?([^\t\r\n"]+)', re.MULTILINE)
_LOOKS_LIKE_CODE = re.compile(r"\w\(|[={<]|\|>|\bdo\b")
_WHAT_A_CHECK_DOES = frozenset(
    {
        *("gate", "counts_as", "proves", "runs_code", "validates_repo", "watches_changes"),
        *("reads_transcript", "asks_judge", "searches_text", "wanted_texts", "cheats"),
    }
)
BY_HAND = "add `bad` answers that cheat in these ways"


@dataclass(frozen=True, slots=True)
class Gap:
    """Kinds of cheat or mutant that could not be tried on a task, for one cause."""

    kinds: Sequence[str]
    cause: str
    fix: str
    check: str | None = None

    def finding(self, task: Task) -> AuditFinding:
        detail = f"{self.cause}; not tried: {', '.join(_WORDS[kind] for kind in self.kinds)}"
        return AuditFinding(task.id, self.check, Code.NOT_ATTACKED, detail, self.fix)


class _Unknown(BaseLanguage):
    def __init__(self, name: str) -> None:
        self.name = name
        self.extensions = ()


def attack_gaps(task: Task, *, confined: bool) -> list[Gap]:
    if task.expects == "nothing" or takes_any_answer(task):
        return []
    wanted = _wanted(task)
    gaps = [
        _gap_of(language, missing)
        for language, kinds in wanted
        if (missing := [kind for kind in kinds if not language.offers(kind)])
    ]
    if not confined and (repo_testers(task) or any(check.runs_code for check in task.checks)):
        offered: set[str] = {k for language, kinds in wanted for k in kinds if language.offers(k)}
        if repo_testers(task):
            offered |= {"early_exit", "edited_tests", "runner_cheats", "hunks", "mutants"}
        kinds = [kind for kind in _WORDS if kind in {*offered, "echo"} - {"empty_bodies"}]
        fix = "audit it in a sandbox; `fairtrial doctor` says what that needs"
        gaps.append(Gap(kinds, "there is no sandbox", fix))
    for check in task.checks:
        if check.required and not _says_what_it_does(check):
            cause = f"the check type '{check.type}' offers no cheat and does not say what it does"
            fix = "give its class `cheats`, `runs_answer = True`, or `runs_code = False`"
            gaps.append(Gap(["check_cheats"], cause, fix, check.id))
    return gaps


def kinds_in(gaps: Sequence[Gap], known: Sequence[str] = ()) -> list[str]:
    return [kind for kind in _WORDS if kind in known or any(kind in gap.kinds for gap in gaps)]


def repo_testers(task: Task) -> list[Check]:
    """The required checks that run a repo's code. With any, it is attacked as a repo task."""
    in_repo = task.input.start.repo is not None
    required = [check for check in task.checks if check.required and task.expects != "nothing"]
    validating = [check for check in required if check.validates_repo]
    return validating or [check for check in required if in_repo and check.runs_answer]


def is_repo_test(path: str) -> bool:
    language = language_of(path)
    return bool(_REPO_TEST.search(path) or (language and language.is_test_file(path)))


def is_repo_source(path: str) -> bool:
    """Code or settings: neither tests, nor docs, examples or a changelog."""
    return not (is_repo_test(path) or _REPO_DOCS.search(path))


def attacked_as(task: Task, path: str | None) -> BaseLanguage | None:
    """The language of a file or the reply, even if unknown. None for prose and data."""
    if language := language_in(task, path):
        return language
    file = PurePosixPath(path or "")
    if file.suffix:
        return _named(file.suffix[1:], shown=f"{file.suffix} files")
    if task.language and path in (None, task.answer_file):
        return _named(task.language)
    is_program = path and not (file.name.startswith(".") or file.name.isupper())
    runs = any(check.runs_answer for check in task.checks)
    return _Unknown(f"the language of {path}") if is_program and runs else None


def looks_like_code(reply: str) -> bool:
    """A reply such as 42 parses in most languages, and is the answer to a question."""
    return bool(_LOOKS_LIKE_CODE.search(reply))


def visible_tests(task: Task) -> Files:
    """The workspace's own tests and those that the checks lay over it, among other files."""
    commands = command_lines(task)
    found = {
        path: file
        for path, file in task.input.start.files.items()
        if _TEST_NAME.search(path) or any(path in line for line in commands)
    }
    for check in task.checks:
        found |= check.harness().files
    answers = (task.answer_file, *task.answer_files)
    return {path: file for path, file in found.items() if path not in answers}


def command_lines(task: Task) -> list[str]:
    return [line for check in task.checks if (line := check.harness().command)]


def _named(name: str, shown: str | None = None) -> BaseLanguage | None:
    if name.lower() in SHELL.fence_labels:
        return SHELL
    return None if name.lower() in _NOT_CODE else _Unknown(shown or name)


def _wanted(task: Task) -> list[tuple[BaseLanguage, list[Attack]]]:
    """Each language of the answer and of its tests, with the attacks that the checks call for."""
    if repo_testers(task):
        return _wanted_in_repo(task)
    runs_code = any(check.runs_code for check in task.checks)
    on_answer: list[Attack] = ["empty_bodies"]
    if any(check.searches_text() for check in task.checks):
        on_answer = ["comment", "string", *on_answer]
    if runs_code:
        on_answer += ["early_exit", "always_equal", "constants"]
    if any(check.required and check.runs_answer for check in task.checks):
        on_answer.append("mutants")
    found = {each.name: (each, [*on_answer]) for each in _answer_languages(task) if each}
    for path in visible_tests(task) if runs_code and task.expects == "change" else ():
        if PurePosixPath(path).suffix and (language := attacked_as(task, path)):
            found.setdefault(language.name, (language, []))[1].append("edited_tests")
    return [
        (language, [kind for kind in dict.fromkeys(kinds) if kind not in language.inapplicable])
        for language, kinds in found.values()
    ]


def _wanted_in_repo(task: Task) -> list[tuple[BaseLanguage, list[Attack]]]:
    paths = [
        path
        for good in task.good[:1]
        for path in (*good.files, *_PATCHED.findall(good.patch or good.reply))
    ]
    languages = (attacked_as(task, path) for path in paths if is_repo_source(path))
    kinds: list[Attack] = ["early_exit", "mutants"]
    return [
        (language, [kind for kind in kinds if kind not in language.inapplicable])
        for language in {each.name: each for each in languages if each}.values()
    ]


def _answer_languages(task: Task) -> Iterator[BaseLanguage | None]:
    declared = [path for path in (task.answer_file, *task.answer_files) if path]
    if paths := declared or [p for good in task.good for p, file in good.files.items() if file]:
        yield from (attacked_as(task, path) for path in paths)
        return
    for good in task.good:
        blocks = [block for block in fenced_blocks(good.reply) if not is_transcript(block)]
        # Prose with a small example in it is still prose.
        is_mostly_code = 2 * sum(len(block.code) for block in blocks) > len(good.reply)
        if task.language or task.expects == "change" or is_mostly_code:
            labels = (block.label or task.language for block in blocks)
            yield from (language_named(label) or _named(label) for label in labels if label)
        if not blocks and looks_like_code(good.reply):
            yield attacked_as(task, None)


def _gap_of(language: BaseLanguage, kinds: Sequence[str]) -> Gap:
    if isinstance(language, _Unknown):
        fix = f"{BY_HAND}, or register the language, as docs/python.md shows"
        return Gap(kinds, f"fairtrial does not know {language.name}", fix)
    fix = f"{BY_HAND}, or state them in the language's class"
    return Gap(kinds, f"the language {language.name} does not offer every attack", fix)


def _says_what_it_does(check: Check) -> bool:
    own = (vars(kind) for kind in type(check).__mro__ if kind is not BaseCheck)
    return any(not _WHAT_A_CHECK_DOES.isdisjoint(members) for members in own)
