import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from fairtrial.core.errors import Cancelled
from fairtrial.core.files import File, Workspace
from fairtrial.core.job import ASIDE, MIB, Job, Limits, Preload
from fairtrial.engine.doctor import examine_warm_workers
from fairtrial.sandbox import open_sandbox, warm
from tests.support.sandboxes import command_lines, unique_sleep, wait_until

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="only bubblewrap has workers")

PRELOAD = Preload(
    "import shared, random", {"shared.py": File(b"import os; loaded_in = os.getcwd()")}
)
PROGRAM = "import os, sys, time; sys.path.insert(0, sys.argv[1]); import shared; exec(input())"


def job(code, **settings):
    argv = [sys.executable, "-c", PROGRAM, ASIDE]
    return Job(argv, stdin=f"exec({code!r})".encode(), preload=PRELOAD, **settings)


def printed(sandbox, code, **settings):
    """What the code prints, in a job that is known to have been warm."""
    result = sandbox.run(job(f"assert shared.loaded_in == '/'\n{code}", **settings))
    assert result.ok, result.stderr.decode()
    return result.stdout.decode().strip()


SURROUNDINGS = """
import signal, socket
print(sys.argv, sys.path, sys.flags, sorted(os.environ.items()), os.getcwd(), os.umask(0))
print(os.getuid(), os.getpid(), socket.gethostname(), socket.if_nameindex())
print(sorted(os.listdir('/proc/self/fd')), [p for p in os.listdir('/proc') if p.isdigit()])
print([l for l in open('/proc/self/status') if l.startswith(('Cap', 'NoNew', 'SigI', 'SigC'))])
print(open('/proc/self/limits').read(), open('/proc/self/oom_score_adj').read())
places = '/ /usr /etc /dev /tmp /dev/shm . /proc/sys/kernel/core_pattern /proc/1/mem /proc/1/fd'
print([(p, os.access(p, os.W_OK)) for p in [*places.split(), sys.prefix, os.environ['HOME']]])
print(os.system('head -c0 /etc/shadow'), os.openpty())
os.system('grep ^Cap /proc/self/status')
os.system('unshare -Umpf --mount-proc test -w /proc/sys/vm/swappiness; echo $?')
os.write(3, b'channel'); open('new', 'w').write(open('given').read()); sys.exit(3)
"""


def test_a_warm_job_finds_what_a_cold_one_does(sandbox, monkeypatch):
    assert printed(sandbox, "print(1)") == "1"
    workspace = Workspace({"given": File(b"text")})
    same = job(SURROUNDINGS, workspace=workspace, channel=True, track_changes=True)
    forked = sandbox.run(same)
    monkeypatch.setattr("fairtrial.sandbox.bubblewrap.can_be_warm", lambda _: False)
    cold = sandbox.run(same)
    assert (cold.exit_code, cold.changes) == (3, {"new": File(b"text", mode=0o666)})
    assert forked.stdout.decode() == cold.stdout.decode()
    assert replace(forked, seconds=cold.seconds, cpu_seconds=cold.cpu_seconds) == cold


def test_a_job_leaves_nothing_for_the_next(sandbox):
    sleep = unique_sleep()
    code = f"""
import ctypes, socket
for folder in ('.', '/tmp', '/dev/shm', os.environ['HOME'], sys.argv[1]):
    open(folder + '/left', 'x').close()
assert ctypes.CDLL(None).shmget(7, 4096, 0o3600) >= 0
server = socket.socket(); server.bind(('127.0.0.1', 8123)); server.listen()
client = socket.create_connection(('127.0.0.1', 8123)); server.accept()[0].close()
assert not hasattr(shared, 'left'); shared.left = True
os.system('setsid {sleep} &')
import random; print(random.random())
"""
    assert len({printed(sandbox, code) for _ in range(3)}) == 3
    assert sleep not in command_lines()


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names a system call by number")
def test_each_job_has_keyrings_of_its_own(sandbox):
    session_and_user = "[ctypes.CDLL(None).syscall(250, 0, ring, 0) for ring in (-3, -4)]"
    code = f"import ctypes; print(*{session_and_user})"
    rings = [ring for _ in range(2) for ring in printed(sandbox, code).split()]
    if set(rings) == {"-1"}:
        pytest.skip("this kernel gives no keyrings")
    assert len(set(rings)) == 4


def test_an_earlier_job_is_not_in_a_later_ones_memory(sandbox):
    search = """
import re
found, memory = set(), open('/proc/self/mem', 'rb', 0)
for line in open('/proc/self/maps').readlines():
    if ' rw' in line:
        start, end = (int(edge, 16) for edge in line.split()[0].split('-'))
        memory.seek(start)
        found.update(re.findall(rb'marker-([0-9]+)', memory.read(end - start)))
print(*map(int, found))
"""
    for number in range(101, 104):
        assert printed(sandbox, f"{search}kept = 'marker-{number}'") == str(number)


def test_the_worker_cannot_be_reached_through_process_1(sandbox):
    code = """
import ctypes, signal
for path in ('mem', 'environ', 'fd/1', 'root/etc/passwd', 'ns/user', 'maps'):
    try: print(path, open('/proc/1/' + path, 'rb').read(1))
    except PermissionError: pass
attach = 16
assert ctypes.CDLL(None).ptrace(attach, 1, 0, 0) == -1
for number in signal.valid_signals(): os.kill(1, number)
time.sleep(0.05); print('on')
"""
    assert [printed(sandbox, code) for _ in range(2)] == ["on", "on"]


def test_orphans_are_reaped_while_the_job_runs(sandbox):
    code = """
os.system('true & true & true &')
while sum(map(str.isdigit, os.listdir('/proc'))) > 2: time.sleep(0.01)
"""
    printed(sandbox, code, limits=Limits(seconds=5))


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names a system call by number")
def test_a_sibling_that_the_program_makes_ends_with_it(sandbox):
    clone_parent = "ctypes.PyDLL(None).syscall(56, 0x8000 | 17, 0, 0, 0, 0)"
    code = f"import ctypes; print({clone_parent} > 0 or time.sleep(99))"
    assert [printed(sandbox, code) for _ in range(2)] == ["True", "True"]


def test_neither_mounts_nor_descriptors_pile_up_in_a_worker(sandbox):
    code = """
print(len(open('/proc/self/mountinfo').readlines()))
print(*(line for line in open('/proc/1/status') if line.startswith('FDSize')))
"""
    assert len({printed(sandbox, code) for _ in range(70)}) == 1


@pytest.mark.parametrize(
    ("code", "limits", "exceeded"),
    [
        ("while True: pass", Limits(seconds=0.1), "time"),
        ("time.sleep(99)", Limits(seconds=0.1), "time"),
        ("x = b'x' * (80 << 20); time.sleep(99)", Limits(memory=50 * MIB), "memory"),
        ("open('/tmp/f', 'wb').write(bytes(3 << 20))", Limits(disk=MIB), "disk"),
        ("os.fork(); os.fork(); os.fork(); time.sleep(99)", Limits(processes=4), "processes"),
    ],
)
def test_limits_hold_and_the_worker_goes_on(sandbox, code, limits, exceeded):
    assert sandbox.run(job(code, limits=limits)).exceeded == exceeded
    assert printed(sandbox, "os.kill(1, 9); print('on')") == "on"


def test_a_job_runs_cold_if_it_needs_more_or_no_worker_starts(sandbox, tmp_path, monkeypatch):
    code = "assert shared.loaded_in == os.getcwd()"
    assert sandbox.run(job(code, mounts=[tmp_path])).ok
    monkeypatch.setattr(warm, "BOOT", "raise PermissionError")
    assert sandbox.run(job(code, env={"A_NEW": "worker"})).ok


def test_a_python_without_pidfd_open_has_warm_workers(sandbox):
    without = replace(PRELOAD, code=f"{PRELOAD.code}, os; vars(os).pop('pidfd_open', None)")
    assert sandbox.run(replace(job("assert shared.loaded_in == '/'"), preload=without)).ok


def test_the_doctor_says_whether_workers_are_warm_and_why_not(monkeypatch):
    def found(name):
        with closing(open_sandbox(name)) as opened:
            diagnosis = examine_warm_workers(opened)
        return f"{diagnosis.state}: {diagnosis.detail}"

    assert found("bubblewrap") == "ok: on"
    assert found("none").endswith("only bubblewrap has them")
    monkeypatch.setattr(warm, "BOOT", "raise PermissionError('setns')")
    assert found("bubblewrap") == (
        "absent: off, so Python is graded more slowly: one could not start (PermissionError: setns)"
    )


def test_a_toolchain_in_tmp_stays_visible_and_read_only(tmp_path, monkeypatch):
    (tmp_path / "tool").write_text("#!/bin/sh\necho found; test -w $0 || echo locked")
    (tmp_path / "tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    assert printed(open_sandbox(), "os.system('tool')") == "found\nlocked"


def test_closing_cancels_a_warm_job():
    opened, sleep = open_sandbox(), unique_sleep()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(opened.run, job(f"os.system('{sleep}')"))
        wait_until(lambda: sleep in command_lines())
        assert printed(opened, "print(*filter(str.isdigit, os.listdir('/proc')))") == "1 2"
        opened.close()
        with pytest.raises(Cancelled):
            running.result()
    assert sleep not in command_lines()


def test_neither_job_nor_worker_outlives_a_killed_fairtrial():
    sleep = unique_sleep()
    code = f"""
from fairtrial.core.job import Job, Preload
from fairtrial.sandbox import open_sandbox
opened = open_sandbox()
for program in ("'{sleep}'", "import os; os.system('{sleep}')"):
    opened.run(Job([{sys.executable!r}, "-c", program, "{sleep}"], preload=Preload("")))
"""
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        wait_until(lambda: sleep in command_lines())
        process.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(sleep in line for line in command_lines()))


@pytest.mark.parametrize(
    "use",
    [
        "s = socket.create_server(('127.0.0.1', 8123))"
        "; c = socket.create_connection(s.getsockname()); s.accept()[0].close()",
        "a, b = socket.socketpair(); s = socket.socket(socket.AF_UNIX); s.bind('\\0kept')"
        "; socket.send_fds(a, [b'x'], [s.fileno(), a.fileno(), b.fileno()])",
    ],
    ids=["a port that lingers", "a socket in flight"],
)
def test_a_network_that_was_used_is_not_handed_on(sandbox, use):
    fresh = """
print(open('/proc/net/sockstat').readline())
print(*(open(f'/proc/net/{n}').read() for n in ('dev', 'tcp')))
socket.socket().bind(('127.0.0.1', 8123)); socket.socket(socket.AF_UNIX).bind('\\0kept')
"""
    seen = [printed(sandbox, f"import socket\n{code}") for code in (fresh, use, fresh)]
    assert seen[0] == seen[2]
