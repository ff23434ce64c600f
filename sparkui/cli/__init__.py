"""The command line."""

import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from engines.errors import UserError, describe, printable
from engines.registry import UPSCALERS
from sparkui import api
from sparkui.cli.bars import progress_bars
from sparkui.cli.restore_command import INPUT, RAY_HELP, restore
from sparkui.cli.train_command import train
from sparkui.common.files import home
from sparkui.common.memory import return_large_blocks
from sparkui.common.notices import log, log_notice
from sparkui.diagnostics.doctor import diagnose
from sparkui.diagnostics.weights_check import check_weights
from sparkui.export.presets import forget_preset, list_presets
from sparkui.film import storage
from sparkui.models.engines import list_models, named_engine, named_model
from sparkui.models.upscalers import list_upscalers
from sparkui.models.user_models import adopt_tried_weights, forget_model
from sparkui.models.weights import describe_fit, describe_weights, get_weights, models_folder
from sparkui.project.folder import Project, is_project
from sparkui.render.cluster import RAY, check_address
from sparkui.scoring import FullScore, Score, format_score, mean_score
from sparkui.workbench import opening

cli = typer.Typer(
    help="Restore old films from a few finished keyframes. With no command, “sparkui [INPUT]” starts the web app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
models = typer.Typer(help="List, download and check the weights of engines and upscalers.", rich_markup_mode=None)
cli.command()(restore)
cli.command()(train)
cli.add_typer(models, name="models")


@cli.command()
def app(
    source: Annotated[Path | None, Argument(metavar="[INPUT]", help=INPUT)] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, Option(help="Default: the first free one from 7860.", min=1, max=65535)] = None,
    folder: Annotated[list[Path] | None, Option(help="Confine paths to this folder. Repeatable.")] = None,
    ray: Annotated[str | None, Option(metavar="local|ADDRESS", help=RAY_HELP)] = None,
    open_browser: Annotated[bool, Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Start the web app. On any address but this machine's own, it asks for a login."""
    from sparkui.web.server import serve  # Gradio takes seconds to import

    if ray:
        check_address(ray)
        os.environ[RAY] = ray
    serve(source, host, port, folder or [], open_browser)


@cli.command()
def doctor() -> None:
    """Say what is installed, what will be used and why, and how to mend what is wrong."""
    findings = diagnose()
    for finding in findings:
        typer.echo(f"{finding.topic:<10} {'Problem: ' * finding.is_fault}{finding.text}")
        for command in finding.commands:
            typer.echo(f"{'':<10} Run: {command}")
    raise typer.Exit(any(finding.is_fault for finding in findings))


@cli.command()
def relink(project: Path, film: Path) -> None:
    """Tell a project where its film is now."""
    if not is_project(project):
        raise UserError(f"{project} is not a project. Name the folder that holds its project.json.")
    log_notice(opening.relink(Project(project), film, anyway=True))
    typer.echo(f"Relinked to {printable(film)}")


@cli.command()
def cache(
    limit: Annotated[float | None, Option(metavar="GB", help="From now on, keep it under this.")] = None,
    clear: Annotated[bool, Option("--clear", help="Remove all that no running job needs.")] = False,
) -> None:
    """Show how much disk the rendered work of all films takes."""
    if limit is not None:
        storage.set_limit(limit)
        storage.evict(home())
    if clear:
        storage.clear(storage.list_caches())
    typer.echo(storage.describe_cache())


@cli.command()
def presets(forget: Annotated[str | None, Option(metavar="NAME", help="Remove one of your own.")] = None) -> None:
    """List the presets that `restore --preset` takes."""
    if forget is not None:
        forget_preset(forget)
    for name, preset in list_presets().items():
        typer.echo(f"{name}: {preset}")


@cli.command()
def score(
    result: Annotated[Path, Argument(help="A video, a picture or a folder of numbered pictures.")],
    truth: Annotated[Path, Argument(help="The same frames as they should be.")],
    perceptual: Annotated[bool, Option("--perceptual", help="Add LPIPS and DISTS, which are slow on a CPU.")] = False,
) -> None:
    """Print each frame's PSNR, SSIM and flicker against the truth, as CSV."""
    with progress_bars() as report:
        scores = api.score_fully(result, truth, perceptual=perceptual, progress=report)
    columns = (FullScore if perceptual else Score)._fields
    typer.echo(",".join(["frame", *columns]))
    for frame, each in [*enumerate(scores), ("mean", mean_score(scores))]:
        typer.echo(",".join([str(frame), *(format_score(each)[name] for name in columns)]))


@models.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_weights()


@models.command("list")
def list_weights() -> None:
    """List what is installed, with sizes and licences."""
    for name, model in list_models().items():
        typer.echo(f"{name}: {describe_weights(model)}")
    for name in list_upscalers().keys() - UPSCALERS.keys():
        typer.echo(f"{name}: An upscaler in {models_folder()}.")


@models.command()
def fit(name: str) -> None:
    """Say whether an engine fits this machine, and how fast it would be. This needs no weights."""
    typer.echo(describe_fit(named_engine(name)))


@models.command()
def get(
    name: str,
    place: Annotated[Path | None, Option("--from", metavar="FOLDER", help="Use these weights, where they are.")] = None,
) -> None:
    """Download a model's weights, or go on with a download that stopped."""
    model = named_model(name)
    typer.echo(f"Size: {model.weights.size}. Licence: {model.weights.licence}.")
    with progress_bars() as report:
        outcome = adopt_tried_weights(model, place) if place else get_weights(model, report)
    typer.echo(outcome)


@models.command()
def forget(name: str) -> None:
    """Stop using a model file that you added, or weights that you named with --from. Neither is deleted."""
    typer.echo(forget_model(name))


@models.command()
def check(name: str) -> None:
    """Restore a known sequence, and say whether the result is right."""
    with progress_bars() as report:
        outcome = check_weights(named_model(name), report)
    typer.echo(outcome)


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in (*typer.main.get_group(cli).commands, "--help"):
        arguments.insert(0, "app")
    return_large_blocks()
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    try:
        cli(arguments, prog_name="sparkui")
    except (UserError, OSError) as error:
        sys.exit(describe(error))
