"""`quality`: the share of named syntax-tree rules that the code keeps."""

from fairtrial.checks.rules import elixir, javascript, python
from fairtrial.checks.rules.custom import RuleCheck
from fairtrial.checks.rules.model import Tally
from fairtrial.checks.sources import sources_of, why_unreadable
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case
from fairtrial.core.task import Task
from fairtrial.languages import trees

RULES = {"python": python.RULES, "javascript": javascript.RULES, "elixir": elixir.RULES}


class Quality(RuleCheck):
    def misfit(self, task: Task) -> str | None:
        language = self._language(task)
        if language and language not in RULES and not self.rules:
            return f"`quality` has rules for {', '.join(RULES)}, and none for {language}"
        return self._misfit_of_rules(task, {rule.id for each in RULES.values() for rule in each})

    def run(self, case: Case) -> Finding:
        languages = {*RULES, self._language(case.task)} - {""}
        everything = sources_of(case, case.submission, self.file)
        sources = [source for source in everything if source.language in languages]
        if not sources and any(
            source.text.strip() and not source.language for source in everything
        ):
            return Finding.error("the language of the code is unknown; give the task a `language`")
        if cause := why_unreadable(sources):
            return Finding.of(False, cause)
        tally = Tally(self.ignore)
        for source in sources:
            if rules := RULES.get(source.language):
                tally.apply(rules, trees.parse(source.text, source.language), source.name)
        self._apply_own(tally, case.task, sources)
        return tally.finding(self.min)
