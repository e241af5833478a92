"""A workspace's wiki pages, as the judged checks read them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from fairtrial.core.files import Workspace
from fairtrial.core.protocols import Sandbox
from fairtrial.suite.yaml_values import front_matter_fields
from fairtrial.wiki import markup
from fairtrial.wiki.pages import is_page, is_raw, text_of

_COMMENT = re.compile(r"<!--.*?-->", re.S)
_ONLY_CODE = re.compile(r"`[^`]+`")
_TYPES = {
    "entities": "entity",
    "concepts": "concept",
    "sources": "source",
    "syntheses": "synthesis",
}


@dataclass(frozen=True)
class Document:
    path: str
    body: str
    """Without its front matter."""
    type: str
    """From the front matter, else from the folder. Empty for a file that is no page."""
    updated: str
    sources: tuple[str, ...]

    @cached_property
    def prose(self) -> str:
        """Without comments and code blocks. Inline code stays, as it often holds a citation."""
        # Past the last closer, each opener would search to the end in vain.
        head, closer, tail = self.body.rpartition("-->")
        body = _COMMENT.sub("", head + closer) + tail
        lines = zip(body.split("\n"), markup.prose(body).split("\n"), strict=False)
        kept = (
            line if seen.strip() or _ONLY_CODE.fullmatch(line.strip()) else ""
            for line, seen in lines
        )
        return "\n".join(kept)


def read_document(sandbox: Sandbox, workspace: Workspace, path: str) -> Document | None:
    """None for a missing file or a link. A binary file has an empty body."""
    file = sandbox.read(workspace, path)
    if file is None or file.kind == "link":
        return None
    text = text_of(file.data)
    front, body = markup.split_front_matter("" if "\0" in text else text)
    fields = _fields(front) if front else {}
    kind = str(fields.get("type") or _TYPES.get(PurePosixPath(path).parent.name, "")).lower()
    typed = path.endswith(".md") and not is_raw(path) and (front or kind == "synthesis")
    return Document(
        path,
        body=body.lstrip("\n"),
        type=kind if typed else "",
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
    place, top = PurePosixPath(path), root or "."
    return place.is_relative_to(top) and is_page(str(place.relative_to(top)))


def _fields(front: str) -> dict[str, Any]:
    # Unquoted wikilinks are common in `sources`, and are not valid in every YAML list.
    front = re.sub(r"(?<![\"'])\[\[[^\[\]\n\"]+\]\](?![\"'])", r'"\g<0>"', front)
    if (fields := front_matter_fields(front)) is not None:
        return {key: value for key, value in fields.items() if value is not None}
    return dict(re.findall(r"^(type|updated|sources):[ \t]*(.*)$", front, re.M))


def _strings(value: object) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            item = item.get("path") or item.get("file")
        if isinstance(item, str) and item.strip():
            yield item.strip()
