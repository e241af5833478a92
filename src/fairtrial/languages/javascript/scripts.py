"""The test command of a package.json: its scripts, less linting, coverage and watching."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from fairtrial.languages.recipes import Tree, table

_WORD = re.compile(r"""&&|\|\||[;&|]|(?:[^\s"';&|\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+""")
_SETTING = re.compile(r"\w+=.*")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_RUNS_SCRIPTS = ("npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently")
_WRAPPERS = ("cross-env", "env", "npx", "pnpx", "bunx", "c8", "nyc")
_RUNNERS = re.compile(r"vitest|jest|_?mocha|ava|tap|tape|uvu|jasmine|borp|qunit")
_PLAIN = {"vitest": "vitest run", "jest": "jest --ci", "mocha": "mocha", "ava": "ava"}
_BUILDS = re.compile(r"(pre|post)?(build|compile|bundle)\b.*")
_BESIDE_THE_POINT = re.compile(
    r"build[:-](docs?|man|types|dts|site|storybook|reset)|.*(browser|e2e).*"
)
_UNWANTED = re.compile(
    r"--(?:watch(?:All)?|ui|coverage(?:[.A-Z][\w.]*)?|collectCoverage|typecheck(?:\.\w+)?|bail"
    r"|update(?:Snapshot)?|experimental-test-coverage|test-coverage-[\w-]+|check-coverage)(?:=.*)?|-u"
)
_SCRIPT_NAMES = ("test", "test:unit", "test-unit", "unit", "tests", "test:node", "test:ci")
_IMPORT = re.compile(r"""(?:from|require\(|import\(?)\s*["']([^"'\n]+)["']""")
_OUTPUT = re.compile(r"(?:\./)?(dist|build|lib|out|esm|cjs)(?:/|$)")
_MOST_READ = 40
_MOST_STEPS = 200


def test_line(tree: Tree) -> str | None:
    """Run without a package manager, since `node_modules/.bin` is on PATH."""
    package = tree.data("package.json")
    scripts = {
        name: text for name, text in table(package, "scripts").items() if isinstance(text, str)
    }
    for name in filter(scripts.__contains__, _SCRIPT_NAMES):
        steps = _steps(scripts, name)
        if runs := [_once(words) for _, words in steps if _is_runner(words)]:
            last = next(n for n, (_, words) in enumerate(steps) if _is_runner(words))
            builds = [words for owner, words in steps[:last] if _builds(owner, words)]
            return _joined(builds or _needed_build(tree, scripts), runs)
    installed = table(package, "dependencies") | table(package, "devDependencies")
    if plain := next((line for name, line in _PLAIN.items() if name in installed), None):
        return _joined(_needed_build(tree, scripts), [plain.split()])
    if any("node:test" in tree.text(path) for path in tree.tests[:_MOST_READ]):
        return "node --test"
    has_script = "test" in scripts and "no test specified" not in scripts["test"]
    return "npm test" if has_script else None


def _joined(builds: Sequence[Sequence[str]], runs: Sequence[Sequence[str]]) -> str:
    """A runner that fails does not keep the next from reporting."""
    *first, last = dict.fromkeys(" ".join(words) for words in runs)
    each = "".join(f"{line} || failed=1; " for line in (*first, last))
    tests = f"{{ failed=0; {each}exit $failed; }}" if first else last
    start = 'export CI=true PATH="$PWD/node_modules/.bin:$PATH"'
    return " && ".join([start, *(" ".join(words) for words in builds), tests])


def _steps(scripts: Mapping[str, str], name: str) -> list[tuple[str, list[str]]]:
    """Each command that a script comes to, as words that keep their quotes, after its script."""
    steps: list[tuple[str, list[str]]] = []
    entered: list[str] = []

    def enter(name: str, before: list[str], after: list[str], owner: str) -> None:
        if name in entered or len(entered) > _MOST_STEPS:
            return
        entered.append(name)
        if _BESIDE_THE_POINT.fullmatch(name):
            if re.search(r"\b(run|yarn|pnpm) build(\s|$)", scripts[name]):
                enter("build", [], [], owner)
            return
        owner = owner if _BUILDS.fullmatch(owner) else name
        for script in (f"pre{name}", name, f"post{name}"):
            commands = list(_commands(scripts.get(script, "")))
            for words in commands:
                settings, rest = _unwrapped(words)
                rest += after if script == name and words is commands[-1] else []
                called, arguments = _called(rest, scripts)
                for each in called:
                    enter(each, before + settings, arguments, owner)
                if rest and not called:
                    steps.append((owner, before + settings + rest))

    enter(name, [], [], "")
    return steps


def _commands(script: str) -> Iterator[list[str]]:
    words: list[str] = []
    for word in [*_WORD.findall(re.sub(r"\d?>&\d", "", script)), ";"]:
        if word in ("&&", "||", ";", "&", "|"):
            yield from [words] if words else []
            words = []
        else:
            words.append(word)


def _unwrapped(words: list[str]) -> tuple[list[str], list[str]]:
    """Its variables, and its command without the programs that only start another."""
    settings, rest = [], list(words)
    while rest:
        if _SETTING.fullmatch(rest[0]):
            settings.append(rest.pop(0))
        elif rest[0] in _MANAGERS and rest[1:2] == ["exec"]:
            del rest[:2]
        elif rest[0] in _WRAPPERS:
            del rest[0]
            if rest and rest[0].startswith("-"):  # Its own options may have values.
                starts = (n for n, word in enumerate(rest) if _starts_tests(word))
                del rest[: next(starts, len(rest))]
        else:
            break
    return settings, rest


def _starts_tests(word: str) -> bool:
    return word in (*_MANAGERS, "node", "tsx") or bool(_RUNNERS.fullmatch(word))


def _called(words: list[str], scripts: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """The scripts that a command runs, and the arguments that it passes on."""
    if words and words[0] in _RUNS_SCRIPTS:
        globs = [re.sub(r"^(?:npm|pnpm|yarn)(?::| run | )", "", w.strip("\"'")) for w in words[1:]]
        return [name for glob in globs for name in scripts if fnmatchcase(name, glob)], []
    if words and (words[0] in _MANAGERS or words[:2] == ["node", "--run"]):
        rest = [w for w in words[1:] if w not in ("run", "run-script", "--run", "-s", "--silent")]
        if rest and rest[0] in scripts:
            return rest[:1], [word for word in rest[1:] if word != "--"]
        if rest and (pattern := re.fullmatch(r"[\"']?/\^?([\w:-]+).*/[\"']?", rest[0])):
            return [name for name in scripts if name.startswith(pattern[1])], []
    return [], []


def _program(words: Sequence[str]) -> list[str]:
    """The command from its program on. yarn and pnpm also start a package's programs."""
    rest = list(words[next((n for n, w in enumerate(words) if not _SETTING.fullmatch(w)), 0) :])
    return rest[1:] if rest[0] in _MANAGERS[1:] and rest[1:] and rest[1] in _PLAIN else rest


def _is_runner(words: Sequence[str]) -> bool:
    program, *rest = _program(words)
    if program in ("node", "tsx"):
        return "--test" in rest or any(
            re.search(r"node_modules/.*\b(jest|mocha)\b", w) for w in rest
        )
    if program in ("react-scripts", "craco"):
        return rest[:1] == ["test"]
    is_other_work = {"typecheck", "bench"}.intersection(rest[:2])
    return bool(_RUNNERS.fullmatch(posixpath.basename(program))) and not is_other_work


def _once(words: Sequence[str]) -> list[str]:
    """A runner's command, such that it runs every test once and changes no snapshot."""
    program, *rest = _program(words)
    settings = [word for word in words[: -len(rest) - 1] if _SETTING.fullmatch(word)]
    is_mocha = "mocha" in program  # There `-u` and `--ui` name an interface.
    kept, dropped = [], False
    for word in rest:
        is_value = dropped and re.fullmatch(r"\d+|true|false", word)
        dropped = bool(_UNWANTED.fullmatch(word)) and not (
            is_mocha and word.startswith(("-u", "--ui"))
        )
        kept += [] if dropped or is_value else [word]
    if program == "vitest":
        kept = [
            "run",
            *(word for word in kept if word not in ("run", "watch", "dev", "--run", "-w")),
        ]
    return [*settings, program, *kept]


def _builds(owner: str, words: Sequence[str]) -> bool:
    program, *rest = _program(words)
    if program == "tsc" and owner in ("test", "pretest"):
        return "--noEmit" not in rest
    return bool(_BUILDS.fullmatch(owner)) and program not in _MANAGERS[1:]


def _needed_build(tree: Tree, scripts: Mapping[str, str]) -> list[list[str]]:
    """The `build` script, if tests import a folder that is not committed."""
    package = tree.data("package.json")
    folders = {path.partition("/")[0] for path in tree.paths}
    for path in tree.tests[:_MOST_READ]:
        for name in _IMPORT.findall(tree.text(path)):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            target = str(package.get("main", "")) if target == "." else target
            built = _OUTPUT.match(target) if name.startswith(".") else None
            if built and built[1] not in folders:
                return [words for owner, words in _steps(scripts, "build") if _builds(owner, words)]
    return []
