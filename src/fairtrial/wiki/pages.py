"""A wiki's files, and which of them are pages."""

import codecs
import errno
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

INDEX, LOG = "index.md", "log.md"
KINDS = frozenset({"entities", "concepts", "sources", "syntheses"})
_NO_PAGES = {INDEX, LOG} | {
    f"{name}.md" for name in ("readme", "agents", "claude", "gemini", "skill", "schema")
}
_RAW_FOLDERS = {"raw", "_raw", "raw-sources", "raw_sources", "node_modules"}
_MAX_MEGABYTES = 32


@dataclass(frozen=True, slots=True)
class Wiki:
    files: Mapping[str, str | None]
    """Text by path below the root: empty for what is not Markdown, None for a symbolic link."""

    def pages(self) -> dict[str, str]:
        files = sorted(self.files.items())
        return {path: text for path, text in files if text is not None and is_page(path)}


def is_markdown(path: str) -> bool:
    return path.lower().endswith(".md")


def is_hidden(path: str) -> bool:
    return "/." in f"/{path}"


def is_raw(path: str) -> bool:
    folders = path.lower().split("/")[:-1]
    # raw/concepts/ would be a scope that happens to have this name.
    return not _RAW_FOLDERS.isdisjoint(folders) and (KINDS - {"sources"}).isdisjoint(folders)


def is_page(path: str) -> bool:
    if not is_markdown(path) or is_hidden(path) or is_raw(path):
        return False
    *folders, name = path.lower().split("/")
    return name not in _NO_PAGES or (name != "readme.md" and not KINDS.isdisjoint(folders))


def text_of(data: bytes) -> str:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_folder(root: Path) -> Wiki:
    """Follows no link below the root."""
    files: dict[str, str | None] = {}
    folders = [""]
    while folders:
        folder = folders.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                path = folder + entry.name
                if is_hidden(path):
                    continue
                if entry.is_symlink():
                    files[path] = None
                elif entry.is_dir():
                    folders.append(f"{path}/")
                elif entry.is_file() and is_markdown(path):
                    files[path] = _read(Path(entry))
                elif entry.is_file():
                    files[path] = ""
    return Wiki(files)


def _read(path: Path) -> str:
    if path.stat().st_size > _MAX_MEGABYTES * 2**20:
        cause = f"larger than the limit of {_MAX_MEGABYTES} MB; split the file"
        raise OSError(errno.EFBIG, cause, str(path))
    return text_of(path.read_bytes())
