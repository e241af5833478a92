"""The files and folders that an agent's `args` and an arm's `env` name."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fairtrial.core.files import Workspace, stays_inside

_TAKES_A_PATH = re.compile(r"-[\w-]*(file|path|dir|directory|directories|config|settings|schema)s?")
_SEPARATOR = re.compile(r"""[\s=,:;@"'\[\]{}()]+""")
_NOT_AN_INPUT = re.compile(
    r"(^|_)(LOGS?|LOGFILE|OUT|OUTPUT|TE?MP|TMPDIR|CACHE|PWD|OLDPWD|SHELL|CERTS?|CAINFO|CA_BUNDLE)"
    r"(_(FILE|DIR|PATH|HOME))?$",
    re.IGNORECASE,
)
_SYSTEM = ("/usr/", "/lib/", "/bin/", "/sbin/", "/nix/", "/run/", "/dev/", "/proc/", "/sys/")


@dataclass(frozen=True, slots=True)
class NamedArgument:
    """An argument that is a path, alone or after "--option="."""

    index: int
    option: str
    name: str
    path: Path

    def is_in(self, workspace: Workspace) -> bool:
        """Whether the task has one of that name, which is then the one meant."""
        if not stays_inside(self.name):
            return False
        name = str(PurePosixPath(self.name))
        if any(
            file and f"{path}/".startswith(f"{name}/") for path, file in workspace.layer.items()
        ):
            return True
        return workspace.base is not None and os.path.lexists(workspace.base / name)


def option_in(word: str) -> str:
    """The `--name=` with which a word of a command line starts, or nothing."""
    return match[0] if (match := re.match(r"--?[\w-]+=", word)) else ""


def named_arguments(args: Sequence[str], folder: Path) -> Iterator[NamedArgument]:
    for index, argument in enumerate(args):
        option = option_in(argument)
        name, flag = argument.removeprefix(option), option[:-1] or args[max(index - 1, 0)]
        # In `--agent reviewer` the word is a name, even if a folder has that name too.
        is_path = re.search(r"[/.]", name) or _TAKES_A_PATH.fullmatch(flag)
        if is_path and (path := _found(name, folder)):
            yield NamedArgument(index, option, name, path)


def paths_within(text: str, folder: Path) -> Iterator[Path]:
    """As in `instructions="/srv/rules.md"`, `@rules.md`, `/a:/b` and JSON."""
    for piece in dict.fromkeys([text, *_SEPARATOR.split(text)]):
        path = _found(piece, folder) if re.search(r"[/.]", piece) else None
        if path and ("/" in piece or path.is_file()):
            yield path


def paths_in_variables(variables: Mapping[str, str], folder: Path) -> Iterator[Path]:
    for name, value in variables.items():
        if _NOT_AN_INPUT.search(name):
            continue
        for path in paths_within(value, folder):
            # The machine's own programs are not the arm's, and those that it names are hashed.
            if path.is_relative_to(folder) or not (name == "PATH" or name.endswith("HOME")):
                yield path
        if re.search(r"_(FILE|DIR|PATH)$", name) and (whole := _found(value, folder)):
            yield whole


def _found(name: str, folder: Path) -> Path | None:
    """None also for a place that is the machine's or the sandbox's, such as /tmp or `.`."""
    if not name or "\0" in name or set(name) <= set("./"):
        return None
    path = Path(os.path.abspath(folder / os.path.expanduser(name)))
    if not (os.path.isfile(path) or os.path.isdir(path)):
        return None
    return path if path.is_relative_to(folder) or not is_the_machines(path) else None


def is_the_machines(path: Path) -> bool:
    shared = (Path(os.path.expanduser("~")), Path(tempfile.gettempdir()), Path("/var/tmp"))
    is_shared = len(path.parts) <= 2 or any(place.is_relative_to(path) for place in shared)
    return (is_shared and path.is_dir()) or f"{path}/".startswith(_SYSTEM)
