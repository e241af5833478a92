"""Codex's session log, which holds what its output leaves out.

The output tells no tokens unless the turn succeeds, shows neither the skills that were offered nor
one that was forced, and drops a command that Codex's own sandbox stopped at once.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fairtrial.arms.agents.adapter import Record
from fairtrial.core.attempt import Usage

_BLOCKED = re.compile(
    r": (Read-only file system|Operation not permitted)$|\[Errno 30\] |EROFS: |^bwrap: ",
    re.MULTILINE,
)


class SessionLog:
    def __init__(self, payloads: Sequence[object]) -> None:
        self._entries = [payload for payload in payloads if isinstance(payload, dict)]
        self._turns = [entry for entry in self._entries if "sandbox_policy" in entry]
        self._told = [
            part.get("text", "")
            for entry in self._entries
            if entry.get("role") in ("developer", "user")
            for part in entry["content"]
        ]

    @property
    def usage(self) -> Usage | None:
        """Of each request, sub-agents' too. A forked thread repeats its parent's entries."""
        requests = {
            (entry["thread_id"], entry["thread_token_usage"]["total_tokens"]): entry
            for entry in self._entries
            if "thread_token_usage" in entry
        }
        counts: dict[str, list[Record]] = {}
        for entry in requests.values():
            counts.setdefault(entry.get("model", ""), []).append(entry["usage"])
        if not counts:
            return None
        whole = usage_of([entry["usage"] for entry in requests.values()])
        shares = {model: _tokens(share) for model, share in counts.items()}
        main = next(iter(counts)) or None
        return replace(whole, model=main, by_model=shares if len(shares) > 1 else None)

    @property
    def blocked_a_command(self) -> bool:
        """Without Codex's own sandbox, such words tell of the agent's choice of a path."""
        if all(turn["sandbox_policy"]["type"] == "danger-full-access" for turn in self._turns):
            return False
        return any(_BLOCKED.search(str(entry.get("output", ""))) for entry in self._entries)

    def injected(self, skill: str) -> bool:
        return any(text.startswith(f"<skill>\n<name>{skill}</name>") for text in self._told)

    def withheld(self, skill: str) -> bool:
        """The model has answered, and was never told where the skill is."""
        answered = any(entry.get("role") == "assistant" for entry in self._entries)
        return answered and not any(f"/{skill}/SKILL.md" in text for text in self._told)


def usage_of(counts: Sequence[Record]) -> Usage:
    return Usage(**_tokens(counts)) if counts else Usage()


def _tokens(counts: Sequence[Record]) -> dict[str, Any]:
    """Codex counts cached tokens among the input, and reasoning among the output."""

    def total(kind: str) -> int:
        return sum(int(count.get(f"{kind}_tokens") or 0) for count in counts)

    read, written = total("cached_input"), total("cache_write_input")
    return {
        "input_tokens": max(total("input") - read - written, 0),
        "output_tokens": total("output"),
        "cache_read_tokens": read,
        "cache_write_tokens": written,
    }
