"""The store's clones: a mirror for each url, a checkout for each commit, and each repo's pin."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fairtrial.core.keys import key_of
from fairtrial.core.run import Notice
from fairtrial.core.task import Checkout, Task
from fairtrial.core.threads import KeyedLock
from fairtrial.sandbox.git import GitFailed, git
from fairtrial.workspaces.sharing import share_checkout

_FETCH = ("fetch", "-q", "--no-tags", "--update-shallow", "--no-recurse-submodules")
_HEAD = "refs/upstream/HEAD"
_PACK_STEPS = (4096, 512, 32)
"""Checkouts share the packs of their history up to the last multiple of each, in commits."""
_WITHOUT_LFS = ("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false")
_ADDRESS = re.compile(r"(\w[\w+.-]*://[^/]*|[^/]+:|)(.*)", re.S)
COMMIT_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_NEVER_CHANGES = "node_modules/\n.venv/\n*.egg-info/\n__pycache__/\n.pytest_cache/\n"


class Clones:
    """Its methods raise GitFailed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = KeyedLock()
        self._fetched: dict[str, GitFailed | None] = {}

    def pinned(self, repo: Checkout) -> str | None:
        """The commit that its ref had when it was last resolved."""
        mirror = self.mirror(repo)
        if mirror.is_dir() and (commit := _commit(mirror, _pin(repo))):
            return commit
        # A commit that is named in full and checked out needs no remote, which may have moved.
        if not (repo.ref and COMMIT_NAME.fullmatch(repo.ref)):
            return None
        is_here = (self._folder / repo.ref).is_dir() or has_commit(mirror, f"refs/kept/{repo.ref}")
        return repo.ref if is_here else None

    def restore(self, repo: Checkout) -> None:
        """Makes a pruned checkout again, if that takes no remote and the store can be written."""
        if repo.commit and not (self._folder / repo.commit).is_dir():
            with suppress(GitFailed, OSError):
                if has_commit(self.mirror(repo), repo.commit):
                    self.checkout(repo)

    def resolve(self, repo: Checkout) -> str:
        """Pin its ref to the commit that the remote has now."""
        mirror, ref = self.mirror(repo), repo.ref
        with self._lock(repo.url):
            self._fetch(repo)
            commit = _commit(mirror, ref.removeprefix("origin/") if ref else _HEAD)
            if ref and not commit:  # a pull request's ref, or a commit on no branch
                with suppress(GitFailed):
                    git(mirror, *_FETCH, "--", repo.url, ref)
                    commit = _commit(mirror, "FETCH_HEAD")
            if not commit:
                raise GitFailed(f"{repo.url} has no branch, tag or commit '{ref or 'HEAD'}'")
            git(mirror, "update-ref", f"refs/kept/{commit}", commit)
            git(mirror, "update-ref", _pin(repo), commit)
        return commit

    def checkout(self, repo: Checkout) -> Path:
        """A work tree with the commit's own history and nothing later. No job writes to it."""
        commit = repo.commit or self.pinned(repo) or self.resolve(repo)
        tree, mirror = self._folder / commit, self.mirror(repo)
        with self._lock(commit):
            if not tree.is_dir():
                if not has_commit(mirror, commit):
                    with self._lock(repo.url):
                        self._fetch(repo)
                with self._staged(tree) as staged:
                    _start(staged, sha256=len(commit) == 64)
                    _check_out(mirror, commit, staged, self._lend_history(mirror, commit, staged))
                    _fetch_large_files(repo.url, staged)
                    self._add_submodules(repo.url, staged)
                share_checkout(tree, mirror / "checkouts")
        return tree

    def _lend_history(self, mirror: Path, commit: str, tree: Path) -> str | None:
        """Links packs into the tree, and gives the ancestor up to which they hold everything."""
        if (mirror / "shallow").exists():
            return None
        line = git(mirror, "rev-list", "--first-parent", "--reverse", commit).split()
        reached = None
        for depth in sorted({len(line) // step * step for step in _PACK_STEPS} - {0}):
            span = f"{line[depth - 1]}\n" + (f"^{reached}\n" if reached else "")
            packs = mirror / "spans" / key_of(span)[:32]
            with self._lock(str(packs)):
                if not packs.is_dir():
                    packs.parent.mkdir(exist_ok=True)
                    with self._staged(packs) as staged:
                        options = ("-q", "--revs", "--delta-base-offset")
                        git(mirror, "pack-objects", *options, f"{staged}/pack", stdin=span)
            _link_folder(packs, tree / ".git/objects/pack")
            reached = line[depth - 1]
        return reached

    def _add_submodules(self, url: str, tree: Path) -> None:
        """Those with a relative url, which no `setup` could find from a tree without a remote."""
        listed = _settings(tree, r"^submodule\..*\.(path|url)$", "--blob", "HEAD:.gitmodules")
        for key, own in listed.items():
            path = listed.get(f"{key.removesuffix('.url')}.path")
            if not (path and own.startswith(("./", "../"))):
                continue
            entry = git(tree, "--literal-pathspecs", "ls-tree", "HEAD", "--", path).split()
            if entry[:1] == ["160000"]:
                try:
                    inner = self.checkout(Checkout(path, _beside(url, own), commit=entry[2]))
                except GitFailed as error:
                    raise GitFailed(f"submodule {path}: {error}") from error
                _link_folder(inner, tree / path)

    def paths(self, repo: Checkout) -> list[str]:
        """The files of its commit, if that is on this machine."""
        commit = repo.commit or self.pinned(repo)
        folder = self.mirror(repo) if commit else Path(repo.url)
        if commit and not folder.is_dir():
            folder = self._folder / commit
        if folder.is_absolute() or commit:
            with suppress(GitFailed, OSError):
                tree = commit or repo.ref or "HEAD"
                listed = git(folder, "ls-tree", "-rz", "--name-only", "--end-of-options", tree)
                return list(filter(None, listed.split("\0")))
        return []

    def mirror(self, repo: Checkout) -> Path:
        """The bare clone with all of its history, once some ref of it is resolved."""
        return self._folder / f"{key_of(repo.url)[:32]}.git"

    def _fetch(self, repo: Checkout) -> None:
        """Once in a run, however it ends."""
        if repo.url not in self._fetched:
            mirror = self.mirror(repo)
            try:
                if not mirror.is_dir():
                    with self._staged(mirror) as staged:
                        listed = git(staged, "ls-remote", "--", repo.url, "HEAD", "refs/heads/*")
                        _start(staged, "--bare", sha256=listed.find("\t") == 64)
                # A partial clone lacks the files of its past, which its own remote has.
                for source in _promisors(repo.url):
                    git(mirror, *_FETCH, "--", source, "+refs/heads/*:refs/promised/*")
                every = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
                head = () if repo.ref and not _has_head(mirror, repo) else (f"+HEAD:{_HEAD}",)
                git(mirror, *_FETCH, "--", repo.url, *every, *head)
                self._fetched[repo.url] = None
            except GitFailed as error:
                self._fetched[repo.url] = error
        if failure := self._fetched[repo.url]:
            raise failure

    @contextmanager
    def _staged(self, target: Path) -> Iterator[Path]:
        """A folder that becomes `target` only once it is whole."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self._folder, prefix=".new-") as staging:
            (staged := Path(staging, "repo")).mkdir()
            yield staged
            if not target.exists():
                staged.rename(target)


def ignored(tree: Path, paths: Sequence[str]) -> set[str]:
    """Those that the checkout ignores. A tracked file is never one."""
    if not paths:
        return set()
    try:
        found = git(tree, "check-ignore", "-z", "--stdin", stdin="".join(f"./{p}\0" for p in paths))
    except GitFailed as error:
        if error.status != 128 or len(paths) == 1:
            return set()
        # Git gives up on all of them if one lies beyond a link or in a submodule.
        half = len(paths) // 2
        return ignored(tree, paths[:half]) | ignored(tree, paths[half:])
    return {path.removeprefix("./") for path in found.split("\0") if path}


def _start(folder: Path, *options: str, sha256: bool) -> None:
    names = f"--object-format={'sha256' if sha256 else 'sha1'}"
    git(folder, "-c", "init.defaultBranch=main", "init", "-q", "--template=", names, *options)


def _check_out(mirror: Path, commit: str, tree: Path, known: str | None) -> None:
    if known:  # so that only what came after it is fetched
        git(tree, "update-ref", "refs/heads/main", known)
    # Earlier tags stay, since builds take their version from them.
    tags = git(mirror, "for-each-ref", "--merged", commit, "--format=%(refname)", "refs/tags")
    wanted = "".join(f"{tag}:{tag}\n" for tag in tags.split())
    packed = ("-c", "fetch.unpackLimit=1", "-c", "protocol.version=2")
    git(tree, *packed, *_FETCH, "--stdin", "--", str(mirror), stdin=f"{commit}\n{wanted}")
    git(tree, "update-ref", "refs/heads/main", commit)
    pointers = (word for setting in _WITHOUT_LFS for word in ("-c", setting))
    git(tree, *pointers, "read-tree", "-u", "--reset", commit)
    (tree / ".git/FETCH_HEAD").unlink(missing_ok=True)
    (tree / ".git/info").mkdir(exist_ok=True)
    (tree / ".git/info/exclude").write_text(_NEVER_CHANGES, "utf-8")
    with (tree / ".git/config").open("a", encoding="utf-8") as config:
        config.write("[user]\n\tname = agent\n\temail = agent@localhost\n")


def _fetch_large_files(url: str, tree: Path) -> None:
    if not git(tree, "ls-files", "--", ":(attr:filter=lfs)"):
        return
    if not shutil.which("git-lfs"):
        raise GitFailed("the repo keeps files in Git LFS; install git-lfs")
    git(tree, "lfs", "install", "--local", "--skip-repo")
    remote = Path(url).as_uri() if Path(url).is_absolute() else url
    git(tree, "-c", f"remote.origin.url={remote}", "lfs", "pull", "origin")


def _promisors(url: str) -> list[str]:
    folder = Path(url.removeprefix("file://"))
    remotes = _settings(folder, r"^remote\.") if folder.is_absolute() else {}
    return [
        address
        for key, address in remotes.items()
        if key.endswith(".url") and remotes.get(f"{key.removesuffix('url')}promisor") == "true"
    ]


def _beside(url: str, relative: str) -> str:
    """As git reads a submodule's url: from a local clone, it goes by that clone's origin."""
    if Path(url).is_absolute():
        url = _settings(Path(url), r"^remote\.origin\.url$").get("remote.origin.url", url)
    host, path = _ADDRESS.findall(url)[0]
    return str(host + posixpath.normpath(f"{path}/{relative}"))


def _settings(folder: Path, pattern: str, *source: str) -> dict[str, str]:
    try:
        found = git(folder, "config", "-z", *(source or ["--local"]), "--get-regexp", pattern)
    except GitFailed:  # none matches
        return {}
    return dict(entry.partition("\n")[::2] for entry in found.split("\0") if entry)


def _link_folder(source: Path, target: Path) -> None:
    def link(old: str, new: str) -> None:
        try:
            os.link(old, new)
        except OSError:  # a file system without links
            shutil.copy2(old, new)

    shutil.copytree(source, target, symlinks=True, copy_function=link, dirs_exist_ok=True)


def _has_head(mirror: Path, repo: Checkout) -> bool:
    return bool(re.search(r"\tHEAD$", git(mirror, "ls-remote", "--", repo.url, "HEAD"), re.M))


def _pin(repo: Checkout) -> str:
    return f"refs/pins/{key_of(repo.ref)[:32]}"


def has_commit(mirror: Path, name: str) -> bool:
    return mirror.is_dir() and _commit(mirror, name) is not None


def _commit(mirror: Path, name: str) -> str | None:
    try:
        return git(mirror, "rev-parse", "-q", "--verify", f"{name}^{{commit}}")
    except GitFailed:
        return None


def pinned(
    tasks: Sequence[Task], store: Path, *, fresh: bool = False, clone: bool = True
) -> list[Task]:
    """A repo that cannot be cloned stays unpinned, and fails when its cells are prepared."""
    clones = Clones(store / "repos")
    commits: dict[tuple[str, str | None], str | None] = {}

    def commit_of(repo: Checkout) -> str | None:
        known = clones.pinned(repo)
        if clone and (fresh or not known):
            with suppress(GitFailed):
                return clones.resolve(repo)
        return known

    def pin(task: Task) -> Task:
        repo = task.input.start.repo
        if repo is None or repo.commit:
            return task
        if (source := (repo.url, repo.ref)) not in commits:
            commits[source] = commit_of(repo)
        start = replace(task.input.start, repo=replace(repo, commit=commits[source]))
        return replace(task, input=replace(task.input, start=start))

    return [pin(task) for task in tasks]


def moved_notices(tasks: Sequence[Task]) -> Iterator[Notice]:
    """Of the local repos that have left their pin. A remote one is not asked."""
    repos = {(r.id, r.ref): r for task in tasks if (r := task.input.start.repo)}
    for repo in repos.values():
        if repo.commit and Path(repo.url).is_absolute():
            with suppress(GitFailed):
                now = git(Path(repo.url), "rev-parse", "--verify", f"{repo.ref or 'HEAD'}^0")
                if now != repo.commit:
                    message = f"repo '{repo.id}' stays pinned to {repo.commit[:10]}"
                    yield Notice("repo_moved", f"{message}; --fresh moves it to {now[:10]}")
