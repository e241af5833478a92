"""Which of the machine's files a confined job sees, as arguments to bubblewrap."""

import os
import site
import stat
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from fairtrial.sandbox import tools
from fairtrial.sandbox.launcher.folders import listing
from fairtrial.sandbox.registries import machine_files_with_secrets

MOST_LINKS = 40


@dataclass(frozen=True, slots=True)
class View:
    """Real paths to show and to hide. The deepest rule wins, and showing wins a tie."""

    shown: frozenset[Path] = frozenset()
    hidden: frozenset[Path] = frozenset()
    links: dict[Path, str] = field(default_factory=dict)
    """The links by which the shown paths were named."""
    copies: dict[Path, Path] = field(default_factory=dict)
    """What to show at a path in place of what this machine has there."""

    def showing(self, paths: Iterable[Path]) -> "View":
        links = dict(self.links)
        real = {_follow(path.absolute(), links) for path in paths if os.path.exists(path)}
        return replace(self, shown=self.shown | real, links=links)

    def hiding(self, paths: Iterable[Path]) -> "View":
        return replace(self, hidden=self.hidden | {path.resolve() for path in paths})

    def withholding(self, paths: Sequence[Path]) -> "View":
        """As `hiding`, but it wins a tie."""
        return replace(self, shown=self.shown.difference(paths)).hiding(paths)

    def with_copy(self, path: Path, source: Path | str) -> "View":
        """Show a copy at `path`, or for a text a link to that."""
        if isinstance(source, Path):
            view = self._without(path)
            return replace(view, copies={**view.copies, path: source})
        is_there = path.is_symlink() and os.readlink(path) == source
        view = self if is_there else self._without(path)
        return replace(view, links={**view.links, path: source})

    def _without(self, path: Path) -> "View":
        """Nothing can be made in a read-only folder, so that is rebuilt from its other entries."""
        shown, hidden = (
            frozenset(other for other in paths if not other.is_relative_to(path))
            for paths in (self.shown, self.hidden)
        )
        links = {link: to for link, to in self.links.items() if not link.is_relative_to(path)}
        view = View(shown, hidden, links, self.copies)
        folder = next(filter(os.path.isdir, path.parents))
        if not _visible(str(folder), view._rules()):
            return view
        others = {entry for entry in folder.iterdir() if entry != path} - hidden
        own_links = {entry: os.readlink(entry) for entry in others if entry.is_symlink()}
        shown = shown - {folder} | others.difference(own_links)
        return View(shown, hidden | {folder}, own_links | links, self.copies)

    def _rules(self) -> dict[str, bool]:
        return {str(path): False for path in self.hidden} | {str(p): True for p in self.shown}

    def arguments(self) -> tuple[list[str], list[str]]:
        """Those that mount, and those that make the masks read-only once all is mounted."""
        mounts: list[str] = []
        seals: list[str] = []
        rules = self._rules()
        for path, show in sorted(rules.items()):
            if show == _visible(os.path.dirname(path), rules) and path != "/":
                continue
            if show:
                mounts += ["--ro-bind-try", path, path]
            else:
                mounts += mask(path, path)
                seals += ["--remount-ro", path] if os.path.isdir(path) else []
        for link, target in sorted(self.links.items()):
            if not _visible(str(link), rules):
                mounts += ["--symlink", target, str(link)]
        for place, copy in self.copies.items():
            mounts += ["--ro-bind", str(copy), str(place)]
        for file, folders in _editable_installs().items():
            leads_nowhere = not any(_visible(folder, rules) for folder in folders)
            if leads_nowhere and _visible(file, rules):
                mounts += mask(file, file)
        return mounts, seals


def mask(real: str, seen_at: str) -> list[str]:
    """A folder becomes empty, and a file cannot be opened."""
    if os.path.isdir(real):
        return ["--tmpfs", seen_at]
    return ["--ro-bind", "/dev/null", seen_at] if os.path.exists(real) else []


def standard_view(hidden: Iterable[Path]) -> View:
    toolchains = tools.toolchain_mounts()
    view = View().showing([*tools.SYSTEM, *toolchains, Path("/etc/resolv.conf")])
    private = [*tools.credentials_in(toolchains), *_secrets_in_etc(), *_own_folders()]
    return view.hiding([*hidden, *private, *machine_files_with_secrets()])


@cache
def _editable_installs() -> dict[str, list[str]]:
    """Our Python's .pth files that only name folders, with these.

    From 3.15 on, Python complains at every start of each such folder that it cannot see.
    """
    if sys.version_info < (3, 15):
        return {}
    found = {}
    for file in (file for each in site.getsitepackages() for file in Path(each).glob("*.pth")):
        lines = os.fsdecode(file.read_bytes()).splitlines()
        named = [line.rstrip() for line in lines if line.strip() and not line.startswith("#")]
        if named and not any(line.startswith(("import ", "import\t")) for line in named):
            found[os.path.realpath(file)] = [os.path.realpath(file.parent / n) for n in named]
    return found


def _own_folders() -> list[Path]:
    """HOME and the user's projects, which may lie in a system folder such as /opt or /usr/src."""
    venvs = [p.parent for p in tools.search_path() if os.path.exists(p.parent / "pyvenv.cfg")]
    around = [Path.cwd(), *Path.cwd().parents, *(venv.parent for venv in venvs)]
    folders = [tools.home().resolve(), *filter(tools.is_project, around)]
    system = {*tools.SYSTEM, Path("/usr/local"), Path("/usr/bin"), Path("/usr/sbin")}
    return [folder for folder in folders if tools.in_system(folder) and folder not in system]


def _secrets_in_etc() -> list[Path]:
    """What not everyone may read. A job that root starts owns these files."""
    closed = (path for path, status in listing("/etc").items() if not status.st_mode & stat.S_IROTH)
    return [Path("/etc", path) for path in (*closed, "environment")]


def _visible(path: str, rules: dict[str, bool]) -> bool:
    while path not in rules and path != "/":
        path = os.path.dirname(path)
    return rules.get(path, False)


def _follow(path: Path, links: dict[Path, str]) -> Path:
    """Resolve the path, and note each link on the way."""
    real, names, followed = Path("/"), list(path.parts), 0
    while names:
        name = names.pop(0)
        real = real.parent if name == ".." else real / name
        if followed < MOST_LINKS and real.is_symlink():
            followed += 1
            links[real] = os.readlink(real)
            real, names = real.parent, [*Path(links[real]).parts, *names]
    return real
