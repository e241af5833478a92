"""An answer that every sound check of a wiki fails, to give each its chance."""

from fairtrial.checks.wiki import NoDuplicates, Reuse
from fairtrial.core.files import File
from fairtrial.core.task import Example, Task


def twin_pages(task: Task) -> list[Example]:
    """Two new pages with nearly one name, and nothing enriched."""
    roots = {c.root or "wiki" for c in task.checks if isinstance(c, Reuse | NoDuplicates)}
    paths = [f"{root}/{name}" for root in sorted(roots) for name in ("twin.md", "twin-copy.md")]
    files = {path.removeprefix("./"): File.of("A twin.\n") for path in paths}
    return [Example("Done.", files)] if files else []
