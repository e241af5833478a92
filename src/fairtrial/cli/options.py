"""The arguments that several commands share, and the exit statuses."""

from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


class Exit(IntEnum):
    FINISHED = 0
    FAILED = 1
    BAD_INPUT = 2
    STOPPED = 3
    INTERRUPTED = 130


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


SuitePath = Annotated[
    Path | None, Argument(metavar="[SUITE]", help="The suite file. [default: fairtrial.yaml]")
]
StorePath = Annotated[
    Path | None,
    Option("--store", metavar="DIR", help="Where all is kept. [default: .fairtrial beside SUITE]"),
]
Format = Annotated[ReportFormat, Option("--format", help="How to print the report.")]
RunName = Annotated[
    str | None, Option("--run", metavar="NAME", help="A run's name or number. [default: latest]")
]
NewName = Annotated[str | None, Option("--name", metavar="NAME", help="A name for the new run.")]
Note = Annotated[str | None, Option("--note", metavar="TEXT", help="A note for the ledger.")]
Jobs = Annotated[
    int | None,
    Option("--jobs", "-j", min=1, metavar="N", help="Cells at once. [default: cores; chat: 64]"),
]
Arms = Annotated[
    list[str] | None, Option("--arm", metavar="ARM", help="Only this arm; repeatable.")
]
Tasks = Annotated[
    list[str] | None, Option("--task", metavar="GLOB", help="Only these tasks; repeatable.")
]
SandboxName = Annotated[
    str,
    Option(
        "--sandbox",
        metavar="NAME",
        help="auto, bubblewrap, landlock or seatbelt. With none, code runs unconfined.",
        autocompletion=lambda: ["auto", "bubblewrap", "landlock", "seatbelt", "none"],
    ),
]
Engine = Annotated[
    str | None,
    Option(
        "--engine",
        metavar="local|dask",
        help="With dask, jobs run on a cluster.",
        autocompletion=lambda: ["local", "dask"],
    ),
]
Scheduler = Annotated[
    str | None,
    Option("--scheduler", metavar="ADDRESS", help="The Dask cluster. [default: one on loopback]"),
]
ScopeName = Annotated[
    Literal["like-these", "these-tasks"] | None,
    Option("--scope", help="Claim a lift on tasks like these, or on exactly these."),
]
MetricName = Annotated[
    Literal["correct", "score"] | None,
    Option("--metric", help="Compare by the rate correct, or by score, with partial credit."),
]
Bead = Annotated[
    str | None, Option("--bead", metavar="ID", help="File each failure cluster under this bead.")
]
