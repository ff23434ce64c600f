"""What the user asks of a training run. Each field is an option of `sparkui train` and a keyword of `sparkui.train`."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from engines.contract import Degradation, setting
from sparkui.project.records import Record

Wear = Literal["grain", "dust", "scratches", "flicker"]
Commas = BeforeValidator(lambda given: [each.strip() for each in given.split(",")] if isinstance(given, str) else given)
Side = Annotated[int, Field(ge=64, le=2048, multiple_of=64)]
Sides = BeforeValidator(lambda given: given.lower().replace("×", "x").split("x") if isinstance(given, str) else given)


class TrainingRequest(Record):
    """What is left at None is as the network's course has it."""

    model: str | None = setting(None, "FOLDER", "The weights to start from. Default: the installed ones.")
    fresh: bool = setting(False, "", "Start one of our own small networks from nothing.")
    steps: int | None = setting(None, "N", "How long, shared out among the stages.", ge=0, le=10**7)
    minutes: float | None = setting(None, "M", "As many steps as take about this long.", gt=0, le=10**5)
    stages: Annotated[tuple[str, ...], Commas] = setting((), "LIST", "Only these stages.")
    degradation: Degradation | None = setting(None, "KIND", "two-rounds, scan or bicubic.")
    wear: Annotated[tuple[Wear, ...], Commas] = setting((), "LIST", "Add any of grain, dust, scratches, flicker.")
    crop: Annotated[tuple[Side, Side] | None, Sides] = setting(None, "WxH", "Of an example. Less needs less memory.")
    frames: int | None = setting(None, "N", "Of an example, at most.", ge=2, le=49)
    rank: int | None = setting(None, "N", "Of a large engine's LoRA. At 0 the whole network learns.", ge=0, le=512)
    batch: int = setting(1, "N", "Batches that each process adds up for a step.", ge=1, le=1024)
    rate: float = setting(1, "TIMES", "The learning rate, as a multiple of the usual.", gt=0, le=1000)
    seed: int = setting(0, "N", "The same seed gives the same weights.", ge=0, lt=2**32)
    options: dict[str, Any] = Field(default_factory=dict)  # the model's own
