"""The steps that make a keyframe's picture."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from engines.contract import Retoucher
from engines.errors import UserError
from engines.imaging.pixels import Box, Picture, Size, keep_gray, resize
from engines.lite import LITE
from engines.propagation.carry import carry
from engines.propagation.paint import carry_paint, merge_paint
from engines.registry import RETOUCHERS
from sparkui.common.files import write_atomically
from sparkui.film.detail import find_reduction
from sparkui.film.film import Film, span
from sparkui.film.steps import Step
from sparkui.keyframes.cleaning import cleaned_frame
from sparkui.media.hdr import for_display, from_display
from sparkui.media.pictures import Levels, encode, read_levels, read_picture, to_levels
from sparkui.models.accessories import retouching
from sparkui.models.engines import identify
from sparkui.models.upscalers import checked_picture, resolve_upscaler
from sparkui.models.weights import required_weights
from sparkui.paint.brushes import Layer
from sparkui.paint.framing import read_version
from sparkui.project.keyframes import UpscaleSpec, Version
from sparkui.tracks.tints import read_tint
from sparkui.tracks.track import Track

Enlarge = Callable[[int], list[Step]]
"""The steps to the upscaler's picture of a frame. Here and below, the last of a list gives the picture."""


def upscale_steps(film: Film, spec: UpscaleSpec) -> Enlarge:
    resolved = resolve_upscaler(spec.upscaler, spec.options)
    if resolved.upscaler.service:  # a document that says so was not written by SparkUI
        raise UserError(f"{resolved.upscaler.title} is paid for, and runs only when asked. Send that frame again.")
    used = (each for name, each in RETOUCHERS.items() if name in spec.retouchers)
    retouchers = [(each, identify(each, required_weights(each))) for each in used]

    def enlarge(frame: int) -> list[Step]:
        def upscale() -> Picture:
            source = cleaned_frame(film, frame, reduction := find_reduction(film, spec.scale))
            picture = keep_gray(resolved.upscale(source, reduction.inner_scale, film.source.color), source)
            if reduction.factor == 1:
                return picture
            return reduction.lift(whole := film.source.frame(frame), reduction.reduce(whole), picture)

        def weaken() -> Picture:
            return _between(film.enlarged(frame, spec.scale), read_picture(full.path), spec.strength)

        full = _step(film, upscale, (), "upscale", resolved.key, spec.scale, frame, frames=span(frame))
        chain = [replace(full, stage="upscaling", amount=resolved.upscaler.cost)]
        if spec.strength < 1:
            chain.append(_step(film, weaken, (full.path,), "weaken", spec.strength))
        for retoucher, identity in retouchers:
            chain.append(_retouch_step(film, retoucher, identity, before := chain[-1].path))
            if (strength := spec.retouchers[retoucher.name]) < 1:
                chain.append(mix_step(film, before, chain[-1].path, strength))
        return chain

    return enlarge


def _retouch_step(film: Film, retoucher: Retoucher, identity: str, picture: Path) -> Step:
    def make() -> Picture:
        before, tags = read_picture(picture), film.source.color
        after = checked_picture(retoucher.title, lambda: retouching(retoucher)(for_display(before, tags)))
        after = from_display(after, before, tags)
        return after if retoucher.adds_color else keep_gray(after, before)

    return replace(_step(film, make, (picture,), "retouch", retoucher.name, identity), stage="retouching")


def carry_step(
    film: Film, scale: int, origin: int, picture: Path, frame: int, beneath: Path, tints: Track | None = None
) -> Step:
    """Move the picture of frame `origin` onto `beneath`, the upscaler's picture of `frame`."""

    def make() -> Picture:
        keyframe = resize(read_picture(picture), film.source.size.times(scale))
        matched = [read_tint(tints, film, at) if tints else None for at in (origin, frame)]
        return carry(keyframe, _reduced_between(film, origin, frame, Size.of(keyframe)), read_picture(beneath), matched)

    needs = (picture, beneath, *(tints.files([origin, frame]) if tints else ()))
    return _carrying(film, make, needs, "carry", origin, frame)


def carry_paint_step(film: Film, origin: int, painted: Path, plain: Path, frame: int, beneath: Path) -> Step:
    """Move only the paint on the picture of frame `origin` onto `beneath`, the picture of `frame`."""

    def make() -> Picture:
        under = read_picture(beneath)
        with_paint, without = (resize(read_picture(each), Size.of(under)) for each in (painted, plain))
        return carry_paint(with_paint, without, _reduced_between(film, origin, frame, Size.of(under)), under)

    return _carrying(film, make, (painted, plain, beneath), "carry paint", origin, frame)


def _carrying(
    film: Film, make: Callable[[], Picture], needs: tuple[Path, ...], kind: str, origin: int, frame: int
) -> Step:
    step = _step(film, make, needs, kind, LITE.revision, origin, frame, frames=span(origin, frame))  # Lite carries
    return replace(step, stage="carrying", amount=abs(frame - origin))


def _reduced_between(film: Film, origin: int, frame: int, size: Size) -> list[Picture]:
    """Return the frames along which a picture of `size` is carried."""
    reduction = find_reduction(film, max(size.width // film.source.size.width, 1))
    return film.frames_between(origin, frame, reduction.reduced(film.source.size))


def merge_paint_step(film: Film, plain: Path, earlier: Path, later: Path, share: float) -> Step:
    def make() -> Picture:
        return merge_paint(read_picture(plain), read_picture(earlier), read_picture(later), share)

    return _step(film, make, (plain, earlier, later), "merge paint", share)


def move_steps(film: Film, spec: UpscaleSpec, origin: int, picture: Path, frame: int) -> list[Step]:
    steps = upscale_steps(film, spec)(frame)
    return [*steps, carry_step(film, spec.scale, origin, picture, frame, steps[-1].path)]


def mix_step(film: Film, earlier: Path, later: Path, share: float) -> Step:
    def make() -> Picture:
        return _between(read_picture(earlier), read_picture(later), share)

    return _step(film, make, (earlier, later), "mix", share)


def paint_step(layer: Layer, base: Path) -> Step:
    path = _path(layer.film, (base,), "paint", layer.scale, layer.frame, layer.strokes, frames=span(layer.frame))
    return Step(path, (base,), _writer(lambda: layer.over(read_levels(base))))


def reframe_step(film: Film, frame: int, scale: int, version: Version) -> Step:
    needs = (film.folder / version.picture,)
    path = _path(film, needs, "reframe", scale, frame, version.framing, frames=span(frame))
    return Step(path, needs, _writer(lambda: read_version(film, frame, scale, version)))


def crop_step(film: Film, scale: int, picture: Path, box: Box) -> Step:
    def make() -> Picture:
        return box.crop(resize(read_picture(picture), film.source.size.times(scale)), scale)

    return _step(film, make, (picture,), "crop", scale, box)


def _step(
    film: Film, make: Callable[[], Picture], needs: tuple[Path, ...], *inputs: object, frames: range = range(0)
) -> Step:
    """Return a step that reads the files that it `needs`, and those `frames` of the source."""
    return Step(_path(film, needs, *inputs, frames=frames), needs, _writer(lambda: to_levels(make(), film.source.deep)))


def _writer(make: Callable[[], Levels]) -> Callable[[Path], None]:
    return lambda path: write_atomically(path, encode(make()))


def _path(film: Film, needs: tuple[Path, ...], *inputs: object, frames: range) -> Path:
    return film.cached("keyframes", [path.name for path in needs], *inputs, frames=frames).with_suffix(".png")


def _between(start: Picture, end: Picture, share: float) -> Picture:
    return start + share * (end - start)
