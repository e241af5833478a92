from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def sandbox():
    from fairtrial.sandbox import open_sandbox

    opened = open_sandbox("bubblewrap")
    yield opened
    opened.close()


@pytest.fixture
def project(tmp_path):
    from tests.support.projects import Project

    return Project(tmp_path)
