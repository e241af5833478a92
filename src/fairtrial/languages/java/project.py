"""Java's projects: how Maven and Gradle test them, and the Exercism track."""

from collections.abc import Sequence

from fairtrial.languages.projects import Dialect, Packages, ProjectKind, RepoTests, Track
from fairtrial.languages.recipes import Recipe, Tree
from fairtrial.languages.runners import TestRunner

_MANIFESTS = ("pom.xml", "build.gradle", "build.gradle.kts")
_LINE = (
    "if [ -f gradlew ]; then sh gradlew --offline test;"
    " elif [ -f pom.xml ]; then mvn -o -q test; else gradle --offline test; fi"
)
WELL_KNOWN = Packages(
    r"package ((?:org|com|io)\.\w++)[\w.]*+ does not exist",
    "org.junit org.assertj org.hamcrest org.mockito org.json org.apache org.slf4j org.javatuples"
    " org.springframework com.google com.fasterxml io.reactivex",
    "a scaffold with the jars of %s in lib/",
)


class JavaProjects(ProjectKind):
    packages = WELL_KNOWN
    repo_tests = RepoTests(_MANIFESTS, _LINE, "java", precedence=40)
    dialect = Dialect(
        "JUnit 5",
        "MintedTest.java",
        "The answer's classes, from $path, are compiled beside the tests.",
        "@Test",
        "class MintedTest { @org.junit.jupiter.api.Test void fails() { throw new Error(); } }",
        reads=r"Files\.(read\w+|lines)|File(Reader|InputStream)",
    )
    track = Track(
        # A test that is off for a reason of its own stays off.
        ((r'@(?:Disabled|Ignore)\b(?:\("Remove to run[^"\n]*"\)|(?!\())', ""),),
        tooling=("gradle", "gradlew", "gradlew.bat", "build.gradle", "build", "bin"),
        test_support="src/test/.*",
    )
    dependency_files = (
        r"pom\.xml|[^/]*\.gradle(\.kts)?|gradle(-wrapper)?\.properties|[^/]*\.versions\.toml"
    )
    also_tests = (".kt", ".groovy")

    def recipe(self, tree: Tree) -> Recipe | None:
        from fairtrial.languages.java.recipe import recipe

        return recipe(tree)

    @property
    def runners(self) -> Sequence[TestRunner]:
        from fairtrial.languages.java.runners import Gradle, Maven

        return (Maven(), Gradle())
