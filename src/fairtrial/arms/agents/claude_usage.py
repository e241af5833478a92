"""The tokens that a stream of Claude Code accounts for."""

from collections.abc import Sequence
from typing import Any

from fairtrial.core.attempt import Usage


def usage_in(records: Sequence[dict[str, Any]]) -> Usage:
    return Usage()
