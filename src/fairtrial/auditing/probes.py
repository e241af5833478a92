"""An answer made up in order to test the checks."""

from dataclasses import dataclass

from fairtrial.core.task import Example


@dataclass(frozen=True, slots=True)
class Probe:
    name: str
    """What was done, in words that a finding can quote, such as "locals renamed"."""
    example: Example
