import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fairtrial.core.errors import Cancelled, SandboxError
from fairtrial.core.files import File
from fairtrial.core.job import ASIDE, HOME, MIB, WORKSPACE, Job, Limits
from fairtrial.sandbox import launching, open_sandbox, scratch
from fairtrial.sandbox.launcher.census import Census
from tests.support.sandboxes import (
    KINDS,
    command_lines,
    open_or_skip,
    python,
    shell,
    unique_sleep,
    wait_until,
)


def test_streams_and_status_come_back(either):
    script = r"cat; printf '\377\0' >&2; echo proof >&3; exit 7"
    result = either.run(shell(script, stdin=b"in", channel=True))
    assert (result.stdout, result.stderr, result.channel) == (b"in", b"\xff\0", b"proof\n")
    assert result.exit_code == 7


def test_a_signal_is_told_from_an_exit_status(either):
    died, exited = either.run(shell("kill -SEGV $$")), either.run(shell("exit 139"))
    assert (died.exit_code, died.signal) == (None, "SIGSEGV")
    assert (exited.exit_code, exited.signal) == (139, None)


@pytest.mark.parametrize("argv", [["no-such-program"], ["/etc"], ["echo", "a\0b"]])
def test_a_program_that_cannot_start_gives_127(either, argv):
    result = either.run(Job(argv))
    assert result.exit_code == 127
    assert f"cannot start {argv[0]}".encode() in result.stderr


def test_huge_input_may_be_read_or_left(either):
    data = b"x" * 20 * MIB
    assert either.run(shell("head -c 300000 /dev/zero", stdin=data)).ok
    assert int(either.run(shell("wc -c", stdin=data)).stdout) == len(data)


def test_stand_ins_name_the_jobs_folders(either):
    job = Job(
        [
            "sh",
            "-c",
            'cat "$1" ~/h > "$OUT"; ln -s /etc/passwd link; mkfifo pipe',
            "-",
            ASIDE + "/a",
        ],
        env={"OUT": HOME + "/out"},
        home={"h": File(b"home")},
        aside={"a": File(b"aside ")},
        collect=[HOME + "/out", *(f"{WORKSPACE}/{name}" for name in ("link", "pipe", "none"))],
    )
    assert either.run(job).collected == {HOME + "/out": b"aside home"}


def test_the_environment_is_not_inherited_and_secrets_stay_off_command_lines(either, monkeypatch):
    monkeypatch.setenv("USERS_OWN", "private")
    secret = os.urandom(8).hex()
    result = either.run(shell("env; ps -Aww -o args= >&2", env={"KEY": secret}))
    assert f"KEY={secret}".encode() in result.stdout
    assert b"USERS_OWN" not in result.stdout
    assert b"launcher" in result.stderr
    assert secret.encode() not in result.stderr


def test_the_next_job_finds_nothing_left(either):
    either.run(shell('touch left ~/left "$TMPDIR/left"'))
    assert either.run(shell('find . ~ "$TMPDIR" -name left')).stdout == b""


def test_a_job_has_its_own_session_and_only_its_own_descriptors(either):
    assert either.run(python("import os; assert os.getsid(0) == os.getpid()")).ok
    assert either.run(shell("exec ls /proc/self/fd")).stdout.split() == [b"0", b"1", b"2", b"3"]


def test_children_that_hold_the_output_end_with_the_program(either):
    sleep = unique_sleep()
    result = either.run(shell(f"{sleep} & (setsid {sleep} &); sleep 0.1; echo done"))
    assert (result.exit_code, result.stdout) == (0, b"done\n")
    assert sleep not in command_lines()


@pytest.mark.parametrize("kind", KINDS)
def test_closing_cancels_jobs_in_flight_and_later_ones(kind):
    opened, sleep = open_or_skip(kind), unique_sleep()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(opened.run, shell(sleep))
        wait_until(lambda: sleep in command_lines())
        opened.close()
        with pytest.raises(Cancelled):
            running.result()
    assert sleep not in command_lines()
    with pytest.raises(Cancelled):
        opened.run(shell("true"))


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_outlives_a_killed_fairtrial(kind, tmp_path, monkeypatch):
    open_or_skip(kind).close()
    sleep = unique_sleep()
    code = (
        "from fairtrial.sandbox import open_sandbox; from fairtrial.core.job import Job;"
        f"open_sandbox({kind!r}).run(Job(['sh', '-c', 'touch left; (setsid {sleep} &); {sleep}']))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], env={**os.environ, "TMPDIR": tmp_path}
    ) as p:
        wait_until(lambda: command_lines().count(sleep) == 2)
        p.send_signal(signal.SIGKILL)
    wait_until(lambda: sleep not in command_lines())
    wait_until(lambda: not any("left" in files for *_, files in os.walk(tmp_path)))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(scratch, "GRACE_SECONDS", -1)
    with scratch.job_folder() as in_use:
        wait_until(lambda: scratch.sweep() or list(in_use.parent.iterdir()) == [in_use])


def test_the_portable_census_finds_and_ends_a_family():
    sleep = unique_sleep()
    with subprocess.Popen(
        ["sh", "-c", f"setsid {sleep} & {sleep}; :"], start_new_session=True
    ) as p:
        wait_until(lambda: command_lines().count(sleep) == 2)
        census = Census(p.pid)
        family = census.take()
        census.kill_all()
    assert len(family) == 3
    assert all(process.memory > 0 for process in family)
    assert sleep not in command_lines()


def test_none_needs_nothing_of_linux(monkeypatch):
    monkeypatch.setattr(launching, "BOOT", "import sys; sys.platform = 'darwin'\n" + launching.BOOT)
    opened, sleep = open_sandbox("none"), unique_sleep()
    result = opened.run(shell(f"{sleep} & printf a > f", track_changes=True))
    assert (result.exit_code, result.changes) == (0, {"f": File(b"a")})
    assert opened.run(shell(sleep, limits=Limits(seconds=0.3))).exceeded == "time"
    greedy = python("import time; x = b'x' * (80 << 20); time.sleep(50)", limits=Limits(memory=MIB))
    assert opened.run(greedy).exceeded == "memory"
    assert sleep not in command_lines()


def test_jobs_run_side_by_side(either):
    jobs = [shell(f"echo {n} > f; cat f", limits=Limits(seconds=20)) for n in range(12)]
    with ThreadPoolExecutor(6) as pool:
        assert [int(result.stdout) for result in pool.map(either.run, jobs)] == list(range(12))


@pytest.mark.parametrize(
    "job",
    [
        Job([]),
        Job(["true"], aside={"../out": File(b"")}),
        Job(["true"], collect=["/etc/passwd"]),
        Job(["true"], collect=[WORKSPACE + "/../x"]),
    ],
)
def test_a_malformed_job_is_refused(either, job):
    with pytest.raises(SandboxError):
        either.run(job)


def test_the_files_below_a_folder_are_collected_as_one_without_following_links(either):
    script = "cd; mkdir -p log/x; printf a > log/a; printf b > log/x/b; printf no > c"
    script += "; ln -s ../c log/c; ln -s log linked"
    asked = [f"{HOME}/{name}/**" for name in ("log", "linked", "none")]
    assert either.run(Job(["sh", "-c", script], collect=asked)).collected == {asked[0]: b"a\nb"}
