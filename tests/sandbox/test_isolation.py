import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import fairtrial
from fairtrial.core.errors import SandboxError
from fairtrial.core.files import Workspace
from fairtrial.core.job import Job
from fairtrial.sandbox import bubblewrap, open_sandbox, registries, tools
from fairtrial.sandbox.tools import locate, mounts_for
from tests.support.sandboxes import CONFINING, open_or_skip, python, shell


def write(path, text="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def readable(sandbox, paths, **settings):
    script = 'for p; do head -c0 "$p" 2>/dev/null && echo "$p"; done'
    result = sandbox.run(Job(["sh", "-c", script, "-", *map(str, paths)], **settings))
    return [Path(line) for line in result.stdout.decode().splitlines()]


def test_private_files_are_out_of_sight(confined, tmp_path):
    paths = [write(tmp_path / "key"), "/etc/shadow", "/run", __file__, "/etc/passwd"]
    assert readable(confined, paths) == [Path("/etc/passwd")]


def test_only_the_jobs_own_folders_are_writable(confined, tmp_path):
    folders = f"/ /usr /etc /dev {sys.prefix} {tmp_path} /tmp /dev/shm"
    script = f"for f in {folders}; do true > $f/probe$$ && rm $f/probe$$ && echo $f; done"
    own = {"bubblewrap": [b"/tmp", b"/dev/shm"], "landlock": [b"/dev/shm"], "seatbelt": []}
    assert confined.run(shell(script, mounts=[tmp_path])).stdout.split() == own[confined.name]


def test_a_job_holds_no_capability_and_cannot_touch_its_launcher(confined):
    script = "grep ^Cap /proc/self/status | cut -f2 | sort -u; kill -9 $PPID"
    script += "; echo x > /proc/$PPID/fd/1"
    result = confined.run(shell(script))
    assert result.stdout == b"0000000000000000\n"
    assert b"Permission denied" in result.stderr


def test_the_kernels_settings_cannot_be_written(confined):
    script = "test -e $1 && ! true >> $1"
    assert confined.run(Job(["sh", "-c", script, "-", "/proc/sys/kernel/core_pattern"])).ok


def test_the_network_is_reached_only_when_asked_for(confined):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection(('localhost', {server.getsockname()[1]}))"
        assert confined.run(python(code, network=True)).ok
        refusal = b"ConnectionRefused" if confined.name == "bubblewrap" else b"PermissionError"
        assert refusal in confined.run(python(code)).stderr


@pytest.mark.parametrize("kind", CONFINING)
def test_certificates_named_by_the_user_come_with_the_network(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(write(tmp_path / "ca.pem", "trusted")))
    assert open_or_skip(kind).run(shell('cat "$SSL_CERT_FILE"', network=True)).stdout == b"trusted"


@pytest.mark.parametrize("kind", CONFINING)
def test_hidden_paths_are_masked_inside_mounts_and_bases(kind, tmp_path):
    names = ("suite.yaml", "store/db", "store/bases/one/file", "agent.py")
    suite, db, based, agent = paths = [write(tmp_path / name) for name in names]
    opened = open_or_skip(kind, [suite, tmp_path / "store", tmp_path / "not yet there"])
    assert readable(opened, paths, mounts=[tmp_path]) == [agent]
    assert readable(opened, paths, mounts=[tmp_path, suite, based.parent]) == [suite, based, agent]
    assert readable(opened, [db, "file"], workspace=Workspace(base=based.parent)) == [Path("file")]
    assert readable(opened, names, workspace=Workspace(base=tmp_path)) == [Path("agent.py")]


@pytest.mark.parametrize("kind", CONFINING)
def test_toolchains_work_and_what_lies_around_them_stays_hidden(kind, tmp_path, monkeypatch):
    home, project = tmp_path / "home", tmp_path / "project"
    write(home / ".pyenv/shims/shimmed", '#!/bin/sh\nexec "$PYENV_ROOT/versions/1/real"')
    write(home / ".pyenv/versions/1/real", "#!/bin/sh\necho shim")
    write(home / ".cargo/bin/crate", "#!/bin/sh\necho crate")
    write(home / "conda/conda-meta/history")
    write(home / "conda/share/word", "conda\n")
    write(home / "conda/bin/snake", f"#!/bin/sh\ncat {home}/conda/share/word")
    write(project / "bin/own", "#!/bin/sh\necho own")
    write(project / ".venv/pyvenv.cfg", "")
    write(project / ".venv/bin/inside", "#!/bin/sh\necho venv")
    (home / ".local/bin").mkdir(parents=True)
    (home / "current").symlink_to("conda")
    (home / ".local/bin/snake").symlink_to("../../current/bin/snake")
    secrets = [".cargo/credentials.toml", "conda/.condarc", ".ssh/id", ".local/share/token"]
    private = [*(write(home / name) for name in secrets), write(project / "lib/answers.py")]
    folders = [home / name for name in (".pyenv/shims", ".cargo/bin", ".local/bin", "")]
    folders += [project / "bin", project / ".venv/bin"]
    open_or_skip(kind).close()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("PYENV_ROOT", raising=False)
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.defpath]))
    opened = open_sandbox(kind)
    ran = opened.run(shell("shimmed; crate; snake; own; inside"))
    assert ran.stdout.split() == [b"shim", b"crate", b"conda", b"own", b"venv"]
    assert readable(opened, private) == []


def test_a_located_program_runs_with_its_mounts(confined, tmp_path):
    package = tmp_path / "lib/node_modules/agent"
    write(package / "word", "hello")
    (tmp_path / "agent").symlink_to(write(package / "cli", f"#!/bin/sh\ncat {package}/word"))
    program = locate(str(tmp_path / "agent"))
    assert confined.run(Job([str(program)], mounts=mounts_for(program))).stdout == b"hello"
    assert locate("no-such-program") is None


def test_fairtrials_own_interpreter_has_pytest(confined):
    assert confined.run(Job([sys.executable, "-c", "import pytest"])).ok


AS_ORDINARY_USER = """
import pathlib, sys
from fairtrial.core.files import File, Workspace
from fairtrial.core.job import Job, Preload
from fairtrial.sandbox import open_sandbox, scratch
base = pathlib.Path("base").absolute()
script = "mkdir d; cat 7 > d/f; rm 8; chmod 0 d/f d; grep CapEff /proc/self/status"
for kind in ("bubblewrap", "none"):
    job = Job(["sh", "-c", script], Workspace(base=base), track_changes=True)
    result = open_sandbox(kind).run(job)
    assert result.changes == {"8": None, "d/f": File(b"7", mode=0)}, result
    assert result.stdout.split()[1] == b"0" * 16
    assert not list(scratch.scratch_root().iterdir())
code = "import sys; print(sys.warm, *{r.split()[1] for r in open(sys.argv[1]) if 'Cap' in r})"
argv = [sys.executable, "-c", code, "/proc/self/status"]
result = open_sandbox().run(Job(argv, preload=Preload("import sys; sys.warm = 1")))
assert result.stdout.split() == [b"1", b"0" * 16], result
"""


@pytest.mark.skipif(os.getuid() != 0, reason="all the other tests ran as an ordinary user")
def test_an_ordinary_user_can_use_both_sandboxes():
    system_python = shutil.which("python3", path=os.defpath)
    check = [system_python, "-c", "import tomllib"]
    if not system_python or subprocess.run(check, capture_output=True).returncode:
        pytest.skip("the system has no Python 3.11 for another user to run")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.copytree(Path(fairtrial.__file__).parent, f"{folder}/fairtrial")
        for number in range(2100):
            write(Path(folder, "base", str(number)), str(number))
        subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
        ran = subprocess.run(
            [system_python, "-c", AS_ORDINARY_USER],
            cwd=folder,
            env={"PATH": os.defpath, "TMPDIR": folder, "HOME": folder},
            user=65534,
            group=65534,
            extra_groups=[],
            capture_output=True,
        )
    assert ran.returncode == 0, ran.stderr.decode()


def test_each_obstacle_is_refused_with_its_fix(tmp_path, monkeypatch):
    with pytest.raises(SandboxError, match="did you mean 'bubblewrap'"):
        open_sandbox("bublewrap")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("fairtrial.sandbox.launcher.landlock.version", lambda: 0)
    with pytest.raises(SandboxError, match=r"(?s)install bubblewrap.*landlock.*--sandbox none"):
        open_sandbox()
    write(tmp_path / "bwrap", "#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1")
    with pytest.raises(SandboxError, match=r"(?s)bwrap: no permission.*--sandbox none"):
        open_sandbox()
    monkeypatch.setattr("sys.platform", "darwin")
    with pytest.raises(SandboxError, match=r"(?s)only on Linux.*--sandbox none"):
        open_sandbox("bubblewrap")


@pytest.mark.parametrize(
    ("path", "value", "fix"),
    [
        (".dockerenv", "", "seccomp=unconfined"),
        ("proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "apparmor_parser"),
        ("proc/sys/user/max_user_namespaces", "0\n", "sysctl -w user.max_user_namespaces"),
    ],
)
def test_the_fix_follows_the_cause(tmp_path, path, value, fix):
    write(tmp_path / path, value)
    assert fix in str(bubblewrap.refused("no", tmp_path))


@pytest.mark.parametrize("kind", CONFINING)
def test_the_machines_registry_token_is_for_setup_alone(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(registries, "_ETC", tmp_path)
    monkeypatch.setattr(tools, "SYSTEM", (*tools.SYSTEM, tmp_path))
    (private := tmp_path / "pip.conf").write_text("index-url = https://me:d0mmy-t0ken-77@pkg.test")
    (public := tmp_path / "npmrc").write_text("registry=https://pkg.test")
    job = shell(f"cat {private} {public}")
    with closing(open_or_skip(kind)) as sandbox:
        assert sandbox.run(job).stdout == public.read_bytes()
        assert b"d0mmy-t0ken-77" in sandbox.run(registries.with_registries(job)).stdout
    assert "d0mmy-t0ken-77" in registries.lent_secrets()
