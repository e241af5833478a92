"""Which arm is measured against which."""

from collections.abc import Mapping

from fairtrial.core.attempt import ArmInfo


def baseline_of(name: str, arms: Mapping[str, ArmInfo]) -> str | None:
    """The only baseline, or else the one with this arm's model."""
    arm = arms[name]
    baselines = [other for other, info in arms.items() if info.baseline]
    if len(baselines) > 1:
        baselines = [other for other in baselines if arms[other].model == arm.model]
    if len(baselines) > 1:
        baselines = [other for other in baselines if arms[other].kind == arm.kind]
    if len(baselines) > 1:
        baselines = [other for other in baselines if arms[other].agent == arm.agent]
    return baselines[0] if baselines and not arm.baseline else None
