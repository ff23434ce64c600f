"""Run diffusers' CogVideoX VAE a frame at a time. The tests hold its results to those of the stock forward pass.

That pass makes several copies of a whole group of frames in every layer, and fails on large ones. Here a causal
convolution is a 2-D one over three frames stacked as channels, norms are one multiply-add, and sums are made in place.

A frame is [1, channel, row, column], stored channels-last. A group is a list of them, which each step changes in place.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from engines.cogvideox.variant import FRAME_GROUP, FRAMES_PER_LATENT, LATENT_CHANNELS

Layer = Any  # one of diffusers' modules, whose parts are unknown to type checkers
History = dict[nn.Module, list[Tensor]]
"""The last two frames that each convolution saw. This is all that passes from one group to the next."""


def flatten_time(vae: nn.Module) -> None:
    """Turn each 3-D convolution into the 2-D one that takes its frames side by side."""
    for name, layer in list(vae.named_modules()):
        if isinstance(layer, nn.Conv3d):
            frames, side, _ = layer.kernel_size
            flat = nn.Conv2d(frames * layer.in_channels, layer.out_channels, side, padding=side // 2, device="meta")
            flat.load_state_dict(
                {"weight": layer.weight.transpose(1, 2).flatten(1, 2), "bias": layer.bias}, assign=True
            )
            vae.set_submodule(name, flat)
    for weight in vae.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)


def encode(vae: Layer, frames: Iterable[Tensor]) -> Iterator[Tensor]:
    """8n+1 frames in -1..1 to the means of their latents, [time, row, column, channel] for each group."""
    encoder, history = vae.encoder, History()
    for group in _groups(frames, FRAME_GROUP):
        group = [_convolve(encoder.conv_in, frame, history) for frame in group]
        for block in (*encoder.down_blocks, encoder.mid_block):
            for resnet in block.resnets:
                _add_residual(resnet, group, (), history)
            for downsampler in getattr(block, "downsamplers", None) or ():
                _downsample(downsampler, group)
        yield _finish(encoder, group, (), history)[..., :LATENT_CHANNELS]


def decode(vae: Layer, latents: Iterable[Tensor]) -> Iterator[Tensor]:
    """2n+1 latents to frames in about -1..1, [time, row, column, channel] for each group."""
    decoder, history = vae.decoder, History()
    for own in _groups(latents, FRAME_GROUP // FRAMES_PER_LATENT):
        group = [_convolve(decoder.conv_in, latent, history) for latent in own]
        for block in (decoder.mid_block, *decoder.up_blocks):
            for resnet in block.resnets:
                _add_residual(resnet, group, own, history)
            for upsampler in getattr(block, "upsamplers", None) or ():
                _upsample(upsampler, group)
        yield _finish(decoder, group, own, history)


def _groups(frames: Iterable[Tensor], size: int) -> Iterator[list[Tensor]]:
    """As in training, since the norms' statistics are a group's: the first has one frame more."""
    remaining = (frame.contiguous(memory_format=torch.channels_last) for frame in frames)
    yield list(islice(remaining, size + 1))
    while group := list(islice(remaining, size)):
        yield group


def _add_residual(block: Layer, group: list[Tensor], latents: Sequence[Tensor], history: History) -> None:
    hidden = []
    for index, active in enumerate(_activate(block.norm1, group, latents)):
        hidden.append(_convolve(block.conv1, active, history))
        if block.in_channels != block.out_channels:
            group[index] = block.conv_shortcut(group[index])
    for frame, active in zip(group, _activate(block.norm2, hidden, latents), strict=True):
        frame += _convolve(block.conv2, active, history)


def _finish(half: Layer, group: list[Tensor], latents: Sequence[Tensor], history: History) -> Tensor:
    frames = [_convolve(half.conv_out, active, history) for active in _activate(half.norm_out, group, latents)]
    return torch.cat(frames).permute(0, 2, 3, 1).float()


def _convolve(layer: Layer, frame: Tensor, history: History) -> Tensor:
    recent = [*history.get(layer, [frame, frame]), frame]
    history[layer] = recent[1:]
    return layer.conv(torch.cat(recent, dim=1))


def _activate(norm: Layer, group: Sequence[Tensor], latents: Sequence[Tensor]) -> Iterator[Tensor]:
    """Normalize, and apply SiLU. In the decoder, each latent also scales and shifts the pixels that it becomes."""
    scale, shift = _standardizing(norm.norm_layer if latents else norm, group)
    affines = [(scale, shift)]
    if latents:
        # At the latents' size: enlarging them first, as the stock pass does, gives the same values at far more cost.
        gains = [(norm.conv_y.conv(latent), norm.conv_b.conv(latent)) for latent in latents]
        affines = [(scale * gain, shift * gain + bias) for gain, bias in gains]
    alone = len(group) % 2 if len(affines) > 1 else 0  # a film's first frame has a latent to itself
    for index, frame in enumerate(group):
        source = alone + (index - alone) * (len(affines) - alone) // (len(group) - alone) if index else 0
        yield functional.silu(_multiply_add(frame, *affines[source]), inplace=True)


def _standardizing(norm: nn.GroupNorm, group: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The scale and shift for each channel that `norm` comes to on this group, in float32."""
    # Rows first and then the rest, so that no one sum is long enough to lose precision.
    sums = torch.cat([frame.sum(3, dtype=torch.float32) for frame in group])
    squares = torch.cat([_row_squares(frame) for frame in group])
    width, per_group = group[0].shape[3], norm.num_channels // norm.num_groups
    mean, square = (
        (rows.mean((0, 2)) / width).view(-1, per_group).mean(1).repeat_interleave(per_group) for rows in (sums, squares)
    )
    scale = norm.weight * torch.rsqrt((square - mean**2).clamp(min=0) + norm.eps)
    return scale.view(1, -1, 1, 1), (norm.bias - mean * scale).view(1, -1, 1, 1)


def _row_squares(frame: Tensor) -> Tensor:
    if frame.is_cpu:  # where the norm below is not vectorized
        return frame.float().square().sum(3)
    return torch.linalg.vector_norm(frame, dim=3, dtype=torch.float32).square()


def _multiply_add(frame: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """`scale` and `shift` are smaller than the frame, and each of their pixels serves a block of its pixels."""
    (_, channels, height, width), (rows, columns) = frame.shape, scale.shape[2:]

    def in_blocks(tensor: Tensor) -> Tensor:
        return tensor.permute(0, 2, 3, 1).reshape(rows, tensor.shape[2] // rows, columns, -1, channels).to(frame.dtype)

    result = torch.addcmul(in_blocks(shift), in_blocks(frame), in_blocks(scale))
    return result.reshape(1, height, width, channels).permute(0, 3, 1, 2)


def _downsample(layer: Layer, group: list[Tensor]) -> None:
    if layer.compress_time:
        alone = len(group) % 2
        group[alone:] = [
            one.lerp_(other, 0.5) for one, other in zip(group[alone::2], group[alone + 1 :: 2], strict=True)
        ]
    for index in range(len(group)):
        group[index] = layer.conv(functional.pad(group[index], (0, 1, 0, 1)))


def _upsample(layer: Layer, group: list[Tensor]) -> None:
    for index in range(len(group)):
        group[index] = layer.conv(functional.interpolate(group[index], scale_factor=2))
    if layer.compress_time:  # after the convolution, which would only do each frame twice
        alone = len(group) % 2
        group[alone:] = [copy for frame in group[alone:] for copy in (frame, frame.clone())]
