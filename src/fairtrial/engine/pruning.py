"""Frees what a store's last runs do not need and that costs no money to make again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairtrial.core.errors import InputError, Problem, StoreError
from fairtrial.sandbox.buildah import BuildahFailed
from fairtrial.store.pruning import Given, Pruner, pruning
from fairtrial.workspaces import pruning as folders


@dataclass(frozen=True, slots=True)
class Part:
    what: str
    count: int
    bytes: int


@dataclass(frozen=True, slots=True)
class Pruned:
    """What was freed, or in a dry run would be."""

    kept: Sequence[int]
    older: Sequence[int]
    """With `kept`, the numbers of the store's runs."""
    parts: Sequence[Part]
    notes: Sequence[str]

    @property
    def bytes(self) -> int:
        return sum(part.bytes for part in self.parts)


def prune_store(store: Path, keep: int, *, dry_run: bool) -> Pruned:
    if not isinstance(keep, int) or keep < 0:
        raise InputError(Problem(f"`keep` is a number of runs, 0 or more, not {keep!r}"))
    try:
        with pruning(store, keep, dry_run=dry_run) as pruner:
            return _prune(store, pruner, dry_run)
    except (OSError, BuildahFailed) as error:
        raise StoreError(f"cannot prune the store at {store}: {error}. Nothing is lost") from None


def _prune(store: Path, pruner: Pruner, dry_run: bool) -> Pruned:
    given = {run: pruner.given(run) for run in pruner.kept}
    noted = {run: pruner.needs(run) for run in pruner.kept}
    unknown = [run for run in given if noted[run] is None and any(g.is_built for g in given[run])]
    kept = set[Given]().union(*given.values())
    needed = {name for names in noted.values() for name in names or ()}
    needed |= {each.image for each in kept if each.image}

    workspaces = folders.spare_workspaces(store, None if unknown else needed)
    checkouts = folders.Checkouts(
        store, (g.repo for g in kept if g.repo), (g.repo for g in pruner.given() if g.repo)
    )
    images = {} if unknown else folders.spare_images(store, needed)
    freed = folders.Freed()
    parts = [
        Part("built workspaces", _folders_in(workspaces), freed.by(workspaces)),
        Part("checkouts", _folders_in(checkouts.spare), freed.by(checkouts.spare)),
        Part("images", len(images), sum(images.values())),
    ]
    if not dry_run:  # Folders go first, as the database needs room to shrink.
        checkouts.secure()
        for path in (*workspaces, *checkouts.spare):
            folders.discard(path)
        for image in images:
            folders.discard_image(image)
    shrunk = pruner.shrink(dry_run=dry_run)
    rows = shrunk.findings + shrunk.memos + shrunk.blobs
    parts.append(Part("check output and cached work", rows, shrunk.bytes))
    return Pruned(pruner.kept, pruner.older, parts, list(_notes(store, unknown)))


def _folders_in(paths: Sequence[Path]) -> int:
    return sum(path.suffix != ".cleaned" for path in paths)


def _notes(store: Path, unknown: Sequence[int]) -> Iterator[str]:
    if unknown:
        yield (
            f"run {unknown[-1]} is from a release that did not note what it built, so all"
            " workspaces and images stay while it is among the runs that are kept"
        )
    for name in ("workspaces", "repos"):
        if (store / name).is_symlink():
            yield f"{store / name} is a link, so nothing in it was pruned"
