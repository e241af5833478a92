"""Which earlier commit lends its environment to a commit.

It is the oldest of the unbroken line of first parents with the same dependencies. So it holds
nothing of the commit's future, and is the same in whatever order commits are set up.
"""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from fairtrial.core.keys import key_of
from fairtrial.core.task import Checkout
from fairtrial.languages.recipes import dependency_files
from fairtrial.sandbox.git import GitFailed, git

_MOST_EDITS = 200
_DESCRIBES = frozenset(
    {"authors", "classifiers", "description", "keywords", "license", "license-files"}
    | {"maintainers", "readme", "urls", "version", "requires-python"}
)
_OF_TEST_TOOLS = ("tox.ini", "pytest.ini")
"""What a recipe takes from these stands in its setup line."""
_INSTALLERS = ("poetry", "pdm", "uv", "setuptools", "flit")


class Seeds:
    def __init__(self) -> None:
        self._needs: dict[tuple[str, str | None], dict[str, str]] = {}
        self._declared: dict[str, str] = {}

    def commit_for(self, repo: Checkout, tree: Path) -> str | None:
        """None for a repo at a branch or tag, which has no other commits to share with."""
        if not (repo.ref and repo.ref.startswith(tree.name[:7])):
            return None
        found = tree.name
        with suppress(GitFailed):  # The first commit has no parent.
            if not (needs := self._needs_of(tree, found, repo.setup)):
                return None
            log = ("--literal-pathspecs", "rev-list", "--first-parent", f"-{_MOST_EDITS}")
            for edit in git(tree, *log, found, "--", *needs).split():
                if self._needs_of(tree, edit, repo.setup) != needs:
                    break
                found = edit
        return None if found == tree.name else found

    def _needs_of(self, tree: Path, commit: str, setup: str | None) -> dict[str, str]:
        """A digest of each dependency file, and of each file that the setup names."""
        if (commit, setup) not in self._needs:
            rows = (row.partition("\t") for row in git(tree, "ls-tree", "-rz", commit).split("\0"))
            blobs = {path: entry.split()[2] for entry, _, path in rows if path}
            named = {word.removeprefix("./") for word in re.findall(r"[\w./-]+", setup or "")}
            if "make" in named:
                named |= {"Makefile", "makefile", "GNUmakefile"}
            files = {path for path in dependency_files(blobs) if not path.endswith(_OF_TEST_TOOLS)}
            if "tox" in named:
                named.add("tox.ini")
            paths = sorted(files | named.intersection(blobs))
            self._needs[commit, setup] = {p: self._digest(tree, p, blobs[p]) for p in paths}
        return self._needs[commit, setup]

    def _digest(self, tree: Path, path: str, blob: str) -> str:
        if path.rpartition("/")[2] != "pyproject.toml":
            return blob
        if blob not in self._declared:
            self._declared[blob] = _declared_in(git(tree, "cat-file", "blob", blob)) or blob
        return self._declared[blob]


def _declared_in(pyproject: str) -> str | None:
    """Most edits of this file are to a linter's settings or to the package's description."""
    try:
        tables = tomllib.loads(pyproject)
        tools = tables.pop("tool", {})
        project = {k: v for k, v in tables.pop("project", {}).items() if k not in _DESCRIBES}
        hatch = [tools.get("hatch", {}).get(part) for part in ("envs", "metadata")]
        return key_of(repr([tables, project, hatch, *map(tools.get, _INSTALLERS)]))
    except (ValueError, AttributeError):
        return None
