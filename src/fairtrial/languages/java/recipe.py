"""How a Maven or Gradle repo is set up and tested."""

from fairtrial.languages.recipes import Need, Recipe, Tree

_JAVA = Need("java", "apt-get install default-jdk-headless")
_NO_LINT = "checkstyle.skip spotless.check.skip rat.skip jacoco.skip"


def recipe(tree: Tree) -> Recipe | None:
    """Both tools fetch a test runner only as tests run, so `setup` runs them once."""
    if tree.has("pom.xml"):
        wrapped = tree.has("mvnw")
        maven = " ".join(["sh mvnw" if wrapped else "mvn", "-B -q"])
        line = f"{maven} test {' '.join(f'-D{each}' for each in _NO_LINT.split())}"
        needs = [_JAVA] if wrapped else [_JAVA, Need("mvn", "apt-get install maven")]
        return Recipe("java", f"{line} -Dmaven.test.failure.ignore", f"{line} -o -fae", needs)
    if tree.matching(r"(build|settings)\.gradle(\.kts)?"):
        wrapped = tree.has("gradlew")
        gradle = f"{'sh gradlew' if wrapped else 'gradle'} --no-daemon"
        needs = [_JAVA] if wrapped else [_JAVA, Need("gradle", "apt-get install gradle")]
        setup = f"{gradle} test --continue || {gradle} testClasses"
        return Recipe("java", setup, f"{gradle} --offline test --continue", needs)
    return None
