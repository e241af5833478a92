"""What Landlock can do and nono does not ask of it: a second layer of rules under nono's.

nono grants whole folders. This layer takes away the hidden files below them, and closes other
programs' sockets. An access must pass both layers.
"""

import ctypes
import os
import stat

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
ASK_VERSION, PATH_BENEATH = 1, 1
EXECUTE, READ_FILE, READ_DIR, REFER, RESOLVE_UNIX = 1, 1 << 2, 1 << 3, 1 << 13, 1 << 16
READ = EXECUTE | READ_FILE
# The versions of Landlock from which it covers each.
WITH_TCP, WITH_SIGNALS, WITH_UNIX_SOCKETS = 4, 6, 9

libc = ctypes.CDLL(None, use_errno=True)


def system_call(*arguments: object) -> int:
    result = libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def version() -> int:
    """0 if the kernel has no Landlock, or it is turned off."""
    try:
        return system_call(CREATE_RULESET, None, 0, ASK_VERSION)
    except OSError:
        return 0


def narrow(shown: list[str], hidden: list[str], own: list[str], shared: list[str]) -> None:
    """The files in `shared` can be opened by name, but not listed."""
    handled = READ | READ_DIR | REFER | (RESOLVE_UNIX if version() >= WITH_UNIX_SOCKETS else 0)
    ruleset = system_call(CREATE_RULESET, ctypes.byref(ctypes.c_uint64(handled)), 8, 0)
    avoided, around = set(hidden), set[str]()
    for path in hidden:
        while (path := os.path.dirname(path)) not in around:
            around.add(path)
    pending = list(shown)
    while pending:
        path = pending.pop()
        if path not in around or os.path.islink(path):
            _grant(ruleset, path, READ | READ_DIR)
            continue
        # A rule cannot make an exception, so each of the folder's other entries gets its own.
        _grant(ruleset, path, READ_DIR)
        pending += (entry for entry in _entries(path) if entry not in avoided)
    for path in own:
        _grant(ruleset, path, handled)
    for path in shared:
        _grant(ruleset, path, READ_FILE)
    system_call(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _entries(folder: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(folder) if not entry.is_symlink()]
    except OSError:
        return []


def _grant(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= READ
    if rights:
        rule = rights.to_bytes(8, "little") + descriptor.to_bytes(4, "little")
        system_call(ADD_RULE, ruleset, PATH_BENEATH, rule, 0)
    os.close(descriptor)
