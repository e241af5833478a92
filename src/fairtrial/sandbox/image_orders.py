"""Between a job in an image and its launcher's messages."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from fairtrial.core.errors import SandboxError
from fairtrial.core.files import Changes, File, Image, Workspace
from fairtrial.core.job import ASIDE, HOME, IMAGE_PATH, WORKSPACE, Job, JobResult
from fairtrial.sandbox.launcher.image_order import OWN, ImageResult, ImageSpec, Stamp
from fairtrial.sandbox.launcher.messages import Layer
from fairtrial.sandbox.launcher.packing import PACKED
from fairtrial.sandbox.tools import certificate_variables
from fairtrial.sandbox.translation import Places, layer_of, order_for, plain_path, result_of

SCRATCH, ASIDE_AT = f"{OWN}/scratch", f"{OWN}/aside"
USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
"""Docker's, for an image that sets none."""


def lent_to(job: Job) -> dict[str, Path]:
    """All that it sees of this machine, by its place in the image."""
    lent = {str(path.absolute()): path for path in job.mounts if path.exists()}
    lent |= dict(_certificates(job).values())
    return lent | {_absolute(place): path for place, path in job.lent.items()}


def _certificates(job: Job) -> dict[str, tuple[str, Path]]:
    """By variable. They have a place of their own, as a job may install the image's."""
    named = certificate_variables() if job.network else {}
    found = {name: Path(path).resolve() for name, path in named.items() if Path(path).exists()}
    return {name: (f"{OWN}/certificates{path}", path) for name, path in found.items()}


def image_order(job: Job, image: Image, layer: Changes) -> ImageSpec:
    if job.keep_at or job.copies:
        raise SandboxError("a job in an image can neither keep its folder nor come from a cluster")
    workdir = posixpath.normpath(posixpath.join("/", image.workdir))
    places = Places(SCRATCH, workdir, HOME, ASIDE_AT, "/tmp", None, confined=True)
    order = ImageSpec()
    plain = replace(job, workspace=Workspace(), collect=(), home={}, aside={})
    vars(order).update(vars(order_for(plain, places, {})))
    given = {"PATH": USUAL_PATH, "HOME": HOME, **image.env}
    env = given | {name: place for name, (place, _) in _certificates(job).items()}
    env |= {name: text.replace(IMAGE_PATH, given["PATH"]) for name, text in job.env.items()}
    order.env = {places.fill(name): places.fill(text) for name, text in env.items()}
    order.image_user, order.user = image.user, job.user or image.user
    order.without = list(map(_absolute, image.without))
    order.layer, order.stamps = _layer_of(layer)
    order.home = layer_of(job.home)
    order.private = {_absolute(place): layer_of(files) for place, files in job.private.items()}
    order.private[ASIDE_AT] = layer_of(job.aside)
    order.lent = {place: str(path.resolve()) for place, path in lent_to(job).items()}
    folders = {WORKSPACE: workdir, HOME: HOME, ASIDE: ASIDE_AT} | {
        f"{p}/": p for p in order.private
    }
    order.collect = [_folder_and_path(path, folders) for path in job.collect]
    logs = (path for folder, path in order.collect if folder == HOME and path != PACKED)
    own = [f"{HOME}/{path.removesuffix('/**')}" for path in (*order.home, *logs)]
    order.untracked = [path.replace(WORKSPACE, workdir) for path in (*job.untracked, *own)]
    order.stays, order.reverted = False, []
    return order


def name_files(name_server: str | None) -> Layer:
    """This machine's, as Docker writes them into each container."""
    texts = {name: Path("/", name) for name in ("etc/hosts", "etc/resolv.conf")}
    found = {name: path.read_bytes() for name, path in texts.items() if path.is_file()}
    if name_server:
        rest = re.sub(rb"(?m)^nameserver.*\n?", b"", found.get("etc/resolv.conf", b""))
        found["etc/resolv.conf"] = f"nameserver {name_server}\n".encode() + rest
    return {name: (data, "file", None) for name, data in found.items()}


def image_result(job: Job, report: ImageResult, machine_fault: str | None) -> JobResult:
    result = result_of(job, report, machine_fault)
    layer = _stamped(result.traces.layer, report.stamps)
    traces = replace(result.traces, layer=layer, running=tuple(report.running) or None)
    return replace(result, changes=_stamped(result.changes, report.stamps), traces=traces)


def _stamped(changes: Changes, stamps: Mapping[str, Stamp]) -> Changes:
    def stamped(file: File, stamp: Stamp) -> File:
        return replace(file, owner=stamp[0], modified=stamp[1], twin=stamp[2])

    return {p: stamped(f, stamps[p]) if f and p in stamps else f for p, f in changes.items()}


def _layer_of(changes: Changes) -> tuple[Layer, dict[str, Stamp]]:
    layer: Layer = {}
    stamps: dict[str, Stamp] = {}
    for path, file in changes.items():
        root = "/" * path.startswith("/")
        for name, entry in layer_of({path.removeprefix(root): file}).items():
            layer[root + name] = entry
            if file:
                stamps[root + name] = file.owner, file.modified, file.twin
    return layer, stamps


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise SandboxError(f"the path {path!r} in an image must be absolute")
    return f"/{plain_path(path.lstrip('/'))}"


def _folder_and_path(path: str, folders: Mapping[str, str]) -> tuple[str, str]:
    for start in sorted(folders, key=len, reverse=True):
        if path.startswith(start):
            return folders[start], plain_path(path.removeprefix(start).lstrip("/"))
    folder, name = posixpath.split(_absolute(path).removesuffix("/**"))
    return folder, name + "/**" * path.endswith("/**")
