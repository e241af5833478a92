"""How a Cargo repo is set up and tested."""

from fairtrial.languages.recipes import Need, Recipe, Tree, table
from fairtrial.languages.rust.manifests import MANIFEST

_EDITIONS = {"2021": "1.56", "2024": "1.85"}


def recipe(tree: Tree) -> Recipe | None:
    if not tree.has(MANIFEST):
        return None
    manifest = tree.data(MANIFEST)
    package = table(manifest, "package") | table(manifest, "workspace", "package")
    stated = package.get("rust-version")
    least = stated if isinstance(stated, str) else _EDITIONS.get(str(package.get("edition")), "")
    return Recipe(
        "rust",
        "cargo fetch",
        # Doctests are a part of the code, and each is compiled alone, which takes most of a run.
        "cargo test --tests" + " --workspace" * ("workspace" in manifest),
        [Need("cargo", "see https://rustup.rs", least, MANIFEST)],
    )
