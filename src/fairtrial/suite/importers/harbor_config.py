"""What a Harbor task says about itself: its task.toml, its compose file and its Dockerfile."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from fairtrial.suite.containers import ImagePath, Size, Variables
from fairtrial.suite.document import Problems, Spot, read_yaml
from fairtrial.suite.importers.pool import Foreign
from fairtrial.suite.reading import read_typed, refuse, shown
from fairtrial.suite.settings import Duration, Place
from fairtrial.suite.yaml_values import Block

CONFIG = "task.toml"
_COMPOSE_FILES = ("docker-compose.yaml", "docker-compose.yml")
_MOST_BYTES = 1 << 20
_Network = Literal["public", "no-network", "allowlist"]


class Phase(Foreign):
    timeout_sec: Duration | None = None
    user: str | None = None
    network_mode: _Network | None = None


class Verifier(Phase):
    env: Variables = Field(default_factory=dict)
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Any = None
    collect: Any = None


class Solution(Foreign):
    env: Variables = Field(default_factory=dict)


class Environment(Foreign):
    docker_image: str | None = None
    os: Annotated[str, BeforeValidator(lambda value: str(value).lower())] = "linux"
    workdir: ImagePath | None = None
    env: Variables = Field(default_factory=dict)
    network_mode: _Network | None = None
    allow_internet: bool = True
    memory_mb: PositiveInt | None = None
    memory: Size | None = None
    skills_dir: str | None = None
    gpus: NonNegativeInt = 0
    tpu: Any = None
    mcp_servers: Any = None
    healthcheck: Any = None


class Package(Foreign):
    keywords: tuple[str, ...] = ()


class Config(Foreign):
    task: Package = Field(default_factory=Package)
    metadata: dict[str, Any] = Field(default_factory=dict)
    agent: Phase = Field(default_factory=Phase)
    verifier: Verifier = Field(default_factory=Verifier)
    solution: Solution = Field(default_factory=Solution)
    environment: Environment = Field(default_factory=Environment)
    steps: Any = None

    def network_of(self, phase: Phase) -> str:
        usual = "public" if self.environment.allow_internet else "no-network"
        return phase.network_mode or self.environment.network_mode or usual

    def unmet_needs(self) -> list[str]:
        own, verifier = self.environment, self.verifier
        networks = map(self.network_of, (self.agent, verifier))
        apart = verifier.environment is not None or verifier.environment_mode == "separate"
        needs = {
            "several steps": self.steps,
            f"a {own.os.capitalize()} container": own.os != "linux",
            "a GPU": own.gpus,
            "a TPU": own.tpu,
            "MCP servers": own.mcp_servers,
            "a service with a health check": own.healthcheck,
            "a list of allowed hosts": "allowlist" in networks,
            "a separate container for its tests": apart,
            "commands that collect its state": verifier.collect,
        }
        return [what for what, is_needed in needs.items() if is_needed]


def read_config(folder: Path) -> Config:
    path = folder / CONFIG
    text, _ = read_typed(path, _MOST_BYTES)
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        number = int(line[1]) if line else text.rstrip().count("\n") + 1
        raise refuse(path, f"not valid TOML: {cause}", number) from None
    except RecursionError:
        raise refuse(path, "not valid TOML: it is nested too deep", 1) from None
    problems = Problems()
    spot = Spot(_with_lines(values, text.split("\n"), 0), shown(path), 1)
    config = problems.validate(Config, spot, Place(folder))
    problems.raise_any()
    assert config is not None
    return config


def _with_lines(table: Mapping[str, Any], lines: list[str], start: int, depth: int = 0) -> Block:
    """tomllib keeps no lines, so a key is put where it is first written below its table's head."""
    block = Block()
    block.lines = {}
    for key, value in table.items():
        # [metadata] may hold anything, and is never at fault.
        is_table = isinstance(value, dict) and depth < 2 and key != "metadata"
        name = re.escape(key)
        written = re.compile(rf"""\s*(\[+([\w.]+\.)?{name}[].]|["']?{name}["']?\s*[=.])""")
        below = range(start, min(len(lines), start + 500))
        at = next((n for n in below if written.match(lines[n])), start)
        block[key] = _with_lines(value, lines, at, depth + 1) if is_table else value
        block.lines[key] = at + 1
    return block


class Service(Foreign):
    """The one service of a compose file, as far as a container without compose can do the same."""

    environment: dict[str, str] = Field(default_factory=dict)
    working_dir: str | None = None
    is_offline: bool = False
    unmet_needs: tuple[str, ...] = ()


def read_compose(context: Path) -> Service:
    path = next((context / name for name in _COMPOSE_FILES if (context / name).is_file()), None)
    if path is None:
        return Service()
    root = read_yaml(path, Problems())
    services = root.at("services").fields() if root.has("services") else {}
    if others := [name for name in services if name != "main"]:
        return Service(unmet_needs=(f"other containers ({', '.join(others)})",))
    keys = services["main"].fields() if services else {}
    unmet = [key for key, spot in keys.items() if not _changes_nothing_else(key, spot)]
    return Service(
        environment=dict(_variables(keys["environment"])) if "environment" in keys else {},
        working_dir=str(keys["working_dir"].value) if "working_dir" in keys else None,
        is_offline="network_mode" in keys and keys["network_mode"].value == "none",
        unmet_needs=tuple(f"`{key}` of its compose file" for key in unmet),
    )


def _changes_nothing_else(key: str, spot: Spot) -> bool:
    """Many compose files only repeat what Harbor does for every task."""
    words = " ".join(str(each.value) for each in spot.entries())
    match key:
        case "environment" | "working_dir" | "container_name" | "tty" | "stdin_open" | "init":
            return True
        case "image":
            return words == "${MAIN_IMAGE_NAME}"
        case "build":
            parts = {k: str(v.value) for k, v in spot.fields().items()} or {"context": words}
            return all(
                each in (".", "./", "${CONTEXT_DIR}", "Dockerfile") for each in parts.values()
            )
        case "command":
            return re.sub(r"^(ba)?sh -c |['\"]", "", words) in (
                "sleep infinity",
                "tail -f /dev/null",
            )
        case "network_mode":
            return words in ("none", "bridge", "${NETWORK_MODE:-bridge}")
        case "volumes":
            return all(re.match(r"\$\{HOST_\w+_PATH\}:", str(v.value)) for v in spot.entries())
        case "deploy":
            return set(spot.fields()) <= {"resources"} and "devices" not in words
    return False


def _variables(spot: Spot) -> Iterator[tuple[str, str]]:
    """A name without a value stands for the user's own."""
    if isinstance(spot.value, dict):
        pairs = [(name, value) for name, value in spot.value.items()]
    else:
        parts = (str(each.value).partition("=") for each in spot.entries())
        pairs = [(name, value if equals else None) for name, equals, value in parts]
    for name, value in pairs:
        value = f"${{{name}}}" if value is None else str(value)
        value = re.sub(r"(?<!\$)\$([A-Za-z_]\w*)", r"${\1}", value)
        yield name, value.replace("${TEST_DIR}", "/tests")


def entry_point(dockerfile: Path) -> str | None:
    """The program that the last stage starts with its container, unless that is only a shell."""
    text, _ = read_typed(dockerfile)
    # In upper case alone, as a script within the file may begin a line with Python's `from`.
    stage = re.split(r"(?m)^\s*FROM\s", text)[-1]
    lines = re.findall(r"(?mi)^\s*ENTRYPOINT\s+(.*)", stage.replace("\\\n", " "))
    try:
        words = shlex.split(re.sub(r"[][,]", " ", lines[-1])) if lines else []
    except ValueError:
        return str(lines[-1])
    idle = {"sh", "bash", "env", "tini", "dumb-init", "--", "-c", "-l", "sleep", "infinity", ""}
    return next((word for word in words if word.rpartition("/")[2] not in idle), None)
