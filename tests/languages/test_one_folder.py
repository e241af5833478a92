"""Only a language's own folder knows it by name. All other code asks its `BaseLanguage`."""

import ast
import re
from pathlib import Path

import pytest

import fairtrial
from fairtrial.languages import LANGUAGES

SOURCE = Path(fairtrial.__file__).parent
FOLDERS = {
    name: type(LANGUAGES.get(name)).__module__.removeprefix("fairtrial.").replace(".", "/")
    for name in LANGUAGES.built_in_names()
}
ALSO_FORMATS = {"html", "css"}  # and kinds of check, so they count only beside a language
ALLOWED = {
    "languages/__init__.py": set(FOLDERS),  # the registry
    "checks/__init__.py": {"python"},  # a kind of check
    "checks/command.py": {"python"},  # the program
    "auditing/image_cheats.py": {"python"},  # the program
    "workspaces/in_setup/own_copies.py": {"python"},  # a folder in which repos keep their source
    "answers/fences.py": {"cpp"},  # a label that also fits C, which has no folder
}


def values_of(node):
    """The values that a node compares with, looks up or lists."""
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    if isinstance(node, ast.Dict):
        return node.keys
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return node.elts
    return [node.value] if isinstance(node, ast.MatchValue) else []


def names_in(source):
    """Each language that the code branches on or keeps a row for, with the line."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        values = (each for each in values_of(node) if isinstance(each, ast.Constant))
        found |= {(v.value, v.lineno) for v in values if v.value in FOLDERS.keys() - ALSO_FORMATS}
        if isinstance(node, ast.Compare) and re.search("language|grammar", ast.unparse(node)):
            values = (each for each in ast.walk(node) if isinstance(each, ast.Constant))
            found |= {(v.value, v.lineno) for v in values if v.value in ALSO_FORMATS}
    return sorted(found)


def test_no_code_outside_a_languages_folder_branches_on_its_name():
    paths = [path.relative_to(SOURCE).as_posix() for path in SOURCE.rglob("*.py")]
    strays = [
        f"{path}:{line}: {name}"
        for path in paths
        for name, line in names_in((SOURCE / path).read_text("utf-8"))
        if not path.startswith(f"{FOLDERS[name]}/") and name not in ALLOWED.get(path, ())
    ]
    assert len(paths) > 100
    assert not strays, "give BaseLanguage an attribute, and ask that"


@pytest.mark.parametrize(
    "source",
    [
        'if language.name == "elixir": pass',
        'task.language in ("css", "other")',
        'RULES = {"javascript": 1}',
        'PROGRAMS = ["python"]',
        'match name:\n  case "heex": pass',
    ],
)
def test_such_a_branch_is_noticed(source):
    assert len(names_in(source)) == 1
