"""The first suite for a skill."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from string import Template

from fairtrial.suite.importers.skill_evals import EVALS
from fairtrial.suite.skill import Skill
from fairtrial.suite.starter.questions import Question, purpose_of


def starter_suite(
    skill: Skill, questions: Sequence[Question], folder: Path, agent: str, model: str
) -> str:
    """The text of a suite file that is to stand in `folder`."""
    topic = f"{skill.name}: {purpose_of(skill.text)}".removesuffix(": ")
    tasks = [
        _filled(
            "question.yaml",
            id=f"recall-{number}",
            prompt=_template("prompt.txt").substitute(topic=topic, rule=question.rule).strip(),
            answer=question.answer,
            pattern=question.pattern,
            skill=skill.name,
        )
        for number, question in enumerate(questions, 1)
    ]
    path = _path_to(skill, folder)
    head = _filled("suite.yaml", agent=agent, model=model, path=path, skill=skill.name)
    return "\n".join([head, *tasks])


def evals_suite(skill: Skill, folder: Path, agent: str, model: str) -> str:
    """The text of a suite file that runs the skill's own evals."""
    path = _path_to(skill, folder)
    evals = Path(path, EVALS).as_posix()
    return _filled("evals.yaml", agent=agent, model=model, path=path, skill=skill.name, evals=evals)


def _path_to(skill: Skill, folder: Path) -> str:
    return Path(os.path.relpath(skill.folder.resolve(), folder.resolve())).as_posix()


def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(name).read_text("utf-8"))


def _filled(name: str, **values: str) -> str:
    return _template(name).substitute({key: _quoted(value) for key, value in values.items()})


def _quoted(text: str) -> str:
    """A YAML string, whatever the skill's text holds."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
