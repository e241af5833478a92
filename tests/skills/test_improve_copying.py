import pytest

from fairtrial.skills.improve_copying import Answers
from tests.support.projects import asking

CODE = "def slug(text):\n    return re.sub(r'[^a-z0-9]+', '-', text.lower()).strip('-')\n"
TESTS = "from slug import slug\ndef test_it():\n    assert slug('Big Red Dog') == 'big-red-dog'\n"
SKILL = "# Rules\nThe river Seine is an example.\n"


@pytest.fixture
def answers(project):
    slug = {
        "id": "slug",
        "prompt": "Write slug(text).",
        "answer_file": "slug.py",
        "good": [CODE],
        "checks": [{"type": "tests", "files": {"test_slug.py": TESTS}}],
    }
    tasks = [
        slug,
        asking("capital", "Canberra", prompt="What is the capital of Australia?"),
        asking("river", "Seine", prompt="What flows through Paris?"),
        asking("legs", "8", prompt="How many legs has a spider?"),
        *(asking(f"p{n}", "yes", prompt=f"Is {n} prime?") for n in (13, 17, 19)),
    ]
    project.suite(arms={"a": {"command": "true"}}, tasks=tasks)
    return Answers(project.load().tasks, SKILL)


@pytest.mark.parametrize(
    ("added", "task"),
    [
        (f"```python\n{CODE}```", "slug"),
        ('Use `re.sub( r"[^a-z0-9]+", "-", text.lower() )`.', "slug"),
        ("The result may be big-red-dog.", "slug"),
        ("If in doubt say **CANBERRA**.", "capital"),
        ("Paris: Seine", "river"),
        ("A spider has 8 legs.", "legs"),
        ("Q: Is 17 prime?\nA: yes", "p17"),
        ("| p19 | yes |", "p19"),
        ("Reply yes or no, with no other word.", None),
        ("8. Keep lines under 8 words.", None),
        ("Lower the case first, then use re.sub and strip the ends.", None),
    ],
)
def test_an_answer_is_told_from_a_method(answers, added, task):
    assert answers.copied_in(f"{SKILL}{added}\n") == task
