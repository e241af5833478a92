"""The checkouts, built folders and images that can be made again, and their removal."""

import os
import re
import stat
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from fairtrial.core.task import Checkout
from fairtrial.sandbox.buildah import Buildah, BuildahFailed
from fairtrial.sandbox.git import GitFailed, git
from fairtrial.sandbox.launcher.folders import remove
from fairtrial.workspaces.clones import COMMIT_NAME, Clones, has_commit
from fairtrial.workspaces.images import PRUNED, images_folder, root_of, stores_using

_BUILT = re.compile(r"([0-9a-f]{64})(?:\.cleaned)?")
_GOING = ".pruned-"
_LEFT_BY_A_KILL = (_GOING, ".new-", ".link-")


def spare_workspaces(store: Path, needed: Collection[str] | None) -> list[Path]:
    """Seeds and kits are among them. With None, any may be needed."""
    return [
        path
        for path in _entries(store / "workspaces")
        if path.name.startswith(_LEFT_BY_A_KILL)
        or (needed is not None and (key := _BUILT.fullmatch(path.name)) and key[1] not in needed)
    ]


class Checkouts:
    def __init__(self, store: Path, needed: Iterable[Checkout], used: Iterable[Checkout]) -> None:
        """`needed` by the runs that are kept, and `used` by any attempt."""
        self._folder = store / "repos"
        entries = _entries(self._folder)
        self._mirrors = [path for path in entries if path.suffix == ".git" and _is_folder(path)]
        self._own_mirrors: dict[str | None, set[Path]] = {}
        for repo in used:
            self._own_mirrors.setdefault(repo.commit, set()).add(Clones(self._folder).mirror(repo))
        kept = {repo.commit for repo in needed}
        trees = (p for p in entries if COMMIT_NAME.fullmatch(p.name) and p.name not in kept)
        self._sources = {tree: found for tree in trees if (found := self._sources_of(tree))}
        self.spare = [*self._sources, *(p for p in entries if p.name.startswith(_LEFT_BY_A_KILL))]

    def _sources_of(self, tree: Path) -> list[Path]:
        """The mirrors that make it again with no remote; none, if one that must cannot."""
        if not _is_folder(tree) or any(
            os.path.lexists(tree / name) for name in (".git/lfs", ".gitmodules")
        ):
            return []
        own = self._own_mirrors.get(tree.name)
        asked = (mirror for mirror in self._mirrors if own is None or mirror in own)
        holding = [mirror for mirror in asked if has_commit(mirror, tree.name)]
        return holding if own is None or own == set(holding) else []

    def secure(self) -> None:
        """Keeps git from collecting the commits, should their branch be rewritten."""
        for tree, mirrors in self._sources.items():
            for mirror in mirrors:
                try:
                    git(mirror, "update-ref", f"refs/kept/{tree.name}", tree.name)
                except GitFailed as error:
                    raise OSError(str(error)) from error


class Freed:
    """A file counts once, and only when the last of its hard links goes."""

    def __init__(self) -> None:
        self._links: Counter[tuple[int, int]] = Counter()

    def by(self, paths: Iterable[Path]) -> int:
        size = 0
        for status in (status for path in paths for status in _below(path)):
            if status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode):
                self._links[file := (status.st_dev, status.st_ino)] += 1
                if self._links[file] < status.st_nlink:
                    continue
            size += status.st_blocks * 512
        return size


def discard(path: Path) -> None:
    """It first loses its name, so that no half of it is ever taken for the whole."""
    if _is_folder(path) and not path.name.startswith(_GOING):
        path = path.rename(path.with_name(f"{_GOING}{os.urandom(8).hex()}"))
    remove(str(path))


def spare_images(store: Path, needed: Collection[str]) -> dict[str, int]:
    """The bytes of each unpacked image that only this store uses, and that buildah still has."""
    found, buildah = {}, Buildah()
    for folder in _entries(images_folder()):
        image, roots = folder.name, _roots(folder.name)
        if roots and image not in needed and stores_using(image) == {store.resolve()}:
            with suppress(BuildahFailed):
                buildah.run("inspect", "--type=image", image)
                total = buildah.as_owner("du", "-scxB1", "--", *roots).splitlines()[-1]
                found[image] = int(total.split()[0])
    return found


def discard_image(image: str) -> None:
    """Raises BuildahFailed. The mark goes first, as it is what has the image unpacked again."""
    (images_folder() / image / PRUNED).touch()
    script = (
        'rm -rf --one-file-system "$1.part"; [ ! -d "$1" ] || mv "$1" "$1.part";'
        ' rm -rf --one-file-system "$1.part"'
    )
    Buildah().as_owner("sh", "-ec", script, "sh", str(root_of(image)))


def _roots(image: str) -> list[str]:
    root = root_of(image)
    both = (root, root.with_suffix(".part")) if _is_folder(root.parent) else ()
    return [str(path) for path in both if _is_folder(path)]


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir()) if _is_folder(folder) else []


def _below(path: Path) -> Iterator[os.stat_result]:
    """Of the path and all in it, following no link. What cannot be read is not counted."""
    pending = [str(path)]
    while pending:
        with suppress(OSError):
            yield (status := os.lstat(here := pending.pop()))
            if stat.S_ISDIR(status.st_mode):
                pending += (f"{here}/{name}" for name in os.listdir(here))
