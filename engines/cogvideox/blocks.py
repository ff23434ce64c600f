"""Cheaper parts for diffusers' transformer blocks. The parity tests hold them to the stock results."""

from typing import Any

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional


def streamline(block: Any, moment: Tensor) -> None:
    """Replace a block's norms and attention. `moment` is the embedding of the only timestep that it will see."""
    block.norm1, block.norm2 = _FixedNorm(block.norm1, moment), _FixedNorm(block.norm2, moment)
    block.attn1.set_processor(Attention())


def turns_for(cosines: Tensor, sines: Tensor, prompt_length: int) -> tuple[Tensor, Tensor]:
    """Return diffusers' rotary tables as `_rotate` takes them. The prompt's tokens come first, and do not turn."""
    signed = torch.stack([-sines[:, ::2], sines[:, 1::2]], dim=2).flatten(1)
    before = (0, 0, prompt_length, 0)
    return functional.pad(cosines, before, value=1)[:, None], functional.pad(signed, before)[:, None]


class _FixedNorm(nn.Module):
    """A norm with the modulation of the one timestep folded in, which drops 0.8 B weights of 5.6."""

    scales: Tensor  # each has a row for the video and one for the prompt
    shifts: Tensor
    gates: Tensor

    def __init__(self, stock: Any, moment: Tensor) -> None:
        super().__init__()
        shifts, scales, gates = stock.linear(stock.silu(moment)).view(2, 3, -1).unbind(1)
        self.eps = stock.norm.eps
        self.register_buffer("scales", stock.norm.weight * (1 + scales))
        self.register_buffer("shifts", stock.norm.bias * (1 + scales) + shifts)
        self.register_buffer("gates", gates.clone())

    def forward(self, video: Tensor, prompt: Tensor, _: Tensor) -> tuple[Tensor, ...]:
        video, prompt = (
            functional.layer_norm(tokens, tokens.shape[2:], self.scales[row], self.shifts[row], self.eps)
            for row, tokens in enumerate((video, prompt))
        )
        return video, prompt, self.gates[0], self.gates[1]


class Attention:
    """An attention processor that keeps heads side by side until they attend, which spares the stock one's copies."""

    def __call__(
        self,
        layer: Any,
        video: Tensor,
        encoder_hidden_states: Tensor,
        attention_mask: None,
        image_rotary_emb: tuple[Tensor, Tensor],
    ) -> tuple[Tensor, Tensor]:
        tokens, heads = torch.cat([encoder_hidden_states, video], dim=1), (layer.heads, -1)
        query = _rotate(layer.norm_q(layer.to_q(tokens).unflatten(2, heads)), *image_rotary_emb)
        key = _rotate(layer.norm_k(layer.to_k(tokens).unflatten(2, heads)), *image_rotary_emb)
        value = layer.to_v(tokens).unflatten(2, heads)
        query, key, value = (rearrange(each, "b t h c -> b h t c") for each in (query, key, value))
        mixed = rearrange(functional.scaled_dot_product_attention(query, key, value), "b h t c -> b t (h c)")
        tokens = layer.to_out[0](mixed)
        return tokens[:, -video.shape[1] :], tokens[:, : -video.shape[1]]


def _rotate(heads: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    """Apply the rotary embedding to pairs of adjacent channels, in the float32 of the tables."""
    swapped = heads.view(-1, 2).flip(1).view_as(heads)
    return (heads * cosines).addcmul_(swapped, sines).to(heads.dtype)
