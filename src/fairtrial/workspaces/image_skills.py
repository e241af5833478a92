"""Where an image holds copies of a skill."""

import os
import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fairtrial.core.keys import digest
from fairtrial.suite.reading import read_file
from fairtrial.suite.skill import MANIFEST, Skill, declared_name

# Run in an image's root when it is unpacked, as only then may all its files be read.
INDEXING = (
    r"find . -type f -iname '*.md' -size -4096k -exec sha256sum -z {} + >../documents;"
    r" find . -type f -iname skill.md -exec grep -aHZm1 '^name:' {} + >../skills || :"
)


@dataclass(frozen=True, slots=True)
class Copies:
    """By absolute paths in the image."""

    folders: Collection[str]
    """Those that bear the skill's name."""
    loose: Mapping[str, str]
    """Where its files would lie among others, each with its path in the skill."""

    @property
    def paths(self) -> set[str]:
        return {*self.folders, *self.loose}


def copies_in(root: Path, skill: Skill) -> Copies:
    """A copy is known by its folder's name, the name in its SKILL.md, or that file's bytes."""
    by_digest, declared = _index(root.parent)
    names = {skill.name, declared_name(skill.text) or skill.name}
    manifests = {p for p, name in declared.items() if {name, p.split("/")[-2]} & names}
    own = (file.data for path, file in skill.files.items() if path.lower() == MANIFEST.lower())
    manifests.update(path for data in own for path in by_digest.get(digest(data), ()))
    # The image may hold another version than this one, under yet another name.
    manifests.update(*(same for same in by_digest.values() if not manifests.isdisjoint(same)))
    folders, loose = set[str](), dict[str, str]()
    for manifest in sorted(manifests):
        folder = posixpath.dirname(manifest)
        if manifest in declared and posixpath.basename(folder) in names:
            folders.add(folder)
            continue
        if manifest in declared:
            loose |= {posixpath.join(folder, path): path for path in skill.files}
        loose[manifest] = MANIFEST
    return Copies(sorted(folders), loose)


def notes_in(root: Path, skills: Path) -> set[str]:
    """The copies of those pages in a task's folder of skills that belong to no one skill."""
    by_digest, _ = _index(root.parent)
    own = {manifest.parent for manifest in skills.glob(f"*/{MANIFEST}")}
    pages = (p for p in skills.rglob("*.md") if p.is_file() and own.isdisjoint(p.parents))
    return {
        path
        for page in pages
        for path in by_digest.get(digest(read_file(page).data), ())
        if path.endswith(f"/{page.relative_to(skills).as_posix()}")
    }


@lru_cache(maxsize=16)
def _index(folder: Path) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The Markdown files by their digests, and the name that each SKILL.md declares."""
    by_digest: dict[str, list[str]] = {}
    declared = {}
    for entry in filter(None, os.fsdecode((folder / "documents").read_bytes()).split("\0")):
        checksum, _, path = entry.partition("  .")
        by_digest.setdefault(checksum, []).append(path)
        if posixpath.basename(path).lower() == MANIFEST.lower():
            declared[path] = ""
    lines = re.findall(r"\.([^\0]*)\0name:(.*)\n", os.fsdecode((folder / "skills").read_bytes()))
    return by_digest, declared | {path: name.strip().strip("\"'") for path, name in lines}
