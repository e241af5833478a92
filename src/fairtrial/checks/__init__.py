"""The checks, by the `type` that a suite file gives them."""

from functools import cache

from fairtrial.checks.base import BaseCheck
from fairtrial.core.registry import Registry

CHECKS: Registry[type[BaseCheck]] = Registry(
    "fairtrial.checks",
    {
        "equals": "fairtrial.checks.text:Equals",
        "contains": "fairtrial.checks.text:Contains",
        "regex": "fairtrial.checks.text:Regex",
        "number": "fairtrial.checks.number:NumberCheck",
        "choice": "fairtrial.checks.choice:Choice",
        "json": "fairtrial.checks.json_answer:Json",
        "pattern": "fairtrial.checks.syntax:Pattern",
        "parses": "fairtrial.checks.syntax:Parses",
        "command": "fairtrial.checks.command:Command",
        "validation": "fairtrial.checks.validation:Validation",
        "reward": "fairtrial.checks.reward:RewardCheck",
        "python": "fairtrial.checks.function:PythonFunction",
        "compiles": "fairtrial.checks.syntax:Compiles",
        "tests": "fairtrial.checks.tests:Tests",
        "io": "fairtrial.checks.io:InputOutput",
        "quality": "fairtrial.checks.quality:Quality",
        "template": "fairtrial.checks.quality:Template",
        "brevity": "fairtrial.checks.quality:Brevity",
        "html": "fairtrial.checks.html:Html",
        "css": "fairtrial.checks.css:Css",
        "judge": "fairtrial.checks.judged.rubric:Rubric",
        "fence": "fairtrial.checks.changes:Fence",
        "unchanged": "fairtrial.checks.changes:Unchanged",
        "changed": "fairtrial.checks.changes:Changed",
        "appended": "fairtrial.checks.changes:Appended",
        "asks": "fairtrial.checks.asks:Asks",
        "cites": "fairtrial.checks.cites:Cites",
        "grounding": "fairtrial.checks.judged.grounding:Grounding",
        "supersedes": "fairtrial.checks.judged.supersedes:Supersedes",
        "skill_loaded": "fairtrial.checks.transcript:SkillLoaded",
        "tool_used": "fairtrial.checks.transcript:ToolUsed",
        "plugin_regex": "fairtrial.checks.plugin_graders:PluginRegex",
        "plugin_files": "fairtrial.checks.plugin_graders:PluginFiles",
        "plugin_trace": "fairtrial.checks.plugin_graders:PluginTrace",
        "plugin_tool": "fairtrial.checks.plugin_graders:PluginTool",
        "wiki": "fairtrial.checks.wiki:WikiLints",
        "reuse": "fairtrial.checks.wiki:Reuse",
        "no_duplicates": "fairtrial.checks.wiki:NoDuplicates",
    },
)


@cache
def traits_of(name: str) -> type[BaseCheck]:
    """The class behind a stored grade, which holds only its type's name.

    One whose package is gone or broken has the default traits, so that its runs still open.
    """
    try:
        return CHECKS.get(name) or BaseCheck
    except (ImportError, AttributeError):
        return BaseCheck


__all__ = ["CHECKS", "BaseCheck", "traits_of"]
