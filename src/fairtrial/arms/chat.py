"""One chat request, tried again through passing faults. It always ends in an Attempt."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from fairtrial.arms.completion import at, completion_in, unread_prompt, usage_in
from fairtrial.arms.faults import Fault, fault_of, filter_stop, refusal_in, refuses, unusable
from fairtrial.arms.prompt_cache import marked, objects_to_markers, prefixes, takes_markers
from fairtrial.arms.provider import MAX_RESPONSE_BYTES, Heard, Provider, listen
from fairtrial.arms.request_extras import with_extras
from fairtrial.arms.retrying import Retrier
from fairtrial.core.attempt import Attempt, Patience
from fairtrial.core.errors import Cancelled
from fairtrial.core.images import IMAGES_REFUSED, data_url
from fairtrial.core.job import MIB
from fairtrial.core.outcome import Outcome
from fairtrial.core.pacing import Endpoint, Flight
from fairtrial.core.threads import Stopwatch

if TYPE_CHECKING:
    from any_llm.types.completion import ChatCompletion

    from fairtrial.arms.provider import Client

_POLL_SECONDS = 0.1
# Anthropic's API demands a limit, which thinking counts towards. The second is for a model that
# refuses the first.
_ROOMY_LIMIT, _SMALL_LIMIT = 32_000, 8192
_NAMES_A_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens|output tokens")
_NAMES_IMAGES = re.compile(
    r"image|vision|multi-?modal|content.{0,20} (must|should) be a string", re.I
)


@dataclass(frozen=True, slots=True)
class ChatRequest:
    model: str
    prompt: str
    timeout: float
    """For each try: time lost to a provider's faults is not held against the model."""
    system: str = ""
    temperature: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    reasoning_effort: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    patience: Patience = field(default_factory=Patience)
    images: Sequence[bytes] = ()
    history: Sequence[tuple[str, str]] = ()
    """The conversation's earlier messages, each with its reply."""
    shared: str | None = None
    """As in a Request."""


class Chat:
    """Safe to use from several threads."""

    def __init__(self, provider: Provider, retries: int, endpoint: Endpoint | None = None) -> None:
        self._endpoint = endpoint or Endpoint(provider.name)
        self._markers_refused = False
        self._provider = provider
        self._retrier = Retrier(retries, self._advice)
        # any-llm sends `max_completion_tokens`, which older servers ignore. They get `max_tokens`
        # beside it, until one objects.
        self._old_limit_too = provider.name == "openai" and provider.base_url is not None

    def ask(self, question: ChatRequest, cancelled: Callable[[], bool] = lambda: False) -> Attempt:
        """Raises Cancelled soon after `cancelled` turns true, and nothing else."""
        patience = question.patience
        lane = patience.lanes.to(self._endpoint) if patience.lanes else None
        with ExitStack() as first:
            for prefix in prefixes(question.system, question.prompt, question.shared):
                if lane:
                    first.enter_context(lane.after_the_first((question.model, hash(prefix))))
            return self._retrier.ask(
                lambda flight: self._try(question, cancelled, flight),
                question.model,
                patience,
                cancelled,
                lane,
            )

    def _to_mark(self, question: ChatRequest) -> Sequence[tuple[str, str]]:
        provider = self._provider
        if self._markers_refused or "cache_control" in question.params:
            return []
        if not takes_markers(provider.name, provider.base_url, question.model):
            return []
        return prefixes(question.system, question.prompt, question.shared)

    def _advice(self, fault: Fault) -> str | None:
        if fault.fatal and fault.status in (401, 403):
            return self._provider.advice
        if fault.fatal and fault.status == 400:  # Google's 401
            return self._provider.key_advice
        return "check the model's name and base_url" if fault.status == 404 else None

    def _try(
        self, question: ChatRequest, cancelled: Callable[[], bool], flight: Flight | None
    ) -> tuple[Attempt, Fault | None]:
        """Beside a fault, the attempt holds whatever came and was paid for."""
        from fairtrial.arms.event_loop import completed

        if cancelled():
            raise Cancelled
        options: dict[str, Any] = {}
        cached = self._to_mark(question)
        try:
            client = self._provider.client()
            # any-llm may drop the images on the way to such a provider.
            if question.images and not getattr(client, "SUPPORTS_COMPLETION_IMAGE", True):
                detail = f"{IMAGES_REFUSED}: none can be sent to {self._provider.name}"
                return Attempt(question.prompt), Fault(detail)
            options = self._options(question, client, cached)
            exchange = completed(_exchange(client, options, question.timeout, cancelled, flight))
        except Exception as error:  # each provider's SDK has errors of its own
            exchange = _Exchange(error=error)
        attempt, fault = _read(question, exchange)
        if fault is None or fault.outcome is Outcome.CONTENT_FILTER:
            return attempt, fault
        if cancelled():
            raise Cancelled
        if cached and objects_to_markers(fault.status, fault.detail):
            self._markers_refused = True
            return self._try(question, cancelled, flight)
        if question.images and _refuses_images(fault):
            return attempt, Fault(f"{IMAGES_REFUSED}: {fault.detail}")
        if fault.status in (400, 422) and _NAMES_A_LIMIT.search(fault.detail):
            if question.max_tokens is None and options.get("max_tokens"):
                return self._try(replace(question, max_tokens=_SMALL_LIMIT), cancelled, flight)
            sent_both = "max_tokens" in options.get("extra_body", ())
            if sent_both and fault.outcome is Outcome.PROVIDER_ERROR:
                self._old_limit_too = False
                return self._try(question, cancelled, flight)
        return attempt, _refused_setting(question, fault) or fault

    def _options(
        self, question: ChatRequest, client: Client, cached: Sequence[tuple[str, str]]
    ) -> dict[str, Any]:
        told = [marked(question.system)] if (question.system, "") in cached else question.system
        system = [{"role": "system", "content": told}] if told else []
        content = _content(question, cached[-1][1] if cached else "")
        history = [
            {"role": role, "content": text}
            for turn in question.history
            for role, text in zip(("user", "assistant"), turn, strict=True)
        ]
        options: dict[str, Any] = {
            "model": question.model,
            "messages": [*system, *history, {"role": "user", "content": content}],
            "temperature": question.temperature,
            "max_tokens": question.max_tokens,
            "seed": question.seed,
            "reasoning_effort": question.reasoning_effort or "auto",
        }
        if "anthropic" in self._provider.name:
            options["max_tokens"] = question.max_tokens or _ROOMY_LIMIT
        if self._old_limit_too and question.max_tokens:
            options["extra_body"] = {"max_tokens": question.max_tokens}
        if client.TIMEOUT_SUPPORT != "unsupported":
            # Our clock decides, as an SDK's runs on while we are suspended. Only an SDK that blocks
            # a thread, which we cannot cancel, needs a near limit of its own.
            options["timeout"] = question.timeout + (60 if self._provider.blocks else 86_400)
        return with_extras(options, client, question.params, question.headers)


def _content(question: ChatRequest, opening: str) -> object:
    """The message, with its `opening` marked for the provider's cache."""
    images = [{"type": "image_url", "image_url": {"url": data_url(i)}} for i in question.images]
    rest = {"type": "text", "text": question.prompt.removeprefix(opening)}
    if opening:
        return [marked(opening), rest, *images]
    return [rest, *images] if images else question.prompt


def _refuses_images(fault: Fault) -> bool:
    """OpenRouter says so with a 404, and llama.cpp with a 500."""
    named = fault.status in (400, 404, 422, 500) and _NAMES_IMAGES.search(fault.detail)
    return bool(named) or fault.status in (413, 415)


@dataclass(slots=True)
class _Exchange:
    """With nothing heard, and neither `converted` nor `error`, time ran out."""

    heard: Heard = field(default_factory=Heard)
    converted: ChatCompletion | None = None
    error: BaseException | None = None
    seconds: float = 0.0


async def _exchange(
    client: Client,
    options: dict[str, Any],
    timeout: float,
    cancelled: Callable[[], bool],
    flight: Flight | None,
) -> _Exchange:
    """An SDK's own limit is per read, which a trickle never reaches.

    A server may keep requests in a queue, so the limit counts from when that last moved on.
    """
    import asyncio

    exchange, watch = _Exchange(listen()), Stopwatch()
    request: asyncio.Task[Any] = asyncio.create_task(client.acompletion(**options))
    began, moves = 0.0, 0
    while not request.done() and not cancelled():
        if flight and flight.moves != moves:
            began, moves = watch.seconds(), flight.moves
        if (left := began + timeout - watch.seconds()) <= 0:
            break
        await asyncio.wait([request], timeout=min(left, _POLL_SECONDS))
    exchange.seconds = watch.seconds()
    if not request.done():
        request.cancel()
    elif (error := request.exception()) is not None:
        exchange.error = error
    else:
        exchange.converted = request.result()
    return exchange


def _read(question: ChatRequest, exchange: _Exchange) -> tuple[Attempt, Fault | None]:
    """The server's own bytes come first, as any-llm drops a whole reply over one odd field."""
    heard = exchange.heard
    converted = exchange.converted.model_dump(warnings=False) if exchange.converted else None
    try:
        body = converted if heard.text is None else json.loads(heard.text)
    except (ValueError, RecursionError):
        body = None
    usage = usage_in(body, question.model)
    attempt = Attempt(question.prompt, usage=usage, seconds=exchange.seconds)
    completion = completion_in(body) if heard.status < 300 else None
    if completion is None:
        return attempt, _no_completion(question, exchange, body)
    # any-llm knows which providers put their thinking into the text.
    tidied = completion_in(converted)
    said = tidied if tidied and tidied.thinking and not completion.thinking else completion
    attempt = replace(attempt, reply=said.text, thinking=said.thinking, cut_off=completion.cut_off)
    if fault := filter_stop(completion.stop_reason):
        named = f" ({completion.filters})" if completion.filters else ""
        return attempt, replace(fault, detail=fault.detail + named)
    if error := at(body, "choices", 0, "error") or at(body, "error"):
        return attempt, refusal_in(json.dumps({"error": error}), heard.status, heard.headers)
    if completion.stop_reason in ("error", "network_error", "insufficient_system_resource"):
        detail = f"the provider broke off its reply: its stop reason is {completion.stop_reason}"
        return attempt, Fault(detail, passing=True)
    sent = "\n".join([*(text for turn in question.history for text in turn), question.prompt])
    if cut := unread_prompt(question.system, sent, usage):
        # The window is a setting of the server's, which no key shows to have changed.
        return replace(attempt, failure=Outcome.CONTEXT_LIMIT, detail=cut, ask_again=True), None
    if completion.refusal and not said.text.strip():
        refused = replace(attempt, reply=completion.refusal, detail="the model refused")
        return replace(refused, failure=Outcome.NO_PROGRESS), None
    return attempt, None


def _no_completion(question: ChatRequest, exchange: _Exchange, body: object) -> Fault:
    heard = exchange.heard
    if heard.misdirected:
        return heard.misdirected
    if heard.too_large:
        limit = f"the limit of {MAX_RESPONSE_BYTES // MIB} MB"
        return Fault(f"the server's response is larger than {limit}; check base_url")
    if heard.text is not None:
        if heard.status >= 300 or at(body, "error") or at(body, 0, "error"):
            return refusal_in(heard.text, heard.status, heard.headers)
        return unusable(heard.text)
    if exchange.error:
        return fault_of(exchange.error)
    if exchange.converted:
        return unusable(exchange.converted.model_dump_json(exclude_none=True))
    # A reply comes all at once, so a slow model cannot be told from a dead server. The request
    # may have been billed, and is not repeated.
    return Fault(
        f"the server sent no reply within {question.timeout:g} s; if the model is only slow, raise"
        " the timeout",
        timed_out=True,
    )


def _refused_setting(question: ChatRequest, fault: Fault) -> Fault | None:
    """Every request of the arm would be refused alike."""
    if fault.outcome is not Outcome.PROVIDER_ERROR or fault.status not in (None, 400, 422):
        return None
    for setting in ("temperature", "reasoning_effort", "seed", "max_tokens"):
        value = getattr(question, setting)
        if value is not None and refuses(setting, fault.detail):
            shown = f"{value:g}" if isinstance(value, float) else value
            advice = f"{question.model} refuses `{setting}: {shown}`; remove or change that setting"
            return Fault(f"{advice} ({fault.detail})", status=fault.status, fatal=True)
    for name in question.params:
        if refuses(re.escape(name), fault.detail) or _is_unknown(name, fault.detail):
            advice = f"{question.model} refuses `{name}`; remove or change it under `params`"
            return Fault(f"{advice} ({fault.detail})", status=fault.status, fatal=True)
    return None


def _is_unknown(name: str, message: str) -> bool:
    """In the words of OpenAI, Anthropic and Google."""
    before = "Unrecognized request argument|Unknown (parameter|name)|Invalid schema for"
    name = re.escape(name)
    return bool(re.search(rf"({before}).{{0,20}}\b{name}\b|\b{name}: Extra inputs", message))
