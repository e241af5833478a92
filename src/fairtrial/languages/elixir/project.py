"""Elixir's projects: how Mix builds and tests them, and the Exercism track."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairtrial.core.files import Files
from fairtrial.core.job import WORKSPACE
from fairtrial.core.protocols import Tool
from fairtrial.languages.elixir.runners import ExUnit
from fairtrial.languages.projects import Dialect, Packages, Project, ProjectKind, RepoTests, Track
from fairtrial.languages.recipes import Recipe, Tree
from fairtrial.languages.runners import TestRunner

_FETCHED_BY_MIX = re.compile(r'\{\s*:\w+\s*,\s*(?:"[~>=<\s\d]|[^{}]*\b(?:git|github|hex):)')

_DIALECT = Dialect(
    "ExUnit",
    "test/minted_test.exs",
    "The answer is already loaded.",
    "ExUnit",
    'raise "loaded"',
    reads=r"open|File\.(read|stream)!?",
    introspects=r"Code\.string_to_quoted",
)
_TRACK = Track(
    (
        (r"^[ \t]*@(?:module|describe)?tag[ \t(]+(?::pending\b|pending: true)\)?[ \t]*$", ""),
        (
            r"(ExUnit\.(?:configure|start)\([^)]*?\bexclude: )(?::\w+|\[[^\]\n]*\])",
            r"\1[]",
        ),
    ),
    tooling=("_build", "deps"),
)
_WELL_KNOWN = Packages(
    r"module ([A-Z]\w*+)[\w.]*+ is not (?:available|loaded)",
    "",
    "a scaffold whose mix.exs has :%s among its deps",
    {
        "Decimal": "decimal",
        "Ecto": "ecto",
        "HTTPoison": "httpoison",
        "Jason": "jason",
        "NimbleCSV": "nimble_csv",
        "NimbleParsec": "nimble_parsec",
        "Nx": "nx",
        "Phoenix": "phoenix",
        "Plug": "plug",
        "Poison": "poison",
        "Req": "req",
        "Timex": "timex",
    },
)


class MixProjects(ProjectKind):
    packages = _WELL_KNOWN
    dialect = _DIALECT
    track = _TRACK
    repo_tests = RepoTests(("mix.exs",), "mix test", "mix", {"HEX_OFFLINE": "1"}, precedence=30)
    marks = ("mix.exs", "rebar.config")
    manifest = r"mix\.exs"
    caches = (".elixir_ls",)
    programs = ("elixir", "mix")
    dependency_files = r"mix\.(exs|lock)"

    def recipe(self, tree: Tree) -> Recipe | None:
        from fairtrial.languages.elixir.recipe import recipe

        return recipe(tree)

    @property
    def runners(self) -> Sequence[TestRunner]:
        return (ExUnit(),)

    def project_in(self, files: Files) -> Project | None:
        if "mix.exs" not in files:
            return None
        return Project(
            Tool("elixir", "apt-get install elixir erlang-dev"),
            fetching(file.text for path, file in files.items() if path.endswith("mix.exs")),
            ["_build", "deps", ".mix"],
            "MIX_ENV=test mix compile",
            {"MIX_HOME": f"{WORKSPACE}/.mix"},  # Mix needs Hex later too, and HOME is not kept.
        )

    def is_built(self, path: Path) -> bool:
        if path.name in ("_build", "deps") and os.path.isfile(path.parent / "mix.exs"):
            return path.name == "_build" or not _holds_path_dependencies(path)
        return super().is_built(path)


def _holds_path_dependencies(deps: Path) -> bool:
    return bool(re.search(rb'path:\s*"(\./)?deps/', (deps.parent / "mix.exs").read_bytes()))


def fetching(manifests: Iterable[str]) -> str:
    """The line that fetches what these mix.exs files name, or none if they name nothing."""
    fetches = _FETCHED_BY_MIX.search(re.sub(r"(?m)(^|\s)#(?!\{).*", "", "\n".join(manifests)))
    fetch = "mix do local.hex --force --if-missing, local.rebar --force --if-missing, deps.get"
    return fetch if fetches else ""
