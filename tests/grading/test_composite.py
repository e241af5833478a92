"""Scores through a whole run: weights by kind, brevity, and templates that are absent."""

import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "elixir-ranking"


def cells(project, replies, suite=None, **task):
    task = {"id": "t", "prompt": "p", "answer_file": "a.py", **task}
    arms = {"a": project.replay("a.jsonl", {"t": [f"```\n{code}\n```" for code in replies]})}
    project.suite(arms=arms, tasks=[task], **suite or {})
    return sorted(project.run()["cells"], key=lambda cell: cell["repeat"])


def scores(*arguments, **task):
    return pytest.approx([cell["score"] for cell in cells(*arguments, **task)], abs=1e-3)


def lines(count):
    return "# a comment\n\n" + "a = 1\n" * count


def test_brevity_falls_from_the_good_answers_length_and_follows_edits_to_it(project):
    answers = [lines(count) for count in (4, 9, 14, 90, 140)]
    good = f"Here it is:\n```python\n{lines(4)}```\nIt sets `a`."
    assert scores(project, answers, checks=["brevity"], good=good) == [1, 0.5, 0, 0, 0]
    assert scores(project, answers, checks=["brevity"]) == [1, 1, 1, 0.5, 0]


def test_checks_of_one_kind_share_its_weight_and_compiling_is_a_gate(project):
    texts = [{"type": "contains", "text": text} for text in ("a = 1", "b = 2")]
    checks = [*texts, "compiles", "quality", "template"]
    answers = ["a = 1", "a = 1\nb = 2\n("]
    composite = {"weights": "composite"}
    assert scores(project, answers, composite, checks=checks) == [0.35 / 0.4, 0]
    assert scores(project, answers, composite, checks=checks, weights="equal") == [3 / 4, 0]
    assert scores(project, answers, checks=checks, weights={"text": 0.7}) == [0.65, 0]


def test_a_low_score_does_not_make_an_answer_wrong(project):
    [cell] = cells(project, ["eval(a)"], checks=[{"type": "contains", "text": "a"}, "quality"])
    assert cell["verdict"] == "correct"
    assert cell["score"] < 1


def test_leaving_out_a_template_that_the_good_answer_has_scores_nothing(project):
    page = "const a = () => <p>a</p>;"
    task = {"answer_file": "a.jsx", "checks": ["template"], "good": {"files": {"a.jsx": page}}}
    assert scores(project, [page, "const a = () => null;"], **task) == [1, 0]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [("compost", "`composite`"), ({"test": 1}, "'tests'"), ({"tests": -1}, "0")],
)
def test_bad_weights_are_refused(project, weights, cause):
    project.suite(weights=weights, tasks=[{"id": "t", "prompt": "p", "checks": ["brevity"]}])
    [(_, _, said)] = project.problems()
    assert cause in said


@pytest.mark.slow
def test_six_answers_that_text_checks_tie_are_ranked_as_their_tests_rank_them(project):
    shutil.copytree(
        EXAMPLE, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".fairtrial")
    )
    ranked = sorted(project.run()["cells"], key=lambda cell: -cell["score"])
    checks = [cell["checks"] for cell in ranked]
    assert all(c["passed"] for each in checks for c in each if c["type"] == "contains")
    tests = [c["score"] for each in checks for c in each if c["type"] == "tests"]
    assert tests == pytest.approx([1, 5 / 6, 4 / 6, 3 / 6, 1 / 6, 0], abs=1e-3)
    assert len({cell["score"] for cell in ranked}) == 6
    assert (ranked[-1]["arm"], ranked[-1]["score"]) == ("does-not-compile", 0)
