"""Which file a link means."""

import posixpath
import unicodedata
from collections.abc import Iterable, Sequence


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())


class Names:
    """Finds a file by its name or any tail of its path, whatever the case."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._below: dict[tuple[str, str], list[str]] = {}
        self._exact: dict[str, list[str]] = {}
        for path in sorted(paths):
            whole = folded(path).removesuffix(".md")
            self._exact.setdefault(whole, []).append(path)
            parts = whole.split("/")
            for start in range(len(parts)):
                tail = "/".join(parts[start:])
                for depth in range(start + 1):
                    self._below.setdefault(("/".join(parts[:depth]), tail), []).append(path)

    def find(self, target: str, source: str) -> Sequence[str]:
        """The files nearest to `source` that have this name. Several, if it is ambiguous."""
        name = folded(target).removesuffix(".md")
        if name.startswith("/"):
            return self._exact.get(name[1:], ())
        folder = folded(source).rpartition("/")[0]
        if name.startswith("."):
            return self._exact.get(posixpath.normpath(posixpath.join(folder, name)), ())
        while True:
            if found := self._below.get((folder, name)):
                beside = self._exact.get(f"{folder}/{name}" if folder else name, found)
                # A page that gives its own name means its namesake, if it has one.
                if beside != [source]:
                    return beside
                if len(found) > 1 or not folder:
                    return [path for path in found[:3] if path != source] or found
            if not folder:
                return ()
            folder = folder.rpartition("/")[0]
