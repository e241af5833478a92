"""The rules that a wiki must keep."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from fairtrial.wiki import markup
from fairtrial.wiki.names import Names, folded
from fairtrial.wiki.pages import INDEX, LOG, Wiki, is_hidden, is_page, is_raw

_MAX_DEPTH = 64
_FIELD = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:(?:[ \t]+(.*))?$""", re.MULTILINE)
_OPEN_LIST = re.compile(r"^([\w-]+):[ \t]+\[[^\]]*?(?=^[\w-]+:\s|\Z)", re.MULTILINE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ENTRY = re.compile(r"\[(\S{10})\] +(?:record|ingest|query|lint) +\| +\[[^\[\]]+\] +\S")
_ENTRY_FORM = "## [YYYY-MM-DD] record|ingest|query|lint | [scope] subject"
_LIKE_AN_ENTRY = re.compile(r"(?:#+ *|[-*] +)?\[?\d{4}-\d\d-\d\d\]? +\w+ *\||#+ *\[\d{4}-|##[^#]")


@dataclass(frozen=True, slots=True, order=True)
class Remark:
    file: str
    line: int
    code: str
    message: str
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}: {self.message}"


@dataclass(frozen=True, slots=True)
class Lint:
    pages: int
    errors: list[Remark]
    warnings: list[Remark]

    @property
    def summary(self) -> str:
        counts = {"page": self.pages, "error": len(self.errors), "warning": len(self.warnings)}
        return ", ".join(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items())


def lint(wiki: Wiki, root: str = "") -> Lint:
    """`root` is the wiki's own path, with which a link may start."""
    pages = wiki.pages()
    remarks = [*_layout(wiki), *_log(wiki.files.get(LOG) or ""), *_Links(wiki, root).check(pages)]
    if not pages:
        remarks.append(Remark(INDEX, 1, "no_pages", "the wiki has no pages"))
    for path, text in pages.items():
        remarks += _front_matter(path, text)
    remarks.sort()
    errors = [remark for remark in remarks if remark.severity == "error"]
    return Lint(len(pages), errors, [remark for remark in remarks if remark.severity != "error"])


def _layout(wiki: Wiki) -> Iterator[Remark]:
    for path in (INDEX, LOG):
        if wiki.files.get(path) is None:
            yield Remark(path, 1, "missing_file", f"the wiki has no {path}")
    for path, text in wiki.files.items():
        if text is None and is_page(path):
            yield Remark(path, 1, "symlink", "a page cannot be a symbolic link")
        elif _is_too_deep(path) and is_page(path):
            yield Remark(path, 1, "too_deep", f"deeper than the limit of {_MAX_DEPTH} folders")


def _is_too_deep(path: str) -> bool:
    """The names by which a file can be linked grow with the square of its depth."""
    return path.count("/") > _MAX_DEPTH


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return bool(_DATE.fullmatch(text))


def _front_matter(path: str, text: str) -> Iterator[Remark]:
    block, _ = markup.split_front_matter(text)
    if block is None:
        yield Remark(path, 1, "front_matter", "no front matter between two --- lines")
        return
    fields = {name: value.split("#")[0].strip(" \t\"'") for name, value in _FIELD.findall(block)}
    lacking = [name for name in ("type", "updated") if not fields.get(name)]
    if lacking := lacking + ["sources"] * ("sources" not in fields):
        yield Remark(path, 1, "front_matter", f"the front matter lacks {', '.join(lacking)}")
    if unclosed := _OPEN_LIST.search(block):
        line = 2 + block.count("\n", 0, unclosed.start())
        yield Remark(path, line, "front_matter", f"the list of {unclosed[1]} lacks its ]")
    if (updated := fields.get("updated")) and not _is_date(updated[:10]):
        line = 2 + block.count("\n", 0, block.rfind(updated))
        yield Remark(path, line, "front_matter", f"updated is '{updated}', not a YYYY-MM-DD date")


def _log(text: str) -> Iterator[Remark]:
    _, body = markup.split_front_matter(text)
    lines = zip(body.split("\n"), markup.prose(body).split("\n"), strict=True)
    for number, (written, line) in enumerate(lines, 1):
        if _LIKE_AN_ENTRY.match(line):
            entry = written.startswith("## ") and _ENTRY.match(written[3:].lstrip())
            if not entry or not _is_date(entry[1]):
                message = f"the log entry '{written[:80]}' is not '{_ENTRY_FORM}'"
                yield Remark(LOG, number, "log_entry", message)


def _anchor(heading: str) -> str:
    return re.sub(r"[\W_]", "", folded(heading))


class _Links:
    """Follows every link once, and notes which pages they reach."""

    def __init__(self, wiki: Wiki, root: str) -> None:
        files = wiki.files.items()
        self._texts = {p: text for p, text in files if text is not None and not is_hidden(p)}
        paths = [path for path in self._texts if not _is_too_deep(path)]
        self._own = Names(path for path in paths if not is_raw(path))
        self._raw = Names(filter(is_raw, paths))
        self._prefix = root.rstrip("/").rpartition("/")[2] + "/"
        self._anchors: dict[str, set[str]] = {}
        self._mentions: Counter[tuple[str, str]] = Counter()

    def check(self, pages: dict[str, str]) -> Iterator[Remark]:
        listed, linked = {INDEX}, set[str]()
        indexes = [INDEX]
        for index in indexes:  # It grows by each scope's own index that is linked.
            reached: set[str] = set()
            yield from self._follow(index, reached)
            new = sorted(reached - listed)
            indexes += (path for path in new if path.endswith(f"/{INDEX}") and path not in pages)
            listed |= reached
        for path in (LOG, *pages):
            yield from self._follow(path, linked)
        for path in pages:
            if path not in listed:
                if INDEX in self._texts:
                    yield Remark(path, 1, "not_in_index", f"{INDEX} does not list this page")
            elif path not in linked:
                yield Remark(path, 1, "orphan", "an orphan: only the index links here", "warning")

    def _follow(self, source: str, reached: set[str]) -> Iterator[Remark]:
        block, body = markup.split_front_matter(self._texts.get(source, ""))
        text = markup.prose(body)
        for link in (*markup.wikilinks(f"\n{block or ''}"), *markup.wikilinks(text)):
            found = self._find(link.target, source)
            if not found:
                yield Remark(source, link.line, "broken_link", f"[[{link.target}]] leads nowhere")
                continue
            target = found[0]
            if len(found) > 1:
                message = f"[[{link.target}]] may mean {found[0]} or {found[1]}"
                yield Remark(source, link.line, "ambiguous_link", message, "warning")
                # An index that gives a name twice lists two pages of that name.
                target = found[self._mentions[source, link.target] % len(found)]
                self._mentions[source, link.target] += 1
            elif link.heading and not self._has_heading(target, link.heading):
                message = f"{target} has no heading '{link.heading}'"
                yield Remark(source, link.line, "missing_heading", message, "warning")
            if target != source:
                reached.add(target)
        for link in markup.markdown_links(text):
            reached.update(set(self._find(link.target, source)[:1]) - {source})

    def _find(self, target: str, source: str) -> Sequence[str]:
        if not target:
            return [source]
        for name in (target, target.removeprefix(self._prefix)):
            if found := self._own.find(name, source) or self._raw.find(name, source):
                return found
        return []

    def _has_heading(self, path: str, heading: str) -> bool:
        if path not in self._anchors:
            self._anchors[path] = {_anchor(h.text) for h in markup.headings(self._texts[path])}
        last = heading.rpartition("#")[2]
        return last.startswith("^") or not self._texts[path] or _anchor(last) in self._anchors[path]
