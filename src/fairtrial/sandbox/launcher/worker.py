"""A warm worker: a Python that has loaded what its jobs need, and forks for each in turn.

    worker      never reads an order or a report, so no fork finds another job in its memory
      launcher  process 1 of the job's namespaces: says READY, reads the order, reports
        program returns from `main`, and goes on as `python -c` would

A launcher that fails takes the worker with it, since the pipes may hold half a message.
"""

import _signal  # type: ignore[import-not-found]
import gc
import marshal
import os
import sys
from types import CodeType

from fairtrial.sandbox.launcher.folders import lay
from fairtrial.sandbox.launcher.main import supervise
from fairtrial.sandbox.launcher.messages import READY, Order, Report, Warmup, receive, send
from fairtrial.sandbox.launcher.namespaces import Namespaces
from fairtrial.sandbox.launcher.supervisor import Abandoned, file_size_backstop


class InProgram(BaseException):
    """Unwinds the launcher's frames in the fork that becomes the program."""


def main(fields: dict[str, object], loaded_at_start: set[str]) -> CodeType:
    """Returns only in a job's program, with the code that it is to run."""
    warmup = Warmup()
    vars(warmup).update(fields)
    kernel = Namespaces(warmup.started_by_root)
    kernel.prepare_worker()
    for name in sys.modules.keys() - loaded_at_start:
        del sys.modules[name]  # Or they would stand in for a workspace's modules of these names.
    program = _warm_up(kernel, warmup)
    # Toolchains that are installed in such a place as /tmp.
    kept = {at: [f"{at}/{name}" for name in os.listdir(at)] for at in warmup.places.values()}
    gc.collect()
    gc.freeze()  # A collection in a fork would copy every page.
    while launcher := kernel.fork():
        if os.waitpid(launcher, 0)[1]:
            os._exit(1)
    try:
        _launch(kernel, warmup, kept)
    except InProgram:
        return program
    except (Abandoned, EOFError, BrokenPipeError):
        os._exit(1)
    os._exit(0)


def _warm_up(kernel: Namespaces, warmup: Warmup) -> CodeType:
    os.umask(0o022)
    os.environ.pop("PWD", None)  # Set by bubblewrap.
    aside, path = warmup.places["aside"], list(sys.path)
    kernel.mount_memory(aside)
    lay(aside, warmup.files)
    sys.path.insert(0, aside)
    exec(warmup.code, {})
    sys.path[:] = path
    sys.path_importer_cache.pop(aside, None)
    kernel.unmount(aside)
    return compile(warmup.program, "<string>", "exec", dont_inherit=True)


def _launch(kernel: Namespaces, warmup: Warmup, kept: dict[str, list[str]]) -> None:
    kernel.furnish()
    kernel.mount_memory(warmup.scratch)
    for name, place in warmup.places.items():
        os.mkdir(f"{warmup.scratch}/{name}")
        kernel.cover(place, f"{warmup.scratch}/{name}", kept[place])
    os.write(1, READY)
    order = Order()
    vars(order).update(marshal.loads(receive(0)))
    try:
        for folder, layer in order.layers.items():
            lay(folder, layer)
        if order.disk is not None:
            usage = os.statvfs(order.scratch)
            given = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
            kernel.resize(order.scratch, given + file_size_backstop(order.disk))
        kernel.seal()
        report = supervise(order, lambda: _become_program(kernel, order))
    except (OSError, ValueError) as error:
        report = Report()
        report.fault = str(error)
    send(1, marshal.dumps(vars(report)))


def _become_program(kernel: Namespaces, order: Order) -> None:
    """Leave the process as a new interpreter would find it."""
    _signal.set_wakeup_fd(-1)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_IGN)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_IGN)
    os.closerange(4 if order.channel else 3, 1024)
    kernel.become_ordinary()
    vars(order).clear()
    raise InProgram
