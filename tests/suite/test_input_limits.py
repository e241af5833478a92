"""A file past a limit is refused with that limit's name, without the memory that it asks for."""

import gzip
import json
import os
import resource

import pytest

from fairtrial.core.errors import InputError
from fairtrial.suite.records import read_records
from fairtrial.suite.skill import read_skill
from fairtrial.suite.yaml_values import parse_yaml

MB = 2**20
FRONT = "---\nname: s\ndescription: d\n"


def laughs(form, first="[x]"):
    aliases = (form.format(", ".join([f"*a{n}"] * 9)) for n in range(12))
    return f"a0: &a0 {first}\n" + "".join(f"a{n}: &a{n} {a}\n" for n, a in enumerate(aliases, 1))


def nested(levels):
    return "[" * levels + "]" * levels


def bomb(megabytes):
    return gzip.compress(b"a" * MB) * megabytes


def refusal(project, *arguments, megabytes=400):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * MB, megabytes * MB))

    return project.cli(*arguments or ("run", "--dry-run"), status=2, preexec_fn=cap).stderr


YAML = {
    "billion laughs": (laughs("[{}]"), "limit of 2,000,000 values"),
    "laughs by merging": (laughs("{{<<: [{}]}}", "{x: y}"), "limit of 2,000,000 values"),
    "laughs of long text": (laughs("[{}]", "x" * 20_000), "limit of 512 MB"),
    "own alias": ("a: &a [*a]\n", "inside its own value"),
    "deep": (f"a: {nested(64)}\n", "limit of 64 levels"),
    "deep blocks": ("a:\n" + "- " * 5000 + "x\n", "limit of 64 levels"),
    "deep by alias": (f"a: &a {nested(63)}\nb: [*a]\n", "limit of 64 levels"),
}


@pytest.mark.parametrize("name", YAML)
def test_yaml_past_a_limit_is_refused_and_a_skills_front_matter_warns(project, name):
    text, cause = YAML[name]
    project.write("fairtrial.yaml", text)
    ((_, line, said),) = project.problems()
    assert line and cause in said
    (warning,) = read_skill(project.write("s/SKILL.md", f"{FRONT}{text}---\n")).warnings
    assert cause in warning


def test_long_front_matter_is_not_parsed(project):
    skill = read_skill(project.write("s/SKILL.md", FRONT + "x:\n" + "- x\n" * 30_000 + "---\n"))
    assert ["limit of 100,000 characters" in each for each in skill.warnings] == [True]


def test_ordinary_aliases_and_64_levels_are_read():
    value, _ = parse_yaml(f"a: &a [x, y]\nb: [{'*a, ' * 1000}]\nc: {nested(63)}", "f")
    assert value == {"a": ["x", "y"], "b": [["x", "y"]] * 1000, "c": json.loads(nested(63))}


def test_json_may_have_64_levels_and_no_more(project):
    (record,) = read_records(project.write("f", f'{{"a": {nested(63)}}}'))
    assert record.fields == {"a": json.loads(nested(63))}
    for levels in (64, 100_000):
        with pytest.raises(InputError, match="f:2: nested deeper than the limit of 64 levels"):
            read_records(project.write("f", f'{{}}\n{{"a": {nested(levels)}}}'))


TABLES = {
    "1,000,000 records": ("jsonl", lambda: "{}\n" * 1_000_002),
    "10,000,000 values": ("jsonl", lambda: '{"a": [' + "0," * 10_000_000 + "0]}"),
    "1,000,000 lines": ("csv", lambda: "prompt\n" + "a\n" * 1_000_000),
    "10,000,000 cells": ("csv", lambda: "prompt" + "," * 10_000 + "x\n" + "a\n" * 1000),
}


@pytest.mark.parametrize("limit", TABLES)
def test_a_table_past_a_count_is_refused(project, limit):
    source, text = TABLES[limit]
    project.write("f", text().encode())
    project.suite(tasks=[{"from": source, "path": "f"}])
    assert project.problems() == [("f", None, f"holds more than the limit of {limit}")]


def test_commas_in_text_are_not_values(project):
    text = '\\",' + "," * 10_000_000
    (record,) = read_records(project.write("f", json.dumps({"a": text}).encode()))
    assert record.fields == {"a": text}


def test_a_zipped_suite_is_measured_unzipped(project):
    project.write("fairtrial.yaml", bomb(4000))
    assert "fairtrial.yaml: larger than the limit of 32 MB" in refusal(project)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("megabytes", "cause"),
    [(4000, "larger than the limit of 512 MB"), (200, "too large for the memory")],
)
def test_a_zipped_table_is_refused_under_a_memory_cap(project, megabytes, cause):
    project.write("f", bomb(megabytes))
    project.suite(tasks=[{"from": "jsonl", "path": "f"}])
    assert f"f: {cause}" in refusal(project)


def test_a_huge_wiki_page_is_refused_unread(project):
    os.truncate(project.write("wiki/a.md", ""), 3000 * MB)
    assert "a.md: larger than the limit of 32 MB" in refusal(project, "lint-wiki", "wiki")
