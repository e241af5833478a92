"""Runs whose results a page can easily hide or misstate."""

import shlex
import sys

from tests.support.matrix import commit
from tests.support.projects import questions

FEW_WRONG = ("t7", "t61", "t119")
LONG_REPLY = f"{'hay ' * 10_000}buried treasure {'hay ' * 10_000}"


def four_arms(project):
    """`guided` is wrong on 3 of 120 tasks and `raw` on 60. Only `last` ever misses t118."""
    names = [f"t{n}" for n in range(120)]
    right = {name: ["yes"] * 3 for name in names}
    raw = right | {name: ["no"] * 3 for name in names[:60]}
    guided = right | {name: ["no"] * 3 for name in FEW_WRONG[:2]} | {"t119": ["yes", "yes", "no"]}
    last = right | {"t118": ["yes", LONG_REPLY, "yes"], "t117": ["alpha and then omega"] * 3}
    replies = {"raw": raw, "guided": guided, "third": right, "last": last}
    arms = {name: project.replay(f"{name}.jsonl", own) for name, own in replies.items()}
    arms["raw"] |= {"baseline": True}
    project.suite(arms=arms, tasks=questions(120))
    project.run()


def broken_repo(project, missing=5, *, as_command=False):
    """Under `pytest -x -q`, some cells lack a module and one has a syntax error."""
    test = "import app\n\ndef test_it():\n    assert app.ok\n"
    commit(project, "lib", {"app.py": "ok = False\n", "test_app.py": test})
    tasks = [{"id": f"m{n}", "prompt": f"import absent  # {n}"} for n in range(missing)]
    tasks += [{"id": "syntax", "prompt": "def ("}]
    line = f"{shlex.quote(sys.executable)} -m pytest -x -q -p no:cacheprovider"
    repos = [{"id": "lib", "url": "lib", "validation_cmd": line}]
    if as_command:
        repos[0]["validation_cmd"] = "true"
        tasks = [task | {"checks": [{"type": "command", "run": line}]} for task in tasks]
    project.suite(arms={"a": {"command": "cat > app.py"}}, repos=repos, tasks=tasks)
    return project.run()
