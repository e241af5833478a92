"""Go's standard library, built once for each version of Go and lent read-only to every answer."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from fairtrial.core.files import File, Workspace, cache_folder
from fairtrial.core.job import WORKSPACE, Job, Limits
from fairtrial.core.keys import key_of
from fairtrial.core.protocols import Sandbox

BORROW = '[ -z "$FAIRTRIAL_GO_CACHE" ] || cp -Rs "$FAIRTRIAL_GO_CACHE" "$HOME/go-build" || :\n'
"""Links the lent files into a cache of the job's own, so that what it builds is lost with it."""

_USUAL = (
    "bufio bytes cmp container/... context encoding/binary encoding/csv encoding/hex encoding/json"
    " errors flag fmt io io/ioutil log maps math/... os regexp slices sort strconv strings sync/..."
    " testing testing/quick time unicode/..."
)
_BUILD = f"""\
go list -e -export {_USUAL} > /dev/null
go test -vet=off -c -o /dev/null
rm -f cache/README cache/trim.txt"""
_FILES = {
    "go.mod": File.of("module warm\n"),
    "warm_test.go": File.of('package warm\nimport "testing"\nfunc Test(*testing.T) {}\n'),
}
_LIMITS = Limits(seconds=900, memory=None, disk=None, processes=4096)


class StandardCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: dict[tuple[str, ...], Path | None] = {}

    def folder(self, sandbox: Sandbox) -> Path | None:
        """None if it cannot be kept, which only costs time. Go checks each entry's inputs."""
        home = cache_folder()
        asker = (sandbox.name, str(home), os.environ.get("PATH", ""))
        with self._lock:
            if asker not in self._known:
                self._known[asker] = _built(home, sandbox)
            known = self._known[asker]
        return known if known and known.is_dir() else None


def _built(home: Path, sandbox: Sandbox) -> Path | None:
    version = sandbox.run(Job(["go", "env", "GOVERSION", "GOROOT", "GOARCH", "CGO_ENABLED"]))
    kept = home / f"go-{key_of(version.stdout.hex(), _BUILD)[:16]}"
    if version.ok and not kept.is_dir():
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
        if os.access(home, os.W_OK):
            env = {"GOCACHE": f"{WORKSPACE}/cache"}
            argv = ["/bin/sh", "-ec", _BUILD]
            sandbox.run(Job(argv, Workspace(_FILES), env=env, limits=_LIMITS, keep_at=kept))
    return kept / "cache"
