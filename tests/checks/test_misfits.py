import pytest

from fairtrial.core.errors import InputError


def test_compiles_is_refused_in_an_image(project):
    task = {"id": "t", "prompt": "p", "image": "localhost/base", "language": "python"}
    project.suite(
        arms={"a": {"command": "true"}}, tasks=[{**task, "checks": [{"type": "compiles"}]}]
    )
    with pytest.raises(InputError, match="not in the task's image"):
        project.load()
