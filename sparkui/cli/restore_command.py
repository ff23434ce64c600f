"""`sparkui restore`. Each option is passed to `sparkui.restore` as the keyword of the same name."""

import glob
import re
from functools import partial
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic.fields import FieldInfo
from typer import Argument, Option

from engines.errors import UserError, printable
from engines.imaging.pixels import Box
from sparkui import api
from sparkui.api.choices import GRADE_WORDS
from sparkui.cli.bars import progress_bars
from sparkui.cli.batch import restore_each
from sparkui.cli.options import flag, give_options, named_values, option, split_pair
from sparkui.common.files import users_path
from sparkui.export.presets import BUILT_IN, find_preset
from sparkui.jobs.turns import turn_of_command
from sparkui.media.formats import CODECS, SEQUENCES, Quality
from sparkui.media.transform import Fields, Repeats
from sparkui.project.preparation import PARTS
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
    for name in ("shot_prepare", "shot_grade"):
        keywords[name] = dict(_at_frame(text, flag(name), "LIST") for text in given[name] or ())
    protected = (_at_frame(text, "--protect", "X,Y,W,H") for text in given["protect"] or ())
    keywords["protect"] = [(frame, _box(text, "--protect")) for frame, text in protected]
    for name in ("option", "upscaler_option"):
        keywords[f"{name}s"] = named_values(keywords.pop(name, []), name)
    for name, parse in {"preview": _frames, "trim": _frames, "box": _box, "crop": _box}.items():
        keywords[name] = parse(given[name], flag(name)) if given[name] else None

    def restore_one(source: Path, destination: str) -> None:
        with progress_bars() as report:
            written = api.restore(
                source, destination, progress=report, turn=partial(turn_of_command, source), **keywords
            )
        typer.echo(f"Wrote {printable(written)}")

    sources = [match for source in sources for match in _matching(source)]
    if len(sources) == 1:
        restore_one(sources[0], output)
    elif given["reference"] or given["audio"]:
        raise UserError("--reference and --audio belong to one film. Restore that film by itself.")
    else:
        of_preset = find_preset(given["preset"]).format.split()[1] if given["preset"] else None
        restore_each(sources, output, given["codec"] or of_preset, restore_one)


def _setting_option(name: str, field: FieldInfo) -> Parameter:
    limits = [getattr(each, bound) for each in field.metadata for bound in ("ge", "le") if hasattr(each, bound)]
    default = f" Default: {field.default}." if field.default not in (None, False) or limits else ""
    return option(name, field.annotation, "..".join(map(str, limits)) or None, f"{field.description}{default}")


_OPTIONS = [
    option("take", str, "NAME", "One of a project's kept takes."),
    option("keyframes", str, "RULE", "For the upscaler: auto (default), iframes, every:N, random:N, none or 0,48,96."),
    option("reference", list[str], "FRAME=IMAGE", "A finished keyframe. Repeatable."),
    option("colorize", bool, None, "Give each shot a color keyframe with DDColor, unless it has one of yours."),
    *(_setting_option(name, field) for name, field in Settings.model_fields.items() if field.description),
    option("option", list[str], "NAME=VALUE", "An engine's own setting. Repeatable."),
    option("upscaler_option", list[str], "NAME=VALUE", "An upscaler's own setting. Repeatable."),
    option("seed", int, "N", "For --keyframes random:N, and an engine's noise."),
    option("preview", str, "FIRST-LAST", "Only these frames, approximately."),
    option("box", str, "X,Y,W,H", "Only this region, in the source's pixels, approximately."),
    option("fps", str, "RATE", "For a folder of pictures. Default: 24."),
    option("audio", Path, "FILE", "The sound for a folder of pictures."),
    option("audio_offset", float, "SECONDS", "How long after the first frame the sound starts."),
    option("fields", Literal["auto", Fields], None, "Default: auto."),
    option("repeats", Repeats, None, "Frames that a transfer repeated. Default: keep."),
    option("prepare", str, "LIST", f"Any of {', '.join(PARTS[1:])}, as in crop,dust=0.8, or none."),
    option("shot_prepare", list[str], "FRAME=LIST", "Other repairs for that frame's shot. Repeatable."),
    option("protect", list[str], "FRAME=X,Y,W,H", "Clean nothing in this part of that frame's shot. Repeatable."),
    option("show_removed", bool, None, "Tint what cleaning has taken out."),
    option("crop", str, "X,Y,W,H", "Keep this region, in the source's pixels."),
    option("trim", str, "FIRST-LAST", "Keep these frames, with their sound."),
    option("grade", str, "LIST", f"Any of {', '.join(GRADE_WORDS)}, as in auto,gamma=1.2, or none."),
    option("lut", Path, "FILE.cube", "A look-up table, applied after the grade."),
    option("shot_grade", list[str], "FRAME=LIST", "A grade for that frame's shot, before the film's. Repeatable."),
    option("preset", str, "NAME", f"{', '.join(BUILT_IN)}, or your own. Other options change it."),
    option("size", str, "WxH|HEIGHT", "The delivery's size. The picture stands between bars if its shape differs."),
    option("fill", bool, None, "Cut the picture to fill that size, in place of bars."),
    option("rate", str, "RATE", "The delivery's frame rate, with the same length and sound."),
    option("interpolate", bool, None, "Reach that rate along the motion, in place of repeating frames."),
    option("timecode", str, "HH:MM:SS:FF", "Of the first frame; with ;FF it is drop-frame. Default: the source's."),
    option("quality", Quality, None, "Default: high."),
    option("bitrate", str, "MEGABITS", "A second, for H.264 and H.265, in place of a quality."),
    option("gpu_encoder", bool, None, "Encode H.264 or H.265 on the graphics card: quicker, and larger."),
    option("reel", bool, None, "Show the untouched source and the result, with a moving wipe."),
    option("labels", tuple[str, str], "BEFORE AFTER", "The words on a reel."),
    option("save_preset", str, "NAME", "Keep this command's format and delivery as a preset."),
    option("codec", str, "NAME", f"{', '.join([*CODECS, *SEQUENCES])}, where the output's default will not do."),
    option("overwrite", bool, None, "Replace the output if it exists."),
    option("ray", str, "local|ADDRESS", RAY_HELP),
]
give_options(restore, _OPTIONS)


def _matching(source: Path) -> list[Path]:
    """Expand * and ?, which Windows' shells leave to the program.

    Typer's own expansion would also rewrite %NAME% in prompts, and take `reel [1].mp4` for a pattern.
    """
    if source.exists():
        return [source]
    return sorted(map(Path, glob.glob(str(source).replace("[", "[[]")))) or [source]  # noqa: PTH207


def _references(texts: list[str]) -> dict[int, Path]:
    references = {}
    for frame, file in (_at_frame(text, "--reference", "IMAGE") for text in texts):
        if frame in references:
            raise UserError(f"Frame {frame} has two references. Keep one.")
        references[frame] = users_path(file)  # shells leave a ~ after = alone
    return references


def _at_frame(text: str, its_flag: str, form: str) -> tuple[int, str]:
    frame, value = split_pair(text, its_flag, f"FRAME={form}")
    if not frame.isdecimal():
        raise UserError(f"{its_flag} {text} does not start with a frame number. Write it as 48={value}.")
    return int(frame), value


def _frames(text: str, its_flag: str) -> range:
    if not (found := re.fullmatch(r"(\d+)-(\d+)", text)):
        raise UserError(f"{its_flag} {text} is not a range of frames. Write it as 24-40.")
    return range(int(found[1]), int(found[2]) + 1)


def _box(text: str, its_flag: str) -> Box:
    if not re.fullmatch(r"\d+(, ?\d+){3}", text):
        raise UserError(f"{its_flag} {text} is not a region. Write it as LEFT,TOP,WIDTH,HEIGHT.")
    return Box(*map(int, text.split(",")))
