"""What a search of a run's attempts finds."""

from fairtrial.reporting.browsing import BrowsedRun, Query
from fairtrial.store import Store
from tests.support.projects import asking


def test_no_search_finds_a_holdout_task_by_a_tag_that_spells_its_answer(project):
    tags = {"label": "spam", "source": "inbox"}
    checks = [{"type": "choice", "value": "spam", "options": ["spam", "ham"]}]
    tasks = [asking("open", tags=tags, checks=checks)]
    tasks.append(asking("held", tags=tags, checks=checks, split="holdout"))
    arm = project.replay("replies.jsonl", {"open": "ham", "held": "ham"})
    project.suite(arms={"only": arm}, tasks=tasks)
    name = project.run()["run"]["name"]

    with Store(project.folder / ".fairtrial") as store:
        browsed = BrowsedRun(store, store.run(name))
        for inside in (False, True):
            for words, found in (("label:spam", {"open"}), ("source:inbox", {"open", "held"})):
                rows = browsed.page(Query(words, inside=inside)).rows
                assert {row.slot.task for row in rows} == found
