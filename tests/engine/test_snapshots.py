"""`show --workspace` writes to the folder that it is given, and nowhere else."""

from types import SimpleNamespace

from fairtrial.core.attempt import Attempt
from fairtrial.core.files import File, Traces
from fairtrial.core.task import ImageSource, Start, TaskInput
from fairtrial.engine.snapshots import write_snapshot
from fairtrial.store import StoredAttempt
from fairtrial.workspaces.images import root_of


def test_what_an_arm_did_elsewhere_in_its_image_is_not_done_to_this_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (app := root_of("sha256:1") / "app").mkdir(parents=True)
    (app / "given.txt").write_text("given")
    (app.parents[1] / "config.json").write_text('{"WorkingDir": "/app"}')
    (ours := tmp_path / "ours").mkdir(mode=0o700)
    folder, out = File(b"", "folder", 0o777), tmp_path / "out"
    left = {f"{ours}/": folder, f"{ours}/made/": folder, f"{ours}/f": File(b"f"), "empty/": folder}
    attempt = Attempt("", changes={"new.txt": File(b"new")}, traces=Traces(left))
    given = TaskInput("", Start(image=ImageSource(name="base", digest="sha256:1")))
    suite = SimpleNamespace(tasks=(), private=(), store=tmp_path / "store")

    write_snapshot(suite, "t", [StoredAttempt(1, "", "", given, attempt)], out)

    assert (ours.stat().st_mode & 0o777, list(ours.iterdir())) == (0o700, [])
    assert sorted(path.name for path in out.iterdir()) == ["empty", "given.txt", "new.txt"]
