"""Whether tasks with an image can run here, found without building or pulling one."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import Image, Workspace, decode
from fairtrial.core.job import Job
from fairtrial.core.protocols import Sandbox
from fairtrial.sandbox.buildah import Buildah
from fairtrial.sandbox.lending import lend
from fairtrial.sandbox.own_network import can_connect
from fairtrial.workspaces.image_tasks import why_no_images
from fairtrial.workspaces.images import HEREDOCS_SINCE, images_folder

_SHARED = "; without slirp4netns and /dev/net/tun they share this machine's ports"


def try_images(sandbox: Sandbox) -> tuple[bool, str]:
    """Whether they can, and the words for that. It lends a shell to an image that has nothing."""
    if why := why_no_images(sandbox.name):
        return False, why
    buildah = Buildah()
    try:
        version = buildah.version()
        buildah.run("images", "--quiet")
        images_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=images_folder()) as root:
            loan = lend(Path("/bin/sh"), None, lambda path: [path])
            empty = Workspace(image=Image(Path(root), "empty"))
            result = sandbox.run(Job([*loan.argv, "-c", ": > /made"], empty, lent=loan.lent))
    except (FairtrialError, OSError) as error:
        return False, str(error)
    if not result.ok:
        return False, f"a program in an image {result.ending}: {decode(result.stderr).strip()}"
    found, needed = (".".join(map(str, each)) for each in (version, HEREDOCS_SINCE))
    old = f"; a Dockerfile with a heredoc needs {needed}" * (version < HEREDOCS_SINCE)
    return True, f"they can run, with buildah {found}{old}{_SHARED * (not can_connect())}"
