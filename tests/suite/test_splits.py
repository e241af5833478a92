from tests.support.projects import asking, questions


def held(project, **settings):
    project.suite(**settings)
    return {task.id for task in project.load().tasks if task.split == "holdout"}


def test_a_share_is_seeded_and_new_tasks_move_no_old_one(project):
    few = held(project, holdout=0.3, tasks=questions(100))
    many = held(project, holdout={"share": 0.3, "seed": 0}, tasks=questions(300)[::-1])
    assert few == {name for name in many if int(name[1:]) < 100}
    assert 70 < len(many) < 110
    assert few != held(project, holdout={"share": 0.3, "seed": 1}, tasks=questions(100))


def test_a_group_is_held_out_whole(project):
    tasks = [asking(f"{group}{n}", group=group) for group in "abcdefghij" for n in range(3)]
    found = held(project, holdout=0.5, tasks=tasks)
    assert 0 < len(found) == 3 * len({name[0] for name in found}) < 30


def test_a_written_split_decides_for_its_group(project):
    tasks = [asking("a", group="g", split="holdout"), asking("b", group="g"), asking("c")]
    assert held(project, tasks=tasks) == {"a", "b"}
    assert held(project, holdout=1, tasks=[asking("a", split="dev"), asking("b")]) == {"b"}


def test_a_group_in_both_splits_is_refused(project):
    project.suite(tasks=[asking(split, group="g", split=split) for split in ("dev", "holdout")])
    [(file, line, cause)] = project.problems()
    assert (file, line > 1) == ("fairtrial.yaml", True)
    assert "group 'g' spans" in cause


def test_a_share_above_one_is_refused(project):
    project.suite(holdout=30, tasks=questions(1))
    assert [line for _, line, _ in project.problems()] == [2]
