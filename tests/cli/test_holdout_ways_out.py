"""Every way out of a store either withholds a holdout task's content or records the look."""

import base64
import re
import shutil
import zlib

import anyio
import pytest
from mcp import Client
from typer.testing import CliRunner

import fairtrial
from fairtrial import api
from fairtrial.cli.commands import build_app
from fairtrial.core.run import Slot
from fairtrial.mcp_server.server import build_server
from fairtrial.minting.model import MintOptions
from fairtrial.store import Store
from tests.support.projects import Project

MARK = "zqmark"
FORMS = ("text", "markdown", "html", "json", "junit", "csv")
WITHHOLD = [
    *(f"report --format {form}" for form in FORMS),
    *("run --format json", "regrade --format json", "run --dry-run --format json"),
    *("report --fail-under 1", "report --by split", "report --bead b-1", "runs --format json"),
    *("ledger", "ledger --format csv", "audit --all", "audit --format json"),
    *("label wrong pass --arm a", "prune --keep 0"),
    "mint --from held.jsonl --phrasings 1 --out minted.jsonl",
    *(
        f"mcp {tool} {form}"
        for tool in ("report_suite", "audit_suite")
        for form in ("text", "json")
    ),
    *("mcp run_suite json", "api"),
]
RECORD = [
    *("show wrong", "export", "export --format atif", "archive", "audit --show-holdout"),
    *("report --format html --show-holdout", "label --sample 9 --output sample.csv"),
]


def held(name, **settings):
    checks = [{"type": "equals", "text": f"{MARK}expected"}]
    return {
        "id": name,
        "split": "holdout",
        "prompt": f"{MARK}prompt {name}",
        "checks": checks,
    } | settings


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("held"))
    replies = (
        f"*right*) echo {MARK}expected;; *crash*) echo {MARK}said >&2; exit 3;; *) echo {MARK}reply"
    )
    arm = {"command": f'case "$(cat)" in {replies};; esac', "network": False}
    tasks = [
        held("right", good=f"{MARK}expected"),
        *map(held, ["wrong", "crash-1", "crash-2"]),
        held("faulty", good=f"{MARK}good"),
        {"id": "dev", "prompt": "Hello", "checks": [{"type": "contains", "text": "reply"}]},
    ]
    arm["command"] = arm["command"].replace("in *right*", "in Hello*) echo reply;; *right*")
    project.suite(arms={"a": arm}, writer={"command": "cat", "network": False}, tasks=tasks)
    seed = MintOptions(out=project.folder / "held.jsonl", tasks=["right"], labels_only=True)
    api.mint(project.folder, seed)
    assert MARK in seed.out.read_text()
    outcomes = {cell["outcome"] for cell in project.run()["cells"]}
    assert outcomes >= {"success", "partial"} and len(outcomes) == 3
    with Store(project.folder / ".fairtrial", write=True) as store:
        for task in ("wrong", "crash-1"):
            store.add_analysis(store.run(), Slot(task, "a", 0), f"It said {MARK}analysis")
    return project.folder


def said_by(line, folder):
    words = line.split()
    if words[0] == "api":
        return repr(fairtrial.report(folder))
    if words[0] == "mcp":

        async def call():
            async with Client(build_server()) as client:
                given = {"format": words[2], "working_directory": str(folder)}
                result = await client.call_tool(words[1], given)
                assert not result.is_error, result
                return result.content[0].text

        return anyio.run(call)
    result = CliRunner().invoke(build_app(words[:1]), words)
    assert result.exit_code != 2 and isinstance(result.exception, SystemExit | None), result.output
    return result.output


def unpacked(text):
    """With what an HTML page holds compressed."""
    packs = (base64.b64decode(pack) for pack in re.findall(r"(?:H4sI|eJ|eN)[\w+/]{80,}=*", text))
    return text + "".join(zlib.decompress(pack, 47).decode() for pack in packs)


@pytest.mark.slow
@pytest.mark.parametrize("line", [*WITHHOLD, *RECORD])
def test_a_way_out_withholds_the_holdout_or_records_the_look(made, tmp_path, monkeypatch, line):
    monkeypatch.chdir(folder := shutil.copytree(made, tmp_path / "copy"))
    monkeypatch.setattr("fairtrial.campaigns.beads.Beads.find", lambda _: None)
    before = set(folder.rglob("*"))
    text = unpacked(said_by(line, folder))
    written = [p for p in set(folder.rglob("*")) - before if p.is_file() and ".db" not in p.name]
    text += "".join(path.read_text() for path in written)
    with Store(folder / ".fairtrial") as store:
        looks = {look.task for look in store.exposures() if look.kind != "scored"}
    assert text and (MARK in text) == bool(looks) == (line in RECORD), text
    warnings = {notice.code for notice in fairtrial.report(folder).warnings}
    assert ("holdout_seen" in warnings) == (line in RECORD)
    if "--bead" in line:
        assert "crash-1" in (folder / ".fairtrial/tickets/run-1.md").read_text()
