"""How a CMake repo is set up and tested."""

import re

from fairtrial.languages.recipes import Need, Recipe, Tree

_SWITCH = re.compile(r"(?i)\b(?:cmake_dependent_)?option\s*\(\s*(\w+)")
_FOR_TESTS = re.compile(r"(?i)(?!.*(?:^|_)(?:NO|DISABLE|SKIP)_)(?:\w+_)?(?:UNIT_?)?TEST(?:S|ING)?")
_NOT_PLAIN = re.compile(r"(?i)CUDA|GPU|FUZZ|VALGRIND|BENCH|PERF|COVERAGE|SLOW|LONG|EXTRA|INSTALL")


def recipe(tree: Tree) -> Recipe | None:
    """`setup` configures, which is when a project fetches its test framework."""
    if not tree.has("CMakeLists.txt"):
        return None
    text = re.sub(r"#.*", "", tree.text("CMakeLists.txt"))
    switches = dict.fromkeys(filter(_FOR_TESTS.fullmatch, _SWITCH.findall(text)))
    on = "".join(f" -D{name}=ON" for name in switches if not _NOT_PLAIN.search(name))
    least = re.findall(r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+(\d+(?:\.\d+)*)", text)
    return Recipe(
        "cpp",
        f"cmake -S . -B build{on}",
        "cmake -S . -B build -DFETCHCONTENT_FULLY_DISCONNECTED=ON && cmake --build build"
        " && cd build && ctest --output-on-failure",
        [Need("cmake", "apt-get install cmake g++", "".join(least[:1]), "CMakeLists.txt")],
    )
