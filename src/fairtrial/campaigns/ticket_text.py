"""What the ticket for a failure cluster says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fairtrial.core.keys import key_of
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Cell, Run
from fairtrial.core.text import backticks, fenced, some_of
from fairtrial.reporting.clusters import labeller
from fairtrial.reporting.layout import printable
from fairtrial.reporting.model import Cluster

# Together they keep a description within what one argument and bd's column can hold.
_CELLS_NAMED = 40
_CELLS_QUOTED = 4
_LONGEST_QUOTE = 1000


@dataclass(frozen=True, slots=True)
class Ticket:
    mark: str
    """In the description. The same cause has the same mark in every run."""
    title: str
    description: str
    priority: int


def tickets_for(run: Run, clusters: Sequence[Cluster], cells: Sequence[Cell]) -> list[Ticket]:
    label = labeller(cells, run.plan)
    named = {label(cell.slot): cell for cell in cells}
    return [_ticket(run, cluster, named) for cluster in clusters]


def as_markdown(tickets: Sequence[Ticket], run: Run, parent: str) -> str:
    parts = [f"# Tickets of {_code(run.name)}, under {_code(parent)}"]
    for ticket in tickets:
        parts += [f"## {_code(ticket.title)}", f"Bug, priority {ticket.priority}."]
        parts.append(ticket.description)
    return "\n\n".join(parts) + "\n"


def _ticket(run: Run, cluster: Cluster, named: dict[str, Cell]) -> Ticket:
    mark = f"fairtrial-cluster-{key_of(run.plan.suite, cluster.outcome, cluster.signature)[:16]}"
    # The outcome comes first, so that no title can be taken for a flag.
    title = f"{cluster.outcome} in {len(cluster.cells)} cells: {_line(cluster.signature, 100)}"
    description = "\n\n".join([*_paragraphs(run, cluster, named), mark])
    broke = Outcome(cluster.outcome).verdict is Verdict.FAILED
    return Ticket(mark, title.rstrip(": "), description, 1 if broke else 2)


def _paragraphs(run: Run, cluster: Cluster, named: dict[str, Cell]) -> Iterator[str]:
    count = len(cluster.cells)
    yield f"In run {_code(run.name)}, {count} cells ended as {cluster.outcome} with this error:"
    yield _quoted(cluster.signature or "(none given)")
    yield f"Cells: {some_of(list(map(_code, cluster.cells)), _CELLS_NAMED)}."
    members = [(name, named[name]) for name in cluster.cells if name in named]
    for name, cell in sorted(members, key=lambda pair: not pair[1].analysis)[:_CELLS_QUOTED]:
        if cell.graded and cell.graded.detail:
            yield f"{_code(name)}:\n\n{_quoted(cell.graded.detail)}"
        if cell.analysis:
            yield f"Analysis of {_code(name)}:\n\n{_quoted(cell.analysis)}"
    yield f"`fairtrial show CELL --run {run.number}` shows a cell in full."


def _line(text: str, most: int) -> str:
    return " ".join(printable(text).split())[:most]


def _code(text: str) -> str:
    text = _line(text, 150)
    ticks = backticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def _quoted(text: str) -> str:
    text = printable(text)
    cut = " [cut]" if len(text) > _LONGEST_QUOTE else ""
    return fenced(text[:_LONGEST_QUOTE] + cut)
