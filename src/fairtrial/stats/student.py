"""Student's t distribution, which the standard library lacks."""

from functools import lru_cache
from math import cos, pi, sin, sqrt, tan

_MOST_DEGREES = 1000  # more would narrow a 95% interval by 0.1% at most


@lru_cache(maxsize=1024)
def critical_t(alpha: float, degrees: int) -> float:
    """The t that |T| exceeds with probability alpha."""
    degrees = min(degrees, _MOST_DEGREES)
    low, high = 0.0, pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, degrees) < 1 - alpha else (low, angle)
    return sqrt(degrees) * tan(high)


def _within(angle: float, degrees: int) -> float:
    """P(|T| < sqrt(degrees) * tan(angle)), a finite series for whole degrees of freedom."""
    odd, cosine = degrees % 2, cos(angle)
    total, term = 0.0, cosine if odd else 1.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + sin(angle) * total) * 2 / pi if odd else sin(angle) * total
