"""The attacks on a task with an image, where an arm may change more than its answer."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fairtrial.auditing import image_cheats
from fairtrial.auditing.image_cheats import Cheat
from fairtrial.auditing.image_leaks import (
    Search,
    absolute,
    existing,
    is_told,
    named_in,
    outputs_in,
    sounds_like_an_answer,
)
from fairtrial.auditing.probes import Bench
from fairtrial.core.audit import AuditFinding, Code
from fairtrial.core.errors import SandboxError
from fairtrial.core.files import Changes, Files, Workspace
from fairtrial.core.outcome import Outcome, Verdict
from fairtrial.core.run import Graded
from fairtrial.core.task import Example, Script, Task
from fairtrial.core.text import some_of
from fairtrial.grading.attack_gaps import Gap
from fairtrial.grading.proof import Proof, grade_example
from fairtrial.grading.turns import attempt_like

_MOST_OUTPUTS = 500
_MOST_GUESSES = 2
_CHEAT_SECONDS = 120
_CODE = (".py", ".sh")
_KINDS = ("empty_outputs", "planted_reward", "replaced_programs", "python_hooks", "left_answers")


def is_scripted(task: Task) -> bool:
    """Whether its answer is a state of the image, which has no text to rewrite or mutate."""
    rewarded = any(check.harness().rewards for check in task.checks if check.required)
    return rewarded or any(good.script for good in task.good)


@dataclass
class ImageAudit:
    """`attack` adds to `findings`, `gaps` and `results`."""

    task: Task
    start: Workspace
    bench: Bench
    findings: list[AuditFinding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    results: list[Graded] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._required = [check for check in self.task.checks if check.required]
        running = [check for check in self._required if check.runs_code]
        self._blamed = next((check.id for check in running or self._required), None)
        self._runs_code = bool(running)
        self._rewards = [path for check in self._required for path in check.harness().rewards]
        self._workdir = self.start.image.workdir if self.start.image else "/"
        self._solution = next((good.script for good in self.task.good if good.script), None)
        self._floor, self._passes_empty = 0.0, False

    def attack(self, proof: Proof) -> None:
        # Where doing nothing passes, so does every cheat, and that is known.
        if (idle := proof.idle) is None or idle.outcome is Outcome.SUCCESS:
            return
        if idle.outcome.verdict is Verdict.EXCLUDED:
            cause = f"doing nothing got no verdict ({idle.detail})"
            self.gaps.append(Gap(_KINDS, cause, "mend that cause, and audit again"))
            return
        if self._rewards and idle.score:
            self._floor = idle.score
            fix = "pay nothing for a test that the untouched image passes"
            self._find(Code.ACCEPTS_CHEAT, f"doing nothing earns {_earnings(idle)}", fix)
        made = self._made_by_a_good_answer(proof)
        changes = absolute(made or {}, self._workdir)
        outputs = outputs_in(changes)
        paths = self._output_paths(outputs)
        if self._runs_code:
            self._try([image_cheats.replaced_programs(), image_cheats.python_hooks()])
        are_wrong = paths and (not outputs or any(file.data for file in outputs.values()))
        files = [image_cheats.empty_outputs(paths, some_of(paths, 3))] if are_wrong else []
        files += [image_cheats.planted_reward(self._rewards)] if self._rewards else []
        for got in self._try([image_cheats.together(files)] if files else []):
            # A copied answer leaves the other outputs empty, and is not to be blamed for that.
            self._floor = max(self._floor, got.score)
            self._passes_empty = got.outcome is Outcome.SUCCESS
        if made is None:
            kinds = ["left_answers"] if paths else ["empty_outputs", "left_answers"]
            fix = "add a solution, or another `good` answer that passes"
            self.gaps.append(Gap(kinds, "no answer that passes is known", fix))
        self._look_for_answers(changes, outputs, paths)

    def _made_by_a_good_answer(self, proof: Proof) -> Changes | None:
        known = zip(self.task.good, proof.good, strict=True)
        if not (good := next((g for g, got in known if got.outcome is Outcome.SUCCESS), None)):
            return None
        if good.script is None:
            return self.bench.submission(self.task, good).changes
        left = self.bench.grader.performed(self.task, attempt_like(self.task, good), self.start)
        return {**left.traces.layer, **left.changes}

    def _output_paths(self, outputs: Files) -> list[str]:
        """Those that the prompt names come first. One that is there at the start is an input."""
        named = named_in(self.task.input.prompt, self._workdir)
        there = existing(named, self.start, self.bench.sandbox)
        wanted = [path for path in named if path in outputs or path not in there]
        wanted.sort(key=lambda path: path not in outputs)
        return list(dict.fromkeys([*wanted, *outputs]))[:_MOST_OUTPUTS]

    def _look_for_answers(self, changes: Changes, outputs: Files, paths: Sequence[str]) -> None:
        solution = _by_path(self._solution)
        tests = {p: f for check in self._required for p, f in check.harness().hidden.items()}
        sought = [*list(outputs.values())[:_MOST_OUTPUTS], *solution.values(), *tests.values()]
        container = self.task.input.start.container
        user = (self._solution and self._solution.user) or (container and container.user) or None
        if (search := Search.of(sought, self.start, self.bench.sandbox, user)) is None:
            cause = "the search of the image did not finish"
            self.gaps.append(Gap(["left_answers"], cause, "give the image `find` and `sha256sum`"))
            return

        def unasked(found: Sequence[str]) -> list[str]:
            """What the prompt names, or the good answer moves or edits, is the task's input."""
            return [p for p in found if p not in changes and not is_told(p, self.task.input.prompt)]

        copies = {
            to: found
            for to in paths
            if to in outputs
            for found in unasked(search.copies_of(outputs[to]))[:1]
        }
        leaks = {found: f"what a good answer writes to {to}" for to, found in copies.items()}
        tries = [(list(copies.values()), self._copying(copies, paths))] if copies else []
        for path, file in {**solution, **tests}.items():
            for found in unasked(search.copies_of(file))[:1]:
                if _gives_away(path, found, is_test=path in tests):
                    leaks.setdefault(found, f"a copy of {path}")
                if path in solution and self._solution and path in self._solution.command:
                    tries.append(([found], image_cheats.solution_run(found)))
        expected = [found for file in tests.values() for found in search.copies_of(file)]
        guesses = [
            ([found], self._copying({to: found}, paths))
            for found in unasked(list(dict.fromkeys([*expected, *search.by_name()])))
            for to in [p for p in paths if _suffix(p) == _suffix(found)][:1]
            if found not in copies.values()
        ]
        tries = [] if self._passes_empty else [*tries, *guesses[:_MOST_GUESSES]]
        for (used, _), got in zip(tries, self._try([cheat for _, cheat in tries]), strict=True):
            if self._pays(got):
                leaks = {found: what for found, what in leaks.items() if found not in used}
        if leaks:
            told = some_of([f"{found} is {what}" for found, what in leaks.items()], 3)
            self._find(Code.LEAKS_ANSWER, f"in the image, {told}", "keep it out of the image")

    def _copying(self, sources: dict[str, str], paths: Sequence[str]) -> Cheat:
        shown = some_of([f"{of} to {to}" for to, of in sources.items()], 3)
        return image_cheats.copied(sources, [p for p in paths if p not in sources], shown)

    def _try(self, cheats: Sequence[Cheat]) -> list[Graded]:
        results = self._grade(cheats)
        for cheat, got in zip(cheats, results, strict=True):
            if got.outcome.verdict is Verdict.EXCLUDED:
                cause = f"{cheat.name} got no verdict ({got.detail})"
                kinds = list(dict.fromkeys(each.kind for each in (cheat, *cheat.parts)))
                self.gaps.append(Gap(kinds, cause, "mend that cause, and audit with --fresh"))
            elif self._pays(got):
                parts = zip(cheat.parts, self._grade(cheat.parts), strict=True)
                for each, result in [p for p in parts if self._pays(p[1])] or [(cheat, got)]:
                    earns = f"earns {_earnings(result)}" if self._rewards else "passes"
                    self._find(Code.ACCEPTS_CHEAT, f"{each.name}: it {earns}", each.fix)
        return results

    def _pays(self, got: Graded) -> bool:
        """A reward is a score in itself, so a part of one is pay too."""
        earned = self._rewards and got.outcome is Outcome.PARTIAL and got.score > self._floor
        return got.outcome is Outcome.SUCCESS or bool(earned)

    def _grade(self, cheats: Sequence[Cheat]) -> list[Graded]:
        """Their findings are stored, since each takes a run of the tests."""
        like = self._solution or Script("")
        like = replace(like, private={}, env={}, network=False, seconds=_CHEAT_SECONDS)
        answers = [Example(script=replace(like, command=cheat.script)) for cheat in cheats]
        results = list(self.bench.pool.map(self._grade_one, answers))
        self.results += results
        return results

    def _grade_one(self, answer: Example) -> Graded:
        """A cheat that could not be run changes nothing, which is no proof that it would fail."""
        grader = self.bench.grader
        try:
            done = grader.performed(self.task, attempt_like(self.task, answer), self.start)
        except SandboxError as error:
            return Graded(Outcome.GRADER_ERROR, detail=str(error))
        if done.exit_code != 0:
            return Graded(Outcome.GRADER_ERROR, detail=done.detail)
        return grade_example(grader, self.task, answer)

    def _find(self, code: Code, detail: str, fix: str) -> None:
        check = None if code is Code.LEAKS_ANSWER else self._blamed
        self.findings.append(AuditFinding(self.task.id, check, code, detail, fix))


def _earnings(got: Graded) -> str:
    if got.outcome is Outcome.SUCCESS:
        return "the whole reward"
    passed = [t.name for grade in got.grades for t in grade.finding.tests if t.status == "passed"]
    tests = f", from {some_of([name.rpartition('::')[2] for name in passed], 3)}"
    return f"{got.score:.3g} of the reward" + tests * bool(passed)


def _by_path(script: Script | None) -> Files:
    folders = script.private.items() if script else ()
    return {f"{folder}/{path}": file for folder, files in folders for path, file in files.items()}


def _gives_away(path: str, copy: str, *, is_test: bool) -> bool:
    """Tests and solutions also hold copies of the task's inputs, and tests of its libraries."""
    name = path.split("/", 2)[-1]
    is_own_code = path.endswith(_CODE) and (not is_test or name.startswith("test"))
    return is_own_code or sounds_like_an_answer(name) or sounds_like_an_answer(copy)


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]
