"""Where this machine holds a repo's future, which no job in that repo may see."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from fairtrial.sandbox import tools
from fairtrial.sandbox.git import GitFailed, git
from fairtrial.workspaces.in_setup.own_copies import (
    Package,
    code_of,
    is_archive_of,
    records_of,
    vendored,
)

_PREFIXES = ("", "*/", "versions/*/", "versions/*/envs/*/", "envs/*/", "installs/*/*/")
"""From a folder that jobs see to the installations in it."""
_PYTHON = ("lib/python*/*-packages", "lib64/python*/*-packages")
_NODE = ("lib/node_modules", "share/nodejs", "node_modules")
_BUILT = ("target", "build", "dist", "bin", "out")


def installed_copies(own: Sequence[Package]) -> list[Path]:
    """Releases of the repo's packages among fairtrial's own, the system's and the toolchains'."""
    shown = tuple(dict.fromkeys([*tools.SYSTEM, *tools.toolchain_mounts()])) if own else ()
    found = (path.resolve() for package in own for path in _copies_of(package, shown))
    # A link, as `npm link` makes, may lead to a folder that is hidden anyway.
    return sorted({path for path in found if path.exists()})


def _copies_of(package: Package, shown: tuple[Path, ...]) -> Iterator[Path]:
    name = package.name
    if package.registry == "pypi":
        for packages in _folders(shown, _PYTHON):
            for info in records_of(name, packages):
                yield from (info, *code_of(info))
            yield from vendored(name, packages)
        yield from Path("/opt").glob(f"*/simple/{name.replace('_', '-')}")
        yield from (path for path in _archives() if is_archive_of(name, path.name))
    elif package.registry == "npm":
        yield from (modules / name for modules in _node_folders(shown))
    elif package.registry == "crates":
        yield from Path("/usr/share/cargo/registry").glob(f"{name}-[0-9]*")
    else:
        yield Path("/usr/share/gocode/src", name)


@cache
def _folders(shown: tuple[Path, ...], patterns: tuple[str, ...]) -> list[Path]:
    found = {path for path in shown if path.name in ("site-packages", "node_modules")}
    for root in (path for path in shown if path.is_dir() and path.name not in ("bin", "etc")):
        # Of an installation that doubles as a project, only `lib` is shown.
        root = root.parent if root.name == "lib" and root.parent != Path("/") else root
        for pattern in (prefix + pattern for prefix in _PREFIXES for pattern in patterns):
            with suppress(OSError):
                found.update(path.resolve() for path in root.glob(pattern))
    return sorted(found)


@cache
def _node_folders(shown: tuple[Path, ...]) -> list[Path]:
    found = [path for path in _folders(shown, _NODE) if path.name != "site-packages"]
    for modules in found:  # grows as it is read
        for pattern in ("*/node_modules", "@*/*/node_modules", ".pnpm/*/node_modules"):
            found += (path for path in modules.glob(pattern) if path.resolve() == path)
    return found


@cache
def _archives() -> list[Path]:
    """In the usual places of a machine's own wheels."""
    return [*Path("/opt").glob("*/*-[0-9]*"), *Path("/usr/share/python-wheels").glob("*")]


def local_clone(url: str, tree: Path) -> list[Path]:
    """The folder that an earlier commit was taken from, with those of its folders on PATH."""
    clone = Path(url.removeprefix("file://"))
    if not (clone.is_absolute() and clone.is_dir()):
        return []
    found = [clone := clone.resolve()]
    with suppress(GitFailed):
        found.append((clone / git(clone, "rev-parse", "--git-common-dir")).resolve())
    for path in (path.resolve() for path in tools.toolchain_mounts()):
        if clone in path.parents and not path.is_relative_to(Path(sys.prefix).resolve()):
            parts = path.relative_to(clone).parts
            is_source = parts[0] in _BUILT or (tree / parts[0]).exists()
            if is_source and not {"node_modules", ".venv", "venv"}.intersection(parts):
                found.append(path)
    return found
