import pytest

from fairtrial.suite.images import full_name
from fairtrial.workspaces.dockerfiles import Base, read_dockerfile
from tests.support.projects import asking


@pytest.mark.parametrize(
    ("text", "bases"),
    [
        ("from ubuntu:24.04 as One\nFROM one\nFROM scratch\nFROM b", ["ubuntu:24.04", "b"]),
        ("FROM node AS node\nFROM node\n", ["node"]),
        ('ARG V="3.12"\nARG B=python:${V}-slim\nFROM $B\nARG B=x\nFROM $B', ["python:3.12-slim"]),
        ("ARG V\nFROM a:${V:-1}${V:+x}-$TARGETARCH", ["a:1-arm64"]),
        ("# FROM no\r\nFROM \\\r\n  # between\r\n\r\n  a\r\n", ["a"]),
        ("# escape=`\nFROM `\n a\nCOPY x c:\\\nFROM b", ["a", "b"]),
        ("FROM a\nRUN python -c '\\\nfrom os import sep'\n", ["a"]),
        ("FROM a\nRUN python3 - <<'PY'\nfrom os import sep\nPY\nFROM b", ["a", "b"]),
        ("FROM a\nCOPY <<-A <<B /x/\n\tFROM no\n\tA\nFROM no\nB\nFROM b", ["a", "b"]),
        ("FROM a\nRUN echo ' <<EOF' $((1 << n)) <<<word\nFROM b", ["a", "b"]),
        ("FROM a AS s\nCOPY --from=s x y\nCOPY --from=0 x y\nCOPY --from=u:1 x y", ["a", "u:1"]),
        ("FROM a\nRUN --mount=type=bind,from=u,target=/u tool --from=me", ["a", "u"]),
    ],
)
def test_the_images_that_a_dockerfile_builds_on(text, bases):
    assert [base.name for base in read_dockerfile(text, "arm64").bases] == bases


def test_only_the_names_of_images_change():
    rest = "RUN <<EOF\nFROM a\nEOF\n# note\n"
    text = f"FROM --platform=$BUILDPLATFORM a AS one\n{rest}COPY --from=b \\\n x y\n"
    read = read_dockerfile(text, "amd64")
    others = {Base("a", "linux/amd64"): "A", Base("b"): "B"}
    assert read.on(others) == f"FROM A AS one\n{rest}COPY --from=B \\\n x y\n"
    assert read.has_heredoc


def test_names_are_read_as_docker_reads_them():
    for name in ("ubuntu", "ubuntu:latest", "library/ubuntu", "docker://docker.io/ubuntu"):
        assert full_name(name) == "docker.io/library/ubuntu:latest"
    assert full_name("team/tool:1") == "docker.io/team/tool:1"
    assert full_name("host:5000/tool") == "host:5000/tool:latest"


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("./env", "write {build: FOLDER}"),
        ("--help", "is not an image's name"),
        ("oci-archive:gone.tar", "no file or folder 'gone.tar'"),
        ({"build": "env"}, "has no Dockerfile"),
        ({"build": "env/file"}, "name the folder of the Dockerfile"),
    ],
)
def test_a_wrong_image_is_named_with_its_line(project, image, cause):
    project.write("env/file", "")
    project.suite(tasks=[asking("t", image=image)])
    ((file, line, said),) = project.problems()
    assert file == "fairtrial.yaml" and line > 10 and cause in said
