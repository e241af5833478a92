"""Runs whose attempts carry transcripts, without the cost of an agent program."""

import json

import fairtrial
from fairtrial.core.attempt import Attempt
from fairtrial.core.transcript import Event, Transcript
from fairtrial.reporting.json_format import render

SKILL = "---\nname: slugs\ndescription: Make slugs.\n---\nJoin the words with `tilde` marks.\n"


def calling(*tools, offered=(), loaded=()):
    return Transcript([Event("tool_call", tool=tool) for tool in tools], offered, loaded)


def run_with(project, tasks, **arms):
    """Each arm is a function from a request to its attempt's fields. `raw` is the baseline."""
    project.write("slugs/SKILL.md", SKILL)
    extra = {name: {"baseline": True} if name == "raw" else {"skill": "slugs"} for name in arms}
    project.suite(arms={n: {"command": f"echo {n}", **extra[n]} for n in arms}, tasks=tasks)
    suite = project.load()
    for name, act in arms.items():
        suite.arms[name].dispatch = lambda asked, _, act=act: Attempt("Question", **act(asked))
    return json.loads(render(fairtrial.run(suite, fairtrial.RunOptions())))
