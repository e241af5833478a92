"""A store of each format, as `scripts/make-store-fixture` made it, and one of a later format."""

import json
import os
import shutil
import sqlite3
import zlib
from contextlib import closing
from copy import deepcopy
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fairtrial
from fairtrial.cli.commands import build_app
from fairtrial.cli.formats import RunFormat
from fairtrial.core.keys import digest
from fairtrial.store import Store
from fairtrial.store.database import FORMAT_VERSION

FIXTURES = {n: Path(__file__).with_name(f"format-{n}") for n in range(1, FORMAT_VERSION + 1)}
PRINTED = {n: json.loads((path / "printed.json").read_text()) for n, path in FIXTURES.items()}
each_format = pytest.mark.parametrize("version", FIXTURES)


@pytest.fixture
def version():
    return FORMAT_VERSION


@pytest.fixture
def folder(tmp_path, monkeypatch, version):
    copy = shutil.copytree(FIXTURES[version], tmp_path / "a store? é#")
    monkeypatch.chdir(copy)
    return copy / "store"


def printed(line):
    result = CliRunner().invoke(build_app(), [*line.split(), "--store", "store"])
    assert result.exit_code == 0, result.exception
    return result.stdout


def as_far_as(old, new):
    """The new value, less the keys that later releases have added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return old if isinstance(old, float) and new == pytest.approx(old) else new


@pytest.mark.parametrize(("version", "run"), [(n, run) for n in PRINTED for run in PRINTED[n]])
def test_each_run_reads_as_it_did_and_draws_in_every_form(folder, version, run):
    now = {
        "report": json.loads(printed(f"report --run {run} --format json")),
        "export": [json.loads(line) for line in printed(f"export --run {run}").splitlines()],
    }
    then = deepcopy(PRINTED[version][run])
    with Store(folder) as store:
        held = {name for name, t in store.run(run).plan.tasks.items() if t.split == "holdout"}
    for cell in then["report"]["cells"]:
        if cell["task"] in held:  # A report now withholds these words, which `export` still has.
            del cell["detail"]
            cell["checks"] = [check | {"detail": ""} for check in cell["checks"]]
    assert as_far_as(then, now) == then
    task = now["export"][0]["task"]
    if repo := now["export"][0].get("repo"):
        task = f"{repo}:{task}"
    assert now["export"][0]["prompt"] in printed(f"show {task} --run {run}")
    for form in RunFormat:
        assert now["export"][0]["arm"] in printed(f"report --run {run} --format {form}")


@each_format
def test_every_row_opens(folder, version):
    with closing(sqlite3.connect(folder / "store.db")) as db, Store(folder) as store:
        assert db.execute("PRAGMA user_version").fetchone() == (version,)
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        rows = {name: db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}
        assert [name for name in rows if not rows[name]] == []
        assert all(digest(zlib.decompress(data)) == name for name, data in rows["blobs"])
        attempts = [store.attempt(row[0]) for row in rows["attempts"]]
        assert any(each.attempt.transcript for each in attempts)
        assert any(each.input.start.repo for each in attempts)
        assert any(each.input.start.later for each in attempts)
        assert all(store.reusable_finding(key) for _, key, usable, *_ in rows["findings"] if usable)
        assert all(store.memo(key) == json.loads(value) for key, value in rows["memos"])
        assert len(store.exposures()) == len(rows["exposures"])
        assert [run.name for run in store.runs()] == list(PRINTED[version])
    assert "A note" in printed("ledger")
    assert "replayed" in printed("runs")


def test_format_2_keeps_what_format_1_could_not(folder):
    with Store(folder) as store:
        left, thought = (
            store.attempt(store.cells(store.run(name))[0].attempt_id).attempt
            for name in ("leftovers", "chat")
        )
        assert store.masker.placeholders_in(left.reply) == {left.reply.strip()}
        assert (left.changes["own"].mode, left.traces.layer["empty/"].kind) == (0o600, "folder")
        assert left.not_kept == {"huge": 300 << 20}
        assert store.not_kept(store.run("leftovers")) == [("leave", "huge (300 MiB)")]
        assert thought.thinking == "Not Lyon."
        whole, statement = store.labels(store.run("scenario")).values()
        assert (whole.passed, whole.sampled, whole.note) == (False, True, "It took no note.")
        assert (statement.statement, statement.passed, statement.sampled) == ("Noted.", True, False)
        assert len(store.label_history(store.run("scenario"))) == 3
        (race,) = store.skill_results("family", "compete")
        assert race["dimensions"]["cities"]["winner"] == "city"


def test_the_tables_change_only_with_the_format(folder):
    with Store(folder.with_name("new"), write=True):
        pass
    columns = "SELECT m.name, c.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
    with (
        closing(sqlite3.connect(folder / "store.db")) as kept,
        closing(sqlite3.connect("new/store.db")) as new,
    ):
        assert set(new.execute(columns)) == set(kept.execute(columns))


@each_format
def test_a_run_reuses_the_stored_attempts(folder):
    report = fairtrial.run(fairtrial.load("replayed.yaml", store=folder))
    assert (report.run.dispatched, report.run.reused) == (0, 4)
    assert (report.delta.fixed, report.delta.regressed) == ([], [])


@pytest.mark.parametrize("ending", ["closed", "killed", "killed before its log was merged"])
def test_a_store_from_a_newer_release_is_refused_untouched(folder, ending):
    live = shutil.copytree(folder, folder.with_name("live"))
    with closing(sqlite3.connect(live / "store.db", isolation_level=None)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
        if "log" not in ending:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        db.execute("CREATE TABLE newer (x)")
        if ending == "closed":
            db.close()
        shutil.copytree(live, folder, dirs_exist_ok=True)

    def state():
        # Any reader of a log rebuilds its index, which holds no data.
        kept = [
            file for file in folder.iterdir() if "log" not in ending or file.suffix != ".db-shm"
        ]
        return os.stat(folder).st_mtime_ns, {file.name: file.read_bytes() for file in kept}

    before = state()
    suite = fairtrial.load("replayed.yaml", store=folder)
    for command in (fairtrial.run, fairtrial.dry_run, fairtrial.regrade, fairtrial.audit):
        with pytest.raises(fairtrial.FairtrialError, match="format 3, from a newer fairtrial"):
            command(suite)
    with pytest.raises(fairtrial.FairtrialError, match="newer fairtrial"):
        fairtrial.report(store=folder)
    assert state() == before
