"""A chat provider's address, key and client, by way of any-llm."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fairtrial.arms.environment import url_passwords
from fairtrial.core.errors import suggestion

if TYPE_CHECKING:
    from any_llm import AnyLLM

_DUMMY_KEY = "no-key"
# The variables for key and address of the usual providers. Knowing them saves importing any-llm,
# which takes seconds, when nothing is dispatched.
_USUAL = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
}


def split_model(model: str) -> tuple[str, str]:
    """The provider, and its name for the model. Raises ValueError."""
    provider, _, name = model.strip().partition("/")
    provider = provider.lower()
    if not provider or not name:
        raise ValueError(f"write '{model}' as provider/name, such as openai/gpt-4o-mini")
    if provider not in _USUAL:
        from any_llm import AnyLLM

        if provider not in (known := AnyLLM.get_supported_providers()):
            raise ValueError(
                f"unknown provider '{provider}' (an OpenAI-compatible server takes "
                f"openai/{model} and a base_url); {suggestion(provider, known)}"
            )
    return provider, name


class Provider:
    def __init__(
        self, name: str, base_url: str | None, key_variable: str | None, env: Mapping[str, str]
    ) -> None:
        env = {**os.environ, **env}
        usual_key_variable, url_variable = _variables(name)
        self.name = name
        self.base_url = base_url or env.get(url_variable) or None
        self.key_variable = key_variable or usual_key_variable
        self._key = env.get(self.key_variable, "").strip() or None
        self._needs_key = key_variable is not None
        self._client: AnyLLM | None = None
        self._lock = threading.Lock()

    @property
    def secrets(self) -> frozenset[str]:
        return frozenset(filter(None, [self._key, *url_passwords(self.base_url or "")]))

    def obstacles(self) -> list[str]:
        no_key = f"{self.name} needs a key; export {self.key_variable}"
        if self._key is None and (self._needs_key or (self.name in _USUAL and not self.base_url)):
            return [no_key]
        if self._key and not (self._key.isascii() and self._key.isprintable()):
            return [f"{self.key_variable} holds a character that no key has; copy it again"]
        if self.name in _USUAL:
            return []
        from any_llm.exceptions import MissingApiKeyError

        try:
            self.client()
        except MissingApiKeyError:
            return [no_key]
        except ImportError:
            return [f"{self.name} needs its SDK; run pip install 'any-llm-sdk[{self.name}]'"]
        except Exception as error:  # each provider's SDK has errors of its own
            return [f"{self.name} cannot be used: {error}"]
        return []

    def client(self) -> AnyLLM:
        """One for all threads: its requests all run on any-llm's event loop."""
        with self._lock:
            if self._client is None:
                self._client = self._connect()
            return self._client

    def _connect(self) -> AnyLLM:
        from any_llm import AnyLLM

        can_retry = AnyLLM.get_provider_class(self.name).MAX_RETRIES_SUPPORT == "native"
        client = AnyLLM.create(
            self.name,
            api_key=self._key or (_DUMMY_KEY if self.base_url else None),
            api_base=self._address(),
            unified_exceptions=True,
            max_retries=0 if can_retry else None,
        )
        _accept_sparse_replies(client)
        return client

    def _address(self) -> str | None:
        """Each SDK adds the rest of the path itself, and users often write it too."""
        if self.base_url is None:
            return None
        url = self.base_url.rstrip("/")
        if self.name == "anthropic":
            return url.removesuffix("/messages").removesuffix("/v1")
        return url.removesuffix("/chat/completions")


def _variables(name: str) -> tuple[str, str]:
    if name in _USUAL:
        return _USUAL[name]
    from any_llm import AnyLLM

    try:
        provider = AnyLLM.get_provider_class(name)
    except ImportError:
        return "", ""  # reported as an obstacle
    return provider.ENV_API_KEY_NAME, provider.ENV_API_BASE_NAME or ""


def _accept_sparse_replies(client: AnyLLM) -> None:
    """Small servers leave out fields such as `created`, for which any-llm drops a good reply."""
    from openai.types.chat import ChatCompletion

    convert = client._convert_completion_response

    def fill_and_convert(response: Any) -> Any:
        if isinstance(response, ChatCompletion) and response.choices:
            _fill(response, id="", model="", created=0, object="chat.completion")
            for choice in response.choices:
                _fill(choice, index=0, finish_reason="stop")
                _fill(choice.message, role="assistant")
            if usage := response.usage:
                _fill(usage, total_tokens=0)
                if None in (usage.prompt_tokens, usage.completion_tokens):
                    response.usage = None
        return convert(response)

    client._convert_completion_response = fill_and_convert  # type: ignore[method-assign]


def _fill(part: object, **defaults: object) -> None:
    for name, default in defaults.items():
        if getattr(part, name, None) is None:
            setattr(part, name, default)
