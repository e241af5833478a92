"""Tiny Harbor tasks."""

from tests.support.images import BASE

REWARD = "/logs/verifier/reward.txt"
TEST = f"if grep -qs 42 /srv/answer; then echo 1; else echo 0; fi > {REWARD}"
SOLVE = "mkdir -p /srv; echo 42 > /srv/answer"


def harbor_task(project, name, config="", test=TEST, solve=SOLVE, steps="", skills=()):
    """Tasks with the same `steps` and `skills` share one image."""
    home = f"tasks/{name}"
    project.write(f"{home}/task.toml", config)
    project.write(f"{home}/instruction.md", "Write the answer to /srv/answer.\n")
    project.write(f"{home}/environment/Dockerfile", f"FROM {BASE}\nWORKDIR /app\n{steps}\n")
    project.write(f"{home}/tests/test.sh", f"#!/bin/bash\n{test}\n")
    if solve:
        project.write(f"{home}/solution/solve.sh", f"#!/bin/bash\n{solve}\n")
    for skill in skills:
        text = f"---\nname: {skill}\ndescription: Use it for {name}.\n---\nThe answer is 42.\n"
        project.write(f"{home}/environment/skills/{skill}/SKILL.md", text)


def harbor_suite(project, arms=None, **entry):
    """`arms` has a shell line, or settings, for each."""
    arms = {
        name: {"command": arm} if isinstance(arm, str) else arm
        for name, arm in (arms or {"a": SOLVE}).items()
    }
    tasks = [{"from": "harbor", "path": "tasks", **entry}]
    project.suite(arms=arms, tasks=tasks, limits={"consecutive_failures": 99})
