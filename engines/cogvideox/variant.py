"""How SparkVSR and DOVE differ, and the options and constants that they share."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator

from engines.contract import Options, setting

LATENT_CHANNELS = 16
FRAMES_PER_LATENT = 4
FRAME_GROUP = 8  # the VAE takes one frame more than this at first, and then this many at a time
LATENT_PIXELS = 8
PATCH = 2  # the transformer takes this many latents along each axis as one token
CELL = PATCH * LATENT_PIXELS  # so pictures are cut at multiples of this many pixels
PROMPT_LENGTH = 226


@dataclass(frozen=True)
class Variant:
    title: str
    guided: bool
    source_multiple: int  # frames are padded to a multiple of this before they are enlarged
    overlap: int  # frames that windows share; one is enough where both have a keyframe on it

    @property
    def input_channels(self) -> int:
        """The source's latent, followed in a guided model by the keyframes'."""
        return LATENT_CHANNELS * (2 if self.guided else 1)


SPARKVSR = Variant("SparkVSR", guided=True, source_multiple=4, overlap=1)
DOVE = Variant("DOVE", guided=False, source_multiple=16, overlap=5)


class CogVideoXOptions(Options):
    window: Annotated[Literal["auto", "17", "25", "33", "49", "65", "97"], BeforeValidator(str)] = setting(
        "auto", "Window", "Frames restored together. Automatic is 33, or fewer if memory is short."
    )
    overlap: Annotated[Literal["auto", "1", "5", "9"], BeforeValidator(str)] = setting(
        "auto", "Overlap", "Frames over which windows fade into each other. Raise it if you see their joins."
    )
    memory: float = setting(
        0, "Memory limit", "The most to plan for, in GB. At 0, all that is free.", ge=0, le=192, exclude=True
    )
    compile: bool = setting(
        False,
        "Compile",
        "Compile the transformer. It delays the start, so it can pay only on long renders.",
        exclude=True,
    )
