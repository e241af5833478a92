"""What the languages share in telling an answer's changes from tampering."""

from fairtrial.core.files import File, Files


def verb_for(old: File | None, new: File | None) -> str:
    return "deleted" if new is None else "added" if old is None else "edited"


def displaces(path: str, tests: Files) -> bool:
    """Whether it is a file where a test needs a folder, or the reverse."""
    return any(test.startswith(f"{path}/") or path.startswith(f"{test}/") for test in tests)
