"""An intermix manifest is read as a suite, unchanged."""

import pytest

import fairtrial
from fairtrial.api import Overrides

MANIFEST = """\
repos:
  - id: chi
    url: https://example.invalid/chi
    setup: ""
    language: golang
    complexity: small
  - id: zod
    url: https://example.invalid/zod
    setup: npm install
    language: typescript
    skaffen_config:
      timeout: 1m30s
tasks:
  - id: add-test
    prompt: Add a test.
    difficulty: easy
    tags: [testing, single-file]
    target: auto
    repos: []
  - id: fix
    prompt: Fix it.
    repos: [chi]
    validation_cmd: go vet ./...
    metadata:
      base_commit: 19fc6376ce67d01ca37a91ef2f55ef769f50513a
      test_patch: ""
      fail_to_pass: '["TestIt"]'
      version: '3.0'
defaults:
  timeout: 1h0m0s
  max_cells: 0
  max_consecutive_failures: 3
  max_duration: 2h45m
"""


def test_every_key_of_a_manifest_finds_its_place(project):
    project.write("intermix.yaml", MANIFEST)
    suite = project.load()
    tasks = {task.id: task for task in suite.tasks}
    timeouts = {name: task.timeout for name, task in tasks.items()}
    assert timeouts == {"chi:add-test": 3600, "zod:add-test": 90, "chi:fix": 3600}
    tags = tasks["zod:add-test"].tags
    assert (list(tags["difficulty"]), list(tags["tag"])) == (["easy"], ["testing", "single-file"])
    assert "19fc6376ce67" in repr(tasks["chi:fix"].input)
    limits = suite.limits
    assert (limits.max_cells, limits.consecutive_failures, limits.max_duration) == (100, 3, 9900)
    assert [arm.info.agent for arm in suite.arms.values()] == ["skaffen"]


def test_a_manifest_of_any_name_gets_the_usual_defaults(project):
    suite = fairtrial.load(project.write("stress.yaml", MANIFEST.partition("defaults:")[0]))
    assert (suite.tasks[0].timeout, suite.limits.max_duration) == (300, 14400)
    assert list(suite.arms) == ["skaffen"]


@pytest.mark.parametrize(
    ("overrides", "name", "kind", "model"),
    [
        (Overrides(agent="codex", model="m"), "codex", "agent", "m"),
        (Overrides(model="m"), "skaffen", "agent", "m"),
        (Overrides(command="cat {prompt}"), "command", "command", None),
    ],
)
def test_a_flag_names_another_arm(project, overrides, name, kind, model):
    project.write("intermix.yaml", MANIFEST)
    arms = project.load(overrides=overrides).arms
    assert [(n, a.info.kind, a.info.model) for n, a in arms.items()] == [(name, kind, model)]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("repos: [chi]", "repos: [chii]", 22, "did you mean 'chi'?"),
        ("1m30s", "soon", 12, "'soon' is not a time"),
        ("max_cells: 0", "max_cell: 7", 31, "did you mean 'max_cells'?"),
        ("failures: 3", "failures: many", 32, "a whole number"),
        ("difficulty: easy", "difficulty: [easy]", 16, "expected text"),
        ("difficulty: easy", "dificulty: easy", 16, "unknown key 'dificulty'"),
        ("    prompt: Fix it.\n", "", 20, "missing key 'prompt'"),
        ("    url: https://example.invalid/zod\n", "", 7, "missing key 'url'"),
    ],
)
def test_a_fault_is_told_with_its_line(project, old, new, line, cause):
    project.write("intermix.yaml", MANIFEST.replace(old, new))
    [(file, at, told)] = project.problems()
    assert (file, at) == ("intermix.yaml", line)
    assert cause in told
