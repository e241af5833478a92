"""How a Mix repo is set up and tested."""

import re

from fairtrial.languages.elixir.project import fetching
from fairtrial.languages.recipes import Need, Recipe, Tree


def recipe(tree: Tree) -> Recipe | None:
    if not tree.has("mix.exs"):
        return None
    fetch = fetching(map(tree.text, tree.matching(r"(apps/[^/]+/)?mix\.exs")))
    least = re.findall(r'\belixir:\s*"[~>= ]*(\d[\d.]*)', tree.text("mix.exs"))
    install = "apt-get install elixir erlang-dev"
    return Recipe(
        "elixir",
        f"{fetch} && MIX_ENV=test mix deps.compile" if fetch else "",
        "mix test",
        [Need("elixir", install, "".join(least[:1]), "mix.exs", ("--short-version",))],
    )
