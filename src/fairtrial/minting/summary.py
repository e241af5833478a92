"""What `mint` prints. It quotes no phrasing, so that a set stays blind."""

import json
from collections import defaultdict
from dataclasses import asdict, replace

from fairtrial.minting.model import Minted
from fairtrial.reporting.layout import printable

_REASONS = {
    "duplicate": "repeated another",
    "leak": "gave the answer away",
    "lost": "lost something that the label needs",
}


def as_json(result: Minted) -> str:
    dropped = {reason: result.dropped[reason] for reason in _REASONS}
    plain = asdict(replace(result, dropped=type(result.dropped)()))
    return json.dumps({**plain, "dropped": dropped}, indent=2) + "\n"


def as_text(result: Minted) -> str:
    lines = [f"{result.verified:,} label(s) verified, with seed {result.seed}."]
    by_reason = defaultdict(list)
    for refusal in result.refused:
        by_reason[refusal.reason].append(refusal.label)
    for reason, labels in by_reason.items():
        lines.append(f"  {len(labels):,} left out, such as {labels[0]}: {reason}")
    if result.model:
        cost = "" if result.cost is None else f", for ${result.cost:.2f}"
        lines.append(f"Phrasings are model-written, by {result.model}{cost}.")
    for reason, words in _REASONS.items():
        if result.dropped[reason]:
            lines.append(f"  {result.dropped[reason]:,} dropped: {words}")
    for file in result.files:
        held = f"{file.labels:,} label(s), {file.phrasings:,} phrasing(s)"
        lines.append(f"Wrote {file.path}: {held}, hash {file.hash[:12]}.")
    if result.stop_reason:
        lines.append(f"Stopped by {result.stop_reason}. Replies are kept; mint again to go on.")
    if not result.files:
        lines.append("Nothing was written.")
    elif result.model:
        lines.append("To run the new tasks, list the file under `tasks:`.")
    return "".join(printable(line) + "\n" for line in lines)
