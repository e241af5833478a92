"""One ticket for each failure cluster, filed once however often it is asked for."""

import fcntl
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairtrial.campaigns.beads import Beads, BeadsFailed
from fairtrial.campaigns.ticket_text import Ticket, as_markdown, tickets_for
from fairtrial.core.errors import StoreError
from fairtrial.core.keys import key_of
from fairtrial.core.run import Run
from fairtrial.reporting.build import build_report
from fairtrial.reporting.layout import counted
from fairtrial.store import Store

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
