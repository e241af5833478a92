"""What an agent said and did, in one form for every agent program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Event:
    kind: Literal["message", "reasoning", "tool_call", "tool_result"]
    text: str = ""
    tool: str = ""
    """The tool's name, as the program gives it."""
    call_id: str = ""
    """Joins a result to its call."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Transcript:
    events: Sequence[Event] = ()
    skills_offered: Sequence[str] = ()
    """Those that were placed where the agent looks."""
    skills_loaded: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class SkillUse:
    """The part of a transcript that a report needs of every cell."""

    offered: Sequence[str] = ()
    loaded: Sequence[str] = ()
