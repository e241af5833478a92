"""The keys of a suite file. Arms and checks bring their own."""

from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    NonNegativeFloat,
    PositiveInt,
    Tag,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from fairtrial.core.files import File
from fairtrial.core.run import Metric, Scope
from fairtrial.suite.containers import ContainerSettings, Variables
from fairtrial.suite.images import ImageName, ImageSetting
from fairtrial.suite.settings import (
    Duration,
    ExistingPath,
    OneOrMore,
    Settings,
    WorkspacePath,
    as_json,
    place_of,
)
from fairtrial.suite.skill_sets import is_glob
from fairtrial.suite.weights import Weights

MAX_REPEATS = 10_000


def _within_limit(repeats: int) -> int:
    if repeats > MAX_REPEATS:
        raise ValueError(f"{repeats:,} is more than the limit of {MAX_REPEATS:,}")
    return repeats


def _printable(name: str) -> str:
    if not name.strip() or any(ord(c) < 32 or 0xD800 <= ord(c) < 0xE000 for c in name):
        raise ValueError(f"{name!r} must be one line of printable text")
    return name.strip()


def _yes_or_no(value: object) -> object:
    """A quoted "false" names no skill."""
    if not isinstance(value, bool | str):
        raise ValueError("expected true, false or the name of one skill")
    words = {"true": True, "yes": True, "false": False, "no": False, "none": False}
    return words.get(str(value).strip().lower(), value)


def _not_blank(message: str) -> str:
    if not message.strip():
        raise ValueError("a turn's message is empty")
    return message


def _tag_table(tags: object) -> object:
    if isinstance(tags, dict):
        return {name: values for name, values in tags.items() if values is not None}
    return {"tag": tags}


Name = Annotated[str, AfterValidator(_printable)]
# Two values that look alike are one row of a report.
_TagValue = Annotated[str, AfterValidator(lambda value: normalize("NFC", value.strip()))]
Tags = Annotated[dict[str, OneOrMore[_TagValue]], BeforeValidator(_tag_table)]
TextFiles = dict[WorkspacePath, Annotated[str, BeforeValidator(lambda v: "" if v is None else v)]]
# An importer may hand over a `File`, which need not be text.
_Content = WrapValidator(lambda v, text: v if isinstance(v, File) else text("" if v is None else v))
StartingFiles = dict[WorkspacePath, Annotated[str, _Content]]
ShouldTrigger = Annotated[bool | Name, BeforeValidator(_yes_or_no)]
Split = Literal["dev", "holdout"]
SCAFFOLD_SPELLINGS = {
    **dict.fromkeys(("workspace", "folder", "dir", "project"), "path"),
    "services": "service",
}


class CopiedFile(Settings):
    path: ExistingPath = Field(description="A file to copy byte for byte, such as a document.")


ExampleFile = Annotated[
    Annotated[str | None, Tag("as text")] | Annotated[CopiedFile, Tag("in a file")],
    Discriminator(lambda value: "in a file" if isinstance(value, dict | CopiedFile) else "as text"),
]


class AnswerSettings(Settings):
    reply: str = ""
    files: dict[WorkspacePath, ExampleFile] = Field(default_factory=dict)
    """Null deletes a file."""
    patch: str | None = Field(None, description="A diff of the starting files, as git writes it.")
    script: ExistingPath | None = Field(
        None, description="A script to run in the task's image, with its folder at /solution."
    )
    env: Variables = Field(default_factory=dict, description="The variables of `script`.")
    tools: OneOrMore[str] = ()
    skills: OneOrMore[str] = ()

    @model_validator(mode="before")
    @classmethod
    def _text_is_a_reply(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"reply": value}


class ExampleSettings(AnswerSettings):
    fails: OneOrMore[str] = ()
    turns: OneOrMore[AnswerSettings] = ()
    """In a conversation: its answer to each message, from the task's prompt on."""

    @model_validator(mode="after")
    def _is_told_once(self) -> "ExampleSettings":
        if self.turns and (beside := sorted(self.model_fields_set - {"turns", "fails"})):
            raise ValueError(f"beside 'turns', '{beside[0]}' belongs to one of them")
        return self


class TurnSettings(Settings):
    prompt: Annotated[str, AfterValidator(_not_blank)] | None = None
    """The first turn may have none. Its checks then read the reply to the task's prompt."""
    checks: Any = None

    @model_validator(mode="before")
    @classmethod
    def _text_is_a_prompt(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"prompt": value or ""}


class ScaffoldSettings(Settings):
    path: ExistingPath | None = None
    include_secrets: OneOrMore[WorkspacePath] = ()
    files: TextFiles = Field(default_factory=dict)
    setup: OneOrMore[str] = ()
    service: OneOrMore[str] = ()
    ready: str | None = None
    env: dict[Annotated[str, Field(pattern=r"^\w+$")], str] = Field(default_factory=dict)
    mounts: OneOrMore[ExistingPath] = ()

    @model_validator(mode="before")
    @classmethod
    def _other_spellings(cls, value: object) -> object:
        if not isinstance(value, dict):
            return {"path": value}
        same = SCAFFOLD_SPELLINGS
        return {key if same.get(key) in value else same.get(key, key): value[key] for key in value}


def _no_option(word: str) -> str:
    if word.strip().startswith("-") or not word.strip().isprintable():
        raise ValueError(f"{word!r} must be one line that does not start with '-'")
    return word.strip()


GitWord = Annotated[str, AfterValidator(_no_option)]


class RepoSettings(Settings):
    id: Name
    url: Annotated[GitWord, Field(min_length=1)]
    ref: GitWord | None = None
    setup: OneOrMore[str] = ()
    language: str | None = None
    timeout: Duration | None = None
    validation_cmd: str | None = Field(
        None, description="For tasks that set none. `{tests}` is the files of their test_patch."
    )


class TaskSettings(Settings):
    id: Name
    prompt: str
    turns: OneOrMore[TurnSettings] = ()
    vars: dict[str, Annotated[Any, AfterValidator(as_json)]] = Field(default_factory=dict)
    language: str | None = None
    tags: Tags = Field(default_factory=dict)
    files: StartingFiles = Field(default_factory=dict)
    workspace: ExistingPath | None = None
    include_secrets: OneOrMore[WorkspacePath] = ()
    setup: str | None = None
    image: ImageSetting | None = Field(
        None, description="The image that it runs in: a name, or `{build: FOLDER}`."
    )
    container: ContainerSettings | None = Field(None, description="How its image is run.")
    scaffold: Any = None
    answer_file: WorkspacePath | None = None
    answer_files: OneOrMore[WorkspacePath] = ()
    entry_points: OneOrMore[str] = ()
    expects: Literal["change", "reply", "nothing"] | None = None
    reply: Literal["last", "all"] | None = None
    split: Split | None = None
    group: Name | None = None
    timeout: Duration | None = None
    checks: Any = None
    should_trigger: ShouldTrigger | None = Field(
        None, description="Whether the agent should load a skill, or the name of the one."
    )
    trigger_skill: Name | None = Field(
        None, description="The skill that `true` or `false` is about, where an arm has several."
    )
    weights: Weights | None = None
    good: OneOrMore[ExampleSettings] = ()
    bad: OneOrMore[ExampleSettings] = ()
    repos: OneOrMore[Name] = ()
    base_commit: GitWord | None = None
    repo_setup: str | None = Field(None, description="In place of its repo's `setup`.")
    validation_cmd: str | None = None
    test_patch: str | None = None
    fail_to_pass: OneOrMore[str] | None = Field(None, description="Tests that must turn green.")
    pass_to_pass: OneOrMore[str] | None = Field(None, description="Tests that must stay green.")

    @model_validator(mode="before")
    @classmethod
    def _first_of_several_files(cls, value: object) -> object:
        if isinstance(value, dict):
            own = value.get("answer_file")
            several = own if isinstance(own, list) else value.get("answer_files")
            if several and (own is None or own is several):
                first = several[0] if isinstance(several, list) else several
                return {**value, "answer_file": first, "answer_files": several}
        return value


class ScenarioSettings(TaskSettings):
    prompt: str = ""
    steps: Any


class StepSettings(TaskSettings):
    arm: Name | None = None


TableCheck = Literal["equals", "number", "choice", "json"]


def _or_glob(
    written: object, as_path: ValidatorFunctionWrapHandler, info: ValidationInfo
) -> object:
    return written if is_glob(written, place_of(info)) else as_path(written)


class ImportSettings(Settings):
    source: str = Field(alias="from")
    path: OneOrMore[Annotated[ExistingPath, WrapValidator(_or_glob)]] = Field(min_length=1)
    """A glob stays text."""
    prefix: str = ""
    """Put before each id."""
    repos: Any = Field(None, description="Repos that join the suite's: a list, or by id.")
    pass_env: OneOrMore[str] = Field((), description="Your variables that Harbor tasks may read.")
    skip_unreadable: bool = False
    """An entry that cannot be read is a warning, and the others run."""
    scaffold: Any = None
    timeout: Duration | None = Field(None, description="For its tests, and not for an attempt.")
    only: OneOrMore[str] = ()
    exclude: OneOrMore[str] = ()
    tasks: dict[str, Any] = Field(default_factory=dict)
    """What to add to some of the tasks, by id or glob."""
    exact: bool = False
    """A table's expected text must match in case, punctuation and every character."""
    reply: Literal["last", "all"] | None = None
    check: TableCheck | None = None
    """How a table's `expected` column is compared with a reply."""
    prompt: str | None = None
    """A template that a table's row fills, in place of a `prompt` column."""
    expected: Name | None = None
    id: Name | None = None
    """The names of the columns that hold these, where a table calls them otherwise."""
    sheet: str | None = None
    checks: Any = None
    tags: Tags = Field(default_factory=dict)
    split: Split | None = None


class LimitSettings(Settings):
    consecutive_failures: PositiveInt = 5
    max_cells: PositiveInt | None = None
    max_cost: NonNegativeFloat | None = None
    max_duration: Duration | None = None


class PriceSettings(Settings):
    """Dollars per million tokens. Cached tokens cost as much as input unless priced apart."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class HoldoutSettings(Settings):
    share: float = Field(ge=0, le=1)
    seed: int = 0

    @model_validator(mode="before")
    @classmethod
    def _bare_share(cls, value: object) -> object:
        return value if isinstance(value, dict) else {"share": value}


class SuiteSettings(Settings):
    name: Name | None = None
    repeats: Annotated[PositiveInt, AfterValidator(_within_limit)] = 1
    scope: Scope = "like-these"
    metric: Metric = "correct"
    timeout: Duration = 600
    weights: Weights = Field(default_factory=dict)
    limits: LimitSettings = Field(default_factory=LimitSettings)
    prices: dict[str, PriceSettings] = Field(default_factory=dict)
    arms: dict[Name, Any] = Field(default_factory=dict)
    holdout: HoldoutSettings | None = None
    writer: Any = None
    judge: Any = None
    family: Any = None
    scaffold: Any = None
    scaffolds: dict[Name, Any] = Field(default_factory=dict)
    images: dict[Name, ImageName] = Field(
        default_factory=dict, description="Base images to use in place of others, by name."
    )
    repos: Any = None
    tasks: Any
