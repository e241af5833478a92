"""A chat model cannot open the workspace, so its text files follow the prompt."""

from fairtrial.core.attempt import Request
from fairtrial.core.files import File
from fairtrial.core.protocols import Sandbox
from fairtrial.core.text import fenced, some_of

_MAX_FILES = 200
_MAX_FILE_BYTES = 32_000
_MAX_TOTAL_BYTES = 96_000
_MAX_NAMED = 30
_GENERATED = frozenset({".git", ".venv", "__pycache__", "node_modules", "_build", ".pytest_cache"})


def with_starting_files(request: Request, sandbox: Sandbox) -> str:
    """The prompt, then each text file that it does not already hold."""
    prompt = request.input.prompt
    paths = [p for p in sandbox.paths(request.workspace) if _GENERATED.isdisjoint(p.split("/"))]
    # If room runs out, it goes to the files that the prompt names and those that the task gives.
    paths.sort(key=lambda path: (path not in prompt, path not in request.input.start.files))
    blocks, left_out, room = [], [], _MAX_TOTAL_BYTES
    for path in paths[:_MAX_FILES]:
        file = sandbox.read(request.workspace, path)
        if file is None or not _is_text(file) or file.text.strip() in prompt:
            continue
        if len(file.data) > min(room, _MAX_FILE_BYTES):
            left_out.append(path)
        else:
            room -= len(file.data)
            blocks.append(f"{path}:\n" + fenced(file.text.removesuffix("\n")))
    if left_out := left_out + paths[_MAX_FILES:]:
        blocks.append(f"Not shown, for lack of room: {some_of(left_out, _MAX_NAMED)}")
    if not blocks:
        return prompt
    return "\n\n".join([prompt, "The workspace holds these files.", *blocks])


def _is_text(file: File) -> bool:
    try:
        return file.kind != "link" and "\0" not in file.data.decode()
    except UnicodeDecodeError:
        return False
