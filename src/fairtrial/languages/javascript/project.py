"""JavaScript's projects: their packages and tests, and the Exercism track."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from fairtrial.core.files import Files
from fairtrial.core.protocols import Tool
from fairtrial.languages.projects import (
    Dialect,
    Packages,
    Project,
    ProjectKind,
    RepoTests,
    Track,
    TrackFiles,
)
from fairtrial.languages.recipes import Recipe, Tree
from fairtrial.languages.runners import TestRunner

_JEST_CONFIGS = ("babel.config.js", "babel.config.cjs", "jest.config.js", "jest.config.cjs")
_NOT_FOR_TESTING = re.compile(r"@types/.*|.*eslint.*|prettier|shelljs|diff|globals")
_PLAIN_JEST = {"jest": "^29.7.0", "@babel/preset-env": "^7.24.0"}
_PLAIN_BABEL = {"presets": [["@babel/preset-env", {"targets": {"node": "current"}}]]}

_DIALECT = Dialect(
    "node:test",
    "minted.test.mjs",
    "Write an ES module that imports `node:test`, `node:assert/strict` and `./$path`.",
    "assert",
    "throw new Error('loaded');",
    reads=r"open|readFile\w*",
)


class _Package(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    dependencies: dict[str, str] = Field(default_factory=dict)
    for_development: dict[str, str] = Field(default_factory=dict, alias="devDependencies")
    babel: dict[str, object] | None = None


def jest_project(
    exercise: Path, tests: Mapping[str, str], track_files: TrackFiles
) -> dict[str, object] | None:
    """Nothing in it names the exercise, so that a whole track is served by one build."""
    if any("node:test" in text for text in tests.values()):
        return None
    track = [parent.parent for parent in exercise.parents[1:2] if parent.name == "exercises"]
    # The track's list comes first, as the copy in an exercise can lag behind it.
    manifests = [home / "package.json" for home in (*track, exercise)]
    package = next(
        (track_files.read_object(p, _Package) for p in manifests if p.is_file()), _Package()
    )
    listed = package.dependencies | package.for_development
    needed = {name: listed[name] for name in sorted(listed) if not _NOT_FOR_TESTING.fullmatch(name)}
    files = next(filter(None, (_configs(home, track_files) for home in (exercise, *track))), {})
    manifest: dict[str, object] = {"private": True}
    has_babel = any(name.startswith("babel") for name in files)
    if not has_babel:
        manifest["babel"] = package.babel or _PLAIN_BABEL
    is_complete = "jest" in needed and (has_babel or package.babel)
    manifest["devDependencies"] = needed if is_complete else _PLAIN_JEST | needed
    return {"files": {**files, "package.json": json.dumps(manifest, indent=2)}}


def _configs(folder: Path, track_files: TrackFiles) -> dict[str, str]:
    return {
        name: track_files.text_within(folder, name)
        for name in _JEST_CONFIGS
        if (folder / name).is_file()
    }


TRACK = Track(
    # `test.skip` stays: with it the track marks what it does not require.
    [(r"(?<![\w$.])x(test|it|describe)(?=\s*\(|\.each\b)", r"\1")],
    {*_JEST_CONFIGS, "eslint.config.mjs", "package.json", "node_modules"}
    | {"package-lock.json", "pnpm-lock.yaml", "yarn.lock"},
    r"[^/]*\.(spec|test)\.js",
    jest_project,
)
_WELL_KNOWN = Packages(
    r"Cannot find (?:package|module) '([\w.-]+)",
    "ajv axios bcrypt big.js bignumber.js chai chalk cheerio commander d3 date-fns dayjs"
    " decimal.js dotenv express immer immutable joi js-yaml jsdom jsonwebtoken lodash lodash-es"
    " luxon marked mathjs moment nanoid node-fetch papaparse ramda react react-dom rxjs semver"
    " sinon slugify underscore uuid validator vue ws yup zod",
    """scaffold: {files: {package.json: '{"dependencies": {"%s": "*"}}'}}""",
)


class NpmProjects(ProjectKind):
    packages = _WELL_KNOWN
    dialect = _DIALECT
    track = TRACK
    # Last, as many a project in another language has a package.json for its assets.
    repo_tests = RepoTests(("package.json",), "npm test", "npm", precedence=60)
    marks = ("package.json",)
    manifest = r"package(-lock)?\.json|npm-shrinkwrap\.json"
    caches = ("node_modules",)
    programs = ("node", "npm")
    program_folders = ("node_modules/.bin",)
    never_compiled = (".js", ".mjs", ".cjs")
    dependency_files = (
        r"package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock"
        r"|\.npmrc|\.yarnrc(\.yml)?|patches/[^/]*\.patch"
    )
    test_names = r"(tests?|.*[-_](test|spec)|.*\.test-d)\.[cm]?[jt]sx?"
    also_tests = (".ts", ".tsx", ".mts", ".cts", ".jsx")

    def recipe(self, tree: Tree) -> Recipe | None:
        from fairtrial.languages.javascript.recipe import recipe

        return recipe(tree)

    @property
    def runners(self) -> Sequence[TestRunner]:
        from fairtrial.languages.javascript.runners import RUNNERS

        return RUNNERS

    def project_in(self, files: Files) -> Project | None:
        if "package.json" not in files:
            return None
        verb = "ci" if files.keys() & {"package-lock.json", "npm-shrinkwrap.json"} else "install"
        install = f"npm {verb} --include=dev --no-audit --no-fund --no-update-notifier"
        return Project(Tool("node", "apt-get install nodejs npm"), install, ["node_modules"])
