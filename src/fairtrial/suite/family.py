"""A skill family: the variants that compete in each dimension."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from fairtrial.core.errors import suggestion
from fairtrial.core.files import File, Files
from fairtrial.suite.document import Problems, Spot
from fairtrial.suite.importers.pool import Foreign, read_object
from fairtrial.suite.reading import refuse
from fairtrial.suite.schema import Name
from fairtrial.suite.settings import ExistingPath, OneOrMore, Place, Settings
from fairtrial.suite.skill import MANIFEST, read_skill, skill_folder

RAW = "raw"
"""The name of the candidate that has no skill."""


@dataclass(frozen=True, slots=True)
class Variant:
    name: str
    dimension: str
    source: Path | str
    """Its folder, or the text of its SKILL.md if it has no folder."""

    def files(self, private: Sequence[Path] = ()) -> Files:
        if isinstance(self.source, str):
            return {MANIFEST: File(self.source.encode(errors="replace"))}
        return read_skill(self.source, private).files


@dataclass(frozen=True, slots=True)
class Family:
    arm: str | None
    tag: str
    variants: Sequence[Variant]

    @property
    def dimensions(self) -> Mapping[str, Sequence[Variant]]:
        names = dict.fromkeys(variant.dimension for variant in self.variants)
        return {name: [v for v in self.variants if v.dimension == name] for name in names}


class FamilySettings(Settings):
    arm: Name | None = None
    tag: Name = "dimension"
    variants: dict[Name, OneOrMore[ExistingPath]] = Field(default_factory=dict)
    source: Literal["skld"] | None = Field(default=None, alias="from")
    path: ExistingPath | None = None

    @model_validator(mode="after")
    def _has_variants(self) -> Self:
        if (self.source is None) != (self.path is None):
            raise ValueError("a family's 'from' and 'path' go together")
        if self.source is None and not any(self.variants.values()):
            raise ValueError("a family needs 'variants': skill folders under each dimension")
        return self


class _SeedVariant(Foreign):
    slug: str
    dimension: Name
    skill_md: str


class _Seed(Foreign):
    foundation_variants: tuple[_SeedVariant, ...] = ()
    capability_variants: tuple[_SeedVariant, ...] = ()


def read_family(root: Spot, place: Place, problems: Problems) -> Family | None:
    if not root.has("family"):
        return None
    spot = root.at("family")
    settings = problems.validate(FamilySettings, spot, place)
    if settings is None:
        return None
    arms = root.at("arms").fields() if root.has("arms") else {}
    if settings.arm is not None and settings.arm not in arms:
        cause = f"no arm '{settings.arm}'; {suggestion(settings.arm, arms)}"
        problems.add(spot.at("arm").problem(cause))
    variants: dict[tuple[str, str], Variant] = {}
    for variant, written in _listed(settings, spot, problems):
        if variant.name == RAW or (variant.dimension, variant.name) in variants:
            cause = (
                f"two candidates for '{variant.dimension}' are called '{variant.name}'; a variant"
                f" is named by its folder, and '{RAW}' is the model without a skill"
            )
            problems.add(written.problem(cause))
        variants[variant.dimension, variant.name] = variant
    return Family(settings.arm, settings.tag, list(variants.values()))


def _listed(
    settings: FamilySettings, spot: Spot, problems: Problems
) -> Iterator[tuple[Variant, Spot]]:
    if settings.path is not None:
        with problems.gathered(spot):
            yield from ((variant, spot.at("path")) for variant in _seeded(settings.path))
    for dimension, paths in settings.variants.items():
        found: list[tuple[Path, Spot]] = []
        for index, path in enumerate(paths):
            written = spot.at("variants", dimension, index)
            try:
                found.append((skill_folder(path), written))
            except ValueError as error:
                problems.add(written.problem(str(error)))
        for folder, written in found:
            # Versions of one skill share its name, as an improved one does with its original.
            shared = any(other.name == folder.name and other != folder for other, _ in found)
            name = f"{folder.parent.name}/{folder.name}" if shared else folder.name
            yield Variant(name, dimension, folder), written


def _seeded(path: Path) -> list[Variant]:
    file = path / "seed.json" if path.is_dir() else path
    if not os.path.exists(file):
        raise refuse(path, "expected a SKLD family's seed.json, or the folder that has it")
    seed = read_object(file, _Seed)
    found = [*seed.foundation_variants, *seed.capability_variants]
    if not found:
        raise refuse(file, "it has no 'foundation_variants' and no 'capability_variants'")
    for each in found:
        if not re.fullmatch(r"\w[\w.-]{0,199}", each.slug, re.ASCII):
            raise refuse(file, f"the slug {each.slug!r} cannot be a folder's name")
    return [Variant(each.slug, each.dimension, each.skill_md) for each in found]
