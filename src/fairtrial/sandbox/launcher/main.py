"""One job from start to end."""

import errno
import marshal
import os
import sys

from fairtrial.sandbox.launcher.changes import report_changes, snapshot
from fairtrial.sandbox.launcher.folders import copy, lay, listing, read, remove
from fairtrial.sandbox.launcher.linux import Kernel
from fairtrial.sandbox.launcher.messages import LaunchResult, LaunchSpec
from fairtrial.sandbox.launcher.packing import collected
from fairtrial.sandbox.launcher.program import Executed, Program
from fairtrial.sandbox.launcher.supervisor import Abandoned, Supervisor

OVERLAY_FROM = 2000
"""Smaller bases are copied, since an overlay refuses to rename the folders of its base."""


def main(fields: dict[str, object], kind: type[Executed] = Executed) -> None:
    order = LaunchSpec()
    vars(order).update(fields)
    try:
        try:
            report = carry_out(order, kind)
        except (OSError, ValueError) as error:
            report = LaunchResult()
            report.fault = str(error)
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                report.least_free = 0
        with open(1, "wb", closefd=False) as pipe:
            marshal.dump(vars(report), pipe)
    except (Abandoned, BrokenPipeError):
        _clear(order)
    os._exit(0)


def carry_out(order: LaunchSpec, kind: type[Executed] = Executed) -> LaunchResult:
    os.umask(0o022)
    _prepare(order)
    return supervise(order, kind(order.channel))


def supervise(order: LaunchSpec, program: Program) -> LaunchResult:
    """Run the program in folders that are laid, and read back what it left."""
    program.arrange(order)
    before = snapshot(order.workspace) if order.track_changes else {}
    report = Supervisor(order, program).run()
    report.lacked = program.lacked()
    if order.track_changes:
        layer = order.layers[order.workspace]
        if not report_changes(report, before, order.workspace, layer, order.base):
            report.status, report.exceeded = None, report.exceeded or "disk"
    report.collected = [collected(folder, path) for folder, path in order.collect]
    return report


def _prepare(order: LaunchSpec) -> None:
    kernel = Kernel() if sys.platform == "linux" else None
    if order.base and not (kernel and _overlay(kernel, order, order.base)):
        copy(order.base, order.workspace)
        for path in order.left_out:
            remove(f"{order.workspace}/{path}")
    for folder, layer in order.layers.items():
        lay(folder, layer)
    if kernel and order.confined:
        kernel.volunteer_for_oom()
        if order.started_by_root:
            kernel.protect_from_root()
        kernel.seal()
    elif kernel:
        kernel.adopt_orphans()
    if order.base and not order.confined:
        _relocate(order)


def _overlay(kernel: Kernel, order: LaunchSpec, base: str) -> bool:
    if not order.confined or order.keep or len(listing(base, most=OVERLAY_FROM)) < OVERLAY_FROM:
        return False
    return kernel.mount_overlay(base, order.workspace, f"{order.scratch}/overlay")


def _relocate(order: LaunchSpec) -> None:
    """Point virtual environments at this workspace, and away from the one that they were made in.

    Only unconfined jobs need it: their workspaces differ in the name of the scratch folder.
    """
    import re

    jobs, here = os.fsencode(os.path.dirname(order.scratch)), os.fsencode(order.workspace)
    earlier = re.compile(re.escape(jobs) + rb"/\w+/workspace")
    for path in listing(order.workspace):
        if re.search(r"(^|/)(bin/[^/]+|__editable__[^/]+|[^/]+\.(pth|egg-link))$", path):
            entry = read(order.workspace, path, most=1 << 20)
            if entry and path not in order.layers[order.workspace] and earlier.search(entry[0]):
                lay(order.workspace, {path: (earlier.sub(lambda _: here, entry[0]), *entry[1:])})


def _clear(order: LaunchSpec) -> None:
    """Free the job's disk space, since fairtrial may be dead."""
    try:
        remove(order.scratch)
    except OSError:
        return  # A mount point stays; the next sandbox to open sweeps it up.
