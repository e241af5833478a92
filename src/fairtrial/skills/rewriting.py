"""Asks the writer for a skill's instructions, and refuses a reply that is none."""

import re

from fairtrial.core.attempt import Attempt
from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import Files
from fairtrial.core.text import shortened
from fairtrial.skills.document import Document
from fairtrial.suite.skill import MANIFEST
from fairtrial.wiki.pages import text_of

_WRAPPED = re.compile(r"(?:[^\n#]*:\s*\n)?(`{3,})(?:markdown|md)?[ \t]*\n(.*)\n\1", re.DOTALL)
_PATH = re.compile(r"(?<![\w./-])(?:scripts|references|assets)/[\w./-]*\.\w+")
_MAX_NAME, _MAX_DESCRIPTION = 64, 1024


class Unusable(FairtrialError):
    """The writer's reply is no skill."""


def document_of(skill: Files) -> Document:
    return Document.parse(text_of(skill[MANIFEST].data))


def valid_name(wanted: str, most: int = _MAX_NAME) -> str:
    return "-".join(re.findall("[a-z0-9]+", wanted.lower()))[:most].strip("-") or "skill"


def valid_description(wanted: str) -> str:
    return shortened(" ".join(wanted.split()), _MAX_DESCRIPTION)


def instructions(answer: Attempt, source: str, beside: Files) -> str:
    """The body that the writer made of `source`, for a skill with the files `beside`."""
    if answer.failure:
        raise Unusable(f"it gave no answer: {answer.detail or answer.failure.value}")
    if answer.cut_off:
        raise Unusable("its reply was cut off at its token limit; raise its max_tokens")
    text = answer.reply.replace("\r\n", "\n").encode(errors="replace").decode().strip()
    text = re.sub(r"\A<skill[^>]*>|</skill>\Z", "", text).strip()
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[2].strip()
    document = Document.parse(text + "\n")
    body = document.body.strip()
    if not _words(body):
        raise Unusable("its reply has no instructions")
    own = _words(body)
    if not (document.front or document.sections or len(own & _words(source)) >= len(own) / 3):
        raise Unusable("its reply is not about the skill")
    if _ends_in_code(body):
        raise Unusable("its reply ends inside a code block")
    if invented := sorted(set(_PATH.findall(body)) - set(_PATH.findall(source)) - set(beside)):
        raise Unusable(f"its reply names '{invented[0]}', which the skill does not have")
    return body + "\n"


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _ends_in_code(body: str) -> bool:
    """If so, a heading that follows it starts no section."""
    sections = Document.parse(f"{body}\n\n# end\n").sections
    return not sections or sections[-1].text != "# end\n"
