"""The command that frees disk space."""

from typing import Annotated

from typer import Option

from fairtrial.cli.options import StorePath, SuitePath
from fairtrial.cli.output import say
from fairtrial.reporting.layout import counted, table


def prune(
    suite: SuitePath = None,
    store: StorePath = None,
    keep: Annotated[
        int, Option(min=0, metavar="N", help="The runs of each suite that keep all they need.")
    ] = 5,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be freed.")] = False,
) -> None:
    """Free what the last N runs do not need. Attempts, verdicts and labels all stay."""
    from fairtrial import api

    found = api.prune(suite, store=store, keep=keep, dry_run=dry_run)
    runs = counted(len(found.kept) + len(found.older), "run")
    print(f"{'Would free' if dry_run else 'Freed'} {_size(found.bytes)}.")
    rows = [[part.what, f"{part.count:,}", _size(part.bytes)] for part in found.parts]
    print("\n".join(f"  {line}" for line in table(rows, left=1)))
    print(f"Kept whole: {len(found.kept):,} of {runs}. Every attempt, verdict and label stays.")
    for note in found.notes:
        say(f"note: {note}")


def _size(size: int) -> str:
    for unit, bytes_in_one in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= bytes_in_one:
            return f"{size / bytes_in_one:,.1f} {unit}"
    return f"{size} B"
