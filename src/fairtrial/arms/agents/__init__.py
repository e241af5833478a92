"""Coding agents as arms. Each program is one adapter and one line here."""

from fairtrial.arms.agents.adapter import Adapter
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

__all__ = ["AGENTS", "Adapter"]
