"""The Python API."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Literal

from engines.devices import Dtype
from engines.errors import UserError
from engines.hardware import explaining_out_of_memory
from engines.pixels import Box
from sparkui.files import home
from sparkui.media import frame_rate, offset_seconds, open_source
from sparkui.media.prepare import FIELDS, Fields
from sparkui.project.document import Document, Reading
from sparkui.project.folder import Project, is_project, stored_name
from sparkui.project.preparing import Preparing
from sparkui.project.takes import Settings, Take
from sparkui.render.cluster import check_address, renderer_for
from sparkui.render.compare.scoring import Score, check_comparable, score_frames
from sparkui.render.doctor import unused_card
from sparkui.render.export.destination import check_destination
from sparkui.render.export.joining import export, rehearse
from sparkui.render.film import Film, default_scale
from sparkui.render.keyframes.for_one_run import with_prompted, with_reference
from sparkui.render.keyframes.picking import pick
from sparkui.render.models.engines import choose_engine, resolve_engine
from sparkui.render.models.offer import OFFER, OFFERED, is_offered
from sparkui.render.models.upscalers import choose_upscaler, making, resolve_upscaler
from sparkui.render.preparing import Asked, with_asked
from sparkui.render.preview import Preview
from sparkui.render.progress import Report, counted, quiet
from sparkui.render.recognizing import CHANGED, is_another, recognize, with_seen
from sparkui.render.run import render
from sparkui.shell import sparkui_command

log = logging.getLogger("sparkui")


@explaining_out_of_memory()
def restore(
    source: str | Path,
    output: str | Path,
    *,
    take: str | None = None,
    engine: str | None = None,
    model: str | Path | None = None,
    keyframes: str | Iterable[int] | None = None,
    references: Mapping[int, str | Path] | None = None,
    upscaler: str | Path | None = None,
    strength: float | None = None,
    upscaler_options: Mapping[str, object] | None = None,
    guidance: float | None = None,
    seed: int | None = None,
    dtype: Dtype | None = None,
    scale: int | None = None,
    sharpen: float | None = None,
    color_only: bool | None = None,
    match_color: bool | None = None,
    mix: float | None = None,
    grain: float | None = None,
    preview: range | None = None,
    box: tuple[int, int, int, int] | None = None,
    options: Mapping[str, object] | None = None,
    fps: Fraction | float | str | None = None,
    audio: str | Path | None = None,
    audio_offset: float = 0,
    fields: Fields | Literal["auto"] | None = None,
    prepare: Asked | None = None,
    crop: tuple[int, int, int, int] | None = None,
    trim: range | None = None,
    codec: str | None = None,
    overwrite: bool = False,
    raw: bool = False,
    ray: str | None = None,
    progress: Report = quiet,
) -> Path:
    """Restore a video, a picture, a folder of pictures or a project, and return the path written.

    The arguments are those of `sparkui restore`; see docs/command-line.md. None means the project's own setting, or
    the default. A project is never changed. Raises UserError, before rendering wherever the fault can be known then.
    """
    path = Path(source)
    if ray:
        check_address(ray)
    reading = Reading().but(
        fields=None if fields == "auto" else fields,
        fps=None if fps is None else frame_rate(fps),
        sound=audio and stored_name(audio),
        sound_offset=offset_seconds(audio_offset),
    )
    film, document = _open(path, reading, progress)
    if raw and (prepare or crop or trim):
        raise UserError("--raw runs the model with no preparation. Leave out --prepare, --crop and --trim, or --raw.")
    document = document.with_preparation(Preparing() if raw else _preparing(film, document, prepare, crop, trim))
    film = film.prepared(document.preparation)
    if not is_project(path):
        document = document.but(take=Take().with_settings(scale=default_scale(film.source)))
    named = [Path(each) for each in (audio, model, upscaler, *(references or {}).values()) if each]
    destination = check_destination(output, _inputs(film, document, named), codec, overwrite)

    given = {
        "engine": engine,
        "model": model and str(model),
        "upscaler": upscaler and _upscaler_name(upscaler),
        "strength": strength,
        "guidance": guidance,
        "dtype": dtype,
        "scale": scale,
        "sharpen": sharpen,
        "color_only": color_only,
        "match_color": match_color,
        "mix": mix,
        "grain": grain,
        "raw": raw,
    }
    chosen = document.take if take is None else document.kept(take)
    chosen = chosen.with_settings(**{name: value for name, value in given.items() if value is not None})
    chosen = _with_options(chosen, options or {}, upscaler_options or {}, seed)
    if upscaler or upscaler_options or strength is not None:
        chosen = chosen.remade()
    choice, rule = choose_engine(chosen.settings, film.source.size), _as_rule(keyframes)
    if upscaler or upscaler_options:
        _check_upscaler(chosen.settings)
    service = upscaler and resolve_upscaler(chosen.settings.upscaler).service
    if service and not re.fullmatch(r"[\d, ]+", rule):
        raise UserError(f"Each keyframe would be sent to {service} and paid for. List them, as in --keyframes 0,48.")
    if not choice.engine.guided and (references or keyframes not in (None, "none")):
        raise UserError(
            f"{choice.engine.title} is blind and takes no keyframes. Leave them out, or use Lite or SparkVSR."
        )
    film.times(frames := film.kept if preview is None else preview)
    remarks = rehearse(destination.encoding, film.source.timing_of(frames), progress)
    for remark in (choice.summary, *_remarks_on_reading(film, document), *remarks):
        log.log(logging.WARNING if remark.startswith("Warning") else logging.INFO, remark)
    if choice.guided and is_offered(chosen.settings):
        log.info(f"{OFFER} To use it from now on, run: {sparkui_command('models', 'get', OFFERED.name)}")
    elif choice.guided and chosen.settings.upscaler == "auto":
        log.info(f"Keyframes are made by the {resolve_upscaler('auto').title} upscaler.")
    if (card := unused_card()) and card.is_fault:
        log.warning(f"Warning: {card.text} To mend that, see: {sparkui_command('doctor')}")

    for frame, file in (references or {}).items():
        chosen = with_reference(film, chosen, frame, Path(file))
    if not document.analyzed:
        chosen = chosen.with_cuts(film.find_cuts(progress))
    for note in film.notes():
        log.warning(f"Warning: {note}")
    if keyframes is not None or not is_project(path):
        chosen = pick(film, chosen.only_own(), rule, seed or 0, progress)
    for time in chosen.waiting() if service and choice.guided else ():
        if not chosen.keyframes[time].own:
            chosen = with_prompted(film, chosen, film.source.frame_at(time))

    narrowing = Preview(preview, Box(*box) if box else None) if preview is not None or box else None
    with renderer_for(ray) as renderer:
        plan = render(film, chosen, progress, narrowing, renderer, destination.encoding)
    for warning in export(plan, destination, remarks, progress):
        log.warning(warning)
    return destination.path


@explaining_out_of_memory()
def score(result: str | Path, truth: str | Path, *, progress: Report = quiet) -> list[Score]:
    """Each frame's PSNR, SSIM and flicker. Both are videos, pictures or folders of pictures, of the same frames."""
    scored, true = open_source(Path(result)), open_source(Path(truth))
    check_comparable(scored, true)
    frames = range(len(true))
    scores = score_frames(scored.read(frames), true.read(frames))
    return [each for each in counted(scores, "Scoring", len(frames), progress) if each]


def _inputs(film: Film, document: Document, named: list[Path]) -> list[Path]:
    """Everything of the user's that a command reads, starting with its source."""
    source, of_project = film.source, (document.truth, document.reading.sound)
    located = (Project(film.folder).locate(name) for name in of_project if name)
    return [source.path, *(file.path for file in source.files), *located, *named]


def _preparing(
    film: Film, document: Document, asked: Asked | None, crop: tuple[int, int, int, int] | None, trim: range | None
) -> Preparing:
    chosen = document.preparation if asked is None else with_asked(film, document.preparation, asked)
    chosen = chosen.setting("crop", crop) if crop else chosen
    return chosen if trim is None else chosen.setting("trim", film.times(trim))


def _with_options(take: Take, engine: Mapping[str, object], upscaler: Mapping[str, object], seed: int | None) -> Take:
    named, name = resolve_engine(take.settings.engine)[0], take.settings.upscaler
    seeded = {"seed": seed} if seed is not None and "seed" in named.options.model_fields else {}
    take = take.with_options(named.name, {**seeded, **engine})
    return take.with_options(resolve_upscaler(name).name if name == "auto" else name, upscaler)


def _check_upscaler(settings: Settings) -> None:
    """Now, and not when the first keyframe is made."""
    name = settings.upscaler if resolve_upscaler(settings.upscaler).service else making(settings).upscaler
    choose_upscaler(name, settings.options.get(name, {}))


def _remarks_on_reading(film: Film, document: Document) -> Iterator[str]:
    fields, crop = film.source.preparation.fields, document.preparation.crop
    if fields != "progressive":
        yield f"Reading it as {FIELDS[fields]}. If that is wrong, use --fields."
    if "crop" in document.preparation.on:
        yield f"Cropping to {','.join(map(str, crop))}." if crop else "No black bars were found, so nothing is cropped."


def _upscaler_name(given: str | Path) -> str:
    """A file that is here is preferred to one of that name in the models folder."""
    return str(Path(given).resolve()) if Path(given).is_file() and Path(given).suffix else str(given)


def _open(path: Path, reading: Reading, report: Report) -> tuple[Film, Document]:
    """A film that is not a project gets a cache, and a document that is never saved."""
    if is_project(path):
        if reading != Reading():
            raise UserError(
                f"{path} is a project, which says how its film is read. Leave out --fps, --audio and --fields."
            )
        film, (document, warning) = Film.of(Project(path)), Project(path).read_with_warning()
        seen = recognize(film, document.seen, report)
        for words in filter(None, [warning, is_another(document.seen, seen) and f"Warning: {CHANGED}"]):
            log.warning(words)
        return replace(film, source=replace(film.source, fingerprint=seen.name)), with_seen(document, seen)
    sound = Project(Path()).locate(reading.sound) if reading.sound else None
    source = open_source(path, reading.fps, reading.fields, sound, reading.sound_offset)
    cache = home() / "cache" / source.fingerprint
    return Film(source, cache, cache), Document(source=stored_name(path))


def _as_rule(keyframes: str | Iterable[int] | None) -> str:
    if keyframes is None:
        return "auto"
    return keyframes if isinstance(keyframes, str) else ",".join(map(str, keyframes)) or "none"
