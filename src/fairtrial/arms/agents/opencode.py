"""opencode: its command line and settings, and its stream with the lines that our plugin adds."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files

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
    skills_read,
)
from fairtrial.arms.faults import fault_in, filter_stop, filtered
from fairtrial.core.attempt import Usage
from fairtrial.core.files import File, Files
from fairtrial.core.job import ASIDE
from fairtrial.core.outcome import Outcome
from fairtrial.core.transcript import Event

SKILLS = ".agents/skills"
_DENIALS = ("The user rejected permission", "The user has specified a rule which prevents")
_OUT_OF_ROOM = ("ContextOverflowError", "MessageOutputLengthError")
_WRONG_AGENT = re.compile(r'agent "[^"\n]*" (not found|is a subagent, not a primary agent)')


def read_stream(setup: Setup, stdout: str, stderr: str) -> Reading:
    records = list(json_lines(stdout))
    events = [event for record in records for event in _events(record)]
    tools = [record["part"] for record in _of_type(records, "tool_use")]
    turns = _of_type(records, "step_start", "step_finish", "error")
    last = turns[-1] if turns else {}
    reason = last["part"].get("reason") if last.get("type") == "step_finish" else None
    finished = reason not in (None, "tool-calls")
    forced = setup.skills if setup.force_skill and events else ()
    return Reading(
        reply=_reply(records),
        events=events,
        skills_loaded=[*forced, *_loaded(setup, tools)],
        usage=_usage(setup, records),
        failure=(
            _wrong_agent(stderr)
            or _unseen_skill(setup, records)
            or _given_up(records)
            or _error(last)
            or _tool_fault(setup, tools)
            or _cut_short(reason)
        ),
        finished=finished,
        recovered=finished and bool(_of_type(records, "error")),
        answering=bool(_of_type(records, "step_start")),
        waiting_since=last.get("timestamp", 0) / 1000 if reason == "tool-calls" else None,
    )


def _of_type(records: Sequence[Record], *types: str) -> list[Record]:
    return [record for record in records if record.get("type") in types]


def _events(record: Record) -> Iterator[Event]:
    kind = record.get("type")
    if kind in ("text", "reasoning") and not record["part"].get("synthetic"):
        yield Event("message" if kind == "text" else "reasoning", record["part"]["text"])
    elif kind == "tool_use":
        part = record["part"]
        state, tool, call = part["state"], part["tool"], part["callID"]
        failed = state["status"] == "error" or bool((state.get("metadata") or {}).get("exit"))
        yield Event("tool_call", tool=tool, call_id=call, arguments=_arguments(part))
        said = state.get("output") or state.get("error") or ""
        yield Event("tool_result", said, tool=tool, call_id=call, failed=failed)


def _arguments(part: Record) -> Record:
    given = part["state"].get("input")
    return given if isinstance(given, dict) else {}


def _reply(records: Sequence[Record]) -> str:
    """The last message that has text, which may come in several parts."""
    parts = [record["part"] for record in _of_type(records, "text")]
    parts = [part for part in parts if part["text"].strip() and not part.get("synthetic")]
    return "\n".join(p["text"] for p in parts if p.get("messageID") == parts[-1].get("messageID"))


def _loaded(setup: Setup, tools: Sequence[Record]) -> Iterator[str]:
    """By the skill tool, or by reading SKILL.md like any other file."""
    for part in (part for part in tools if part["state"]["status"] == "completed"):
        if part["tool"] == "skill":
            yield str(_arguments(part).get("name"))
        elif part["tool"] == "read":
            yield from skills_read(setup, SKILLS, _arguments(part).get("filePath"))


def _usage(setup: Setup, records: Sequence[Record]) -> Usage:
    """No count of opencode's includes another, so reasoning is added to the output."""
    by_model: dict[str, Counter[str]] = defaultdict(Counter)
    for record in _of_type(records, "step_finish", "subagent_step"):
        if tokens := record["part"].get("tokens"):
            by_model[record.get("model") or setup.model or ""].update(
                input_tokens=tokens["input"],
                output_tokens=tokens["output"] + tokens.get("reasoning", 0),
                cache_read_tokens=tokens["cache"]["read"],
                cache_write_tokens=tokens["cache"]["write"],
            )
    total = sum(by_model.values(), Counter[str]())
    if not total:  # it writes zeros for a server that tells no usage, and unknown is not free
        return Usage()
    shares = {model: dict(share) for model, share in by_model.items()}
    return Usage(
        input_tokens=total["input_tokens"],
        output_tokens=total["output_tokens"],
        cache_read_tokens=total["cache_read_tokens"],
        cache_write_tokens=total["cache_write_tokens"],
        by_model=shares if len(shares) > 1 else None,
    )


def _wrong_agent(stderr: str) -> Failure | None:
    """It only warns, and would put its default agent on trial under another's name."""
    if warning := _WRONG_AGENT.search(stderr):
        return Failure(Outcome.SETUP_FAILURE, f"opencode says: {warning[0]}")
    return None


def _unseen_skill(setup: Setup, records: Sequence[Record]) -> Failure | None:
    for listing in () if setup.force_skill else _of_type(records, "skills"):
        for name in setup.skills:
            if name not in listing["names"]:
                advice = "its front matter needs a name and a description"
                detail = f"opencode did not show the skill '{name}' to the model; {advice}"
                return Failure(Outcome.SETUP_FAILURE, detail)
    return None


def _given_up(records: Sequence[Record]) -> Failure | None:
    """Time that ran out while the provider was failing is not the agent's slowness either."""
    tries = _of_type(records, "gave_up") or _of_type(records, "retry", "retry_succeeded")
    if not tries or tries[-1]["type"] == "retry_succeeded":
        return None
    if tries[-1].get("overflow"):
        return Failure(Outcome.CONTEXT_LIMIT, tries[-1]["message"][:300])
    if fault := fault_in(" ".join(tries[-1].get("body", "").split()) or tries[-1]["message"]):
        return Failure.of(fault)
    # Only an error that it took for a passing one is tried again, whatever its words.
    return Failure(Outcome.PROVIDER_ERROR, f"after retries: {tries[-1]['message'][:300]}")


def _error(last: Record) -> Failure | None:
    if last.get("type") != "error":
        return None
    name, data = last["error"].get("name"), last["error"].get("data") or {}
    message = str(data.get("message") or name)
    if name in _OUT_OF_ROOM:
        return Failure(Outcome.CONTEXT_LIMIT, message[:300])
    if name == "ContentFilterError":
        return Failure.of(filtered(message[:300]))
    if fault := fault_in(f"{message}\n{data.get('responseBody', '')}"):
        return Failure.of(fault)
    if name == "ProviderAuthError":
        return Failure(Outcome.PROVIDER_ERROR, message[:300], fatal=True)
    return api_failure(message, data.get("statusCode"))


def _tool_fault(setup: Setup, tools: Sequence[Record]) -> Failure | None:
    for part in (part for part in tools if part["state"]["status"] == "error"):
        said = str(part["state"].get("error"))
        if said.startswith(_DENIALS):
            return denied(part["tool"])
        name = _arguments(part).get("name")
        if (
            part["tool"] == "skill"
            and name in setup.skills
            and name not in {*_loaded(setup, tools)}
        ):
            detail = f"opencode could not load the skill '{name}': {said[:300]}"
            return Failure(Outcome.SETUP_FAILURE, detail)
    return None


def _cut_short(reason: str | None) -> Failure | None:
    if reason == "length":
        return Failure(Outcome.CONTEXT_LIMIT, "the model ran out of output tokens")
    if fault := filter_stop(reason):
        return Failure.of(fault)
    if reason == "error":
        return Failure(Outcome.PROVIDER_ERROR, f"the model's server ended its reply: {reason}")
    return None


_CONFIG = ".config/opencode"
_FAMILIES = {r"claude": "anthropic", r"gemini": "google", r"gpt|o\d": "openai"}
_KEYED = (
    *("anthropic", "openai", "google", "openrouter", "deepseek", "groq", "mistral", "xai"),
    "cerebras",
)
_API_VERSIONS = {"anthropic": "/v1", "google": "/v1beta"}
"""Providers whose own API is spoken to a `base_url`. Any other is spoken to as OpenAI chat."""
# Under the id "openai" it calls the Responses API, whatever package the settings name.
_OPENAI_CHAT = "openai-chat"
_OFFLINE = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}


def _newest_sonnet(listing: str) -> str:
    """It has no default of its own for a provider's key, but lists the models that it knows."""
    found = re.finditer(r"^anthropic/claude-sonnet-(\d+)(?:-(\d\d?))?$", listing, re.MULTILINE)
    return max(found, key=lambda name: (int(name[1]), int(name[2] or 0)))[0]


_CHOICE_SIGNS = ChoiceSigns(
    loads=[
        [r'^(?=.*"tool":"skill")(?=.*"status":"completed").*"input":\{"name":"NAME"'],
        [r'^(?=.*"tool":"read")(?=.*"status":"completed").*"filePath":"[^"]*/NAME/SKILL\.md"'],
    ],
    result='"type":"tool_use"',
    billed='"type":"step_finish"',
)


_STATE_FOLDERS = (".cache", ".config", ".local/share", ".local/state", "/tmp")


class Opencode:
    program = Program(
        "opencode",
        "npm install -g opencode-ai",
        SKILLS,
        Login(
            "run `opencode auth login`, which takes a ChatGPT subscription but no Claude one",
            files=[".local/share/opencode/auth.json"],
            moved_by={"XDG_DATA_HOME": ".local/share"},
        ),
        helpers={"rg": "apt-get install ripgrep"},
        model_query=ModelQuery(
            ["models", "--pure", "anthropic"],
            _newest_sonnet,
            {**_OFFLINE, "ANTHROPIC_API_KEY": "none"},
        ),
        usual_model="anthropic/claude-sonnet-5-5",
        choice_signs=_CHOICE_SIGNS,
        state=[f"{folder}/opencode" for folder in _STATE_FOLDERS],
        helpers_folder=".cache/opencode/bin",
    )

    def keys(self, setup: Setup) -> Sequence[str]:
        provider, _ = _split_model(setup)
        if provider not in _KEYED and not setup.base_url:
            return ()
        name = "gemini" if provider == "google" else re.sub(r"\W", "_", provider)
        return (f"{name.upper()}_API_KEY",)

    def launch(self, setup: Setup, prompt: str) -> Launch:
        provider, name = _split_model(setup)
        # Given no title, it pays for a request to make one, and reports no tokens for that.
        args = ["run", "--format", "json", "--thinking", "--title", "fairtrial"]
        quiet = ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD"]
        if not setup.login:  # its own plugins serve the sign-ins
            quiet.append("DEFAULT_PLUGINS")
        entry = self._provider(setup, provider, name)
        if provider == "openai" and "npm" in entry:
            provider = _OPENAI_CHAT
        route = {"provider": {provider: entry}}
        env = {
            **{f"OPENCODE_DISABLE_{feature}": "1" for feature in quiet},
            # The variable outranks a task's opencode.json; the file outlasts an arm's own variable.
            "OPENCODE_CONFIG_CONTENT": json.dumps(route),
            "FAIRTRIAL_RETRIES": str(setup.retries),
        }
        if setup.image:  # where all of /tmp counts as its work
            env["BUN_TMPDIR"] = ASIDE
        home = dict(_home({**_settings(setup), **route}))
        if setup.system:
            home[f"{_CONFIG}/AGENTS.md"] = File.of(setup.system)
        return Launch([*args, "--model", f"{provider}/{name}", *setup.args], prompt, env, home)

    def read(self, setup: Setup, stdout: str, stderr: str) -> Reading:
        return read_stream(setup, stdout, stderr)

    def _provider(self, setup: Setup, provider: str, name: str) -> dict[str, object]:
        keys = () if setup.login else self.keys(setup)
        options = {"apiKey": f"{{env:{keys[0]}}}"} if keys else {}
        # Naming the model admits one that is newer than the program's own list.
        entry: dict[str, object] = {"models": {name: {}}, "options": options}
        if setup.base_url:
            version = _API_VERSIONS.get(provider, "")
            options["baseURL"] = setup.base_url.removesuffix(version) + version
            if not version and not (setup.login and provider == "openai"):
                entry["npm"] = "@ai-sdk/openai-compatible"
        return entry


def _split_model(setup: Setup) -> tuple[str, str]:
    model = (setup.model or "").strip()
    provider, _, name = model.partition("/")
    if provider and name:
        return provider, name
    if model and "/" not in model:
        for start, provider in _FAMILIES.items():
            if re.match(start, model):
                return provider, model
        if setup.base_url:
            return "openai", model
    raise ValueError("opencode needs a model as provider/name, such as anthropic/claude-sonnet-5-5")


def _settings(setup: Setup) -> dict[str, object]:
    # Its --command would force a skill too, but runs any !`line` of the prompt in a shell.
    forced = setup.skills if setup.force_skill else ()
    return {
        "share": "disabled",
        "snapshot": False,
        # Only what it would ask about: a blanket "allow" would let its read-only agents write.
        "permission": dict.fromkeys(("read", "external_directory", "doom_loop"), "allow"),
        "instructions": [f"{SKILLS}/{name}/SKILL.md" for name in forced],
    }


def _home(settings: dict[str, object]) -> Files:
    # Without these two signs of an installation, each fresh HOME would fetch this from npm.
    installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    plugin = files(__package__).joinpath("opencode_plugin.js").read_bytes()
    return {
        f"{_CONFIG}/package-lock.json": File.of(json.dumps(installed)),
        f"{_CONFIG}/node_modules/.keep": File(b""),
        f"{_CONFIG}/opencode.json": File.of(json.dumps(settings)),
        f"{_CONFIG}/plugin/fairtrial.js": File(plugin),
    }
