"""Gemini CLI: its command line, and its stream-json output."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from fairtrial.arms.agents.access import on_vertex
from fairtrial.arms.agents.adapter import (
    ChoiceSigns,
    Failure,
    Launch,
    Login,
    Program,
    Reading,
    Record,
    Setup,
    api_failure,
    calls_that_worked,
    denied,
    json_lines,
    skills_read,
    unix_time,
)
from fairtrial.arms.faults import filter_stop, filtered
from fairtrial.core.attempt import Usage
from fairtrial.core.files import File
from fairtrial.core.outcome import Outcome
from fairtrial.core.transcript import Event

_KINDS = ("input_tokens", "output_tokens", "cache_read_tokens")
_IN_RESULT = ("input_tokens", "cached", "output_tokens", "total_tokens")
_IN_LOG = ("input", "cached", "output", "total")

Spent = tuple[str, dict[str, int]]


def usage_in(records: Sequence[Record]) -> Usage:
    """The stream tells tokens only as it closes, so the log speaks for a run that was cut short."""
    totals = [r["stats"] for r in records if r.get("type") == "result" and r.get("stats")]
    models: dict[str, Counter[str]] = defaultdict(Counter)
    for model, tokens in _in_result(totals[-1]) if totals else _in_log(records):
        models[model].update(tokens)
    if not totals and not models:
        return Usage()
    used = {model: dict(tokens) for model, tokens in models.items() if tokens.total()}
    sums: dict[str, Any] = {kind: sum(tokens[kind] for tokens in used.values()) for kind in _KINDS}
    busiest = max(used, key=lambda model: models[model].total(), default=None)
    return Usage(busiest, **sums, cache_write_tokens=0, by_model=used if len(used) > 1 else None)


def _in_result(stats: Record) -> Iterator[Spent]:
    for model, stated in (stats.get("models") or {"": stats}).items():
        yield model, _tokens(stated, _IN_RESULT)


def _in_log(records: Sequence[Record]) -> Iterator[Spent]:
    """A message is logged again each time one of its tool calls moves on."""
    messages = {r.get("id"): r for r in records if r.get("type") == "gemini" and r.get("tokens")}
    for message in messages.values():
        yield message.get("model", ""), _tokens(message["tokens"], _IN_LOG)


def _tokens(stated: Record, names: Sequence[str]) -> dict[str, int]:
    prompt, cached, output, total = (int(stated.get(name) or 0) for name in names)
    return {
        "input_tokens": max(prompt - cached, 0),
        "output_tokens": max(output, total - prompt),  # thinking shows only in the total
        "cache_read_tokens": cached,
    }


_SKILLS = ".agents/skills"
_SESSIONS = ".gemini/tmp/workspace/chats"  # it names the folder after the one that it runs in
_UNIGNORE = ".gemini/unignore"
# Its stream shows neither a chunk of thinking nor why a reply ended, so a hook logs each chunk.
_LOG_CHUNK = (
    """ending=$(grep -o '"finishReason":"[A-Z_]*"' | tail -n 1); """
    f"""echo '{{"type":"chunk"'"${{ending:+,$ending}}"'}}' >> ~/{_SESSIONS}/chunks"""
)
_FROM_ROOT = "../" * 32  # it takes even an absolute ignore file to be in the workspace
_MOST_TRIES = 10
_APPROVAL_FLAGS = ("--approval-mode", "--yolo", "-y")
# A tool that needs approval is withheld, so a call of it looks like one of an invented tool.
_WITHHELD = ("write_file", "replace", "run_shell_command", "web_fetch", "activate_skill")
_STATUS = re.compile(r"""\b(?:code|status)\\?"?:? ([45]\d\d)\b|"code\\?":([45]\d\d)\b""")
# Google answers a bad key with a 400.
_BAD_KEY = re.compile(r"API key (not valid|expired)|API_KEY_INVALID")
_BLOCKED = "The model response was blocked due to"
_RETRY = re.compile(r"^Attempt \d+ failed.*", re.MULTILINE)


_CHOICE_SIGNS = ChoiceSigns(
    loads=[
        [r'"tool_name":"activate_skill".*"name":"NAME"', '"tool_result".*"status":"success"'],
        [r'"tool_name":"read_file".*skills/NAME/SKILL\.md"', '"tool_result".*"status":"success"'],
    ],
    result='"type":"tool_result"',
)


class Gemini:
    program = Program(
        "gemini",
        "npm install -g @google/gemini-cli",
        _SKILLS,
        Login(
            "run `gemini` and sign in with an organization's account; a personal one needs a key",
            files=[".gemini/oauth_creds.json"],
            moved_by={"GEMINI_CLI_HOME": "."},
        ),
        drops_undescribed_skills=True,
        usual_model="gemini-3.8-flash",  # its own default is a router, which names no one model
        choice_signs=_CHOICE_SIGNS,
        state=[".gemini"],
    )

    def keys(self, setup: Setup) -> Sequence[str]:
        return ("GEMINI_API_KEY",)

    def launch(self, setup: Setup, prompt: str) -> Launch:
        args = ["--output-format", "stream-json"]
        if setup.model:
            args += ["--model", re.sub(r"^(google|gemini)/", "", setup.model)]
        if not any(argument.partition("=")[0] in _APPROVAL_FLAGS for argument in setup.args):
            args += ["--approval-mode", "yolo"]
        env = {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # else it starts twice, to enlarge its heap
            "NO_BROWSER": "true",
        }
        if setup.login and on_vertex(setup.env):
            raise ValueError("a signed-in gemini does not use Vertex; remove one of the two")
        if setup.base_url:
            if setup.login:
                raise ValueError("a signed-in gemini ignores base_url; remove it or `login`")
            api = "VERTEX" if on_vertex(setup.env) else "GEMINI"
            env[f"GOOGLE_{api}_BASE_URL"] = re.sub(r"/v1(beta1?)?$", "", setup.base_url)
        placed = [*(f"{_SKILLS}/{name}/" for name in setup.skills), *setup.files]
        home = {
            ".gemini/settings.json": File.of(json.dumps(_settings(setup))),
            _UNIGNORE: File.of("".join(f"!/{path}\n" for path in placed)),
        }
        # A project's sub-agents wait for a person to accept them. The user's own do not.
        home |= {p: file for p, file in setup.files.items() if p.startswith(".gemini/agents/")}
        if setup.image:  # whose working folder would give _SESSIONS another name
            folder = Path("/", setup.image.folder.relative_to(setup.image.root))
            projects = {"projects": {str(folder): "workspace"}}
            home[".gemini/projects.json"] = File.of(json.dumps(projects))
        if setup.system:
            home[".gemini/GEMINI.md"] = File.of(setup.system)
        return Launch([*args, *setup.args], _worded(setup, prompt), env, home, _SESSIONS)

    def read(self, setup: Setup, stdout: str, stderr: str) -> Reading:
        records = list(json_lines(stdout))
        events = _events(records)
        result = next((r for r in reversed(records) if r.get("type") == "result"), None)
        said = [event.text for event in events if event.kind == "message"]
        endings = [r.get("finishReason") for r in records if r.get("type") == "chunk"]
        midway = endings[-1:] == [None]
        if result is None:
            failure = None if events else _still_retrying(stderr)
        elif endings and (fault := filter_stop(endings[-1])):
            failure = Failure.of(fault)
        else:
            failure = _error(result, records, stderr) or _refused_tool(setup, records)
        return Reading(
            reply="".join(said[-1:]),
            events=events,
            skills_loaded=list(dict.fromkeys(_loaded(setup, events))),
            usage=usage_in(records),
            failure=failure,
            finished=result is not None,
            answering=bool(endings),
            waiting_since=None if midway else _waiting_since(records, events),
        )


def _settings(setup: Setup) -> Record:
    unignore = f"{_FROM_ROOT}$HOME/{_UNIGNORE}"
    keyed = "vertex-ai" if on_vertex(setup.env) else "gemini-api-key"
    return {
        "security": {"auth": {"selectedType": "oauth-personal" if setup.login else keyed}},
        "hooks": {"AfterModel": [{"hooks": [{"type": "command", "command": _LOG_CHUNK}]}]},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": min(setup.retries + 1, _MOST_TRIES),
        },
        "advanced": {"ignoreLocalEnv": True},  # it looks for .env in every folder above
        # Placed skills are hidden from git, and read_file refuses whatever git ignores.
        "context": {"fileFiltering": {"customIgnoreFilePaths": [unignore]}},
    }


def _worded(setup: Setup, prompt: str) -> str:
    if setup.force_skill:  # headless, it has no /name command for a skill
        return "\n".join([*(f'Use activate_skill("{name}").' for name in setup.skills), "", prompt])
    return f" {prompt}" if prompt.startswith("/") else prompt  # or it runs a command of its own


def _table(record: Record, key: str) -> Record:
    value = record.get(key)
    return value if isinstance(value, dict) else {}


def _events(records: Sequence[Record]) -> list[Event]:
    """A message arrives in pieces, which are joined."""
    events: list[Event] = []
    pieces = filter(None, map(_event, records))
    for kind, run in groupby(pieces, lambda event: event.kind):
        parts = list(run)
        events += [Event(kind, "".join(p.text for p in parts))] if kind == "message" else parts
    return events


def _event(record: Record) -> Event | None:
    kind, call_id = record.get("type"), str(record.get("tool_id", ""))
    if kind == "message" and record.get("role") == "assistant" and record.get("content"):
        return Event("message", str(record["content"]))
    if kind == "tool_use":
        tool, arguments = str(record.get("tool_name", "")), _table(record, "parameters")
        return Event("tool_call", tool=tool, call_id=call_id, arguments=arguments)
    if kind == "tool_result":
        text = str(_table(record, "error").get("message") or record.get("output") or "")
        return Event("tool_result", text, call_id=call_id, failed=record.get("status") != "success")
    return None


def _loaded(setup: Setup, events: Sequence[Event]) -> Iterator[str]:
    """By activate_skill, or by reading SKILL.md like any other file."""
    for call in calls_that_worked(events):
        if call.tool == "activate_skill":
            yield str(call.arguments.get("name", ""))
        elif call.tool == "read_file":
            yield from skills_read(setup, _SKILLS, call.arguments.get("file_path"))


def _error(result: Record, records: Sequence[Record], stderr: str) -> Failure | None:
    if result.get("status") == "success":
        return None
    error = _table(result, "error")
    notices = [r["message"] for r in records if r.get("type") == "error" and "message" in r]
    said = str(error.get("message") or (notices[-1] if notices else ""))
    if re.search(r"Context window will overflow|truncated because it exceeded the token", said):
        return Failure(Outcome.CONTEXT_LIMIT, said[:300])
    if _BLOCKED in said:
        return Failure.of(filtered(said[:300]))
    match error.get("type"):
        case "FatalCancellationError":
            return None  # it was sent a signal, and the way it ended says why
        case "FatalTurnLimitedError" | "FatalToolExecutionError":
            return Failure(Outcome.TOOL_FAILURE, said[:300])
        case "FatalInputError" | "FatalConfigError" | "FatalSandboxError":
            return Failure(Outcome.SETUP_FAILURE, said[:300])
    if error.get("type") == "FatalAuthenticationError" or _BAD_KEY.search(said):
        return replace(api_failure(said), fatal=True)
    # The stream leaves out the status; the report on standard error has it.
    _, reported, report = stderr.rpartition("Error when talking to Gemini API")
    return api_failure(said, _status(said) or (_status(report) if reported else None))


def _status(text: str) -> int | None:
    found = _STATUS.search(text)
    return int(found[1] or found[2]) if found else None


def _refused_tool(setup: Setup, records: Sequence[Record]) -> Failure | None:
    calls: dict[str, Event] = {}
    planning = False  # an agent that chose plan mode has denied itself
    for record in records:
        event = _event(record)
        if event and event.kind == "tool_call":
            calls[event.call_id] = event
        elif event and (call := calls.get(event.call_id)):
            if not event.failed and call.tool in ("enter_plan_mode", "exit_plan_mode"):
                planning = call.tool == "enter_plan_mode"
            cause = _table(record, "error").get("type")
            if not planning and (failure := _refusal(setup, call, cause)):
                return failure
    return None


def _refusal(setup: Setup, call: Event, cause: object) -> Failure | None:
    if cause == "policy_violation" or (cause == "tool_not_registered" and call.tool in _WITHHELD):
        return denied(call.tool)
    if cause and call.tool == "activate_skill" and call.arguments.get("name") in setup.skills:
        detail = f"Gemini CLI did not find the skill '{call.arguments['name']}'; look at SKILL.md"
        return Failure(Outcome.SETUP_FAILURE, detail)
    return None


def _waiting_since(records: Sequence[Record], events: Sequence[Event]) -> float | None:
    """It asks the model again as soon as every tool call has its result."""
    kinds = [event.kind for event in events]
    if kinds[-1:] != ["tool_result"] or kinds.count("tool_call") > kinds.count("tool_result"):
        return None
    return unix_time([r for r in records if r.get("type") == "tool_result"][-1].get("timestamp"))


def _still_retrying(stderr: str) -> Failure | None:
    """Time that ran out before the provider ever answered is not the agent's slowness."""
    retries = _RETRY.findall(stderr)
    return api_failure(retries[-1], _status(retries[-1])) if retries else None
