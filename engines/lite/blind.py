"""Lite's blind network. It gathers what neighboring frames show, which removes grain and recovers detail.

A light pass runs backward through the frames and leaves notes for each. A deeper one then runs forward, with those
notes and with its own features of the frame before. Both follow the optical flow.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import starmap

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from engines.imaging.motion import Motion, stretch
from engines.imaging.pixels import Picture, Size, blur, luma
from engines.runtime.layers import Block, Level, as_tensor, conv
from engines.runtime.network import Heads, as_input, in_strips

NOTES = 16  # channels; few, because many frames' are held at once
NOTED_PIXELS = 2**21  # of those frames together
RUN_UP = 2  # frames
LEVELS = ((32, 1, 1), (48, 1, 0))
HELD = 0.8  # of the frames before, where a steadied picture is still
STILL, MOST_NOISE = 0.3, 0.03**2  # pixels a frame, and the largest squared change that may be grain
SEEN = 8  # channels: a frame as `as_input` gives it, and how it differs from its neighbor

Frames = Callable[[int], Tensor]
Flows = Callable[[int, int], Tensor]
"""For a frame and a neighbor, a batch of the flows that `Motion.step` gives, at the frames' size."""


class Sweep(nn.Module):
    """A pass through the frames. Each step adds what it sees to the features of the last, as far as the two agree."""

    def __init__(self, channels: int, given: int, trunk: nn.Module) -> None:
        super().__init__()
        self.gate = nn.Sequential(conv(SEEN, 16), nn.ReLU(inplace=True), conv(16, channels, side=1))
        self.stem, self.memory, self.trunk = conv(SEEN, channels), conv(channels, channels), trunk
        self.given = conv(given, channels) if given else None

    def forward(self, frame: Tensor, neighbor: Tensor, last: Tensor, given: Tensor | None = None) -> Tensor:
        seen = torch.cat([frame, torch.tanh(4 * (frame - neighbor))], dim=1).to(last.dtype)
        return self.trunk(self._gathered(seen, last, given))

    def _gathered(self, seen: Tensor, last: Tensor, given: Tensor | None) -> Tensor:
        features = self.gate(seen).sigmoid_()
        features = self.memory(features * last if torch.is_grad_enabled() else features.mul_(last))
        features.add_(self.stem(seen))
        return features if self.given is None else features.add_(self.given(given))

    def through(self, order: range, frames: Frames, flows: Flows, notes: Iterable[Tensor] = ()) -> Iterator[Tensor]:
        frame = neighbor = frames(order[0])
        features = self.stem.weight.new_zeros(len(frame), *frame.shape[2:], self.stem.out_channels).permute(0, 3, 1, 2)
        given = iter(notes)
        for index in order:
            if index != order[0]:
                move = _mover(flows(index, index - order.step))
                # Bounded, so that nothing can build up over more frames than training has shown.
                frame, neighbor, features = frames(index), move(frame), move(features).tanh_()
            features = in_strips(self, frame, neighbor, features, *([next(given)] if self.given else []))
            yield features


class Blind(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.back = Sweep(NOTES, 0, Block(NOTES))
        self.forth = Sweep(LEVELS[0][0], NOTES, Level(LEVELS))
        self.heads = Heads(LEVELS[0][0])

    def forward(self, count: int, frames: Frames, flows: Flows) -> Iterator[Tensor]:
        """Yield each frame's features for the heads."""
        return self.forth.through(range(count), frames, flows, self._notes(count, frames, flows))

    def _notes(self, count: int, frames: Frames, flows: Flows) -> Iterator[Tensor]:
        """Yield the backward pass's features. Large frames are taken a few at a time, each few with a run-up."""
        few = max(NOTED_PIXELS // frames(0)[:, 0].numel(), 2 * RUN_UP)
        for start in range(0, count, few):
            order, dtype = range(start, min(start + few + RUN_UP, count))[::-1], self.back.stem.weight.dtype
            passing = zip(order, self.back.through(order, frames, flows), strict=True)
            notes = [each if torch.is_grad_enabled() else each.half() for index, each in passing if index < start + few]
            while notes:
                yield notes.pop().to(dtype)

    @torch.inference_mode()
    def enlarge(
        self, frames: Sequence[Picture], motion: Motion, scale: int, softness: float, steady: bool = False
    ) -> Iterator[Picture]:
        """Yield each frame enlarged. If `steady`, what stands still is held, as a keyframe would hold it."""
        device = self.back.stem.weight.device

        def frame(index: int) -> Tensor:
            return as_input(as_tensor(frames[index]).to(device), torch.tensor([softness], device=device))

        def flow(index: int, neighbor: int) -> Tensor:
            return torch.from_numpy(stretch(motion.step(index, neighbor), Size.of(frames[0])))[None].to(device)

        pairs = zip(frames, self(len(frames), frame, flow), strict=True)
        yield from starmap(partial(self.heads.enlarge, scale=scale), _steadied(pairs, motion) if steady else pairs)


def _steadied(pairs: Iterator[tuple[Picture, Tensor]], motion: Motion) -> Iterator[tuple[Picture, Tensor]]:
    """Fade each frame and its features into those before, where nothing moves. The heads are linear in both."""
    for index, (frame, features) in enumerate(pairs):
        if not index:
            picture, held = frame, features.clone()
        else:
            speed = cv2.magnitude(*cv2.split(stretch(motion.step(index, index - 1), Size.of(frame))))
            change = blur(luma(np.square(frame - picture)), 1)
            noise = 4 * np.median(change[::4, ::4]) + 1e-6
            kept = HELD / (1 + (speed / STILL) ** 2 + np.square(change / min(noise, MOST_NOISE))).astype(np.float32)
            picture = cv2.blendLinear(frame, picture, 1e6 * (1 - kept), 1e6 * kept)
            held.lerp_(features, torch.from_numpy(1 - kept).to(held))
        yield picture, held


def _mover(flow: Tensor) -> Callable[[Tensor], Tensor]:
    """Return a bilinear warp by weighted sums of pixels, which is five times as fast as `grid_sample` here."""
    batch, height, width, _ = flow.shape
    pieces, rows, columns = (torch.arange(count, device=flow.device) for count in (batch, height, width))
    across, down = (columns + flow[..., 0]).clamp_(0, width - 1), (rows[:, None] + flow[..., 1]).clamp_(0, height - 1)
    corner = (pieces[:, None, None] * height + down.long()) * width + across.long()
    right, below = across.frac(), down.frac()
    # A neighbor beyond the edge has no weight, so any pixel will do for it.
    pixels = torch.stack([corner, corner + 1, corner + width, corner + width + 1], -1).clamp_(max=corner.numel() - 1)
    both = right * below
    weights = torch.stack([1 - right - below + both, right - both, below - both, both], -1)

    def move(planes: Tensor) -> Tensor:
        table, shares = planes.permute(0, 2, 3, 1).flatten(0, 2), weights.view(-1, 4).to(planes.dtype)
        moved = functional.embedding_bag(pixels.view(-1, 4), table, mode="sum", per_sample_weights=shares)
        return moved.view(batch, height, width, -1).permute(0, 3, 1, 2)

    return move
