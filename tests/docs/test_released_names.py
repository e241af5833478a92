"""Every name that the user docs of release 0.1.0 show still works. Never take one off a list."""

import asyncio
import os
import pkgutil
import subprocess
import sys
from importlib.metadata import EntryPoint
from operator import attrgetter

import pytest
from typer.main import get_command

import fairtrial
from fairtrial.cli.commands import build_app
from fairtrial.mcp_server.server import build_server
from tests.support.projects import asking

PYTHON_NAMES = {
    "fairtrial": (
        "AuditOptions Audit InputError RunOptions archive audit dry_run load regrade report run"
    ),
    "fairtrial.api": ("file_tickets"),
    "fairtrial.stats": ("Estimate lift pass_at_k rate verdict"),
    "fairtrial.arms": ("ArmSettings"),
    "fairtrial.arms.base": ("ArmSettings BaseArm"),
    "fairtrial.arms.process": ("Surroundings attempt_of"),
    "fairtrial.arms.agents.adapter": ("Adapter"),
    "fairtrial.arms.scripted": (
        "CallTool Fail LoadSkill Overflow RunShell Say ScriptedServer Stall Tokens WriteFile"
    ),
    "fairtrial.checks.base": ("BaseCheck"),
    "fairtrial.core.protocols": ("Arm Check Language Sandbox"),
}
REGISTRIES = {
    "fairtrial.checks": ("fairtrial.checks:CHECKS"),
    "fairtrial.arms": ("fairtrial.arms:ARMS"),
    "fairtrial.languages": ("fairtrial.languages:LANGUAGES"),
    "fairtrial.sandboxes": ("fairtrial.sandbox:SANDBOXES"),
    "fairtrial.importers": ("fairtrial.suite.importers:IMPORTERS"),
    "fairtrial.agents": ("fairtrial.arms.agents:AGENTS"),
    "fairtrial.generators": ("fairtrial.minting.labels:GENERATORS"),
}
BUILT_IN = {
    "fairtrial.languages": ("css eex elixir heex html javascript python"),
    "fairtrial.sandboxes": ("bubblewrap landlock none seatbelt"),
    "fairtrial.importers": ("csv exercism humaneval jsonl mbpp skill-evals skld"),
    "fairtrial.agents": ("claude-code codex gemini opencode skaffen"),
    "fairtrial.generators": ("emmet"),
}
COMMANDS = {
    "fairtrial": ("--install-completion --show-completion --version"),
    "fairtrial init": ("--agent --model"),
    "fairtrial run": (
        "--agent --arm --bead --command --dry-run --engine --fail-under --filter "
        "--format --fresh --jobs --model --name --note --output --require --sandbox "
        "--scheduler --seed --show-holdout --store --task --until -j -o"
    ),
    "fairtrial regrade": (
        "--engine --fail-under --format --fresh --jobs --name --output --require --run "
        "--sandbox --scheduler --show-holdout --store --task -j -o"
    ),
    "fairtrial audit": (
        "--all --engine --format --fresh --jobs --mutants --no-mutants --output "
        "--sandbox --scheduler --store --task -j -o"
    ),
    "fairtrial report": (
        "--against --bead --by --fail-under --format --output --reprice --require --run "
        "--show-holdout --store -o"
    ),
    "fairtrial show": ("--arm --repeat --run --store --workspace"),
    "fairtrial export": ("--all --arm --format --output --run --store -o"),
    "fairtrial runs": ("--format --store"),
    "fairtrial ledger": ("--format --note --output --run --store --task -o"),
    "fairtrial archive": ("--run --store"),
    "fairtrial lint-wiki": ("--format"),
    "fairtrial doctor": ("--sandbox --store"),
    "fairtrial schema": ("--tasks"),
    "fairtrial mcp": (""),
    "fairtrial demo": (
        "--base-url --format --jobs --model --output --sandbox --show-holdout --store -j -o"
    ),
    "fairtrial mint": (""),
    "fairtrial mint tasks": (
        "--count --format --from --generator --holdout --holdout-out --jobs "
        "--labels-only --model --out --phrased --phrasings --sandbox --seed --slang "
        "--store --task --typos -j"
    ),
    "fairtrial mint tests": ("--format --jobs --kill --out --sandbox --store --task -j"),
    "fairtrial skill": (""),
    "fairtrial skill compete": ("--arm --format --jobs --sandbox --spawn --store -j"),
    "fairtrial skill assemble": ("--arm --format --jobs --out --sandbox --store -j"),
    "fairtrial skill ablate": ("--arm --format --jobs --sandbox --store -j"),
    "fairtrial skill improve": ("--arm --budget --format --jobs --out --sandbox --store -j"),
}
MCP_TOOLS = {
    "init_matrix": ("agent bead_id command manifest_path model name reuse working_directory"),
    "run_cell": ("docker repo task working_directory"),
    "classify_result": ("llm_analysis working_directory"),
    "report_matrix": ("bead_id format working_directory"),
    "run_suite": (
        "agent arms dry_run format fresh model name retry_failed suite_path tasks working_directory"
    ),
    "audit_suite": ("format mutants suite_path tasks working_directory"),
    "report_suite": ("against format run suite_path working_directory"),
}
SUITE_KEYS = {
    "": (
        "arms family holdout judge limits name prices repeats repos scaffold scaffolds "
        "tasks timeout weights writer"
    ),
    "limits": ("consecutive_failures max_cells max_cost max_duration"),
    "prices.any": ("cache_read cache_write input output"),
    "holdout": ("seed share"),
    "family": ("arm from path tag variants"),
    "scaffold": ("env files mounts path ready service setup"),
    "repos": ("id language ref setup timeout url"),
    "tasks": (
        "answer_file answer_files bad base_commit checks entry_points expects files "
        "good group id language prompt repos scaffold setup split tags test_patch "
        "timeout validation_cmd weights workspace steps exclude from only path tasks"
    ),
    "tasks.steps": ("arm checks id prompt"),
    "tasks.good": ("fails files reply skills tools"),
}
EVERY_ARM = "baseline env force_skill model mounts network note skill timeout watch"
ARM_KEYS = {
    "replay": ("replay"),
    "command": ("command"),
    "agent": ("agent args base_url login retries"),
    "model": ("api_key_env base_url max_tokens retries seed temperature"),
}
EVERY_CHECK = "file id required type weight"
CHECK_KEYS = {
    "equals": ("absent ignore_case text"),
    "contains": ("absent ignore_case literal text"),
    "regex": ("absent ignore_case text"),
    "pattern": ("absent pattern"),
    "parses": (""),
    "command": ("files run timeout"),
    "validation": ("run test_patch timeout"),
    "python": ("function min timeout"),
    "compiles": ("timeout"),
    "tests": ("asserts code entry_point files junit kind path preamble run timeout"),
    "quality": ("ignore min rules"),
    "template": ("ignore min rules"),
    "brevity": ("lines min"),
    "html": ("count emmet expect match max min selector text well_formed"),
    "css": ("declarations media selector"),
    "judge": ("rubric"),
    "fence": ("allow"),
    "unchanged": ("glob"),
    "changed": ("glob max min"),
    "appended": ("ignore_case regex text"),
    "asks": ("absent"),
    "cites": ("min"),
    "grounding": ("min root sample seed"),
    "supersedes": ("new old root"),
    "skill_loaded": ("absent name"),
    "tool_used": ("absent name"),
    "wiki": ("root"),
    "reuse": ("min root"),
    "no_duplicates": ("root"),
}
ARM_VARIABLES = "PROMPT_FILE REPEAT REPO SKILL SKILLS STEP TASK USAGE_FILE"


def lacking(wanted, present):
    return set(wanted.split()) - set(present)


def registry_of(group):
    return pkgutil.resolve_name(REGISTRIES[group])


@pytest.mark.parametrize("module", PYTHON_NAMES)
def test_python_names(module):
    assert lacking(PYTHON_NAMES[module], dir(pkgutil.resolve_name(module))) == set()


def test_the_python_examples(project):
    arms = {
        "raw": project.replay("raw.jsonl", {"a": "no"}) | {"baseline": True},
        "guided": project.replay("guided.jsonl", {"a": "yes"}),
    }
    path = project.suite(arms=arms, tasks=[asking("a", good="yes")])
    suite = fairtrial.load(path)
    assert fairtrial.dry_run(suite).arms.keys() == arms.keys()
    ran = fairtrial.run(suite, fairtrial.RunOptions(jobs=4))
    for report in (ran, fairtrial.regrade(suite), fairtrial.report(path)):
        (pair,) = report.comparisons
        assert (pair.arm, pair.verdict, pair.lift) == ("guided", "undecided", 1)
        assert len(pair.interval) == 2
    audit = fairtrial.audit(suite, fairtrial.AuditOptions(mutants=0))
    passed, faults, findings, tasks = attrgetter("passed", "faults", "findings", "tasks")(audit)
    assert (passed, bool(faults), list(findings), len(tasks)) == (True, False, [], 1)
    assert fairtrial.archive(path)
    assert fairtrial.api.file_tickets(path) is None


def test_the_statistics_and_the_scripted_server():
    stats, scripted = fairtrial.stats, pkgutil.resolve_name("fairtrial.arms.scripted")
    rate = stats.rate([[1.0], [0.0]], alpha=0.05)
    assert rate.low < rate.value == 0.5 < rate.high
    assert stats.verdict(stats.lift([[1.0]] * 20, alpha=0.05)) == "helps"
    assert stats.pass_at_k(attempts=2, correct=1, k=1) == 0.5
    steps = scripted.Fail(status=500, times=None), scripted.CallTool(name="ls", arguments={})
    with scripted.ScriptedServer(*steps, tokens=scripted.Tokens()) as server:
        assert server.url.startswith("http://127.0.0.1")
        assert list(server.turns) == []


@pytest.mark.parametrize("group", REGISTRIES)
def test_entry_point_groups(group, monkeypatch):
    point = EntryPoint("outside", "json:dumps", group)
    monkeypatch.setattr(
        "importlib.metadata.entry_points", lambda group: [point] if group == point.group else []
    )
    unread = registry_of(group).including("unused", "json:loads")  # a copy, with nothing cached
    assert lacking(f"outside {BUILT_IN.get(group, '')}", unread.names()) == set()


@pytest.mark.parametrize("line", COMMANDS)
def test_commands_and_options(line):
    command = get_command(build_app())
    for word in line.split()[1:]:
        command = command.commands[word]
    options = [name for each in command.params for name in (*each.opts, *each.secondary_opts)]
    assert lacking(COMMANDS[line], options) == set()


def test_mcp_tools():
    tools = {t.name: t.input_schema["properties"] for t in asyncio.run(build_server().list_tools())}
    assert {
        word for name, keys in MCP_TOOLS.items() for word in lacking(keys, tools[name])
    } == set()


def keys_at(schema, path, definitions):
    """The keys that the suite's JSON Schema allows at this path, in any of its branches."""
    if not isinstance(schema, dict):
        return set()
    branches = [schema.get(key) for key in ("then", "else", "items")]
    branches += [*schema.get("anyOf", ()), *schema.get("allOf", ())]
    branches.append(definitions.get(schema.get("$ref", "").rpartition("/")[2]))
    found = set().union(*(keys_at(branch, path, definitions) for branch in branches))
    own = schema.get("properties", {})
    if not path:
        return found | set(own)
    inner = own.get(path[0], schema.get("additionalProperties"))
    return found | keys_at(inner, path[1:], definitions)


def test_suite_keys():
    schema = fairtrial.api.json_schema()
    for path, keys in SUITE_KEYS.items():
        allowed = keys_at(schema, path.split(".") if path else [], schema["definitions"])
        assert lacking(keys, allowed) == set(), path


@pytest.mark.parametrize(
    ("group", "shared", "kinds"),
    [("fairtrial.arms", EVERY_ARM, ARM_KEYS), ("fairtrial.checks", EVERY_CHECK, CHECK_KEYS)],
    ids=["arms", "checks"],
)
def test_the_keys_of_arms_and_checks(group, shared, kinds):
    for kind, own in kinds.items():
        fields = registry_of(group).get(kind).model_fields
        keys = [field.alias or name for name, field in fields.items()]
        assert lacking(f"{shared} {own}", keys) == set(), kind


def test_what_commands_and_python_checks_are_given(project):
    project.write("skill/SKILL.md", "---\nname: skill\ndescription: An example.\n---\nDo it.\n")
    project.write(
        "checks.py",
        """
        def whole(given):
            names = "reply", "answer", "workspace", "changed", "task", "prompt"
            return all(hasattr(given, name) for name in names)
        """,
    )
    checks = [
        {"type": "command", "run": f'grep -q ^FAIRTRIAL_{name}= "$FAIRTRIAL_REPLY_FILE"'}
        for name in ARM_VARIABLES.split()
    ]
    checks.append({"type": "python", "function": "checks.py:whole"})
    arms = {"lists": {"command": "env", "skill": "skill"}}
    project.suite(arms=arms, tasks=[asking("a", checks=checks)])
    assert [cell["outcome"] for cell in project.run()["cells"]] == ["success"]


def test_the_debug_variable_gives_a_traceback():
    failing = "import fairtrial.cli as cli; cli.build_app = lambda _: open('/'); cli.main()"
    for value in ("", "1"):
        env = {**os.environ, "FAIRTRIAL_DEBUG": value}
        ended = subprocess.run([sys.executable, "-c", failing], env=env, capture_output=True)
        assert (b"Traceback" in ended.stderr) == bool(value)
