"""An arm's job in a task's image, where it finds its own skills and no other that is on trial."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairtrial.arms.base import ArmSettings
from fairtrial.arms.environment import Environment
from fairtrial.core.attempt import Request
from fairtrial.core.files import File, Image
from fairtrial.core.job import IMAGE_PATH, Job
from fairtrial.sandbox.tools import in_system
from fairtrial.suite.skill import Skill
from fairtrial.suite.skill_arms import task_of
from fairtrial.workspaces.image_skills import copies_in, notes_in

_INSTALLED = frozenset({"node_modules", ".venv", "venv", "__pycache__"})


def in_image(job: Job, settings: ArmSettings, request: Request, skills: Sequence[Skill]) -> Job:
    """The image's copies of the arm's skills become the arm's version."""
    image = job.workspace.image
    if image is None:
        return job
    gone = {path for path in request.input.withheld or () if path.startswith("/")}
    wanted: dict[str, File] = {}
    for skill in skills:
        copies = copies_in(image.root, skill)
        gone -= copies.paths
        if task_of(skill.folder):
            gone -= notes_in(image.root, skill.folder.parent)
        wanted |= {
            at: skill.files[path] for at, path in copies.loose.items() if path in skill.files
        }
        for folder in copies.folders:
            files = {f"{folder}/{path}": file for path, file in skill.files.items()}
            try:
                gone.update(set(_files_in(image, folder)) - files.keys())
            except PermissionError:  # it belongs to another of the image's users
                gone.add(folder)
            wanted |= files
    inside = f"{image.workdir.rstrip('/')}/"
    laid = {
        path.removeprefix(inside): file
        for path, file in wanted.items()
        if not _holds(image, path, file)
    }
    workspace = replace(
        job.workspace, image=replace(image, without=[*image.without, *sorted(gone)])
    )
    workspace = replace(workspace, layer={**laid, **workspace.layer})
    own_path = Environment(settings.env).values.get("PATH")
    env = {**job.env, "PATH": ":".join(filter(None, (IMAGE_PATH, own_path)))}
    # What a program runs on here would cover the image's own tools.
    mounts = [
        path
        for path in job.mounts
        if not (in_system(path) and os.path.lexists(replace(image, workdir=str(path)).folder))
        or any(map(path.is_relative_to, settings.mounts))
    ]
    return replace(job, workspace=workspace, env=env, mounts=mounts, programs=())


def _files_in(image: Image, folder: str) -> Iterator[str]:
    """Less the links and packages that a Dockerfile adds."""
    for entry in list(os.scandir(f"{image.root}{folder}")):
        if entry.is_file(follow_symlinks=False):
            yield f"{folder}/{entry.name}"
        elif entry.is_dir(follow_symlinks=False) and entry.name not in _INSTALLED:
            yield from _files_in(image, f"{folder}/{entry.name}")


def _holds(image: Image, path: str, file: File) -> bool:
    if any(f"{path}/".startswith(f"{gone.rstrip('/')}/") for gone in image.without):
        return False
    real = replace(image, workdir=path).folder
    try:
        return (
            real.is_file()
            and real.stat().st_size == len(file.data)
            and real.read_bytes() == file.data
        )
    except OSError:
        return False
