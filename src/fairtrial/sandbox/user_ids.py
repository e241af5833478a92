"""The users of an image, as users of this machine."""

import os
import pwd
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.core.files import decode
from fairtrial.sandbox.tools import locate


def map_users(pid: int) -> None:
    """Fill the user namespace of that process as buildah does, so that files keep their owners."""
    for kind, own in (("uid", os.getuid()), ("gid", os.getgid())):
        table = Path(f"/proc/{pid}/{kind}_map")
        if os.getuid() == 0:
            ours = map(str.split, Path(f"/proc/self/{kind}_map").read_text().splitlines())
            table.write_text("".join(f"{first} {first} {count}\n" for first, _, count in ours))
        else:
            _map_for_a_user(pid, kind, own)


def _map_for_a_user(pid: int, kind: str, own: int) -> None:
    helper, ranges = locate(f"new{kind}map"), _granted(Path(f"/etc/sub{kind}"))
    if not (helper and ranges):
        raise SandboxError(
            "an ordinary user needs a range of ids to run an image: `sudo apt-get install uidmap`,"
            " then `sudo usermod --add-subuids 100000-165535 --add-subgids 100000-165535 $USER`"
        )
    numbers, inside = [pid, 0, own, 1], 1
    for first, count in ranges:
        numbers += [inside, first, count]
        inside += count
    done = subprocess.run([helper, *map(str, numbers)], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SandboxError(f"the image's users cannot be mapped: {done.stderr.strip()}")


def _granted(table: Path) -> list[tuple[int, int]]:
    try:
        names = {str(os.getuid()), pwd.getpwuid(os.getuid()).pw_name}
    except KeyError:
        return []
    return sorted((first, count) for who, first, count in id_ranges(table) if who in names)


def id_ranges(table: Path) -> list[tuple[str, int, int]]:
    """The owner, first id and count of each row of /etc/subuid or /etc/subgid."""
    with suppress(OSError):
        rows = re.findall(r"^([^:\n]+):(\d+):(\d+)", decode(table.read_bytes()), re.M)
        return [(who, int(start), int(count)) for who, start, count in rows]
    return []
