"""Jobs in an image that has neither Python nor Node."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from fairtrial.core.errors import Cancelled, SandboxError
from fairtrial.core.files import File, Image, Workspace
from fairtrial.core.job import HOME, IMAGE_PATH, MIB, Job, Limits
from fairtrial.core.stay import Stay
from fairtrial.sandbox import open_sandbox
from fairtrial.sandbox.launcher.packing import PACKED, unpack
from fairtrial.sandbox.own_network import can_connect
from tests.support.images import write_base
from tests.support.projects import wait_until

pytestmark = pytest.mark.slow

SERVE = """httpd -f -v -p 80 -h /app & echo $! > /app/pid
until wget -qO /dev/null localhost/old; do :; done"""
PRIVATE = {"/tests": {"t": File(b"hidden")}, "/logs/verifier": {}}
needs_slirp = pytest.mark.skipif(not can_connect(), reason="needs slirp4netns and /dev/net/tun")


@pytest.fixture(scope="module")
def image(tmp_path_factory, image_storage):
    root = write_base(tmp_path_factory.mktemp("image")) / "root"
    for path in ("app/old", "app/doomed/a", "etc/conf/a", "etc/conf/b", "opt/skill/SKILL.md"):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text("old\n")
    (root / "tmp").chmod(0o1777)
    (root / "work").symlink_to("/app")
    return Image(root, "sha256:tiny", env={"PATH": "/bin", "FROM": "image"}, workdir="/app")


def job(line, image, layer=None, **settings):
    return Job(["sh", "-ec", line], Workspace(layer or {}, image=image), **settings)


@pytest.fixture
def run(sandbox):
    def ran(*arguments, **settings):
        result = sandbox.run(job(*arguments, **settings))
        assert result.ok, result
        return result

    return ran


def alive(mark):
    def has(process):
        try:
            return mark.encode() in (process / "cmdline").read_bytes().replace(b"\0", b" ")
        except OSError:
            return False

    return any(map(has, Path("/proc").glob("[0-9]*")))


def sleeper():
    return f"sleep 9{uuid.uuid4().int % 10**8}"


@pytest.mark.parametrize(
    ("written", "own", "seen"),
    [
        ("", None, "0:0 /root"),
        ("agent", None, "1000:1000 /home/agent"),
        ("7:8", None, "7:8 /"),
        ("agent", "root", "0:0 /root"),
    ],
)
def test_it_has_the_images_user_variables_and_folder(run, image, written, own, seen):
    line = "echo $(id -u):$(id -g) $HOME $PWD $FROM $PATH $(cat old new) > /dev/stdout; echo >> new"
    inside, env = replace(image, user=written, workdir="/work"), {"PATH": f"{IMAGE_PATH}:/x"}
    result = run(line, inside, {"new": File(b"new")}, user=own, env=env, track_changes=True)
    assert result.stdout.decode() == f"{seen} /app image /bin:/x old new\n"
    assert (list(result.changes), result.traces.layer) == (["new"], {})


def test_an_unknown_user_and_another_sandbox_are_refused(sandbox, image):
    with pytest.raises(SandboxError, match="the image has no user 'ghost'"):
        sandbox.run(job("true", image, user="ghost"))
    with pytest.raises(SandboxError, match="only in the bubblewrap sandbox"):
        open_sandbox("none").run(job("true", image))


def test_it_sees_only_what_is_lent_and_cannot_change_that(run, image, tmp_path):
    (tmp_path / "tool").write_text("lent")
    line = f"""cat /opt/lent/tool; test ! -e {tmp_path}; test ! -e {sys.executable}
    test "$(ls /.fairtrial)" = aside; test ! -e /opt/skill
    for deed in 'touch /opt/lent/tool' 'mount -o remount,rw /opt/lent' 'unshare -U true' \
      'ls /proc/1/root/' 'mknod /tmp/null c 1 3'; do if $deed; then echo $deed; fi; done"""
    hiding = replace(image, without=["/opt/skill"])
    result = run(line, hiding, lent={"/opt/lent": tmp_path}, track_changes=True)
    assert (result.stdout, result.changes, bool(result.traces)) == (b"lent", {}, False)


def test_all_that_it_changed_is_there_in_the_next_job(run, image):
    deeds = """echo new > new; chown 5:6 old; rm -r doomed; mkdir -m 700 /srv /app/own
    chown agent own; rm -r /etc/conf; mkdir /etc/conf; echo again > /etc/conf/b
    rm -r /opt/skill; ln -s /etc /opt/skill; rm /work; mkdir /work; chmod 600 /etc/group
    cp /bin/busybox /srv/a; chown 1000 /srv/a; chmod 4711 /srv/a; ln /srv/a /srv/b
    touch -d '2001-02-03 04:05' new; : >> /etc/passwd; su agent -c 'echo mine > /tmp/mine'
    """
    look = """find /app /srv /opt /work /tmp /etc/conf /etc/group | sort | while read path; do
      stat -c '%N %a %u:%g %F' $path; [ ! -f $path ] || { stat -c '%h %Y' $path; md5sum $path; }
    done"""
    first = run(deeds + look, image, track_changes=True)
    assert set(first.changes) == {"new", "old", "doomed/a"}
    assert "/etc/passwd" not in first.traces.layer
    assert run(look, image, {**first.traces.layer, **first.changes}).stdout == first.stdout
    assert (image.root / "etc/conf/a").read_text() == "old\n"


def test_an_agents_own_files_are_no_changes_even_in_the_working_folder(run, image):
    line = "cat .agent/key; mkdir -p .local/agent; echo log > .local/agent/log; echo work > work"
    result = run(
        f"{line}; echo renewed > .agent/key",
        replace(image, workdir="/root"),
        home={".agent/key": File(b"key")},
        untracked=[f"{HOME}/.local/agent"],
        collect=[f"{HOME}/{PACKED}"],
        track_changes=True,
    )
    assert (result.stdout, list(result.changes), bool(result.traces)) == (b"key", ["work"], False)
    (packed,) = result.collected.values()
    assert {path for path, _, _ in unpack(packed)} == {".agent/key", ".local/agent/log"}


@pytest.mark.parametrize("stays", [False, True])
@pytest.mark.parametrize(
    "planted",
    ["mkdir -p /logs/verifier /tests; echo 1 > /logs/verifier/r", "ln -s /tests /logs; : > /tests"],
)
def test_private_folders_hold_nothing_of_the_arms(run, image, planted, stays):
    with Stay() as stay:
        inside = replace(image, stay=stay)
        first = run(f"{planted}; {'sleep 99 &' * stays}", inside, track_changes=True)
        stay.grading = True
        assert bool(stay.container) == stays
        line = "find /tests /logs/verifier -type f; echo 0 > /logs/verifier/r"
        check = run(line, inside, first.traces.layer, private=PRIVATE, collect=["/logs/verifier/r"])
    assert (check.stdout, check.collected) == (b"/tests/t\n", {"/logs/verifier/r": b"0\n"})


def test_a_server_lives_for_the_grading_and_cannot_reach_it(run, image):
    mark = sleeper()
    meddling = f"""{mark} & (set +e; until [ -s /tmp/grader ]; do sleep .01; done
      cat /tests/t /proc/*/root/tests/t > /tmp/read; kill -9 $(cat /tmp/grader)
      rm -rf /logs /tests; mkdir -p /logs/verifier; echo 1 > /logs/verifier/r
      touch /tmp/done) 2> /dev/null &"""
    grading = """echo $$ > /tmp/grader; until [ -e /tmp/done ]; do sleep .01; done
    wget -qO- localhost/old; cat /proc/$(cat pid)/comm /tmp/read /tests/t laid"""
    with Stay() as stay:
        inside = replace(image, stay=stay)
        first = run(f"{SERVE}; {meddling}", inside, track_changes=True)
        assert "httpd -f -v -p 80 -h /app" in first.traces.running
        stay.grading, layer = True, {**first.changes, "laid": File(b"!")}
        check = run(grading, inside, layer, private=PRIVATE, collect=["/logs/verifier/r"])
        assert (check.stdout, check.collected) == (b"old\nhttpd\nhidden!", {})
        run("wget -qO- localhost/old; test ! -e laid; test ! -e /tests/t", inside, first.changes)
        assert alive(mark)
    assert not alive(mark)


@pytest.mark.parametrize(
    ("line", "limits", "exceeded"),
    [
        ("sleep 99", Limits(seconds=0.1), "time"),
        ("while :; do sleep 99 & done", Limits(processes=8), "processes"),
        ("head -c 9000000 /dev/zero > /etc/big; sleep 99", Limits(disk=MIB), "disk"),
        ("x=x; while :; do x=$x$x; done", Limits(memory=32 * MIB), "memory"),
    ],
)
def test_limits_hold(sandbox, image, line, limits, exceeded):
    assert sandbox.run(job(line, image, limits=limits)).exceeded == exceeded


def test_limits_hold_for_what_is_left_running(run, image):
    mark = sleeper()
    line = f"{mark} & (until [ -e go ]; do sleep .01; done; while :; do sleep 99 & done) &"
    with Stay() as stay:
        inside = replace(image, stay=stay)
        run(line, inside, track_changes=True, limits=Limits(processes=12))
        stay.grading = True
        run("touch go", inside)
        wait_until(lambda: not alive(mark))


def test_closing_the_sandbox_ends_a_job(image):
    sandbox, mark = open_sandbox(), sleeper()
    closing = threading.Thread(target=lambda: (wait_until(lambda: alive(mark)), sandbox.close()))
    closing.start()
    with pytest.raises(Cancelled):
        sandbox.run(job(mark, image))
    closing.join()
    assert not alive(mark)


HOLDING = """
import sys
from pathlib import Path
from fairtrial.core.files import Image, Workspace
from fairtrial.core.job import Job
from fairtrial.core.stay import Stay
from fairtrial.sandbox import open_sandbox
stay, line = Stay(), sys.stdin.readline()
workspace = Workspace(image=Image(Path(sys.argv[1]), "", stay=stay))
result = open_sandbox().run(Job(["sh", "-ec", line], workspace, track_changes=True, network=True))
print(result.exit_code, result.changes["tmp/own/f"].owner, result.stderr, flush=True)
input()
"""
# In mounts of its own, where it has a range of ids and can reach a Python in root's home.
AS_NOBODY = f"""mount --bind $0 /etc/subuid; mount --bind $0 /etc/subgid
python={sys.base_prefix}
case $python in /root/*)
  cd $python; mount -t tmpfs -o mode=755 none /root; mkdir -p $python; mount -c --bind . $python
esac
cd /; exec setpriv --reuid 65534 --regid 65534 --clear-groups env "$@" """


@pytest.mark.parametrize("as_nobody", [False, True])
def test_nothing_outlives_a_killed_fairtrial(image, as_nobody):
    mark, prefix, root = sleeper(), [], image.root
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if as_nobody:
            if os.getuid() or not os.path.exists("/etc/subuid"):
                pytest.skip("only root can become another user")
            root = shutil.copytree(root, folder / "root", symlinks=True)
            (folder / "ids").write_text("65534:200000:65536\n")
            subprocess.run(["chown", "-hR", "65534:65534", folder], check=True)
            prefix = ["unshare", "--mount", "sh", "-ec", AS_NOBODY, folder / "ids"]
            trial = subprocess.run([*prefix, sys.executable, "-c", "import fairtrial.core.job"])
            if trial.returncode:
                pytest.skip("only root can reach this Python")
        command, pipe = [*prefix, sys.executable, "-c", HOLDING, root], subprocess.PIPE
        env = {"PATH": os.environ["PATH"], "TMPDIR": name, "HOME": name}
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=env, cwd="/", text=True
        ) as held:
            print(
                f"su agent -c 'mkdir -m 700 /tmp/own; : > /tmp/own/f'; {mark} &",
                file=held.stdin,
                flush=True,
            )
            assert held.stdout.readline() == "0 (1000, 1000) b''\n"
            wait_until(lambda: alive(mark))
            held.kill()
        wait_until(lambda: not alive(mark) and not list(folder.glob("fairtrial-*/*/*")))


@needs_slirp
def test_cells_with_a_network_bind_the_same_port_and_reach_a_server_they_are_told_of(run, image):
    with socket.create_server(("127.0.0.1", 0)) as server, Stay() as one, Stay() as other:
        for stay in (one, other):
            inside = replace(image, stay=stay)
            run(f"echo {id(stay)} > old; {SERVE}", inside, network=True, track_changes=True)
        for stay in (one, other):
            stay.grading = True
            seen = run(
                "wget -qO- localhost/old",
                replace(image, stay=stay),
                {"old": File.of(f"{id(stay)}\n")},
            )
            assert int(seen.stdout) == id(stay)

        def answer():
            with server.accept()[0] as connection:
                connection.recv(1024)
                connection.sendall(b"HTTP/1.0 200 OK\r\n\r\nfrom here")

        threading.Thread(target=answer, daemon=True).start()
        env = {"URL": f"http://127.0.0.1:{server.getsockname()[1]}/"}
        assert run("wget -qO- $URL", image, network=True, env=env).stdout == b"from here"
