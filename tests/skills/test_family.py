import asyncio
import json
import os

import pytest
from mcp import Client
from typer.testing import CliRunner

import fairtrial
from fairtrial.cli.skill import app
from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import File
from fairtrial.mcp_server.server import build_server
from fairtrial.skills.assemble import bundle, relink
from fairtrial.store import Store
from fairtrial.suite.skill import read_skill
from tests.support.projects import asking

# Right if its skill holds the prompt's first word; on "plain" tasks, only without a skill.
ARM = """read topic rest; f="$FAIRTRIAL_SKILL/SKILL.md"
if [ $topic = plain ]; then [ ! -f "$f" ]; else grep -qs "know-$topic" "$f"; fi &&
echo yes || echo no"""


def skill(project, name, body):
    front = f"---\nname: {name}\ndescription: {'Long. ' * 150}\n---\n"
    project.write(f"skills/{name}/SKILL.md", f"{front}# Title\n\n## Rules\n\n{body}\n")
    return f"skills/{name}"


def family(project, sizes, *, holdout=True, **more):
    variants = {
        "streams": [skill(project, "s1", "Nothing."), skill(project, "s2", "know-streams")],
        "forms": [skill(project, "f1", "know-forms: run scripts/go.sh.")],
        "plain": [skill(project, "p1", "Harm.")],
    }
    tasks = [
        asking(f"{name}{n}", prompt=f"{name} question {n}\n", tags={"dimension": name})
        for name, size in sizes.items()
        for n in range(size)
    ]
    if holdout:
        tasks += [asking(f"h-{n}", prompt=f"{n} secret\n", split="holdout") for n in variants]
    arms = {"raw": {"command": ARM}}
    project.suite(arms=arms, tasks=tasks, family={"arm": "raw", "variants": variants}, **more)


def command(project, name, *arguments, status=0):
    suite = str(project.folder / "fairtrial.yaml")
    done = CliRunner().invoke(app, [name, suite, *arguments], catch_exceptions=False)
    assert done.exit_code == status, done.output
    said = done.stdout or done.stderr
    return json.loads(done.stdout) if "json" in arguments else " ".join(said.split())


def writer(reply):
    return {"command": ["sh", "-c", 'printf %s "$0"', reply]}


@pytest.mark.slow
def test_winners_are_decided_or_called_noise_and_raw_can_win(project):
    family(project, {"streams": 8, "forms": 2, "plain": 8})
    found = command(project, "compete", "--format", "json")
    assert {name: (d["winner"], d["decided"]) for name, d in found["dimensions"].items()} == {
        "streams": ("s2", True),
        "forms": ("f1", False),
        "plain": ("raw", True),
    }
    assert "f1 leads, but that could be noise" in command(project, "compete")
    suite = project.load()
    with Store(suite.store, write=False) as store:
        assert store.skill_results(suite.name, "compete")[0] == found


def test_the_composite_is_valid_and_its_fitness_is_measured_on_the_holdout(project):
    family(project, {"streams": 1, "forms": 1, "plain": 1})
    project.write("skills/s2/scripts/go.sh", "echo streams")
    project.write("skills/f1/scripts/go.sh", "echo forms").chmod(0o755)
    found = command(project, "assemble", "--format", "json")
    made = read_skill(project.folder / "composite")
    assert not made.warnings
    assert made.text.count("## Rules") == 1
    assert "run scripts/forms/go.sh." in made.text
    assert "Harm" not in made.text
    assert made.files["scripts/forms/go.sh"] == File(b"echo forms", "executable")
    assert found["fitness"] == pytest.approx(2 / 3)
    assert found["holdout"]["lift"] == pytest.approx(1 / 3)
    with pytest.raises(FairtrialError, match="exists"):
        command(project, "assemble", "--out", str(made.folder))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("```markdown\n## All\nknow-forms\n```", "merged by the writer"),
        ("Sorry, I cannot.", "not about the skill"),
        ("## All\n```sh\nknow-forms", "inside a code block"),
        ("## All\nSee references/none.md", "references/none.md"),
    ],
)
def test_the_writers_merge_is_used_only_if_valid(project, reply, said):
    family(project, {"forms": 1}, writer=writer(reply))
    assert said in command(project, "assemble")
    assert "know-forms" in read_skill(project.folder / "composite").text


def test_a_skill_that_wins_twice_is_named_once(project):
    both = skill(project, "both", "know-streams know-forms")
    family(project, {"streams": 1, "forms": 1})
    suite = project.folder / "fairtrial.yaml"
    suite.write_text(suite.read_text().replace("skills/s2", both).replace("skills/f1", both))
    assert " from both, joined by section" in " ".join(command(project, "assemble").split())


def test_nothing_is_assembled_without_a_holdout_or_a_winner(project):
    family(project, {"plain": 1}, holdout=False)
    with pytest.raises(FairtrialError, match="no holdout"):
        command(project, "assemble")
    family(project, {"plain": 1})
    assert "nothing to assemble" in command(project, "assemble")
    assert not os.path.exists(project.folder / "composite")


def test_a_spawned_variant_races_and_stays_in_the_family(project):
    family(project, {"streams": 1}, writer=writer("## R\nknow-streams"))
    first = command(project, "compete", "--spawn", "s1", "--format", "json")
    winner = first["dimensions"]["streams"]["winner"]
    assert winner.startswith("s1-")
    assert not read_skill(project.folder / "skills" / winner).warnings
    assert f"from {winner}" in command(project, "assemble")
    assert "already has" in command(project, "compete", "--spawn", "s1", status=1)


def test_a_skld_seed_is_a_family(project):
    variant = {"slug": "forms--a", "dimension": "forms", "skill_md": "know-forms"}
    project.write("seed.json", json.dumps({"capability_variants": [variant]}))
    task = asking("t", prompt="forms now\n", tags={"dimension": "forms"})
    seeded = {"from": "skld", "path": "."}
    project.suite(arms={"raw": {"command": ARM}}, tasks=[task], family=seeded)
    assert "forms--a leads" in command(project, "compete")
    project.write("seed.json", json.dumps({"capability_variants": [{**variant, "slug": "../x"}]}))
    assert "cannot be a folder's name" in project.problems()[0][2]


def test_a_family_with_an_unknown_arm_or_twin_names_is_refused(project):
    folder = skill(project, "v", "Text.")
    project.suite(tasks=[asking("t")], family={"arm": "a", "variants": {"d": [folder, folder]}})
    first, second = (cause for _, _, cause in project.problems())
    assert "no arm 'a'" in first
    assert "called 'v'" in second


def test_files_that_clash_move_with_their_neighbours_and_links_follow():
    guide = File.of("See [it](../scripts/a.py), scripts/a.py and myscripts/a.py.")
    first = {"scripts/a.py": File.of("1"), "references/g.md": guide, "LICENSE": File.of("same")}
    found = bundle({"x": first, "y": {**first, "scripts/a.py": File.of("2"), "scripts/b": guide}})
    moved = {"scripts/y/a.py", "scripts/y/b", "references/y/g.md"}
    assert set(found.files) == {*first, *moved}
    expected = "See [it](../../scripts/y/a.py), scripts/y/a.py and myscripts/a.py."
    assert found.files["references/y/g.md"].text == expected
    assert (
        relink("${DIR}/scripts/b scripts/b.c", found.moves["y"]) == "${DIR}/scripts/y/b scripts/b.c"
    )


def test_the_writer_reads_no_holdout_text_when_it_spawns_or_merges(project):
    family(project, {"forms": 1}, writer=writer("## R\nknow-forms"))
    command(project, "compete", "--spawn", "f1")
    project.write("skills/f1/SKILL.md", "know-forms, as in: forms secret")
    with pytest.raises(FairtrialError, match="holdout task 'h-forms'"):
        command(project, "compete", "--spawn", "f1")
    (spawned,) = project.folder.glob("skills/f1-*/SKILL.md")
    spawned.unlink()
    with pytest.raises(FairtrialError, match="holdout task 'h-forms'"):
        command(project, "assemble")


@pytest.mark.slow
def test_a_winner_on_these_tasks_is_not_said_to_win_on_new_ones(project):
    family(project, {"forms": 2}, repeats=3)
    assert "f1 leads, but that could be noise" in command(project, "compete")
    said = command(project, "assemble", "--scope", "these-tasks")
    assert "f1 wins on exactly these tasks" in said
    assert "On new tasks in general, the holdout cannot say that it helps" in said


@pytest.mark.parametrize("name", ["compete", "assemble", "ablate"])
def test_nothing_is_decided_where_too_few_attempts_counted(project, name):
    family(project, {"forms": 2})
    project.write("check.py", "def check(answer):\n    raise KeyError\n")
    suite = json.loads((project.folder / "fairtrial.yaml").read_text())
    suite["tasks"][0]["checks"] = [{"type": "python", "function": "check.py:check"}]
    suite["arms"]["raw"]["skill"] = "skills/f1"
    project.suite(**suite)
    assert "Nothing is decided" in command(project, name, status=1)
    assert not (project.folder / "composite").exists()


def test_python_and_mcp_race_in_the_scope_that_they_are_given(project):
    family(project, {"forms": 2}, repeats=2)
    found = fairtrial.evolve(project.load(), "compete", fairtrial.RunOptions(scope="these-tasks"))
    assert found.data["dimensions"]["forms"]["decided"]
    with pytest.raises(FairtrialError, match="takes no budget"):
        fairtrial.evolve(project.load(), "compete", budget=3)

    async def through_mcp():
        arguments = {"command": "compete", "scope": "these-tasks", "format": "json"}
        async with Client(build_server()) as client:
            arguments["suite_path"] = str(project.folder)
            return json.loads((await client.call_tool("evolve_skill", arguments)).content[0].text)

    assert asyncio.run(through_mcp())["dimensions"]["forms"]["decided"]
