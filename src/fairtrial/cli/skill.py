"""The `skill` group. Each of its commands has a file of its own."""

import typer

from fairtrial.cli import skill_ablate, skill_family, skill_improve

app = typer.Typer(
    name="skill",
    help="Race, assemble, improve and ablate skills.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
app.command()(skill_family.compete)
app.command()(skill_family.assemble)
app.command()(skill_ablate.ablate)
app.command()(skill_improve.improve)
