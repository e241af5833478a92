"""A tiny base image, in a storage that all tests and their workers share.

Ask for `image_base`, which gives the base's name and points buildah and fairtrial at that storage.
It has busybox and bash, and neither Python nor Node.
"""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

BASE = "localhost/tiny"
PASSWD = "root:x:0:0::/root:/bin/bash\nagent:x:1000:1000::/home/agent:/bin/bash\n"
DOCKERFILE = """\
FROM scratch
COPY root/ /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
RUN ["/bin/sh", "-c", "chmod 1777 /tmp && chmod 700 /root && chown 1000:1000 /home/agent"]
"""


def storage_env(folder):
    """The variables that keep buildah's images and fairtrial's in this folder."""
    folder.mkdir(exist_ok=True)
    if not (settings := folder / "storage.conf").exists():
        # vfs works on any file system, and for any user.
        places = (f'{key} = "{folder}/{key}"' for key in ("graphroot", "runroot"))
        rootless = f'rootless_storage_path = "{folder}/graphroot"'
        settings.write_text("\n".join(["[storage]", 'driver = "vfs"', *places, rootless, ""]))
    return {"CONTAINERS_STORAGE_CONF": str(settings), "XDG_CACHE_HOME": str(folder / "cache")}


def write_base(context):
    """The build context of the base."""
    root = context / "root"
    for folder in ("usr/bin", "usr/local/bin", "etc", "tmp", "root", "home/agent"):
        (root / folder).mkdir(parents=True)
    (root / "bin").symlink_to("usr/bin")
    for name in ("busybox", "bash"):
        program = shutil.which(name)
        assert program, "run ./scripts/setup --dev, which installs busybox"
        shutil.copy(program, root / "usr/bin")
        linked = subprocess.run(["ldd", program], capture_output=True, text=True, check=False)
        for library in re.findall(r"(/\S+) \(", linked.stdout):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    for name in subprocess.check_output(["busybox", "--list"], text=True).split():
        if not (root / "usr/bin" / name).exists():
            (root / "usr/bin" / name).symlink_to("bash" if name == "sh" else "busybox")
    (root / "etc/passwd").write_text(PASSWD)
    (root / "etc/group").write_text("root:x:0:\nagent:x:1000:\n")
    (context / "Dockerfile").write_text(DOCKERFILE)
    return context


def build_command(context, name=BASE):
    return ["buildah", "build", "--quiet", "--isolation=chroot", f"--tag={name}", str(context)]


@pytest.fixture(scope="session")
def image_storage(tmp_path_factory):
    """The variables of a storage that holds BASE."""
    from fairtrial.sandbox.buildah import obstacle

    if (why := obstacle()) and "not installed" not in why:
        pytest.skip(why)
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    with (shared / "images.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        env = storage_env(shared / "images")
        if not (done := Path(shared, "images", "done")).exists():
            context = write_base(tmp_path_factory.mktemp("base"))
            subprocess.run(build_command(context), env=os.environ | env, check=True)
            done.touch()
    return env


@pytest.fixture
def image_base(image_storage, monkeypatch):
    for name, value in image_storage.items():
        monkeypatch.setenv(name, value)
    return BASE
