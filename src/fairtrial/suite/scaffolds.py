"""`scaffold` and `scaffolds`: the projects in which answers are compiled and tested."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from fairtrial.core.errors import InputError, suggestion
from fairtrial.core.files import File, encode
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Check
from fairtrial.core.task import Scaffold, Start
from fairtrial.languages import project_kinds
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.reading import read_folder
from fairtrial.suite.schema import ScaffoldSettings
from fairtrial.suite.secret_files import SecretFiles, named_in
from fairtrial.suite.settings import Place

_BESIDE = ".beside"
_UPWARD_PATH = re.compile(r"(?<![\w./-])(?:\.\./)+[\w@][\w@./+-]*")


def read_project(folder: Path | None, written: Start, place: Place, secrets: SecretFiles) -> Start:
    """The folder's files under the written ones. `../dep` becomes `.beside/dep` in manifests."""
    gatherer = _Gatherer(place, secrets)
    root = folder or place.folder
    files = {**(gatherer.read(folder) if folder else {}), **written.files}
    gatherer.add(root, ".", files)
    setup = written.setup and gatherer.repoint(written.setup, root, ".")
    return Start(dict(sorted(gatherer.files.items())), setup)


class _Gatherer:
    def __init__(self, place: Place, secrets: SecretFiles) -> None:
        self.files: dict[str, File] = {}
        self._place = place
        self._secrets = secrets
        self._kinds = project_kinds()
        self._manifest = re.compile("|".join(filter(None, (k.manifest for k in self._kinds))))
        self._homes: dict[Path, str] = {}
        """Where each folder that was read lies among the files."""

    def read(self, folder: Path) -> dict[str, File]:
        return dict(read_folder(folder, self._leaves_out))

    def _leaves_out(self, path: Path) -> bool:
        is_built = (kind.is_built(path) for kind in self._kinds)
        return path in self._place.private or any(is_built) or self._secrets.leaves_out(path)

    def add(self, folder: Path, home: str, files: dict[str, File]) -> None:
        self._homes[folder] = home
        for name, file in files.items():
            path = posixpath.normpath(f"{home}/{name}")
            if file.kind != "link" and self._manifest.fullmatch(posixpath.basename(name)):
                text = self.repoint(file.text, (folder / name).parent, posixpath.dirname(path))
                file = file if text == file.text else File.of(text)
            self.files[path] = file

    def repoint(self, text: str, real: Path, inside: str) -> str:
        """The text, whose paths start from the folder `real`, for use in the folder `inside`."""

        def moved(match: re.Match[str]) -> str:
            home = self._home_of(Path(os.path.normpath(real / match[0])))
            if home is None:
                return match[0]
            path = posixpath.relpath(f"/{home}", f"/{inside}")
            # pip tells a path from a name by its start; npm's lock files omit that start.
            plain = path.startswith("../") or match.string[: match.start()].endswith(('"', ":"))
            return path if plain else f"./{path}"

        return _UPWARD_PATH.sub(moved, text)

    def _home_of(self, target: Path) -> str | None:
        for folder, home in self._homes.items():
            if target.is_relative_to(folder):
                return posixpath.normpath(f"{home}/{target.relative_to(folder).as_posix()}")
        if not any(os.path.isfile(target / mark) for kind in self._kinds for mark in kind.marks):
            return None
        home = f"{_BESIDE}/{target.name}"
        while home in self._homes.values():
            home += "_"
        self.add(target, home, self.read(target))
        return home


_NONE = ("none", "false")


class ScaffoldReader:
    """Reads each scaffold once, however many tasks name it."""

    def __init__(self, root: Spot, place: Place, problems: Problems) -> None:
        self._problems = problems
        self._read: dict[str, Scaffold] = {}
        self._named: dict[str, Scaffold | None] = {}
        self.folders: dict[Path, None] = {}
        """Those that no arm may see."""
        table = root.value["scaffolds"] if root.has("scaffolds") else {}
        for name in table if isinstance(table, Mapping) else ():
            self._named[name] = self._resolve(root.at("scaffolds", name), place)
        self._default = self._resolve(root.at("scaffold"), place) if root.has("scaffold") else None

    def setting(self, owner: Spot, place: Place) -> dict[str, Any]:
        """Its `scaffold` key as an update to a task's settings, with False for "none"."""
        if not owner.has("scaffold"):
            return {}
        return {"scaffold": self._resolve(owner.at("scaffold"), place) or False}

    def chosen(
        self, own: Scaffold | Literal[False] | None, checks: Sequence[Check]
    ) -> Scaffold | None:
        """A task's own, else the suite's if any of its checks runs code."""
        if own is None and any(c.runs_answer or c.proves == "compiles" for c in checks):
            return self._default
        return own or None

    def _resolve(self, spot: Spot, place: Place) -> Scaffold | None:
        if isinstance(spot.value, str | bool | Path):
            name = str(spot.value)
            if name in self._named or name.lower() in _NONE:
                return self._named.get(name)
            if self._named and not place.find(name).exists():
                cause = f"no scaffold or folder '{name}'; {suggestion(name, self._named)}"
                self._problems.add(spot.problem(cause))
                return None
        if settings := self._problems.validate(ScaffoldSettings, spot, place):
            with self._problems.gathered(spot):
                key = key_of(dict(settings))
                if key not in self._read:
                    self._read[key] = self._scaffold(settings, spot, place)
                return self._read[key]
        return None

    def _scaffold(self, settings: ScaffoldSettings, spot: Spot, place: Place) -> Scaffold:
        written = {path: File.runnable(encode(text)) for path, text in settings.files.items()}
        start = Start(written, _script(settings.setup))
        if folder := settings.path:
            if not folder.is_dir():
                cause = f"a scaffold is a project's folder, and {folder.name} is a file"
                raise InputError(spot.at("path").problem(cause))
            if not place.folder.is_relative_to(folder):
                self.folders[folder] = None
        secrets = SecretFiles(named_in(folder, settings.include_secrets))
        start = read_project(folder, start, place, secrets)
        self._problems.warn(*secrets.notices("the scaffold", "name it in its `include_secrets`"))
        service = _script(settings.service)
        return Scaffold(start, service, settings.env, settings.ready, settings.mounts)


def _script(lines: tuple[str, ...]) -> str | None:
    """One shell script, which stops at the first of several lines that fails."""
    return "\n".join(("set -e", *lines) if len(lines) > 1 else lines) or None
