"""What moved since an earlier run."""

from collections.abc import Iterator

from fairtrial.core.text import some_of
from fairtrial.reporting.layout import WIDTH, amount, clip, counted, wrap
from fairtrial.reporting.model import Report, Shift
from fairtrial.reporting.shifts import MOVES, move_name


def delta(report: Report) -> Iterator[str]:
    since = report.delta
    if since is None or not since.arms:
        return
    moved = {name: shift for name, shift in since.arms.items() if any(shift.moves.values())}
    if not (moved or since.fixed or since.regressed):
        yield from wrap(f"Since {since.against}: no change on the tasks in both runs.", rest="  ")
        return
    yield clip(f"Since {since.against}:", WIDTH)
    most = 30 if report.matrix else 5
    for word, names in (("fixed", since.fixed), ("regressed", since.regressed)):
        if names:
            yield from wrap(f"{len(names):,} {word}: {some_of(names, most)}", "  ", "    ")
    for name, shift in moved.items():
        was = f" (was {since.renamed[name]})" if name in since.renamed else ""
        yield from wrap(f"{name}{was}, on {counted(shift.tasks, 'task')} in both runs:", "  ")
        yield from shift_lines(shift, "    ")


def shift_lines(shift: Shift, indent: str) -> Iterator[str]:
    """Each kind of move beside its reverse."""
    totals = (
        f"{word} {amount(getattr(shift.before, word))} -> {amount(getattr(shift.after, word))}"
        for word in ("answered", "correct", "wrong")
    )
    yield from wrap(", ".join(totals), indent)
    for was, now in MOVES:
        forth, back = shift.moves[move_name(was, now)], shift.moves[move_name(now, was)]
        if forth or back:
            yield (
                f"{indent}{f'{was} -> {now}':<20} {amount(forth):>6}"
                f"    {f'{now} -> {was}':<20} {amount(back):>6}"
            )
    if shift.note:
        yield from wrap(shift.note, indent)
