"""Self-attention that also looks at keys and values from other tiles, and that can be blurred."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from einops import rearrange
from torch import Tensor
from torch.nn import functional

LENT_FRAMES = 4


class Tokens(NamedTuple):
    """Attention keys and values, each [frames, tokens, channels]. A single frame stands for every frame."""

    keys: Tensor
    values: Tensor


Choose = Callable[[Tokens], Tokens]
"""Picks, from a tile's own tokens, those that it lends."""


@dataclass
class Borrowing:
    """An attention processor for diffusers. It is told before each pass what to borrow, and what to lend."""

    gamma: float = 0
    borrowed: Tokens | None = None
    choose: Choose | None = None
    lent: Tokens | None = None

    def __call__(self, layer: Any, hidden_states: Tensor, **_: object) -> Tensor:
        own = Tokens(layer.to_k(hidden_states), layer.to_v(hidden_states))
        self.lent = self.choose(own) if self.choose else None
        return layer.to_out[0](attend(layer.to_q(hidden_states), own, self.borrowed, layer.heads, self.gamma))


def install(unet: Any) -> list[Borrowing]:
    """Install processors in the first and last two spatial self-attention layers, which work at full size."""
    blocks = [*unet.down_blocks[0].attentions[:2], *unet.up_blocks[-1].attentions[-2:]]
    processors = [Borrowing() for _ in blocks]
    for block, processor in zip(blocks, processors, strict=True):
        block.transformer_blocks[0].attn1.set_processor(processor)
    return processors


def attend(queries: Tensor, own: Tokens, borrowed: Tokens | None, heads: int, gamma: float) -> Tensor:
    """Attend to own and borrowed tokens. A higher `gamma` looks more evenly at all, which suppresses detail."""
    keys, values = own
    if borrowed:
        pairs = zip(own, borrowed, strict=True)
        keys, values = (torch.cat([mine, theirs.expand(len(mine), -1, -1)], dim=1) for mine, theirs in pairs)
    if gamma:
        temperature = (gamma**2 * queries.abs().max().float() * keys.abs().max().float()).clamp(min=1)
        queries = (queries.float() / temperature).to(queries.dtype)
    queries, keys, values = (rearrange(each, "f t (h c) -> f h t c", h=heads) for each in (queries, keys, values))
    return rearrange(functional.scaled_dot_product_attention(queries, keys, values), "f h t c -> f t (h c)")


def subsampled(own: Tokens, width: int, stride: int) -> Tokens:
    """Return what a tile lends to the others of its frames."""
    grids = (rearrange(each, "f (h w) c -> f h w c", w=width)[:, ::stride, ::stride] for each in own)
    return Tokens(*(rearrange(grid, "f h w c -> f (h w) c") for grid in grids))


def pooled(lent: Sequence[Tokens]) -> Tokens:
    return Tokens(*(torch.cat(each, dim=1) for each in zip(*lent, strict=True)))


def most_varied(own: Tokens) -> Tokens:
    """Return what a tile lends to the next in time: the frames whose keys vary most, as they hold the most detail."""
    frames = own.keys.float().std(dim=(1, 2)).topk(min(LENT_FRAMES, len(own.keys))).indices
    return Tokens(*(each[frames].flatten(0, 1)[None] for each in own))
