"""`fairtrial init`."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from fairtrial.cli.output import say, suite_arguments
from fairtrial.core.errors import FairtrialError, suggestion

if TYPE_CHECKING:
    from fairtrial.suite.loader import Suite
    from fairtrial.suite.starter.prompts import PromptTrial

_AGENTS = ("claude-code", "codex", "opencode", "gemini")
_SUITE = Path("fairtrial.yaml")
_MODELS = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-4-6",
    "OPENAI_API_KEY": "openai/gpt-4o-mini",
}
# By the agent whose key each one uses.
_JUDGES = {
    "claude-code": ("ANTHROPIC_API_KEY", "anthropic/claude-sonnet-4-6"),
    "codex": ("OPENAI_API_KEY", "openai/gpt-5-mini"),
    "gemini": ("GEMINI_API_KEY", "gemini/gemini-3.8-flash"),
}
_FIRST_SAMPLE = 30


def init(
    path: Annotated[
        Path, Argument(help="A skill, a folder of skills or of Harbor tasks, or a prompt.")
    ] = Path(),
    suite: Annotated[Path, Argument(help="The suite file to write.")] = _SUITE,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="[default: the first one found on PATH]")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model to ask.")] = None,
    data: Annotated[
        Path | None, Option(metavar="TABLE", help="Test a prompt on these rows: CSV, JSONL, xlsx.")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="COLUMN", help="One that the model reads.")
    ] = None,
    expected: Annotated[
        str | None, Option(metavar="COLUMN", help="The one with the right answers.")
    ] = None,
    check: Annotated[
        str | None, Option(metavar="NAME", help="choice, equals, number or json.")
    ] = None,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="With --data: the model's server.")
    ] = None,
) -> None:
    """Write a first suite for a skill, a folder of skills, or a prompt and a table."""
    suite = suite / _SUITE if suite.is_dir() else suite
    if data is None:
        if inputs or expected or check or base_url:
            raise FairtrialError("--input, --expected, --check and --base-url need --data TABLE")
        if path.is_file() and path.name.lower() != "skill.md":
            raise FairtrialError(f"{path} is not a skill; to test it as a prompt, add --data TABLE")
        if not (_init_harbor(path, suite, agent, model) or _init_plugin(path, suite, agent, model)):
            _init_skill(path, suite, agent, model)
        return
    from fairtrial.suite.starter.prompts import prompt_trial

    if agent or path.is_dir():
        cause = "--data tests a prompt file on a chat model"
        raise FairtrialError(f"{cause}: fairtrial init PROMPT_FILE --data TABLE --model NAME")
    _init_prompt(prompt_trial(path, data, inputs or (), expected, check), suite, model, base_url)


def _init_prompt(trial: "PromptTrial", suite: Path, model: str | None, url: str | None) -> None:
    from fairtrial.reporting.layout import counted, printable

    if url and model and "/" not in model:
        model = f"openai/{model}"
    usual = (name for key, name in _MODELS.items() if os.environ.get(key) and not url)
    if not (model := model or next(usual, None)):
        cause = "which model should answer? Give --model PROVIDER/NAME, such as openai/gpt-4o-mini"
        raise FairtrialError(cause)
    loaded = _create_and_load(suite, trial.suite(suite.parent, model, url))
    for warning in [*trial.warnings(), *(notice.message for notice in loaded.notices)]:
        say(f"warning: {warning}")
    where, rows = suite_arguments(None if suite == _SUITE else suite, None), len(loaded.tasks)
    steps = [f"fairtrial run{where} --output report.html   # asks the model for every row"]
    if rows > _FIRST_SAMPLE:
        steps.insert(0, f"fairtrial run{where} --sample {_FIRST_SAMPLE:<11}   # a first look")
    lines = [f"Wrote {suite}: {model} on {counted(rows, 'row')}.", *trial.choices(), "", "Next:"]
    print(printable("\n".join([*lines, *(f"  {step}" for step in steps)])))


def _init_plugin(plugin: Path, suite: Path, agent: str | None, model: str | None) -> bool:
    """False, with nothing written, unless the folder has cases for `claude plugin eval`."""
    from fairtrial import api
    from fairtrial.arms.agents import adapter_for
    from fairtrial.arms.agents.installed import Installed
    from fairtrial.reporting.layout import counted, printable
    from fairtrial.suite.starter.plugin import count_plugin_cases, plugin_suite

    if agent not in (None, "claude-code") or not (cases := count_plugin_cases(plugin)):
        return False
    if not (model := model or Installed(adapter_for("claude-code").program).default_model()):
        raise FairtrialError("claude names no model; give one with --model")
    _create(suite, plugin_suite(plugin, suite.parent, model, _chat_judge("claude-code")))
    try:
        warnings = [notice.message for notice in api.load(suite).notices]
    except FairtrialError as error:
        warnings = [f"mend this before the run: {error}"]
    for warning in warnings:
        say(f"warning: {warning}")
    where = suite_arguments(None if suite == _SUITE else suite, None)
    summary = f"""\
Wrote {suite}: claude-code ({model}) with and without the plugin, on {counted(cases, "case")}.

Next:
  fairtrial doctor{where}   # proves both arms, for free
  fairtrial run{where}      # asks the model, and reports the lift"""
    print(printable(summary))
    return True


def _init_harbor(path: Path, suite: Path, agent: str | None, model: str | None) -> bool:
    """False, with nothing written, unless it is a Harbor task or a folder of them."""
    from fairtrial.reporting.layout import counted, printable
    from fairtrial.suite.importers.harbor import task_folders
    from fairtrial.suite.starter.harbor import brings_skills, harbor_suite

    if (path / "SKILL.md").exists() or not task_folders(path):
        return False
    agent, model, sign_in = _chosen_agent(agent, model)
    loaded = _create_and_load(suite, harbor_suite(path, suite.parent, agent, model, sign_in))
    for notice in loaded.notices:
        say(f"warning: {notice.message}")
    where = suite_arguments(None if suite == _SUITE else suite, None)
    how = " with and without each task's skills," if brings_skills(path) else ""
    attempts = len(loaded.arms) * len(loaded.tasks) * loaded.repeats
    summary = f"""\
Wrote {suite}: {agent} ({model}){how} on {counted(len(loaded.tasks), "Harbor task")}.
Each arm takes each task {loaded.repeats} times, {attempts} attempts in all.

Next:
  fairtrial audit{where}   # builds the images and proves the tests, for free
  fairtrial run{where}     # asks the model, and reports the {"lift" if how else "score"}"""
    print(printable(summary))
    return True


def _chosen_agent(agent: str | None, model: str | None) -> tuple[str, str, str | None]:
    """With its model, and what it can sign in with in place of a key."""
    from fairtrial.arms.agents import adapter_for
    from fairtrial.arms.agents.installed import Installed

    installed = {name: Installed(adapter_for(name).program) for name in _AGENTS}
    found = [name for name in _AGENTS if installed[name].path]
    agent = agent or next(iter(found or _AGENTS))
    if agent not in _AGENTS:
        raise FairtrialError(f"init knows no agent '{agent}'; {suggestion(agent, _AGENTS)}")
    program = adapter_for(agent).program
    model = model or installed[agent].default_model()
    if not model:
        raise FairtrialError(f"{program.name} names no model; give one with --model")
    if agent not in found:
        say(f"warning: '{program.name}' is not on PATH; install it before the run")
    return agent, model, program.login.for_whom if program.login else None


def _init_skill(skill: Path, suite: Path, agent: str | None, model: str | None) -> None:
    from fairtrial.reporting.layout import counted, printable
    from fairtrial.suite.skill import MANIFEST, read_skill
    from fairtrial.suite.skill_sets import skills_below
    from fairtrial.suite.starter import evals_suite, repeats_for, starter_repeats, starter_suite
    from fairtrial.suite.starter.questions import questions_from

    many = [] if (skill / MANIFEST).exists() else list(skills_below(Path(os.path.abspath(skill))))
    read = None if many else read_skill(skill)
    agent, model, sign_in = _chosen_agent(agent, model)
    if read is None:
        _init_repo(Path(os.path.abspath(skill)), many, suite, agent, model, sign_in)
        return
    questions = questions_from(read)
    if evals := _count_evals(read.folder):
        judge = _chat_judge(agent)
        text = evals_suite(read, evals, suite.parent, agent, model, sign_in, judge)
        about = f"They are the skill's own evals, and {judge or agent} is their judge."
    else:
        text = starter_suite(read, questions, suite.parent, agent, model, sign_in)
        about = "They test that the skill is found and read; add real work as the file shows."
    _create(suite, text)
    for warning in read.warnings:
        say(f"warning: {warning}")
    if not (questions or evals):
        say("warning: the skill has no sentence to make a question of; add tasks of your own")
    where = suite_arguments(None if suite == _SUITE else suite, None)
    tasks = evals or len(questions) + 1
    repeats = repeats_for(evals) if evals else starter_repeats(questions)
    summary = f"""\
Wrote {suite}: {agent} ({model}) with and without {read.name}, on {counted(tasks, "task")}.
{about}
Each arm takes each task {repeats} times, {2 * tasks * repeats} attempts in all.
The verdict is about exactly these tasks, not about new ones.

Next:
  fairtrial doctor{where}   # proves both arms, for free
  fairtrial run{where}      # asks the model, and reports the lift"""
    if not evals:
        path = shlex.quote(os.path.relpath(read.folder))
        how = f"--agent {agent} --model {shlex.quote(model)}"
        summary += f"""

The skill has no evals. To have a model draft real tasks, and to get a suite for those:
  fairtrial mint skill {path} {how} --judge {shlex.quote(model)}
  fairtrial init {path} evals.yaml {how}"""
    print(printable(summary))


def _init_repo(
    root: Path, found: list[Path], suite: Path, agent: str, model: str, sign_in: str | None
) -> None:
    from fairtrial.core.text import some_of
    from fairtrial.reporting.layout import counted, printable, wrap
    from fairtrial.suite.skill_sets import named_skills
    from fairtrial.suite.starter.repo import globs_for, repeats_for_each, repo_suite

    home = Path(os.path.abspath(suite.parent))
    skills = named_skills(found, home)
    evals = {name: _count_evals(folder, needed=False) for name, folder in skills.items()}
    globs, repeats = globs_for(list(skills.values()), root, home), repeats_for_each(evals.values())
    judge = _chat_judge(agent)
    _create(suite, repo_suite(root.name or "skills", globs, repeats, agent, model, sign_in, judge))
    where, tasks = suite_arguments(None if suite == _SUITE else suite, None), sum(evals.values())
    told = [
        f"Wrote {suite}: {agent} ({model}) with and without each of"
        f" {counted(len(skills), 'skill')}, on its own evals. It will also find skills that are"
        f" added to {some_of(globs, 3)}."
    ]
    if copies := len(found) - len(skills):
        told.append(f"Left out as a link to a skill or a copy of one: {counted(copies, 'folder')}.")
    if tasks:
        told.append(
            f"Each arm takes each of {counted(tasks, 'task')} {repeats} times,"
            f" {2 * tasks * repeats:,} attempts in all, and {judge or agent} is their judge."
        )
    steps = {}
    if untested := [name for name, count in evals.items() if not count]:
        told.append(f"Untested, for want of evals: {some_of(untested, 8)}.")
    if tested := next((name for name, count in evals.items() if count), None):
        steps[f"doctor{where}"] = "proves both arms, for free"
        steps[f"run{where} --skill {shlex.quote(tested)}"] = "tries one skill"
        steps[f"run{where} --since HEAD"] = "tries those that you have edited"
    if untested:
        steps[f"mint skill {shlex.quote(os.path.relpath(skills[untested[0]]))}"] = "drafts evals"
    width = max(map(len, steps))
    lines = [line for text in told for line in wrap(text)] + ["", "Next:"]
    lines += [f"  fairtrial {step:<{width}}   # {why}" for step, why in steps.items()]
    print(printable("\n".join(lines)))


def _chat_judge(agent: str) -> str | None:
    """One that can be asked. The agent's own provider comes first, as it sees the work anyway."""
    from fairtrial.arms.provider import Provider

    for name in sorted(_JUDGES, key=lambda name: name != agent):
        key, model = _JUDGES[name]
        provider = model.partition("/")[0]
        if os.environ.get(key) and not Provider(provider, None, None, {}).obstacles():
            return model
    return None


def _count_evals(skill: Path, *, needed: bool = True) -> int:
    """Warns of each that is at fault. If all are, and they are `needed`, raises InputError."""
    from fairtrial.suite.document import Problems
    from fairtrial.suite.import_paths import Source
    from fairtrial.suite.importers import skill_evals
    from fairtrial.suite.skill_sets import evals_of

    if not (file := evals_of(skill)) or (needed and file.parent == skill):
        return 0
    problems = Problems()
    tasks = list(Source(file).tasks(skill_evals.read, problems, lenient=True))
    if needed and not tasks:
        list(skill_evals.read(file, problems))
        problems.raise_any()
    for notice in problems.notices:
        if needed or notice.code == "unreadable_task":
            say(f"warning: {notice.message}")
    return len(tasks)


def _create_and_load(suite: Path, text: str) -> "Suite":
    from fairtrial import api

    _create(suite, text)
    try:
        return api.load(suite)
    except FairtrialError:
        suite.unlink()  # or it would be in the way once the fault is mended
        raise


def _create(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        cause = f"{path} exists and is left as it is; name another: fairtrial init PATH new.yaml"
        raise FairtrialError(cause) from None
