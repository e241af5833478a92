"""Whether this machine can run a suite and its arms, found by trying."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fairtrial.arms.agents import AGENTS, adapter_for
from fairtrial.arms.agents.arm import AgentArm
from fairtrial.arms.agents.installed import Installed
from fairtrial.arms.agents.project_files import context_in
from fairtrial.arms.agents.workspace import known_as
from fairtrial.arms.base import BaseArm
from fairtrial.arms.scripted.extensions import rehearse_extensions
from fairtrial.arms.scripted.file_proof import prove_files
from fairtrial.arms.scripted.rehearsal import NoStandIn, rehearse
from fairtrial.core.attempt import Attempt, Request, is_substitute
from fairtrial.core.errors import FairtrialError, InputError, SandboxError
from fairtrial.core.files import Workspace
from fairtrial.core.masking import Masker
from fairtrial.core.outcome import Outcome
from fairtrial.core.protocols import Arm, Language, Sandbox
from fairtrial.core.task import TaskInput
from fairtrial.core.text import some_of
from fairtrial.engine.image_doctor import try_images
from fairtrial.engine.runs import obstacles_of
from fairtrial.engine.skill_needs import Need, missing_packages, unreachable_links
from fairtrial.engine.starting_files import StartingFiles
from fairtrial.languages import all_languages, trees
from fairtrial.sandbox import open_sandbox
from fairtrial.sandbox.bubblewrap import Bubblewrap
from fairtrial.sandbox.walled import Walled
from fairtrial.suite.loader import Suite
from fairtrial.suite.prices import Prices
from fairtrial.suite.skill import MANIFEST, Skill
from fairtrial.workspaces.toolbox import Toolbox


@dataclass(frozen=True, slots=True)
class Diagnosis:
    state: Literal["ok", "absent", "unproved", "PROBLEM"]
    """What is absent matters only to a suite or a run that needs it."""
    subject: str
    detail: str


def examine_machine(
    suite: Suite | None, sandbox_name: str, *, live: bool = False
) -> Iterator[Diagnosis]:
    try:
        sandbox = open_sandbox(sandbox_name, suite.private if suite else ())
    except SandboxError as error:
        yield Diagnosis("PROBLEM", "sandbox", str(error))
        return
    with closing(sandbox):
        yield Diagnosis("ok", "sandbox", sandbox.name)
        if isinstance(sandbox, Walled):
            yield from examine_walls(sandbox, sandbox_name)
        yield examine_warm_workers(sandbox)
        yield examine_images(suite, sandbox)
        if not trees.have_parser():
            yield Diagnosis("absent", "parser", trees.NO_PARSER)
        yield from examine_languages(all_languages(), sandbox)
        yield from examine_suite(suite, sandbox) if suite else examine_agents()
        if suite and live:
            yield from examine_live(suite, sandbox)


def examine_walls(sandbox: Walled, choice: str) -> Iterator[Diagnosis]:
    lacks = "a job has no /tmp, /workspace or loopback of its own"
    yield Diagnosis("absent", "namespaces", f"{lacks}, and can {', '.join(sandbox.gaps())}")
    if choice == "auto" and sandbox.platform == "linux":
        try:
            Bubblewrap().close()
        except SandboxError as error:
            yield Diagnosis("absent", "bubblewrap", str(error))


def examine_images(suite: Suite | None, sandbox: Sandbox) -> Diagnosis:
    can_run, detail = try_images(sandbox)
    is_needed = suite and any(task.input.start.image for task in suite.tasks)
    return Diagnosis("ok" if can_run else "PROBLEM" if is_needed else "absent", "images", detail)


def examine_warm_workers(sandbox: Sandbox) -> Diagnosis:
    if not isinstance(sandbox, Bubblewrap):
        why = "only bubblewrap has them"
    elif refusal := sandbox.why_cold():
        why = f"one could not start ({refusal})"
    else:
        return Diagnosis("ok", "warm workers", "on")
    return Diagnosis("absent", "warm workers", f"off, so Python is graded more slowly: {why}")


def examine_languages(languages: Iterable[Language], sandbox: Sandbox) -> Iterator[Diagnosis]:
    toolbox = Toolbox(sandbox)
    for language in languages:
        for tool in language.toolchain.tools if language.toolchain else ():
            if (version := toolbox.version(tool)) is None:
                yield Diagnosis("absent", language.name, f"no {tool.program}; {tool.install}")
            elif version:
                yield Diagnosis("ok", language.name, _version_line(version))
            else:  # such as rustup's stand-in for cargo, when no toolchain is installed
                asked = " ".join([tool.program, *tool.version_args])
                detail = f"`{asked}` gives no version in the sandbox; {tool.install}"
                yield Diagnosis("absent", language.name, detail)


def _version_line(said: str) -> str:
    """Elixir names Erlang's version before its own, and g++ adds a licence after it."""
    lines = said.splitlines()
    return next((line for line in reversed(lines) if re.search(r"\d\.\d", line)), lines[0])


def examine_suite(suite: Suite, sandbox: Sandbox) -> Iterator[Diagnosis]:
    try:
        Toolbox(sandbox).require(suite.tasks)
    except InputError as error:
        yield Diagnosis("PROBLEM", f"suite {suite.name}", str(error))
    else:
        yield Diagnosis("ok", f"suite {suite.name}", "valid, and its checks have their tools")
    starts = StartingFiles(suite.store)
    for notice in starts.notices(starts.withholding(suite.tasks, suite), suite.arms):
        state: Literal["ok", "absent"] = "ok" if notice.code == "skill_withheld" else "absent"
        yield Diagnosis(state, "starting files", notice.message)
    for name, arm in suite.arms.items():
        if isinstance(arm, AgentArm):
            yield from examine_agent_arm(name, arm, suite, sandbox)
        elif obstacles := obstacles_of(arm, suite.tasks):
            yield Diagnosis("PROBLEM", f"arm {name}", "\n".join(obstacles))
        else:
            yield Diagnosis("ok", f"arm {name}", "ready")
    yield from dict.fromkeys(examine_skills(suite, sandbox))


def examine_skills(suite: Suite, sandbox: Sandbox) -> Iterator[Diagnosis]:
    for arm in (each for each in suite.arms.values() if isinstance(each, BaseArm)):
        needs = [(s, need) for s in arm.skills for need in unreachable_links(s, arm.skills)]
        if isinstance(arm, AgentArm):
            needs += missing_packages(arm, sandbox)
        elif arm.info.kind == "model":
            needs += [(skill, need) for skill in arm.skills for need in _unsent(skill)]
        for skill, need in needs:
            state: Literal["PROBLEM", "absent"] = "PROBLEM" if need.is_fault else "absent"
            yield Diagnosis(state, f"skill {known_as(skill)}", need.detail)


def _unsent(skill: Skill) -> Iterator[Need]:
    if unsent := sorted(set(skill.files) - {MANIFEST, *skill.linked()}):
        detail = f"a chat model is not sent {some_of(unsent, 8)}; link to any that it needs"
        yield Need(detail, is_fault=False)


def examine_agents() -> Iterator[Diagnosis]:
    for name in AGENTS.names():
        installed = Installed(adapter_for(name).program)
        if installed.obstacles:
            yield Diagnosis("absent", f"agent {name}", "\n".join(installed.obstacles))
        else:
            yield Diagnosis("ok", f"agent {name}", installed.version or "found")


def examine_agent_arm(
    name: str, arm: AgentArm, suite: Suite, sandbox: Sandbox
) -> Iterator[Diagnosis]:
    """The proof needs no key, so it is given without one, and the lack is told apart."""
    subject = f"arm {name}"
    if obstacles := [each for each in arm.obstacles() if each != arm.lacking_access]:
        yield Diagnosis("PROBLEM", subject, "\n".join(obstacles))
    else:
        yield _proof(subject, arm, suite, sandbox)
        if arm.own_files:
            yield _proof_of_files(f"{subject}, files", arm, suite, sandbox)
    if arm.lacking_access:
        yield Diagnosis("absent", subject, f"for a run, {arm.lacking_access}")


def _proof(subject: str, arm: AgentArm, suite: Suite, sandbox: Sandbox) -> Diagnosis:
    others = _others_skills(arm, suite)
    try:
        faults = [*rehearse(arm, others, sandbox)]
        faults, loaded = (faults, []) if faults else rehearse_extensions(arm, sandbox)
    except NoStandIn as reason:
        return Diagnosis("unproved", subject, str(reason))
    except FairtrialError as error:
        faults = [str(error)]
    if faults:
        told = "\n".join(dict.fromkeys([*faults, *arm.warnings]))
        return Diagnosis("PROBLEM", subject, Masker(arm.secrets).shown(told))
    program = f"{arm.settings.agent} {arm.installed.version or ''}".rstrip()
    skills = [f"the skill '{known_as(skill)}' reaches the model" for skill in arm.skills]
    proved = "; ".join(skills or ["it is shown no arm's skill"])
    detail = f"{program} on a scripted model: {proved}; it can write a file"
    return Diagnosis("ok", subject, "\n".join([detail, *loaded, *arm.warnings]))


def _others_skills(arm: AgentArm, suite: Suite) -> list[Skill]:
    arms = (other for other in suite.arms.values() if isinstance(other, BaseArm))
    skills = {skill.folder: skill for other in arms for skill in other.skills}
    return [skill for skill in skills.values() if skill not in arm.skills]


def _proof_of_files(subject: str, arm: AgentArm, suite: Suite, sandbox: Sandbox) -> Diagnosis:
    """Beside the first task's own instructions, as far as they are known without a clone."""
    start = Workspace(suite.tasks[0].input.start.files if suite.tasks else {})
    context = context_in(start, sandbox)
    if suite.tasks and (repo := suite.tasks[0].input.start.repo) and Path(repo.url).is_absolute():
        context = {**context_in(Workspace(base=Path(repo.url)), sandbox), **context}
    proof = prove_files(arm, context, sandbox)
    if proof.faults:
        return Diagnosis("PROBLEM", subject, "\n".join(proof.faults))
    told = [f"{path} reaches the model" for path in proof.reached]
    if rest := [path for path, file in arm.own_files.items() if file and path not in proof.reached]:
        told.append(f"in the workspace, but not seen in the first request: {', '.join(rest)}")
    if gone := [path for path, file in arm.own_files.items() if not file]:
        told.append(f"removed: {', '.join(gone)}")
    return Diagnosis("ok", subject, "; ".join(told))


_PROMPT = "This is a test of the connection. Use no tool, and reply with one word: ready"
_LONGEST_WAIT = 300.0


def examine_live(suite: Suite, sandbox: Sandbox) -> Iterator[Diagnosis]:
    """Each answer with its cost, and then the sum. A replay has no one to ask."""
    everyone = {f"arm {name}": arm for name, arm in suite.arms.items()}
    roles = {"judge": suite.judge, "writer": suite.writer}
    everyone |= {role: arm for role, arm in roles.items() if arm}
    masker = Masker(secret for arm in everyone.values() for secret in arm.secrets)
    prices, costs = Prices(suite.prices), []
    for who, arm in everyone.items():
        subject = f"{who}, live"
        if arm.recorded is not None:
            continue
        if obstacles := arm.obstacles():
            yield Diagnosis("PROBLEM", subject, "\n".join(["not asked", *obstacles]))
            continue
        attempt = _ask(arm, sandbox, suite.tasks[0].input.vars if suite.tasks else {})
        attempt = replace(attempt, usage=prices.charge_arm(attempt.usage, arm.info))
        if attempt.failure is None or attempt.usage.cost is not None:
            costs.append(attempt.usage.cost)
        found = _diagnosis(subject, arm, attempt, masker)
        yield replace(found, detail=masker.shown(found.detail))
    if costs:
        total = _dollars(sum(cost or 0.0 for cost in costs))
        if unknown := costs.count(None):
            rest = f"{total}, and an unknown sum for {unknown} of {len(costs)} requests"
            total = "unknown" if unknown == len(costs) else rest
        yield Diagnosis("ok", "spent", total)


def _ask(arm: Arm, sandbox: Sandbox, row: Mapping[str, object]) -> Attempt:
    """`row` is for the arm's templates."""
    given = TaskInput(_PROMPT, vars=row)
    timeout = min(float(arm.timeout or _LONGEST_WAIT), _LONGEST_WAIT)
    try:
        return arm.dispatch(Request("doctor", given, Workspace(), 0, timeout), sandbox)
    except FairtrialError as error:
        return Attempt(_PROMPT, failure=Outcome.SETUP_FAILURE, detail=str(error))


def _diagnosis(subject: str, arm: Arm, attempt: Attempt, masker: Masker) -> Diagnosis:
    usage = attempt.usage
    cost = "cost unknown" if usage.cost is None else f"cost {_dollars(usage.cost)}"
    if attempt.failure:
        paid = f"; {cost}" if usage.cost else ""
        return Diagnosis("PROBLEM", subject, f"{attempt.failure}: {attempt.detail}{paid}")
    if not (said := " ".join(masker.masked(attempt.reply).split())):
        why = "ended at its token limit with no text" if attempt.cut_off else "was empty"
        return Diagnosis("PROBLEM", subject, f"the reply {why}; {cost}")
    shown = said if len(said) <= 40 else f"{said[:39]}…"
    lines = [f'{usage.model or "it"} said "{shown}" in {attempt.seconds:.1f} s; {cost}']
    if is_substitute(arm.info, usage.model):
        lines.append(f"that is another model than {arm.info.model}, which was asked for")
    return Diagnosis("ok", subject, "\n".join(lines))


def _dollars(cost: float) -> str:
    """A tiny request costs far less than the cent to which reports round."""
    return f"${cost:.6f}" if 0 < cost < 0.001 else f"${cost:.4f}"
