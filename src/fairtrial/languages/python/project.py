"""Python's projects: their packages and tests, and the Exercism track."""

import os
import re
import shlex
import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import Files
from fairtrial.core.job import WORKSPACE
from fairtrial.core.protocols import Tool
from fairtrial.languages.projects import Dialect, Packages, Project, ProjectKind, RepoTests, Track
from fairtrial.languages.python.runners import PythonTests
from fairtrial.languages.recipes import Recipe, Tree
from fairtrial.languages.runners import TestRunner

_PACKAGES = ".packages"
_PYTHON = shlex.quote(sys.executable)
_REQUIREMENTS = re.compile(r"(?:(?:dev|test)[-_])?requirements(?:[-_](?:dev|tests?))?\.txt")
_TEST_GROUPS = ("test", "tests", "testing")

_DIALECT = Dialect(
    "pytest",
    "test_minted.py",
    "Import from the module `$module`.",
    "assert",
    "raise RuntimeError('loaded')",
    reads="open|read_text|read_bytes",
    introspects=r"getsource\w*|__code__|co_code",
)
_TRACK = Track(
    [(r"^[ \t]*@(?:unittest|pytest\.mark)\.skip(?!.*extra.credit)(?:\(.*\))?$", "")],
    test_support=r"test_[^/]*\.py|[^/]*_test\.py",
)
_WELL_KNOWN = Packages(
    r"No module named '(\w+)",
    "aiohttp arrow attrs boto3 click cryptography django fastapi flask gmpy2 httpx hypothesis"
    " jax jinja2 jsonschema keras lxml markdown matplotlib mpmath networkx nltk numba numpy"
    " pandas pendulum plotly polars psutil pyarrow pydantic pytz redis regex requests rich scipy"
    " seaborn shapely six sortedcontainers spacy sqlalchemy statsmodels sympy tabulate tensorflow"
    " toml toolz torch tqdm transformers typer unidecode xgboost"
    " openpyxl more_itertools inflect num2words",
    'scaffold: {files: {requirements.txt: "%s"}}',
    {
        "PIL": "pillow",
        "bs4": "beautifulsoup4",
        "cv2": "opencv-python-headless",
        "dateutil": "python-dateutil",
        "docx": "python-docx",
        "dotenv": "python-dotenv",
        "jwt": "pyjwt",
        "skimage": "scikit-image",
        "sklearn": "scikit-learn",
        "yaml": "pyyaml",
    },
)


class PipProjects(ProjectKind):
    packages = _WELL_KNOWN
    dialect = _DIALECT
    track = _TRACK
    repo_tests = RepoTests(
        ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini"), "pytest -x -q", precedence=50
    )
    marks = ("pyproject.toml", "setup.py")
    manifest = r"pyproject\.toml|requirements.*\.txt"
    caches = (".mypy_cache", ".ruff_cache", ".tox")
    never_compiled = (".py",)
    installs_with_pip = True
    dependency_files = (
        r"pyproject\.toml|setup\.(py|cfg)|(tox|pytest)\.ini|Pipfile"
        r"|[^/]*requirements[^/]*\.txt|requirements/[^/]*\.txt"
    )

    def recipe(self, tree: Tree) -> Recipe | None:
        from fairtrial.languages.python.recipe import recipe

        return recipe(tree)

    @property
    def runners(self) -> Sequence[TestRunner]:
        return [PythonTests()]

    def project_in(self, files: Files) -> Project | None:
        wanted = _wanted(files)
        if wanted or any(path.endswith(".py") or path == "pyproject.toml" for path in files):
            return Project(Tool(sys.executable, "reinstall fairtrial"), _pip(wanted))
        return None

    def is_built(self, path: Path) -> bool:
        return super().is_built(path) or os.path.isfile(path / "pyvenv.cfg")

    def packages_in(self, built: Path) -> list[str]:
        """In a virtual environment, or by `pip --target`."""
        in_venvs = built.glob("*/lib/python*/site-packages")
        records = (*built.glob("*/*.dist-info"), *built.glob("*/*/*.dist-info"))
        folders = {*in_venvs, *(record.parent for record in records)}
        return sorted(folder.relative_to(built).as_posix() for folder in folders)

    def environment(self, env: Mapping[str, str], packages: Sequence[str]) -> dict[str, str]:
        """The project's own source comes first, in case `setup` installed a copy of it too."""
        folders = [f"{WORKSPACE}/{folder}" for folder in ("src", *packages)]
        python_path = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), *folders]))
        programs = [f"{WORKSPACE}/{folder.partition('/lib/python')[0]}/bin" for folder in packages]
        return {
            **env,
            "PATH": os.pathsep.join([env["PATH"], *programs]),
            "PYTHONPATH": python_path,
            "FAIRTRIAL_PYTHONPATH": python_path,
        }


def _wanted(files: Files) -> list[str]:
    """Arguments for pip. The project itself is left out: the answer is to become part of it."""
    wanted = [word for path in files if _REQUIREMENTS.fullmatch(path) for word in ("-r", path)]
    if "pyproject.toml" not in files:
        return wanted
    try:
        manifest = tomllib.loads(files["pyproject.toml"].text.removeprefix("\ufeff"))
        project = manifest.get("project", {})
        listed = list(project.get("dependencies", ()))
        for table in (project.get("optional-dependencies"), manifest.get("dependency-groups")):
            listed += [each for name in _TEST_GROUPS for each in (table or {}).get(name, ())]
    except (tomllib.TOMLDecodeError, AttributeError, TypeError) as error:
        raise FairtrialError(f"the scaffold's pyproject.toml cannot be read: {error}") from None
    return wanted + [each for each in listed if isinstance(each, str)]


def _pip(wanted: Sequence[str]) -> str:
    if not wanted:
        return ""
    return (
        f"python={_PYTHON}\n"
        '"$python" -c "import pip" 2>/dev/null'
        ' || { "$python" -m venv "$HOME/pip"; python=$HOME/pip/bin/python; }\n'
        f'"$python" -m pip install -q --disable-pip-version-check --target {_PACKAGES} '
        + shlex.join(wanted)
    )
