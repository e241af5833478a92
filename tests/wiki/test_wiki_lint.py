import json
import random

import pytest

from fairtrial.wiki.lint import lint
from fairtrial.wiki.markup import prose, wikilinks
from fairtrial.wiki.pages import Wiki, read_folder
from tests.support.wikis import CLEAN, HEAD, HIVE, QUEEN

LIVE = [
    "[[@]]",
    "`a` [[@|label]] `b`",
    "| a | [[@\\|label]] |",
    "![[@#heading]]",
    "- a\n    - [[@]]",
    "1. a\n\n    [[@]]",
    "a\n    [[@]]",
    "a stray ` and [[@]]",
    "- a ` b\n- [[@]] ` c",
    "\\`[[@]]\\`",
    "`<!--` [[@]] `-->`",
    "> ```\n> code\n\n[[@]]",
    "```a``` [[@]]",
]
DEAD = [
    "`[[@]]`",
    "`` ` [[@]] ``",
    "`a\n[[@]]`",
    "`[[@]]\\`",
    "```md\n[[@]]\n```",
    "````\n```\n[[@]]\n```\n````",
    "~~~\n```\n\n[[@]]\n~~~",
    "> ~~~\n> [[@]]\n> ~~~",
    "- a\n  ~~~\n  [[@]]\n  ~~~",
    "    [[@]]",
    "\t[[@]]",
    "<!-- a\n\n[[@]] -->",
    "\\[[@]]",
]


def remarks(changes):
    result = lint(Wiki({**CLEAN, **changes}), "wiki")
    return [(r.code, r.file, r.line) for r in (*result.errors, *result.warnings)]


def test_any_mix_of_blocks_gives_exactly_the_links_outside_code_with_their_lines():
    chance = random.Random(0)
    for _ in range(300):
        text, expected = "", []
        for number, block in enumerate(chance.choices(LIVE + DEAD, k=8)):
            if block in LIVE:
                expected.append((f"n{number}", (text + block.partition("@")[0]).count("\n") + 1))
            text += block.replace("@", f"n{number}") + "\n\n# Next\n\n"
        assert [(link.target, link.line) for link in wikilinks(prose(text))] == expected, text


@pytest.mark.parametrize(
    "target",
    [
        "QUEEN",
        "queen.md",
        "entities/queen",
        f"/{QUEEN}",
        f"wiki/{QUEEN}",
        "../entities/queen",
        "#Brood box",
        "hive#brood-box",
        "café",
        "map.png",
        "README",
    ],
)
def test_a_link_resolves_however_it_is_spelt(target):
    others = {"raw/caf\u00e9.md": "[[nothing]]", "a/b/map.png": "", "README.md": "[[example]]"}
    assert remarks({HIVE: f"{CLEAN[HIVE]}[[{target}]]", **others}) == []


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({HIVE: CLEAN[HIVE] + "[[drone]]"}, ("broken_link", HIVE, 8)),
        ({HIVE: CLEAN[HIVE] + "[[concepts/queen]]"}, ("broken_link", HIVE, 8)),
        ({HIVE: CLEAN[HIVE] + "[[queen#Age]]"}, ("missing_heading", HIVE, 8)),
        ({HIVE: "[[queen]]"}, ("front_matter", HIVE, 1)),
        ({HIVE: CLEAN[HIVE].replace("sources", "source")}, ("front_matter", HIVE, 1)),
        ({HIVE: CLEAN[HIVE].replace("08-25", "13-25")}, ("front_matter", HIVE, 3)),
        ({HIVE: CLEAN[HIVE].replace("type: ", "type: [")}, ("front_matter", HIVE, 2)),
        ({HIVE: HEAD + "[[hive]]"}, ("orphan", QUEEN, 1)),
        ({"index.md": f"[Hive]({HIVE}) `[[queen]]`"}, ("not_in_index", QUEEN, 1)),
        ({"log.md": None}, ("missing_file", "log.md", 1)),
        ({"log.md": "## [2026-08-25] edit | [bees] a"}, ("log_entry", "log.md", 1)),
        ({"log.md": "## [2026-02-30] lint | [bees] a"}, ("log_entry", "log.md", 1)),
        ({"log.md": "\n## [2026-08-25] lint | a"}, ("log_entry", "log.md", 2)),
        ({"log.md": "### [2026-08-25] lint | [bees] a"}, ("log_entry", "log.md", 1)),
    ],
)
def test_each_fault_is_named_with_its_place(changes, expected):
    assert remarks(changes) == [expected]


def test_a_namesake_in_another_scope_needs_its_own_line_in_the_index():
    ant = "ants/entities/queen.md"
    assert [code for code, *_ in remarks({ant: HEAD})].count("not_in_index") == 1
    index = "[[hive]] [[bees/entities/queen]] [[ants/index]]"
    found = remarks({ant: HEAD, "index.md": index, "ants/index.md": "[[queen]]"})
    assert found == [("orphan", ant, 1)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_are_read_and_links_are_not_followed(project, encoding):
    for path, text in CLEAN.items():
        project.write(path, text.replace("\n", "\r\n").encode(encoding))
    (project.folder / "loop").symlink_to(".")
    (project.folder / "alias.md").symlink_to(QUEEN)
    assert [(e.code, e.file) for e in lint(read_folder(project.folder)).errors] == [
        ("symlink", "alias.md")
    ]


def test_the_command_tells_a_broken_wiki_from_a_missing_one(project):
    for path, text in {**CLEAN, HIVE: CLEAN[HIVE] + "[[drone]]"}.items():
        project.write(f"wiki/{path}", text)
    result = json.loads(project.cli("lint-wiki", "wiki", "--format", "json", status=1).stdout)
    assert [(e["file"], e["line"]) for e in result["errors"]] == [(HIVE, 8)]
    assert "nowhere: No such file" in project.cli("lint-wiki", "nowhere", status=2).stderr
