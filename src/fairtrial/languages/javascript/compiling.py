"""Node's own syntax check, on the answer and on the files of the answer that it imports."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fairtrial.core.files import Workspace
from fairtrial.core.grade import Finding
from fairtrial.core.job import Limits
from fairtrial.languages import trees
from fairtrial.languages.javascript import JavaScript
from fairtrial.languages.javascript.launch import launch
from fairtrial.languages.javascript.modules import Project, imports, manifest
from fairtrial.languages.javascript.syntax import mismatched_tag
from fairtrial.languages.results import one_line

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_JSX = ("jsx_element", "jsx_self_closing_element")


def compile_files(
    project: Project, paths: Sequence[str], changed: Collection[str], limits: Limits
) -> Finding:
    package = manifest(project.read("package.json"))
    # A bundler or Jest completes the paths that Node wants in full.
    has_tools = bool(package.get("dependencies") or package.get("devDependencies"))
    sources: dict[str, str] = {}
    unresolved = []
    pending = list(paths)
    for path in pending:
        file = project.read(path)
        if file is None or file.kind == "link":
            return Finding.of(False, f"{path} does not exist")
        sources[path] = file.text.removeprefix("\ufeff")
        root = trees.parse(sources[path], "javascript")
        is_bundled = has_tools or path.endswith(".jsx") or bool(_outermost_jsx(root))
        for each in imports(root):
            if not each.is_relative:
                continue
            found = project.resolve(path, each.name, exact=not (is_bundled or each.is_require))
            if found is None:
                unresolved.append(f"{path}, line {each.line}: cannot find {each.name}")
            elif (
                found in changed and found not in pending and found.endswith(JavaScript.extensions)
            ):
                pending.append(found)
    finding = check_syntax(project, sources, limits)
    if finding.passed and unresolved:
        return replace(finding, passed=False, score=0.0, detail=one_line(unresolved[0]))
    return finding


def check_syntax(project: Project, sources: Mapping[str, str], limits: Limits) -> Finding:
    plain = []
    for path, code in sources.items():
        try:
            plain.append((path, _without_jsx(path, code), project.format_of(path)))
        except ValueError as error:
            return Finding.of(False, one_line(f"{path}, {error}"))
    request = {"sources": plain}
    # The sources travel in the request, so no workspace has to be copied.
    record = launch("compiler", request, Workspace(), project.sandbox, limits, vm_modules=True)
    return record.compiled(sources)


def _without_jsx(path: str, code: str) -> str:
    """Node knows no JSX. So that is checked on the syntax tree, and a value takes its place."""
    root = trees.parse(code, "javascript")
    elements = [] if path.endswith((".mjs", ".cjs")) else _outermost_jsx(root)
    if not elements:
        return code
    if error := trees.first_error(root) or mismatched_tag(root):
        raise ValueError(error)
    for element in reversed(elements):
        start, end = trees.span(element)
        line_ends = "\n" * code.count("\n", start, end)
        code = f"{code[:start]}(0{line_ends}){code[end:]}"
    return code


def _outermost_jsx(root: SgNode) -> list[SgNode]:
    """Markup that stands alone at the top of a file is HTML, and is left for Node to refuse."""
    found = []
    for element in root.find_all(any=[{"kind": kind} for kind in _JSX]):
        above = [each.kind() for each in element.ancestors()]
        if above != ["expression_statement", "program"] and not set(above) & set(_JSX):
            found.append(element)
    return found
