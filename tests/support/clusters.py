"""A Dask cluster on loopback, started and secured as docs/cluster.md says."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask.config
from distributed import Security
from ruamel.yaml import YAML

from tests.docs.manual import ROOT, blocks
from tests.support.projects import wait_until

HOST = "127.0.0.1"
_LISTENING = ["--no-dashboard", "--dashboard-address", f"{HOST}:0"]
# The worker gets its Python at another path, and sees neither the client's nor the client's files.
_ELSEWHERE = """
mount --rbind "$1" "$2" && mount -t tmpfs none "$1" && mount -t tmpfs none "$3" &&
shift 3 && exec "$@"
"""


class Cluster:
    def __init__(self, folder, unseen, processes):
        self._folder, self._unseen, self._processes = folder, unseen, processes
        self.env = {"DASK_CONFIG": str(folder / "cluster.yaml")}
        self.scheduler, self.workers, self.address = None, [], None

    def start(self, workers):
        announced = self._folder / "scheduler.json"
        command = [sys.executable, "-m", "dask", "scheduler", "--host", f"tls://{HOST}:0"]
        self.scheduler = self._start([*command, "--port", "0", "--scheduler-file", announced])
        wait_until(lambda: announced.exists() and announced.read_text().endswith("}"))
        self.address = json.loads(announced.read_text())["address"]
        self.workers = [self._worker(self._folder / f"worker-{n}", n) for n in range(workers)]
        wait_until(lambda: self.log().count("Registered to") == workers)

    def log(self):
        return (self._folder / "log").read_text()

    def left_behind(self):
        return list(self._folder.glob("worker-*/tmp/fairtrial-*/*"))

    def _worker(self, own, number):
        for name in ("venv", "bin", "tmp"):
            (own / name).mkdir(parents=True)
        (own / "bin/tool").write_text(f"#!/bin/sh\necho tool 1.{number}\n")
        (own / "bin/tool").chmod(0o755)
        apart = ["unshare", "--map-root-user", "--mount", "sh", "-c", _ELSEWHERE, "sh"]
        command = [own / "venv/bin/python", "-m", "dask", "worker", self.address, "--host", HOST]
        return self._start(
            [
                *apart,
                sys.prefix,
                own / "venv",
                self._unseen,
                *command,
                "--no-nanny",
                "--nthreads=2",
            ],
            PATH=f"{own / 'bin'}:/usr/bin:/bin",
            TMPDIR=str(own / "tmp"),
            WORKERS_OWN="secret",
        )

    def _start(self, command, **variables):
        with open(self._folder / "log", "ab") as log:
            process = subprocess.Popen(
                [*command, *_LISTENING],
                env={**os.environ, "TMPDIR": str(self._folder), **self.env, **variables},
                cwd=self._folder,
                stdout=log,
                stderr=log,
            )
        self._processes.enter_context(process)
        self._processes.callback(process.kill)
        return process


@contextmanager
def running_cluster(folder: Path, unseen: Path, workers: int):
    """Its workers cannot see the folder `unseen`."""
    security = Security.temporary()
    (folder / "cert.pem").write_text(security.tls_client_cert)
    (folder / "key.pem").write_text(security.tls_client_key)
    page = blocks(ROOT / "docs/cluster.md")
    written = next(block.text for block in page if block.text.startswith("distributed:"))
    settings = written.replace("/home/me/cluster", str(folder))
    (folder / "cluster.yaml").write_text(settings)
    tls = YAML(typ="safe").load(settings)["distributed"]["comm"]["tls"]
    ours = {f"distributed.comm.tls.{name}": tls[name] for name in ("ca-file", "client")}
    with ExitStack() as processes, dask.config.set(ours):
        cluster = Cluster(folder, unseen, processes)
        cluster.start(workers)
        yield cluster
