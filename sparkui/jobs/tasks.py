"""The long things that can be done to a project or to weights. Each is a record, to be handed to a worker."""

import json
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import Field

from engines.imaging.pixels import Box
from sparkui.compare.labelled import Layout
from sparkui.project.delivery import Delivery, Format
from sparkui.project.records import Record
from sparkui.project.settings import Guidance
from sparkui.project.takes import Take

MOST_URGENT_KEYFRAMES = 8


class Analyze(Record):
    """Make what a newly opened film needs: proxies, shots, and automatic keyframes."""

    kind: Literal["analyze"] = "analyze"


class Pick(Record):
    kind: Literal["pick"] = "pick"
    rule: str
    seed: int = 0


class RestoreKeyframes(Record):
    kind: Literal["restore"] = "restore"
    take: Take  # here and below: as it was when the user asked, whatever is edited meanwhile
    times: tuple[Fraction, ...]
    colorize: bool = False


class FinishKeyframe(Record):
    """Make all that goes into one keyframe's picture, for downloading it."""

    kind: Literal["finish"] = "finish"
    frame: int


class SendFrame(Record):
    """Send a frame to the take's upscaler, which is a paid service."""

    kind: Literal["send"] = "send"
    take: Take
    frame: int


class FollowRegions(Record):
    """Track the regions of the shot that holds a frame."""

    kind: Literal["follow"] = "follow"
    frame: int


class Propagate(Record):
    kind: Literal["propagate"] = "propagate"
    take: Take
    frames: tuple[int, int] | None = None  # start and stop, if not all


class RenderPreview(Record):
    kind: Literal["preview"] = "preview"
    take: Take
    frames: tuple[int, int]  # start and stop
    box: Box | None
    guidances: tuple[Guidance, ...]


class ScoreSides(Record):
    kind: Literal["score"] = "score"
    perceptual: bool = False


class Export(Record):
    kind: Literal["export"] = "export"
    take: Take
    format: Format
    delivery: Delivery = Delivery()
    frames: tuple[int, int] | None = None  # start and stop, if not all


class ExportKeyframes(Record):
    kind: Literal["keyframes"] = "keyframes"


class ExportComparison(Record):
    kind: Literal["comparison"] = "comparison"
    sides: tuple[str, str]
    layout: Layout
    frame: int | None  # for a still; None for a video from in to out


class GetWeights(Record):
    kind: Literal["weights"] = "weights"
    model: str


class TryModel(Record):
    """Say whether a model fits this machine, or check that it works."""

    kind: Literal["trial"] = "trial"
    action: Literal["fit", "check"]
    model: str


class Command(Record):
    """A `sparkui restore`, as it would be started again."""

    kind: Literal["command"] = "command"
    title: str
    line: str  # its folder and arguments as JSON, which unlike a record's text can hold any bytes of a file's name

    @property
    def folder(self) -> str:
        return json.loads(self.line)[0]

    @property
    def arguments(self) -> list[str]:
        return json.loads(self.line)[1:]


ExportTask = Export | ExportKeyframes | ExportComparison
KeyframeTask = Pick | RestoreKeyframes | FinishKeyframe | SendFrame
ProjectTask = Analyze | KeyframeTask | FollowRegions | Propagate | RenderPreview | ScoreSides | ExportTask
ModelTask = GetWeights | TryModel
Task = Annotated[ProjectTask | ModelTask | Command, Field(discriminator="kind")]


def is_render(kind: str) -> bool:
    """Return whether tasks of that kind need an engine or an upscaler, and so the GPU."""
    return kind in ("restore", "finish", "propagate", "preview", "export", "keyframes", "trial", "command")


def is_urgent(task: Task) -> bool:
    few = isinstance(task, RestoreKeyframes) and len(task.times) <= MOST_URGENT_KEYFRAMES
    return few or isinstance(task, RenderPreview | FinishKeyframe)
