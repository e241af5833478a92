"""Harbor's tasks, as Terminal-Bench and SkillsBench are written."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.images import dockerfile_in
from fairtrial.suite.importers import Refused, WithSkills
from fairtrial.suite.importers.harbor_config import (
    CONFIG,
    Config,
    Service,
    entry_point,
    read_compose,
    read_config,
)
from fairtrial.suite.reading import not_utf8, read_typed, refuse, shown
from fairtrial.suite.settings import as_text

_PROMPT, _TESTS, _SOLUTION = "instruction.md", "tests/test.sh", "solution/solve.sh"
_TEST_SECONDS = 600
_REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)(?::?-([^}]*))?\}")
_CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*(?:\n|\Z))*\n*", re.I)
_ABOUT_PEOPLE = re.compile(r"author|email", re.I)
_LONGEST_TAG = 60


def read(path: Path, problems: Problems, passed: Collection[str] = ()) -> Iterator[Spot]:
    """`passed` names the user's variables that the tasks may read."""
    if not (folders := task_folders(path)):
        raise refuse(path, f"expected a Harbor task, which has a {CONFIG}, or a folder of them")
    known = {name: os.environ[name] for name in passed if name in os.environ}
    for folder in folders:
        name, file = as_text(folder.name), shown(folder / CONFIG)
        with problems.gathered(Spot(None, file, 1)):
            config, service = read_config(folder), read_compose(folder / "environment")
            if cause := _why_not(folder, config, service, known):
                yield Refused({"id": name}, file, 1, cause)
            else:
                task = {"id": name, "prompt": _prompt(folder, problems)}
                keys = _keys(folder, config, service, known)
                yield WithSkills(task | keys, file, 1, folder.resolve())


def task_folders(path: Path) -> list[Path]:
    """The folder itself, those in it, or those in the `tasks` of a benchmark's repository."""
    path = path.parent if path.name == CONFIG else path
    for layout in ("", "*/", "tasks/*/"):
        found = [file.parent for file in sorted(path.glob(layout + CONFIG)) if file.is_file()]
        if shown_ones := [each for each in found if each == path or each.name[0] != "."]:
            return shown_ones
    return []


def _why_not(folder: Path, config: Config, service: Service, known: Mapping[str, str]) -> str:
    needs = [*config.unmet_needs(), *service.unmet_needs]
    dockerfile = dockerfile_in(folder / "environment")
    if dockerfile and (program := entry_point(dockerfile)):
        needs.append(f"its ENTRYPOINT {program} to be running")
    if needs:
        return f"it needs {' and '.join(needs)}"
    if not (dockerfile or config.environment.docker_image):
        return "it has neither environment/Dockerfile nor a docker_image"
    for name in (_PROMPT, _TESTS):
        if not (folder / name).is_file():
            return f"it has no {name}"
    for name in (_PROMPT, "environment", "tests", "solution"):
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            return f"its {name} is a link that leads out of its folder"
    if unset := _unset(config.environment.env, service.environment, config.verifier.env, by=known):
        fix = "to hand it a variable, export that and name it in the import's `pass_env`"
        return f"it asks for your {', '.join(unset)}; {fix}"
    return ""


def _unset(*tables: Mapping[str, str], by: Mapping[str, str]) -> list[str]:
    found = (each for table in tables for v in table.values() for each in _REFERENCE.finditer(v))
    return sorted({each[1] for each in found if each[2] is None and each[1] not in by})


def _filled(table: Mapping[str, str], known: Mapping[str, str]) -> dict[str, str]:
    """A task is someone else's, so it gets none of the user's variables unasked."""
    return {
        name: _REFERENCE.sub(lambda found: known.get(found[1], found[2] or ""), value)
        for name, value in table.items()
    }


def _prompt(folder: Path, problems: Problems) -> str:
    """Without the lines at its head that mark it as a benchmark's, which no agent is shown."""
    text, guessed = read_typed(folder / _PROMPT)
    if guessed:
        problems.warn(not_utf8(folder / _PROMPT))
    if not (prompt := _CANARY.sub("", text)).strip():
        raise refuse(folder / _PROMPT, "is empty, so there is no prompt", 1)
    return prompt


def _keys(
    folder: Path, config: Config, service: Service, known: Mapping[str, str]
) -> dict[str, object]:
    own, agent, verifier = config.environment, config.agent, config.verifier
    memory, context = own.memory_mb or own.memory, folder / "environment"
    agent_online, tests_online = (
        config.network_of(phase) == "public" and not service.is_offline
        for phase in (agent, verifier)
    )
    check = {
        "type": "reward",
        "tests": folder / "tests",
        "timeout": verifier.timeout_sec or _TEST_SECONDS,
        "user": verifier.user,
        "env": _filled(verifier.env, known),
        "network": tests_online,
        "memory": memory,
    }
    # A solution that lacks its key would fail, and make a sound task look faulty.
    is_solved = (folder / _SOLUTION).is_file() and not _unset(config.solution.env, by=known)
    variables = {"DEBIAN_FRONTEND": "noninteractive", **_filled(config.solution.env, known)}
    return {
        "image": own.docker_image or {"build": context},
        "container": {
            "user": agent.user,
            "workdir": own.workdir or service.working_dir,
            "env": _filled({**service.environment, **own.env}, known),
            "network": agent_online,
            "memory": memory,
            "without": [own.skills_dir] if own.skills_dir and (context / "skills").is_dir() else [],
        },
        "timeout": agent.timeout_sec,
        # Work outside the working folder counts, and some tasks want only a running server.
        "expects": "change",
        "tags": _tags(config),
        "checks": [check],
        "good": [{"script": folder / _SOLUTION, "env": variables}] if is_solved else [],
    }


def _tags(config: Config) -> dict[str, list[str]]:
    """The metadata by which tasks can be grouped: no prose, no numbers and no authors."""
    tags = {}
    for key, value in {"keywords": list(config.task.keywords), **config.metadata}.items():
        values = value if isinstance(value, list) else [value]
        words = [v for v in values if isinstance(v, str) and 0 < len(v.strip()) <= _LONGEST_TAG]
        if words and not _ABOUT_PEOPLE.search(key):
            tags["tag" if key == "tags" else key] = words
    return tags
