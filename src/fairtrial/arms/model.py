"""The model arm: one chat request for each attempt, or for each of its turns."""

import ipaddress
import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from fairtrial.arms.api_keys import KeyVariable
from fairtrial.arms.base import ArmSettings, BaseArm, server_of, well_formed
from fairtrial.arms.chat import Chat, ChatRequest
from fairtrial.arms.conversation import converse, failed_if_silent, history_of
from fairtrial.arms.environment import Environment, without_password
from fairtrial.arms.headers import Headers, WrittenHeaders
from fairtrial.arms.privacy import Privacy
from fairtrial.arms.provider import Provider, split_model
from fairtrial.arms.request_extras import (
    OWN_SETTINGS,
    Params,
    takes_headers,
)
from fairtrial.arms.watch import watched
from fairtrial.core.attempt import Attempt, Request
from fairtrial.core.files import File
from fairtrial.core.keys import key_of
from fairtrial.core.pacing import Endpoint
from fairtrial.core.protocols import Arm, Sandbox
from fairtrial.core.task import TaskInput
from fairtrial.core.text import fenced, some_of
from fairtrial.suite.prices import self_hosted
from fairtrial.suite.settings import Place

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class ModelSettings(ArmSettings):
    model: str = Field(description="provider/name, such as openai/gpt-4o-mini.")
    base_url: str | None = Field(None, description="The server, if not the provider's own.")
    api_key_env: KeyVariable | None = Field(None, description="The variable that holds the key.")
    temperature: float | None = Field(None, ge=0)
    max_tokens: int | None = Field(None, gt=0)
    reasoning_effort: Effort | None = Field(None, description="How long a model may think.")
    seed: int | None = Field(None, description="For the first repeat; each later one adds 1.")
    retries: int = Field(4, ge=0, le=100, description="Further tries after a passing fault.")
    params: Params = Field({}, description="More of the request, such as top_p or response_format.")
    headers: WrittenHeaders = Field({}, description="More HTTP headers; values may hold ${VAR}.")

    @model_validator(mode="before")
    @classmethod
    def _own_settings_lifted(cls, written: object) -> object:
        if not (isinstance(written, dict) and isinstance(params := written.get("params"), dict)):
            return written
        own = {name: params[name] for name in OWN_SETTINGS if name in params}
        for name in own.keys() & written.keys():
            raise ValueError(f"'{name}' is both a key of the arm and under 'params'; keep one")
        return {**written, **own}

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        return "/".join(split_model(model))

    @field_validator("base_url")
    @classmethod
    def _is_a_url(cls, url: str | None) -> str | None:
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError("base_url must look like http://127.0.0.1:8080/v1")
        return url

    @field_validator("seed")
    @classmethod
    def _can_be_seeded(cls, seed: int | None, info: ValidationInfo) -> int | None:
        if seed is not None and "anthropic" in info.data.get("model", "").partition("/")[0]:
            raise ValueError("Anthropic's API takes no seed")
        return seed

    def open(self, place: Place) -> Arm:
        return ModelArm(self, place)


class ModelArm(BaseArm):
    def __init__(self, settings: ModelSettings, place: Place) -> None:
        super().__init__("model", settings, place)
        self._params = {n: v for n, v in settings.params.items() if n not in OWN_SETTINGS}
        limits = self._params.keys() & {"max_completion_tokens", "max_output_tokens"}
        self.info = replace(self.info, default_limit=not (settings.max_tokens or limits))
        self._headers = Headers(settings.headers)
        self._settings = settings
        self._system = well_formed("\n\n".join(skill.as_prompt() for skill in self.skills))
        self._environment = Environment(settings.env)
        provider_name, self._name = split_model(settings.model)
        self._provider = Provider(
            provider_name, settings.base_url, settings.api_key_env, self._environment.values
        )
        # The address may come from a variable, such as OPENAI_BASE_URL.
        self.info = replace(self.info, server=server_of(self._provider.base_url))
        server, own = self.info.server, self_hosted(settings.model)
        self.endpoint = Endpoint(
            server or provider_name, may_queue=own or bool(server), is_local=own or _is_near(server)
        )
        self.max_tokens = settings.max_tokens
        self._chat = Chat(self._provider, settings.retries, self.endpoint)
        self.warnings += self._environment.warnings
        if settings.mounts or not settings.network:
            self.warnings.append("'mounts' and 'network' have no effect on a chat model")
        self._identity = key_of(
            "model",
            settings.model,
            without_password(self._provider.base_url or ""),
            [settings.temperature, settings.max_tokens, settings.seed],
            self._system,
            watched(settings.watch, place.folder, Privacy(place.private), self.warnings),
            *([{"reasoning_effort": effort}] if (effort := settings.reasoning_effort) else ()),
            # As text, since a model fills a schema's fields in their order.
            *([{"params": json.dumps(self._params)}] if self._params else ()),
            *([{"headers": self._headers.public}] if settings.headers else ()),
        )

    @property
    def secrets(self) -> Collection[str]:
        return self._provider.secrets | self._environment.secrets | self._headers.secrets

    def identity(self, task_id: str, repeat: int) -> object:
        return self._identity

    def obstacles(self) -> Sequence[str]:
        provider = self._provider
        found = [*self._environment.obstacles, *self._headers.obstacles, *provider.obstacles()]
        if self._headers.values and not found and not takes_headers(provider.client()):
            return [f"{provider.name} takes no headers; for a gateway, use openai/NAME"]
        return found

    def unfit_for(self, task_id: str, given: TaskInput) -> str | None:
        return None

    def with_skills(self, system: str) -> str:
        return "\n\n".join(filter(None, [well_formed(system), self._system]))

    def system_for(self, given: TaskInput) -> str:
        return self.with_skills(self.prompts.fill(given).system)

    def dispatch(self, request: Request, sandbox: Sandbox) -> Attempt:
        settings = self._settings
        system, prompt = self.prompts.fill(request.input)
        request = replace(request, input=replace(request.input, prompt=prompt))
        question = ChatRequest(
            model=self._name,
            system=self.with_skills(system),
            prompt=well_formed(with_starting_files(request, sandbox)),
            timeout=request.timeout,
            temperature=settings.temperature,
            max_tokens=settings.max_tokens,
            # One seed for all repeats would make them one attempt, counted several times.
            seed=None if settings.seed is None else settings.seed + request.repeat,
            reasoning_effort=settings.reasoning_effort,
            params=self._params,
            headers=self._headers.values,
            patience=request.patience,
            images=request.images,
            shared=request.shared,
        )
        attempt = self._chat.ask(question, cancelled=lambda: sandbox.closed)
        own = self.prompts.own_system(system)
        attempt = replace(attempt, prompt=question.prompt, system=question.system, own_system=own)
        if not (later := request.input.turns):
            return attempt

        def reply(message: str, earlier: Sequence[Attempt]) -> Attempt:
            asked = replace(question, prompt=well_formed(message), history=history_of(earlier))
            turn = self._chat.ask(asked, cancelled=lambda: sandbox.closed)
            return turn if len(earlier) == len(later) else failed_if_silent(turn)

        return converse(failed_if_silent(attempt), later, reply)


def _is_near(server: str | None) -> bool:
    """Whether its name puts it on this machine or its network."""
    host = urlsplit(server or "").hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith((".local", ".lan", ".internal")))


_MAX_FILES = 200
_MAX_FILE_BYTES = 32_000
_MAX_TOTAL_BYTES = 96_000
_MAX_NAMED = 30
_GENERATED = frozenset({".git", ".venv", "__pycache__", "node_modules", "_build", ".pytest_cache"})


def with_starting_files(request: Request, sandbox: Sandbox) -> str:
    """The prompt, then each text file that it does not already hold."""
    prompt = request.input.prompt
    paths = [p for p in sandbox.paths(request.workspace) if _GENERATED.isdisjoint(p.split("/"))]
    # If room runs out, it goes to the files that the prompt names and those that the task gives.
    paths.sort(key=lambda path: (path not in prompt, path not in request.input.start.files))
    blocks, left_out, room = [], [], _MAX_TOTAL_BYTES
    for path in paths[:_MAX_FILES]:
        file = sandbox.read(request.workspace, path)
        if file is None or not _is_text(file) or file.text.strip() in prompt:
            continue
        if len(file.data) > min(room, _MAX_FILE_BYTES):
            left_out.append(path)
        else:
            room -= len(file.data)
            blocks.append(f"{path}:\n" + fenced(file.text.removesuffix("\n")))
    if left_out := left_out + paths[_MAX_FILES:]:
        blocks.append(f"Not shown, for lack of room: {some_of(left_out, _MAX_NAMED)}")
    if not blocks:
        return prompt
    return "\n\n".join([prompt, "The workspace holds these files.", *blocks])


def _is_text(file: File) -> bool:
    try:
        return file.kind != "link" and "\0" not in file.data.decode()
    except UnicodeDecodeError:
        return False
