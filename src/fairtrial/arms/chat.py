"""One chat request, tried again through passing faults. It always ends in an Attempt."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fairtrial.arms.faults import Fault, fault_of
from fairtrial.arms.provider import Provider
from fairtrial.core.attempt import Attempt, Usage
from fairtrial.core.errors import Cancelled
from fairtrial.core.outcome import Outcome

if TYPE_CHECKING:
    from any_llm import AnyLLM
    from any_llm.types.completion import ChatCompletion

_LONGEST_WAIT = 300.0
_POLL_SECONDS = 0.1
_ANTHROPIC_MAX_TOKENS = 8192  # its API demands a limit; any-llm picks the same, with a warning


@dataclass(frozen=True, slots=True)
class Question:
    model: str
    prompt: str
    timeout: float
    """For each try: time lost to a provider's faults is not held against the model."""
    system: str = ""
    temperature: float | None = None
    max_tokens: int | None = None
    seed: int | None = None


class Chat:
    """Safe to use from several threads."""

    def __init__(self, provider: Provider, retries: int) -> None:
        self._provider = provider
        self._retries = retries
        # any-llm sends `max_completion_tokens`, which older servers ignore. They get `max_tokens`
        # beside it, until one objects.
        self._old_limit_too = provider.name == "openai" and provider.base_url is not None

    def ask(self, question: Question, cancelled: Callable[[], bool] = lambda: False) -> Attempt:
        """Raises Cancelled soon after `cancelled` turns true, and nothing else."""
        log: list[str] = []
        while True:
            result, seconds = self._try(question, cancelled)
            if isinstance(result, Attempt):
                return replace(result, seconds=seconds, stderr="".join(log))
            tries = len(log) + 1
            log.append(f"try {tries}: {result.detail}\n")
            wait = result.wait(tries)
            if not result.passing or tries > self._retries or wait > _LONGEST_WAIT:
                return Attempt(
                    question.prompt,
                    usage=Usage(question.model),
                    failure=result.outcome,
                    detail=result.detail + self._remark(result, tries),
                    fatal=result.fatal,
                    stderr="".join(log),
                    seconds=seconds,
                )
            _sleep(wait, cancelled)

    def _remark(self, fault: Fault, tries: int) -> str:
        if fault.status in (401, 403):
            return f"; check the key in {self._provider.key_variable}"
        if fault.status == 404:
            return "; check the model's name and base_url"
        if fault.retry_after is not None and fault.retry_after > _LONGEST_WAIT:
            return f"; the server asks for a wait of {fault.retry_after:.0f} s"
        return f"; gave up after {tries} tries" if tries > 1 else ""

    def _try(
        self, question: Question, cancelled: Callable[[], bool]
    ) -> tuple[Attempt | Fault, float]:
        from any_llm.utils.aio import run_async_in_sync

        options: dict[str, Any] = {}
        started = time.monotonic()
        try:
            client = self._provider.client()
            options, started = self._options(question, client), time.monotonic()
            completion = run_async_in_sync(_complete(client, options, question.timeout, cancelled))
            result = _read(question, completion)
        except Exception as error:  # a malformed body raises whatever the SDK trips over
            result = fault_of(error)
        if isinstance(result, Fault):
            if cancelled():
                raise Cancelled
            objects = result.status in (400, 422) and "max_tokens" in result.detail
            if objects and "extra_body" in options and result.outcome is Outcome.PROVIDER_ERROR:
                self._old_limit_too = False
                return self._try(question, cancelled)
        return result, time.monotonic() - started

    def _options(self, question: Question, client: AnyLLM) -> dict[str, Any]:
        system = [{"role": "system", "content": question.system}] if question.system else []
        options: dict[str, Any] = {
            "model": question.model,
            "messages": [*system, {"role": "user", "content": question.prompt}],
            "temperature": question.temperature,
            "max_tokens": question.max_tokens,
            "seed": question.seed,
        }
        if "anthropic" in self._provider.name:
            options["max_tokens"] = question.max_tokens or _ANTHROPIC_MAX_TOKENS
        if self._old_limit_too and question.max_tokens:
            options["extra_body"] = {"max_tokens": question.max_tokens}
        if client.TIMEOUT_SUPPORT != "unsupported":
            options["timeout"] = question.timeout + 60  # so that our clock decides, not the SDK's
        return options


async def _complete(
    client: AnyLLM, options: dict[str, Any], timeout: float, cancelled: Callable[[], bool]
) -> ChatCompletion | None:
    """None if time ran out. An SDK's own limit is per read, which a trickle never reaches."""
    import asyncio

    deadline = time.monotonic() + timeout
    request: asyncio.Task[ChatCompletion] = asyncio.create_task(client.acompletion(**options))
    while (left := deadline - time.monotonic()) > 0 and not cancelled():
        await asyncio.wait([request], timeout=min(left, _POLL_SECONDS))
        if request.done():
            return request.result()
    request.cancel()
    return None


def _sleep(seconds: float, cancelled: Callable[[], bool]) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if cancelled():
            raise Cancelled
        time.sleep(min(left, _POLL_SECONDS))


def _read(question: Question, completion: ChatCompletion | None) -> Attempt | Fault:
    if completion is None:
        return Fault(f"no reply within {question.timeout:g} s", Outcome.TIMEOUT)
    if not getattr(completion, "choices", None):
        return Fault("no usable reply (the body is not a chat completion)", passing=True)
    choice = completion.choices[0]
    if choice.finish_reason == "error":
        return Fault("the provider broke off its reply with an error", passing=True)
    return Attempt(
        question.prompt,
        reply=choice.message.content or choice.message.refusal or "",
        usage=_usage(question.model, completion),
        cut_off=choice.finish_reason == "length",
    )


def _usage(model: str, completion: ChatCompletion) -> Usage:
    counts = completion.usage
    if counts is None:
        return Usage(model)
    cached = counts.prompt_tokens_details
    read, written = (cached.cached_tokens, cached.cache_write_tokens) if cached else (None, None)
    fresh = counts.prompt_tokens - (read or 0) - (written or 0)
    return Usage(model, max(fresh, 0), max(counts.completion_tokens, 0), read, written)
