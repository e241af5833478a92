"""One ticket for each failure cluster, filed once however often it is asked for."""

import fcntl
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairtrial.campaigns.beads import Beads, BeadsFailed
from fairtrial.core.errors import StoreError
from fairtrial.core.keys import key_of
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Cell, Run
from fairtrial.core.text import backticks, fenced, some_of
from fairtrial.reporting.build import build_report
from fairtrial.reporting.clusters import labeller
from fairtrial.reporting.evidence import blinded
from fairtrial.reporting.layout import counted, printable
from fairtrial.reporting.model import Cluster
from fairtrial.reporting.statements import ruling_lines
from fairtrial.store import Store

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
    named = {label(cell.slot): cell for cell in blinded(cells, run.plan)}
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
        shown = cell.graded.grades if cell.graded else ()
        if unmet := "\n".join(ruling_lines([g for g in shown if not g.finding.passed])):
            yield f"Statements of {_code(name)}:\n\n{_quoted(unmet)}"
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


_BEGUN = ""
"""In place of a bead's id: bd was asked for it, and may or may not have made it."""


@dataclass(frozen=True, slots=True)
class Filing:
    parent: str
    created: Sequence[str] = ()
    existing: Sequence[str] = ()
    problem: str | None = None
    """Why some tickets were not filed."""
    markdown: Path | None = None
    """Where those were written instead."""

    @property
    def message(self) -> str:
        return " ".join(self._sentences()) or "No failure cluster, so no ticket to file."

    def _sentences(self) -> Iterator[str]:
        if self.created:
            beads = counted(len(self.created), "bead")
            yield f"Filed {beads} under {self.parent}: {', '.join(self.created)}."
        if self.existing:
            yield f"Already filed under {self.parent}: {', '.join(self.existing)}."
        if self.problem:
            yield f"warning: {self.problem.rstrip('.')}."
        if self.markdown:
            yield f"The tickets are written as Markdown in {self.markdown}"


def parent_of(store: Store, run: Run) -> str | None:
    """The last parent given to a report of the run, else the one that it began with."""
    remembered: str | None = store.memo(_parent_key(run))
    return remembered or run.plan.bead


def file_tickets(store: Store, run: Run, beside: Path, parent: str | None = None) -> Filing | None:
    """None if no parent is given or remembered. `beside` is the suite's folder."""
    given, parent = parent, parent or parent_of(store, run)
    if not parent:
        return None
    tickets = tickets_for(run, build_report(store, run).clusters, store.cells(run))
    try:
        # Not the store's own lock: a report may be made while a run holds that.
        with (store.folder / "tickets.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if given:
                store.keep_memo(_parent_key(run), given)
            return _file(store, run, tickets, parent, Beads.find(beside))
    except (OSError, StoreError) as error:
        return Filing(parent, problem=f"the tickets could not be kept: {error}")


def _file(
    store: Store, run: Run, tickets: Sequence[Ticket], parent: str, beads: Beads | None
) -> Filing:
    created: list[str] = []
    existing: list[str] = []
    unfiled: list[Ticket] = []
    problem = None if beads else "`bd` is not on PATH, so no bead was filed"
    for ticket in tickets:
        if known := store.memo(_key(ticket, parent)):
            existing.append(known)
        elif beads is None or problem:
            unfiled.append(ticket)
        else:
            try:
                bead, new = _ensure(store, ticket, parent, beads)
                (created if new else existing).append(bead)
            except BeadsFailed as error:
                problem = f"{error}; `fairtrial report` tries again"
                unfiled.append(ticket)
    if not unfiled:
        return Filing(parent, created, existing)
    page = store.folder / "tickets" / f"run-{run.number}.md"
    page.parent.mkdir(exist_ok=True)
    page.write_text(as_markdown(unfiled, run, parent), "utf-8")
    return Filing(parent, created, existing, problem, page)


def _ensure(store: Store, ticket: Ticket, parent: str, beads: Beads) -> tuple[str, bool]:
    """The ticket's bead, and whether it is new."""
    key = _key(ticket, parent)
    try:
        children = beads.children(parent)
    except BeadsFailed:
        if store.memo(key) == _BEGUN:  # only the list could tell whether it was made
            raise
        children = {}
    found = next((bead for bead, text in children.items() if ticket.mark in text), None)
    store.keep_memo(key, _BEGUN)
    bead = found or beads.create(ticket.title, ticket.description, ticket.priority, parent)
    store.keep_memo(key, bead)
    return bead, found is None


def _key(ticket: Ticket, parent: str) -> str:
    return key_of("bead", parent, ticket.mark)


def _parent_key(run: Run) -> str:
    return key_of("parent bead", run.number)
