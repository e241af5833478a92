"""A job without namespaces: its program is walled in by Landlock or Seatbelt, through nono.

The launcher stays outside the walls, where the job can neither signal nor trace it.
"""

import _socket
import os
import sys

from fairtrial.sandbox.launcher.folders import listing
from fairtrial.sandbox.launcher.landlock import narrow
from fairtrial.sandbox.launcher.linux import Kernel
from fairtrial.sandbox.launcher.main import main as launch
from fairtrial.sandbox.launcher.messages import LaunchSpec
from fairtrial.sandbox.launcher.program import Executed
from fairtrial.sandbox.launcher.sentry import Sentry, post

WALLED = b"walled"
NOBODY = 65534


class Walls:
    """It travels as `LaunchSpec.walls`. All paths are real ones."""

    library: str
    """nono's compiled module."""
    shown: list[str]
    hidden: list[str]
    """The deepest of `shown` and `hidden` wins."""
    own: list[str]
    shared: list[str]
    """Devices and folders that every job may write."""
    seatbelt_rules: list[str]
    network: bool
    as_nobody: bool


class Walled(Executed):
    _sentry: Sentry | None = None

    def arrange(self, order: LaunchSpec) -> None:
        self._walls = walls = Walls()
        vars(walls).update(order.walls)
        for folder in walls.own if walls.as_nobody else ():
            for path in ("", *listing(folder)):
                os.lchown(f"{folder}/{path}", NOBODY, NOBODY)

    def lacked(self) -> str | None:
        return self._sentry.lacked if self._sentry else None

    def start(self, order: LaunchSpec) -> None:
        near, self._far = _socket.socketpair()
        super().start(order)
        self._far.close()
        word, attached, *_ = near.recvmsg(4096, _socket.CMSG_SPACE(4))
        if word != WALLED:
            raise OSError(f"cannot wall it in: {word.decode(errors='replace')}")
        for _, _, listener in attached:
            writable = [*self._walls.own, *filter(os.path.isdir, self._walls.shared)]
            self._sentry = Sentry(int.from_bytes(listener, sys.byteorder), writable)

    def _enter(self) -> None:
        try:
            attached = [
                (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.to_bytes(4, sys.byteorder))
                for listener in _wall_in(self._walls)
            ]
            self._far.sendmsg([WALLED], attached)
        except BaseException as error:  # A panic in Rust is no Exception.
            self._far.send(os.fsencode(str(error)))
            os._exit(1)


def main(fields: dict[str, object]) -> None:
    launch(fields, Walled)


def _wall_in(walls: Walls) -> list[int]:
    """Gives the descriptor for a sentry, where there is one."""
    from _frozen_importlib import ModuleSpec, module_from_spec
    from _frozen_importlib_external import ExtensionFileLoader

    # The package around it would import pydantic, at each start of a job.
    loader = ExtensionFileLoader("_nono_py", walls.library)
    nono = module_from_spec(ModuleSpec("_nono_py", loader, origin=walls.library))
    loader.exec_module(nono)
    granted, mode = nono.CapabilitySet(), nono.AccessMode
    for paths, access in ((walls.shown, mode.READ), (walls.own + walls.shared, mode.READ_WRITE)):
        for path in filter(os.path.exists, paths):
            (granted.allow_path if os.path.isdir(path) else granted.allow_file)(path, access)
    if not walls.network:
        granted.block_network()
    if sys.platform != "linux":
        for rule in walls.seatbelt_rules:
            granted.platform_rule(rule)
        nono.apply(granted)
        return []
    if not walls.network:
        granted.allow_bind_port(0)  # Runtimes bind to learn what the machine has.
    kernel = Kernel()
    kernel.volunteer_for_oom()
    nono.apply_seccomp(granted)
    narrow(walls.shown, walls.hidden, walls.own, walls.shared)
    kernel.disarm(NOBODY if walls.as_nobody else None)
    return [post(walls.network)]
