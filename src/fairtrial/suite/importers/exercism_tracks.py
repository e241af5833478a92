"""How each Exercism track switches tests off, and what its tests need in order to run."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from fairtrial.suite.importers.pool import Foreign, read_object, text_within

_JEST_CONFIGS = ("babel.config.js", "babel.config.cjs", "jest.config.js", "jest.config.cjs")
_NOT_FOR_TESTING = re.compile(r"@types/.*|.*eslint.*|prettier|shelljs|diff|globals")
_PLAIN_JEST = {"jest": "^29.7.0", "@babel/preset-env": "^7.24.0"}
_PLAIN_BABEL = {"presets": [["@babel/preset-env", {"targets": {"node": "current"}}]]}


class _Package(Foreign):
    dependencies: dict[str, str] = Field(default_factory=dict)
    for_development: dict[str, str] = Field(default_factory=dict, alias="devDependencies")
    babel: dict[str, object] | None = None


def _jest_project(exercise: Path, tests: Mapping[str, str]) -> dict[str, object] | None:
    """Nothing in it names the exercise, so that a whole track is served by one build."""
    if any("node:test" in text for text in tests.values()):
        return None
    track = [parent.parent for parent in exercise.parents[1:2] if parent.name == "exercises"]
    # The track's list comes first, as the copy in an exercise can lag behind it.
    manifests = [home / "package.json" for home in (*track, exercise)]
    package = next((read_object(p, _Package) for p in manifests if p.is_file()), _Package())
    listed = package.dependencies | package.for_development
    needed = {name: listed[name] for name in sorted(listed) if not _NOT_FOR_TESTING.fullmatch(name)}
    files = _configs(exercise) or next(map(_configs, track), {})
    manifest: dict[str, object] = {"private": True}
    has_babel = any(name.startswith("babel") for name in files)
    if not has_babel:
        manifest["babel"] = package.babel or _PLAIN_BABEL
    is_complete = "jest" in needed and (has_babel or package.babel)
    manifest["devDependencies"] = needed if is_complete else _PLAIN_JEST | needed
    return {"files": {**files, "package.json": json.dumps(manifest, indent=2)}}


def _configs(folder: Path) -> dict[str, str]:
    return {name: text_within(folder, name) for name in _JEST_CONFIGS if (folder / name).is_file()}


@dataclass(frozen=True, slots=True)
class Track:
    language: str
    endings: tuple[str, ...]
    switches: tuple[tuple[str, str], ...]
    """Patterns and their replacements. They keep each line where it was, for failure messages."""
    tooling: frozenset[str] = frozenset()
    """Files that belong to the scaffold or to a linter, not to the task."""
    scaffold: Callable[[Path, Mapping[str, str]], dict[str, object] | None] = lambda *_: None

    def switched_on(self, tests: str) -> str:
        for pattern, replacement in self.switches:
            tests = re.sub(pattern, replacement, tests, flags=re.MULTILINE)
        return tests


TRACKS = (
    Track("python", (".py",), ((r"^[ \t]*@(?:unittest|pytest\.mark)\.skip(?:\(.*\))?$", ""),)),
    Track(
        "javascript",
        (".js", ".mjs", ".cjs"),
        (
            (r"(?<![\w$.])x(test|it|describe)(?=\s*\(|\.each\b)", r"\1"),
            (r"(?<![\w$.])(test|it|describe)\.skip(?=\s*\(|\.each\b)", r"\1"),
        ),
        frozenset(
            {*_JEST_CONFIGS, "eslint.config.mjs", "package.json"}
            | {"package-lock.json", "pnpm-lock.yaml", "yarn.lock"}
        ),
        _jest_project,
    ),
    Track(
        "elixir",
        (".ex", ".exs"),
        (
            (r"^[ \t]*@(?:module|describe)?tag[ \t(]+(?::pending\b|pending: true)\)?[ \t]*$", ""),
            (
                r"(ExUnit\.(?:configure|start)\([^)]*?\bexclude: )(?::\w+|\[[^\]\n]*\])",
                r"\1[]",
            ),
        ),
    ),
)
