"""`sparkui restore`. Each option is passed to `sparkui.restore` as the keyword of the same name."""

import glob
import re
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic.fields import FieldInfo
from typer import Argument, Option

from engines.errors import UserError, printable
from engines.imaging.pixels import Box
from sparkui import api
from sparkui.cli.bars import progress_bars
from sparkui.cli.batch import restore_each
from sparkui.common.files import users_path
from sparkui.media.formats import CODECS, SEQUENCES
from sparkui.media.transform import Fields
from sparkui.project.settings import Settings

INPUT = "A video, a picture, a folder of numbered pictures, or a project."
RAY_HELP = "Render on every GPU here, or on a Ray cluster."


def restore(
    sources: Annotated[list[Path], Argument(metavar="INPUT...", help=f"{INPUT} Several go into the folder OUTPUT.")],
    output: Annotated[
        str, Option("--output", "-o", help=".mp4 for H.264, .mov for ProRes, .mkv for FFV1, or FOLDER/ for PNG.")
    ],
    **given: Any,
) -> None:
    """Restore a film and write the result."""
    keywords = {name: value for name, value in given.items() if value is not None}
    keywords["references"] = _references(keywords.pop("reference", []))
    for name in ("option", "upscaler_option"):
        keywords[f"{name}s"] = dict(_pair(text, _flag(name), "NAME=VALUE") for text in keywords.pop(name, []))
    for name, parse in {"preview": _frames, "trim": _frames, "box": _box, "crop": _box}.items():
        keywords[name] = parse(given[name], _flag(name)) if given[name] else None

    def restore_one(source: Path, destination: str) -> None:
        with progress_bars() as report:
            written = api.restore(source, destination, progress=report, **keywords)
        typer.echo(f"Wrote {printable(written)}")

    sources = [match for source in sources for match in _matching(source)]
    if len(sources) == 1:
        restore_one(sources[0], output)
    elif given["reference"] or given["audio"]:
        raise UserError("--reference and --audio belong to one film. Restore that film by itself.")
    else:
        restore_each(sources, output, given["codec"], restore_one)


def _option(name: str, kind: Any, metavar: str | None, help_text: str) -> Parameter:
    annotation = Annotated[kind | None, Option(_flag(name), metavar=metavar, help=help_text)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _setting_option(name: str, field: FieldInfo) -> Parameter:
    limits = [getattr(each, bound) for each in field.metadata for bound in ("ge", "le") if hasattr(each, bound)]
    default = f" Default: {field.default}." if field.default not in (None, False) or limits else ""
    return _option(name, field.annotation, "..".join(map(str, limits)) or None, f"{field.description}{default}")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


_OPTIONS = [
    _option("take", str, "NAME", "One of a project's kept takes."),
    _option("keyframes", str, "RULE", "For the upscaler: auto (default), iframes, every:N, random:N, none or 0,48,96."),
    _option("reference", list[str], "FRAME=IMAGE", "A finished keyframe. Repeatable."),
    _option("colorize", bool, None, "Give each shot a color keyframe with DDColor, unless it has one of yours."),
    *(_setting_option(name, field) for name, field in Settings.model_fields.items() if field.description),
    _option("option", list[str], "NAME=VALUE", "An engine's own setting. Repeatable."),
    _option("upscaler_option", list[str], "NAME=VALUE", "An upscaler's own setting. Repeatable."),
    _option("seed", int, "N", "For --keyframes random:N, and an engine's noise."),
    _option("preview", str, "FIRST-LAST", "Only these frames, approximately."),
    _option("box", str, "X,Y,W,H", "Only this region, in the source's pixels, approximately."),
    _option("fps", str, "RATE", "For a folder of pictures. Default: 24."),
    _option("audio", Path, "FILE", "The sound for a folder of pictures."),
    _option("audio_offset", float, "SECONDS", "How long after the first frame the sound starts."),
    _option("fields", Literal["auto", Fields], None, "Default: auto."),
    _option("prepare", str, "LIST", "Any of crop, deflicker, dust and steady, as in crop,dust=0.8, or none."),
    _option("crop", str, "X,Y,W,H", "Keep this region, in the source's pixels."),
    _option("trim", str, "FIRST-LAST", "Keep these frames, with their sound."),
    _option("codec", str, "NAME", f"{', '.join([*CODECS, *SEQUENCES])}, where the output's default will not do."),
    _option("overwrite", bool, None, "Replace the output if it exists."),
    _option("ray", str, "local|ADDRESS", RAY_HELP),
]
# Typer reads a command's options from its signature, so these take the place of **given there.
vars(restore)["__signature__"] = Signature([*list(signature(restore).parameters.values())[:-1], *_OPTIONS])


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
