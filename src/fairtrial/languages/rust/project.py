"""Cargo's projects: how they are built and tested, and the Exercism track."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from fairtrial.core.files import Files
from fairtrial.core.job import WORKSPACE
from fairtrial.core.protocols import Tool
from fairtrial.languages.projects import Project, ProjectKind, RepoTests, Track, TrackFiles
from fairtrial.languages.recipes import Recipe, Tree
from fairtrial.languages.runners import TestRunner
from fairtrial.languages.rust.cargo_test import CargoTest
from fairtrial.languages.rust.manifests import MANIFEST, parsed

TOOL = Tool("cargo", "apt-get install cargo, or see https://rustup.rs")
OFFLINE = {"CARGO_NET_OFFLINE": "true"}
KEPT = ".cargo-home"
"""The folder of a built scaffold that holds its crates."""

# The lock file is left as it was, since an answer's patch may change it.
_WARM = """\
[ ! -f Cargo.lock ] || cp -p Cargo.lock "$TMPDIR/Cargo.lock"
cargo test --no-run
rm -f Cargo.lock
[ ! -f "$TMPDIR/Cargo.lock" ] || cp -p "$TMPDIR/Cargo.lock" ."""
# A scaffold may be a manifest alone, which Cargo refuses.
_WITH_A_TARGET = """\
if [ -d src ] || grep -q '^\\[\\(workspace\\|\\[bin\\)\\|^path' Cargo.toml; then %(line)s; else
  mkdir src; : > src/lib.rs; %(line)s; rm -r src
fi"""


def _crates(
    exercise: Path, tests: Mapping[str, str], track_files: TrackFiles
) -> dict[str, object] | None:
    """Only an exercise that names crates needs a scaffold, which fetches and builds them."""
    text = track_files.text_within(exercise, MANIFEST) if (exercise / MANIFEST).is_file() else ""
    manifest = parsed(text)
    if manifest.get("dependencies") or manifest.get("dev-dependencies"):
        return {"files": {MANIFEST: text}}
    return None


class CargoProjects(ProjectKind):
    repo_tests = RepoTests((MANIFEST,), "cargo test", "cargo", OFFLINE, 20, warm=_WARM)
    track = Track(
        [(r"^([ \t]*(?:#\[test\][ \t]*)?)#\[ignore\b[^\]\n]*\]", r"\1")],
        {"target", "Cargo.lock"},
        r"tests/.*",
        _crates,
    )
    marks = (MANIFEST,)
    manifest = re.escape(MANIFEST)
    caches = (KEPT,)
    programs = ("cargo", "rustc")
    dependency_files = r"Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?"
    tests_in_code = True

    def recipe(self, tree: Tree) -> Recipe | None:
        from fairtrial.languages.rust.recipe import recipe

        return recipe(tree)

    @property
    def runners(self) -> Sequence[TestRunner]:
        return (CargoTest(),)

    def project_in(self, files: Files) -> Project | None:
        if MANIFEST not in files:
            return None
        install, build = (
            _WITH_A_TARGET % {"line": line} for line in ("cargo fetch", "cargo test --no-run")
        )
        env = {"CARGO_HOME": f"{WORKSPACE}/{KEPT}"}
        return Project(TOOL, install, [KEPT, "target"], build, env)

    def is_built(self, path: Path) -> bool:
        is_target = path.name == "target" and path.with_name(MANIFEST).is_file()
        return is_target or super().is_built(path)
