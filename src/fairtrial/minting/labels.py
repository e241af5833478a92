"""The labels that a mint starts from."""

from pathlib import Path

from fairtrial.core.errors import InputError, Problem
from fairtrial.engine.plan import select_tasks
from fairtrial.minting.filters import fingerprint
from fairtrial.minting.generators import generated
from fairtrial.minting.model import Minted, MintOptions, Refusal
from fairtrial.minting.seeds import Unfreezable, label_of
from fairtrial.suite.frozen import WRITTEN_TAG, Label, read_frozen
from fairtrial.suite.loader import Suite

_DEFAULT_COUNT = 50
_HELD_OUT = "a holdout task never reaches the writer"


def gather(
    suite: Suite | None, folder: Path, options: MintOptions, result: Minted
) -> tuple[str, list[Label]]:
    """Where they came from, and the labels."""
    if options.generator:
        count = options.count or _DEFAULT_COUNT
        labels = generated(options.generator, count, options.seed, folder)
        if len(labels) < count:
            result.warnings.append(f"the generator gave only {len(labels)} different label(s)")
        return options.generator, labels
    if options.source:
        frozen = read_frozen(options.source)
        result.warnings += [notice.message for notice in frozen.notices]
        source, labels = frozen.header.source, [_unphrased(label) for _, label in frozen.labels]
    elif suite:
        source, labels = f"suite {suite.name}", _seeds(suite, options, result)
    else:
        raise InputError(Problem("give a suite, --generator or --from"))
    if options.asks_writer:
        # A generated label is no task's text, so a fresh holdout can be phrased from it.
        held = {task.group for task in (suite.tasks if suite else ()) if task.split == "holdout"}
        barred = {
            label.id: None
            for label in labels
            if source.startswith("suite ")
            and (label.task.get("split") == "holdout" or label.task.get("group") in held)
        }
        result.refused += [Refusal(name, _HELD_OUT) for name in barred]
        labels = [label for label in labels if label.id not in barred]
    return source, labels[: options.count]


def _unphrased(label: Label) -> Label:
    earlier = (*label.earlier, *map(fingerprint, label.phrasings))
    return label.model_copy(update={"earlier": earlier, "phrasings": ()})


def _seeds(suite: Suite, options: MintOptions, result: Minted) -> list[Label]:
    labels = []
    for task in select_tasks(suite, options.tasks):
        if "model" not in task.tags.get(WRITTEN_TAG, ()):
            try:
                labels.append(label_of(task, suite.path.parent))
            except Unfreezable as error:
                result.refused.append(Refusal(task.id, str(error)))
    return labels
