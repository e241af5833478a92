"""What the pages name exists: links, commands, options, scripts and what the scripts install."""

import re
import shlex
from urllib.parse import unquote, urlsplit

import pytest
from typer.main import get_command

from fairtrial.cli.commands import build_app
from tests.docs.manual import PAGES, ROOT, blocks, inline, name_of, tokens

every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)
CLI = get_command(build_app())


def anchors(page):
    parsed = tokens(page)
    titles = [parsed[n + 1].content for n, each in enumerate(parsed) if each.type == "heading_open"]
    slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
    # GitHub numbers a heading that is repeated.
    return {*slugs, *(f"{slug}-{n}" for slug in slugs for n in range(1, slugs.count(slug)))}


def links(page):
    targets = [link.attrs["href"] for link in inline(page, "link_open")]
    targets += [image.attrs["src"] for image in inline(page, "image")]
    for parts in map(urlsplit, targets):
        if not parts.scheme:
            path = (page.parent / unquote(parts.path)).resolve() if parts.path else page
            yield path, parts.fragment


def code(page):
    spans = [span.content for span in inline(page, "code_inline")]
    return spans + [line for block in blocks(page) for line in block.commands]


def options(command):
    names = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    return names | {"--help"}


def unknown_words(line):
    """The commands and options in a line such as `fairtrial run --fresh` that the CLI lacks."""
    command, words = CLI, shlex.split(line, comments=True)[1:]
    while words and words[0] in getattr(command, "commands", ()):
        command = command.commands[words.pop(0)]
    needs_one = hasattr(command, "commands") and command.name != "mint"
    if needs_one and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        return words[:1]
    if command.name == "mint" and hasattr(command, "commands"):
        known = set().union(options(command), *map(options, command.commands.values()))
    else:
        known = options(command)
    return [word for word in words if word.startswith("--") and word.split("=")[0] not in known]


@every_page
def test_every_link_leads_to_a_file_and_heading(page):
    broken = [
        (path, heading)
        for path, heading in links(page)
        if not path.exists() or (heading and heading not in anchors(path))
    ]
    assert broken == []


@every_page
def test_every_command_and_its_options_exist(page):
    lines = [line for line in code(page) if re.match(r"fairtrial\s", line)]
    assert {line: wrong for line in lines if (wrong := unknown_words(line))} == {}


@pytest.mark.parametrize(
    "line", ["fairtrial rnu", "fairtrial skill evolve", "fairtrial runs --fresh", "fairtrial --x"]
)
def test_a_command_or_option_that_does_not_exist_is_noticed(line):
    assert unknown_words(line) == line.split()[-1:]


@every_page
def test_every_script_example_and_test_that_is_named_exists(page):
    ours = r"(?<![\w/])(?:\./)?((?:scripts|benchmarks|examples|tests)/[\w./-]*[\w])(?![\w/*.-])"
    named = {path for line in code(page) for path in re.findall(ours, line)}
    assert {path for path in named if not (ROOT / path).exists()} == set()


def test_the_readme_links_the_index_and_the_index_links_every_page():
    index = ROOT / "docs/README.md"
    assert index in {path for path, _ in links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/**/*.md")) - {path for path, _ in links(index)} == {index}


def test_every_command_is_in_the_reference():
    named = {line.removeprefix("fairtrial ").split()[0] for line in code(ROOT / "docs/commands.md")}
    assert set(CLI.commands) - named == set()


def test_the_first_screen_names_every_system_package_that_the_scripts_install():
    setup = (ROOT / "scripts/setup").read_text()
    needed = re.findall(r"(?m)(?:^ *|&& |\|\| )need \S+ (.+)$", setup)
    packages = {*" ".join(needed).split(), *re.findall(r"packages\+=\(([a-z0-9-]+)\)", setup)}
    assert {"bubblewrap", "python3-venv", "postgresql"} <= packages
    first_screen = (ROOT / "README.md").read_text().partition("\n## ")[0]
    assert {name for name in packages if f"`{name}`" not in first_screen} == set()
