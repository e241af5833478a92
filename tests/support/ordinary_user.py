"""Running a command as a user who is not root, but has a range of subordinate ids.

Under root that is `nobody`, in a mount namespace of its own, so the machine gets no new user.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]


def run_as_ordinary_user(folder, line, env):
    """The shell line runs in the folder, which becomes that user's and its HOME."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **env}
    argv = ["sh", "-ec", line]
    if os.geteuid() == 0:
        (ranges := folder / "ranges").write_text("nobody:200000:65536\n")
        steps = [
            ["chown", "-R", "nobody:", folder],
            *(["mount", "--bind", ranges, f"/etc/sub{kind}"] for kind in ("uid", "gid")),
            *_ways_to([folder, REPO, REPO / ".tools/agents", sys.prefix, sys.base_prefix]),
            ["cd", folder],
            ["exec", "setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *argv],
        ]
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        argv = ["unshare", "--mount", "sh", "-ec", script]
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _ways_to(paths):
    """A folder that is closed to others, such as /root, gives way to one with just these paths."""
    below = {}
    for path in sorted({Path(path).resolve() for path in paths}):
        closed = [folder for folder in path.parents if not folder.stat().st_mode & 0o001]
        if closed:
            below.setdefault(closed[-1], []).append(path)
    for closed, wanted in below.items():
        yield ["mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", "/mnt"]
        for path in wanted:
            place = Path("/mnt", path.relative_to(closed))
            yield from (["mkdir", "-p", place], ["mount", "--rbind", path, place])
        yield ["mount", "--move", "/mnt", closed]
