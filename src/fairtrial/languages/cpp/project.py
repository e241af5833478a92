"""The projects of C++: how CMake builds and tests them, and the Exercism track."""

from collections.abc import Sequence

from fairtrial.languages.projects import Dialect, Packages, ProjectKind, RepoTests, Track
from fairtrial.languages.recipes import Recipe, Tree
from fairtrial.languages.runners import TestRunner

_LINE = "cmake -S . -B build && cmake --build build && cd build && ctest --output-on-failure"
WELL_KNOWN = Packages(
    r"fatal error: '?(\w++)/[\w/.]++(?:: No such file|' file not found)",
    "",
    "Debian's package %s, or a scaffold with its headers in include/",
    {"boost": "libboost-dev", "catch2": "catch2", "nlohmann": "nlohmann-json3-dev"},
)


class CppProjects(ProjectKind):
    packages = WELL_KNOWN
    repo_tests = RepoTests(("CMakeLists.txt",), _LINE, "cmake", precedence=90)
    dialect = Dialect(
        "a `main` function with `assert`",
        "minted_test.cpp",
        'Begin with `#include "$path"`.',
        "assert",
        '#error "loaded"',
        reads=r"fopen|i?fstream",
    )
    track = Track(
        ((r"^#\s*if(?:def\s+|\s+defined[\s(]+)EXERCISM_RUN_ALL_TESTS\b.*", "#if 1"),),
        tooling=("build",),
    )
    dependency_files = r"CMakeLists\.txt|[^/]*\.cmake|vcpkg\.json|conanfile\.\w+"
    also_tests = (".c",)

    def recipe(self, tree: Tree) -> Recipe | None:
        from fairtrial.languages.cpp.recipe import recipe

        return recipe(tree)

    @property
    def runners(self) -> Sequence[TestRunner]:
        from fairtrial.languages.cpp.runners import CTest

        return (CTest(),)
