"""The command that describes the suite file to an editor."""

import json
from typing import Annotated

from typer import Option


def schema(
    tasks: Annotated[bool, Option("--tasks", help="That of a file of tasks instead.")] = False,
) -> None:
    """Print a JSON Schema of the suite file, for editors."""
    from fairtrial import api

    print(json.dumps(api.json_schema(task_file=tasks), indent=1))
