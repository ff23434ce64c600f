"""What an engine or an upscaler declares, and how it is called.

Declarations import no torch: listing engines, drawing their controls and planning a render stay instant.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from engines.imaging.pixels import Picture, Plane, Size
from engines.imaging.reduction import Reduction

SCALES = (1, 2, 3, 4)
USUAL_COST = 18e6  # of a keyframe, in multiplications for each pixel of its source; this is Real-ESRGAN's

Array = NDArray[Any]
Dtype = Literal["float32", "bfloat16", "float16"]
Degradation = Literal["two-rounds", "scan", "bicubic"]
"""How good footage is made into a source for training."""


@dataclass(frozen=True)
class Hardware:
    device: str  # cuda, mps or cpu
    memory: int  # free bytes on the device
    host_memory: int | None  # None where the device's memory is the host's
    dtype: Dtype  # the narrowest that it is fast in
    speed: float  # operations a second
    float32_speed: float  # for an engine that cannot use `dtype`

    def speed_in(self, dtype: Dtype) -> float:
        return self.float32_speed if dtype == "float32" else self.speed


ArrayCache = Callable[[str, Callable[[], Array]], Array]
"""Gives the array that was kept under a name, after making and keeping it if there is none."""


def no_cache(_name: str, make: Callable[[], Array]) -> Array:
    return make()


def setting(default: object, label: str, help_text: str | None = None, **limits: Any) -> Any:
    """Declare a field with the label and help of its control and its command-line option."""
    return Field(default, title=label, description=help_text, **limits)


class Options(BaseModel):
    """A model's own settings. Each field becomes an `--option`, a control, and part of the cache key.

    A field that only affects speed or memory says `exclude=True`, which keeps it out of the key.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)


Seed = Annotated[int, Field(ge=0, title="Seed", description="The same seed gives the same frames.")]
OptionsT = TypeVar("OptionsT", bound=Options)


@dataclass(frozen=True)
class Look:
    """What a shot's keyframes look like, so that an engine can match them where it cannot carry them."""

    crisp: bool = False  # they are an upscaler's, and sharper than the faithful picture, even if none is given
    learned: Array | None = None  # by the engine, from the keyframes


Example = tuple[Picture, Picture]
"""A source frame and its keyframe."""


@dataclass(frozen=True)
class Learner:
    """How an engine learns a shot's look from its keyframes."""

    steps: Callable[[float], int]  # that it takes, or 0, for keyframes that cost so many multiplications to make
    learn: Callable[[Iterable[Example], int, int], Array]  # given the scale and the steps; empty if it cannot help


@dataclass(frozen=True)
class Request:
    """One segment's worth of work."""

    frames: Sequence[Picture]  # large ones are read anew on each pass, so go through them in order
    keyframes: Mapping[int, Picture]  # by position in `frames`, at the result's size
    scale: int
    guidance: float
    cached: ArrayCache = no_cache  # shared by all requests for these frames under this setup
    first: int = 0  # the first frame's number in the film
    # A slow engine tells it how many sampling steps are done, and of how many. It may raise, to stop the engine.
    stepped: Callable[[float, int], None] = lambda _done, _steps: None
    spared: Plane | None = None  # at the frames' size: 1 where guidance above 1 is to count as 1
    upscaled: Set[int] = frozenset()  # keyframes that are not the user's, so need not be reproduced on their frames
    look: Look = Look()
    tints: Mapping[int, Plane] = field(default_factory=dict)  # by position: the keyframes' colors, matched by content
    painted: Mapping[int, Plane] | None = None  # masks of all that the keyframes add, where that is only paint
    color_only: bool = False  # only the result's color will be used
    reduction: Reduction | None = None  # to the size where the frames' detail is
    guidance_maps: Sequence[Plane] = ()  # in place of `guidance`: one for each frame, of any size

    @property
    def guidances(self) -> tuple[float, float]:
        """The least and the most guidance anywhere."""
        values = [float(end) for each in self.guidance_maps for end in (each.min(), each.max())] or [self.guidance]
        return min(values), max(values)


Restore = Callable[[Request], Iterator[Picture]]
"""Yields one picture for each frame, in order, at `scale` times its size. Values may stray outside 0..1."""

Upscale = Callable[[Picture, int], Picture]
"""Restores one picture at the given scale, in memory that does not grow much with its size."""


@dataclass(frozen=True)
class EngineConfig(Generic[OptionsT]):
    """What an engine is loaded with. It stays the same for every segment of a render."""

    weights: Path
    options: OptionsT
    size: Size  # of the source
    scale: int
    dtype: Dtype | None = None  # None leaves it to the engine
    raw: bool = False  # the model as published, with nothing of ours added
    hardware: Hardware | None = None  # given to engines that have a `plan_hardware`
    cached: ArrayCache = no_cache  # shared by everything that uses these weights
    accessories: Mapping[str, Path] = field(default_factory=dict)  # where their weights are, by name


@dataclass(frozen=True)
class Spans:
    """A segment rule: each runs from one keyframe to the next."""

    length: int  # at most this many frames, both ends included
    slot: ClassVar[int] = 1  # any frame can hold a keyframe


@dataclass(frozen=True)
class Windows:
    """A segment rule: they lie on a fixed grid in each shot, wherever the keyframes are."""

    length: int
    overlap: int
    slot: int  # this many frames share one place for a keyframe


@dataclass(frozen=True)
class HardwarePlan:
    """How an engine means to use the hardware."""

    segments: Spans | Windows
    key: str  # stands in cache keys for whatever in it changes the look of the result
    summary: str
    seconds_per_frame: float  # of a segment, with nothing cached


@dataclass(frozen=True)
class RemoteFile:
    name: str  # within the weights' folder
    sha256: str | None  # or how it begins. None where we have no word of it, and rely on the hub's
    url: str | None = None  # None if it is on the hub
    repository: tuple[str, str] | None = None  # its name and revision; None if that is the download's own


@dataclass(frozen=True)
class Download:
    repository: str  # on the Hugging Face hub
    revision: str
    files: tuple[RemoteFile, ...]


@dataclass(frozen=True)
class Weights:
    size: str
    licence: str
    remedy: str  # a sentence that tells the user how to get them
    files: Callable[[Path], list[Path]]  # lists the files at a location; raises UserError if they are not these weights
    bundled: Path | None = None
    download: Download | None = None

    @staticmethod
    def none() -> "Weights":
        return Weights(size="none", licence="none", remedy="", files=lambda _: [], bundled=Path())

    @staticmethod
    def downloading(name: str) -> str:
        return f"Download them under Models in the app, or with “sparkui models get {name}”."


@dataclass(frozen=True)
class Accessory:
    """A network that is neither an engine nor an upscaler. An engine or a tool may need it."""

    name: str
    title: str
    weights: Weights
    about: str = ""  # what it is good for, in a line


@dataclass(frozen=True, kw_only=True)
class Retoucher(Accessory):
    """A model that goes over a keyframe after the upscaler, at its size."""

    load: Callable[[Path], Callable[[Picture], Picture]]
    adds_color: bool = False  # so its picture is not held gray, and its color spreads through the shot


@dataclass(frozen=True)
class Engine(Generic[OptionsT]):
    """The declaration of a model that restores runs of frames."""

    name: str
    title: str
    guided: bool
    segments: Spans | Windows
    weights: Weights
    options: type[OptionsT]
    dtypes: tuple[Dtype, ...]
    load: Callable[[EngineConfig[OptionsT]], Restore]
    revision: int  # raise it when the same request would give other pixels, to retire cached results
    about: str = ""  # what it is good for, in a line
    plan_hardware: Callable[[EngineConfig[OptionsT]], HardwarePlan] | None = (
        None  # plans memory; raises UserError if no plan will do
    )
    linear: bool = False  # up to guidance 1 the result is a mix of those at 0 and 1, so two pictures give all
    learner: Learner | None = None
    own_upscaler: str = ""  # whose look it gives by itself, so that those keyframes need not be made
    accessories: Callable[[OptionsT], Sequence[Accessory]] = lambda _: ()
    # Options whose right values are not known, with their alternatives. Each is "auto" until the renderer fills it in.
    calibrated_options: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)


AnyEngine = Engine[Any]


@dataclass(frozen=True)
class Upscaler(Generic[OptionsT]):
    """The declaration of a model that restores one picture."""

    name: str
    title: str
    weights: Weights
    options: type[OptionsT]
    load: Callable[[Path, OptionsT], Upscale]
    cost: float = USUAL_COST  # multiplications for each pixel of the source
    about: str = ""  # what it is good for, in a line
    service: str = ""  # the paid service that it sends each frame to, if any


AnyUpscaler = Upscaler[Any]
Tunable = AnyEngine | AnyUpscaler
Model = Tunable | Accessory
