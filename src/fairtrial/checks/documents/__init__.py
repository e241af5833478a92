"""Word, Excel, PowerPoint and PDF files as text. They are parsed only in the sandbox."""

import json
import sys
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from threading import BoundedSemaphore, Lock

from fairtrial.core.errors import SandboxError
from fairtrial.core.files import File, Files
from fairtrial.core.job import ASIDE, MIB, Job, Limits
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Sandbox, Spread
from fairtrial.core.threads import KeyedLock, cores

MAX_BYTES = 50 * MIB
_LIMITS = Limits(seconds=60, memory=2048 * MIB, output=128 * MIB)
_KINDS = {
    **dict.fromkeys((".docx", ".docm", ".dotx"), "word"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx"), "excel"),
    **dict.fromkeys((".pptx", ".pptm", ".potx", ".ppsx"), "slides"),
    ".pdf": "pdf",
}
_OTHER_FORMATS = (".doc", ".xls", ".xlsb", ".ppt", ".odt", ".ods", ".odp", ".pages", ".numbers")
_BOOT = "import sys; sys.path.insert(0, sys.argv.pop()); from _converter import main; main.main()"
_BYTES_REMEMBERED = 128 * MIB
# Checks on text run in as many threads as there are chat requests.
_CONVERTERS = BoundedSemaphore(cores())


class Unreadable(Exception):
    """A check on this file cannot run. The message names the file and the cause."""


@dataclass(frozen=True, slots=True)
class Document:
    labelled: str
    """For the judge: with labels for slides, cells, comments, tracked changes and the like."""
    words: str
    """For searches: the document's own words, with tracked changes accepted, and no label."""
    wrapped: bool = False
    """A line may end in the middle of a sentence."""
    unread: Sequence[str] = ()
    """The parts that may hold words which could not be read, such as "page 3"."""
    pictures: Sequence[bytes] = ()
    """What "[picture 1]" and so on stand for in `labelled`. Empty if it cannot be taken out."""


_remembered: OrderedDict[str, Document | str] = OrderedDict()
_remembering, _converting = Lock(), KeyedLock()


def is_document(path: str, file: File) -> bool:
    suffix = PurePosixPath(path).suffix.lower()
    binary = suffix in _OTHER_FORMATS and b"\0" in file.data
    return file.kind != "link" and (suffix in _KINDS or binary)


def read_document(sandbox: Sandbox, path: str, file: File) -> Document:
    """Raises Unreadable. Equal files are converted once, however many checks read them."""
    suffix = PurePosixPath(path).suffix.lower()
    read: Document | str
    if suffix not in _KINDS:
        read = f"{suffix} files are not read; ask for .docx, .xlsx, .pptx or .pdf"
    elif len(file.data) > MAX_BYTES:
        read = f"it is larger than the limit of {MAX_BYTES // MIB} MB"
    else:
        read = _converted_once(sandbox, _KINDS[suffix], file.data)
    if isinstance(read, str):
        raise Unreadable(f"{path} cannot be read: {read}")
    return read


def _converted_once(sandbox: Sandbox, kind: str, data: bytes) -> Document | str:
    key = key_of(kind, data)
    with _converting(key):
        if (read := _remembered.get(key)) is None:
            read = _converted(sandbox, kind, data)
            with _remembering:
                _remembered[key] = read
                held = sum(map(_size, _remembered.values()))
                while held > _BYTES_REMEMBERED:
                    held -= _size(_remembered.popitem(last=False)[1])
    return read


def _size(read: Document | str) -> int:
    """With a flat share, which bounds the number of small ones."""
    parts = [read] if isinstance(read, str) else [read.labelled, read.words, *read.pictures]
    return 10_000 + sum(map(len, parts))


def _converted(sandbox: Sandbox, kind: str, data: bytes) -> Document | str:
    """The document, or why it cannot be read."""
    job = Job(
        [sys.executable, "-P", "-B", "-c", _BOOT, kind, ASIDE],
        stdin=data,
        env={"OPENBLAS_NUM_THREADS": "1"},  # openpyxl imports numpy where it is installed
        aside=_converter(),
        limits=_LIMITS,
    )
    with nullcontext() if isinstance(sandbox, Spread) else _CONVERTERS:
        result = sandbox.run(job)
    if result.exceeded:
        return f"its conversion {result.ending}"
    if not result.ok:
        last = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SandboxError(f"the converter of documents {result.ending}: {last}")
    fields = json.loads(result.stdout)
    if "refused" in fields:
        return str(fields["refused"])
    return Document(**fields | {"pictures": list(map(b64decode, fields["pictures"]))})


@cache
def _converter() -> Files:
    sources = (Path(__file__).parent / "converter").glob("*.py")
    return {f"_converter/{source.name}": File(source.read_bytes()) for source in sources}
