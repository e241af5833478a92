"""The users of an image, as users of this machine."""

import os
import pwd
import subprocess
from pathlib import Path

from fairtrial.core.errors import SandboxError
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


def _granted(file: Path) -> list[tuple[int, int]]:
    try:
        names = {str(os.getuid()), pwd.getpwuid(os.getuid()).pw_name}
        rows = [line.strip().split(":") for line in file.read_text().splitlines()]
        return sorted((int(row[1]), int(row[2])) for row in rows if row[0] in names and row[2:])
    except (OSError, KeyError, ValueError):
        return []
