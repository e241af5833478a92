"""Finds releases of a repo's own packages that were installed from a registry.

A later one holds the fix. As a program, it puts the commit's own code in place of each that a
setup left in the working folder. Whatever needed the release then gets that code.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

HOME = Path(".git/fairtrial/home")
_NOT_ITS_OWN = re.compile(
    r"(^|/)(tests?|testdata|\w*fixtures\w*|_?examples?|docs?|_?vendor|node_modules|third.party)/"
)
_MANIFESTS = {
    **dict.fromkeys(("pyproject.toml", "setup.cfg", "setup.py"), "pypi"),
    "package.json": "npm",
    "Cargo.toml": "crates",
    "go.mod": "modules",
}
_LOCKS = re.compile(r"(.*/)?([^/]*[.-]lock(\.json|\.yaml)?|npm-shrinkwrap\.json|go\.sum)")
_NPM_CACHES = (".npm/_cacache", ".local/share/pnpm/store", ".cache/yarn", ".yarn/berry/cache")


@dataclass(frozen=True, slots=True)
class Package:
    registry: str
    name: str
    version: str
    """Empty if its manifest does not say."""
    folder: Path


def own_packages(tree: Path) -> list[Package]:
    found = []
    for path in map(PurePosixPath, _tracked(tree)):
        if path.name in _MANIFESTS and not _NOT_ITS_OWN.search(str(path)):
            with suppress(ValueError, KeyError, TypeError, AttributeError):  # It names none.
                name, version = _declared(path.name, _git(tree, "show", f"HEAD:{path}"))
                if re.fullmatch(r"@?\w[\w.~-]*(/\w[\w.~-]*)*", name):
                    registry = _MANIFESTS[path.name]
                    name = plain(name) if registry == "pypi" else name
                    found.append(Package(registry, name, str(version), Path(path.parent)))
    return found


def _declared(manifest: str, text: str) -> tuple[str, object]:
    if manifest.endswith((".json", ".toml")):
        data = (json.loads if manifest == "package.json" else tomllib.loads)(text)
        if manifest == "pyproject.toml":
            data = data.get("project") or data["tool"]["poetry"]
        data = data["package"] if manifest == "Cargo.toml" else data
        return data["name"], data.get("version", "")
    pattern = {
        "go.mod": r'^module\s+"?([^\s"]+)',
        "setup.cfg": r"^name\s*=\s*(\S+)",
        "setup.py": r"""(?i)(?<![\w.])(?:package_)?name\s*=\s*["']([^"']+)""",
    }
    from_call = text[max(text.rfind("setup("), 0) :] if manifest == "setup.py" else text
    names = re.findall(pattern[manifest], from_call, re.M) or re.findall(pattern[manifest], text)
    return "".join(names[:1]), ""


def plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def records_of(name: str, packages: Path) -> list[Path]:
    """Where a folder of Python packages tells of that one."""
    infos = (path for path in packages.glob("*.*-info"))
    return [path for path in infos if plain(path.stem.partition("-")[0]) == name]


def code_of(info: Path) -> list[Path]:
    """The folders and lone modules that it installed, but no namespace that others share."""
    packages, found = info.parent, set()
    if (info / "RECORD").is_file():
        rows = csv.reader((info / "RECORD").read_text("utf-8", "replace").splitlines())
        for parts in (PurePosixPath(row[0]).parts for row in rows if row):
            if parts[0] not in ("..", "/", info.name):
                down = [packages.joinpath(*parts[: n + 1]) for n in range(len(parts))]
                found.add(next((p for p in down if (p / "__init__.py").exists()), down[-1]))
    else:  # as a system's packages are
        names = [plain(info.stem.partition("-")[0])]
        with suppress(OSError):
            names = (info / "top_level.txt").read_text("utf-8").split()
        for name in filter(str.isidentifier, names):
            found |= {packages / name, packages / f"{name}.py"}
    modules = [path for path in found if path.suffix == ".py"]
    found |= {pyc for path in modules for pyc in path.parent.glob(f"__pycache__/{path.stem}.*")}
    return sorted(path for path in found if path.exists())


def vendored(name: str, packages: Path) -> list[Path]:
    """As pip and setuptools carry other packages within them."""
    folders = (*packages.glob("*/_vendor"), *packages.glob("*/vendor"))
    places = (folder / each for folder in folders for each in (name, f"{name}.py"))
    return [place for place in places if place.exists()]


def replace_installed(own: Sequence[Package]) -> None:
    for top, folders, files in os.walk("."):
        here = Path(top)
        if here == Path(".git"):
            folders[:] = ["fairtrial"]
        has_records = any(name.endswith(".dist-info") for name in folders)
        for package in own:
            if package.registry == "pypi" and has_records:
                _replace_python(package, here)
            elif package.registry == "npm" and here.name == "node_modules":
                _replace_node(package, here / package.name)
            if package.registry == "pypi" and here.is_relative_to(HOME):
                for name in (name for name in files if is_archive_of(package.name, name)):
                    _remove(here / name)
    for package in own:
        if package.registry == "crates":
            _replace_crate(package)
        elif package.registry == "modules":
            _remove_module(package)


def is_archive_of(name: str, file: str) -> bool:
    release = re.fullmatch(r"(.+?)-\d.*\.(whl|tar\.gz|zip)", file)
    return release is not None and plain(release[1]) == name


def _replace_python(package: Package, packages: Path) -> None:
    for info in records_of(package.name, packages):
        code = code_of(info)
        if _is_built_here(info, package, code):
            continue
        roots = set()
        for path in code:
            if source := _source_of(package, path.relative_to(packages)):
                roots.add(source.parents[len(path.relative_to(packages).parts) - 1])
                if (path / "_version.py").is_file() and not (source / "_version.py").exists():
                    stub = 'version = __version__ = "0"\nversion_tuple = __version_tuple__ = (0,)\n'
                    (source / "_version.py").write_text(stub, "utf-8")
            _remove(path)
        bare = packages / f"{package.name}-0.dist-info"
        entry_points = [path.read_bytes() for path in info.glob("entry_points.txt")]
        _remove(info)
        bare.mkdir(exist_ok=True)
        (bare / "entry_points.txt").write_bytes(b"".join(entry_points))
        (bare / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package.name}\nVersion: 0\n")
        (bare / "RECORD").write_text(f"{bare.name}/METADATA,,\n{bare.name}/entry_points.txt,,\n")
        lines = "".join(f"{os.path.relpath(root, packages)}\n" for root in sorted(roots))
        (packages / f"{package.name}-own.pth").write_text(lines, "utf-8")


def _is_built_here(info: Path, package: Package, code: Sequence[Path]) -> bool:
    if info.suffix != ".dist-info" or not code:
        return True
    with suppress(OSError, ValueError, KeyError):
        url = json.loads((info / "direct_url.json").read_bytes())["url"]
        if url.startswith(Path.cwd().as_uri()):
            return True
    modules = [m for path in code for m in (path, *path.rglob("*.py")) if m.suffix == ".py"]
    sources = [_source_of(package, module.relative_to(info.parent)) for module in modules]
    pairs = zip(modules, sources, strict=True)
    return bool(modules) and all(s and s.read_bytes() == m.read_bytes() for m, s in pairs)


def _source_of(package: Package, path: Path) -> Path | None:
    places = (package.folder / root / path for root in ("src", ".", "lib", "python"))
    return next((place for place in places if place.exists()), None)


def replace_vendored(own: Sequence[Package], folders: Sequence[Path]) -> None:
    for package in (package for package in own if package.registry == "pypi"):
        for copy in (copy for folder in folders for copy in vendored(package.name, folder)):
            source = _source_of(package, Path(copy.name))
            compiled = copy.parent.glob(f"__pycache__/{package.name}.*")
            for path in (copy, *compiled, *records_of(package.name, copy.parent)):
                _remove(path)
            if source:
                (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)


def _replace_node(package: Package, copy: Path) -> None:
    try:
        version = str(json.loads((copy / "package.json").read_bytes())["version"])
    except (OSError, ValueError, KeyError, TypeError):
        return
    if not (copy.is_symlink() or _is_past(package, version)):
        _remove(copy)
        copy.symlink_to(os.path.relpath(package.folder, copy.parent))
        for cache in (*(HOME / name for name in _NPM_CACHES), Path(".pnpm-store")):
            _remove(cache)


def _replace_crate(package: Package) -> None:
    """Cargo wants the manifest and the archive to be there, and reads the archive only once."""
    registry = HOME / ".cargo/registry"
    for archive in registry.glob(f"cache/*/{package.name}-[0-9]*.crate"):
        if _is_past(package, archive.stem.removeprefix(f"{package.name}-")):
            continue
        copy = registry / "src" / archive.parent.name / archive.stem
        if not copy.is_dir():
            _remove(archive)
            continue
        archive.write_text("replaced\n")
        for path in list(copy.iterdir()):
            if path.name not in ("Cargo.toml", ".cargo-ok"):
                _remove(path)
        for name in _tracked(package.folder):
            if name != "Cargo.toml" and (package.folder / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(package.folder / name, copy / name)
        if Path("target/.rustc_info.json").exists() and not (copy / ".replaced").exists():
            _remove(Path("target"))  # It may hold the release, compiled.
        (copy / ".replaced").touch()


def _remove_module(package: Package) -> None:
    """Go builds with the repo's own code, so only another tool's build can have fetched it."""
    modules = HOME / "go/pkg/mod"
    path = re.sub(r"/v\d+$", "", re.sub(r"[A-Z]", lambda m: f"!{m[0].lower()}", package.name))
    for copy in (*modules.glob(f"{path}@v*"), *modules.glob(f"{path}/v[0-9]*@v*")):
        module, _, version = str(copy.relative_to(modules)).partition("@")
        if not _is_past(package, version):
            for each in (copy, *modules.glob(f"cache/download/{module}/@v/{version}.zip*")):
                _remove(each)
            _remove(HOME / ".cache/go-build")
            _remove(modules / "cache/vcs")


def _is_past(package: Package, version: str) -> bool:
    """Whether the commit knows of that release: by a higher version, a tag or a lock file."""
    theirs, ours = (re.match(r"v?(\d+)\.(\d+)\.(\d+)", v) for v in (version, package.version))
    if theirs and ours and [*map(int, theirs.groups())] < [*map(int, ours.groups())]:
        return True
    here, bare = Path(), version.removeprefix("v")
    if {bare, f"v{bare}", f"{package.name}@{bare}"} & set(_git(here, "tag").split()):
        return True
    pin = re.compile(rf"{re.escape(package.name)}(?![\w-]).{{0,80}}?{re.escape(bare)}\b", re.S)
    locks = filter(_LOCKS.fullmatch, _tracked(here))
    return any(pin.search(_git(here, "show", f"HEAD:{lock}")) for lock in locks)


def _tracked(tree: Path) -> list[str]:
    return list(filter(None, _git(tree, "ls-tree", "-rz", "--name-only", "HEAD").split("\0")))


def _git(tree: Path, *arguments: str) -> str:
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(["git", *arguments], cwd=tree, env=env, capture_output=True, check=False)
    return os.fsdecode(done.stdout).removeprefix("\ufeff")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        replace_vendored(own_packages(Path()), list(map(Path, sys.argv[1:])))
    else:
        replace_installed(own_packages(Path()))
