"""The command line."""

import glob
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import rich.progress
import typer
from rich.console import Console
from typer import Argument, Option

from engines.devices import Dtype
from engines.errors import UserError, describe, printable
from engines.pixels import Box
from engines.registry import ENGINES, UPSCALERS
from sparkui import api
from sparkui.batch import restore_each
from sparkui.files import home, users_path
from sparkui.media.formats import CODECS, SEQUENCES
from sparkui.project.folder import Project, is_project
from sparkui.render import storage
from sparkui.render.cluster import RAY, check_address
from sparkui.render.compare.scoring import mean_score
from sparkui.render.doctor import diagnose
from sparkui.render.models.adding import adopt_tried_weights, forget_model
from sparkui.render.models.checking import check_weights
from sparkui.render.models.engines import list_models, named_engine, named_model
from sparkui.render.models.upscalers import list_upscalers
from sparkui.render.models.weights import describe_fit, describe_weights, get_weights, models_folder
from sparkui.render.progress import Progress, Report
from sparkui.render.workbench import opening

cli = typer.Typer(
    help="Restore old films from a few finished keyframes. With no command, `sparkui [INPUT]` starts the web app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
models = typer.Typer(help="List, download and check the weights of engines and upscalers.", rich_markup_mode=None)
cli.add_typer(models, name="models")

INPUT = "A video, a picture, a folder of numbered pictures, or a project."
Ray = Annotated[str | None, Option(metavar="local|ADDRESS", help="Render on every GPU here, or on a Ray cluster.")]


@cli.command()
def app(
    source: Annotated[Path | None, Argument(metavar="[INPUT]", help=INPUT)] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, Option(help="Default: the first free one from 7860.", min=1, max=65535)] = None,
    folder: Annotated[list[Path] | None, Option(help="Confine paths to this folder. Repeatable.")] = None,
    ray: Ray = None,
    open_browser: Annotated[bool, Option("--open", help="Open it in the browser.")] = False,
) -> None:
    """Start the web app. On any address but this machine's own, it asks for a login."""
    from sparkui.web.server import serve  # Gradio takes seconds to import

    if ray:
        check_address(ray)
        os.environ[RAY] = ray
    serve(source, host, port, folder or [], open_browser)


@cli.command()
def restore(
    sources: Annotated[list[Path], Argument(metavar="INPUT...", help=f"{INPUT} Several go into the folder OUTPUT.")],
    output: Annotated[
        str,
        Option("--output", "-o", help=".mp4 for H.264, .mov for ProRes, .mkv for lossless FFV1, or FOLDER/ for PNG."),
    ],
    take: Annotated[str | None, Option(metavar="NAME", help="One of a project's kept takes.")] = None,
    engine: Annotated[str | None, Option(help=f"auto (default), {', '.join(ENGINES)}.")] = None,
    model: Annotated[str | None, Option(metavar="FOLDER_OR_HUB_ID", help="The engine's weights.")] = None,
    keyframes: Annotated[
        str | None, Option(help="Frames for the upscaler: auto (default), iframes, every:N, random:N, none or 0,48,96.")
    ] = None,
    reference: Annotated[
        list[str] | None, Option(metavar="FRAME=IMAGE", help="A finished keyframe. Repeatable.")
    ] = None,
    upscaler: Annotated[
        str | None,
        Option(metavar="NAME_OR_FILE", help=f"What makes keyframes: auto (default), {', '.join(UPSCALERS)}."),
    ] = None,
    strength: Annotated[
        float | None, Option(help="The upscaler's share of a keyframe, from 0 to 1 (default); the rest is the source.")
    ] = None,
    upscaler_option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="An upscaler's own setting. Repeatable.")
    ] = None,
    guidance: Annotated[
        float | None, Option(help="0 is blind, 1 (default) follows keyframes, more exaggerates.")
    ] = None,
    seed: Annotated[int | None, Option(help="For --keyframes random:N, and an engine's noise.")] = None,
    dtype: Annotated[Dtype | None, Option(help="Default: the engine's own.")] = None,
    scale: Annotated[
        int | None, Option(help="1 to 4. Default: the most that keeps the short side within 1440.")
    ] = None,
    sharpen: Annotated[
        float | None, Option(help="For Lite and the bundled upscaler: from 0 (default) to 1. 0.5 suits much old film.")
    ] = None,
    color_only: Annotated[bool | None, Option("--color-only", help="Take only color from the keyframes.")] = None,
    match_color: Annotated[
        bool | None, Option("--match-color", help="Hold broad color and level to the source and the keyframes.")
    ] = None,
    mix: Annotated[float | None, Option(help="The source's share of the result, from 0 (default) to 1.")] = None,
    grain: Annotated[float | None, Option(help="Grain to put back, from 0 (default) to 1.")] = None,
    preview: Annotated[str | None, Option(metavar="FIRST-LAST", help="Only these frames, approximately.")] = None,
    box: Annotated[
        str | None, Option(metavar="X,Y,W,H", help="Only this region, in the source's pixels, approximately.")
    ] = None,
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="An engine's own setting. Repeatable.")
    ] = None,
    fps: Annotated[str | None, Option(metavar="RATE", help="For a folder of pictures. Default: 24.")] = None,
    audio: Annotated[Path | None, Option(metavar="FILE", help="The sound for a folder of pictures.")] = None,
    audio_offset: Annotated[float, Option(metavar="SECONDS", help="How long after the first frame it starts.")] = 0,
    fields: Annotated[
        Literal["auto", "progressive", "top", "bottom", "telecine"] | None, Option(help="Default: auto.")
    ] = None,
    prepare: Annotated[
        str | None,
        Option(metavar="LIST", help="Any of crop, deflicker, dust and steady, as in crop,dust=0.8, or none."),
    ] = None,
    crop: Annotated[str | None, Option(metavar="X,Y,W,H", help="Keep this region, in the source's pixels.")] = None,
    trim: Annotated[str | None, Option(metavar="FIRST-LAST", help="Keep these frames, with their sound.")] = None,
    codec: Annotated[
        str | None, Option(help=f"{', '.join([*CODECS, *SEQUENCES])}, where the output's default will not do.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    raw: Annotated[
        bool, Option("--raw", help="The model as published: one window, nothing derived or finished.")
    ] = False,
    ray: Ray = None,
) -> None:
    """Restore a film and write the result."""
    restoring = partial(
        api.restore,
        take=take,
        engine=engine,
        model=model,
        keyframes=keyframes,
        references=_references(reference or []),
        upscaler=upscaler,
        strength=strength,
        upscaler_options=dict(_pair(text, "--upscaler-option", "NAME=VALUE") for text in upscaler_option or []),
        guidance=guidance,
        seed=seed,
        dtype=dtype,
        scale=scale,
        sharpen=sharpen,
        color_only=color_only,
        match_color=match_color,
        mix=mix,
        grain=grain,
        preview=_frames(preview, "--preview") if preview else None,
        box=_box(box, "--box") if box else None,
        options=dict(_pair(text, "--option", "NAME=VALUE") for text in option or []),
        fps=fps,
        audio=audio,
        audio_offset=audio_offset,
        fields=fields,
        prepare=prepare,
        crop=_box(crop, "--crop") if crop else None,
        trim=_frames(trim, "--trim") if trim else None,
        codec=codec,
        overwrite=overwrite,
        raw=raw,
        ray=ray,
    )

    def restore_one(source: Path, destination: str) -> None:
        with _progress_bars() as report:
            written = restoring(source, destination, progress=report)
        typer.echo(f"Wrote {printable(written)}")

    sources = [match for source in sources for match in _matching(source)]
    if len(sources) == 1:
        restore_one(sources[0], output)
    elif reference or audio:
        raise UserError("--reference and --audio belong to one film. Restore that film by itself.")
    else:
        restore_each(sources, output, codec, restore_one)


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
    if warning := opening.relink(Project(project), film, anyway=True):
        api.log.warning(warning)
    typer.echo(f"Relinked to {printable(film)}")


@cli.command()
def cache(
    limit: Annotated[float | None, Option(metavar="GB", help="From now on, keep it under this.")] = None,
    clear: Annotated[bool, Option("--clear", help="Remove all that no running job needs.")] = False,
) -> None:
    """Show how much disk the rendered work of all films takes."""
    if limit is not None:
        storage.set_limit(limit)
        storage.make_room(home())
    if clear:
        storage.clear(storage.list_caches())
    typer.echo(storage.describe_cache())


@cli.command()
def score(
    result: Annotated[Path, Argument(help="A video, a picture or a folder of numbered pictures.")],
    truth: Annotated[Path, Argument(help="The same frames as they should be.")],
) -> None:
    """Print each frame's PSNR, SSIM and flicker against the truth, as CSV."""
    with _progress_bars() as report:
        scores = api.score(result, truth, progress=report)
    typer.echo("frame,psnr,ssim,flicker")
    for frame, (psnr, ssim, flicker) in [*enumerate(scores), ("mean", mean_score(scores))]:
        typer.echo(f"{frame},{psnr:.2f},{ssim:.4f},{'' if flicker is None else f'{flicker:.3f}'}")


@models.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        list_weights()


@models.command("list")
def list_weights() -> None:
    """What is installed, with sizes and licences."""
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
    with _progress_bars() as report:
        outcome = adopt_tried_weights(model, place) if place else get_weights(model, report)
    typer.echo(outcome)


@models.command()
def forget(name: str) -> None:
    """Stop using a model file that you added, or weights that you named with --from. Neither is deleted."""
    typer.echo(forget_model(name))


@models.command()
def check(name: str) -> None:
    """Restore a known sequence, and say whether the result is right."""
    with _progress_bars() as report:
        outcome = check_weights(named_model(name), report)
    typer.echo(outcome)


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in (*typer.main.get_group(cli).commands, "--help"):
        arguments.insert(0, "app")
    api.log.handlers = [logging.StreamHandler()]
    api.log.setLevel(logging.INFO)
    try:
        cli(arguments, prog_name="sparkui")
    except (UserError, OSError) as error:
        sys.exit(describe(error))


def _matching(source: Path) -> list[Path]:
    """Expand * and ?, which Windows' shells leave to the program.

    Typer's own expansion would also rewrite %NAME% in prompts, and take `reel [1].mp4` for a pattern.
    """
    if source.exists():
        return [source]
    return sorted(map(Path, glob.glob(str(source).replace("[", "[[]")))) or [source]  # noqa: PTH207


def _references(texts: list[str]) -> dict[int, Path]:
    references = {}
    for frame, file in (_pair(text, "--reference", "FRAME=IMAGE") for text in texts):
        if not frame.isdecimal():
            raise UserError(f"--reference {frame}={file} does not start with a frame number. Write it as 48={file}.")
        if int(frame) in references:
            raise UserError(f"Frame {frame} has two references. Keep one.")
        references[int(frame)] = users_path(file)  # shells leave a ~ after = alone
    return references


def _frames(text: str, option: str) -> range:
    if not (found := re.fullmatch(r"(\d+)-(\d+)", text)):
        raise UserError(f"{option} {text} is not a range of frames. Write it as 24-40.")
    return range(int(found[1]), int(found[2]) + 1)


def _box(text: str, option: str) -> Box:
    if not re.fullmatch(r"\d+(, ?\d+){3}", text):
        raise UserError(f"{option} {text} is not a region. Write it as LEFT,TOP,WIDTH,HEIGHT.")
    return Box(*map(int, text.split(",")))


def _pair(text: str, option: str, form: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"{option} {text} lacks an equals sign. Write it as {form}.")
    return name, value


@contextmanager
def _progress_bars() -> Iterator[Report]:
    bars = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}"),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        speed_estimate_period=600,  # large engines deliver a window of frames at a time
    )
    tasks: dict[str, rich.progress.TaskID] = {}
    notes = {""}

    def report(progress: Progress) -> None:
        if (note := f"{progress.note} {progress.estimate}".strip()) not in notes:
            notes.add(note)
            bars.console.print(note, markup=False, highlight=False, soft_wrap=True)
        if progress.stage not in tasks:
            bars.start()
            tasks[progress.stage] = bars.add_task(progress.stage, total=progress.total)
        description = f"{progress.stage} {progress.detail}"
        bars.update(tasks[progress.stage], completed=progress.done, total=progress.total, description=description)

    try:
        yield report
    finally:
        if tasks:
            bars.stop()
