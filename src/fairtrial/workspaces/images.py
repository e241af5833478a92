"""Images, each built or pulled once and then unpacked into a folder of the user's cache."""

import fcntl
import json
import os
import platform
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from fairtrial.core.files import Image, Workspace, cache_folder, saved_text
from fairtrial.core.keys import key_of
from fairtrial.core.task import ImageSource, Start
from fairtrial.core.threads import KeyedLock
from fairtrial.sandbox.buildah import Buildah, BuildahFailed, our_limits
from fairtrial.sandbox.launcher.folders import lay
from fairtrial.sandbox.translation import layer_of
from fairtrial.suite.contents import contents_of
from fairtrial.suite.images import ON_DISK, dockerfile_in, full_name
from fairtrial.workspaces.dockerfiles import Base, Dockerfile, read_dockerfile
from fairtrial.workspaces.image_skills import INDEXING
from fairtrial.workspaces.starting import SetupFailed

T = TypeVar("T")

HEREDOCS_SINCE = (1, 35)  # Debian and Ubuntu built 1.33 and 1.34 without them
PRUNED = "pruned"
"""A file in an image's folder: its root was freed, and buildah can unpack it again."""
_STORES = "stores"
_ARCH = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
_UNPACK = f"""
rm -rf "$2.part"
container=$(buildah from --quiet --pull-never "$1")
trap 'buildah rm "$container" >/dev/null' EXIT
mounted=$(buildah mount "$container")
cp -a --reflink=auto "$mounted" "$2.part"
chmod 755 "$2.part"
(cd "$2.part"; {INDEXING})
mv "$2.part" "$2"
"""


class _Unbuilt(Exception):
    """What was only to be looked up is not there."""


def images_folder() -> Path:
    return cache_folder() / "images"


def root_of(digest: str) -> Path:
    return images_folder() / digest.removeprefix("sha256:") / "root"


def stores_using(image: str) -> set[Path] | None:
    """Those that still exist. None if its list cannot be read, so that any store may use it."""
    try:
        names = (images_folder() / image / _STORES).read_bytes().split(b"\0")
    except OSError:
        return None
    return {store for name in names if name and (store := Path(os.fsdecode(name))).is_dir()}


def image_of(image: str) -> Image:
    """By its digest, less `sha256:`. Raises OSError if the cache lacks it."""
    config = json.loads((images_folder() / image / "config.json").read_bytes())
    env = dict(each.partition("=")[::2] for each in config.get("Env") or ())
    user, workdir = config.get("User") or "", config.get("WorkingDir") or "/"
    return Image(root_of(image), f"sha256:{image}", user, env, workdir)


def dockerfile_of(context: Path) -> Dockerfile:
    try:
        data = (dockerfile_in(context) or context / "Dockerfile").read_bytes()
    except OSError as error:
        raise SetupFailed(f"cannot read {error.filename}: {error.strerror}") from None
    return read_dockerfile(saved_text(data).text, _ARCH)


def swaps_in(source: ImageSource) -> dict[str, str]:
    """Those of the suite's `images` that this image is made with, by the name as it is written."""
    names = [source.name] if source.name else []
    if source.swaps and source.context:
        with suppress(SetupFailed):
            names = [base.name for base in dockerfile_of(Path(source.context)).bases]
    return {name: other for name in names if (other := _in_place_of(name, source.swaps)) != name}


def _in_place_of(name: str, swaps: Mapping[str, str]) -> str:
    """A swap of `ubuntu:24.04` also holds for `ubuntu:24.04@sha256:...`."""
    return swaps.get(full_name(name)) or swaps.get(full_name(name.partition("@")[0])) or name


class Images:
    """Threads and processes may share the cache. A failure is remembered for this run only."""

    def __init__(
        self,
        buildah: Buildah,
        tell: Callable[[str], None],
        *,
        builds: bool = True,
        store: Path | None = None,
    ) -> None:
        self._buildah = buildah
        self._listener = tell
        self._builds = builds
        self._store = store
        self.used: set[str] = set()
        self._folder = images_folder()
        self._lock = KeyedLock()
        self._known: dict[object, Any] = {}

    def pinned(self, start: Start) -> Start:
        """With its image's digest, unless that cannot be had."""
        with suppress(SetupFailed, _Unbuilt):
            if start.image and not start.image.digest:
                return replace(
                    start, image=replace(start.image, digest=f"sha256:{self._id(start)}")
                )
        return start

    def workspace(self, start: Start) -> Workspace:
        """In the image that it is pinned to, else in today's. Raises SetupFailed."""
        digest = start.image and start.image.digest
        image = digest.removeprefix("sha256:") if digest else self._id(start)
        opened = self._once(image, lambda: self._opened(start, image))
        own = start.files if start.setup is None else {}
        return Workspace({**own, **(start.later or {})}, image=opened)

    def _id(self, start: Start) -> str:
        source = start.image
        assert source is not None
        known = (source.name, source.context, key_of(source.swaps, source.left_out))
        image = self._once(known, lambda: self._made(source))
        if start.setup is None:
            return image
        recipe = key_of(image, start.files, start.setup)
        return self._once(recipe, lambda: self._set_up(image, start, recipe))

    def _tell(self, what: str) -> None:
        with self._lock("telling"):
            self._listener(what)

    def _once(self, key: object, make: Callable[[], T]) -> T:
        with self._lock(key):
            if key not in self._known:
                try:
                    self._known[key] = make()
                except SetupFailed as error:
                    self._known[key] = error
                except OSError as error:
                    self._known[key] = SetupFailed(f"the image could not be kept: {error}")
        if isinstance(found := self._known[key], SetupFailed):
            raise SetupFailed(str(found), found.output)
        made: T = found
        return made

    def _opened(self, start: Start, image: str) -> Image:
        if not self._has(image):
            with suppress(SetupFailed):  # A pulled image has the same digest on any machine.
                self._id(start)
        if not self._has(image):
            raise SetupFailed(
                f"the attempt's image, {image[:12]}, is no longer in {self._folder} and cannot be"
                " made again as it was; `fairtrial run` asks again in a new one"
            )
        return image_of(image)

    def _set_up(self, base: str, start: Start, recipe: str) -> str:
        """The image with the start's files in it, and its `setup` run."""
        with self._alone(recipe), TemporaryDirectory() as context:
            if image := self._built(recipe):
                return image
            self._tell("Running a task's setup in its image")
            (files := Path(context, "files")).mkdir()
            lay(str(files), layer_of(start.files))
            user = self._opened(start, base).user
            steps = [f"FROM {base}", f"COPY --chown={user or 0} files/ ./"][: 1 + bool(start.files)]
            steps.append(f"RUN {json.dumps(['/bin/sh', '-c', start.setup], ensure_ascii=False)}")
            return self._build("\n".join(steps), Path(context), [], recipe)

    def _built(self, recipe: str) -> str | None:
        if (image := self._noted(recipe)) and self._has(image):
            return image
        if not self._builds:
            raise _Unbuilt
        return None

    def _has(self, image: str) -> bool:
        """One that was pruned is unpacked again, since a new build would have another digest."""
        if not root_of(image).is_dir():
            if not (self._folder / image / PRUNED).exists():
                return False
            try:
                self._buildah.run("inspect", "--type=image", image)
            except BuildahFailed:
                return False
            if self._builds:
                self._unpack(image)
        self._use(image)
        return True

    def _use(self, image: str) -> None:
        """The cache is shared, so `prune` must be able to tell who else needs the image."""
        self.used.add(image)
        stores = stores_using(image)
        if self._store and stores is not None and self._store.resolve() not in stores:
            with (self._folder / image / _STORES).open("ab") as listed:
                listed.write(os.fsencode(self._store.resolve()) + b"\0")

    def _made(self, source: ImageSource) -> str:
        if source.context is None:
            image = self._base(Base(source.name or ""), source.swaps)
            if self._builds:
                self._unpack(image)
            return image
        context = Path(source.context)
        dockerfile = dockerfile_of(context)
        text = dockerfile.on({base: self._base(base, source.swaps) for base in dockerfile.bases})
        contents = contents_of(context, [context / path for path in source.left_out])
        recipe = key_of(text, contents.digests)
        with self._alone(recipe):
            if built := self._built(recipe):
                return built
            if dockerfile.has_heredoc:
                self._require_heredocs()
            self._tell(f"Building the image of {os.path.relpath(context)}")
            outputs = (str(path.relative_to(context)) for path in contents.outputs)
            return self._build(text, context, [*source.left_out, *outputs], recipe)

    def _require_heredocs(self) -> None:
        with _failing("buildah does not start"):
            version = self._buildah.version()
        if version < HEREDOCS_SINCE:
            raise SetupFailed(
                "the image's Dockerfile has a heredoc (<<), which needs buildah"
                f" {'.'.join(map(str, HEREDOCS_SINCE))} or newer, and this is"
                f" {'.'.join(map(str, version))}; conda-forge has a newer one, which needs netavark"
            )

    def _build(self, text: str, context: Path, left_out: list[str], recipe: str) -> str:
        tag = f"localhost/fairtrial:{recipe[:32]}"
        with TemporaryDirectory() as name, _failing("the image failed to build"):
            file, ignore, said = (Path(name, each) for each in ("Dockerfile", "ignore", "id"))
            file.write_text(text, "utf-8")
            ignore.write_bytes(_ignored(context, left_out))
            self._buildah.run(
                # The OCI format would drop SHELL.
                *("build", "--format=docker", "--pull-never", "--force-rm", "--layers=false"),
                *(f"--file={file}", f"--ignorefile={ignore}", f"--iidfile={said}", f"--tag={tag}"),
                *our_limits(),
                str(context),
            )
            image = said.read_text("ascii").strip().removeprefix("sha256:")
        self._unpack(image)
        self._note(recipe, image)
        return image

    def _unpack(self, image: str) -> None:
        folder = self._folder / image
        with self._alone(image), _failing("the image could not be unpacked"):
            if not root_of(image).is_dir():
                described = json.loads(self._buildah.run("inspect", "--type=image", image))
                folder.mkdir(exist_ok=True)
                (folder / _STORES).touch()
                (folder / "config.json").write_text(json.dumps(described["OCIv1"]["config"]))
                self._buildah.as_owner("sh", "-ec", _UNPACK, "sh", image, str(root_of(image)))
                (folder / PRUNED).unlink(missing_ok=True)
            self._use(image)

    def _base(self, base: Base, swaps: Mapping[str, str]) -> str:
        """Its id in buildah's storage. Like Docker, it pulls only what is not there."""
        base = replace(base, name=_in_place_of(base.name, swaps))
        return self._once(base, lambda: self._found(base))

    def _found(self, base: Base) -> str:
        on_disk = ON_DISK.fullmatch(base.name)
        key = key_of(base, on_disk and contents_of(Path(on_disk[2])).digests)
        with self._alone(key):
            if name := self._noted(key) if on_disk else base.name.removeprefix("docker://"):
                with suppress(BuildahFailed):
                    found = json.loads(self._buildah.run("inspect", "--type=image", name))
                    arch = (base.platform or "").split("/")[1:2]
                    if arch in ([], [found["OCIv1"].get("architecture")]):
                        return str(found["FromImageID"])
            if not self._builds:
                raise _Unbuilt
            self._tell(f"Pulling the image {base.name}")
            flags = [f"--platform={base.platform}"] if base.platform else []
            with _failing(f"the image {base.name} could not be pulled"):
                image = self._buildah.run("pull", "--quiet", *flags, full_name(base.name))
            self._note(key, image)
            return image

    def _noted(self, key: str) -> str:
        note = self._folder / "notes" / key
        return note.read_text("ascii") if note.exists() else ""

    def _note(self, key: str, image: str) -> None:
        (self._folder / "notes" / key).write_text(image, "ascii")

    @contextmanager
    def _alone(self, key: str) -> Iterator[None]:
        if not self._builds:
            yield
            return
        # Images hold set-uid programs, which no other user may reach.
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self._folder / "notes").mkdir(exist_ok=True)
        with (self._folder / "notes" / f"{key}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


@contextmanager
def _failing(what: str) -> Iterator[None]:
    try:
        yield
    except BuildahFailed as error:
        raise SetupFailed(f"{what}: {error}", error.output) from None


def _ignored(context: Path, left_out: list[str]) -> bytes:
    """The context's own list of what is not copied, and then ours."""
    lists = (context / name for name in (".containerignore", ".dockerignore"))
    own = next((path.read_bytes() for path in lists if path.is_file()), b"")
    ours = (os.fsencode("/" + re.sub(r"[\\*?\[\]]", r"\\\g<0>", path)) for path in left_out)
    return b"\n".join([own, *ours, b""])
