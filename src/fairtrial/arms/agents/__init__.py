"""Coding agents as arms. Each program is one adapter and one line here."""

from fairtrial.arms.agents.adapter import Adapter
from fairtrial.core.errors import suggestion
from fairtrial.core.registry import Registry

AGENTS: Registry[type[Adapter]] = Registry(
    "fairtrial.agents",
    {
        "claude-code": "fairtrial.arms.agents.claude_code:ClaudeCode",
        "codex": "fairtrial.arms.agents.codex:Codex",
        "opencode": "fairtrial.arms.agents.opencode:Opencode",
        "gemini": "fairtrial.arms.agents.gemini:Gemini",
        "skaffen": "fairtrial.arms.agents.skaffen:Skaffen",
    },
)


def adapter_for(name: str) -> Adapter:
    """Raises ValueError for an unknown name."""
    adapter = AGENTS.get(name)
    if adapter is None:
        raise ValueError(f"unknown agent '{name}'; {suggestion(name, AGENTS.names())}")
    return adapter()


__all__ = ["AGENTS", "Adapter", "adapter_for"]
