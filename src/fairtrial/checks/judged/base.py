"""What every judged check shares."""

from typing import ClassVar

from fairtrial.checks.base import BaseCheck
from fairtrial.checks.judged.ruling import NoRuling
from fairtrial.core.grade import Finding
from fairtrial.core.protocols import Case


class JudgedCheck(BaseCheck):
    """Subclasses write `assess`: first what the disk shows by itself, then calls to `rule`."""

    asks_judge: ClassVar[bool] = True

    def run(self, case: Case) -> Finding:
        try:
            return self.assess(case)
        except NoRuling as lack:
            return Finding.error(str(lack), lack.reply)

    def assess(self, case: Case) -> Finding:
        raise NotImplementedError
