"""The steps that make a keyframe's picture. Each is named by what goes into it, so none is ever done twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engines.errors import UserError
from engines.imaging.pixels import Box, Picture, Size, keep_gray, resize
from engines.lite import LITE
from engines.propagation.carry import carry
from engines.propagation.paint import carry_paint, merge_paint
from sparkui.common.files import write_atomically
from sparkui.film.film import Film
from sparkui.keyframes.cleaning import cleaned_frame
from sparkui.media.pictures import Levels, encode, is_valid_png, read_levels, read_picture, to_levels
from sparkui.models.upscalers import resolve_upscaler
from sparkui.paint.brushes import Layer
from sparkui.paint.framing import read_version
from sparkui.project.keyframes import UpscaleSpec, Version


@dataclass(frozen=True)
class Step:
    """One operation on keyframes, with its result cached at `path`. That is a picture, unless it is a look."""

    path: Path
    needs: tuple[Path, ...]
    write: Callable[[Path], None]
    is_intact: Callable[[Path], bool] = is_valid_png

    def do(self) -> None:
        self.write(self.path)


Enlarge = Callable[[int], list[Step]]
"""The steps to the upscaler's picture of a frame. Here and below, the last of a list gives the picture."""


def finish(steps: Iterable[Step]) -> Path:
    for step in steps:
        if not step.is_intact(step.path):
            step.do()
    return step.path


def needed_for(steps: Sequence[Step], pictures: Iterable[Path]) -> list[Step]:
    """Return the steps that go into any of `pictures`, in order."""
    wanted = set(pictures)
    for step in reversed(steps):
        if step.path in wanted:
            wanted.update(step.needs)
    return [step for step in steps if step.path in wanted]


def upscale_steps(film: Film, spec: UpscaleSpec) -> Enlarge:
    resolved = resolve_upscaler(spec.upscaler, spec.options)
    if resolved.upscaler.service:  # a document that says so was not written by SparkUI
        raise UserError(
            f"{resolved.upscaler.title} is paid for, and runs only when asked. Restore that keyframe again."
        )

    def enlarge(frame: int) -> list[Step]:
        def upscale() -> Picture:
            source = cleaned_frame(film, frame)
            return keep_gray(resolved.upscale(source, spec.scale, film.source.color), source)

        def weaken() -> Picture:
            return _between(film.enlarged(frame, spec.scale), read_picture(full.path), spec.strength)

        full = _step(film, upscale, (), "upscale", resolved.key, spec.scale, frame)
        return [full] if spec.strength == 1 else [full, _step(film, weaken, (full.path,), "weaken", spec.strength)]

    return enlarge


def carry_step(film: Film, scale: int, origin: int, picture: Path, frame: int, beneath: Path) -> Step:
    """Move the picture of frame `origin` onto `beneath`, the upscaler's picture of `frame`."""

    def make() -> Picture:
        keyframe = resize(read_picture(picture), film.source.size.times(scale))
        return carry(keyframe, _frames_between(film, origin, frame), read_picture(beneath))

    return _step(film, make, (picture, beneath), "carry", LITE.revision, origin, frame)  # it is Lite that carries


def carry_paint_step(film: Film, origin: int, painted: Path, plain: Path, frame: int, beneath: Path) -> Step:
    """Move only the paint on the picture of frame `origin` onto `beneath`, the picture of `frame`."""

    def make() -> Picture:
        under = read_picture(beneath)
        with_paint, without = (resize(read_picture(each), Size.of(under)) for each in (painted, plain))
        return carry_paint(with_paint, without, _frames_between(film, origin, frame), under)

    return _step(film, make, (painted, plain, beneath), "carry paint", LITE.revision, origin, frame)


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
    path = _path(layer.film, (base,), "paint", layer.scale, layer.frame, layer.strokes)
    return Step(path, (base,), _writer(lambda: layer.over(read_levels(base))))


def reframe_step(film: Film, frame: int, scale: int, version: Version) -> Step:
    needs = (film.folder / version.picture,)
    path = _path(film, needs, "reframe", scale, frame, version.framing)
    return Step(path, needs, _writer(lambda: read_version(film, frame, scale, version)))


def crop_step(film: Film, scale: int, picture: Path, box: Box) -> Step:
    def make() -> Picture:
        return box.crop(resize(read_picture(picture), film.source.size.times(scale)), scale)

    return _step(film, make, (picture,), "crop", scale, box)


def _step(film: Film, make: Callable[[], Picture], needs: tuple[Path, ...], *inputs: object) -> Step:
    return Step(_path(film, needs, *inputs), needs, _writer(lambda: to_levels(make(), film.source.deep)))


def _writer(make: Callable[[], Levels]) -> Callable[[Path], None]:
    return lambda path: write_atomically(path, encode(make()))


def _path(film: Film, needs: tuple[Path, ...], *inputs: object) -> Path:
    return film.cached("keyframes", [path.name for path in needs], *inputs).with_suffix(".png")


def _frames_between(film: Film, origin: int, frame: int) -> list[Picture]:
    """Return the frames from `origin` to `frame` inclusive, forward or backward."""
    frames = list(film.source.read(range(min(origin, frame), max(origin, frame) + 1)))
    return frames if origin < frame else frames[::-1]


def _between(start: Picture, end: Picture, share: float) -> Picture:
    return start + share * (end - start)
