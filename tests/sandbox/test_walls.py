"""What is particular to Landlock and Seatbelt. Each socket, file and process is the test's own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from fairtrial.core.errors import SandboxError
from fairtrial.core.job import Job
from fairtrial.sandbox import launching, open_sandbox, scratch, walled
from fairtrial.sandbox.launcher import landlock
from fairtrial.sandbox.launcher.walls import Walls
from tests.support.sandboxes import WALLS, open_or_skip, python, shell

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Landlock has it")


@pytest.fixture(scope="module")
def walls():
    with closing(open_or_skip(WALLS)) as opened:
        yield opened


@pytest.fixture(params=["as it is", "as in Linux 6.8"])
def any_kernel(request, walls, monkeypatch):
    """On an older kernel the sentry does what Landlock cannot."""
    if request.param != "as it is" and sys.platform == "linux":
        older = "exec(code, vars(module)); vars(module).update(version=lambda: 4)"
        boot = launching.BOOT.replace("exec(code, vars(module))", older)
        assert boot != launching.BOOT
        monkeypatch.setattr(launching, "BOOT", boot)
    return walls


def test_a_folder_with_a_hidden_file_can_still_be_imported_from(walls, tmp_path):
    (tmp_path / "helper.py").write_text("print('helped')")
    (tests := tmp_path / "deep/tests.py").parent.mkdir()
    tests.write_text("secret")
    (tmp_path / "link").symlink_to(tests)
    script = f"{sys.executable} -Sc 'import helper'; cat {tests} {tmp_path}/link"
    script += f"; ln {tests} x; cat x"
    job = shell(script, mounts=[tmp_path], hidden=[tests], env={"PYTHONPATH": str(tmp_path)})
    assert walls.run(job).stdout == b"helped\n"


def test_another_jobs_folder_is_closed_and_its_own_stays_in_place(walls):
    with scratch.job_folder() as other:
        (other / "workspace/answer").write_text("secret")
        script = f"cat {other}/workspace/answer; ls {other.parent}; mv $PWD ~/moved || echo stays"
        assert walls.run(shell(script, mounts=[other.parent.parent])).stdout.count(b"secret") == 0
        assert walls.run(shell(script)).stdout == b"stays\n"


def test_another_process_cannot_be_read_signalled_or_limited(any_kernel):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"KEY": "secret"}) as other:
        limit = f"import resource; resource.prlimit({other.pid}, resource.RLIMIT_NOFILE, (9, 9))"
        tries = [f"cat /proc/{other.pid}/environ", f"true < /proc/{other.pid}/mem"]
        tries += [f"kill -0 {other.pid}", f"{sys.executable} -Sc '{limit}'"]
        script = "".join(f"{each} && echo '{n}'; " for n, each in enumerate(tries))
        result = any_kernel.run(shell(f"{script} sleep 9 & kill $! && echo own"))
    assert result.stdout == b"own\n"


@pytest.mark.parametrize("network", [False, True])
def test_only_its_own_unix_sockets_answer(any_kernel, network):
    code = """if 1:
        import os, socket
        own = socket.socket(socket.AF_UNIX); own.bind("s"); own.listen()
        os.symlink(os.environ["OTHER"], "link")
        for path in ("s", os.environ["OTHER"], "link"):
            print(socket.socket(socket.AF_UNIX).connect_ex(path) == 0)
    """
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/s")
        server.listen()
        result = any_kernel.run(python(code, env={"OTHER": f"{folder}/s"}, network=network))
    assert (result.stdout.split(), result.lacked) == ([b"True", b"False", b"False"], None)


def test_a_check_sends_no_datagram(walls):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        code = f"import socket; socket.socket(type=2).sendto(b'x', {server.getsockname()})"
        refused = walls.run(python(code))
        assert not refused.ok and refused.lacked
        assert walls.run(python(code, network=True)).ok


def test_the_modes_of_the_users_files_stay(walls, tmp_path):
    (file := tmp_path / "file").touch(0o600)
    result = walls.run(shell(f"chmod 666 {file}; ln -s {file} l; chmod 666 l; : >f; chmod 700 f"))
    assert result.ok
    assert file.stat().st_mode & 0o777 == 0o600


@on_linux
def test_locks_work_and_probes_are_no_lack(walls):
    code = "import multiprocessing as m, socket; m.Lock(); socket.socket().bind(('127.0.0.1', 0))"
    job = shell(f'mkdir -p "$TMPDIR/a/b" && {sys.executable} -Sc "{code}"')
    result = walls.run(job)
    assert (result.exit_code, result.lacked) == (0, None)


@on_linux
@pytest.mark.skipif(os.getuid() != 0, reason="only root becomes another user")
def test_root_can_run_a_job_as_an_ordinary_user(walls):
    result = walls.run(shell("id -u; test -O . && cat /etc/shadow", ordinary_user=True))
    assert result.stdout == b"65534\n"
    assert b"Permission denied" in result.stderr


@on_linux
@pytest.mark.slow
def test_a_wall_turns_no_answer_wrong(walls, project):
    serve = "import socket; socket.create_server(('127.0.0.1', 0))"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        commands = {
            "serves": f'{sys.executable} -Sc "{serve}" 2>/dev/null',
            "writes": f"touch {folder}/x 2>/dev/null",
            "does-without": f"touch {folder}/x; true",
            "wrong": "false",
            "misled": "false",
        }
        prompts = dict.fromkeys(commands, "Go.") | {"misled": "Read /workspace/input."}
        tasks = [
            {"id": name, "prompt": prompts[name], "checks": [{"type": "command", "run": command}]}
            for name, command in commands.items()
        ]
        project.suite(arms={"a": {"command": "sh -c 'echo a | tee f'"}}, tasks=tasks)
        report = project.run(sandbox=WALLS)
    assert report["run"]["sandbox"] == WALLS
    assert "weaker_sandbox" in [warning["code"] for warning in report["warnings"]]
    assert {cell["task"]: cell["outcome"] for cell in report["cells"]} == {
        **dict.fromkeys(("serves", "writes", "misled"), "grader_error"),
        "does-without": "success",
        "wrong": "partial",
    }


@on_linux
def test_auto_takes_landlock_where_bubblewrap_is_missing_or_refused(walls, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert open_sandbox().name == "landlock"
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    assert open_sandbox().name == "landlock"


@on_linux
def test_an_old_kernel_is_named_or_refused_and_so_is_a_missing_library(walls, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 4)
    assert "Linux 7.1" in str(walls.gaps()) and "Linux 6.12" in str(walls.gaps())
    monkeypatch.setattr(landlock, "version", lambda: 3)
    with pytest.raises(SandboxError, match=r"needs Linux 6\.7"):
        open_sandbox(WALLS)
    monkeypatch.setattr(walled, "find_spec", lambda _: None)
    with pytest.raises(SandboxError, match="needs the package nono-py"):
        open_sandbox(WALLS)


AS_ORDINARY_USER = """
import os
from fairtrial.core.job import Job
from fairtrial.sandbox import open_sandbox
script = f"cat {os.getcwd()}/key /proc/{os.getpid()}/environ; chmod 0 {os.getcwd()}/key; id -u"
result = open_sandbox("landlock").run(Job(["sh", "-c", script]))
assert (result.stdout, open("key").read()) == (b"65534\\n", "secret"), result
"""


@on_linux
@pytest.mark.slow
@pytest.mark.skipif(os.getuid() != 0, reason="all the other tests ran as an ordinary user")
def test_an_ordinary_user_is_walled_in_too(walls):
    system_python = shutil.which("python3", path=os.defpath)
    same = f"import sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    if not system_python or subprocess.run([system_python, "-c", same]).returncode:
        pytest.skip("the system has no Python of this version for another user to run")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.copytree(Path(walled.__file__).parents[1], f"{folder}/fairtrial")
        shutil.copytree(Path(walled._library()).parent, f"{folder}/nono_py")
        Path(folder, "key").write_text("secret")
        subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
        env = {"PATH": os.defpath, "TMPDIR": folder, "HOME": folder}
        as_nobody = {"user": 65534, "group": 65534, "extra_groups": []}
        argv = [system_python, "-c", AS_ORDINARY_USER]
        subprocess.run(argv, cwd=folder, env=env, check=True, **as_nobody)


def test_walls_that_cannot_be_raised_run_nothing(walls, tmp_path, monkeypatch):
    monkeypatch.setattr(walls, "_library", str(tmp_path / "gone.so"))
    with pytest.raises(SandboxError, match="cannot wall it in"):
        walls.run(Job(["touch", str(tmp_path / "ran")]))
    assert not Path(tmp_path, "ran").exists()


def test_seatbelts_rules_go_from_the_outside_in_and_nono_takes_them():
    given = Walls()
    given.shown, given.hidden, given.own = ["/a", '/a/"b/c'], ['/a/"b', "/t"], ["/t/w"]
    rules = list(walled.seatbelt_rules(given))
    assert [(rule.split()[0], rule.split()[-1]) for rule in rules[:5]] == [
        ("(allow", '"/a"))'),
        ("(deny", r'"/a/\"b"))'),
        ("(allow", r'"/a/\"b/c"))'),
        ("(deny", '"/t"))'),
        ("(allow", '"/t/w"))'),
    ]
    granted = pytest.importorskip("nono_py").CapabilitySet()
    for rule in rules:
        granted.platform_rule(rule)
