"""fairtrial: no score without proof. docs/python.md describes these names.

>>> report = fairtrial.run(fairtrial.load("fairtrial.yaml"))
>>> report.arms["guided"].correct_rate
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fairtrial.api import (
        Audit,
        AuditOptions,
        AuditWatcher,
        Forecast,
        Gates,
        Label,
        Overrides,
        Report,
        RunOptions,
        Stopper,
        Suite,
        Watcher,
        archive,
        audit,
        dry_run,
        evolve,
        label,
        label_from,
        labels,
        load,
        make_suite,
        prune,
        regrade,
        render,
        report,
        run,
        write_label_sample,
    )
    from fairtrial.arms.agents.adapter import Adapter, Failure, Launch, Program, Reading, Setup
    from fairtrial.arms.base import ArmSettings, BaseArm
    from fairtrial.arms.function import Prompt
    from fairtrial.checks.base import BaseCheck
    from fairtrial.checks.in_process import Answer
    from fairtrial.core.attempt import ArmInfo, Attempt, Request, Usage
    from fairtrial.core.audit import Probe
    from fairtrial.core.errors import (
        Cancelled,
        FairtrialError,
        GateError,
        InputError,
        Problem,
        SandboxError,
    )
    from fairtrial.core.files import File, Workspace
    from fairtrial.core.grade import Finding, Submission, TestResult
    from fairtrial.core.job import ASIDE, HOME, WORKSPACE, Job, JobResult, Limits
    from fairtrial.core.outcome import Outcome, Verdict
    from fairtrial.core.protocols import Arm, Case, Harness, Sandbox, Tool, Toolchain
    from fairtrial.core.task import Example, Task
    from fairtrial.core.transcript import Event, Transcript
    from fairtrial.languages.attacks import Demands, FunctionBody
    from fairtrial.languages.base import BaseLanguage
    from fairtrial.languages.layout import Layout
    from fairtrial.languages.projects import Dialect, Project, ProjectKind, RepoTests, Track
    from fairtrial.languages.reading.code import Reader
    from fairtrial.languages.rules import Rule
    from fairtrial.languages.running import Runner
    from fairtrial.sandbox import open_sandbox
    from fairtrial.suite.document import Problems, Spot
    from fairtrial.suite.from_python import arm, check, task, tasks_from
    from fairtrial.suite.settings import Duration, ExistingPath, Place

__all__ = [
    "ASIDE",
    "HOME",
    "WORKSPACE",
    "Adapter",
    "Answer",
    "Arm",
    "ArmInfo",
    "ArmSettings",
    "Attempt",
    "Audit",
    "AuditOptions",
    "AuditWatcher",
    "BaseArm",
    "BaseCheck",
    "BaseLanguage",
    "Cancelled",
    "Case",
    "Demands",
    "Dialect",
    "Duration",
    "Event",
    "Example",
    "ExistingPath",
    "Failure",
    "FairtrialError",
    "File",
    "Finding",
    "Forecast",
    "FunctionBody",
    "GateError",
    "Gates",
    "Harness",
    "InputError",
    "Job",
    "JobResult",
    "Label",
    "Launch",
    "Layout",
    "Limits",
    "Outcome",
    "Overrides",
    "Place",
    "Probe",
    "Problem",
    "Problems",
    "Program",
    "Project",
    "ProjectKind",
    "Prompt",
    "Reader",
    "Reading",
    "RepoTests",
    "Report",
    "Request",
    "Rule",
    "RunOptions",
    "Runner",
    "Sandbox",
    "SandboxError",
    "Setup",
    "Spot",
    "Stopper",
    "Submission",
    "Suite",
    "Task",
    "TestResult",
    "Tool",
    "Toolchain",
    "Track",
    "Transcript",
    "Usage",
    "Verdict",
    "Watcher",
    "Workspace",
    "archive",
    "arm",
    "audit",
    "check",
    "dry_run",
    "evolve",
    "label",
    "label_from",
    "labels",
    "load",
    "make_suite",
    "open_sandbox",
    "prune",
    "regrade",
    "render",
    "report",
    "run",
    "task",
    "tasks_from",
    "write_label_sample",
]

_NAMES_BY_MODULE = {
    "api": (
        "Audit",
        "AuditOptions",
        "AuditWatcher",
        "Forecast",
        "Gates",
        "Label",
        "Overrides",
        "Report",
        "RunOptions",
        "Stopper",
        "Suite",
        "Watcher",
        "archive",
        "audit",
        "dry_run",
        "evolve",
        "label",
        "label_from",
        "labels",
        "load",
        "make_suite",
        "prune",
        "regrade",
        "render",
        "report",
        "run",
        "write_label_sample",
    ),
    "arms.agents.adapter": ("Adapter", "Failure", "Launch", "Program", "Reading", "Setup"),
    "arms.base": ("ArmSettings", "BaseArm"),
    "arms.function": ("Prompt",),
    "checks.base": ("BaseCheck",),
    "checks.in_process": ("Answer",),
    "core.attempt": ("ArmInfo", "Attempt", "Request", "Usage"),
    "core.errors": (
        "Cancelled",
        "FairtrialError",
        "GateError",
        "InputError",
        "Problem",
        "SandboxError",
    ),
    "core.files": ("File", "Workspace"),
    "core.grade": ("Finding", "Submission", "TestResult"),
    "core.job": ("ASIDE", "HOME", "Job", "JobResult", "Limits", "WORKSPACE"),
    "core.outcome": ("Outcome", "Verdict"),
    "core.protocols": ("Arm", "Case", "Harness", "Sandbox", "Tool", "Toolchain"),
    "core.task": ("Example", "Task"),
    "core.audit": ("Probe",),
    "languages.attacks": ("Demands", "FunctionBody"),
    "core.transcript": ("Event", "Transcript"),
    "languages.base": ("BaseLanguage",),
    "languages.layout": ("Layout",),
    "languages.running": ("Runner",),
    "languages.projects": ("Dialect", "Project", "ProjectKind", "RepoTests", "Track"),
    "languages.reading.code": ("Reader",),
    "languages.rules": ("Rule",),
    "sandbox": ("open_sandbox",),
    "suite.document": ("Problems", "Spot"),
    "suite.from_python": ("arm", "check", "task", "tasks_from"),
    "suite.settings": ("Duration", "ExistingPath", "Place"),
}

if not TYPE_CHECKING:  # so that an editor still marks a misspelt name

    def __getattr__(name: str) -> object:
        """Each name loads on first use, so that importing fairtrial costs nothing."""
        if name in ("api", "arms", "stats"):
            return import_module(f"fairtrial.{name}")
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"fairtrial.{module}"), name)
        raise AttributeError(f"module 'fairtrial' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
