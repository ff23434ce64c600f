"""The Python API."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

from engines.errors import UserError
from engines.imaging.pixels import Box
from engines.runtime.hardware import memory_errors_for_user
from engines.upscalers.colorizer import DDCOLOR
from engines.upscalers.faces import GFPGAN
from sparkui.api.choices import (
    GradeRequest,
    Protection,
    check_compression,
    requested_delivery,
    requested_grade,
    with_shot_grades,
    with_shot_preparation,
)
from sparkui.common.files import home
from sparkui.common.notices import combine, log, log_notice, warning
from sparkui.common.progress import Report, quiet, with_progress
from sparkui.common.shell import sparkui_command
from sparkui.diagnostics.doctor import unused_card
from sparkui.export import presets
from sparkui.export.destination import check_destination
from sparkui.film.film import Film, default_scale
from sparkui.film.identity import CHANGED, is_another_film, recognize, with_identity
from sparkui.film.needs import RepairRequest, requested_preparation
from sparkui.keyframes.colorizing import with_colorized
from sparkui.keyframes.importing import with_reference
from sparkui.keyframes.picking import pick
from sparkui.keyframes.prompting import with_prompted
from sparkui.media import frame_rate, offset_seconds, open_source
from sparkui.media.formats import Quality
from sparkui.media.transform import FIELDS, Fields, Repeats
from sparkui.models.engines import ResolvedEngine, find_engine, resolve_engine
from sparkui.models.offer import OFFER, OFFERED, is_offered
from sparkui.models.trained import read_outcome, upscaler_file
from sparkui.models.upscalers import find_upscaler, resolve_upscaler
from sparkui.models.weights import required_weights
from sparkui.pipeline import restore_film
from sparkui.project.document import Document, SourceOptions
from sparkui.project.folder import Project, is_project, stored_name
from sparkui.project.preparation import PreparationSettings
from sparkui.project.settings import KeyframeSettings, Settings
from sparkui.project.takes import Take
from sparkui.render.cluster import check_address, renderer_for
from sparkui.render.preview import Preview
from sparkui.scoring import FullScore, Score, check_comparable, score_frames


@memory_errors_for_user()
def restore(
    source: str | Path,
    output: str | Path,
    *,
    take: str | None = None,
    keyframes: str | Iterable[int] | None = None,
    references: Mapping[int, str | Path] | None = None,
    colorize: bool = False,
    options: Mapping[str, object] | None = None,
    upscaler_options: Mapping[str, object] | None = None,
    seed: int | None = None,
    preview: range | None = None,
    box: tuple[int, int, int, int] | None = None,
    fps: Fraction | float | str | None = None,
    audio: str | Path | None = None,
    audio_offset: float = 0,
    fields: Fields | Literal["auto"] | None = None,
    repeats: Repeats | None = None,
    prepare: RepairRequest | None = None,
    shot_prepare: Mapping[int, RepairRequest] | None = None,
    protect: Iterable[Protection] | None = None,
    crop: tuple[int, int, int, int] | None = None,
    trim: range | None = None,
    grade: GradeRequest | None = None,
    lut: str | Path | None = None,
    shot_grade: Mapping[int, GradeRequest] | None = None,
    preset: str | None = None,
    size: str | int | tuple[int, int] | None = None,
    fill: bool | None = None,
    rate: Fraction | float | str | None = None,
    interpolate: bool | None = None,
    timecode: str | None = None,
    quality: Quality | None = None,
    bitrate: float | str | None = None,
    gpu_encoder: bool | None = None,
    reel: bool | None = None,
    labels: tuple[str, str] | None = None,
    show_removed: bool | None = None,
    save_preset: str | None = None,
    codec: str | None = None,
    overwrite: bool = False,
    ray: str | None = None,
    progress: Report = quiet,
    turn: Callable[[Report], AbstractContextManager[Report]] = nullcontext,
    **settings: Any,
) -> Path:
    """Restore a video, a picture, a folder of pictures or a project, and return the path written.

    The arguments are the options of `sparkui restore`; see docs/command-line.md. `settings` are the fields of
    `Settings`, such as `engine` and `scale`. None means the project's own value, or the default. A project is never
    changed. Raises UserError, before rendering wherever the fault can be known then. `turn` is entered around the
    rendering, and gives the reporter to use there; the command waits in it for other renders.
    """
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise TypeError(f"restore() got an unexpected keyword argument {min(unknown)!r}")
    settings = {name: value for name, value in settings.items() if value is not None}
    if ray:
        check_address(ray)
    reading = SourceOptions().replace(
        fields=None if fields == "auto" else fields,
        fps=None if fps is None else frame_rate(fps),
        sound=audio and stored_name(audio),
        sound_offset=offset_seconds(audio_offset),
    )
    film, document = _open(Path(source), reading, progress)
    if (raw := settings.get("raw")) and any((prepare, shot_prepare, protect, crop, trim, grade, lut, shot_grade)):
        raise UserError(
            "--raw runs the model with no preparation or grade. Leave out --prepare, --crop, --trim, --grade and "
            "--lut, or --raw."
        )
    found = presets.find_preset(preset) if preset else None
    delivery = requested_delivery(
        found.delivery if found else document.delivery,
        size,
        rate,
        bitrate,
        fill=fill,
        interpolate=interpolate,
        timecode=timecode,
        quality=quality,
        gpu_encoder=gpu_encoder,
        reel=reel,
        labels=labels,
        show_removed=show_removed,
    )
    named = (audio, lut, settings.get("model"), settings.get("upscaler"), *(references or {}).values())
    codec = codec or (found.format.split()[1] if found else None)
    destination = check_destination(output, _inputs(film, document, named), codec, overwrite, delivery)
    check_compression(destination.encoding, quality, bitrate, gpu_encoder)
    is_saved = is_project(Path(source))
    document = document if take is None else document.replace(take=document.kept(take))
    graded = requested_grade(film, requested_grade(film, document.take.grade, grade or ""), {"lut": lut} if lut else {})

    if document.reading.replace(**{"repeats": repeats} if repeats else {}).repeats == "drop":
        film = film.without_repeats(progress)
    if (shot_prepare or protect or shot_grade) and not document.analyzed:
        document = document.replace(take=document.take.with_cuts(film.find_cuts(progress)), analyzed=True)
    chosen = PreparationSettings() if raw else requested_preparation(film, document.preparation, prepare, crop, trim)
    chosen = with_shot_preparation(film.prepared(chosen), document.take, chosen, shot_prepare or {}, protect or ())
    film, document = film.prepared(chosen), document.with_preparation(chosen)
    if not is_saved:
        document = document.replace(take=document.take.with_settings(scale=default_scale(film.source)))
    if take is None:
        document = document.with_delivery(delivery, film.source.size)
    wanted = with_shot_grades(film, document.take.replace(grade=graded), shot_grade or {})
    wanted = _with_settings(wanted, settings, options or {}, upscaler_options or {}, seed)
    resolved, rule = resolve_engine(wanted.settings, film.source.size), _as_rule(keyframes)
    service = "upscaler" in settings and find_upscaler(wanted.settings.upscaler).service
    if service and not re.fullmatch(r"[\d, ]+", rule):
        raise UserError(f"Each keyframe would be sent to {service} and paid for. List them, as in --keyframes 0,48.")
    if not resolved.engine.guided and (references or colorize or keyframes not in (None, "none")):
        raise UserError(f"{resolved.engine.title} is blind and takes no keyframes. Leave them out, or use Lite.")
    if colorize:
        required_weights(DDCOLOR)
    if wanted.settings.faces and resolved.guided:
        required_weights(GFPGAN)
    _announce(film, document, wanted.settings, resolved)
    for frame, file in (references or {}).items():
        wanted = with_reference(film, wanted, frame, Path(file))

    def add_keyframes(take: Take) -> Take:
        for note in film.notes():  # they are complete once the cuts have been looked for
            log_notice(warning(note))
        if said := film.repeats_found():
            log.info(f"{said} To restore each picture once, use --repeats drop.")
        if save_preset is not None:
            presets.save_preset(save_preset, destination.encoding.format, delivery)
        if keyframes is not None or not is_saved:
            take = pick(film, take.user_made_only(), rule, seed or 0, progress, is_final=not colorize)
        for time in take.waiting() if service and resolved.guided else ():
            if not take.keyframes[time].is_user_made:
                take = with_prompted(film, take, film.source.frame_at(time))
        return with_colorized(film, take, progress) if colorize else take

    part = Preview(preview, Box(*box) if box else None) if preview is not None or box else None
    with turn(progress) as progress, renderer_for(ray) as renderer:
        restore_film(film, wanted, document.analyzed, add_keyframes, destination, progress, log_notice, renderer, part)
    return destination.path


@memory_errors_for_user()
def score(result: str | Path, truth: str | Path, *, progress: Report = quiet) -> list[Score]:
    """Return each frame's PSNR, SSIM and flicker. Both are videos, pictures or folders, of the same frames."""
    return [Score(*each[:3]) for each in score_fully(result, truth, perceptual=False, progress=progress)]


def score_fully(
    result: str | Path, truth: str | Path, *, perceptual: bool = True, progress: Report = quiet
) -> list[FullScore]:
    """Return each frame's PSNR, SSIM and flicker, and its LPIPS and DISTS, which take seconds a frame on a CPU."""
    scored, true = open_source(Path(result)), open_source(Path(truth))
    check_comparable(scored, true)
    frames = range(len(true))
    scores = score_frames(scored.read(frames), true.read(frames), perceptual)
    return [each for each in with_progress(scores, "Scoring", len(frames), progress) if each]


def _inputs(film: Film, document: Document, named: Iterable[str | Path | None]) -> list[Path]:
    """Return every file of the user's that the command reads, starting with its source."""
    located = (Project(film.folder).locate(name) for name in (document.truth, document.reading.sound) if name)
    return [film.source.path, *(file.path for file in film.source.files), *located, *map(Path, filter(None, named))]


def _with_settings(
    take: Take, given: dict[str, Any], options: Mapping[str, object], upscaling: Mapping[str, object], seed: int | None
) -> Take:
    """Return the take with the command's settings and options. A bad upscaler is refused now, not mid-render."""
    named = Path(given.get("upscaler", "auto"))
    file = upscaler_file(named) if read_outcome(named) else named
    if file.is_file() and file.suffix:  # it goes before the models folder's
        given = given | {"upscaler": file.resolve()}
    take = take.with_settings(**{key: str(value) if isinstance(value, Path) else value for key, value in given.items()})
    engine, name = find_engine(take.settings.engine)[0], take.settings.upscaler
    seeded = {"seed": seed} if seed is not None and "seed" in engine.options.model_fields else {}
    take = take.with_options(engine.name, {**seeded, **options})
    if upscaling or "upscaler" in given:
        take = take.with_options(name := find_upscaler(name).name if name == "auto" else name, upscaling)
        resolve_upscaler(name, take.settings.options.get(name, {}))
    return take.reset_upscaled() if upscaling or given.keys() & {"upscaler", *KeyframeSettings.model_fields} else take


def _announce(film: Film, document: Document, settings: Settings, resolved: ResolvedEngine) -> None:
    """Log what has been chosen without being asked for."""
    fields, crop = film.source.transform.fields, document.preparation.crop
    log.info(resolved.summary)
    if fields != "progressive":
        log.info(f"Reading it as {FIELDS[fields]}. If that is wrong, use --fields.")
    if film.source.transform.repeats == "drop":
        log.info(f"Without its repeats, it has {len(film.source):,} pictures, {float(film.source.rate):.5g} a second.")
    if "crop" in document.preparation.on:
        log.info(f"Cropping to {','.join(map(str, crop))}." if crop else "No black bars were found to crop.")
    if resolved.guided and is_offered(settings):
        log.info(f"{OFFER} To use it from now on, run: {sparkui_command('models', 'get', OFFERED.name)}")
    elif resolved.guided and settings.upscaler == "auto":
        log.info(f"Keyframes are made by the {find_upscaler('auto').title} upscaler.")
    if (card := unused_card()) and card.is_fault:
        log_notice(warning(f"{card.text} To mend that, see: {sparkui_command('doctor')}"))


def _open(path: Path, reading: SourceOptions, report: Report) -> tuple[Film, Document]:
    """Open a project or a film. A film that is not a project gets a cache, and a document that is never saved."""
    if not is_project(path):
        sound = Project(Path()).locate(reading.sound) if reading.sound else None
        source = open_source(path, reading.fps, reading.fields, sound, reading.sound_offset)
        cache = home() / "cache" / source.fingerprint
        return Film(source, cache, cache), Document(source=stored_name(path))
    if reading != SourceOptions():
        raise UserError(f"{path} is a project, which says how its film is read. Leave out --fps, --audio and --fields.")
    film, (document, damage) = Film.of(Project(path)), Project(path).read_with_warning()
    seen = recognize(film, document.seen, report)
    log_notice(combine(warning(damage), warning(CHANGED if is_another_film(document.seen, seen) else "")))
    return replace(film, source=replace(film.source, fingerprint=seen.name)), with_identity(document, seen)


def _as_rule(keyframes: str | Iterable[int] | None) -> str:
    if keyframes is None:
        return "auto"
    return keyframes if isinstance(keyframes, str) else ",".join(map(str, keyframes)) or "none"
