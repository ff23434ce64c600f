"""Run diffusers' CogVideoX VAE a frame at a time. The tests hold its results to those of the stock forward pass.

That pass makes several copies of a whole group of frames in every layer, and fails on large ones. Here a causal
convolution is a 2-D one over three frames stacked as channels, norms are one multiply-add, and sums are made in place.
On a GPU, a few passes over a frame cost as much as convolving it, so biases are carried along instead of being added.

A frame is [1, channel, row, column], stored channels-last. A group is a list of them, which each step changes in place.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional

from engines.cogvideox.variant import FRAME_GROUP, FRAMES_PER_LATENT, LATENT_CHANNELS

Layer = Any  # one of diffusers' modules, whose parts are unknown to type checkers
Affine = tuple[Tensor, Tensor]  # a scale and a shift
History = dict[nn.Module, list[Tensor]]
"""The last two frames that each convolution saw. This is all that passes from one group to the next."""


def flatten_time(vae: nn.Module) -> None:
    """Turn each 3-D convolution into the 2-D one that takes its frames side by side."""
    for name, layer in list(vae.named_modules()):
        if isinstance(layer, nn.Conv3d):
            frames, side, _ = layer.kernel_size
            flat = nn.Conv2d(frames * layer.in_channels, layer.out_channels, side, padding=side // 2, device="meta")
            weight = rearrange(layer.weight, "out inputs time h w -> out (time inputs) h w")
            flat.load_state_dict({"weight": weight, "bias": layer.bias}, assign=True)
            vae.set_submodule(name, flat)
    for weight in vae.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)


def encode(vae: Layer, frames: Iterable[Tensor]) -> Iterator[Tensor]:
    """Encode 8n+1 frames in -1..1, yielding the latents' means as [time, row, column, channel] for each group."""
    encoder, history = vae.encoder, History()
    for group in _groups(frames, FRAME_GROUP):
        group = _convolve_plainly(encoder.conv_in, group, history)
        for block in (*encoder.down_blocks, encoder.mid_block):
            _add_residuals(block.resnets, group, (), history)
            for downsampler in getattr(block, "downsamplers", None) or ():
                _downsample(downsampler, group)
        yield _finish(encoder, group, (), history)[..., :LATENT_CHANNELS]


def decode(vae: Layer, latents: Iterable[Tensor]) -> Iterator[Tensor]:
    """Decode 2n+1 latents, yielding frames in about -1..1 as [time, row, column, channel] for each group."""
    decoder, history = vae.decoder, History()
    for own in _groups(latents, FRAME_GROUP // FRAMES_PER_LATENT):
        group = _convolve_plainly(decoder.conv_in, own, history)
        for block in (decoder.mid_block, *decoder.up_blocks):
            _add_residuals(block.resnets, group, own, history)
            for upsampler in getattr(block, "upsamplers", None) or ():
                _upsample(upsampler, group)
        yield _finish(decoder, group, own, history)


def _groups(frames: Iterable[Tensor], size: int) -> Iterator[list[Tensor]]:
    """Yield frames in groups, the first with one more, as in training, since the norms' statistics are a group's."""
    remaining = (frame.contiguous(memory_format=torch.channels_last) for frame in frames)
    yield list(islice(remaining, size + 1))
    while group := list(islice(remaining, size)):
        yield group


def _add_residuals(blocks: Layer, group: list[Tensor], latents: Sequence[Tensor], history: History) -> None:
    owed = torch.zeros(blocks[0].out_channels, device=group[0].device)  # the biases that the group still lacks
    for block in blocks:
        widens = block.in_channels != block.out_channels  # only ever the first, when nothing is owed
        affines, hidden = _affines(block.norm1, group, 0 if widens else owed, latents), []
        for index, frame in enumerate(_convolve(block.conv1, group, affines, history)):
            hidden.append(frame)
            if widens:
                group[index] = block.conv_shortcut(group[index])
        affines = _affines(block.norm2, hidden, block.conv1.conv.bias, latents)
        for frame, residual in zip(group, _convolve(block.conv2, hidden, affines, history), strict=True):
            frame += residual
        owed += block.conv2.conv.bias
    for frame in group:
        frame += owed.to(frame.dtype)[:, None, None]


def _finish(half: Layer, group: list[Tensor], latents: Sequence[Tensor], history: History) -> Tensor:
    frames = list(_convolve(half.conv_out, group, _affines(half.norm_out, group, 0, latents), history))
    return torch.cat(frames).permute(0, 2, 3, 1).float() + half.conv_out.conv.bias


def _convolve_plainly(layer: Layer, group: Sequence[Tensor], history: History) -> list[Tensor]:
    return [frame.add_(layer.conv.bias[:, None, None]) for frame in _convolve(layer, group, (), history)]


def _convolve(layer: Layer, group: Sequence[Tensor], affines: Sequence[Affine], history: History) -> Iterator[Tensor]:
    """Activate each frame, if there are `affines`, and convolve it with the two before it, leaving out the bias.

    Each frame overwrites the oldest in a ring of three, and the weights turn to match: they are far smaller to move.
    """
    _, channels, height, width = group[0].shape
    ring = group[0].new_empty(1, height, width, 3 * channels).permute(0, 3, 1, 2)
    slots = deque(ring.chunk(3, dim=1))
    weight = layer.conv.weight.permute(0, 2, 3, 1)
    for index in range(len(group)):
        if affines:
            _activate(group[index], *affines[index], slots[2])
        else:
            slots[2].copy_(group[index])
        if index == 0:
            _recall(history.pop(layer, [slots[2], slots[2]]), slots)
        yield functional.conv2d(ring, weight.roll(index * channels, 3).permute(0, 3, 1, 2), padding=1)
        slots.rotate(-1)
    history[layer] = [slots[0].clone(), slots[1].clone()]


def _recall(frames: Sequence[Tensor], slots: Sequence[Tensor]) -> None:
    for frame, slot in zip(frames, slots, strict=False):
        slot.copy_(frame)


def _affines(norm: Layer, group: Sequence[Tensor], owed: Tensor | float, latents: Sequence[Tensor]) -> list[Affine]:
    """Return `norm` as a scale and shift for each frame. In the decoder, each latent also modulates its pixels."""
    scale, shift = _standardizing(norm.norm_layer if latents else norm, group, owed)
    dtype = group[0].dtype
    if not latents:
        return [(scale.to(dtype), shift.to(dtype))] * len(group)
    # At the latents' size: enlarging them first, as the stock pass does, gives the same values at far more cost.
    gains = [(norm.conv_y.conv(latent), norm.conv_b.conv(latent)) for latent in latents]
    affines = [((scale * gain).to(dtype), torch.addcmul(bias, shift, gain).to(dtype)) for gain, bias in gains]
    alone = len(group) % 2  # a film's first frame has a latent to itself
    shared = affines[alone:]
    return affines[:alone] + [affine for affine in shared for _ in range((len(group) - alone) // len(shared))]


def _standardizing(norm: nn.GroupNorm, group: Sequence[Tensor], owed: Tensor | float) -> Affine:
    """Return the float32 scale and shift by channel with which `norm` would treat the group plus `owed`."""
    # Rows first and then the rest, so that no one sum is long enough to lose precision.
    sums, squares = zip(*map(_row_sums, group), strict=True)
    width, per_group = group[0].shape[3], norm.num_channels // norm.num_groups
    mean, square = (torch.cat(rows).mean((0, 2)) / width for rows in (sums, squares))
    moments = mean + owed, square + (2 * mean + owed) * owed
    mean, square = (each.view(-1, per_group).mean(1).repeat_interleave(per_group) for each in moments)
    scale = norm.weight * torch.rsqrt((square - mean**2).clamp(min=0) + norm.eps)
    return scale.view(1, -1, 1, 1), (norm.bias + (owed - mean) * scale).view(1, -1, 1, 1)


def _row_sums(frame: Tensor) -> tuple[Tensor, Tensor]:
    """Return the sums along each row of the values, and of their squares."""
    sums = frame.sum(3, dtype=torch.float32)
    if frame.is_cpu:  # where the norm below is not vectorized
        return sums, frame.float().square().sum(3)
    return sums, torch.linalg.vector_norm(frame, dim=3, dtype=torch.float32).square()


def _activate(frame: Tensor, scale: Tensor, shift: Tensor, out: Tensor) -> None:
    """Scale, shift and apply SiLU. `scale` and `shift` are smaller than the frame: each pixel serves a block of it."""
    rows, columns = scale.shape[2:]

    def in_blocks(tensor: Tensor) -> Tensor:
        return tensor.permute(0, 2, 3, 1).view(rows, tensor.shape[2] // rows, columns, -1, tensor.shape[1])

    torch.ops.aten.silu.out(torch.addcmul(in_blocks(shift), in_blocks(frame), in_blocks(scale)), out=in_blocks(out))


def _downsample(layer: Layer, group: list[Tensor]) -> None:
    if layer.compress_time:
        alone = len(group) % 2
        pairs = zip(group[alone::2], group[alone + 1 :: 2], strict=True)
        group[alone:] = [one.lerp_(other, 0.5) for one, other in pairs]
    for index in range(len(group)):
        group[index] = layer.conv(functional.pad(group[index], (0, 1, 0, 1)))


def _upsample(layer: Layer, group: list[Tensor]) -> None:
    # Doubling pixels and convolving 3×3 is one transposed 4×4 convolution, with four taps a pixel in place of nine.
    wider = functional.avg_pool2d(layer.conv.weight.float(), 2, stride=1, padding=1, divisor_override=1)
    weight = wider.flip(2, 3).transpose(0, 1).to(group[0].dtype, memory_format=torch.channels_last)
    for index in range(len(group)):
        group[index] = functional.conv_transpose2d(group[index], weight, layer.conv.bias, stride=2, padding=1)
    if layer.compress_time:  # after the convolution, which would only do each frame twice
        alone = len(group) % 2
        group[alone:] = [copy for frame in group[alone:] for copy in (frame, frame.clone())]
