import pytest

from fairtrial.core.errors import InputError
from fairtrial.suite.skill import read_skill
from tests.support.arms import SKILL_MD, write


@pytest.fixture
def folder(tmp_path):
    return write(tmp_path / "slugs", {"SKILL.md": SKILL_MD, "references/api.md": "slug(x)"})


def test_the_prompt_is_the_manifest_and_the_text_references(folder):
    write(folder, {"references/logo.png": b"\x89PNG\0\0", "scripts/run.py": "print(1)"})
    skill = read_skill(folder / "SKILL.md")
    assert skill.as_prompt() == f'{SKILL_MD}\n\n<file path="references/api.md">\nslug(x)\n</file>'
    assert (skill.name, skill.warnings) == ("slugs", ())


def test_evals_suites_and_stores_are_neither_shown_nor_hashed(folder):
    before = read_skill(folder)
    names = ["evals/evals.json", "fairtrial.yaml", ".fairtrial/db", "references/t.py", "out/db"]
    write(folder, dict.fromkeys(names, "answer"))
    (folder / "references/key.json").symlink_to("../evals/evals.json")
    after = read_skill(folder, [folder / "references/t.py", folder / "out"])
    assert (after.files, after.version) == (before.files, before.version)


def test_an_edit_changes_the_version(folder):
    before = read_skill(folder).version
    assert read_skill(write(folder, {"references/api.md": "new"})).version != before


def test_links_are_replaced_by_their_content_or_left_out(folder):
    write(folder.parent, {"common/style.md": "be brief"})
    (folder / "references/common").symlink_to("../../common")
    (folder / "references/same.md").symlink_to("api.md")
    (folder / "gone").symlink_to("nowhere")
    (folder / "up").symlink_to("..")
    skill = read_skill(folder)
    assert {path: file.text for path, file in skill.files.items()} == {
        "SKILL.md": SKILL_MD,
        "references/api.md": "slug(x)",
        "references/common/style.md": "be brief",
        "references/same.md": "slug(x)",
    }
    assert len(skill.warnings) == 3


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Just prose.", "no front matter"),
        ("---\nname: slugs\n---\n", "no 'description'"),
        ("---\nname: My Slugs\ndescription: d\n---\n", "a-z"),
        ("---\nname: other\ndescription: d\n---\n", "its folder"),
        ("---\nname: slugs\ndescription: use when: x\n---\n", "put text that holds ': ' in quotes"),
        (f"---\nname: slugs\ndescription: {'d' * 1025}\n---\n", "longer than 1024"),
    ],
)
def test_a_departure_from_the_format_warns_and_goes_on(folder, text, warning):
    skill = read_skill(write(folder, {"SKILL.md": text}))
    assert skill.text == text
    assert [warning in said for said in skill.warnings] == [True]


def test_a_folder_of_skills_is_refused_with_a_hint(folder):
    with pytest.raises(InputError, match=r"has no SKILL.md; there is .*slugs/SKILL.md"):
        read_skill(folder.parent)
