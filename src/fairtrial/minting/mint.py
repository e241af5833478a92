"""Minting from end to end: gather labels, verify them, phrase them, freeze them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from fairtrial.core.errors import InputError, Problem
from fairtrial.core.keys import key_of
from fairtrial.core.parallel import cores, for_each
from fairtrial.core.protocols import Sandbox
from fairtrial.engine.asking import ArmAsker, Means
from fairtrial.grading.grader import Grader
from fairtrial.minting.filters import Sieve
from fairtrial.minting.labels import gather
from fairtrial.minting.model import Minted, MintOptions, Refusal, Written
from fairtrial.minting.phrasing import phrasings_in, prompt_for, read_phrased
from fairtrial.minting.verifying import as_tasks, fault_of
from fairtrial.store import Store
from fairtrial.suite.frozen import Header, Label, write_frozen
from fairtrial.suite.loader import Suite
from fairtrial.suite.reading import refuse, shown
from fairtrial.suite.settings import Place
from fairtrial.suite.tasks import Registries


@dataclass(frozen=True, slots=True)
class Mint:
    suite: Suite | None
    folder: Path
    registries: Registries
    store: Store
    sandbox: Sandbox
    options: MintOptions

    def run(self) -> Minted:
        options, result = self.options, Minted(self.options.seed)
        _refuse_misuse(options, self.suite)
        out = _free_path(options, self.folder)
        means = Means.of(self.suite, self.store, self.sandbox) if self.suite else None
        source, labels = gather(self.suite, self.folder, options, result)
        ids = {label.id for label in labels} | {refusal.label for refusal in result.refused}
        given = read_phrased(options.phrased, ids) if options.phrased else None
        labels = self._verified(labels, source, means, result)
        if not options.labels_only:
            result.model = options.model
            said = self._written(labels, means, result) if given is None else given
            labels = _phrased(labels, said, result)
        if not result.stop_reason:
            header = Header(
                minted=1,
                seed=options.seed,
                source=source,
                model=result.model,
                model_written=not options.labels_only,
                typos=options.typos,
                slang=options.slang,
            )
            _freeze(header, _split(labels, options), out, options.holdout_out, result)
        return result

    def _verified(
        self, labels: Sequence[Label], source: str, means: Means | None, result: Minted
    ) -> list[Label]:
        judge = self.suite.judge if self.suite else None
        grader = Grader(self.store, self.sandbox).forgetful()
        grader = grader.judged_by(ArmAsker("judge", judge, means) if judge and means else None)
        near = self.options.source.parent if self.options.source else None
        tasks = as_tasks(labels, source, Place(self.folder, near), self.registries)
        faults = {task.id: fault for task in tasks if (fault := fault_of(task, grader))}
        result.refused += [Refusal(*fault) for fault in faults.items()]
        result.verified = len(labels) - len(faults)
        return [label for label in labels if label.id not in faults]

    def _written(
        self, labels: Sequence[Label], means: Means | None, result: Minted
    ) -> dict[str, list[str]]:
        assert means and self.suite and self.suite.writer
        arm, budget = self.suite.writer, means.budget
        writer, most = ArmAsker("writer", arm, means), self.suite.limits.consecutive_failures
        result.model = arm.info.model or f"the writer's {arm.info.kind}"
        said: dict[str, list[str]] = {}
        failures: list[str] = []

        def ask(numbered: tuple[int, Label]) -> None:
            number, label = numbered
            if result.stop_reason:
                return
            repeat = 0 if arm.recorded is None else number
            attempt = writer.ask(prompt_for(label, self.options), repeat=repeat)
            if attempt.failure is None:
                failures.clear()
                found = phrasings_in(attempt.reply, cut_off=attempt.cut_off)
                said[label.id] = found[: self.options.phrasings]
                if attempt.usage.model:
                    result.model = arm.info.model or attempt.usage.model
                return
            failures.append(attempt.detail)
            result.warnings.append(f"the writer failed on {label.id}: {attempt.detail}")
            broken = f"consecutive_failures: the writer failed {most} times in a row"
            reason = budget.bars_questions() or (broken if len(failures) >= most else None)
            result.stop_reason = result.stop_reason or reason

        for_each(enumerate(labels), ask, self.options.jobs or cores(), self.sandbox.close)
        result.cost = budget.spending().spent or None
        return said


def _refuse_misuse(options: MintOptions, suite: Suite | None) -> None:
    faults = {
        "give only one of --generator, --from and --task": (
            sum(map(bool, (options.generator, options.source, options.tasks))) > 1
        ),
        "give --labels-only or --phrased, not both": options.labels_only and options.phrased,
        "--phrased and --model go together: the file records who wrote its phrasings": (
            bool(options.phrased) != bool(options.model)
        ),
        "phrasing needs a suite with a `writer`; add one, or give --labels-only or --phrased": (
            options.asks_writer and not (suite and suite.writer)
        ),
        "--holdout-out needs --holdout SHARE": (
            options.holdout_out and options.generator and not options.holdout
        ),
    }
    if found := [Problem(cause) for cause, holds in faults.items() if holds]:
        raise InputError(*found)


def _free_path(options: MintOptions, folder: Path) -> Path:
    usual = (folder / f"minted{f'-{n}' if n > 1 else ''}.jsonl" for n in count(1))
    out = options.out or next(path for path in usual if not os.path.lexists(path))
    for path in filter(None, (out, options.holdout_out)):
        if path.suffix != ".jsonl":
            raise refuse(path, "the name of a minted file must end in .jsonl")
        if os.path.lexists(path):
            raise refuse(path, "it exists, and a minted file is never overwritten")
    if options.holdout_out and options.holdout_out.resolve() == out.resolve():
        raise refuse(out, "--out and --holdout-out must differ")
    return out


def _phrased(
    labels: Sequence[Label], said: Mapping[str, Sequence[str]], result: Minted
) -> list[Label]:
    sieve, kept = Sieve(result.dropped), []
    for label in labels:
        if phrasings := sieve.sift(label, said.get(label.id, ())):
            kept.append(label.model_copy(update={"phrasings": tuple(phrasings)}))
        elif not result.stop_reason:
            result.refused.append(Refusal(label.id, "it has no usable phrasing"))
    return kept


def _split(labels: Sequence[Label], options: MintOptions) -> list[Label]:
    """By a hash of the group, so that a label keeps its side whichever others are minted."""

    def marked(label: Label) -> Label:
        draw = int(key_of(options.seed, label.task.get("group", label.id))[:8], 16) / 16**8
        held = {"task": {**label.task, "split": "holdout"}}
        return label.model_copy(update=held) if draw < options.holdout else label

    return list(map(marked, labels))


def _freeze(
    header: Header, labels: Sequence[Label], out: Path, apart: Path | None, result: Minted
) -> None:
    by_path: dict[Path, list[Label]] = {path: [] for path in (out, apart) if path}
    for label in labels:
        by_path[apart if apart and label.task.get("split") == "holdout" else out].append(label)
    for path, held in by_path.items():
        if held:
            digest, phrasings = (
                write_frozen(path, header, held),
                sum(len(x.phrasings) for x in held),
            )
            result.files.append(Written(shown(path), digest, len(held), phrasings))
        elif labels:
            result.warnings.append(f"no label fell to {shown(path)}, so it was not written")
