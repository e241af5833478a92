"""`prune` frees space, and loses nothing that was paid for or cannot be made again."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fairtrial
from fairtrial.cli.commands import build_app
from fairtrial.core.errors import StoreError
from fairtrial.store import Store, database
from fairtrial.store.pruning import PRUNED
from fairtrial.workspaces import pruning
from fairtrial.workspaces.images import images_folder
from tests.support.matrix import commit

FORMS = ("text", "json", "csv", "junit", "markdown", "html")
NOISY = {"type": "command", "run": "head -c 40000 /dev/urandom | base64; false"}
WRITER = {"command": "echo new > a.txt; echo done", "network": False}
APP = build_app({"prune", "report", "show", "export"})


def printed(store, line):
    result = CliRunner().invoke(APP, [*line.split(), "--store", str(store)])
    assert result.exit_code == 0, result.exception
    return result.stdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(store):
    with closing(sqlite3.connect(store / "store.db")) as db:
        tables = {
            name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type='table'")
        }
        lasting = tables - {"findings", "memos", "blobs"}
        found = {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in lasting}
        return found, db.execute("PRAGMA user_version").fetchall()


def built(store):
    return {path.name for path in (store / "workspaces").iterdir() if path.is_dir()}


def edition(project, number):
    task = {"id": "t", "prompt": "Go", "setup": f"echo {number} > a.txt", "checks": [NOISY]}
    project.suite(arms={"a": WRITER}, tasks=[task])


@pytest.fixture
def store(project):
    """Two runs, each with a workspace and a long output of its own."""
    for number in (1, 2):
        edition(project, number)
        project.run()
    return project.folder / ".fairtrial"


@pytest.mark.slow
def test_it_frees_what_older_runs_alone_need_and_all_still_reads(project, store):
    fairtrial.label(project.folder, "t", True, run="1")
    reports = [printed(store, f"report --format {form}") for form in FORMS]
    older, lasting = printed(store, "report --run 1 --format json"), rows(store)
    files, size = contents(store), (store / "store.db").stat().st_size
    forecast = fairtrial.prune(project.folder, keep=1, dry_run=True)
    assert contents(store) == files
    assert fairtrial.prune(project.folder, keep=1) == forecast
    assert len(built(store)) == 1 and rows(store) == lasting
    assert size - (store / "store.db").stat().st_size == forecast.parts[-1].bytes > 0
    assert [printed(store, f"report --format {form}") for form in FORMS] == reports
    assert printed(store, "report --run 1 --format json") == older
    assert PRUNED in printed(store, "show t --run 1") and PRUNED not in printed(store, "show t")
    assert printed(store, "prune --keep 1").startswith("Freed 0 B.")
    edition(project, 1)
    assert project.run()["run"]["dispatched"] == 0
    assert PRUNED not in printed(store, "show t --run 3")


@pytest.mark.slow
def test_each_suite_keeps_its_last_runs(project, store):
    other = shutil.copy(project.folder / "fairtrial.yaml", project.folder / "other.yaml")
    edition(project, 3)
    fairtrial.run(fairtrial.load(other))
    project.run()
    assert fairtrial.prune(project.folder, keep=1).kept == [3, 4]
    assert len(built(store)) == 2


@pytest.mark.slow
def test_one_that_is_cut_short_loses_nothing_and_the_next_finishes(project, store, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    report, lasting = printed(store, "report --format html"), rows(store)
    for step in [(pruning, "remove"), (database.Database, "compact")]:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(*step, stop)
            fairtrial.prune(project.folder, keep=1)
        assert (printed(store, "report --format html"), rows(store)) == (report, lasting)
    assert fairtrial.prune(project.folder, keep=1).bytes > 0 and len(built(store)) == 1


@pytest.mark.parametrize("dry_run", [True, False])
def test_it_is_refused_while_a_run_writes(tmp_path, monkeypatch, dry_run):
    monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0)
    with Store(tmp_path, write=True), pytest.raises(StoreError, match="in use by another"):
        fairtrial.prune(store=tmp_path, dry_run=dry_run)


def test_it_follows_no_link_and_counts_a_file_when_its_last_name_goes(project, tmp_path):
    outside = project.write(f"outside/{'c' * 64}/big", os.urandom(100_000))
    twice = project.write(f"store/workspaces/{'a' * 64}/twice", os.urandom(50_000))
    os.link(twice, twice.with_name("again"))
    os.link(outside, twice.with_name("shared"))
    twice.with_name("way-out").symlink_to(outside.parent)
    twice.parent.with_name("b" * 64).symlink_to(outside.parent)
    (store := project.folder / "store").joinpath("repos").symlink_to(outside.parents[1])
    with Store(store, write=True):
        pass
    assert 50_000 <= fairtrial.prune(store=store).parts[0].bytes < 100_000
    assert outside.exists() and not built(store)


@pytest.mark.parametrize("name", ["format-1", "format-2", "paid"])
def test_earlier_stores_keep_their_format_rows_and_reports(tmp_path, name):
    store = shutil.copytree(Path(__file__).with_name(name) / "store", tmp_path / "store")
    export = printed(store, "export")
    report, lasting, files = printed(store, "report --format json"), rows(store), contents(store)
    forecast = fairtrial.prune(store=store, keep=1, dry_run=True)
    assert contents(store) == files
    assert fairtrial.prune(store=store, keep=1) == forecast
    assert rows(store) == lasting
    assert (printed(store, "report --format json"), printed(store, "export")) == (report, export)
    fairtrial.prune(store=store, keep=0)
    with Store(store) as opened:
        assert all(opened.attempt(n + 1).key for n in range(opened.last_attempt()))
        assert all(opened.cells(run, evidence=True) for run in opened.runs())


@pytest.mark.slow
def test_an_older_commit_is_read_and_reused_after_its_remote_is_gone(project):
    def at(ref):
        task = {"id": "t", "prompt": "Go", "checks": [{"type": "command", "run": "grep new a.txt"}]}
        project.suite(
            arms={"a": WRITER}, repos=[{"id": "r", "url": "./r", "ref": ref}], tasks=[task]
        )
        return project.run()

    store = project.folder / ".fairtrial"
    first, second = (commit(project, "r", {"a.txt": text}) for text in ("one\n", "two\n"))
    at(first), at(second)
    export = printed(store, "export --run 1")
    shutil.rmtree(project.folder / "r/.git")
    fairtrial.prune(project.folder, keep=1)
    assert not (store / "repos" / first).exists() and (store / "repos" / second).exists()
    assert "-one" in export and printed(store, "export --run 1") == export
    assert fairtrial.prune(project.folder, keep=0).parts[1].count == 2
    again = at(first)
    assert (again["run"]["dispatched"], again["cells"][0]["outcome"]) == (0, "success")


def test_a_grading_that_needs_a_secret_keeps_its_evidence(project, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", secret := "sk-0f3a9c1d77e2b5a4c6d8")
    arms = {"a": project.replay("a.jsonl", {"t": secret})}
    project.suite(arms=arms, tasks=[{"id": "t", "prompt": "Go", "checks": [NOISY]}])
    project.run()
    before = printed(store := project.folder / ".fairtrial", "show t")
    fairtrial.prune(project.folder, keep=0)
    assert "[masked:" in before and printed(store, "show t") == before


@pytest.mark.slow
def test_an_image_goes_only_if_no_other_store_uses_it_and_comes_back_the_same(project, image_base):
    project.write("image/Dockerfile", f"FROM {image_base}\nRUN echo {project.folder} > /mark\n")
    task = {"id": "t", "prompt": "Go", "image": {"build": "image"}, "checks": [NOISY]}
    project.suite(arms={"a": WRITER}, tasks=[task])
    project.run()
    other = project.folder / "other"
    fairtrial.run(project.load(store=other))
    before = printed(store := project.folder / ".fairtrial", "show t")
    assert fairtrial.prune(project.folder, keep=0).parts[2].count == 0
    shutil.rmtree(other)
    assert fairtrial.prune(project.folder, keep=1).parts[2].count == 0
    roots = set(images_folder().glob("*/root"))
    forecast = fairtrial.prune(project.folder, keep=0, dry_run=True)
    assert fairtrial.prune(project.folder, keep=0) == forecast and forecast.parts[2].bytes > 0
    assert len(roots - set(images_folder().glob("*/root"))) == 1
    assert printed(store, "show t") == before  # A first grading in a container cannot be redone.
    assert fairtrial.dry_run(project.load()).dispatch == 0
    assert project.run()["run"]["dispatched"] == 0
    assert roots <= set(images_folder().glob("*/root"))
