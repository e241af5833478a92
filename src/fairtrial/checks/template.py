"""`template`: the share of named rules that HEEx, JSX and HTML keep."""

from collections.abc import Sequence
from typing import ClassVar

from fairtrial.checks.rules.custom import RuleCheck
from fairtrial.checks.rules.markup import Markup, templates_in
from fairtrial.checks.rules.model import Tally
from fairtrial.checks.rules.templates import RULES
from fairtrial.checks.sources import Source, sources_of, why_unreadable
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case
from fairtrial.core.task import Task


class Template(RuleCheck):
    reads_good: ClassVar[bool] = True

    def misfit(self, task: Task) -> str | None:
        return self._misfit_of_rules(task, {rule.id for each in RULES.values() for rule in each})

    def run(self, case: Case) -> Finding:
        sources = sources_of(case, case.submission, self.file)
        if cause := why_unreadable(sources):
            return Finding.of(False, cause)
        templates = _templates(sources)
        if not templates:
            return self._without_template(case)
        tally = Tally(self.ignore)
        for name, markup in templates:
            tally.apply(RULES[markup.dialect], markup, name)
        self._apply_own(tally, case.task, sources)
        return tally.finding(self.min)

    def _without_template(self, case: Case) -> Finding:
        """Leaving out a template that is owed must not beat writing a flawed one."""
        shown = [_templates(sources_of(case, good, self.file)) for good in case.good]
        if (shown and all(shown)) or self._language(case.task) in ("html", "heex", "eex"):
            return Finding.of(False, "the answer holds no template, and the task calls for one")
        return Finding(True, 1.0, "no template; left out of the score", applies=False)


def _templates(sources: Sequence[Source]) -> list[tuple[str, Markup]]:
    found = ((s.name, markup) for s in sources for markup in templates_in(s.text, s.language))
    return [(name, markup) for name, markup in found if markup.elements or markup.code]
