"""How a Node repo is installed and tested, with no package manager on the machine but npm."""

import re
import shlex

from fairtrial.languages.javascript.scripts import test_line
from fairtrial.languages.recipes import Need, Recipe, Tree, table, version

_QUIET = "--include=dev --no-audit --no-fund"
_LOOSELY = f"npm install {_QUIET} --legacy-peer-deps --no-package-lock"
_PNPM_OF_LOCK = {5: "7", 6: "8"}
_TYPED = (".ts", ".tsx", ".mts", ".cts")


def recipe(tree: Tree) -> Recipe | None:
    line = test_line(tree) if tree.has("package.json") else None
    if line is None:
        return None
    package = tree.data("package.json")
    engines = str(table(package, "engines").get("node", ""))
    least = min(re.findall(r"(?:^|\|\|)[\s>=^~v]*(\d+)", engines), key=int, default="")
    install = "apt-get install nodejs npm"
    is_typed = 2 * sum(path.endswith(_TYPED) for path in tree.tests) > len(tree.tests)
    return Recipe(
        "typescript" if is_typed else "javascript",
        _install(tree),
        line,
        [Need("node", install, least, "package.json"), Need("npm", install)],
    )


def _install(tree: Tree) -> str:
    """By the lock file if that works: an old commit's is often stale, or names a lost registry."""
    package = tree.data("package.json")
    stated = re.match(r"(\w+)@(\d[\w.-]*)", str(package.get("packageManager")))
    manager, release = stated.groups() if stated else (_manager_of_lock(tree), "")
    if manager == "pnpm":
        pnpm = f"npx --yes pnpm@{release or _pnpm_for(tree)} install"
        return f"{pnpm} --frozen-lockfile || {pnpm} --no-lockfile || {_LOOSELY}"
    if manager == "yarn":
        return f"{_yarn(tree, release)} || {_LOOSELY}"
    if tree.has("package-lock.json", "npm-shrinkwrap.json"):
        return f"npm ci {_QUIET} || {_LOOSELY}"
    return _LOOSELY.replace(" --legacy-peer-deps", "") + f" || {_LOOSELY}"


def _manager_of_lock(tree: Tree) -> str:
    if tree.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
        return "pnpm"
    return "yarn" if tree.has("yarn.lock") and not tree.has("package-lock.json") else "npm"


def _pnpm_for(tree: Tree) -> str:
    """Each release of pnpm reads only the lock files of its own time."""
    return _PNPM_OF_LOCK.get(version(tree.text("pnpm-lock.yaml")[:100])[0], "10")


def _yarn(tree: Tree, release: str) -> str:
    if version(release) < (2,) and "\n__metadata:" not in tree.text("yarn.lock")[:500]:
        cache = '--cache-folder "$(mktemp -d)"'
        return f"npx --yes yarn@1 install --frozen-lockfile --ignore-engines {cache}"
    # Later releases do not read npm's settings, and by default make no node_modules.
    settings = 'YARN_NODE_LINKER=node-modules YARN_NPM_REGISTRY_SERVER="$(npm config get registry)"'
    program = shlex.quote(f"@yarnpkg/cli-dist@{release or 4}")
    return f"{settings} npx --yes --package {program} yarn install"
