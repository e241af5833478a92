import pytest

from fairtrial.skills.rewriting import unwrapped

SKILL = "---\nname: a\n---\n# A\n\n```sh\nmake\n```\n\nThink in <thinking>tags</thinking>."


@pytest.mark.parametrize(
    "around",
    [
        "{}",
        "<think>\nHm.\n</think>\n{}",
        "```markdown\n{}\n```",
        "The result:\n````\n{}\n````",
        "Sure! Here is the improved skill.\n\n```md\n{}\n```\n\nI removed a rule. Let me know!",
        "Here's a revised version:\n\n{}\n\nLet me know if you'd like more changes.",
        "Done.\n<instructions>\n{}\n</instructions>\nI added a rule.",
        '<skill about="x">\n{}\n</skill>',
    ],
)
def test_a_skill_is_taken_out_of_what_the_writer_puts_around_it(around):
    assert unwrapped(around.format(SKILL)) == SKILL


@pytest.mark.parametrize(
    "skill",
    [
        "Reply in this form:\n```markdown\n# Title\n```\nKeep it short.",
        "```\nmake\n```\nRun that first, then\n```\nmake test\n```\nand report.",
        "# A\n\n<instructions>\nBe brief.\n</instructions>\n\n## B\nBe kind.",
        "Here is how we name branches.\n\nUse `fix/`.",
    ],
)
def test_an_example_inside_a_skill_is_not_taken_for_the_skill(skill):
    assert unwrapped(skill) == skill
