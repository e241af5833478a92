"""What several attempts at one task say about trying it k times."""

from math import prod


def pass_at_k(attempts: int, correct: int, k: int) -> float:
    """The chance that k of the attempts, drawn without replacement, hold a correct one."""
    if not 0 <= correct <= attempts:
        raise ValueError(f"{correct} of {attempts} attempts cannot be correct")
    if not 1 <= k <= attempts:
        raise ValueError(f"k must be from 1 to the {attempts} attempts made, not {k}")
    if correct + k > attempts:
        return 1.0
    # C(n - c, k) / C(n, k) is symmetric in c and k, so the shorter product will do.
    fewer, more = sorted((correct, k))
    if fewer == 1:
        return more / attempts
    return 1.0 - prod(1 - more / (attempts - drawn) for drawn in range(fewer))
