"""`fairtrial init`."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fairtrial.cli.output import say, suite_arguments
from fairtrial.core.errors import FairtrialError, suggestion

# Each agent's program, and the model that a first suite asks for.
_AGENTS = {
    "claude-code": ("claude", "claude-sonnet-4-6"),
    "codex": ("codex", "gpt-5"),
    "opencode": ("opencode", "anthropic/claude-sonnet-4-6"),
    "gemini": ("gemini", "gemini-2.5-pro"),
}
_SUITE = Path("fairtrial.yaml")


def init(
    skill: Annotated[Path, Argument(help="The skill's folder, or its SKILL.md.")] = Path(),
    suite: Annotated[Path, Argument(help="The suite file to write.")] = _SUITE,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="[default: the first one found on PATH]")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The agent's model.")] = None,
) -> None:
    """Write a first suite for a skill."""
    from fairtrial.reporting.layout import counted, printable
    from fairtrial.suite.skill import read_skill
    from fairtrial.suite.starter import evals_suite, starter_suite
    from fairtrial.suite.starter.questions import questions_from

    found = [name for name, (program, _) in _AGENTS.items() if shutil.which(program)]
    agent = agent or next(iter(found or _AGENTS))
    if agent not in _AGENTS:
        raise FairtrialError(f"init knows no agent '{agent}'; {suggestion(agent, _AGENTS)}")
    read = read_skill(skill)
    questions = questions_from(read)
    suite = suite / _SUITE if suite.is_dir() else suite
    model = model or _AGENTS[agent][1]
    if evals := _count_evals(read.folder):
        text = evals_suite(read, suite.parent, agent, model)
        about = "They are the skill's own evals, graded by the judge that the file names."
    else:
        text = starter_suite(read, questions, suite.parent, agent, model)
        about = "They test that the skill is found and read; add real work as the file shows."
    _create(suite, text)
    for warning in read.warnings:
        say(f"warning: {warning}")
    if agent not in found:
        say(f"warning: '{_AGENTS[agent][0]}' is not on PATH; install it before the run")
    if not (questions or evals):
        say("warning: the skill has no sentence to make a question of; add tasks of your own")
    where = suite_arguments(None if suite == _SUITE else suite, None)
    tasks = counted(evals or len(questions) + 1, "task")
    summary = f"""\
Wrote {suite}: {agent} with and without {read.name}, on {tasks}.
{about}

Next:
  fairtrial doctor{where}   # proves both arms, for free
  fairtrial run{where}      # asks the model, and reports the lift"""
    print(printable(summary))


def _count_evals(skill: Path) -> int:
    """Raises InputError if they are there but at fault, so that no broken suite is written."""
    from fairtrial.suite.document import Problems
    from fairtrial.suite.importers import skill_evals

    if not (skill / skill_evals.EVALS).is_file():
        return 0
    problems = Problems()
    tasks = list(skill_evals.read(skill, problems))
    problems.raise_any()
    return len(tasks)


def _create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        cause = f"{path} exists and is left as it is; name another: fairtrial init SKILL new.yaml"
        raise FairtrialError(cause) from None
