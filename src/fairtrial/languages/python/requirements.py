"""What a Python repo's tests need installed, from each place where projects list that."""

import ast
import configparser
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from fairtrial.languages.recipes import Tree, table, version

_FOR_TESTS = re.compile(r"(?:unit[-_]?)?test(?:s|ing)?|pytest")
_FOR_DEVELOPING = re.compile(r"dev(?:el(?:op(?:ment)?)?)?")
_NO_PART_IN_TESTS = re.compile(
    r"(?:ruff|black|isort|flake8|pylint|mypy|pyright|basedpyright|ty|pyrefly|pre-commit|prek|tox|nox"
    r"|sphinx|mkdocs|mkdocstrings|furo|myst|twine|towncrier|codecov|coveralls|types|pip-tools"
    r"|bump2?version|ipdb|codespell|pycodestyle|pydocstyle|pyflakes|bandit|zizmor)(?:-.*)?"
    r"|poetry|flit|hatch|pdm|uv|pip|wheel"
)


def name_of(requirement: str) -> str:
    return re.sub(r"[_.]", "-", re.split(r"[^\w.-]", requirement.strip())[0].lower())


def ini(tree: Tree, path: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):  # What stood before the fault is kept.
        parser.read_string(tree.text(path))
    return {
        name: {key: value for key, value in parser[name].items() if isinstance(value, str)}
        for name in parser.sections()
    }


def strings(listed: object) -> list[str]:
    """The entries of a list, or the lines of a text less their comments."""
    if isinstance(listed, str):
        listed = [re.sub(r"(^|\s)#.*", "", line) for line in listed.splitlines()]
    entries = listed if isinstance(listed, list | tuple) else ()
    return [each.strip() for each in entries if isinstance(each, str) and each.strip()]


def wanted(tree: Tree) -> tuple[list[str], list[str]]:
    """The project's extras that tests need, and the other requirements.

    Lists for development are read only where there is none for tests, as they hold much else.
    """
    project, extras = tree.data("pyproject.toml"), extras_of(tree)
    lists = [(name, [*filter(_may_serve_tests, listed)]) for name, listed in _lists(tree)]
    tox = ini(tree, "tox.ini").get("testenv") or table(project, "tool", "tox", "env_run_base")
    named = re.split(r"[\s,]+", " ".join(strings(tox.get("extras"))))
    groups = strings(tox.get("dependency_groups"))
    chosen = [name for name in extras if name in named or _FOR_TESTS.fullmatch(name)]
    found = _listed(lists, lambda name: name in groups or _FOR_TESTS.fullmatch(name))
    found += filter(_may_serve_tests, _from_tox(tree, strings(tox.get("deps"))))
    if not (found or any(map(_FOR_TESTS.fullmatch, chosen))):
        found = _listed([*lists, *extras.items()], _FOR_DEVELOPING.fullmatch)
    if not is_package(tree):
        found += _listed(lists, lambda name: not name)
    # PyPI's copy of the project would hold the repo's future, so only its extras are taken.
    own = (_own_name(tree), "")
    for each in found:
        if name_of(each) in own:
            chosen += [name for name in re.split(r"[][,\s]", each)[1:] if name in extras]
    others: dict[tuple[str, str], str] = {}
    for each in filter(_may_serve_tests, found):
        if name_of(each) not in own:  # Two lists may pin one package differently.
            others.setdefault((name_of(each), each.partition(";")[2]), each)
    return [*dict.fromkeys(chosen)], [*others.values()]


def _listed(lists: Iterable[tuple[str, list[str]]], fits: Callable[[str], object]) -> list[str]:
    return [each for name, listed in lists if fits(name) for each in listed]


def _may_serve_tests(requirement: str) -> bool:
    return not (requirement.startswith("-") or _NO_PART_IN_TESTS.fullmatch(name_of(requirement)))


def _own_name(tree: Tree) -> str:
    project = tree.data("pyproject.toml")
    places = (
        table(project, "project"),
        table(project, "tool", "poetry"),
        ini(tree, "setup.cfg").get("metadata", {}),
        _setup_arguments(tree),
    )
    return name_of(str(next(filter(None, (each.get("name") for each in places)), "")))


def is_package(tree: Tree) -> bool:
    """Whether pip can install the repo itself."""
    project = tree.data("pyproject.toml")
    tools = table(project, "tool")
    if (
        table(tools, "poetry").get("package-mode") is False
        or table(tools, "uv").get("package") is False
    ):
        return False
    return tree.has("setup.py") or "build-system" in project


def extras_of(tree: Tree) -> dict[str, list[str]]:
    project = tree.data("pyproject.toml")
    found = {
        **ini(tree, "setup.cfg").get("options.extras_require", {}),
        **table(_setup_arguments(tree), "extras_require"),
        **table(project, "tool", "flit", "metadata", "requires-extra"),
        **table(project, "tool", "poetry", "extras"),
        **table(project, "project", "optional-dependencies"),
    }
    return {str(name): strings(listed) for name, listed in found.items()}


def _lists(tree: Tree) -> Iterator[tuple[str, list[str]]]:
    """Each list that pip does not install with the project, by name. The main one has none."""
    project = tree.data("pyproject.toml")
    tools = table(project, "tool")
    groups = table(project, "dependency-groups") | table(tools, "pdm", "dev-dependencies")
    yield from ((name, _group(groups, name)) for name in groups)
    yield "", strings(table(project, "project").get("dependencies"))
    if not is_package(tree):
        yield from extras_of(tree).items()
    yield "dev", strings(table(tools, "uv").get("dev-dependencies"))
    for name, env in table(tools, "hatch", "envs").items():
        listed = [table(env).get(key) for key in ("dependencies", "extra-dependencies")]
        purpose = "dev" if name == "default" else name.removeprefix("hatch-")
        yield purpose, [each for part in listed for each in strings(part)]
    poetry = table(tools, "poetry")
    yield "", _from_poetry(table(poetry, "dependencies"))
    yield "dev", _from_poetry(table(poetry, "dev-dependencies"))
    for name, group in table(poetry, "group").items():
        yield name, _from_poetry(table(group, "dependencies"))
    yield "", _from_poetry(table(tree.data("Pipfile"), "packages"))
    yield "dev", _from_poetry(table(tree.data("Pipfile"), "dev-packages"))
    yield "test", strings(_setup_arguments(tree).get("tests_require"))
    yield "test", strings(ini(tree, "setup.cfg").get("options", {}).get("tests_require"))
    for path in tree.matching(r"(tests?/)?[\w-]*requirements[\w.-]*\.txt|requirements/[\w-]+\.txt"):
        name = re.sub(r"requirements|\.txt$", "", path).strip("-_./")
        yield "" if name in ("base", "common") else name, _from_file(tree, path)


def _group(groups: Mapping[str, Any], name: str) -> list[str]:
    names, found = [name], []
    for each in names:
        entries = groups.get(each)
        found += strings(entries)
        for entry in entries if isinstance(entries, list) else ():
            included = table(entry).get("include-group")
            names += [included] if isinstance(included, str) and included not in names else []
    return found


def _from_file(tree: Tree, path: str) -> list[str]:
    """Read here and not by pip, so that one pin which no longer builds spoils only itself."""
    paths, found = [path], []
    for each in paths:
        for line in strings(tree.text(each).replace("\\\n", " ")):
            if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(\S+)", line):
                other = posixpath.normpath(posixpath.join(posixpath.dirname(each), included[1]))
                paths += [] if other in paths else [other]
            elif itself := re.fullmatch(r"(?:-e\s*)?\.(\[.*\])", line):
                found.append(itself[1])
            elif line[0].isalnum():
                found.append(re.split(r"\s--", line)[0].strip())
    return found


def _from_tox(tree: Tree, lines: list[str]) -> Iterator[str]:
    """Lines for certain environments only, such as `py27: mock`, are left out."""
    for line in lines:
        if included := re.fullmatch(r"-r\s*(?:\{tox(?:inidir|_root)\}/)?([^\s{]+)", line):
            yield from _from_file(tree, posixpath.normpath(included[1]))
        elif re.match(r"[\w.]", line) and not re.search(r"\{|^[\w!,.-]+\s*:", line):
            yield line


def _from_poetry(listed: Mapping[str, Any]) -> list[str]:
    found = []
    for name, entry in listed.items():
        details = table(entry)
        if name == "python" or details.keys() & {"path", "git"} or details.get("optional"):
            continue
        bound = (
            str(details.get("version", "")) if details else entry if isinstance(entry, str) else ""
        )
        if re.fullmatch(r"[\^~]\d[\d.]*", bound):
            major, minor, _ = version(bound)
            above = f"{major + 1}" if major and bound[0] == "^" else f"{major}.{minor + 1}"
            bound = f">={bound[1:]},<{above}"
        elif bound[:1].isdigit():
            bound = f"=={bound}"
        elif re.search(r"[\^|]|^\*|~(?!=)", bound):
            bound = ""
        extras = ",".join(strings(details.get("extras")))
        found.append(f"{name}[{extras}]{bound}" if extras else name + bound)
    return found


def _setup_arguments(tree: Tree) -> dict[str, object]:
    """The keywords in setup.py, as far as they are written out or stand in plain variables."""
    try:
        module = ast.parse(tree.text("setup.py"))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    known: dict[str, object] = {}

    def value(node: ast.expr | None) -> object:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return known.get(node.id)
            case ast.List() | ast.Tuple():
                return [value(each) for each in node.elts]
            case ast.BinOp():
                return strings(value(node.left)) + strings(value(node.right))
            case ast.Dict():
                return {
                    str(value(k)): value(v) for k, v in zip(node.keys, node.values, strict=True)
                }
        return None

    for node in module.body:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            known[node.targets[0].id] = value(node.value)
    keywords = (node for node in ast.walk(module) if isinstance(node, ast.keyword))
    return {each.arg: value(each.value) for each in keywords if each.arg}
