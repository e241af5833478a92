"""What `mint commits` prints."""

import json
import os
import shlex

from fairtrial.minting.commits.model import Cause, Mined, MintedCommits
from fairtrial.reporting.layout import clip, counted, printable, wrap

# What each cause means, and what the user can do about it.
_CAUSES = {
    Cause.NO_PARENT: ("has no parent", ""),
    Cause.NO_CODE: ("changes no code", ""),
    Cause.NO_TESTS: ("changes code but no test", ""),
    Cause.REVERT: ("is a revert, or was reverted", ""),
    Cause.TOO_LARGE: ("is too large for one task", ""),
    Cause.SUBMODULE: ("moves a submodule", ""),
    Cause.NO_COMMAND: ("has no known test command", "Give --test CMD, and --setup CMD."),
    Cause.SETUP_FAILED: ("could not be set up", "Give --setup CMD, or install what it lacks."),
    Cause.CANNOT_RUN: (
        "has tests that cannot run here",
        "Tests have no network: give a --setup CMD that fetches all they need, or --test CMD.",
    ),
    Cause.NO_RESULTS: (
        "gave no result for each test",
        "Give a --test CMD that starts a known runner, such as pytest, go test or vitest.",
    ),
    Cause.PASSES_BEFORE: ("has tests that pass without its code", ""),
    Cause.FAILS_AFTER: (
        "turns no failing test green",
        "If these pass for you, give the --setup CMD or --test CMD that you use.",
    ),
    Cause.FLAKY: ("turns only flaky tests green", ""),
    Cause.MISGRADED: ("is not graded as it should be", ""),
}


def progress_line(mined: Mined, kept: int, count: int) -> str:
    state = mined.dropped or ("set apart" if mined.unfair else "proven")
    return printable(f"{kept}/{count} {mined.commit[:10]} {state}: {clip(mined.subject, 60)}")


def as_text(minted: MintedCommits) -> str:
    lines = wrap(_headline(minted))
    if minted.dropped:
        lines += ["", "Dropped, as the commit:"]
    for cause, number in minted.dropped.most_common():
        meaning, step = _CAUSES[cause]
        lines.append(f"{number:>6,}  {meaning} ({cause})")
        first = next(each for each in minted.commits if each.dropped is cause)
        if first.tried and first.detail:
            lines += wrap(f"{first.commit[:10]}: {clip(first.detail, 400)}", " " * 10)
        lines += wrap(step, " " * 10) if step else []
    if apart := minted.set_apart:
        where = f" in {os.path.relpath(minted.set_apart_file)}" if minted.set_apart_file else ""
        lines += ["", *wrap(f"Set apart{where}, as their tests need what no one could guess:")]
        lines += [f"  {m.commit[:10]}  {clip(', '.join(m.unfair), 86)}" for m in apart]
        lines += wrap(
            "Add that to a prompt and move its task to tasks.yaml, or give --writer MODEL."
        )
    if shortfall := _shortfall(minted):
        lines += ["", *wrap(shortfall)]
    if minted.suite and minted.kept:
        where = shlex.quote(os.path.relpath(minted.suite))
        lines += ["", *wrap(f"Wrote {where}: {minted.trial}.")] if minted.trial else []
        lines += [
            "",
            "Next:",
            f"  fairtrial doctor {where}   # proves both arms, for free",
            f"  fairtrial run {where}      # asks the model, and reports the lift",
        ]
    return "\n".join(map(printable, lines))


def _headline(minted: MintedCommits) -> str:
    seen, tried = len(minted.commits), sum(each.tried for each in minted.commits)
    made = f"Minted {counted(len(minted.kept), 'proven task')}" if minted.kept else "Minted no task"
    apart = f", and set {len(minted.set_apart):,} apart" * bool(minted.set_apart)
    return f"{made} from {minted.repo}{apart}. Tried {tried:,} of {counted(seen, 'commit')}."


def _shortfall(minted: MintedCommits) -> str:
    if minted.stopped:
        return f"Stopped, as {minted.stopped}. The same command goes on from here."
    if minted.gave_up:
        return f"Gave up, as {minted.gave_up}."
    if not minted.commits:
        return "No commit came after --since; give an older revision."
    if not any(each.tried for each in minted.commits):
        return "A task needs a commit that changes both code and tests, and there is none to use."
    if len(minted.kept) < minted.count:
        return f"The history ended before {counted(minted.count, 'task')} could be found."
    return ""


def as_json(minted: MintedCommits) -> str:
    commits = [
        {
            "commit": each.commit,
            "subject": each.subject,
            "task": each.task.get("id"),
            "dropped": each.dropped,
            "detail": each.detail,
            "unfair": each.unfair,
            "flaky": each.flaky,
            "runs": each.runs,
        }
        for each in minted.commits
        if each.tried
    ]
    whole = {
        "repo": minted.repo,
        "suite": minted.suite and str(minted.suite),
        "seen": len(minted.commits),
        "kept": len(minted.kept),
        "set_apart": len(minted.set_apart),
        "dropped": dict(minted.dropped.most_common()),
        "gave_up": minted.gave_up,
        "stopped": minted.stopped,
        "warnings": minted.warnings,
        "tried": commits,
    }
    return json.dumps(whole, indent=2)
