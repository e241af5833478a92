"""What the tutor says, and how it reaches fairtrial."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Reply:
    """An answer, or the stage at which the tutor gave up."""

    text: str = "I don't know how to answer that."
    stage: str | None = None


def fenced(language: str, code: str) -> Reply:
    return Reply(f"```{language}\n{code.strip()}\n```")


def serve(answer: Callable[[str], Reply]) -> None:
    reply = answer(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    print(reply.text)
    if reply.stage and (path := os.environ.get("FAIRTRIAL_USAGE_FILE")):
        with open(path, "w", encoding="utf-8") as usage:
            json.dump({"stage": reply.stage}, usage)
