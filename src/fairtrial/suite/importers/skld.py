"""SKLD families: challenges graded by the text that an answer must and must not hold."""

import glob
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.importers.pool import Foreign, answer_keys, listing, read_object, text_within
from fairtrial.suite.reading import read_folder, refuse, shown
from fairtrial.suite.settings import OneOrMore, WorkspacePath

# A module, with the comments just above it.
_MODULE = re.compile(r"^(?:#.*\n)*defmodule\b", re.MULTILINE)


class _Split(Foreign):
    held_out_ids: tuple[str, ...] = ()


class _Family(Foreign):
    slug: str | None = None
    language: str | None = None
    challenges: _Split | None = None


class _Outputs(Foreign):
    files: OneOrMore[WorkspacePath] = ()
    must_contain: OneOrMore[str] = ()
    must_not_contain: OneOrMore[str] = ()


class _Scoring(Foreign):
    primary_capability: str | None = None


class _Challenge(Foreign):
    id: str
    prompt: str
    tier: str | None = None
    fixture_files: OneOrMore[WorkspacePath] = ()
    expected_outputs: _Outputs
    scoring: _Scoring | None = None


def read(path: Path, problems: Problems) -> Iterator[Spot]:
    manifests = sorted(path.rglob("family.json"))
    if not manifests:
        raise refuse(path, "expected a SKLD family, which has a family.json, or a folder of them")
    for manifest in manifests:
        folder, family = manifest.parent, read_object(manifest, _Family)
        for file in sorted((folder / "challenges").rglob("[!_.]*.json")):
            with problems.gathered(Spot(None, shown(file), 1)):
                yield Spot(_task(folder, family, file), shown(file), 1)


def _task(folder: Path, family: _Family, file: Path) -> dict[str, object]:
    challenge = read_object(file, _Challenge)
    outputs = challenge.expected_outputs
    fixtures = {name: text_within(folder, name) for name in challenge.fixture_files}
    held_out = family.challenges.held_out_ids if family.challenges else ()
    wanted = [{"type": "contains", "text": text} for text in outputs.must_contain]
    forbidden = [{"type": "contains", "text": t, "absent": True} for t in outputs.must_not_contain]
    return {
        "id": challenge.id,
        "prompt": _prompt(challenge, fixtures),
        # An Elixir family may ask for Markdown, so the answer's own name comes first.
        "language": None if outputs.files else family.language,
        "files": fixtures,
        **answer_keys(outputs.files),
        "tags": {
            "family": family.slug or folder.name,
            "tier": challenge.tier or file.parent.name,
            "dimension": challenge.scoring.primary_capability if challenge.scoring else None,
        },
        "split": "holdout" if challenge.id in held_out else None,
        "checks": [*wanted, *forbidden],
        "good": _golden(folder, challenge),
    }


def _prompt(challenge: _Challenge, fixtures: dict[str, str]) -> str:
    parts = [challenge.prompt.strip(), *listing(fixtures)]
    if names := challenge.expected_outputs.files:
        parts.append(f"The answer goes in {', '.join(f'`{name}`' for name in names)}.")
    return "\n\n".join(parts) + "\n"


def _golden(folder: Path, challenge: _Challenge) -> list[dict[str, object]]:
    expected, golden = challenge.expected_outputs.files, folder / "golden"
    if "/" in challenge.id or challenge.id.startswith("."):
        return []
    if (golden / challenge.id).is_dir():
        files = {
            _placed(name, expected): text_within(folder, f"golden/{challenge.id}/{name}")
            for name in read_folder(golden / challenge.id)
        }
        return [{"files": files}] if files else []
    found = sorted(golden.glob(f"{glob.escape(challenge.id)}.*"))
    texts = [text_within(folder, f"golden/{p.name}") for p in found if p.stem == challenge.id]
    return [{"files": _shared_out(t, expected)} if expected else {"reply": t} for t in texts]


def _placed(name: str, expected: Sequence[str]) -> str:
    """Where a file of a reference folder belongs: those folders are often flat."""
    fits = [path for path in expected if PurePosixPath(path).name == PurePosixPath(name).name]
    return fits[0] if len(fits) == 1 else name


def _shared_out(text: str, expected: Sequence[str]) -> dict[str, str]:
    """One reference file may stand for several, with a module for each in their order."""
    starts = [match.start() for match in _MODULE.finditer(text)]
    if len(starts) != len(expected):
        return {expected[0]: text}
    cuts = [0, *starts[1:], len(text)]
    return {name: text[cuts[index] : cuts[index + 1]] for index, name in enumerate(expected)}
