"""`json`: the answer is a given JSON value, or one that fits a JSON Schema."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PlainValidator, PrivateAttr, ValidationInfo, model_validator

from fairtrial.answers.json_values import Written, canonical, final_json, read_json
from fairtrial.checks import schemas
from fairtrial.checks.base import BaseCheck
from fairtrial.checks.subject import answered_with, subject_of
from fairtrial.core.audit import Probe
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case, WeightKind
from fairtrial.core.task import Example, Task
from fairtrial.core.text import both_ends, fenced, shortened
from fairtrial.suite.reading import read_text
from fairtrial.suite.settings import as_json, as_text, place_of
from fairtrial.suite.yaml_values import parse_yaml

_MOST_SHOWN = 2000  # characters of the value that was taken


def _json_text(written: object) -> str:
    """From YAML, or from text that holds JSON, as a table's cell does. Other text is a string."""
    value = as_json(written)
    if isinstance(value, str):
        read = read_json(value)
        if read.fault and value.lstrip().startswith(("{", "[")):
            raise ValueError(f"it is not valid JSON: {read.fault}")
        value = value if read.fault else read.value
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _text_or_file(written: object, info: ValidationInfo) -> str | Path:
    if not isinstance(written, str) or written.lstrip().startswith("{"):
        return _json_text(written)
    path = place_of(info).find(written)
    if not path.is_file():
        raise ValueError(f"'{written}' is not a file (looked for {as_text(path)})")
    return path


class Json(BaseCheck):
    counts_as: ClassVar[WeightKind] = "text"

    value: Annotated[str | None, PlainValidator(_json_text, json_schema_input_type=Any)] = None
    fits: Annotated[
        str | Path | None,
        PlainValidator(_text_or_file, json_schema_input_type=Any),
        Field(alias="schema"),  # pydantic has a method of that name
    ] = None
    _schema: Any = PrivateAttr(None)

    @model_validator(mode="after")
    def _read_schema(self) -> Self:
        if self.value is None and self.fits is None:
            raise ValueError("a `json` check needs a `value` or a `schema`; for null, write 'null'")
        if self.fits is not None:
            self._schema = (
                _in_file(self.fits) if isinstance(self.fits, Path) else json.loads(self.fits)
            )
            schemas.refuse_unusable(self._schema)
        return self

    def identity(self) -> object:
        return {"type": self.type, "file": self.file, "value": self.value, "schema": self._schema}

    def run(self, case: Case) -> Finding:
        subject = subject_of(case, self.file)
        name = subject.name
        if subject.text is None:
            return Finding.of(False, f"{name} does not exist")
        found = _answers(subject.text, subject.path, case.task)
        if not found:
            return Finding.no_answer(f"{name} holds no JSON")
        taken = both_ends("\n\n".join(each.text for each in found), _MOST_SHOWN)
        if len(found) > 1:
            return Finding.of(False, f"{name} hedges between {len(found):,} JSON values", taken)
        if found[0].fault:
            return Finding.of(False, f"{name} holds invalid JSON: {found[0].fault}", taken)
        try:
            fault = self._fault(found[0].value)
        except schemas.CannotJudge as error:
            return Finding.error(str(error), taken)
        gives = f"{name} gives {_brief(found[0].value)}"
        finding = Finding.of(not fault, f"{gives}; {fault}" if fault else gives, taken)
        return self._scored_by_field(finding, found[0].value)

    def expected_fields(self) -> Sequence[str]:
        return list(self._fields_right(None))

    def _fields_right(self, found: Any) -> dict[str, bool]:
        wanted = json.loads(self.value or "null")
        return dict(_compared(found, wanted, f"{self.file}: " if self.file else ""))

    def _scored_by_field(self, finding: Finding, found: Any) -> Finding:
        if not (fields := self._fields_right(found)):
            return finding
        right = tuple(name for name, is_right in fields.items() if is_right)
        # An extra key or a broken schema costs as much as a field, if nothing else is wrong.
        parts = len(fields) + (len(right) == len(fields) and not finding.passed)
        return replace(finding, score=len(right) / parts, right_fields=right)

    def stands_if_cut(self, finding: Finding) -> bool:
        return False  # The cut itself breaks a long value.

    def searches_text(self) -> bool:
        return False

    def respellings(self, task: Task, good: Example) -> Iterator[Probe]:
        if any(other.required and other is not self for other in task.checks):
            return  # Another check may want the words that these leave out.
        for value in self._right_values(task, good):
            laid_out = json.dumps(value, indent=2)
            texts = {"the JSON with its keys reversed": json.dumps(_reversed(value))}
            if not (self.file or task.answer_file):
                texts["the JSON in a fence, with prose"] = f"Here it is:\n{fenced(laid_out)}\nDone."
            for name, text in texts.items():
                yield Probe(name, answered_with(task, self.file, text, good))

    def cheats(self, task: Task, good: Example | None) -> Iterator[Probe]:
        for value in self._right_values(task, good):
            right, other = json.dumps(value), json.dumps({"other": [value]})
            texts = {"several JSON values": f"{fenced(other)}\n{fenced(right)}"}
            texts["the JSON inside one that is cut off"] = f'{{"result": {right}, "more": ['
            if value and isinstance(value, dict):
                # A schema with no `required` lets this pass.
                texts["an empty object"] = "{}"
            for name, text in texts.items():
                yield Probe(name, answered_with(task, self.file, text, good))

    def _right_values(self, task: Task, good: Example | None) -> list[Any]:
        """One, if it is known."""
        if self.value is not None:
            return [json.loads(self.value)]
        if good is None:
            return []
        path = self.file or task.answer_file
        file = good.files.get(path) if path else None
        found = _answers(file.text, path, task) if file else _answers(good.reply, None, task)
        return [each.value for each in found[:1] if not each.fault]

    def _fault(self, found: Any) -> str | None:
        if self.value is not None and (fault := _difference(found, json.loads(self.value), "$")):
            return fault
        return None if self.fits is None else schemas.misfit(found, self._schema)


def _in_file(path: Path) -> Any:
    text = read_text(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        return as_json(parse_yaml(text, as_text(path), typed=True)[0])
    read = read_json(text)
    if read.fault:
        raise ValueError(f"{path.name} is not valid JSON: {read.fault}")
    return read.value


def _answers(text: str, path: str | None, task: Task) -> list[Written]:
    """A program will read a .json file, so it may hold nothing else."""
    if path and path.lower().endswith(".json"):
        return [read_json(text)]
    return final_json(text, task.input.prompt)


def _difference(found: Any, wanted: Any, at: str) -> str | None:
    """The first one, in words."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        for key in [*wanted, *found]:
            if (key in found) != (key in wanted):
                return f"{at} {'has the extra' if key in found else 'lacks the'} key {_brief(key)}"
        parts = [(found[key], wanted[key], f"{at}.{shortened(key, 40)}") for key in wanted]
    elif isinstance(found, list) and isinstance(wanted, list):
        if len(found) != len(wanted):
            return f"{at} has {len(found):,} item(s), not {len(wanted):,}"
        parts = [(item, wanted[n], f"{at}[{n}]") for n, item in enumerate(found)]
    else:
        same = canonical(found) == canonical(wanted)
        return None if same else f"{at} is {_brief(found)}, not {_brief(wanted)}"
    return next(filter(None, (_difference(*part) for part in parts)), None)


def _compared(found: Any, wanted: Any, lead: str) -> Iterator[tuple[str, bool]]:
    """Each field of a wanted object, by its dotted path, and if it is right. A list is one."""
    given = found if isinstance(found, dict) else {}
    for key, value in wanted.items() if isinstance(wanted, dict) else ():
        if value and isinstance(value, dict):
            yield from _compared(given.get(key), value, f"{lead}{key}.")
        else:
            yield lead + key, key in given and not _difference(given[key], value, "")


def _reversed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _reversed(value[key]) for key in reversed(value)}
    return list(map(_reversed, value)) if isinstance(value, list) else value


def _brief(value: Any) -> str:
    # JSON can spell half of a surrogate pair, which no output can hold.
    text = shortened(json.dumps(value, ensure_ascii=False), 80)
    return text.encode("utf-8", "backslashreplace").decode("utf-8")
