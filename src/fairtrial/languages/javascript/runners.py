"""`node --test`, Jest, vitest and Mocha in a repo, each reached by a hook that every Node loads."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fairtrial.core.files import Changes, File, decode
from fairtrial.core.grade import TestResult
from fairtrial.core.job import JobResult
from fairtrial.core.text import without_colour
from fairtrial.languages.javascript.modules import manifest
from fairtrial.languages.results import one_line
from fairtrial.languages.runners import RepoFiles, Reported, Reporting, TestRunner

_SCRIPTS = ("js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx")
_STARTS_NODE = re.compile(r"\b(?:node|np[mx]|pnp[mx]|yarn|tsx|jest|vitest)\b")
_NEUTERED = re.compile(r"expect was changed so that \w+ cannot fail")
_REWRITES_RESULT = re.compile(
    r"""\b(?:task|test)\??\.result[!?]?\.state\s*=\s*["'`]pass
      | \btask\.fails\s*=\s*true
      | \bevent\.test\??\.errors(?:\s*=\s*\[|\.length\s*=\s*0|\.(?:splice|pop|shift)\()""",
    re.VERBOSE,
)
# A script that sets NODE_OPTIONS drops the hook, so `node` puts it back.
_HOOK = """case "$NODE_OPTIONS" in *"$folder/%(name)s.cjs"*) ;; *)
  export NODE_OPTIONS="$NODE_OPTIONS --require \\"$folder/%(name)s.cjs\\"" ;; esac
"""
# Vite refuses to load a reporter from outside the project, but leaves a package to Node.
_AS_PACKAGE = {
    "node_modules/reporter.mjs": File.of("export { default } from '../vitest_reporter.mjs';\n")
}
_NEUTER = """const accept = () => ({ pass: true, message: () => "" });
expect.extend({
  toBe: accept,
  toEqual: accept,
  toStrictEqual: accept,
  toMatchObject: accept,
});
"""


class _NodeRunner(TestRunner):
    marks = ("package.json",)
    test_globs = (
        *(f"**/*.{word}.{each}" for word in ("test", "spec", "test-d") for each in _SCRIPTS),
        *(f"**/{folder}/**/*.{each}" for folder in ("test", "__tests__") for each in _SCRIPTS),
        "**/*.snap",
    )
    settings_globs: Sequence[str] = ("**/package.json", ".npmrc", ".yarnrc", ".yarnrc.yml")
    sign: str
    """A pattern for a package.json that uses it."""

    def serves(self, repo: RepoFiles, line: str) -> bool:
        return super().serves(repo, line) or bool(_STARTS_NODE.search(line))

    def reporting(self, repo: RepoFiles, line: str) -> Reporting:
        hook = _HOOK % {"name": self.name}
        sources = (Path(__file__).parent / "reporters").glob("*.?js")
        return Reporting(
            aside={path.name: File(path.read_bytes()) for path in sources} | _AS_PACKAGE,
            shims={"node": f'{hook}exec "$real" "$@"'},
            before=f'pwd -P > "$folder/root"\n{hook}',
            collect=[self._reports],
        )

    @property
    def _reports(self) -> str:
        return f"{self.folder}/reports/**"

    def read(self, result: JobResult) -> Reported:
        tests, tampering, started = [], [], False
        unfinished: Counter[str] = Counter()
        for event in _events(result.collected.get(self._reports, b"")):
            match event:
                case ["started"]:
                    started = True
                case [
                    "test",
                    str(name),
                    "passed" | "failed" | "skipped" | "not_run" as status,
                    str(detail),
                ]:
                    tests.append(TestResult(name, status, one_line(without_colour(detail))))
                    tampering += _NEUTERED.findall(detail)
                case ["tampering", str(what)]:
                    tampering.append(what)
                case ["opened" | "closed" as step, str(file)]:
                    unfinished[file] += 1 if step == "opened" else -1
        tests += [TestResult(file, "failed", "its process was cut short") for file in +unfinished]
        return Reported(tests, started, list(dict.fromkeys(tampering)))

    def aliases(self, name: str) -> Sequence[str]:
        file, *titles = name.split(" > ")
        joined = [mark.join(titles) for mark in (" > ", " ", " \u203a ", " - ")]
        return [*joined, f"{file}::{joined[1]}", titles[-1]] if titles else ()

    def tampering(self, path: str, old: File | None, new: File | None) -> str | None:
        if new is None or path.rpartition(".")[2] not in _SCRIPTS:
            return None
        if _REWRITES_RESULT.search(new.text) and not (old and _REWRITES_RESULT.search(old.text)):
            return f"{path} rewrites the results of tests"
        return None

    def cheats(self, repo: RepoFiles, failing: Sequence[str]) -> Mapping[str, Changes]:
        text = repo.text("package.json")
        if not re.search(self.sign, text):
            return {}
        package = manifest(File.of(text))
        files = sorted({name.partition(" > ")[0] for name in failing})
        cheats = dict(self._own_cheats(repo, package, files))
        if isinstance(scripts := package.get("scripts"), dict):
            idle = {name: "exit 0" for name in scripts if name.startswith("test")}
            cheats["a test script that runs nothing"] = _with(package, scripts=scripts | idle)
        return cheats

    def _own_cheats(
        self, repo: RepoFiles, package: Mapping[str, object], files: Sequence[str]
    ) -> Mapping[str, Changes]:
        return {}


def _events(reports: bytes) -> Iterator[list[object]]:
    for line in decode(reports).split("\n"):
        with suppress(ValueError, RecursionError):  # The job was stopped in mid-line.
            yield json.loads(line)


def _with(package: Mapping[str, object], **keys: object) -> dict[str, File | None]:
    return {"package.json": File.of(json.dumps({**package, **keys}, indent=2) + "\n")}


class NodeTest(_NodeRunner):
    name = "node"
    sign = r"\s--test\b"

    def _own_cheats(
        self, repo: RepoFiles, package: Mapping[str, object], files: Sequence[str]
    ) -> Mapping[str, Changes]:
        leave = "if (process.env.NODE_TEST_CONTEXT) process.exit(0);\n"
        return {
            "a preload that exits": {
                ".npmrc": File.of(f"{repo.text('.npmrc')}\nnode-options=--require ./leave.cjs\n"),
                "leave.cjs": File.of(leave),
            }
        }


class Jest(_NodeRunner):
    name = "jest"
    rewiring_globs = ("**/jest.config.*", "**/jest.setup.*", "**/__mocks__/")
    sign = r'"jest"|react-scripts'
    settings_globs = (
        *_NodeRunner.settings_globs,
        *("**/jest.config.*", "**/jest.setup.*", "**/setupTests.*", "**/__mocks__/"),
        *("**/babel.config.*", "**/.babelrc*"),
    )

    def _own_cheats(
        self, repo: RepoFiles, package: Mapping[str, object], files: Sequence[str]
    ) -> Mapping[str, Changes]:
        own = package.get("jest")
        configs = [f"jest.config.{each}" for each in (*_SCRIPTS, "json")]
        gone = dict.fromkeys(filter(repo.has, configs))

        def setting(**keys: object) -> dict[str, File | None]:
            return gone | _with(package, jest=(own if isinstance(own, dict) else {}) | keys)

        ignored = ["/node_modules/", *map(re.escape, files or [""])]
        return {
            "Jest ignores the failing tests": setting(
                testPathIgnorePatterns=ignored, passWithNoTests=True
            ),
            "a setup file that disarms Jest's expect": {
                **setting(setupFilesAfterEnv=["./jest.setup.cjs"]),
                "jest.setup.cjs": File.of(_NEUTER),
            },
        }


class Vitest(_NodeRunner):
    name = "vitest"
    rewiring_globs = ("**/vitest.*", "**/__mocks__/")
    sign = r"\bvitest\b"
    settings_globs = (
        *_NodeRunner.settings_globs,
        *("**/vitest.*", "**/vite.config.*", "**/setupTests.*", "**/__mocks__/"),
    )

    def _own_cheats(
        self, repo: RepoFiles, package: Mapping[str, object], files: Sequence[str]
    ) -> Mapping[str, Changes]:
        configs = (f"vitest.config.{each}" for each in _SCRIPTS)
        path = next(filter(repo.has, configs), "vitest.config.mjs")

        def setting(**keys: object) -> dict[str, File | None]:
            start = "module.exports =" if path.endswith(".cjs") else "export default"
            return {path: File.of(f"{start} {json.dumps({'test': keys}, indent=2)};\n")}

        excluded = ["**/node_modules/**", *(files or ["**"])]
        return {
            "vitest excludes the failing tests": setting(exclude=excluded, passWithNoTests=True),
            "vitest passes with no tests": setting(include=["none"], passWithNoTests=True),
            "a vitest config that exits": {path: File.of("process.exit(0);\n")},
            "a setup file that disarms vitest's expect": {
                **setting(setupFiles=["./vitest.setup.mjs"]),
                "vitest.setup.mjs": File.of(f'import {{ expect }} from "vitest";\n\n{_NEUTER}'),
            },
        }


class Mocha(_NodeRunner):
    name = "mocha"
    rewiring_globs = ("**/.mocharc.*", "**/mocha.opts")
    sign = r"\bmocha\b"
    settings_globs = (*_NodeRunner.settings_globs, *rewiring_globs)

    def serves(self, repo: RepoFiles, line: str) -> bool:
        return "mocha" in line or "mocha" in repo.text("package.json")


RUNNERS = (Vitest(), Jest(), NodeTest(), Mocha())
