"""What a JavaScript file imports, and where in a workspace that leads."""

from __future__ import annotations

import json
import posixpath
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from fairtrial.core.files import File, Workspace, stays_inside
from fairtrial.core.protocols import Sandbox
from fairtrial.languages import trees

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_IMPLIED = (".js", ".json", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".node")
_CONDITIONAL = ("try_statement", "if_statement", "ternary_expression", "statement_block")


@dataclass(frozen=True, slots=True)
class Import:
    name: str
    line: int
    is_require: bool

    @property
    def is_relative(self) -> bool:
        return self.name.partition("/")[0] in (".", "..")


def imports(root: SgNode) -> list[Import]:
    """Those that loading the file is sure to need."""
    statements = root.find_all(any=[{"kind": "import_statement"}, {"kind": "export_statement"}])
    named = [(statement.field("source"), False) for statement in statements]
    for call in root.find_all(pattern="require($NAME)"):
        if not any(above.kind() in _CONDITIONAL for above in call.ancestors()):
            named.append((call.get_match("NAME"), True))
    return [
        Import(node.text()[1:-1], trees.line_of(node), is_require)
        for node, is_require in named
        if node is not None and node.kind() == "string"
    ]


def manifest(file: File | None) -> dict[str, Any]:
    """A package.json; empty if it is missing or unreadable."""
    try:
        content = json.loads(file.data) if file else {}
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


@dataclass(frozen=True, slots=True)
class Project:
    workspace: Workspace
    sandbox: Sandbox

    def read(self, path: str) -> File | None:
        return self.sandbox.read(self.workspace, path) if stays_inside(path) else None

    def has_package(self, name: str) -> bool:
        # pnpm installs a package as a link.
        return any(self.read(f"node_modules/{name}{rest}") for rest in ("/package.json", ""))

    def format_of(self, path: str) -> str | None:
        """Either "module" or "commonjs"; None where Node goes by the syntax."""
        where = PurePosixPath(path)
        if by_extension := {".mjs": "module", ".cjs": "commonjs"}.get(where.suffix):
            return by_extension
        nearest = (self.read(str(folder / "package.json")) for folder in where.parents)
        declared = manifest(next(filter(None, nearest), None)).get("type")
        return str(declared) if declared in ("module", "commonjs") else None

    def resolve(self, importer: str, name: str, *, exact: bool) -> str | None:
        """Unless `exact`, an extension or a folder's index file may be left unsaid."""
        written = posixpath.join(posixpath.dirname(importer), name.partition("?")[0])
        endings = [*_IMPLIED, *(f"/index{each}" for each in _IMPLIED), "/package.json"]
        paths = (posixpath.normpath(written + end) for end in ["", *([] if exact else endings)])
        return next(filter(self.read, paths), None)
