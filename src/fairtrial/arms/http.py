"""The http arm: one request to the user's own service for each attempt."""

from __future__ import annotations

import json
import math
import re
import threading
import weakref
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from fairtrial.arms.base import ArmSettings, BaseArm
from fairtrial.arms.completion import at
from fairtrial.arms.environment import Environment
from fairtrial.arms.faults import Fault, refusal_in, what_came
from fairtrial.arms.http_request import Filled, RequestTemplate
from fairtrial.arms.privacy import Privacy
from fairtrial.arms.provider import MAX_RESPONSE_BYTES
from fairtrial.arms.redirects import refused_redirect
from fairtrial.arms.retrying import Retrier
from fairtrial.arms.watch import watched
from fairtrial.core.attempt import Attempt, Request, Usage
from fairtrial.core.calling import call
from fairtrial.core.errors import InputError, Problem
from fairtrial.core.job import MIB
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Arm, Sandbox
from fairtrial.core.task import TaskInput
from fairtrial.suite.settings import Place, Settings, as_json
from fairtrial.suite.templates import values_of

if TYPE_CHECKING:
    import httpx

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_MOST_REDIRECTS = 10
_INDEX = re.compile(r"-?[0-9]{1,9}")
_PAGE = re.compile(r"\s*<(!doctype html|html)\b", re.IGNORECASE)
_ABSENT = object()


class ServiceSettings(Settings):
    url: str = Field(description="The address, with ${VAR}, and {{ name }} after the host.")
    method: str | None = Field(None, description="Default: POST with a body, else GET.")
    headers: dict[str, str] = Field({}, description="Values with ${VAR} and {{ name }}.")
    body: Annotated[Any, AfterValidator(as_json)] = Field(
        None, description="A JSON value whose strings are templates."
    )
    reply: str | None = Field(
        None, min_length=1, description="The answer's dotted path. Default: the whole response."
    )
    cost: str | None = Field(None, min_length=1, description="The dotted path of its dollars.")

    @field_validator("method")
    @classmethod
    def _is_a_method(cls, method: str | None) -> str | None:
        if method is not None and method.upper() not in _METHODS:
            raise ValueError(f"'{method}' is none of {', '.join(_METHODS)}")
        return method and method.upper()

    @model_validator(mode="after")
    def _makes_a_request(self) -> Self:
        if not self.template().names:
            raise ValueError(
                'every task would send the same request; add such as body: {text: "{{ prompt }}"}'
            )
        kinds = [text for name, text in self.headers.items() if name.lower() == "content-type"]
        if self.body is not None and any(re.search("(?i)form-|xml", kind) for kind in kinds):
            raise ValueError("the body is sent as JSON, which its Content-Type denies")
        return self

    def template(self) -> RequestTemplate:
        return RequestTemplate(self.url, self.headers, self.body)


class HttpSettings(ArmSettings):
    http: ServiceSettings = Field(description="The request to send for each task.")
    retries: int = Field(4, ge=0, le=100, description="Further tries after a passing fault.")

    @model_validator(mode="after")
    def _all_is_sent(self) -> Self:
        names = self.http.template().names
        for key, name in (("system", "system"), ("skill", "system"), ("template", "prompt")):
            if getattr(self, key) and name not in names:
                raise ValueError(f"its '{key}' is not sent; put {{{{ {name} }}}} in the body")
        return self

    def open(self, place: Place) -> Arm:
        return HttpArm(self, place)


@dataclass(frozen=True, slots=True)
class _Response:
    status: int
    headers: Mapping[str, str]
    text: str


class HttpArm(BaseArm):
    def __init__(self, settings: HttpSettings, place: Place) -> None:
        super().__init__("http", settings, place)
        self.info = replace(self.info, asked_again="always")
        self._service = service = settings.http
        self._template = service.template()
        self._method = service.method or ("GET" if service.body is None else "POST")
        self._skills = [skill.as_prompt() for skill in self.skills]
        self._retrier = Retrier(settings.retries, _advice)
        self._secrets = frozenset(self._template.secrets | Environment(settings.env).secrets)
        self._client: httpx.Client | None = None
        self._lock = threading.Lock()
        if settings.env or settings.mounts or not settings.network:
            self.warnings.append("'env', 'mounts' and 'network' have no effect on an http arm")
        self._identity = key_of(
            "http",
            [self._method, self._template.public, service.reply, service.cost, settings.model],
            watched(settings.watch, place.folder, Privacy(place.private), self.warnings),
        )

    @property
    def secrets(self) -> Collection[str]:
        return self._secrets

    @property
    def names(self) -> frozenset[str]:
        own = self._template.names
        through_prompts = self.prompts.names
        if "prompt" not in own:
            through_prompts -= {"prompt"}
        return frozenset(own - {"prompt"}) | through_prompts

    def identity(self, task_id: str, repeat: int) -> object:
        return self._identity

    def filled(self, given: TaskInput) -> object:
        try:
            return self._template.keyed(self._values(given))
        except ValueError as error:
            raise InputError(Problem(f"'http': {error}")) from None

    def obstacles(self) -> Sequence[str]:
        return self._template.obstacles

    def dispatch(self, request: Request, sandbox: Sandbox) -> Attempt:
        self.filled(request.input)  # a question to a judge has not been planned
        values = self._values(request.input)
        filled = self._template.fill(values)
        system = str(values["system"]) if self._has_system else ""
        blank = Attempt(str(values["prompt"]), system=system, usage=Usage(self.info.model))
        own = self.prompts.own_system(self.prompts.fill(request.input).system)
        blank = replace(blank, own_system=own)
        client = self._connected()  # before the clock starts

        def one_try() -> tuple[Attempt, Fault | None]:
            over = threading.Event()
            try:
                ended = call(
                    lambda _: self._send(client, filled, request.timeout, over),
                    None,
                    request.timeout,
                    lambda: sandbox.closed,
                )
            finally:
                over.set()
            attempt = replace(blank, seconds=ended.seconds)
            if isinstance(ended.value, _Response):
                return self._read(attempt, ended.value)
            if isinstance(ended.value, Fault):
                return attempt, ended.value
            return attempt, _unanswered(ended.error, request.timeout)

        return self._retrier.ask(
            lambda _: one_try(), "the service", request.patience, lambda: sandbox.closed
        )

    @property
    def _has_system(self) -> bool:
        return bool(self._skills) or "system" in self.prompts.templates

    def _values(self, given: TaskInput) -> dict[str, object]:
        system, prompt = self.prompts.fill(given)
        values = values_of(given) | {"prompt": prompt}
        if self._has_system or "system" not in values:
            values["system"] = "\n\n".join(filter(None, [system, *self._skills]))
        return values

    def _connected(self) -> httpx.Client:
        from http.cookiejar import CookieJar, DefaultCookiePolicy

        import httpx

        with self._lock:
            if self._client is None:
                transport_limits = httpx.Limits(max_connections=None)  # none waits for another
                # A session's cookie would let one task's answer depend on another's.
                no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=()))
                self._client = httpx.Client(limits=transport_limits, cookies=no_cookies)
                weakref.finalize(self, self._client.close)
            return self._client

    def _send(
        self, client: httpx.Client, filled: Filled, timeout: float, over: threading.Event
    ) -> _Response | Fault | None:
        import httpx

        headers = httpx.Headers([(k.encode(), v.encode()) for k, v in filled.headers.items()])
        if filled.body is not None:
            headers.setdefault("Content-Type", "application/json")
        # The caller's clock decides. This limit only frees the thread.
        request = client.build_request(
            self._method, filled.url, headers=headers, content=filled.body, timeout=timeout + 5
        )
        for _ in range(_MOST_REDIRECTS):
            with closing(client.send(request, stream=True)) as response:
                if response.next_request is None:
                    return _received(response, over)
                status, told = response.status_code, response.headers
                if fault := refused_redirect(request.method, request.url, status, told):
                    return fault
                request = response.next_request
        return Fault(f"the service redirected {_MOST_REDIRECTS} times in a row")

    def _read(self, attempt: Attempt, response: _Response) -> tuple[Attempt, Fault | None]:
        status, text, path = response.status, response.text, self._service.reply
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = _ABSENT
        cost = _found(body, self._service.cost) if self._service.cost else None
        if isinstance(cost, int | float) and not isinstance(cost, bool) and 0 <= cost < math.inf:
            attempt = replace(attempt, usage=replace(attempt.usage, cost=cost))
        if status >= 300 or (at(body, "error") and _steps(path or "")[:1] != ["error"]):
            fault = refusal_in(text, status, response.headers)
            if fault.status == 404 and self._template.path_varies:  # it speaks of one row
                return attempt, replace(fault, fatal=False)
            return attempt, replace(fault, fatal=fault.fatal or status == 405)
        if path is None:
            if _PAGE.match(text):
                return attempt, Fault(f"no answer came, but {what_came(text)}", passing=True)
            return replace(attempt, reply=body if isinstance(body, str) else text), None
        if body is _ABSENT:
            return attempt, Fault(f"no JSON came, but {what_came(text)}", passing=True)
        if (reply := _found(body, path)) is _ABSENT:
            return attempt, Fault(f"the response has no `{path}`; it is {what_came(text)}")
        said = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        return replace(attempt, reply=said), None


def _received(response: httpx.Response, over: threading.Event) -> _Response | Fault | None:
    data = bytearray()
    for chunk in response.iter_bytes():  # unzipped
        data += chunk
        if over.is_set():
            return None
        if len(data) > MAX_RESPONSE_BYTES:
            limit = f"the limit of {MAX_RESPONSE_BYTES // MIB} MB"
            return Fault(f"the service's response is larger than {limit}")
    text = data.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
    return _Response(response.status_code, response.headers, text)


def _unanswered(error: BaseException | None, timeout: float) -> Fault:
    import httpx

    if error is None or isinstance(error, httpx.TimeoutException):
        # A slow service cannot be told from a dead one. It may have acted, so it is not asked anew.
        return Fault(
            f"the service sent no reply within {timeout:g} s; if it is only slow, raise the timeout"
        )
    said = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".removesuffix(": ")
    if isinstance(error, httpx.ConnectError):
        return Fault(f"the service cannot be reached ({said})", passing=True)
    return Fault(f"no usable reply ({said})", passing=isinstance(error, httpx.RequestError))


def _advice(fault: Fault) -> str | None:
    if fault.fatal and fault.status in (401, 403):
        return "check the key in the arm's `headers`"
    return "check the arm's `url` and `method`" if fault.status in (404, 405) else None


def _steps(path: str) -> list[str]:
    """`choices[0].text` is `choices.0.text`."""
    dotted = re.sub(r"\[(-?[0-9]+)\]", r".\1", path).removeprefix("$.")
    return [step for step in dotted.split(".") if step]


def _found(value: object, path: str) -> object:
    if isinstance(value, dict) and path in value:
        return value[path]
    for step in _steps(path):
        if isinstance(value, dict):
            value = value.get(step, _ABSENT)
        elif isinstance(value, list) and _INDEX.fullmatch(step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else _ABSENT
        else:
            return _ABSENT
    return value
