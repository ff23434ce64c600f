"""How SparkVSR and DOVE differ, and the options that they share."""

from dataclasses import dataclass

from pydantic import Field

from engines.contract import Options

LATENT_CHANNELS = 16


@dataclass(frozen=True)
class Variant:
    title: str
    guided: bool
    source_multiple: int  # frames are padded to a multiple of this before they are enlarged

    @property
    def input_channels(self) -> int:
        """The source's latent, followed in a guided model by the keyframes'."""
        return LATENT_CHANNELS * (2 if self.guided else 1)


class CogVideoXOptions(Options):
    vae_tiling: bool = Field(
        default=True,
        title="VAE tiling",
        description="Encode and decode in tiles. It is slower, but large frames do not fit without it.",
    )
