"""What all arms that run a program share: its surroundings, and what its ending means."""

import os
import shlex
import signal
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from fairtrial.arms.base import ArmSettings, well_formed
from fairtrial.arms.environment import Environment
from fairtrial.arms.faults import fault_in, overflow_line
from fairtrial.arms.named_paths import paths_in_variables
from fairtrial.arms.privacy import Privacy, without_files
from fairtrial.arms.watch import fingerprint, watched
from fairtrial.core.attempt import Attempt, Request
from fairtrial.core.files import File, Files, decode, encode
from fairtrial.core.job import ASIDE, MIB, Job, JobResult, Limits, for_lack_of
from fairtrial.core.outcome import Outcome
from fairtrial.core.task import Container
from fairtrial.sandbox.tools import credentials_in, search_path
from fairtrial.suite.contents import CACHES, Contents, contents_of
from fairtrial.suite.reading import shown
from fairtrial.suite.secret_files import SecretFiles
from fairtrial.suite.settings import Place
from fairtrial.suite.skill import Skill

# An arm builds whole projects, and waits on a provider's clock and not on ours.
_LIMITS = Limits(memory=None, disk=16384 * MIB, processes=4096, output=8 * MIB, fair_clock=False)
_MAX_ARGUMENT_BYTES = 128 * 1024 - 1  # Linux's MAX_ARG_STRLEN, less the closing NUL
_LAST_WORDS = 4000  # the fault that ended the run is told near the end of the output


class Surroundings:
    """An arm's `env`, `mounts`, `network` and `watch`, read once."""

    def __init__(self, settings: ArmSettings, place: Place, skills: Sequence[Skill]) -> None:
        self._settings = settings
        self._folder = place.folder
        self.environment = Environment(settings.env)
        self.privacy = Privacy(place.private)
        self.warnings = list(self.environment.warnings)
        self._watched = watched(settings.watch, place.folder, self.privacy, self.warnings)
        self._private = place.private
        self._evals = [skill.folder / "evals" for skill in skills]
        # A key in a file is a key still, and a new one keeps stored attempts.
        values, public = self.environment.values, self.environment.public
        keys = (values[name] for name in values if not public[name])
        self._key_files = [Path(key) for key in keys if os.path.isabs(key) and os.path.isfile(key)]
        self._contents: dict[str, str] = {}
        self._mounts: list[Path] = []
        for path in settings.mounts:
            if self.privacy.hides(path):
                self.warnings.append(f"mounts: no arm may see '{shown(path)}'; it is left out")
            self._mounts += self.mounts_of(path)
        for path in dict.fromkeys(paths_in_variables(public, place.folder)):
            self.track(path)

    def mounts_of(self, path: Path) -> list[Path]:
        """Track a path that the arm is to see, and warn of the secrets that are left out of it."""
        secrets = SecretFiles(self._settings.mounts)
        mounts = self.track(path, secrets)
        self.warnings += secrets.warnings("the mounts", "name the file itself in `mounts`")
        return mounts

    def track(self, path: Path, secrets: SecretFiles | None = None) -> list[Path]:
        """Put what an arm may see of the path into its identity, and give that as mounts."""
        secrets = secrets or SecretFiles(self._settings.mounts)
        # A suite may live in a skill's evals/, and mount a folder of its own from there.
        unasked = (folder for folder in self._evals if not path.is_relative_to(folder))
        mounts: list[Path] = []
        for part in Privacy([*self._private, *unasked]).visible_parts(path):
            if part != path and part.name in CACHES:
                mounts.append(part)
                continue
            credentials = credentials_in([part])  # the sandbox hides them in a whole mount
            secret = secrets.found_in(part, is_named=part == path)
            contents = contents_of(part, [*self._key_files, *credentials, *secret])
            name = self.portable(str(part))
            if contents.outputs == [path]:  # a report that is asked for by name is an input
                contents = Contents({"": fingerprint(path)}, [])
            self._contents |= {name + rest: digest for rest, digest in contents.digests.items()}
            wanted = set(credentials).intersection(self._settings.mounts)
            in_parts = contents.outputs or secret or wanted
            hidden = [*contents.outputs, *credentials, *secret] if in_parts else []
            mounts += without_files(part, hidden)
        return mounts

    def identity(self) -> object:
        return {
            "env": {name: self.portable(text) for name, text in self.environment.public.items()},
            "mounts": sorted(self.portable(str(path)) for path in self._settings.mounts),
            "network": self._settings.network,
            "watch": self._watched,
            **({"contents": self._contents} if self._contents else {}),
        }

    def portable(self, text: str) -> str:
        """The text as it would be wherever the suite's folder stood."""
        return text.replace(str(self._folder), "\0suite\0") if self._folder.name else text

    def job(
        self, argv: Sequence[str], request: Request, env: Mapping[str, str], mounts: Iterable[Path]
    ) -> Job:
        env = {**self.environment.values, **env}
        own, workspace = request.input.start.container or Container(), request.workspace
        if own.without and (image := workspace.image):
            gone = (*image.without, *own.without)
            workspace = replace(workspace, image=replace(image, without=gone))
        return Job(
            argv=argv,
            workspace=workspace,
            env={**env, "PATH": path_with_linter(env.get("PATH"))},
            aside=linter_files(),
            mounts=tuple(dict.fromkeys([*self._mounts, *mounts])),
            network=self._settings.network and own.network,
            user=own.user,
            limits=replace(_LIMITS, seconds=request.timeout, memory=own.memory),
            track_changes=True,
            paid=True,
        )


def as_argument(text: str) -> str:
    """The text with U+FFFD for each character that an argument or a variable cannot hold."""
    return well_formed(text).replace("\0", "\ufffd")


def fits_an_argument(text: str) -> bool:
    return len(text.encode(errors="replace")) <= _MAX_ARGUMENT_BYTES


def attempt_of(prompt: str, result: JobResult, *, through_shell: bool = False) -> Attempt:
    """The record of a finished job. Its changes are kept however it ended."""
    attempt = Attempt(
        prompt,
        reply=decode(result.stdout),
        changes=result.changes,
        stderr=decode(result.stderr),
        exit_code=result.exit_code,
        signal=result.signal or (_childs_signal(result.exit_code) if through_shell else None),
        seconds=result.seconds,
        not_kept=result.not_kept or None,
    )
    if result.machine_fault:
        return replace(attempt, failure=Outcome.SETUP_FAILURE, detail=result.machine_fault)
    if result.ok and not result.exceeded:
        return attempt
    last_words = f"{attempt.stderr[-_LAST_WORDS:]}\n{attempt.reply[-_LAST_WORDS:]}"
    if not (result.exceeded or attempt.signal) and (fault := fault_in(last_words)):
        return replace(attempt, failure=fault.outcome, detail=fault.detail, fatal=fault.fatal)
    if result.lacked:
        return replace(attempt, failure=Outcome.SETUP_FAILURE, detail=for_lack_of(result.lacked))
    failure, detail = _failure(attempt, result, last_words)
    return replace(attempt, failure=failure, detail=detail)


def _failure(attempt: Attempt, result: JobResult, last_words: str) -> tuple[Outcome, str]:
    if result.exceeded == "time":
        return Outcome.TIMEOUT, f"the program {result.ending}"
    if result.exceeded:
        return Outcome.CRASH, f"the program {result.ending}"
    if line := overflow_line(last_words):
        return Outcome.CONTEXT_LIMIT, line
    if attempt.signal:
        return Outcome.CRASH, f"the program died of {attempt.signal}"
    last_line = attempt.stderr.rstrip().rpartition("\n")[2].strip()[:300]
    return Outcome.TOOL_FAILURE, f"the program {result.ending}{last_line and ': '}{last_line}"


def _childs_signal(exit_code: int | None) -> str | None:
    """A shell exits with 128 + n when its last command died of signal n."""
    names = {128 + number: number.name for number in signal.Signals if number < 32}
    return names.get(exit_code or 0)


_FOLDER = ".fairtrial"
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); import fairtrial.wiki.command as c; c.main()"
)
_SCRIPT = """#!/bin/sh
here=${{0%/*}}
if [ "$1" = lint-wiki ]; then
    shift
    exec {python} -I -S -B -X utf8 -c {start} "$here/../lib" "$@"
fi
case $PATH in "$here":*)
    PATH=${{PATH#*:}}
    command -v fairtrial >/dev/null && exec fairtrial "$@"
esac
echo "usage here: fairtrial lint-wiki DIR" >&2
exit 2
"""


@cache
def linter_files() -> Files:
    """For ASIDE. It is the arm's own copy, so changing it changes no grade."""
    script = _SCRIPT.format(python=shlex.quote(sys.executable), start=shlex.quote(_START))
    modules = (each for each in files("fairtrial.wiki").iterdir() if each.name.endswith(".py"))
    return {
        f"{_FOLDER}/bin/fairtrial": File(encode(script), "executable"),
        f"{_FOLDER}/lib/fairtrial/__init__.py": File(b""),
        **{f"{_FOLDER}/lib/fairtrial/wiki/{m.name}": File(m.read_bytes()) for m in modules},
    }


def path_with_linter(path: str | None) -> str:
    """`path` is the arm's own PATH, if it sets one."""
    rest = [path] if path else map(str, search_path())
    return ":".join([f"{ASIDE}/{_FOLDER}/bin", *rest])
