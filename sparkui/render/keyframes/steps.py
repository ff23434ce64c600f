"""The steps that make a keyframe's picture. Each is named by what goes into it, so none is ever done twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engines.errors import UserError
from engines.lite import LITE
from engines.paint import carry_paint, merge_paint
from engines.pixels import Box, Picture, Size, keep_gray, resize
from engines.propagation import carry
from sparkui.files import write_atomically
from sparkui.media.pictures import Levels, encode, is_whole_png, read_levels, read_picture, to_levels
from sparkui.project.keyframes import Made, Version
from sparkui.render.film import Film
from sparkui.render.keyframes.brushes import Layer
from sparkui.render.keyframes.framing import read_version
from sparkui.render.models.upscalers import choose_upscaler


@dataclass(frozen=True)
class Step:
    path: Path
    needs: tuple[Path, ...]
    make: Callable[[], Levels]

    def do(self) -> None:
        write_atomically(self.path, encode(self.make()))


Enlarge = Callable[[int], list[Step]]
"""The steps to the upscaler's picture of a frame. Here and below, the last of a list gives the picture."""


def finish(steps: Iterable[Step]) -> Path:
    for step in steps:
        if not is_whole_png(step.path):
            step.do()
    return step.path


def needed_for(steps: Sequence[Step], pictures: Iterable[Path]) -> list[Step]:
    """Those of `steps` that go into any of `pictures`, in order."""
    wanted = set(pictures)
    for step in reversed(steps):
        if step.path in wanted:
            wanted.update(step.needs)
    return [step for step in steps if step.path in wanted]


def enlarging(film: Film, made: Made) -> Enlarge:
    choice = choose_upscaler(made.upscaler, made.options)
    if choice.upscaler.service:  # a document that says so was not written by SparkUI
        raise UserError(f"{choice.upscaler.title} is paid for, and runs only when asked. Restore that keyframe again.")

    def enlarge(frame: int) -> list[Step]:
        def upscale() -> Picture:
            source = film.source.frame(frame)
            return keep_gray(choice.upscale(source, made.scale, film.source.color), source)

        def weaken() -> Picture:
            return _between(film.enlarged(frame, made.scale), read_picture(full.path), made.strength)

        full = _step(film, upscale, (), "enlarge", choice.key, made.scale, frame)
        return [full] if made.strength == 1 else [full, _step(film, weaken, (full.path,), "weaken", made.strength)]

    return enlarge


def carrying(film: Film, scale: int, origin: int, picture: Path, frame: int, beneath: Path) -> Step:
    """Move the picture of frame `origin` onto `beneath`, the upscaler's picture of `frame`."""

    def make() -> Picture:
        keyframe = resize(read_picture(picture), film.source.size.times(scale))
        return carry(keyframe, _frames_between(film, origin, frame), read_picture(beneath))

    return _step(film, make, (picture, beneath), "carry", LITE.revision, origin, frame)  # it is Lite that carries


def carrying_paint(film: Film, origin: int, painted: Path, plain: Path, frame: int, beneath: Path) -> Step:
    """Move only the paint on the picture of frame `origin` onto `beneath`, the picture of `frame`."""

    def make() -> Picture:
        under = read_picture(beneath)
        with_paint, without = (resize(read_picture(each), Size.of(under)) for each in (painted, plain))
        return carry_paint(with_paint, without, _frames_between(film, origin, frame), under)

    return _step(film, make, (painted, plain, beneath), "carry paint", LITE.revision, origin, frame)


def merging_paint(film: Film, plain: Path, earlier: Path, later: Path, share: float) -> Step:
    def make() -> Picture:
        return merge_paint(read_picture(plain), read_picture(earlier), read_picture(later), share)

    return _step(film, make, (plain, earlier, later), "merge paint", share)


def moving(film: Film, made: Made, origin: int, picture: Path, frame: int) -> list[Step]:
    steps = enlarging(film, made)(frame)
    return [*steps, carrying(film, made.scale, origin, picture, frame, steps[-1].path)]


def mixing(film: Film, earlier: Path, later: Path, share: float) -> Step:
    def make() -> Picture:
        return _between(read_picture(earlier), read_picture(later), share)

    return _step(film, make, (earlier, later), "mix", share)


def painting(layer: Layer, base: Path) -> Step:
    path = _path(layer.film, (base,), "paint", layer.scale, layer.frame, layer.strokes)
    return Step(path, (base,), lambda: layer.over(read_levels(base)))


def reframing(film: Film, frame: int, scale: int, version: Version) -> Step:
    needs = (film.folder / version.picture,)
    path = _path(film, needs, "reframe", scale, frame, version.framing)
    return Step(path, needs, lambda: read_version(film, frame, scale, version))


def cropping(film: Film, scale: int, picture: Path, box: Box) -> Step:
    def make() -> Picture:
        return box.crop(resize(read_picture(picture), film.source.size.times(scale)), scale)

    return _step(film, make, (picture,), "crop", scale, box)


def _step(film: Film, make: Callable[[], Picture], needs: tuple[Path, ...], *inputs: object) -> Step:
    return Step(_path(film, needs, *inputs), needs, lambda: to_levels(make(), film.source.deep))


def _path(film: Film, needs: tuple[Path, ...], *inputs: object) -> Path:
    return film.cached("keyframes", [path.name for path in needs], *inputs).with_suffix(".png")


def _frames_between(film: Film, origin: int, frame: int) -> list[Picture]:
    """From the one to the other, forward or backward, with both."""
    frames = list(film.source.read(range(min(origin, frame), max(origin, frame) + 1)))
    return frames if origin < frame else frames[::-1]


def _between(start: Picture, end: Picture, share: float) -> Picture:
    return start + share * (end - start)
