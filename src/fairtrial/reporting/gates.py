"""What a report must show for a CI job to pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fairtrial.reporting.layout import percent, points
from fairtrial.reporting.model import Report


@dataclass(frozen=True, slots=True)
class Gates:
    fail_under: float | None = None
    require: Literal["helps", "no-harm"] | None = None

    def failures(self, report: Report) -> list[str]:
        """Why the report does not pass. Lack of evidence is a failure."""
        return [*self._low_rates(report), *self._unmet_verdicts(report)]

    def _low_rates(self, report: Report) -> Iterator[str]:
        if self.fail_under is None:
            return
        lead = f"--fail-under {self.fail_under * 100:g}%"
        for name in _on_trial(report) or report.arms:
            rate = report.arms[name].correct_rate
            if rate is None:
                yield f"{lead}: '{name}' has no counted attempt"
            elif rate < self.fail_under - 1e-9:
                yield f"{lead}: '{name}' gets {percent(rate)} correct"

    def _unmet_verdicts(self, report: Report) -> Iterator[str]:
        if self.require is None:
            return
        lead = f"--require {self.require}"
        if not 0 < len(_on_trial(report)) < len(report.arms):
            yield f"{lead}: nothing to compare; it needs an arm with `baseline: true` and another"
            return
        pairs = {pair.arm: pair for pair in report.comparisons}
        for name in _on_trial(report):
            pair = pairs.get(name)
            if pair is None:
                yield f"{lead}: nothing to compare; '{name}' shares no counted task with a baseline"
            elif pair.verdict == "hurts" or (self.require == "helps" and pair.verdict != "helps"):
                low, high = map(points, pair.interval)
                yield (
                    f"{lead}: '{name}' against '{pair.baseline}': {pair.verdict},"
                    f" lift {points(pair.lift)} points ({low} to {high})"
                )


def _on_trial(report: Report) -> list[str]:
    return [name for name, info in report.plan.arms.items() if not info.baseline]
