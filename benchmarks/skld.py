"""How many SKLD reference answers their own checks reject, read literally and read as code.

python benchmarks/skld.py SKILLFORGE/taxonomy/elixir
"""

import json
import sys
import tempfile
from pathlib import Path

from fairtrial import api
from fairtrial.checks.subject import Subject
from fairtrial.checks.text import Contains
from fairtrial.languages import language_of


def main(pool: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fairtrial.yaml")
        suite = {
            "arms": {"none": {"command": "true"}},
            "tasks": [{"from": "skld", "path": str(pool)}],
        }
        path.write_text(json.dumps(suite))
        tasks = [t for t in api.load(path).tasks if t.good and "security-linter" not in t.id]
    literal = ours = 0
    for task in tasks:
        files = {name: file.text for name, file in task.good[0].files.items() if file}
        subjects = [Subject(name, text, language_of(name)) for name, text in files.items()]
        checks = [check for check in task.checks if isinstance(check, Contains)]
        as_text = [c for c in checks if any(c.text in text for text in files.values()) == c.absent]
        as_code = [c for c in checks if any(map(c.matches, subjects)) == c.absent]
        literal += bool(as_text)
        ours += bool(as_code)
        if as_text or as_code:
            print(task.id)
            for name, failed in (("literal", as_text), ("as code", as_code)):
                faults = [f"{'holds' if c.absent else 'lacks'} {c.text!r}" for c in failed]
                print(f"  {name}: {'; '.join(faults) or 'accepted'}")
    print(f"Of {len(tasks)} reference answers, a literal reading rejects {literal}, ours {ours}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
