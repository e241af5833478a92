"""Compiles Elixir and runs ExUnit files, in a Mix project or without one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from fairtrial.core.files import Files, Workspace
from fairtrial.core.grade import Finding, Submission
from fairtrial.core.job import Limits
from fairtrial.core.protocols import Sandbox, Tool
from fairtrial.languages.elixir import syntax
from fairtrial.languages.elixir.build import Build
from fairtrial.languages.elixir.launch import Harness
from fairtrial.languages.elixir.tampering import screen
from fairtrial.languages.record import Record
from fairtrial.languages.results import one_line

ELIXIR = Tool("elixir", "apt-get install elixir erlang-dev")


class ElixirToolchain:
    """A run of the tests compiles the answer first, and leaves that finding for `compile`."""

    tools: Sequence[Tool] = (ELIXIR,)

    def __init__(self) -> None:
        self._harness = Harness()

    def compile(
        self, submission: Submission, paths: Sequence[str], sandbox: Sandbox, limits: Limits
    ) -> Finding:
        build = Build.plan(submission, screen(submission, {}, sandbox)[0], {}, sandbox)
        for path in paths:
            file = sandbox.read(submission.workspace, path)
            if file is None:
                return Finding.of(False, f"{path} does not exist")
            # Tests, settings and loose scripts cannot be compiled without being run.
            is_built = path.endswith(".ex") or path in (*build.sources, *build.required)
            if not is_built and (error := syntax.syntax_error(file.text)):
                return Finding.of(False, f"{path}: {error}")
        finding = submission.memo.recall(build)
        if finding and finding.cpu_seconds < limits.seconds:
            finding = replace(finding, cpu_seconds=0.0)  # The tests' finding has counted them.
        else:
            finding = submission.memo.recall((build, limits))
        if finding is None:
            record = self._harness.run(build.request, build.workspace, sandbox, limits)
            finding = replace(_compiled(record), cpu_seconds=record.result.cpu_seconds)
        if finding.passed:
            return replace(finding, detail=f"{', '.join(paths)} compiled")
        return finding

    def test(
        self, submission: Submission, tests: Files, sandbox: Sandbox, limits: Limits
    ) -> Finding:
        targets = _test_scripts(tests)
        if not targets:
            return Finding.error("none of the test files is an ExUnit script")
        kept, tampering = screen(submission, tests, sandbox)
        build = Build.plan(submission, kept, tests, sandbox)
        workspace = build.workspace.with_changes(tests)
        helpers = _helpers(targets, workspace, sandbox)
        request = {**build.request, "target": targets, "helper": helpers}
        record = self._harness.run(request, workspace, sandbox, limits)
        if record.all("compiled") or record.all("uncompiled"):
            spent = record.result.cpu_seconds
            submission.memo.keep(build, replace(_compiled(record), cpu_seconds=spent))
        elif record.result.exceeded:
            submission.memo.keep((build, limits), _compiled(record))
        return replace(record, events=_test_events(record, tests)).finding(tampering)


def _compiled(record: Record) -> Finding:
    if record.all("compiled"):
        return Finding.of(True)
    if broken := record.first("broken"):
        return Finding.error(one_line(broken[0]), record.output)
    if fault := record.first("uncompiled") or record.first("fault"):
        return Finding.of(False, one_line(fault[0]), record.output)
    passed = False if record.all("started") else None
    return Finding(passed, 0.0, f"the compiler {record.result.ending}", record.output)


def _test_events(record: Record, tests: Files) -> list[tuple[Any, ...]]:
    """The record's events, with tests by their place in the plan. Unplanned tests don't count."""
    (listed,) = record.first("listed") or ((),)
    places = {(module, name): index for index, (module, name) in enumerate(listed)}
    uses = Counter(name for _, name in places)
    names = [
        (f"{module}: " if uses[name] > 1 else "") + name.removeprefix("test ")
        for module, name in places
    ]
    events = [*record.events, ("plan", names)]
    events += [("fault", f"does not compile: {why}") for (why,) in record.all("uncompiled")]
    # A macro of the answer's can tag the tests that use it.
    author_skips = any(b"skip" in file.data for file in tests.values())
    for module, name, status, detail in record.all("result"):
        if status == "skipped" and not author_skips:
            status, detail = "failed", "skipped, and not by the tests"
        if (module, name) in places:
            status = "skipped" if status == "excluded" else status
            events.append(("test", places[module, name], status, detail))
    return events


def _test_scripts(tests: Files) -> list[str]:
    """Those named as Mix expects; if there are none, every script that uses ExUnit.Case."""
    named = [path for path in sorted(tests) if path.endswith("_test.exs")]
    return named or [p for p in sorted(tests) if p.endswith(".exs") and b".Case" in tests[p].data]


def _helpers(targets: Sequence[str], workspace: Workspace, sandbox: Sandbox) -> list[str]:
    """The test_helper.exs nearest to each test file, else the project's own."""
    found = []
    for target in targets:
        folders = (*PurePosixPath(target).parents, PurePosixPath("test"))
        paths = (str(folder / "test_helper.exs") for folder in folders)
        found += [path for path in paths if sandbox.read(workspace, path)][:1]
    return list(dict.fromkeys(found))
