"""What a task with an image wants written, and whether the image holds it already."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fairtrial.core.files import Changes, File, Files, Workspace, decode
from fairtrial.core.job import MIB, Job, Limits
from fairtrial.core.protocols import Sandbox

_LIMITS = Limits(seconds=120, output=16 * MIB)
_FEWEST_BYTES = 12
"""A shorter file equals another by chance, unless its name says what it is."""
_TELLING = ("expected", "answer", "solution", "solved", "truth", "golden", "oracle")
_INSTALLED = re.compile(
    r"\A/(?:usr/(?!local/s?bin/|src/)|var/(?:lib/(?:apt|dpkg)|cache|log)/|(?:lib\w*|run|logs)/)"
    r"|/(?:\.cache|\.git|\.npm|\.m2|\.cargo|__pycache__|node_modules|(?:site|dist)-packages)/"
    r"|\A/etc/(?:ld\.so\.cache|alternatives/)"
)
_LIBRARY = re.compile(r"/(?:node_modules|(?:site|dist)-packages)/[^/]+/")
"""An answer may rightly copy a package's file, such as a script for its web page."""
_NAMED = re.compile(
    r"""(?:(?<![\w/:.<>{}*$~-])/|(?<=[`'"]))[\w./-]*\w\.[A-Za-z]\w{0,7}(?![\w/(<{*])"""
)
_SEARCH = """command -v find >/dev/null && command -v sha256sum >/dev/null || exit 1
find / \\( -path /proc -o -path /sys -o -path /dev \\) -prune -o -type f \\( "$@" \\) \\
  -exec sha256sum {} + 2>/dev/null
[ $? -le 1 ]"""


def absolute(changes: Changes, workdir: str) -> Changes:
    return {posixpath.join(workdir, path): file for path, file in changes.items()}


def outputs_in(changes: Changes) -> Files:
    """Of what a good answer changed, by absolute path: not its packages, caches and logs."""
    return {
        path: file
        for path, file in changes.items()
        if file and file.kind in ("file", "executable") and not _INSTALLED.search(path)
    }


def named_in(prompt: str, workdir: str) -> list[str]:
    """Absolute paths with an extension, and relative ones in quotes, as `e.g.` is no file."""
    names = _NAMED.findall(prompt)
    placed = {posixpath.basename(name) for name in names if name.startswith("/")}
    paths = (posixpath.join(workdir, name) for name in names if name not in placed)
    return list(dict.fromkeys(map(posixpath.normpath, paths)))


def existing(paths: Sequence[str], start: Workspace, sandbox: Sandbox) -> set[str]:
    script = 'for path; do [ ! -e "$path" ] || echo "$path"; done'
    result = sandbox.run(Job(["/bin/sh", "-c", script, "sh", *paths], start))
    return set(decode(result.stdout).splitlines())


def is_told(path: str, prompt: str) -> bool:
    """Whether the prompt names the file, which is then an input that the arm is meant to read."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?![\w-])", prompt))


def sounds_like_an_answer(path: str) -> bool:
    return any(word in path.lower().replace("resol", "") for word in _TELLING)


@dataclass(frozen=True, slots=True)
class Search:
    """The files of an image that are as large as one that was sought, or have a telling name."""

    digests: Mapping[str, str]

    @classmethod
    def of(
        cls, sought: Iterable[File], start: Workspace, sandbox: Sandbox, user: str | None
    ) -> "Search | None":
        """As the arm's user, who cannot copy what it cannot read. None if it did not finish."""
        tests = [("-size", f"{size}c") for size in sorted({len(f.data) for f in sought} - {0})]
        tests += [("-ipath", f"*{word}*") for word in _TELLING]
        words = [word for test in tests for word in ("-o", *test)][1:]
        argv = ["/bin/sh", "-c", _SEARCH, "sh", *words]
        result = sandbox.run(Job(argv, start, limits=_LIMITS, user=user))
        if not result.ok or len(result.stdout) >= _LIMITS.output:
            return None
        rows = re.findall(r"^([0-9a-f]{64})  (/.*)$", decode(result.stdout), re.MULTILINE)
        return cls({path: digest for digest, path in sorted(rows, key=lambda row: row[1])})

    def copies_of(self, file: File) -> list[str]:
        digest = hashlib.sha256(file.data).hexdigest()
        same = [
            p for p, other in self.digests.items() if other == digest and not _LIBRARY.search(p)
        ]
        if len(file.data) >= _FEWEST_BYTES:
            return same
        return [path for path in same if file.data and path in self.by_name()]

    def by_name(self) -> list[str]:
        return [p for p in self.digests if sounds_like_an_answer(p) and not _INSTALLED.search(p)]
