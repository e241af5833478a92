import os
import shutil
import subprocess
import uuid

import pytest

import fairtrial
from fairtrial.core.keys import key_of
from fairtrial.core.task import Start
from fairtrial.sandbox import buildah
from fairtrial.workspaces.starting import SetupFailed
from fairtrial.workspaces.workspaces import Workspaces
from tests.support.projects import asking, outcomes

pytestmark = pytest.mark.slow


def context(project, text, name="env"):
    """No other test has built it."""
    project.write(f"{name}/mark", uuid.uuid4().hex)
    project.write(f"{name}/Dockerfile", text)
    return {"build": name}


def replayed(project, *tasks, **settings):
    arm = project.replay("replies.jsonl", {task["id"]: "yes" for task in tasks})
    project.suite(arms={"a": arm, "b": arm}, tasks=list(tasks), **settings)


def started(project, sandbox, store="store"):
    """Each task's workspace, and what was said meanwhile."""
    told = []
    workspaces = Workspaces(project.folder / store, sandbox, told.append)
    tasks = workspaces.pinned(project.load().tasks, fresh=False)
    return [workspaces.start(task.input.start) for task in tasks], told


def test_a_start_without_an_image_keeps_its_key():
    assert key_of(Start()) == key_of({"files": {}})


def test_an_image_is_built_once_and_again_when_its_context_changes(project, sandbox, image_base):
    text = f"FROM {image_base}\nWORKDIR /app\nCOPY mark .\nENV A=b=c\nUSER agent\n"
    image = context(project, text)
    replayed(project, *(asking(f"t{n}", image=image, files={"own": "x"}) for n in range(4)))
    (first, *others), told = started(project, sandbox)
    assert len(told) == 1 and told[0].startswith("Building the image of ")
    assert all(other.image == first.image for other in others)
    assert (first.image.user, first.image.workdir, first.image.env["A"]) == ("agent", "/app", "b=c")
    assert list(first.layer) == ["own"]
    assert (first.image.folder / "mark").read_text() == (project.folder / "env/mark").read_text()

    shutil.move(project.folder / "env", project.folder / "moved")
    replayed(project, asking("t", image={"build": "moved"}))
    (again,), told = started(project, sandbox, "another")
    assert (again.image, told) == (first.image, [])

    project.write("moved/mark", "edited")
    (edited,), _ = started(project, sandbox)
    assert edited.image.digest != first.image.digest
    assert (edited.image.folder / "mark").read_text() == "edited"


def test_a_new_base_is_pulled_built_on_and_asked_again(project, image_base):
    archive, name = project.folder / "base.tar", f"localhost/{uuid.uuid4().hex}"

    def publish(version):
        archive.unlink(missing_ok=True)
        project.write("base/Dockerfile", f"FROM scratch\nCOPY Dockerfile /{name[10:]}-{version}\n")
        steps = f"buildah build -q -t {name} base && buildah push -q {name} oci-archive:base.tar"
        subprocess.run(
            ["sh", "-ec", f"{steps}; buildah rmi {name}"], cwd=project.folder, check=True
        )

    image = context(project, "FROM ubuntu:24.04\nCOPY mark /\n")
    tasks = asking("built", image=image), asking("pulled", image="docker.io/library/ubuntu:24.04")
    publish(1)
    replayed(project, *tasks, images={"ubuntu:24.04": "oci-archive:base.tar"})

    def reused():
        return [cell["reused"] for cell in project.run(arms=["a"])["cells"]]

    assert (reused(), reused()) == ([False, False], [True, True])
    publish(2)
    assert reused() == [False, False]
    report = fairtrial.regrade(project.load())
    for form in ("text", "markdown", "json", "html", "junit", "csv"):
        assert "not the official one" in " ".join(
            fairtrial.render(project.load(), report, form).split()
        ), form


def test_every_stage_is_swapped_and_the_suite_stays_out(project, sandbox, image_base):
    text = """
        ARG V=24.04
        FROM --platform=linux/amd64 ubuntu:${V} AS first
        RUN echo made > /made
        FROM python:3.12-slim
        COPY --from=first /made /
        COPY . /context
    """
    context(project, text, ".")
    project.write(".dockerignore", "ignored")
    project.write("ignored", "")
    swaps = {"ubuntu:24.04": image_base, "python:3.12-slim": image_base}
    replayed(project, asking("t", image={"build": "."}), images=swaps)
    (start,), _ = started(project, sandbox)
    assert (start.image.root / "made").read_text() == "made\n"
    copied = os.listdir(start.image.root / "context")
    assert "mark" in copied and not {"fairtrial.yaml", "ignored"}.intersection(copied)


def test_a_setup_runs_once_in_the_image_among_the_files(project, sandbox, image_base):
    mark = uuid.uuid4().hex
    task = asking("t", image=image_base, files={"in": mark}, setup="cp in /etc/out\nrm 'in'")
    replayed(project, task)
    (start,), _ = started(project, sandbox)
    assert (start.image.root / "etc/out").read_text() == mark
    assert not start.layer and not (start.image.root / "in").exists()
    assert started(project, sandbox) == ([start], [])


def test_a_failed_build_fails_its_own_task_alone(project, image_base):
    broken = context(
        project, f"FROM {image_base}\nRUN echo fine; echo no such $((6*7)) >&2; exit 3"
    )
    replayed(project, asking("broken", image=broken), asking("sound", image=image_base))
    report = project.run(arms=["a"])
    assert outcomes(report) == {"broken": "setup_failure", "sound": "success"}
    assert report["cells"][0]["detail"].endswith("exit status 3: no such 42")
    assert "images_swapped" not in str(report["warnings"])


def test_an_old_buildah_is_named_for_a_heredoc(project, sandbox, image_base, monkeypatch):
    monkeypatch.setattr(buildah.Buildah, "version", lambda _: (1, 28, 2))
    replayed(project, asking("t", image=context(project, "FROM scratch\nRUN <<EOF\ntrue\nEOF\n")))
    with pytest.raises(SetupFailed, match=r"heredoc.*1\.35 or newer, and this is 1\.28\.2"):
        started(project, sandbox)


def test_a_dry_run_builds_nothing_and_knows_what_is_built(project, image_base):
    replayed(project, asking("t", image=context(project, f"FROM {image_base}\nCOPY mark /\n")))

    def actions():
        return {c.action for c in fairtrial.dry_run(project.load()).cells if c.arm == "a"}

    assert actions() == {"dispatch"}
    assert "Building the image of env" in project.cli("run").stderr
    assert actions() == {"reuse"}


def test_without_buildah_nothing_is_spent(project, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda p, **k: None if p == "buildah" else which(p, **k))
    replayed(project, asking("plain"), asking("t", image="localhost/none"))
    with pytest.raises(fairtrial.InputError, match=r"task 't' runs in an image.*apt-get install"):
        project.run()
    (warning,) = (w for w in fairtrial.dry_run(project.load()).warnings if "buildah" in w.message)
    assert warning.code == "would_refuse"


def test_a_user_without_subordinate_ids_is_told_how_to_get_them(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 4321)
    monkeypatch.setenv("LOGNAME", "pat")
    monkeypatch.setattr(buildah, "id_ranges", lambda _: [("other", 100_000, 65_536)])
    assert "usermod --add-subuids 165536-231071 --add-subgids" in buildah.obstacle()
    monkeypatch.setattr(buildah, "id_ranges", lambda _: [("4321", 100_000, 65_536)])
    assert buildah.obstacle() is None
