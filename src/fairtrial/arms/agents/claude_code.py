"""Claude Code: its command line, and its stream-json output."""

from collections.abc import Iterator, Sequence

from fairtrial.arms.agents.adapter import (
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
)
from fairtrial.arms.agents.claude_usage import usage_in
from fairtrial.core.job import WORKSPACE
from fairtrial.core.outcome import Outcome
from fairtrial.core.transcript import Event

_SKILLS = ".claude/skills"
# Root may not skip permissions, so the tools are allowed by name. The sandbox is the wall.
_ALLOWED = "Bash,Skill,Read,Edit,Write,NotebookEdit,Glob,Grep,WebFetch,WebSearch,Agent,Task"
# It reads the CLAUDE.md of every folder above, which an unconfined job can see.
_SETTINGS = f'{{"claudeMdExcludes": ["!{WORKSPACE}/**"]}}'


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
        ),
    )

    def keys(self, setup: Setup) -> Sequence[str]:
        return ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

    def launch(self, setup: Setup, prompt: str) -> Launch:
        args = ["-p", "--output-format", "stream-json", "--verbose", "--settings", _SETTINGS]
        if setup.model:
            args += ["--model", setup.model.removeprefix("anthropic/")]
        if not any(argument.startswith("--permission-mode") for argument in setup.args):
            args += ["--permission-mode", "acceptEdits", "--allowedTools", _ALLOWED]
        env = {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": str(setup.retries),
        }
        if setup.base_url:
            env["ANTHROPIC_BASE_URL"] = setup.base_url.removesuffix("/v1")
        return Launch([*args, *setup.args], stdin=_worded(setup, prompt), env=env)

    def read(self, setup: Setup, stdout: str, stderr: str) -> Reading:
        records = list(json_lines(stdout))
        events = [event for record in records for event in _events(record)]
        results = [record for record in records if record.get("type") == "result"]
        said = [event.text for event in events if event.kind == "message"]
        last = results[-1] if results else {}
        reply = None if last.get("is_error") else last.get("result")
        unseen = _unseen_skill(setup, records)
        forced = setup.skills if setup.force_skill and events and not unseen else ()
        return Reading(
            reply=reply or "".join(said[-1:]),
            events=events,
            skills_loaded=[*forced, *_loaded(setup, events)],
            usage=usage_in(records),
            failure=unseen or (_failure(results) if results else _still_retrying(records)),
            finished=bool(results),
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


def _unseen_skill(setup: Setup, records: Sequence[Record]) -> Failure | None:
    start = next((record for record in records if record.get("subtype") == "init"), {})
    if "skills" not in start:
        return None
    for name in setup.skills:
        if name not in (*start["skills"], *setup.model_only):
            detail = f"Claude Code did not find the skill '{name}'; look at SKILL.md and the args"
            return Failure(Outcome.SETUP_FAILURE, detail)
    return None


def _failure(results: Sequence[Record]) -> Failure | None:
    last = results[-1]
    said = str(last.get("result") or "; ".join(map(str, last.get("errors") or ())))
    reason = last.get("terminal_reason")
    if last.get("is_error"):
        if reason in ("prompt_too_long", "blocking_limit") or "output token maximum" in said:
            return Failure(Outcome.CONTEXT_LIMIT, said[:300])
        if reason in ("budget_exhausted", "max_turns"):
            return Failure(Outcome.TOOL_FAILURE, f"the agent stopped at its own limit: {said}")
        return api_failure(said, last.get("api_error_status"))
    for result in results:
        for denial in result.get("permission_denials") or ():
            # Nobody is there to answer, in any arm; asking is the agent's own choice.
            if denial.get("tool_name") not in ("AskUserQuestion", "ExitPlanMode"):
                return denied(str(denial.get("tool_name")))
    return None


def _still_retrying(records: Sequence[Record]) -> Failure | None:
    """Time that ran out while the provider was failing is not the agent's slowness."""
    if records and records[-1].get("subtype") == "api_retry":
        return api_failure(str(records[-1].get("error", "")), records[-1].get("error_status"))
    return None
