"""The one place that turns users' files into text, however they were saved."""

import codecs
import gzip
import os
import zlib
from collections.abc import Callable
from pathlib import Path

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.files import File, Files
from fairtrial.core.job import MIB

MAX_FILE_BYTES = 512 * MIB

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LITTER = {"__pycache__", ".DS_Store", ".fairtrial", ".git", ".pytest_cache"}


def shown(path: Path) -> str:
    """The path as messages give it: relative to the working folder if it is inside it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def refuse(path: Path, cause: str, line: int | None = None) -> InputError:
    return InputError(Problem(cause, shown(path), line))


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file's text, unzipped, without a byte-order mark, with plain line ends."""
    data = _read_bytes(path, limit)
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        name = encoding.upper().removesuffix("-SIG")
        cause = f"byte 0x{error.object[error.start]:02x} is not {name}; save the file as UTF-8"
        raise refuse(path, cause, data.count(b"\n", 0, error.start) + 1) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_folder(
    folder: Path, leave_out: Callable[[Path], bool] = lambda _: False, *, keep_git: bool = False
) -> Files:
    """Every file below the folder, byte for byte, less caches. Links are kept as links."""
    files: dict[str, File] = {}
    litter = _LITTER - {".git"} if keep_git else _LITTER
    if keep_git and (folder / ".git/refs").is_dir():
        files[".git/refs/.keep"] = File(b"")  # git needs this folder even when it is empty
    pending = [folder]
    try:
        while pending:
            for path in pending.pop().iterdir():
                if path.name in litter or leave_out(path):
                    continue
                name = path.relative_to(folder).as_posix()
                if path.is_symlink():
                    files[name] = File(os.fsencode(os.readlink(path)), "link")
                elif path.is_dir():
                    pending.append(path)
                elif path.is_file():
                    runs = path.stat().st_mode & 0o100
                    files[name] = File(path.read_bytes(), "executable" if runs else "file")
    except OSError as error:
        raise refuse(Path(error.filename or folder), f"cannot be read: {error.strerror}") from None
    return dict(sorted(files.items()))


def _read_bytes(path: Path, limit: int) -> bytes:
    data = bytearray()
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            while len(data) <= limit and (chunk := stream.read(MIB)):
                data += chunk
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise refuse(path, f"the gzip file is damaged or cut off ({error})") from None
    except OSError as error:
        raise refuse(path, f"cannot be read: {error.strerror}") from None
    if len(data) > limit:
        raise refuse(path, f"larger than the limit of {limit // MIB} MB; split the file")
    return bytes(data)


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 with no mark: these formats start with ASCII, so every other byte is zero.
    if len(data) >= 4 and data[1] == data[3] == 0:
        return "utf-16-le"
    if len(data) >= 4 and data[0] == data[2] == 0:
        return "utf-16-be"
    return "utf-8"
