"""The cluster that `--engine dask` starts by itself, and the options that ask for one."""

import sys

import psutil
import pytest

import fairtrial
from fairtrial.core.errors import SandboxError
from tests.support.projects import questions, wait_until
from tests.support.sandboxes import command_lines, unique_sleep


@pytest.mark.slow
def test_it_listens_on_loopback_alone_and_dies_with_its_client(project):
    sleep = unique_sleep()
    project.suite(arms={"slow": {"command": sleep}}, tasks=questions(3))
    with project.start("run", "--engine", "dask", "--jobs", "3") as process:
        try:
            wait_until(lambda: command_lines().count(sleep) == 3 or process.poll() is not None)
            client = psutil.Process(process.pid)
            workers = client.children()
            sockets = [each for owner in (client, *workers) for each in owner.net_connections()]
        finally:
            process.kill()
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}

    def ended(worker):
        return not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE

    wait_until(lambda: sleep not in command_lines() and all(map(ended, workers)), seconds=20)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"engine": "dsak"}, "unknown engine 'dsak'; did you mean 'dask'"),
        ({"engine": "local", "scheduler": "127.0.0.1:1"}, "--scheduler goes with --engine dask"),
        *(({"scheduler": text}, "is no address") for text in ("", ":8786", "tcp://127.0.0.1")),
    ],
)
def test_options_that_name_no_cluster_are_refused(project, options, cause):
    project.suite(arms={"a": {"command": "true"}}, tasks=questions(1))
    with pytest.raises(fairtrial.InputError, match=cause):
        project.run(**options)


def test_without_the_extra_the_message_says_how_to_get_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    project.suite(arms={"a": {"command": "true"}}, tasks=questions(1))
    with pytest.raises(SandboxError, match=r'pip install "\.\[dask\]"'):
        project.run(engine="dask")
