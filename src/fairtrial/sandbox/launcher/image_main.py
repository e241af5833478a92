"""A job in an image from start to end, and then the visits that grade what it left.

The job's root is an overlay of three folders: the image; `given`, which holds all that fairtrial
lays; and `upper`, which so holds just what the job changed.
"""

import errno
import marshal
import os
import select
import sys
from _socket import SCM_RIGHTS, SOL_SOCKET, socket

from fairtrial.sandbox.launcher.changes import report_changes, snapshot
from fairtrial.sandbox.launcher.folders import lay, listing, remove
from fairtrial.sandbox.launcher.image_changes import report_image_changes
from fairtrial.sandbox.launcher.image_files import (
    Inside,
    User,
    as_they_are,
    but_for_last,
    is_below,
    lay_at,
    make_folder,
)
from fairtrial.sandbox.launcher.image_order import BEFORE, HOME, OWN, ROOT, ImageResult, ImageSpec
from fairtrial.sandbox.launcher.image_program import Entering, First, Visit, end_all
from fairtrial.sandbox.launcher.image_walls import Walls, make_mount_point
from fairtrial.sandbox.launcher.linux import MS_BIND
from fairtrial.sandbox.launcher.messages import READY, receive, send
from fairtrial.sandbox.launcher.meter import Meter
from fairtrial.sandbox.launcher.packing import PACKED, collected, pack
from fairtrial.sandbox.launcher.supervisor import LIFELINE, Abandoned, Supervisor

_SECONDS_BETWEEN_LOOKS = 0.1


def main(fields: dict[str, object]) -> None:
    os.umask(0o022)
    order = _order(fields)
    scratch = order.scratch
    try:
        try:
            _await_network(order)
            for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2}:
                os.closerange(descriptor, descriptor + 1)  # Bubblewrap passes its own on.
            container = Container(order)
            report = container.run_first(order)
            while report.stays:
                send(1, marshal.dumps(vars(report)))
                report = container.run_visit(container.next_order())
        except (OSError, ValueError) as error:
            report = ImageResult()
            report.fault = str(error)
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                report.least_free = 0
        send(1, marshal.dumps(vars(report)))
    except (Abandoned, EOFError, BrokenPipeError):
        pass
    end_all()
    # fairtrial may be dead, and as an ordinary user it cannot remove other users' files.
    for name in os.listdir(scratch):
        remove(f"{scratch}/{name}")
    os._exit(0)


def _order(fields: dict[str, object]) -> ImageSpec:
    order = ImageSpec()
    vars(order).update(fields)
    return order


class Container:
    def __init__(self, order: ImageSpec) -> None:
        self._walls = Walls(order.started_by_root)
        self._walls.prepare()
        self._scratch = order.scratch
        self._jobs = 0
        os.chmod(f"{order.scratch}/shm", 0o1777)
        self._walls.mount(f"{order.scratch}/shm", "/dev/shm", "", MS_BIND)

    def run_first(self, order: ImageSpec) -> ImageResult:
        given, upper = f"{self._scratch}/given", f"{self._scratch}/upper"
        self._walls.overlay(ROOT, [], given)
        sources = self._sources(order)
        kinds = {place: os.path.isdir(source) for place, source in sources.items()}
        with Inside(ROOT):
            real = {place: _real_place(place, order) for place in sources}
            self._lay_start(order)
            for place in sorted(sources, key=real.__getitem__):
                _clear_place(real[place], is_folder=kinds[place])
            user, home = self._settle(order)
            untracked = [but_for_last(path.replace(HOME, home)) for path in order.untracked]
        self._walls.unmount(ROOT)
        self._walls.overlay(BEFORE, [given], None)
        self._walls.overlay(ROOT, [given], upper)
        places = {real[place]: source for place, source in sources.items()}
        self._first = first = First(order.channel, self._walls, places, user)
        first.spares = order.stays
        report, meter = self._supervise(order, first, sources, user, home)
        report.running = first.running
        if order.track_changes:
            report_image_changes(report, upper, self._workspace, untracked, self._owner)
        report.collected = self._collected(order, sources, home, untracked)
        report.stays = order.stays and bool(report.running or report.not_kept)
        if report.stays:
            with Inside(ROOT):  # An agent's credentials are not for the grading.
                lay_at(home, dict.fromkeys(order.home), self._owner, {})
            order.seconds, order.fair_clock = float("inf"), False
            first.go_on(meter)
        return report

    def next_order(self) -> ImageSpec:
        while not select.select([LIFELINE], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
            self._first.hold_to_limits()
        return _order(marshal.loads(receive(LIFELINE)))

    def run_visit(self, order: ImageSpec) -> ImageResult:
        """What it lays is put back afterwards. What its program writes stays."""
        sources, workspace = self._sources(order), self._workspace
        with Inside(BEFORE):
            places = {_real_place(place, order): source for place, source in sources.items()}
            layer, stamps = as_they_are(workspace, order.reverted)
        with Inside(ROOT):
            undone, undone_stamps = as_they_are(workspace, [*layer, *order.layer])
            lay_at(workspace, layer | order.layer, self._owner, stamps | order.stamps)
            user, home = self._settle(order)
        visit = Visit(order.channel, self._walls, places, user)
        visit.first = self._first
        before = snapshot(ROOT + workspace) if order.track_changes else {}
        report, _ = self._supervise(order, visit, sources, user, home)
        if order.track_changes:
            report_changes(report, before, ROOT + workspace, {}, None)
        report.collected = self._collected(order, sources, home, [])
        with Inside(ROOT):
            lay_at(workspace, undone, self._owner, undone_stamps)
        remove(f"{self._scratch}/{self._jobs}")
        report.stays = True
        return report

    def _sources(self, order: ImageSpec) -> dict[str, str]:
        """What is mounted for this job alone, by its place. The private folders are laid here."""
        self._jobs += 1
        sources = dict(order.lent)
        for source in sources.values():
            if not os.path.exists(source):
                raise OSError(f"{source} cannot be lent to this job")
        for number, (place, layer) in enumerate(order.private.items()):
            sources[place] = f"{self._scratch}/{self._jobs}/{number}"
            os.makedirs(sources[place])
            lay(sources[place], layer)
        return sources

    def _lay_start(self, order: ImageSpec) -> None:
        self._owner = User(order.image_user).owner
        try:
            os.chown("/", 0, 0)
            for path in order.without:
                remove(but_for_last(path))
            self._workspace = os.path.realpath(order.workspace)
            make_folder(self._workspace, self._owner)
            lay_at("/", order.names, (0, 0), {})
            lay_at(self._workspace, order.layer, self._owner, order.stamps)
        except OSError as error:
            raise _explained(error) from None
        for folder in ("/proc", "/dev", "/sys", OWN):
            make_folder(folder)
        if not os.path.lexists("/tmp"):
            lay_at("/", {"tmp/": (b"", "folder", 0o1777)}, (0, 0), {})

    def _settle(self, order: ImageSpec) -> tuple[User, str]:
        """Find the job's user and home, and lay its files there. Call it `Inside`."""
        user = User(order.user)
        home = os.fsdecode(order.env[b"HOME"]).replace(HOME, user.home)
        order.argv = [word.replace(HOME.encode(), os.fsencode(home)) for word in order.argv]
        order.env[b"HOME"] = HOME.encode()
        order.env = {n: v.replace(HOME.encode(), os.fsencode(home)) for n, v in order.env.items()}
        try:
            lay_at(home, order.home, user.owner, {})
            if not os.path.isdir(self._workspace):
                make_folder(self._workspace, self._owner)
        except OSError as error:
            raise _explained(error) from None
        return user, os.path.realpath(home)

    def _supervise(
        self, order: ImageSpec, program: Entering, sources: dict[str, str], user: User, home: str
    ) -> tuple[ImageResult, Meter]:
        for folder in (sources[place] for place in order.private):
            for path in ("", *listing(folder)):
                try:
                    os.lchown(f"{folder}/{path}", *user.owner)
                except OSError as error:
                    raise _explained(error) from None
        if order.log_cues:
            folder, path, cues = order.log_cues
            order.log_cues = self._outside(folder, order, sources, home), path, cues
        program.workdir = self._workspace
        supervisor = Supervisor(order, program)
        report = ImageResult()
        vars(report).update(vars(supervisor.run()))
        return report, supervisor._meter

    def _outside(self, folder: str, order: ImageSpec, sources: dict[str, str], home: str) -> str:
        """Where the launcher finds one of the job's folders."""
        if folder in order.private:
            return sources[folder]
        with Inside(ROOT):
            return ROOT + os.path.realpath(folder.replace(HOME, home))

    def _collected(
        self, order: ImageSpec, sources: dict[str, str], home: str, untracked: list[str]
    ) -> list[bytes | None]:
        found: list[bytes | None] = []
        for folder, path in order.collect:
            outside = self._outside(folder, order, sources, home)
            if (folder, path) == (HOME, PACKED):  # The rest of HOME is among the changes.
                own = [os.path.relpath(each, home) for each in untracked if is_below(each, home)]
                found.append(pack(outside, only=own))
            else:
                found.append(collected(outside, path))
        return found


def _real_place(place: str, order: ImageSpec) -> str:
    real = but_for_last(place)
    if is_below(os.path.realpath(order.workspace), real):
        raise ValueError(f"cannot mount {place}, which would cover the image's working folder")
    return real


def _clear_place(place: str, *, is_folder: bool) -> None:
    """Something to mount on, whatever the image or an arm put there."""
    if is_below(place, OWN):
        return
    make_folder(place if is_folder else os.path.dirname(place))
    if not is_folder and (os.path.islink(place) or not os.path.isfile(place)):
        remove(place)
        make_mount_point(place, "")


def _await_network(order: ImageSpec) -> None:
    link, listeners = socket(fileno=order.link), [socket() for _ in order.ports]
    for listener, port in zip(listeners, order.ports, strict=True):
        listener.bind(("127.0.0.1", port))
        listener.listen(128)
    packed = b"".join(each.fileno().to_bytes(4, sys.byteorder) for each in listeners)
    link.sendmsg([READY], [(SOL_SOCKET, SCM_RIGHTS, packed)])
    if not link.recv(1):
        raise Abandoned
    for each in (link, *listeners):
        each.close()


def _explained(error: OSError) -> OSError:
    if error.errno not in (errno.EINVAL, errno.EOVERFLOW):
        return error
    return OSError(f"the image names a user or group that has no id on this machine ({error})")
