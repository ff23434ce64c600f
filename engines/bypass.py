"""For shots that are to be left alone, such as titles. They are only brought to the result's size."""

from collections.abc import Iterator

from engines.contract import Engine, Options, Request, Spans, Weights
from engines.imaging.pixels import Picture, Size, resize


def _enlarge(request: Request) -> Iterator[Picture]:
    return (resize(frame, Size.of(frame).times(request.scale)) for frame in request.frames)


BYPASS = Engine(
    name="bypass",
    title="Bypass",
    guided=False,
    segments=Spans(length=33),
    weights=Weights.none(),
    options=Options,
    dtypes=("float32",),
    load=lambda _: _enlarge,
    revision=1,
)
