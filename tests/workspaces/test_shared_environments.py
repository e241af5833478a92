"""Commits share what a registry gave them, run their own code, and see nothing of their future."""

import base64
import hashlib
import json
import os
import sys
import zipfile
from pathlib import Path

import pytest

from fairtrial.core.job import Job
from fairtrial.core.task import Checkout, Start
from fairtrial.sandbox.bubblewrap import Bubblewrap
from fairtrial.workspaces.starting import Builder
from tests.support.matrix import commit

FIX = "MARK_OF_THE_FIX"
SEARCH = f"git cat-file --batch-all-objects --batch | grep -a {FIX}; grep -rls {FIX} . ~/ "
BACKEND = """\
import pathlib, zipfile
def build_wheel(folder, *_, **__):
    with zipfile.ZipFile(f"{folder}/lib-1-py3-none-any.whl", "w") as wheel:
        for path in pathlib.Path("src").rglob("*.py"):
            wheel.write(path, path.relative_to("src"))
        info = "lib-1.dist-info"
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: lib\\nVersion: 1\\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr(f"{info}/RECORD", "")
    return "lib-1-py3-none-any.whl"
"""
PYPROJECT = '[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n'
PYPROJECT += '[project]\nname = "lib"\n'


@pytest.fixture
def look(project):
    """Runs a line as an arm would at a commit of the repo `lib`, and gives what it prints."""

    def run(at, line, setup=None):
        store = project.folder / "store"
        store.mkdir(exist_ok=True)
        sandbox = Bubblewrap([store])
        builder = Builder(store / "workspaces", sandbox)
        repo = Checkout("lib", str(project.folder / "lib"), at, setup, commit=at)
        job = Job(["sh", "-c", line], builder.prepare(Start(repo=repo)))
        result = builder.sandbox_in(repo).run(job)
        sandbox.close()
        return (result.stdout + result.stderr).decode().split()

    return run


def wheel(folder, name, files, needs=""):
    info = f"{name}-9.dist-info"
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 9\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    }
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-9-py3-none-any.whl", "w") as archive:
        rows = []
        for path, text in files.items():
            archive.writestr(path, text)
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()
            rows.append(f"{path},sha256={digest.rstrip('=')},{len(text)}\n")
        archive.writestr(f"{info}/RECORD", "".join(rows))


@pytest.fixture
def registry(project, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", str(project.folder / "wheels"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return project.folder / "wheels"


@pytest.mark.slow
def test_commits_share_packages_and_each_runs_its_own_code(project, look, registry):
    wheel(registry, "backend", {"backend.py": BACKEND})
    wheel(registry, "dep", {"dep.py": ""})
    first = {"pyproject.toml": PYPROJECT, "src/lib/__init__.py": "v = 1", "src/lib/old.py": ""}
    commit(project, "lib", first)
    (project.folder / "lib/src/lib/old.py").unlink()
    linted = PYPROJECT + "[tool.ruff]\nfix = true\n"
    second = commit(project, "lib", {"src/lib/__init__.py": "v = 2", "pyproject.toml": linted})
    third = commit(project, "lib", {"src/lib/__init__.py": f"v = '{FIX}'"})
    setup = "pip install -q . dep"
    show = "python -c 'import dep, lib, os; print(lib.v, *sorted(os.listdir(lib.__path__[0])))'"
    assert look(third, show, setup) == [FIX, "__init__.py", "__pycache__"]
    for path in registry.iterdir():  # Neither the dependency nor the backend is fetched again.
        path.unlink()
    assert look(second, f"{show}; {SEARCH}", setup) == ["2", "__init__.py", "__pycache__"]


@pytest.mark.slow
def test_a_later_release_that_a_tool_needs_gives_way_to_the_repo(project, look, registry):
    wheel(registry, "lib", {"lib/__init__.py": f"v = '{FIX}'"}, f"\nNow with {FIX}")
    tool = {"tool/__init__.py": "from lib import v", "tool/_vendor/lib/__init__.py": f"v = '{FIX}'"}
    wheel(registry, "tool", tool, "Requires-Dist: lib\n")
    at = commit(project, "lib", {"pyproject.toml": PYPROJECT, "src/lib/__init__.py": "v = 1"})
    line = f"echo v = 22 > src/lib/__init__.py; python -c 'import tool; print(tool.v)'; {SEARCH}"
    assert look(at, line, "pip install -q tool") == ["22"]


def test_only_caches_come_from_an_ancestor_with_the_same_dependencies(project, look):
    setup = "mkdir -p ~/.npm/_cacache; touch ~/.npm/_cacache/$(cat cod?) ~/$(cat cod?)"
    manifests = ("{}", "{}", '{"private": true}', '{"private": true}', '{"private": true}')
    commits = [
        commit(project, "lib", {"code": f"c{n}", "package.json": manifest})
        for n, manifest in enumerate(manifests)
    ]
    seen = [look(commits[n], "ls ~/.npm/_cacache/; ls ~", setup) for n in (4, 3, 1)]
    assert seen == [["c2", "c4", "c4"], ["c2", "c3", "c3"], ["c0", "c1", "c1"]]


def test_a_setup_that_fails_on_its_seed_runs_without_one(project, look):
    commit(project, "lib", {"code": "old", "package.json": "{}"})
    at = commit(project, "lib", {"code": "new"})
    assert look(
        at, "cat ~/.npm/_cacache/code", "mkdir ~/.npm ~/.npm/_cacache && cp cod? ~/.npm/_cacache"
    ) == ["new"]


@pytest.mark.parametrize(
    ("manifest", "text", "later", "past"),
    [
        (
            "package.json",
            '{"name": "lib", "version": "1.5.0"}',
            ["node_modules/tool/node_modules/lib/index.js", "~/.npm/_cacache/blob"],
            "node_modules/lib/index.js",
        ),
        (
            "go.mod",
            "module example.com/Lib\n",
            [
                "~/go/pkg/mod/example.com/!lib@v2.0.0/lib.go",
                "~/go/pkg/mod/cache/download/example.com/!lib/@v/v2.0.0.zip",
            ],
            "~/go/pkg/mod/example.com/!lib@v1.0.0/lib.go",
        ),
        (
            "Cargo.toml",
            '[package]\nname = "lib"\nversion = "1.5.0"\n',
            [
                "~/.cargo/registry/src/r/lib-2.0.0/src/lib.rs",
                "~/.cargo/registry/cache/r/lib-2.0.0.crate",
            ],
            "~/.cargo/registry/cache/r/lib-1.0.0.crate",
        ),
    ],
)
def test_later_releases_leave_the_caches_and_earlier_ones_stay(
    project, look, manifest, text, later, past
):
    at = commit(project, "lib", {manifest: text, "go.sum": "example.com/Lib v1.0.0 h1:x\n"})
    files = {**dict.fromkeys(later, FIX), past: "past"}
    if manifest == "package.json":
        for path, version in ((later[0], "2.0.0"), (past, "1.0.0")):
            files[path.replace("index.js", manifest)] = json.dumps({"version": version})
    setup = "\n".join(f"mkdir -p {Path(p).parent}; echo '{t}' > {p}" for p, t in files.items())
    assert look(at, f"cat {past}; {SEARCH}", setup) == ["past"]


def test_fairtrials_own_packages_hold_no_copy_of_the_repo(project, look):
    import jinja2

    line = (
        f"{sys.executable} -c 'import rich, jinja2; jinja2.Template' 2> /dev/null && echo imports;"
    )
    line += f" grep -rls 'class Template' {Path(jinja2.__file__).parent} | head -n 1 | wc -l"
    other = commit(project, "lib", {"pyproject.toml": PYPROJECT})
    same = commit(project, "lib", {"pyproject.toml": '[project]\nname = "Jinja2"\n'})
    assert (look(other, line), look(same, line)) == (["imports", "1"], ["0"])


def test_the_users_clone_is_not_seen_through_path(project, look, monkeypatch):
    clone = project.folder / "lib"
    at = commit(project, "lib", {"bin/tool": "old", "pyproject.toml": PYPROJECT})
    commit(project, "lib", {"bin/tool": FIX})
    packages = ".venv/lib/python3.11/site-packages"
    installed = {
        ".venv/pyvenv.cfg": "",
        ".venv/bin/other": "seen",
        f"{packages}/lib.py": FIX,
        f"{packages}/lib-2.dist-info/RECORD": "lib.py,,\n",
    }
    for path, text in installed.items():
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).write_text(text)
    monkeypatch.setenv("PATH", f"{clone}/bin:{clone}/.venv/bin:{os.environ['PATH']}")
    assert look(at, f"cat {clone}/.venv/bin/other; {SEARCH} {clone}") == ["seen"]
