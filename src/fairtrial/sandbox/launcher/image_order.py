"""What a launcher is told of a job in an image, beside its `LaunchSpec`, and what it adds."""

from fairtrial.sandbox.launcher.messages import LaunchResult, LaunchSpec, Layer

IMAGE, ROOT, BEFORE = "/.fairtrial/image", "/.fairtrial/root", "/.fairtrial/before"
"""In the launcher's view: the image, the job's overlay of it, and that as the job found it."""
OWN = "/.fairtrial"
"""In the job's view: a folder for what fairtrial brings."""
HOME = "\0home\0"
"""As in `core.job`. Only the launcher can look the user up, so it fills this in."""

Stamp = tuple[tuple[int, int] | None, int | None, str | None]
"""A file's owner, its time, and the absolute path of a file that it is a hard link to."""


class ImageSpec(LaunchSpec):
    """Paths are as the job sees them, but for `scratch` and the values of `lent`."""

    image_user: str
    user: str
    without: list[str]
    layer: Layer
    """By absolute path, or relative to the workspace."""
    stamps: dict[str, Stamp]
    home: Layer
    private: dict[str, Layer]
    lent: dict[str, str]
    untracked: list[str]
    names: Layer
    """The files by which it looks up hosts."""
    link: int
    """A socket to fairtrial, which gets a listener for each of the `ports`, and then answers."""
    ports: list[int]
    stays: bool
    """If its changes do not tell all that it left, wait for visits: jobs that grade it in place."""
    reverted: list[str]
    """For a visit: the paths to see as they were before the first job."""


class ImageResult(LaunchResult):
    def __init__(self) -> None:
        super().__init__()
        self.stamps: dict[str, Stamp] = {}
        self.running: list[str] = []
        self.stays = False
