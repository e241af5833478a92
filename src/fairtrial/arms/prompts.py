"""An arm's `system` and `template`: where they come from, and what they make of a task."""

from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Discriminator, Field, Tag, ValidationInfo, field_validator

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.task import Start, TaskInput
from fairtrial.suite.reading import not_utf8, read_typed, refuse, shown
from fairtrial.suite.revisions import as_of
from fairtrial.suite.settings import Place, Settings, place_of
from fairtrial.suite.templates import Template, TemplateError, values_of

_ENDINGS = (".txt", ".md", ".j2", ".jinja", ".jinja2", ".prompt", ".tmpl", ".tpl", ".xml")
_NO_NAMES = (
    "it takes the place of the task's prompt, and holds nothing of the task; put in {{ prompt }} or"
    " {{ COLUMN }}, with two braces, or make it the arm's `system`"
)


class PromptFile(Settings):
    path: Path = Field(description="A text file.")
    rev: str | None = Field(None, min_length=1, description="Read it as of this git revision.")

    @field_validator("path")
    @classmethod
    def _found(cls, written: Path, info: ValidationInfo) -> Path:
        return place_of(info).find(written)


def _is_a_template(text: str, info: ValidationInfo) -> str:
    name = text.strip().removeprefix("file://")
    if len(name.split()) == 1 and "{" not in name and name.lower().endswith(_ENDINGS):
        raise ValueError(f"this would send the name itself; for the file, write {{path: {name}}}")
    if info.field_name == "template" and not name:
        raise ValueError("it is empty; leave it out to send the task's prompt")
    try:
        Template(text)
    except TemplateError as error:
        raise ValueError(f"in its line {error.line}: {error}" if error.line else error) from None
    return text


PromptSource = Annotated[
    Annotated[str, AfterValidator(_is_a_template), Tag("as text")]
    | Annotated[PromptFile, Tag("in a file")],
    Discriminator(lambda value: "in a file" if isinstance(value, dict | PromptFile) else "as text"),
]


class Wording(NamedTuple):
    """What an arm is to be told."""

    system: str
    prompt: str


class Prompts:
    """Its methods raise InputError."""

    def __init__(
        self, system: str | PromptFile | None, template: str | PromptFile | None, place: Place
    ) -> None:
        self.warnings: list[str] = []
        self.templates: dict[str, Template] = {}
        """By their keys in the suite."""
        self._files: dict[str, str] = {}
        self._lines = place.lines
        for key, source in (("system", system), ("template", template)):
            if isinstance(source, PromptFile):
                self._read(key, source, place)
            elif source:
                self.templates[key] = Template(source)
        self._reads_the_task = any(each.names for each in self.templates.values())

    @property
    def names(self) -> frozenset[str]:
        """Those of a task that reach the arm, `prompt` among them. `vars` stands for all."""
        names = frozenset(name for each in self.templates.values() for name in each.names)
        return names if "template" in self.templates else names | {"prompt"}

    @property
    def texts(self) -> dict[str, str]:
        return {key: template.text for key, template in self.templates.items()}

    def own_system(self, filled: str) -> str | None:
        """For `Attempt.own_system`."""
        return filled if self.templates else None

    def fill(self, given: TaskInput) -> Wording:
        filled = {key: self._filled(key, given) for key in self.templates}
        return Wording(filled.get("system", ""), filled.get("template", given.prompt))

    def _filled(self, key: str, given: TaskInput) -> str:
        template = self.templates[key]
        try:
            if key == "template" and not self._reads_the_task and given.start == Start():
                raise TemplateError(_NO_NAMES)
            return template.fill(values_of(given))
        except TemplateError as error:
            if key in self._files:
                raise InputError(Problem(str(error), self._files[key], error.line)) from None
            has_lines = error.line and "\n" in self.templates[key].text.strip()
            where = f"'{key}', in its line {error.line}" if has_lines else f"'{key}'"
            raise InputError(Problem(f"{where}: {error}", *self._lines.get(key, ()))) from None

    def _read(self, key: str, source: PromptFile, place: Place) -> None:
        name = shown(source.path) + (f"@{source.rev}" if source.rev else "")
        if source.rev is None:
            text, guessed = read_typed(source.path)
            self.warnings += [not_utf8(source.path).message] * guessed
        elif (then := text_as_of(source.path, source.rev, place)) is None:
            raise InputError(Problem(f"git has no {shown(source.path)} at '{source.rev}'"))
        else:
            text = then
        if key == "template" and not text.strip():
            raise refuse(source.path, "it is empty, so there would be no message to send")
        try:
            self.templates[key], self._files[key] = Template(text), name
        except TemplateError as error:
            raise InputError(Problem(str(error), name, error.line)) from None


def text_as_of(path: Path, rev: str, place: Place) -> str | None:
    """None if there was no such file. One that has been renamed is followed."""
    with as_of(rev, place.folder, place.private) as revision:
        copy = revision.copy_under_any_name(path)
        return read_typed(copy)[0] if copy and copy.is_file() else None
