import re
from pathlib import Path

from typer.main import get_command

from fairtrial.cli.commands import build_app

ROOT = Path(__file__).parents[2]


def options_of(command):
    yield from (name for each in command.params for name in each.opts if name.startswith("--"))
    for inner in getattr(command, "commands", {}).values():
        yield from options_of(inner)


def test_the_page_of_commands_names_every_option():
    page = (ROOT / "docs/commands.md").read_text("utf-8")
    options = set(options_of(get_command(build_app())))
    assert "--spawn" in options
    assert options - set(re.findall(r"--[a-z-]+", page)) == set()


def test_the_page_of_the_report_explains_every_warning():
    page = (ROOT / "docs/report.md").read_text("utf-8")
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("src/fairtrial/**/*.py"))
    codes = set(re.findall(r'Notice\(\s*"(\w+)"', source))
    assert "saturated" in codes
    assert {code for code in codes if f"`{code}`" not in page} == set()
