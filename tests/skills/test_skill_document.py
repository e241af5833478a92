import os

import pytest

from fairtrial.core.errors import FairtrialError
from fairtrial.core.files import File
from fairtrial.skills.document import Document, front_matter, write_skill


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        ("", []),
        ("---\n# comment\nname: a\n---\n# Title\n## A\n### Deep\n## B ##\nend", ["A", "B"]),
        ("# A\n## Deep\n# C#\n", ["A", "C#"]),
        ("## A\n### Deep\n", ["A"]),
        ("## A\n````md\n```\n## No\n```\n````\n~~~\n# no\n~~~\n## B\n", ["A", "B"]),
        ("## A\n- ```sh\n  # no\n  ```\n```x``` inline\n## B\n    # code\n#tag\n", ["A", "B"]),
        ("Title\n=====\n\nA\n---\ntext\n\n---\n\nB\n--\n", ["A", "B"]),
    ],
)
def test_sections_are_cut_at_headings_and_lose_nothing(text, headings):
    document = Document.parse(text)
    assert [section.heading for section in document.sections] == headings
    assert document.text == text


def test_front_matter_reads_back():
    document = Document.parse(front_matter("a", 'Use: "it"\n# now') + "## A\nbody\n")
    assert document.field("description") == 'Use: "it" # now'
    assert document.sections[0].body == "body\n"


def test_a_folder_keeps_modes_and_is_never_overwritten(tmp_path):
    folder = write_skill(tmp_path / "new", "one", {"scripts/go": File(b"", "executable")})
    assert os.access(folder / "scripts/go", os.X_OK)
    with pytest.raises(FairtrialError, match="exists"):
        write_skill(folder, "two")
    assert (folder / "SKILL.md").read_text() == "one"
