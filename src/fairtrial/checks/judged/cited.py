"""From a citation to the text that must bear it out."""

import posixpath
import re
from collections.abc import Iterable
from unicodedata import normalize

from fairtrial.checks.judged.claims import citations_in
from fairtrial.checks.judged.pages import Document, read_document
from fairtrial.core.protocols import Case

_PASSAGE = 1000


class Library:
    """The files that a page may cite, by any tail of their path, with or without `.md`."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._named: dict[str, list[str]] = {}
        for path in sorted(case.sandbox.paths(case.submission.workspace), key=len):
            parts = _folded(path).split("/")
            for start in range(len(parts)):
                self._named.setdefault("/".join(parts[start:]), []).append(path)

    def find(self, name: str, beside: str) -> str | None:
        """The file that the page `beside` means. A page is never its own source."""
        relative = posixpath.join(posixpath.dirname(beside), name)
        for spelling in (relative, name.removeprefix("/workspace/").lstrip("/")):
            key = _folded(posixpath.normpath(spelling))
            found: list[str] = [*self._named.get(key, ()), *self._named.get(f"{key}.md", ())]
            if others := [path for path in found if path != beside]:
                return others[0]
        return None

    def originals(self, paths: Iterable[str], citing: str) -> list[Document]:
        """A cited page stands for its own sources, as an agent's summary proves nothing."""
        pending, seen, found = list(paths), {citing}, []
        for path in pending:
            if path in seen:
                continue
            seen.add(path)
            if document := self._read(path):
                below = [self.find(name, path) for name in listed_sources(document)]
                pending += filter(None, below if document.type else ())
                if document.body.strip() and not (document.type and any(below)):
                    found.append(document)
        return found

    def is_source(self, path: str) -> bool:
        """A document or its page, as against a page that a claim merely mentions."""
        document = self._read(path)
        return document is not None and document.type in ("", "source")

    def _read(self, path: str) -> Document | None:
        """A source document is read as it was handed over, so editing it grounds nothing."""
        sandbox, submission = self._case.sandbox, self._case.submission
        given = read_document(sandbox, submission.start, path)
        if given and not given.type:
            return given
        return read_document(sandbox, submission.workspace, path)


def listed_sources(page: Document) -> list[str]:
    names: list[str] = []
    for source in page.sources:
        is_plain_path = re.fullmatch(r"[^\[`,:#]+", source)
        names += [source] if is_plain_path else citations_in(source)
    return names


def excerpt(text: str, claim: str, most: int) -> str:
    """Of a long source, the passages that share most words with the claim, in their order."""
    if len(text) <= most:
        return text
    words = set(re.findall(r"\w+", claim.casefold()))

    def shared(start: int) -> int:
        passage = text[start : start + _PASSAGE].casefold()
        return sum(map(len, words.intersection(re.findall(r"\w+", passage))))

    # Passages overlap, so that no sentence is only ever seen cut in two.
    best = sorted(range(0, len(text), _PASSAGE // 2), key=shared, reverse=True)
    chosen = sorted(best[: max(1, most // _PASSAGE)])
    return "\n[...]\n".join(text[start : start + _PASSAGE] for start in chosen)


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
