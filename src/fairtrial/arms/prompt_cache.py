"""The part of a request that others repeat, and how a provider is asked to cache it."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

# Providers cache no prefix under about 500 tokens, and most none under 1,024.
_SHORTEST = 2000
# any-llm hands these the marker as it is. It cannot put one in a request to Bedrock, and for Gemini
# it would turn one into a cache that is paid for by the hour.
_ANTHROPIC_APIS = ("anthropic", "vertexaianthropic", "azureanthropic")
_OBJECTION = re.compile(r"cache_control|prompt.caching|\b(system|content)\b.{0,60}\bstring", re.I)


def prefixes(system: str, prompt: str, shared: str | None) -> Sequence[tuple[str, str]]:
    """Each beginning that is worth caching, as its system prompt and its part of the message.

    `shared` is as in a Request.
    """
    if shared is None:
        return []
    found = [(system, "")] if len(system) >= _SHORTEST else []
    before, opening, rest = prompt.partition(shared) if shared else ("", "", "")
    if rest.strip() and len(system + before + opening) >= _SHORTEST:
        found.append((system, before + opening))
    return found


def takes_markers(provider: str, base_url: str | None, model: str) -> bool:
    """Claude caches only what is marked. Other models cache by themselves, or not at all."""
    if "claude" not in model.lower():
        return False
    on_openrouter = urlsplit(base_url or "").hostname == "openrouter.ai"
    return provider in (*_ANTHROPIC_APIS, "openrouter") or (provider == "openai" and on_openrouter)


def marked(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def objects_to_markers(status: int | None, message: str) -> bool:
    return status in (400, 422) and bool(_OBJECTION.search(message))
