"""The workspace as an agent finds it: a git repository, with its skills where it looks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fairtrial.arms.agents.overlay import HIDING, Overlay
from fairtrial.arms.git_state import Read, with_git_deeds
from fairtrial.core.files import Changes, File, Traces, decode
from fairtrial.core.job import ASIDE, Job, JobResult
from fairtrial.core.protocols import Sandbox
from fairtrial.suite.skill import FRONT_MATTER, MANIFEST, Skill, declared_name

_NOT_READY = "fairtrial could not prepare the workspace"
_MODEL_ONLY = re.compile(r"""^user-invocable:[ \t]*["']?(false|no|off)\b""", re.I | re.MULTILINE)

# Its arguments: the folders of the placed skills, "--", and the agent's command line. A repository
# also keeps the agents from looking for skills in the folders above. The commit's date is fixed
# because agents put the log in their prompt, and it should be the same in every arm.
# What this wrote to .git goes to descriptor 3, where the agent cannot alter it: a line that says
# if the repository is new, then each file's size and path on a line, and its bytes.
_BEGIN = f"""{HIDING}\
fail() {{ echo "{_NOT_READY}: $1" >&2; exit 125; }}
new=
"""
_AS_A_REPOSITORY = f"""\
if [ ! -d .git ]; then
  new=yes
  rm -f .git
  git -c init.defaultBranch=main init -q --template= || fail "git init failed"
fi
while [ "$1" != -- ]; do
  [ -r "$1/{MANIFEST}" ] || fail "$1/{MANIFEST} cannot be read"
  mkdir -p .git/info && printf '\\n/%s/\\n' "$1" >> .git/info/exclude || fail "git is read-only"
  [ "$new" ] || git ls-files -z -- "$1" | git update-index -z --skip-worktree --stdin
  shift
done
shift
if [ "$new" ]; then
  git add -A --ignore-errors 2> /dev/null
  own_unstage
  GIT_AUTHOR_DATE=2000-01-01T00:00:00Z GIT_COMMITTER_DATE=2000-01-01T00:00:00Z \\
    git -c maintenance.auto=false -c gc.auto=0 commit -q -n --allow-empty -m Start ||
    fail "git commit failed"
fi < /dev/null
"""
# An image stays as its task made it, with no repository of ours.
_IN_AN_IMAGE = """\
command -v bash > /dev/null || fail "the image has no bash, with which agents run commands"
"""
_END = """\
[ ! -d .git ] || { own_exclude && own_hide; } < /dev/null || fail "git cannot hide the arm's files"
echo "$new" >&3
for path in .git/index .git/info/exclude ${new:+.git/HEAD .git/config .git/refs/heads/*} \\
  ${new:+.git/reftable/*}; do
  [ ! -f "$path" ] || { wc -c "$path" && cat "$path"; } >&3
done
exec "$@" 3>&-
"""
_GIT_CONFIG = File.of("[user]\nname = agent\nemail = agent@localhost\n[safe]\ndirectory = *\n")


def known_as(skill: Skill) -> str:
    """The name that agents call a skill by: that in its front matter, else its folder's."""
    return declared_name(skill.text) or re.sub(r"[^\w.-]+", "-", skill.name)


def is_model_only(skill: Skill) -> bool:
    return bool(_MODEL_ONLY.search(skill.text.partition("\n---")[0]))


def is_described(skill: Skill) -> bool:
    front = FRONT_MATTER.match(skill.text)
    fields = (
        re.findall(r"""^\s*["']?(name|description)["']?\s*:""", front[1], re.M) if front else []
    )
    return len(set(fields)) == 2


class Placement:
    """Skills in an agent's folder for them. Without such a folder they lie beside the workspace."""

    def __init__(self, skills: Sequence[Skill], folder: str | None, overlay: Overlay) -> None:
        self._overlay = overlay
        self._inside = folder is not None
        self._skills = {f"{folder or 'skills'}/{known_as(skill)}": skill for skill in skills}
        self._files = {
            f"{place}/{path}": file
            for place, skill in self._skills.items()
            # Agents read UTF-8 alone, and miss front matter that follows a byte-order mark.
            for path, file in {**skill.files, MANIFEST: File.of(skill.text)}.items()
        }

    def prepared(self, job: Job, sandbox: Sandbox) -> Job:
        places = list(self._skills) if self._inside else []
        job = self._overlay.over(job)
        argv = ["sh", "-c", _BEGIN + _AS_A_REPOSITORY + _END, "sh", *places, "--", *job.argv]
        job = replace(job, argv=argv, channel=True, home={".gitconfig": _GIT_CONFIG, **job.home})
        if not (self._skills and self._inside):
            return self._beside(job)
        namesakes = dict.fromkeys(filter(self._is_in_a_skill, sandbox.paths(job.workspace)))
        return replace(job, workspace=job.workspace.with_changes(namesakes | self._files))

    def in_an_image(self, job: Job) -> Job:
        """The skills lie in the user's own folder for them, where tasks with an image put them."""
        job = self._overlay.over(job)
        argv = ["/bin/sh", "-c", _BEGIN + _IN_AN_IMAGE + _END, "sh", *job.argv]
        job = replace(job, argv=argv, channel=True)
        if self._inside:
            return replace(job, home={**job.home, **self._files})
        return self._beside(job)

    def _beside(self, job: Job) -> Job:
        if not self._skills:
            return job
        env = {**job.env, "FAIRTRIAL_SKILL": f"{ASIDE}/{next(iter(self._skills))}"}
        return replace(job, aside={**job.aside, **self._files}, env=env)

    def for_a_command(self, job: Job) -> Job:
        """A command gets no repository that its task lacks."""
        if not self._overlay:
            return job
        argv = ["/bin/sh", "-c", _BEGIN + _END, "sh", *job.argv]
        return replace(self._overlay.over(job), argv=argv, channel=True)

    def agents_own(self, changes: Changes) -> Changes:
        return {path: file for path, file in changes.items() if not self._holds(path)}

    def traces(self, result: JobResult, start: Read) -> Traces:
        """Less the skills' folders, and with our own work in `.git` as no deed of the agent's."""
        new, _, rest = result.channel.partition(b"\n")
        prepared = {}
        while heading := re.match(rb" *(\d+) (.+)\n", rest):
            end = heading.end() + int(heading[1])
            prepared[decode(heading[2])], rest = File(rest[heading.end() : end]), rest[end:]
        deeds = {path: how for path, how in result.traces.deeds.items() if not self._holds(path)}
        own = replace(result.traces, layer=self.agents_own(result.traces.layer), deeds=deeds)
        return with_git_deeds(own, start, prepared, ours=bool(new))

    def _holds(self, path: str) -> bool:
        return self._is_in_a_skill(path) or self._overlay.holds(path)

    def _is_in_a_skill(self, path: str) -> bool:
        return self._inside and any(path.startswith(f"{place}/") for place in self._skills)


def unprepared(result: JobResult) -> str | None:
    """Why the agent never started, if it did not."""
    last_line = decode(result.stderr).rstrip().rpartition("\n")[2]
    if result.exit_code == 125 and last_line.startswith(_NOT_READY):
        return last_line
    if result.exit_code in (126, 127) and not result.stdout:
        return f"the program could not be started: {last_line[:300]}"
    return None
