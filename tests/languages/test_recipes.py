"""Set-up and test commands, told from a repo's files."""

import json
import subprocess
import sys

import pytest

from fairtrial.languages.recipes import Need, Recipe, dependency_files, recipe_of, role_of

PACKAGE = '[build-system]\n[project]\nname = "My_Lib"\n'
NODE_START = 'export CI=true PATH="$PWD/node_modules/.bin:$PATH" && '


def told(files, touched=()):
    return recipe_of(files, files.get, touched)


def node(scripts, files=(), **keys):
    return told({"package.json": json.dumps({"scripts": scripts, **keys}), **dict(files)})


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        ("test", "tests/data/a.md conftest.py a/b_test.go a/testdata/x.lock src/a.spec.ts test.js"),
        ("test", "src/__snapshots__/a.snap m/src/test/java/A.java fixtures/a.json spec/a.js"),
        ("code", "src/lib.rs lib/history.js news.py src/fixtures/load.py pyproject.toml a/x.po"),
        ("code", "numpy/testing/utils.py src/latest.js src/docs/render.ts src/clock.py"),
        ("other", "README.md CHANGES docs/conf.py .github/workflows/test.yml uv.lock go.sum"),
        ("other", "pnpm-lock.yaml package-lock.json .travis.yml benches/a.rs vendor/a/a_test.go"),
    ],
)
def test_a_file_is_a_test_code_or_neither(role, paths):
    assert {path: role_of(path) for path in paths.split()} == dict.fromkeys(paths.split(), role)


def test_dependency_files_are_manifests_and_locks_at_any_depth():
    wanted = ["a/package.json", "go.sum", "pyproject.toml", "requirements/test.txt", "yarn.lock"]
    assert dependency_files([*wanted, "docs/requirements.txt", "src/a.py", "mygo.mod"]) == wanted


@pytest.mark.parametrize(
    ("files", "installed"),
    [
        (
            {"pyproject.toml": PACKAGE + "optional-dependencies = {tests = [], docs = []}"},
            "-e '.[tests]' pytest",
        ),
        (
            {
                "pyproject.toml": PACKAGE + "optional-dependencies.x = []\n[dependency-groups]\n"
                'test = ["a", "my-lib[x]", {include-group = "b"}]\n'
                'b = ["b>1", {include-group = "test"}]'
            },
            "-e '.[x]' a 'b>1' pytest",
        ),
        (
            {
                "pyproject.toml": "[build-system]\n[tool.poetry.group.dev.dependencies]\n"
                'a = "^1.2"\nblack = "*"\nb = {version = "0.3", extras = ["c"], optional = false}\n'
                'd = {version = "1", optional = true}',
                "tox.ini": "[testenv]\ndeps = poetry",
            },
            "-e . 'a>=1.2,<2' 'b[c]==0.3' pytest",
        ),
        (
            {
                "setup.py": "T = ['mock']\nsetup(name='x', tests_require=T + ['x'])",
                "tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/r.txt\n  py27: old\n  pytest==4.6",
                "r.txt": "\ufeffa==1 \\\r\n  --hash=sha256:0 # why\r\n-r r.txt\r\nmock==1\r\n",
            },
            "-e . mock a==1 'pytest>=7,<8'",
        ),
        (
            {"setup.py": "", "setup.cfg": "[options.extras_require]\ntesting = a"},
            "-e '.[testing]' pytest",
        ),
        ({"requirements.txt": "a", "requirements-dev.txt": "b\nruff"}, "b a pytest"),
        (
            {"pytest.ini": "[pytest]\naddopts = -n2\nasyncio_mode = auto"},
            "pytest-xdist pytest-asyncio pytest",
        ),
    ],
)
def test_python_installs_what_its_tests_need(files, installed):
    setup = told({**files, "tests/test_a.py": ""}).setup
    assert setup.splitlines()[0] == f"pip install -q {installed} || {{"
    subprocess.run(["sh", "-n", "-c", setup], check=True)


def test_pytest_runs_without_coverage_or_benchmarks_and_outlives_its_own_warnings():
    settings = '[tool.pytest]\naddopts = ["--cov"]\nfilterwarnings = ["error"]\ntestpaths = ["t"]'
    extra = 'optional-dependencies.test = ["pytest-benchmark"]\n'
    line = told({"pyproject.toml": PACKAGE + extra + settings, "t/test_a.py": ""}).test
    assert line.endswith("--no-cov --benchmark-disable -W default::pytest.PytestWarning")


def test_unittest_cases_in_a_bare_src_layout_are_found(tmp_path):
    case = "import a, unittest\nclass A(unittest.TestCase):\n  def test_a(self): assert a.one"
    files = {"src/a.py": "one = 1", "tests/a_tests.py": case}
    for path, text in files.items():
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text(text)
    line = told(files).test.replace("python -m", f"{sys.executable} -m")
    assert "1 passed" in subprocess.check_output(line, shell=True, cwd=tmp_path, text=True)


@pytest.mark.parametrize(
    ("scripts", "line"),
    [
        ({"test": "pnpm lint && vitest --typecheck --coverage", "lint": "eslint"}, "vitest run"),
        ({"test": "vitest --run typecheck && vitest run"}, "vitest run"),
        ({"test": "cross-env TZ=UTC jest --watchAll --bail 1 -u"}, "TZ=UTC jest"),
        ({"test": "run-s test:*", "test:a": "tsc --noEmit", "test:b": "yarn jest"}, "jest"),
        ({"test": 'pnpm run "/^test:.*/"', "test:a": "vitest"}, "vitest run"),
        ({"test": "nyc -r text npm run u -- 'a b'", "u": "mocha -u tdd"}, "mocha -u tdd 'a b'"),
        (
            {"pretest": "npm run build", "build": "tsup", "test": "node --test"},
            "tsup && node --test",
        ),
        ({"test": "npm test && jest"}, "jest"),
        (
            {"test": "jest a && jest b"},
            "{ failed=0; jest a || failed=1; jest b || failed=1; exit $failed; }",
        ),
    ],
)
def test_a_node_test_script_comes_down_to_its_runner(scripts, line):
    assert node(scripts).test == NODE_START + line


def test_node_builds_first_only_if_tests_import_what_is_built():
    scripts = {"test": "jest", "build": "tsc"}
    assert node(scripts, {"test/a.js": "require('../dist/a')"}).test.endswith("tsc && jest")
    assert node(scripts, {"test/a.js": "require('../src/a')"}).test == NODE_START + "jest"


@pytest.mark.parametrize(
    ("files", "manager", "start"),
    [
        ({"package-lock.json": ""}, None, "npm ci"),
        ({"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, None, "npx --yes pnpm@8 install"),
        ({"yarn.lock": ""}, "pnpm@9.1.0+sha512.ab", "npx --yes pnpm@9.1.0 install"),
        ({"yarn.lock": ""}, None, "npx --yes yarn@1 install"),
        ({"yarn.lock": "#\n__metadata:"}, None, "YARN_NODE_LINKER=node-modules"),
    ],
)
def test_the_package_manager_comes_through_npm(files, manager, start):
    assert node({"test": "jest"}, files, packageManager=manager).setup.startswith(start)


@pytest.mark.parametrize(
    ("files", "language", "setup", "test"),
    [
        ({"go.mod": "go 1.18\nrequire a v1"}, "go", "go mod download", "go test -vet=off ./..."),
        ({"go.work": "use (\n\t./a\n\t./b\n)"}, "go", "go mod download", "./a/... ./b/..."),
        ({"Cargo.toml": "[workspace]"}, "rust", "cargo fetch", "--tests --workspace"),
        ({"pom.xml": "", "mvnw": ""}, "java", "sh mvnw", " -o "),
        ({"build.gradle.kts": ""}, "java", "gradle", "--offline test"),
        (
            {"CMakeLists.txt": "option(A_TESTS)\noption(A_CUDA_TEST)"},
            "cpp",
            "build -DA_TESTS=ON",
            "ctest",
        ),
        ({"mix.exs": '{:jason, "~> 1.0"}'}, "elixir", "deps.get", "mix test"),
    ],
)
def test_each_other_toolchain(files, language, setup, test):
    recipe = told(files)
    assert recipe.language == language
    assert setup in recipe.setup
    assert test in recipe.test


def test_a_large_go_repo_runs_only_the_packages_of_the_hidden_tests():
    files = {"go.mod": "", "a_test.go": "", "b/b_test.go": ""}
    assert told(files, ["a_test.go"]).test == "go test -vet=off ./..."
    files |= {f"{n}/a_test.go": "" for n in range(9)}
    assert told(files, ["a_test.go", "b/testdata/x"]).test == "go test -vet=off . ./b"


def test_among_several_projects_the_tests_decide():
    package = json.dumps({"scripts": {"test": "jest"}})
    files = {"pyproject.toml": "", "tests/test_a.py": "", "tests/test_b.py": ""}
    files |= {"web app/package.json": package, "web app/a.test.ts": ""}
    assert told(files).language == "python"
    recipe = told(files, ["web app/a.test.ts"])
    assert recipe.language == "typescript"
    assert recipe.test.startswith("cd './web app' && ")


@pytest.mark.parametrize("text", ["", "[1", "[]", '{"scripts": 1}', "project = 1\ntool = []", "\0"])
def test_a_broken_manifest_is_read_as_an_empty_one(text):
    assert told({"package.json": text}) is None
    names = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt")
    assert "pytest" in told(dict.fromkeys(names, text)).test
    assert told({"Cargo.toml": text}).test == "cargo test --tests"


def test_a_missing_or_old_toolchain_is_named_with_the_flags():
    missing = Recipe("go", "", "", [Need("no-such-go", "install it")]).lacking()
    assert "`no-such-go` is not on PATH (install it)" in missing
    assert "--setup and --test" in missing
    old = Recipe("x", "", "", [Need(sys.executable, "", "99.1", "go.mod")])
    assert old.lacking() is None
    assert "go.mod asks for" in old.outdated()
    assert Recipe("x", "", "", [Need(sys.executable, "", "3.9")]).outdated() is None
