"""Claude Code: its command line, and its stream-json output."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fairtrial.arms.agents.adapter import (
    ChoiceSigns,
    Failure,
    Launch,
    Login,
    ModelQuery,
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
from fairtrial.arms.faults import filter_stop
from fairtrial.core.attempt import Usage
from fairtrial.core.files import File
from fairtrial.core.job import ASIDE, WORKSPACE
from fairtrial.core.outcome import Outcome
from fairtrial.core.transcript import Event

_IN_RESULT = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cacheReadInputTokens",
    "cache_write_tokens": "cacheCreationInputTokens",
    "cache_write_1h_tokens": "cacheCreationEphemeral1hInputTokens",
}
_IN_MESSAGE = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_input_tokens",
    "cache_write_tokens": "cache_creation_input_tokens",
    "cache_write_1h_tokens": "ephemeral_1h_input_tokens",
}

Tokens = Mapping[str, int]


def usage_in(records: Sequence[dict[str, Any]]) -> Usage:
    """The closing event's totals, which cover sub-agents too; else what the messages show."""
    totals = [record["modelUsage"] for record in records if "modelUsage" in record]
    seen = _in_messages(records)
    if not totals and not seen:
        return Usage()
    models: Mapping[str, Tokens] = seen
    if totals:
        stated_by_model = _as_answered(totals[-1], list(seen), records)
        # Older releases count the one-hour cache writes only in each message.
        models = {
            model: {**seen.get(model, {}), **_counts(stated, _IN_RESULT)}
            for model, stated in stated_by_model.items()
        }
    sums: dict[str, Any] = {
        kind: sum(tokens.get(kind, 0) for tokens in models.values()) for kind in _IN_RESULT
    }
    main = next((model for model in [*seen, *models] if model in models), None)
    usage = Usage(main, **sums, by_model=models if len(models) > 1 else None)
    if totals and main in totals[-1] and (cost := _at_list_price(totals[-1])):
        # A cost with no price at all would outrank ours. This one stands only if we know none.
        return replace(usage, cost=cost, price={})
    return usage


def _at_list_price(totals: Mapping[str, Any]) -> float | None:
    """The program knows its newest models' prices first, and guesses at those of other makers."""
    if any(stated.get("costBasis") != "list" for stated in totals.values()):
        return None
    cost = sum(float(stated.get("costUSD", math.nan)) for stated in totals.values())
    return cost if 0 < cost < math.inf else None


def _as_answered(
    totals: Mapping[str, Any], answered: Sequence[str], records: Sequence[dict[str, Any]]
) -> Mapping[str, Any]:
    """The totals go by the name that was asked for, and the messages by the server's own."""
    asked = next((r.get("model") for r in records if r.get("subtype") == "init"), None)
    if not answered or answered[0] in totals:
        return totals
    return {answered[0] if model == asked else model: stated for model, stated in totals.items()}


def _in_messages(records: Sequence[dict[str, Any]]) -> Mapping[str, Tokens]:
    """A message is printed once for each of its blocks, and before all its output is counted."""
    messages: dict[object, Record] = {}
    outputs: dict[object, Record] = {}
    begun = None
    for record in records:
        event = record.get("event", {}) if record.get("type") == "stream_event" else {}
        if record.get("type") == "assistant":
            messages[record["message"].get("id")] = record["message"]
        elif event.get("type") == "message_start":
            messages[begun := event["message"].get("id")] = event["message"]
        elif count := event.get("usage", {}).get("output_tokens"):
            outputs[begun] = {"output_tokens": count}
    models: dict[str, Counter[str]] = defaultdict(Counter)
    for name, message in messages.items():
        if (usage := message.get("usage")) and message["model"] != "<synthetic>":
            usage = usage | outputs.get(name, {})
            stated = usage | (usage.get("cache_creation") or {})
            models[message["model"]].update(_counts(stated, _IN_MESSAGE))
    return models


def _counts(stated: Mapping[str, Any], names: Mapping[str, str]) -> Tokens:
    return {kind: int(stated[name] or 0) for kind, name in names.items() if name in stated}


_SKILLS = ".claude/skills"
# Root may not skip permissions, so the tools are allowed by name. The sandbox is the wall.
_ALLOWED = "Bash,Skill,Read,Edit,Write,NotebookEdit,Glob,Grep,WebFetch,WebSearch,Agent,Task"
# Nobody is there to answer these, in any arm; asking is the agent's own choice.
_QUESTIONS = ("AskUserQuestion", "ExitPlanMode")
_YES = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
_SAY_YES = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': _YES})}'"}
# No rule allows a write to a protected path, or a tool whose name is not known in advance. This
# hook answers as the person at the keyboard would.
_APPROVER = {
    "PermissionRequest": [{"matcher": f"^(?!{'|'.join(_QUESTIONS)})", "hooks": [_SAY_YES]}]
}
_SKIP_PERMISSIONS = "--dangerously-skip-permissions"
_STREAM = ("-p", "--output-format", "stream-json", "--verbose")
_QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def _model_at_start(stdout: str) -> str | None:
    """With no key it tells its model, and ends before any request."""
    model = _start(list(json_lines(stdout))).get("model")
    return (
        model.partition("[")[0] if model else None
    )  # a suffix such as [1m] is no part of the name


_CHOICE_SIGNS = ChoiceSigns(
    loads=[
        [r'"tool_use_result":\{"success":true,"commandName":"NAME"'],
        [r'"tool_use_result":.*"filePath":"[^"]*\.claude/skills/NAME/SKILL\.md"'],
    ],
    result=r'^\{"type":"user".*"type":"tool_result"',
)


class ClaudeCode:
    program = Program(
        "claude",
        "npm install -g @anthropic-ai/claude-code",
        _SKILLS,
        Login(
            "run `claude setup-token` and export CLAUDE_CODE_OAUTH_TOKEN",
            files=[".claude/.credentials.json"],
            variables=["CLAUDE_CODE_OAUTH_TOKEN"],
            moved_by={"CLAUDE_CONFIG_DIR": ".claude"},
            for_whom="a Claude subscription",
        ),
        fragment_prefix='{"type":"stream_event"',
        model_query=ModelQuery(_STREAM, _model_at_start, _QUIET, stdin="Hello."),
        usual_model="claude-opus-5-6",
        choice_signs=_CHOICE_SIGNS,
        state=[
            ".claude",
            ".claude.json",
            ".cache/claude-cli-nodejs",
            ".local/state/claude",
            "/tmp/cc-socks",
        ],
    )

    def keys(self, setup: Setup) -> Sequence[str]:
        return ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

    def launch(self, setup: Setup, prompt: str) -> Launch:
        own_mode = any(a.startswith(("--permission-mode", _SKIP_PERMISSIONS)) for a in setup.args)
        hooks = json.dumps({} if own_mode else _APPROVER)
        # It reads the CLAUDE.md of every folder above, which an unconfined job can see.
        settings = f'{{"claudeMdExcludes": ["!{WORKSPACE}/**"], "hooks": {hooks}}}'
        # Partial messages tell a slow reply from a silent server.
        args = [*_STREAM, "--include-partial-messages", "--settings", settings]
        if setup.model:
            args += ["--model", setup.model.removeprefix("anthropic/")]
        if setup.system:
            args += [f"--append-system-prompt={setup.system}"]
        if not own_mode:
            args += ["--permission-mode", "acceptEdits", "--allowedTools", _ALLOWED]
        env = {**_QUIET, "CLAUDE_CODE_MAX_RETRIES": str(setup.retries)}
        if setup.base_url:
            env["ANTHROPIC_BASE_URL"] = setup.base_url.removesuffix("/v1")
        home = {}
        if any(argument.startswith("--settings") for argument in setup.args):  # they replace ours
            home[".claude/settings.json"] = File.of(f'{{"hooks": {hooks}}}')
        skips = any(a.endswith(("bypassPermissions", _SKIP_PERMISSIONS[2:])) for a in setup.args)
        if setup.image:  # where all of /tmp counts as its work
            env["CLAUDE_CODE_TMPDIR"] = ASIDE
        if setup.image and skips:  # The image's user stays, and with this root may skip them.
            env["IS_SANDBOX"], skips = "1", False
        return Launch([*args, *setup.args], _worded(setup, prompt), env, home, ordinary_user=skips)

    def read(self, setup: Setup, stdout: str, stderr: str) -> Reading:
        records = list(json_lines(stdout))
        events = [event for record in records for event in _events(record)]
        results = [record for record in records if record.get("type") == "result"]
        said = [event.text for event in events if event.kind == "message"]
        last = results[-1] if results else {}
        reply = None if last.get("is_error") else last.get("result")
        start = _start(records)
        unseen = _unloaded(start) or _unseen_skill(setup, start)
        names = _skill_names(setup, start)
        forced = setup.skills if setup.force_skill and events and not unseen else ()
        return Reading(
            reply=reply or "".join(said[-1:]),
            events=events,
            skills_loaded=[*forced, *(names.get(s, s) for s in _loaded(setup, events))],
            usage=usage_in(records),
            failure=unseen or (_failure(results) if results else _still_retrying(records)),
            finished=bool(results),
            skills_found=[name for name in dict.fromkeys(names.values()) if ":" in name],
            answering=any(record.get("type") == "stream_event" for record in records),
            waiting_since=_waiting_since(records),
        )


def _worded(setup: Setup, prompt: str) -> str:
    """One forced skill can be a slash command; the others are attached as files."""
    forced = setup.skills if setup.force_skill else ()
    command = next((name for name in forced if name not in setup.model_only), None)
    if command:
        prompt = f"/{command} {prompt}"
    elif prompt.startswith("/"):
        prompt = f" {prompt}"  # or "/clear" would be obeyed
    return "\n\n".join([prompt, *(f"@{_SKILLS}/{s}/SKILL.md" for s in forced if s != command)])


def _events(record: Record) -> Iterator[Event]:
    role, message = record.get("type"), record.get("message")
    if role not in ("assistant", "user") or not isinstance(message, dict):
        return
    if message.get("model") == "<synthetic>":  # the program's words about an error
        return
    content = message.get("content")
    for block in content if isinstance(content, list) else ():
        kind = block.get("type")
        if kind == "text" and role == "assistant":
            yield Event("message", block["text"])
        elif kind == "thinking":
            yield Event("reasoning", block["thinking"])
        elif kind == "tool_use":
            arguments = block["input"] if isinstance(block.get("input"), dict) else {}
            yield Event("tool_call", tool=block["name"], call_id=block["id"], arguments=arguments)
        elif kind == "tool_result":
            text, failed = _text(block.get("content")), bool(block.get("is_error"))
            yield Event("tool_result", text, call_id=block["tool_use_id"], failed=failed)


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", f"[{part.get('type')}]") for part in content)
    return str(content or "")


def _loaded(setup: Setup, events: Sequence[Event]) -> Iterator[str]:
    """By the Skill tool, or by reading SKILL.md like any other file."""
    for call in calls_that_worked(events):
        if call.tool == "Skill":
            yield str(call.arguments.get("skill", "")).removeprefix("/")
        elif call.tool == "Read":
            yield from skills_read(setup, _SKILLS, call.arguments.get("file_path"))


def _start(records: Sequence[Record]) -> Record:
    return next((record for record in records if record.get("subtype") == "init"), {})


def _skill_names(setup: Setup, start: Record) -> dict[str, str]:
    """What to record for each name by which a plugin's skill may be called.

    That is plugin:skill, unless the plugin is a skill that the arm placed.
    """
    listed, names = start.get("skills", ()), {}
    for full in (name for name in listed if ":" in name):
        short = full.partition(":")[2]
        names[full] = short if short in setup.skills and short not in listed else full
        if short not in listed:
            names[short] = names[full]
    return names


def _unloaded(start: Record) -> Failure | None:
    """It goes on without a plugin or an MCP server of its arguments, as if it were the baseline."""
    for error in start.get("plugin_errors") or ():
        if str(error.get("plugin")).startswith("inline["):
            said = f"Claude Code could not load a --plugin-dir: {error.get('message')}"
            return Failure(Outcome.SETUP_FAILURE, f"{said}; give its path from the suite's folder")
    for server in start.get("mcp_servers") or ():
        if (server.get("source"), server.get("status")) == ("dynamic", "failed"):
            said = f"Claude Code could not start the MCP server '{server.get('name')}'"
            return Failure(Outcome.SETUP_FAILURE, f"{said}; look at the arm's args and mounts")
    return None


def _unseen_skill(setup: Setup, start: Record) -> Failure | None:
    if "skills" not in start:
        return None
    for name in setup.skills:
        if name not in (*start["skills"], *_skill_names(setup, start), *setup.model_only):
            detail = f"Claude Code did not find the skill '{name}'; look at SKILL.md and the args"
            return Failure(Outcome.SETUP_FAILURE, detail)
    return None


def _failure(results: Sequence[Record]) -> Failure | None:
    last = results[-1]
    said = str(last.get("result") or "; ".join(map(str, last.get("errors") or ())))
    reason = last.get("terminal_reason")
    if fault := filter_stop(last.get("stop_reason")):
        return Failure.of(fault)
    if last.get("is_error"):
        if reason in ("prompt_too_long", "blocking_limit") or "output token maximum" in said:
            return Failure(Outcome.CONTEXT_LIMIT, said[:300])
        if reason in ("budget_exhausted", "max_turns"):
            return Failure(Outcome.TOOL_FAILURE, f"the agent stopped at its own limit: {said}")
        return api_failure(said, last.get("api_error_status"))
    for result in results:
        for denial in result.get("permission_denials") or ():
            if denial.get("tool_name") not in _QUESTIONS:
                return denied(str(denial.get("tool_name")))
    return None


def _still_retrying(records: Sequence[Record]) -> Failure | None:
    """Time that ran out while the provider was failing is not the agent's slowness."""
    last = next((r for r in reversed(records) if r.get("subtype") != "status"), {})
    if last.get("subtype") == "api_retry":
        return api_failure(str(last.get("error", "")), last.get("error_status"))
    return None


def _waiting_since(records: Sequence[Record]) -> float | None:
    for record in reversed(records):
        if record.get("status") == "requesting":
            return unix_time(record.get("written_at"))
        if record.get("type") in ("stream_event", "assistant", "user"):
            break
    return None
