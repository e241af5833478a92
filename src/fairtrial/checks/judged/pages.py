"""A workspace's wiki pages, as the judged checks read them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ruamel.yaml import YAML, YAMLError

from fairtrial.core.files import Workspace
from fairtrial.core.protocols import Sandbox

_FRONT = re.compile(r"\A---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|^[ \t]*(`{3,}|~{3,})[^\n`]*\n.*?(?:^[ \t]*\1|\Z)", re.S | re.M
)
_TYPES = {"entities": "entity", "concepts": "concept", "sources": "source"}
_TYPES["syntheses"] = "synthesis"
_NO_PAGES = {"index.md", "log.md", "readme.md", "agents.md", "claude.md", "skill.md"}


@dataclass(frozen=True, slots=True)
class Document:
    path: str
    body: str
    """Without its front matter."""
    type: str
    """From the front matter, else from the folder. Empty for a file that is no page."""
    updated: str
    sources: tuple[str, ...]

    @property
    def prose(self) -> str:
        """Without comments and fenced code."""
        return _UNSEEN.sub("", self.body)


def read_document(sandbox: Sandbox, workspace: Workspace, path: str) -> Document | None:
    """None for a missing file or a link. A binary file has an empty body."""
    file = sandbox.read(workspace, path)
    if file is None or file.kind == "link":
        return None
    text = "" if b"\0" in file.data else file.text.removeprefix("\ufeff").replace("\r\n", "\n")
    front = _FRONT.match(text)
    fields = _fields(front[1]) if front else {}
    place = PurePosixPath(path)
    is_page = place.suffix == ".md" and "raw" not in place.parts
    kind = str(fields.get("type") or _TYPES.get(place.parent.name, "")).lower()
    return Document(
        path,
        body=text[front.end() :] if front else text,
        type=kind if is_page and (front or kind == "synthesis") else "",
        updated=str(fields.get("updated", "")),
        sources=tuple(_strings(fields.get("sources"))),
    )


def pages_in(
    sandbox: Sandbox, workspace: Workspace, root: str | None, holding: bytes = b""
) -> Iterator[Document]:
    """`holding` spares the parsing of pages that have those bytes in neither path nor text."""
    for path in sandbox.paths(workspace):
        if not is_candidate(path, root):
            continue
        file = sandbox.read(workspace, path)
        if file and holding in (path.encode("utf-8", "replace") + file.data).lower():
            page = read_document(sandbox, workspace, path)
            if page and page.type:
                yield page


def is_candidate(path: str, root: str | None) -> bool:
    place = PurePosixPath(path)
    if place.suffix != ".md" or place.name.lower() in _NO_PAGES:
        return False
    if not place.is_relative_to(root or "."):
        return False
    return not any(part.startswith(".") for part in place.relative_to(root or ".").parts)


def _fields(front: str) -> dict[str, Any]:
    # Unquoted wikilinks are common in `sources`, and are not valid in every YAML list.
    front = re.sub(r"(?<![\"'])\[\[[^\[\]\n\"]+\]\](?![\"'])", r'"\g<0>"', front)
    try:
        fields = YAML(typ="base").load(front)
    except (YAMLError, RecursionError, TypeError):
        fields = dict(re.findall(r"^(type|updated|sources):[ \t]*(.*)$", front, re.M))
    return fields if isinstance(fields, dict) else {}


def _strings(value: object) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            item = item.get("path") or item.get("file")
        if isinstance(item, str) and item.strip():
            yield item.strip()
