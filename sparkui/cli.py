"""The command line."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import rich.progress
import typer
from rich.console import Console
from typer import Argument, Option

from engines.contract import Dtype
from engines.errors import UserError, describe
from engines.registry import ENGINES, UPSCALERS
from sparkui import api
from sparkui.render.progress import Progress, Report

cli = typer.Typer(
    help="Restore old films from a few finished keyframes. With no command, `sparkui [INPUT]` starts the web app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

INPUT = "A video, a picture, a folder of numbered pictures, or a project."


@cli.command()
def app(
    source: Annotated[Path | None, Argument(metavar="[INPUT]", help=INPUT)] = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int | None, Option(help="Default: the first free one from 7860.", min=1, max=65535)] = None,
) -> None:
    """Start the web app."""
    from sparkui.web.server import serve  # Gradio takes seconds to import

    serve(source, host, port)


@cli.command()
def restore(
    source: Annotated[Path, Argument(metavar="INPUT", help=INPUT)],
    output: Annotated[
        str, Option("--output", "-o", help=".mp4 for H.264, .mkv for lossless FFV1, or FOLDER/ for PNG.")
    ],
    engine: Annotated[str | None, Option(help=f"auto (default), {', '.join(ENGINES)}.")] = None,
    model: Annotated[Path | None, Option(help="Where the engine's weights are.")] = None,
    keyframes: Annotated[
        str | None, Option(help="Frames for the upscaler: auto (default), iframes, every:N, random:N, none or 0,48,96.")
    ] = None,
    reference: Annotated[
        list[str] | None, Option(metavar="FRAME=IMAGE", help="A finished keyframe. Repeatable.")
    ] = None,
    upscaler: Annotated[str | None, Option(help=f"What makes keyframes: {', '.join(UPSCALERS)}.")] = None,
    guidance: Annotated[
        float | None, Option(help="0 is blind, 1 (default) follows keyframes, more exaggerates.")
    ] = None,
    seed: Annotated[int, Option(help="For --keyframes random:N.")] = 0,
    dtype: Annotated[Dtype | None, Option(help="Default: the engine's own.")] = None,
    scale: Annotated[
        int | None, Option(help="1 to 4. Default: the most that keeps the short side within 1440.")
    ] = None,
    color_only: Annotated[bool | None, Option("--color-only", help="Take only color from the keyframes.")] = None,
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="An engine's own setting. Repeatable.")
    ] = None,
    fps: Annotated[str | None, Option(metavar="RATE", help="For a folder of pictures. Default: 24.")] = None,
    codec: Annotated[str | None, Option(help="h264 or ffv1, where the output's default will not do.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")] = False,
    raw: Annotated[
        bool, Option("--raw", help="The model as published: one window, nothing derived or finished.")
    ] = False,
) -> None:
    """Restore a film and write the result."""
    with _progress_bars() as report:
        written = api.restore(
            source,
            output,
            engine=engine,
            model=model,
            keyframes=keyframes,
            references=_references(reference or []),
            upscaler=upscaler,
            guidance=guidance,
            seed=seed,
            dtype=dtype,
            scale=scale,
            color_only=color_only,
            options=dict(_pair(text, "--option", "NAME=VALUE") for text in option or []),
            fps=fps,
            codec=codec,
            overwrite=overwrite,
            raw=raw,
            progress=report,
        )
    typer.echo(f"Wrote {written}")


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in ("app", "restore", "--help"):
        arguments.insert(0, "app")
    api.log.handlers = [logging.StreamHandler()]
    api.log.setLevel(logging.INFO)
    try:
        cli(arguments, prog_name="sparkui")
    except (UserError, OSError) as error:
        sys.exit(describe(error))


def _references(texts: list[str]) -> dict[int, Path]:
    references = {}
    for frame, file in (_pair(text, "--reference", "FRAME=IMAGE") for text in texts):
        if not frame.isdecimal():
            raise UserError(f"--reference {frame}={file} does not start with a frame number. Write it as 48={file}.")
        if int(frame) in references:
            raise UserError(f"Frame {frame} has two references. Keep one.")
        references[int(frame)] = Path(file).expanduser()  # shells leave a ~ after = alone
    return references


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

    def report(progress: Progress) -> None:
        if progress.stage not in tasks:
            bars.start()
            tasks[progress.stage] = bars.add_task(progress.stage, total=progress.total)
        bars.update(tasks[progress.stage], completed=progress.done, description=f"{progress.stage} {progress.detail}")

    try:
        yield report
    finally:
        if tasks:
            bars.stop()
