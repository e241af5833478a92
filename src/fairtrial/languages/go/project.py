"""Go's modules: how they are built and tested, and the Exercism track."""

from collections.abc import Sequence

from fairtrial.core.files import Files
from fairtrial.core.job import WORKSPACE
from fairtrial.core.protocols import Tool
from fairtrial.languages.go.go_test import GoTest
from fairtrial.languages.projects import Project, ProjectKind, RepoTests, Track
from fairtrial.languages.recipes import Recipe, Tree
from fairtrial.languages.runners import TestRunner

TOOL = Tool("go", "apt-get install golang-go", ("version",))
OFFLINE = {"GOPROXY": "off"}
KEPT = ".go"
"""The folder of a built scaffold that holds its modules and its build cache."""

_BUILD_TESTS = "go test -exec true ./..."
# A scaffold may hold no package that imports what it requires, and a tool's package may not build.
_BUILD = """\
go build ./...
required=$(go list -m -f '{{if not (or .Main .Indirect)}}{{.Path}}{{end}}' all 2> /dev/null) || :
go list -e -export testing flag syscall $required > /dev/null 2>&1 || :"""


class GoModules(ProjectKind):
    repo_tests = RepoTests(
        ("go.mod", "go.work"), "go test ./...", "go", OFFLINE, 10, warm=_BUILD_TESTS
    )
    track = Track(test_support=r".*_test\.go")
    marks = ("go.mod",)
    manifest = r"go\.(mod|work)"
    caches = (KEPT,)
    programs = ("go",)
    dependency_files = r"go\.(mod|sum|work|work\.sum)"

    def recipe(self, tree: Tree) -> Recipe | None:
        from fairtrial.languages.go.recipe import recipe

        return recipe(tree)

    @property
    def runners(self) -> Sequence[TestRunner]:
        return (GoTest(),)

    def project_in(self, files: Files) -> Project | None:
        if "go.mod" not in files:
            return None
        env = {
            "GOMODCACHE": f"{WORKSPACE}/{KEPT}/modules",
            "GOCACHE": f"{WORKSPACE}/{KEPT}/cache",
            "GOFLAGS": "-modcacherw",
        }
        install = ":" if "vendor/modules.txt" in files else "go mod download all"
        return Project(TOOL, install, [KEPT, "vendor"], _BUILD, env)
