"""The images that a Dockerfile builds on, and the same file with others in their place."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_HEREDOC = re.compile(r"""(?:^|\s)\d*<<(-?)\s*(["']?)([A-Za-z_][\w.-]*)\2""")
_QUOTED = re.compile(r"""(<<-?\s*["'][\w.-]+["'])|"(?:\\.|[^"\\])*"|'[^']*'|\$\(\(.*?\)\)""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?([-+])([^{}]*))?\})")
_ASSIGNMENT = re.compile(r"""(\w+)=("[^"]*"|'[^']*'|\S*)""")
_FLAGS = re.compile(r"\s*\w+(?:\s+--\S+)*")


@dataclass(frozen=True, slots=True)
class Base:
    name: str
    platform: str | None = None


@dataclass(frozen=True, slots=True)
class Dockerfile:
    parts: tuple[str | Base, ...]
    has_heredoc: bool

    @property
    def bases(self) -> list[Base]:
        return list(dict.fromkeys(part for part in self.parts if isinstance(part, Base)))

    def on(self, images: Mapping[Base, str]) -> str:
        return "".join(images[part] if isinstance(part, Base) else part for part in self.parts)


def read_dockerfile(text: str, arch: str) -> Dockerfile:
    """`arch` is this machine's, as images name it."""
    known = {"PLATFORM": f"linux/{arch}", "OS": "linux", "ARCH": arch}
    values = {side + name: known[name] for side in ("BUILD", "TARGET") for name in known}
    stages: list[str] = []
    parts: list[str | Base] = []
    has_heredoc = False
    for written, line, with_heredoc in _instructions(text):
        has_heredoc |= with_heredoc
        keyword = "".join(line.split()[:1]).upper()
        if keyword == "ARG" and not stages:
            for name, value in _ASSIGNMENT.findall(line):
                values[name] = _filled(value, values)
        if keyword == "FROM":
            parts += _from(line, values, stages) or [written]
        elif keyword in ("COPY", "RUN"):
            parts += _with_sources(written, line, values, stages)
        else:
            parts.append(written)
    return Dockerfile(tuple(parts), has_heredoc)


def _instructions(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each as it is written and on one line, and whether it has a heredoc. Comments are blank."""
    directive = re.match(r"(?:#\s*\w+\s*=.*\n)*?#\s*escape\s*=\s*(`)", text, re.I)
    goes_on = re.compile(re.escape(directive[1] if directive else "\\") + r"[ \t]*\n?\Z")
    lines = iter(re.findall(r".*\n|.+", text.replace("\r\n", "\n")))
    for first in lines:
        written, joined = [first], []
        line: str | None = "" if first.lstrip().startswith("#") else first
        while line and goes_on.search(line):
            joined.append(goes_on.sub("", line))
            while (line := next(lines, None)) is not None:
                written.append(line)
                if line.strip() and not line.lstrip().startswith("#"):
                    break
        whole = "".join([*joined, line or ""]).strip()
        takes_one = re.match(r"(?i)(onbuild\s+)?(run|copy|add)\s", whole)
        bare = _QUOTED.sub(lambda found: found[1] or "_", whole)
        heredocs = _HEREDOC.findall(bare) if takes_one else []
        for dash, _, word in heredocs:
            for body in lines:
                written.append(body)
                if (body.lstrip("\t") if dash else body).rstrip("\n") == word:
                    break
        yield "".join(written), whole, bool(heredocs)


def _filled(word: str, values: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        own = values.get(found[1] or found[2], "")
        if found[3] == "+":
            return _filled(found[4], values) if own else ""
        return own or _filled(found[4] or "", values)

    return _VARIABLE.sub(value, word).replace('"', "").replace("'", "")


def _from(line: str, values: Mapping[str, str], stages: list[str]) -> list[str | Base]:
    """Adds its stage to `stages`. Nothing, if it names no image."""
    words = [_filled(word, values) for word in line.split()[1:]]
    flags = dict(word.partition("=")[::2] for word in words if word.startswith("--"))
    name, *rest = [word for word in words if not word.startswith("--")] or [""]
    is_image = name.lower() not in ("", "scratch", *stages)
    stages.append(rest[-1].lower() if rest else "")
    base = Base(name, flags.get("--platform") or None)
    return ["FROM ", base, f" {' '.join(rest)}\n"] if is_image else []


def _with_sources(
    written: str, line: str, values: Mapping[str, str], stages: list[str]
) -> Iterator[str | Base]:
    """`COPY --from` and `RUN --mount` may name an image too."""
    flags = _FLAGS.match(line)
    for word in re.findall(r"(?:--|[=,])from=([^\s,]+)", flags[0] if flags else ""):
        name = _filled(word, values)
        before, found, after = written.partition(f"from={word}")
        if found and name and not name.isdigit() and name.lower() not in stages:
            yield from (f"{before}from=", Base(name))
            written = after
    yield written
