"""Do whatever work of a plan is not in the cache yet."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from engines.contract import Request, Restore, Upscale, Upscaler
from engines.pixels import Picture, keep_gray, resize, with_color_of
from engines.propagation import carry
from sparkui.files import scratch_beside, write_atomically
from sparkui.media.pictures import encode, read_picture, to_levels
from sparkui.media.writing import write_frames
from sparkui.project.document import Settings
from sparkui.render.derive import Carry, Enlarge, Mix, Step
from sparkui.render.film import Film
from sparkui.render.models import choose_upscaler
from sparkui.render.plan import Plan, Segment
from sparkui.render.progress import Progress, Report

STEP_COST = 3  # making a keyframe takes about as long as rendering this many frames


def render(plan: Plan, report: Report) -> None:
    pending = [(shot, item) for shot, work in enumerate(plan.work, start=1) for item in work if not item.path.exists()]
    total = sum(len(item.frames) if isinstance(item, Segment) else STEP_COST for _, item in pending)
    done, restore = 0, None

    def advance(amount: int, shot: int) -> None:
        nonlocal done
        done += amount
        report(Progress("Rendering", done, total, f"shot {shot} of {len(plan.work)}"))

    def counting(pictures: Iterator[Picture], shot: int) -> Iterator[Picture]:
        for picture in pictures:
            yield picture
            advance(1, shot)

    for shot, item in pending:
        advance(0, shot)
        if isinstance(item, Segment):
            restore = restore or plan.choice.engine.load(plan.choice.setup)
            with scratch_beside(item.path) as scratch:
                write_frames(scratch, counting(_restore_segment(plan, item, restore), shot), plan.film.source.deep)
                _publish(scratch, item.path)
        else:
            make_picture(plan.film, plan.settings, item)
            advance(STEP_COST, shot)


def make_picture(film: Film, settings: Settings, step: Step) -> None:
    source, size = film.source, film.source.size.times(settings.scale)
    match step:
        case Enlarge():
            frame = source.frame(step.frame)
            picture = keep_gray(_load_upscaler(choose_upscaler(settings))(frame, settings.scale), frame)
        case Carry():
            frames = list(source.read(range(min(step.origin, step.frame), max(step.origin, step.frame) + 1)))
            onward = frames if step.origin < step.frame else frames[::-1]
            picture = carry(resize(read_picture(step.picture), size), onward, read_picture(step.beneath))
        case Mix():
            picture = read_picture(step.earlier) * (1 - step.share) + read_picture(step.later) * step.share
    write_atomically(step.path, encode(to_levels(picture, source.deep)))


def _restore_segment(plan: Plan, segment: Segment, restore: Restore) -> Iterator[Picture]:
    settings, start = plan.settings, segment.frames.start
    frames = list(plan.film.source.read(segment.frames))
    keyframes = {frame - start: resize(read_picture(file), plan.size) for frame, file in segment.keyframes.items()}
    request = Request(frames, keyframes, settings.scale, settings.guidance)
    pictures = restore(request)
    if keyframes and settings.color_only:
        pictures = map(with_color_of, restore(replace(request, keyframes={})), pictures)
    if not (segment.painted or settings.raw):
        pictures = map(keep_gray, pictures, frames)
    return pictures


def _publish(scratch: Path, folder: Path) -> None:
    try:
        scratch.rename(folder)
    except OSError:
        if not folder.is_dir():  # if it is, another run has just rendered the same segment
            raise


@cache
def _load_upscaler(upscaler: Upscaler) -> Upscale:
    return upscaler.load(upscaler.weights)
