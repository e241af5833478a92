"""What the `skill` commands share: their options, their lab and their exit statuses."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairtrial.cli.options import Exit
from fairtrial.cli.output import say

if TYPE_CHECKING:
    from fairtrial.skills.lab import Lab
    from fairtrial.suite.loader import Suite

OneArm = Annotated[
    str | None,
    typer.Option("--arm", metavar="ARM", help="The arm to work on. [default: that with a skill]"),
]


@contextmanager
def opened_lab(
    suite: "Suite | Path | None",
    store: Path | None,
    arm: str | None,
    jobs: int | None,
    sandbox: str,
) -> "Iterator[Lab]":
    """A lab that shows progress. A limit or an interrupt ends the command with its status."""
    from fairtrial import api
    from fairtrial.cli.progress import progress
    from fairtrial.skills.lab import LimitReached, NothingGraded
    from fairtrial.skills.rewriting import Unusable

    loaded = suite if isinstance(suite, api.Suite) else api.load(suite, store=store)
    options = api.RunOptions(jobs=jobs, sandbox=sandbox)
    try:
        with progress(loaded) as watcher, api.open_lab(loaded, arm, options, watcher) as lab:
            yield lab
    except LimitReached as limit:
        say(f"STOPPED: {limit}. Finished attempts are kept; run again to go on.")
        raise typer.Exit(Exit.STOPPED) from None
    except (NothingGraded, Unusable) as error:
        say(f"error: {error}")
        raise typer.Exit(Exit.FAILED) from None
    except KeyboardInterrupt:
        say("Interrupted. Finished attempts are kept; run again to go on.")
        raise typer.Exit(Exit.INTERRUPTED) from None
