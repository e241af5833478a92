"""What `fairtrial lint-wiki` does, inside a sandbox and outside."""

import argparse
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

from fairtrial.wiki.lint import lint
from fairtrial.wiki.pages import read_folder


def lint_folder(folder: Path, *, as_json: bool) -> int:
    """Prints what is wrong, and returns the exit status."""
    try:
        result = lint(read_folder(folder), folder.resolve().name)
    except OSError as error:
        print(_printable(f"error: {error.filename}: {error.strerror}"), file=sys.stderr)
        return 2
    except MemoryError:
        cause = "too large for the memory that this process may use"
        print(_printable(f"error: {folder}: {cause}"), file=sys.stderr)
        return 2
    if as_json:
        print(json.dumps(asdict(result), indent=1))
    else:
        for remark in (*result.warnings, *result.errors):
            print(_printable(str(replace(remark, file=str(folder / remark.file)))))
        print(result.summary)
    return int(bool(result.errors))


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def main() -> None:
    """The entry point in a sandbox, where the rest of the command line is not installed."""
    parser = argparse.ArgumentParser(prog="fairtrial lint-wiki")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--format", choices=("text", "json"), default="text")
    arguments = parser.parse_args()
    sys.exit(lint_folder(arguments.folder, as_json=arguments.format == "json"))
