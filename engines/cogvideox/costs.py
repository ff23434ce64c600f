"""The memory and arithmetic that each stage takes, worked out from the networks' configs.

benchmarks/plans.py holds these figures for memory against traced allocations.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from engines.cogvideox import published
from engines.cogvideox.variant import CELL, FRAME_GROUP, FRAMES_PER_LATENT, LATENT_CHANNELS, PATCH, PROMPT_LENGTH
from engines.runtime.checkpoint_files import read_json

TAPS = 27  # of a causal convolution


@dataclass(frozen=True)
class VaeCost:
    """The cost of the VAE's encoder or decoder."""

    weights: int  # values
    values: float  # held at the peak, for each cell of a tile, however many frames there are
    operations: float  # for each cell of each frame


@dataclass(frozen=True)
class TransformerCost:
    width: int
    heads: int
    layers: int

    @property
    def block_weights(self) -> int:
        """The number of weights in a block, without the modulation layers, which are dropped."""
        return 12 * self.width**2

    def token_bytes(self, value_bytes: int) -> int:
        """Return the bytes held for a token at the peak, which is in the feed-forward layer."""
        return 14 * self.width * value_bytes

    def operations(self, tokens: float) -> float:
        return self.layers * tokens * (2 * self.block_weights + 4 * tokens * self.width)


@dataclass(frozen=True)
class Costs:
    encoder: VaeCost
    decoder: VaeCost
    transformer: TransformerCost


class _Convolution(NamedTuple):
    inputs: int
    outputs: int
    area: float  # as a share of the picture's
    rate: float  # as a share of its frames


def read_costs(folder: Path) -> Costs:
    """Return the checkpoint's costs, or with no weights there, the published ones, so that a user can ask first."""
    files = [folder / network / "config.json" for network in ("vae", "transformer")]
    if all(file.exists() for file in files):
        return costs_of(*map(read_json, files))
    return costs_of(published.VAE, published.TRANSFORMER)


def costs_of(vae: dict[str, Any], transformer: dict[str, Any]) -> Costs:
    channels, depth, heads = vae["block_out_channels"], vae["layers_per_block"], transformer["num_attention_heads"]
    encoder = _convolutions([channels[0], *channels], [depth, depth, depth, depth + 2], (0, 1, 2, 3), (1, 2, 4, 4))
    decoder = _convolutions([channels[-1], *channels[::-1]], [depth + 3, *[depth + 1] * 3], (3, 2, 1, 0), (4, 2, 1, 1))
    return Costs(
        _vae_cost(list(encoder)),
        _vae_cost(list(decoder)),
        TransformerCost(heads * transformer["attention_head_dim"], heads, transformer["num_layers"]),
    )


def count_tokens(frames: int, cells: float) -> float:
    return PROMPT_LENGTH + cells * token_rows(frames)


def token_rows(frames: int) -> int:
    """Return the number of tokens along time."""
    return (frames // FRAMES_PER_LATENT + PATCH) // PATCH


def _convolutions(
    channels: list[int], blocks: list[int], halvings: tuple[int, ...], strides: tuple[int, ...]
) -> Iterator[_Convolution]:
    """Yield the causal convolutions of the residual blocks, level by level."""
    for (before, width), count, halved, stride in zip(pairwise(channels), blocks, halvings, strides, strict=True):
        for inputs in (before, *[width] * (2 * count - 1)):
            yield _Convolution(inputs, width, 4**-halved, 1 / stride)


def _vae_cost(convolutions: list[_Convolution]) -> VaeCost:
    # Each convolution remembers two frames. The busiest block also holds a group, and the frames being convolved.
    history = sum(2 * layer.inputs * layer.area for layer in convolutions)
    busiest = max(
        layer.area * ((FRAME_GROUP + 1) * max(layer.inputs, 2 * layer.outputs) + 6 * layer.inputs + LATENT_CHANNELS)
        for layer in convolutions
    )
    others = 1.08  # the resampling, the norms, and the first and last layers
    return VaeCost(
        weights=round(others * sum(TAPS * layer.inputs * layer.outputs for layer in convolutions)),
        values=CELL**2 * (history + busiest),
        operations=others * CELL**2 * sum(2 * TAPS * i * o * area * rate for i, o, area, rate in convolutions),
    )
