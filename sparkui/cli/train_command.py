"""`sparkui train`. Each option is passed to `sparkui.train` as the keyword of the same name."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from engines.errors import printable
from engines.registry import ENGINES
from sparkui.api import training
from sparkui.cli.bars import progress_bars
from sparkui.cli.options import give_options, named_values, option
from sparkui.common.shell import sparkui_command
from sparkui.training.request import TrainingRequest


def train(
    engine: Annotated[str, Argument(help=f"One of {', '.join(ENGINES)}, or bundled for the upscaler, or fusion.")],
    footage: Annotated[list[Path], Argument(help="Good footage: videos, pictures, or folders of them.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="A new folder for the weights.")],
    **given: Any,
) -> None:
    """Teach an engine your own footage. After a stop, the same command goes on."""
    keywords = {name: value for name, value in given.items() if value is not None}
    keywords["options"] = named_values(keywords.pop("option", []), "option")
    with progress_bars() as report:
        outcome = training.train(engine, footage, output, progress=report, **keywords)
    if outcome:
        using = ("--engine", outcome.model, "--model") if outcome.model in ENGINES else ("--upscaler",)
        command = sparkui_command("restore", "FILM", "-o", "RESULT", *using, str(output))
        typer.echo(printable(f"Wrote {output}, with pictures to compare in {output / 'samples'}.\n{outcome}"))
        if not outcome.is_worse:
            typer.echo(printable(f"To use it, give its path under Models in the app, or run: {command}"))


_OPTIONS = [
    option("poor", list[Path], "FILM", "A worn copy of the footage, to learn from as it is. One for each film."),
    *(
        option(name, bool if field.annotation is bool else str, field.title or None, field.description)
        for name, field in TrainingRequest.model_fields.items()
        if field.description
    ),
    option("option", list[str], "NAME=VALUE", "One of the engine's own options. Repeatable."),
    option("plan", bool, None, "Only say what would be kept, whether it fits and how long it would take."),
]
give_options(train, _OPTIONS)
