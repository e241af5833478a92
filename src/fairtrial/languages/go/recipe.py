"""How a Go repo is set up and tested."""

import posixpath
import re
import shlex

from fairtrial.languages.recipes import Need, Recipe, Tree

_MOST_PACKAGES = 10
"""With more that have tests, a task runs only its own. So few all run, to see what a fix breaks."""


def recipe(tree: Tree) -> Recipe | None:
    manifest = next(filter(tree.has, ("go.work", "go.mod")), None)
    if manifest is None:
        return None
    text = re.sub(r"//.*", "", tree.text(manifest))
    least = next(iter(re.findall(r"(?m)^go\s+(\d[\d.]*)", text)), "")
    modules = re.findall(r"(?m)^(?:use)?[ \t]+(\.[^\s\"]*)", text) if manifest == "go.work" else []
    fetches = (modules or re.search(r"(?m)^require\b", text)) and not tree.has("vendor/modules.txt")
    everything = [f"{module.rstrip('/')}/..." for module in modules or ["."]]
    tested = {posixpath.dirname(path) for path in tree.matching(r"(?!vendor/).*_test\.go")}
    packages = (len(tested) > _MOST_PACKAGES and _touched_packages(tree, modules)) or everything
    return Recipe(
        "go",
        "go mod download" if fetches else "",
        # Today's vet refuses code that the vet of an old commit's day let by.
        f"go test -vet=off {shlex.join(packages)}",
        [Need("go", "see https://go.dev/dl", least, manifest, ("version",))],
    )


def _touched_packages(tree: Tree, modules: list[str]) -> list[str]:
    """Empty if a touched file belongs to no package that `go test` can reach from the top."""
    reached = {posixpath.normpath(module) for module in modules}
    apart = [posixpath.dirname(path) for path in tree.matching(r".+/go\.mod")]
    outside = tuple(f"{folder}/" for folder in apart if folder not in reached)
    packages = set()
    for path in tree.touched:
        folder, in_data, _ = f"./{path}".partition("/testdata/")
        if path.startswith(outside) or not (in_data or path.endswith("_test.go")):
            return []
        packages.add(folder if in_data else posixpath.dirname(folder))
    return sorted(packages)
