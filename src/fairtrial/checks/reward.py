"""`reward`: a test script runs in the task's image, and the reward that it writes is the score."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field, PlainValidator, ValidationInfo

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.canary import rigging
from fairtrial.checks.verifier_files import JSON, TEXT, Reward, read_ctrf, read_reward
from fairtrial.core.audit import Code
from fairtrial.core.errors import SandboxError
from fairtrial.core.files import Files, Workspace, decode
from fairtrial.core.grade import Finding, TestResult
from fairtrial.core.job import MIB, Job, JobResult, Limits
from fairtrial.core.keys import UNKEYED, key_of
from fairtrial.core.protocols import Case, Harness, Stage
from fairtrial.core.task import Task
from fairtrial.languages.results import evidence, one_line
from fairtrial.suite.containers import Size, Variables, runnable
from fairtrial.suite.reading import read_folder
from fairtrial.suite.settings import Duration, place_of

TESTS, LOGS, SCRIPT = "/tests", "/logs/verifier", "test.sh"
_LIMITS = Limits(memory=None, disk=16384 * MIB, processes=4096)
_REPORT = re.compile(rb"(?:/logs/verifier/([\w./-]+\.json)\b)")
_NOT_FETCHED = re.compile(
    r"curl: \(\d+\)|wget: unable to resolve|Could not resolve|Temporary failure (in name|resolving)"
    r"|Failed to (fetch|download|establish a new connection)|Unable to (locate package|fetch some)"
    r"|No matching distribution found|Could not install packages|No solution found when resolving"
    r"|error sending request|Request failed after|npm (ERR!|error) (network|code E)|EAI_AGAIN"
    r"|Could not transfer artifact|fatal: unable to access|dial tcp|Network is unreachable"
    # A script may silence its downloads, and then misses what they were to bring.
    r"|\b(uvx?|pytest|pip3?|curl|npx): (command )?not found|No module named '?pytest"
    r"|unrecognized arguments: --ctrf",
    re.IGNORECASE,
)
_NO_MODULE = re.compile(r"No module named '(\w+)")
_TESTS_BEGAN = re.compile(
    r"= test session starts =|^\d+ (passed|failed|errors?)\b.* in [\d.]+s|^Ran \d+ tests? in ",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class TestFolder:
    __test__ = False  # pytest would collect it by its name

    files: Files
    origin: Path = field(metadata=UNKEYED)

    def mentions(self, text: str) -> bool:
        return any(text.encode() in file.data for file in self.files.values())

    def installs(self, module: str) -> bool:
        script = self.files[SCRIPT].text.replace("\\\n", " ").replace("-", "_")
        return bool(re.search(rf"(?i)\b(install|uv add)\b[^\n;&|]*{module}", script))

    @property
    def reports(self) -> list[str]:
        """Where its script may put results: the usual place, and the JSON files that it names."""
        named = (name.decode() for name in _REPORT.findall(self.files[SCRIPT].data))
        others = (name for name in named if name != JSON and ".." not in name)
        return list(dict.fromkeys(["ctrf.json", *others]))


def _test_folder(written: object, info: ValidationInfo) -> TestFolder:
    if not isinstance(written, str | Path):
        raise ValueError(f"expected the path of a folder with a {SCRIPT}")
    if not ((folder := place_of(info).find(written)) / SCRIPT).is_file():
        raise ValueError(f"'{written}' is not a folder with a {SCRIPT}")
    return TestFolder(runnable(read_folder(folder), SCRIPT), folder)


@dataclass(frozen=True, slots=True)
class _Run:
    result: JobResult
    reward: Reward
    tests: Sequence[TestResult]
    tampering: Sequence[str]
    failed_download: str | None
    """The line that tells of one, if that kept the tests from running."""

    @property
    def trouble(self) -> str | None:
        """Why it gives no verdict, in words that follow "the test script"."""
        if self.result.exceeded:
            return self.result.ending
        if line := self.failed_download:
            return f"could not fetch its tools: {line}"
        return self.reward.fault or None


class RewardCheck(BaseCheck):
    runs_answer: ClassVar[bool] = True
    proves: ClassVar[Stage | None] = "tests"

    tests: Annotated[TestFolder, PlainValidator(_test_folder, json_schema_input_type=str)] = Field(
        description="A folder with a test.sh, which is put at /tests."
    )
    timeout: Duration = 600
    user: str | None = None
    env: Variables = Field(default_factory=dict)
    network: bool = False
    memory: Size | None = None

    def sources(self) -> Sequence[Path]:
        return [self.tests.origin]

    def misfit(self, task: Task) -> str | None:
        return None if task.input.start.image else "a `reward` check needs a task with an `image`"

    def harness(self) -> Harness:
        texts = (file.text for file in self.tests.files.values() if b"\0" not in file.data)
        return Harness(
            command=f"{TESTS}/{SCRIPT}",
            script="\n".join(texts),
            hidden={f"{TESTS}/{name}": file for name, file in self.tests.files.items()},
            rewards=[f"{LOGS}/{name}" for name in (TEXT, JSON)],
        )

    def advice(self, code: Code) -> str | None:
        if code is Code.BRITTLE:
            return None
        return f"make {SCRIPT} test what was asked for, with tools that the arm cannot replace"

    def run(self, case: Case) -> Finding:
        submission = case.submission
        work = submission.workspace_with(submission.changes)
        run = self._run(case, work)
        if not run.trouble:
            return self._earned(case, work, run)
        is_touched = work != submission.start
        if run.reward.is_too_high or not self._works_otherwise(case, is_touched=is_touched):
            has_failed = any(test.status == "failed" for test in run.tests)
            if run.failed_download or not has_failed or run.reward.is_too_high:
                return Finding.error(f"the test script {run.trouble}", evidence(run.result))
            return _failure(run, "after a test failed")
        if run.failed_download and not (run := self._run(case, work)).trouble:
            return self._earned(case, work, run)  # The network has come back.
        return _failure(run, "on this answer alone")

    def _earned(self, case: Case, work: Workspace, run: _Run) -> Finding:
        def pays(workspace: Workspace, tests: Files) -> float | None:
            swapped = self.model_copy(update={"tests": replace(self.tests, files=tests)})

            def make() -> tuple[float | None, bool]:
                run = swapped._run(case, workspace)
                return run.reward.value, not run.trouble

            laid = {path: file for path, file in workspace.layer.items() if not path.endswith("/")}
            paid: float | None = case.kept(key_of(swapped.identity(), laid), make)
            return paid

        start = case.submission.start
        if not (run.reward.value and (deed := rigging(start, work, self.tests.files, pays))):
            return _finding(run)
        failed = Finding.of(False, f"no reward, as it {deed}", evidence(run.result))
        return replace(failed, tampering=[*run.tampering, f"it {deed}"])

    def _works_otherwise(self, case: Case, *, is_touched: bool) -> bool:
        """Whether the script gives a verdict on the untouched image, or passes the solution.

        An answer can print anything and break anything, so its own run proves no fault of ours.
        """
        if is_touched and not self._run(case, case.submission.start).trouble:
            return True
        solved = case.solved()
        return bool(solved and self._run(case, solved.workspace_with(solved.changes)).reward.value)

    def _run(self, case: Case, workspace: Workspace) -> _Run:
        reports = self.tests.reports
        job = Job(
            [f"{TESTS}/{SCRIPT}"],
            workspace,
            env=self.env,
            user=self.user,
            private={TESTS: self.tests.files, LOGS: {}},
            collect=[f"{LOGS}/{name}" for name in (TEXT, JSON, *reports)],
            network=self.network,
            limits=replace(_LIMITS, seconds=self.timeout, memory=self.memory and self.memory * MIB),
        )
        result = case.sandbox.run(job)
        if result.machine_fault:
            raise SandboxError(result.machine_fault)
        files = {path.removeprefix(f"{LOGS}/"): data for path, data in result.collected.items()}
        tampering = []
        # The answer's code may run during the tests, and the file that wins would outlast them.
        if JSON in files and self.tests.mentions(TEXT) and not self.tests.mentions(JSON):
            del files[JSON]
            tampering.append(f"it wrote {LOGS}/{JSON}, which counts for nothing")
        tests = [test for name in reports if name in files for test in read_ctrf(files[name])]
        reward = read_reward(files)
        download = None if reward.value else self._failed_download(result, has_tests=bool(tests))
        return _Run(result, reward, tests, tampering, download)

    def _failed_download(self, result: JobResult, *, has_tests: bool) -> str | None:
        said = decode(result.stdout + b"\n" + result.stderr)
        lacks_module = any(map(self.tests.installs, set(_NO_MODULE.findall(said))))
        if (has_tests or _TESTS_BEGAN.search(said)) and not lacks_module:
            return None
        return next(map(one_line, filter(_NOT_FETCHED.search, said.splitlines())), None)


def _failure(run: _Run, when: str) -> Finding:
    failed = Finding.of(False, f"{when}, the test script {run.trouble}", evidence(run.result))
    return replace(failed, tests=run.tests, tampering=run.tampering)


def _finding(run: _Run) -> Finding:
    score, tests = run.reward.value or 0.0, run.tests
    parts = ", ".join(f"{name} {value:g}" for name, value in run.reward.parts.items())
    said = [f"reward {score:.12g}" + (f" ({parts})" if parts else "")]
    if tests:
        said.append(f"{sum(test.status == 'passed' for test in tests)} of {len(tests)}")
    if skipped := sum(test.status == "skipped" for test in tests):
        said.append(f"{skipped} skipped")
    if failed := next((test for test in tests if test.status == "failed"), None):
        said.append(f"{failed.name}: {failed.detail}".removesuffix(": "))
    detail, result = one_line("; ".join(said)), run.result
    return Finding(
        score == 1, score, detail, evidence(result), tests, run.tampering, result.cpu_seconds
    )
