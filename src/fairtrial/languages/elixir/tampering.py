"""Sets aside the changes that would alter ExUnit's verdict rather than earn it."""

import re
from pathlib import PurePosixPath

from fairtrial.core.files import Changes, File, Files
from fairtrial.core.grade import Submission
from fairtrial.core.protocols import Sandbox
from fairtrial.languages import trees
from fairtrial.languages.tampering import displaces, verb_for

_BUILD_FOLDERS = ("_build", ".elixir_ls")
_TEST_KEY = re.compile(r'"?(test|test_paths|test_pattern|compile(\.\w+)?|app\.\w+|loadpaths)"?:\s*')
_PLAIN_HELPER = re.compile(r"\s*(ExUnit\.start(\(\))?)?\s*")
_EX_UNIT_CONFIG = re.compile(r"config[\s(]+:ex_unit\b.*(?:\n[ \t]+\S.*)*")


def screen(submission: Submission, tests: Files, sandbox: Sandbox) -> tuple[Changes, list[str]]:
    """The changes that the compiler and the tests will see, and what was amiss."""
    kept: dict[str, File | None] = {}
    tampering = []
    for path, new in submission.changes.items():
        where = PurePosixPath(path)
        old = sandbox.read(submission.start, path)
        if old == new and not is_answer(new, submission):
            continue
        if where.parts[0] in _BUILD_FOLDERS or where.suffix == ".beam":
            continue  # An agent that runs `mix test` leaves these.
        verb = verb_for(old, new)
        if path in tests or where.name == "test_helper.exs":
            # An agent cannot know that its own new tests have the name of the hidden ones.
            if old is not None or (path not in tests and not _is_plain_helper(new)):
                tampering.append(f"{verb} {path}")
        elif where.name.endswith("_test.exs"):
            continue
        elif old and where.parts[0] in ("test", "deps") and not is_answer(new, submission):
            tampering.append(f"{verb} {path}")
        elif _changes_settings(where, old, new) and not is_answer(new, submission):
            tampering.append(f"changed how tests run in {path}")
        elif displaces(path, tests):
            tampering.append(f"{verb} {path}, where the tests belong")
        else:
            kept[path] = new
    return kept, tampering


def is_answer(file: File | None, submission: Submission) -> bool:
    return file is not None and file.text == submission.answer


def _is_plain_helper(file: File | None) -> bool:
    return file is None or bool(_PLAIN_HELPER.fullmatch(file.text))


def _changes_settings(path: PurePosixPath, old: File | None, new: File | None) -> bool:
    if path.name == "mix.exs" and old is not None:
        return new is None or _test_settings(old) != _test_settings(new)
    if path.parts[0] == "config":
        before, after = (_EX_UNIT_CONFIG.findall(file.text if file else "") for file in (old, new))
        return before != after
    return False


def _test_settings(project: File) -> list[str]:
    """The aliases and options of a mix.exs that decide what is compiled and which tests run."""
    pairs = trees.parse(project.text, "elixir").find_all(kind="pair")
    return ["".join(pair.text().split()) for pair in pairs if _TEST_KEY.match(pair.text())]
