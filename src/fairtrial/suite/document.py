"""YAML as plain values that remember their lines, and their validation."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.reader import ReaderError

from fairtrial.core.errors import InputError, Problem, suggestion
from fairtrial.core.job import MIB
from fairtrial.suite.reading import read_text, refuse, shown
from fairtrial.suite.settings import Place

MAX_YAML_BYTES = 32 * MIB
MAX_DEPTH = 64
MAX_VALUES = 2_000_000
"""After aliases are expanded, so that a few nested aliases cannot fill the memory."""

Model = TypeVar("Model", bound=BaseModel)


class _Block(dict[str, Any]):
    lines: dict[str, int]


class _Items(list[Any]):
    lines: list[int]


@dataclass(frozen=True, slots=True)
class Spot:
    """A value and where it was written."""

    value: Any
    file: str
    line: int

    def at(self, *path: str | int) -> "Spot":
        """The value at this path, or the deepest one on the way to it."""
        value, line = self.value, self.line
        for step in path:
            in_block = isinstance(value, dict) and step in value
            in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
            if in_block or in_list:
                line = value.lines[step] if hasattr(value, "lines") else line
                value = value[step]
        return Spot(value, self.file, line)

    def entries(self, key: str | None = None) -> list["Spot"]:
        """The items of this list, or of the one under `key`. One item needs no brackets."""
        if key is not None:
            return self.at(key).entries() if self.has(key) else []
        if isinstance(self.value, list):
            return [self.at(index) for index in range(len(self.value))]
        return [] if self.value is None else [self]

    def has(self, key: str) -> bool:
        return isinstance(self.value, dict) and self.value.get(key) is not None

    def problem(self, cause: str) -> Problem:
        return Problem(cause, self.file, self.line)

    def fields(self) -> dict[str, "Spot"]:
        """The keys of this mapping that have a value."""
        keys = self.value if isinstance(self.value, dict) else ()
        return {key: self.at(key) for key in keys if self.has(key)}

    def rebuilt(self, parts: "dict[str, Spot] | list[Spot]") -> "Spot":
        """A mapping or list in this one's place, whose parts keep their own lines."""
        if isinstance(parts, dict):
            block = _Block({key: part.value for key, part in parts.items()})
            block.lines = {key: part.line for key, part in parts.items()}
            return Spot(block, self.file, self.line)
        items = _Items(part.value for part in parts)
        items.lines = [part.line for part in parts]
        return Spot(items, self.file, self.line)


class Problems:
    """Gathers what is wrong, so that the user hears all of it at once."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}

    def __len__(self) -> int:
        return len(self._found)

    def add(self, *problems: Problem) -> None:
        self._found.update(dict.fromkeys(problems))

    @contextmanager
    def gathered(self, spot: Spot) -> Iterator[None]:
        """Keep an InputError's problems and go on. One that names no file is put at `spot`."""
        try:
            yield
        except InputError as error:
            self.add(*(p if p.file else spot.problem(p.cause) for p in error.problems))

    def validate(self, model: type[Model], spot: Spot, place: Place) -> Model | None:
        value = spot.value
        if isinstance(value, dict):
            value = {key: item for key, item in value.items() if item is not None}
        with self.gathered(spot):
            try:
                return model.model_validate(value, context=place)
            except ValidationError as error:
                self.add(*_explain(model, error.errors(), spot))
        return None

    def raise_any(self) -> None:
        if self._found:
            files = list(dict.fromkeys(problem.file for problem in self._found))
            raise InputError(*sorted(self._found, key=lambda p: (files.index(p.file), p.line or 0)))


def read_yaml(path: Path) -> Spot:
    """The file's content, with every scalar but null left as the text that was written."""
    text = read_text(path, MAX_YAML_BYTES)
    try:
        roots = list(YAML(typ="safe", pure=True).compose_all(text))
    except MarkedYAMLError as error:
        raise _not_yaml(path, error, text) from None
    except ReaderError as error:
        cause = f"the control character U+{error.character:04X} is not allowed in YAML"
        raise refuse(path, cause, text.count("\n", 0, error.position) + 1) from None
    except RecursionError:
        raise refuse(path, f"nested deeper than the limit of {MAX_DEPTH} levels") from None
    roots = [root for root in roots if root.value != ""]
    if not roots:
        raise refuse(path, "the file is empty", 1)
    converter = _Converter(path)
    value = converter.convert(roots[0], 0) if len(roots) == 1 else converter.items(roots, 0)
    return Spot(value, shown(path), _line(roots[0]))


def _not_yaml(path: Path, error: MarkedYAMLError, text: str) -> InputError:
    mark = error.problem_mark or error.context_mark
    line = min(mark.line + 1, text.rstrip().count("\n") + 1) if mark else None
    cause = f"not valid YAML: {error.problem}"
    if "'\\t'" in cause:
        cause = "not valid YAML: a tab is used to indent; use spaces"
    elif "mapping values are not allowed" in cause:
        cause += "; check the indentation, and put text that holds ': ' in quotes"
    elif error.context and error.context_mark:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    return refuse(path, cause, line)


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


class _Converter:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._sizes: dict[int, tuple[Any, int]] = {}
        self._count = 0

    def convert(self, node: Node, depth: int) -> Any:
        if depth > MAX_DEPTH:
            cause = f"nested deeper than the limit of {MAX_DEPTH} levels"
            raise refuse(self._path, cause, _line(node))
        if id(node) in self._sizes:
            value, size = self._sizes[id(node)]
            self._count += size
        else:
            before = self._count
            self._count += 1
            value = self._convert_new(node, depth)
            self._sizes[id(node)] = value, self._count - before
        if self._count > MAX_VALUES:
            cause = f"its aliases expand past the limit of {MAX_VALUES:,} values"
            raise refuse(self._path, cause, _line(node))
        return value

    def items(self, nodes: Sequence[Node], depth: int) -> _Items:
        items = _Items(self.convert(node, depth + 1) for node in nodes)
        items.lines = [_line(node) for node in nodes]
        return items

    def _convert_new(self, node: Node, depth: int) -> Any:
        if isinstance(node, ScalarNode):
            return None if str(node.tag).endswith(":null") else _join_surrogates(node.value)
        if isinstance(node, MappingNode):
            return self._block(node, depth)
        return self.items(node.value, depth)

    def _block(self, node: MappingNode, depth: int) -> _Block:
        block = _Block()
        block.lines = {}
        merged: list[Any] = []
        for key, item in node.value:
            if not isinstance(key, ScalarNode):
                raise refuse(self._path, "a key must be text; quote text with { or [", _line(key))
            value = self.convert(item, depth + 1)
            if str(key.tag).endswith(":merge"):
                merged += value if isinstance(value, list) else [value]
            elif key.value in block:
                cause = f"duplicate key '{key.value}', first on line {block.lines[key.value]}"
                raise refuse(self._path, cause, _line(key))
            else:
                block[key.value], block.lines[key.value] = value, _line(key)
        for other in merged:
            if not isinstance(other, _Block):
                raise refuse(self._path, "'<<' can only merge a mapping", _line(node))
            for name in other.keys() - block.keys():
                block[name], block.lines[name] = other[name], other.lines[name]
        return block


def _join_surrogates(text: str) -> str:
    """JSON writers spell an emoji as two escapes, which YAML reads as two characters."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


_EXPECTED = {
    "string_type": "text",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "list_type": "a list",
    "tuple_type": "a list",
    "path_type": "a path",
}


def _explain(model: type[BaseModel], errors: Sequence[ErrorDetails], spot: Spot) -> list[Problem]:
    problems: dict[tuple[str, int], Problem] = {}
    # A misspelt key is one fault, not an unknown key and a missing one.
    hints = {_unknown_key(model, e) for e in errors if e["type"] == "extra_forbidden"}
    for error in errors:
        path, kind = error["loc"], error["type"]
        at = spot.at(*path)
        name = _written_key(spot, path)
        lead = f"'{name}': " if name else ""
        if kind == "extra_forbidden":
            cause = _unknown_key(model, error)
        elif kind == "missing":
            name = str(path[-1])
            if any(hint.endswith(f"mean '{name}'?") for hint in hints):
                continue
            cause = f"missing key '{name}'"
        elif kind in _EXPECTED:
            cause = f"{lead}expected {_EXPECTED[kind]}, not {_sketch(error['input'])}"
        elif kind == "value_error":
            cause = lead + error["msg"].removeprefix("Value error, ")
        else:
            wanted = error["msg"].replace("Input should", "should")
            cause = f"{lead}{wanted}, not {_sketch(error['input'])}"
        # Each branch of a union complains of the same value: the first is enough.
        problems.setdefault((name, at.line), at.problem(cause))
    return list(problems.values())


def _written_key(spot: Spot, path: Sequence[str | int]) -> str:
    """The last key on the path that the user wrote; pydantic adds steps of its own."""
    name = ""
    for step in path:
        if isinstance(step, str) and isinstance(spot.value, dict) and step in spot.value:
            name = step
        spot = spot.at(step)
    return name


def _unknown_key(model: type[BaseModel], error: ErrorDetails) -> str:
    *parents, key = error["loc"]
    for step in parents:
        if field := model.model_fields.get(str(step)):
            model = _model_in(field.annotation) or model
    known = [field.alias or name for name, field in model.model_fields.items()]
    return f"unknown key '{key}'; {suggestion(str(key), known)}"


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and not get_args(annotation):
        return annotation if issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _sketch(value: object) -> str:
    if isinstance(value, dict):
        return "a mapping (quote text that starts with '{' or holds ': ')"
    if isinstance(value, list):
        return "a list (quote text that starts with '[')"
    return "nothing" if value is None else repr(str(value)[:60])
