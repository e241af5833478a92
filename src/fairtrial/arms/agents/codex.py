"""Codex: its command line and configuration, and the JSON Lines of `codex exec`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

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
    denied,
    json_lines,
)
from fairtrial.arms.agents.codex_log import SHOWN_ITEMS, Reroute, SessionLog, usage_of
from fairtrial.arms.agents.codex_login import lend
from fairtrial.arms.faults import filtered
from fairtrial.core.files import File
from fairtrial.core.job import WORKSPACE
from fairtrial.core.outcome import Outcome
from fairtrial.core.transcript import Event
from fairtrial.sandbox.lending import CERTIFICATES, host_certificates

_KEY = "OPENAI_API_KEY"
_HOST = "codex-code-mode-host"

# A file and not flags, so that the arm's `args` override any of it. Our sandbox is the wall, as for
# the other agents: Codex's own would also close HOME, .git and the network. A login shell would
# drop the user's toolchains from PATH.
_CONFIG = """\
sandbox_mode = "danger-full-access"
approval_policy = "never"
allow_login_shell = false
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
analytics.enabled = false
features.plugins = false
features.apps = false
features.omit_skill_descriptions = false
features.unbounded_connection_retries = false
"""
# Codex passes over the .codex folder of a project that it has not been told to trust.
_TRUST = ("-c", f'projects={{"{WORKSPACE}"={{trust_level="trusted"}}}}')

_STATUS = re.compile(r"\bstatus:? ([45]\d\d)\b")
_LASTING = re.compile(
    r"quota exceeded|hit your (usage limit|spend cap)|out of credits|with your ChatGPT plan"
    r"|(log|sign) in again",
    re.IGNORECASE,
)
_FILTERS = ("content_filter", "invalid_prompt", "cyber_policy", "bio_policy")
_REROUTED = re.compile(r"model rerouted: (\S+) -> (\S+)")
_TIER_OMITTED = re.compile(r"service tier .* will be omitted")
_NO_HOST = re.compile(r"Code Mode is unavailable.*fail closed.*|failed to spawn code-mode host.*")
_REFUSED_PATCH = re.compile(r"error=patch rejected|file change approval is not supported")
_READER = r"\b(cat|sed|head|tail|nl|awk|bat|less|more)\b[^;&|\n]*"
_MANIFEST = r"SKILL\.md(?![\w.~-])"
_NO_ARGUMENTS = ("id", "type", "status", "aggregated_output", "exit_code", "result", "error")


def _default_model(catalogue: str) -> str:
    """Codex takes the first of those that it lists."""
    listed = [model for model in json.loads(catalogue)["models"] if model["visibility"] == "list"]
    return str(min(listed, key=lambda model: model["priority"])["slug"])


_CHOICE_SIGNS = ChoiceSigns(
    loads=[
        [
            rf'^(?=.*"item[._]completed")(?=.*{_MANIFEST})'
            rf".*\\n[ \d:]*name: *\W{{0,2}}NAME\W{{0,2}}\\[rn]"
        ]
    ],
    result=r'"item[._]completed".*"type":"(?i:command_?execution|file_?change|mcp_?tool_?call)"',
    billed='"type":"token_count"',
    bills_in_log=True,
)


def _certificates() -> dict[str, str]:
    """Unlike the other agents it brings none, and an image may have none."""
    return {"CODEX_CA_CERTIFICATE": CERTIFICATES} if host_certificates() else {}


class Codex:
    program = Program(
        "codex",
        "npm install -g @openai/codex",
        ".agents/skills",
        Login(
            'run `codex login` with cli_auth_credentials_store = "file" in its config.toml',
            files=[".codex/auth.json"],
            moved_by={"CODEX_HOME": ".codex"},
            for_whom="a ChatGPT subscription",
            lend=lend,
        ),
        beside=[_HOST],
        model_query=ModelQuery(["debug", "models", "--bundled"], _default_model),
        usual_model="gpt-6.3-astra",
        choice_signs=_CHOICE_SIGNS,
        state=[".codex"],
    )

    def keys(self, setup: Setup) -> Sequence[str]:
        return (_KEY,)

    def launch(self, setup: Setup, prompt: str) -> Launch:
        model = ["--model", setup.model.removeprefix("openai/")] if setup.model else []
        forced = [f"${name}" for name in setup.skills if setup.force_skill]
        trust = _TRUST if any(path.startswith(".codex/") for path in setup.files) else ()
        return Launch(
            ["exec", "--json", "--skip-git-repo-check", *trust, *model, *setup.args],
            stdin=" ".join([*forced, prompt]),
            home={".codex/config.toml": File.of(_instructions(setup) + _CONFIG + _provider(setup))},
            env=_certificates() if setup.image else {},
            log=".codex/sessions",
        )

    def read(self, setup: Setup, stdout: str, stderr: str) -> Reading:
        records = list(json_lines(stdout))
        stream = [record for record in records if "payload" not in record]
        threads = (r.get("thread_id") for r in stream if r.get("type") == "thread.started")
        log = SessionLog([record for record in records if "payload" in record], next(threads, None))
        items = _with_logged(_items(stream), log)
        warnings = "\n".join(str(item.get("message")) for item in items if item["type"] == "error")
        events = [event for item in items for event in _events(item)]
        said = [event.text for event in events if event.kind == "message"]
        ends = [record for record in stream if record.get("type") == "turn.completed"]
        usage = log.usage(_reroute(_items(stream)))
        usage = usage or usage_of([end["usage"] for end in ends[-1:] if "usage" in end])
        tier = None if _TIER_OMITTED.search(warnings) else log.service_tier
        return Reading(
            reply="".join(said[-1:]),
            events=events,
            skills_loaded=[
                name
                for name in setup.skills
                if log.injected(name) or any(_loads_skill(item, name, log) for item in items)
            ],
            usage=replace(usage, service_tier=tier),
            failure=_missing_host(f"{warnings}\n{stderr}")
            or _api_failure(stream, log)
            or _setup_failure(setup, log, stderr),
            finished=bool(ends),
            waiting_since=log.waiting_since,
        )


def _instructions(setup: Setup) -> str:
    """JSON's strings are TOML's, but for DEL and the pairs that stand for an emoji."""
    text = json.dumps(setup.system, ensure_ascii=False).replace("\x7f", "\\u007f")
    return f"developer_instructions = {text}\n" if setup.system else ""


def _provider(setup: Setup) -> str:
    """The built-in provider takes no retry limit, so only a plain sign-in is left to it."""
    if setup.login and not setup.base_url:
        return ""
    settings = {
        "name": "fairtrial" if setup.base_url else "OpenAI",
        "base_url": setup.base_url or "https://api.openai.com/v1",
        "wire_api": "responses",
        "request_max_retries": 0,  # the two limits multiply
        "stream_max_retries": setup.retries,
        **({"requires_openai_auth": True} if setup.login else {"env_key": _KEY}),
    }
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
    return "\n".join(['model_provider = "fairtrial"', "[model_providers.fairtrial]", *lines, ""])


def _items(stream: Sequence[Record]) -> list[Record]:
    """Each item as it last stood, in the order in which they began."""
    items = (record["item"] for record in stream if isinstance(record.get("item"), dict))
    return list({item["id"]: item for item in items}.values())


def _reroute(items: Sequence[Record]) -> Reroute | None:
    for at, item in enumerate(items):
        if item["type"] == "error" and (told := _REROUTED.match(str(item.get("message")))):
            shown = sum(earlier["type"] in SHOWN_ITEMS.values() for earlier in items[:at])
            return Reroute(told[1], told[2], shown)
    return None


def _with_logged(items: Sequence[Record], log: SessionLog) -> list[Record]:
    """Adds what only the log shows. Sub-agents' commands go before the closing message."""
    places = [at for at, item in enumerate(items) if item["type"] in SHOWN_ITEMS.values()]
    added: dict[int, list[Record]] = {}
    for before, script in log.unshown_scripts():
        added.setdefault(places[before] if before < len(places) else len(items), []).append(script)
    closed = bool(items) and items[-1]["type"] == "agent_message"
    added.setdefault(len(items) - closed, []).extend(log.commands_of_sub_agents())
    merged = [each for at, item in enumerate(items) for each in (*added.get(at, ()), item)]
    return merged + added.get(len(items), [])


def _events(item: Record) -> Iterator[Event]:
    kind = item["type"]
    if kind in ("agent_message", "reasoning"):
        yield Event("message" if kind == "agent_message" else "reasoning", item["text"])
    elif kind != "error":  # such an item is a warning
        given = item.get("arguments")
        if not isinstance(given, dict):
            given = {key: value for key, value in item.items() if key not in _NO_ARGUMENTS}
        tool = str(item.get("tool") or kind)
        yield Event("tool_call", tool=tool, call_id=item["id"], arguments=given)
        if (status := item.get("status")) != "in_progress":
            failed = status in ("failed", "declined")
            yield Event("tool_result", _output(item), call_id=item["id"], failed=failed)


def _output(item: Record) -> str:
    if told := item.get("error") or item.get("result"):
        return json.dumps(told, ensure_ascii=False)
    return str(item.get("aggregated_output") or "")


def _loads_skill(item: Record, name: str, log: SessionLog) -> bool:
    return _reads_skill(item, name) and not log.kept_from_model(item["aggregated_output"])


def _reads_skill(item: Record, name: str) -> bool:
    """Codex has no tool for skills: the model prints SKILL.md in its shell."""
    command, output = item.get("command", ""), item.get("aggregated_output") or ""
    name = re.escape(name)
    if item.get("exit_code") == 0 and output:
        path = rf"\.agents/skills/{name}/{_MANIFEST}"
        if re.search(_READER + path, command) and "SKILL.md: No such file" not in output:
            return True
    front_matter = rf"""---\s*\n(.+\n){{0,40}}?[ \t\d:]*name:\s*["']?{name}["']?\s*\n"""
    return bool(re.search(_MANIFEST, command) and re.search(front_matter, output))


def _api_failure(stream: Sequence[Record], log: SessionLog) -> Failure | None:
    """A last `error` is a retry under way: time that ran out then is not the agent's slowness."""
    last = stream[-1] if stream else {}
    if failed := [record for record in stream if record.get("type") == "turn.failed"]:
        message = str(failed[-1]["error"]["message"])
    elif last.get("type") == "error":
        message = str(last["message"])
    else:
        return None
    if "reason: max_output_tokens" in message:
        return Failure(Outcome.CONTEXT_LIMIT, message)
    if _LASTING.search(message):
        return Failure(Outcome.PROVIDER_ERROR, message, fatal=True)
    if log.error_kind in _FILTERS:
        return Failure.of(filtered(message))
    status = _STATUS.search(message)
    return api_failure(message, int(status[1]) if status else None)


def _missing_host(said: str) -> Failure | None:
    """Codex goes on without it, though every tool call then fails."""
    if not (found := _NO_HOST.search(said)):
        return None
    detail = (
        f"this model's tools need the program {_HOST} beside codex; "
        f"install Codex whole ({Codex.program.install}). It said: {found[0][:300]}"
    )
    return Failure(Outcome.SETUP_FAILURE, detail, fatal=True)


def _setup_failure(setup: Setup, log: SessionLog, stderr: str) -> Failure | None:
    for name in filter(log.withheld, setup.skills):
        detail = f"Codex did not offer the skill '{name}'; look at the front matter of SKILL.md"
        return Failure(Outcome.SETUP_FAILURE, detail)
    if _REFUSED_PATCH.search(stderr):
        return denied("apply_patch")
    return denied("exec_command") if log.blocked_a_command else None
