"""An arm's `files` in one workspace: laid over it, hidden from git, and none of its changes."""

import posixpath
import re
from dataclasses import replace

from fairtrial.core.attempt import Request
from fairtrial.core.files import Changes, File, Workspace, encode, stays_inside
from fairtrial.core.job import ASIDE, Job
from fairtrial.core.protocols import Sandbox

_LISTS = ".fairtrial/own"

# Shell functions. $own is where the lists are, or empty. A project's .gitignore outranks our
# patterns, so a file that it takes back (`!.claude/settings.json`) is marked as a later addition.
HIDING = """\
own=$FAIRTRIAL_OWN
unset FAIRTRIAL_OWN
own_git() { git -c safe.directory='*' --literal-pathspecs "$@"; }
own_in_index() { xargs -0 git -c safe.directory='*' --literal-pathspecs ls-files -z "$@" -- \\
  < "$own.paths"; }
own_exclude() {
  [ -z "$own" ] || { mkdir -p .git/info && cat "$own.exclude" >> .git/info/exclude; }
}
own_unstage() { [ -z "$own" ] || own_in_index | own_git update-index -z --force-remove --stdin; }
own_hide() {
  [ "$own" ] && command -v git > /dev/null || return 0
  own_in_index --others --exclude-standard |
    own_git add -N --pathspec-from-file=- --pathspec-file-nul 2> /dev/null
  own_in_index | own_git update-index -z --skip-worktree --stdin
}
"""


def through_links(folder: str, workspace: Workspace, sandbox: Sandbox) -> str:
    """Where a folder really is. Many projects link one agent's skills to another's."""
    real = ""
    for name in folder.split("/"):
        parent, real = real, posixpath.join(real, name)
        if (file := sandbox.read(workspace, real)) and file.kind == "link":
            target = posixpath.normpath(posixpath.join(parent, file.text))
            real = target if stays_inside(target) else real
    return real


class Overlay:
    """With the task's copies of a skill on trial taken out. A removed path may be a folder."""

    def __init__(self, files: Changes, request: Request, sandbox: Sandbox) -> None:
        withheld = filter(stays_inside, request.input.withheld or ())  # the rest are an image's
        wanted = {**dict.fromkeys(withheld), **files}
        self._laid: dict[str, File | None] = {}
        for path, file in wanted.items():
            folder, name = posixpath.split(path)
            real = folder and through_links(folder, request.workspace, sandbox)
            self._laid[posixpath.join(real, name)] = file
        there = sandbox.paths(request.workspace) if self._laid else ()
        self._changes = dict.fromkeys(filter(self.holds, there)) | {
            path: file for path, file in self._laid.items() if file
        }

    def __bool__(self) -> bool:
        return bool(self._laid)

    def holds(self, path: str) -> bool:
        while path and self._laid:
            if path in self._laid:
                return True
            path = path.rpartition("/")[0]
        return False

    def over(self, job: Job) -> Job:
        """For a job whose script starts with `HIDING`."""
        if not self._laid:
            return job
        patterns = (re.sub(r"[][*?\\ ]", r"\\\g<0>", path) for path in self._laid)
        lists = {
            f"{_LISTS}.paths": File(encode("".join(f"{path}\0" for path in self._laid))),
            f"{_LISTS}.exclude": File.of("\n" + "".join(f"/{each}\n" for each in patterns)),
        }
        return replace(
            job,
            workspace=job.workspace.with_changes(self._changes),
            aside={**job.aside, **lists},
            env={**job.env, "FAIRTRIAL_OWN": f"{ASIDE}/{_LISTS}"},
        )
