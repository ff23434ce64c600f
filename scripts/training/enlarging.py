"""Train the blind network or the upscaler, on patches of pictures with random blur, grain and compression."""

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from engines.contract import SCALES
from engines.network import Network
from engines.pixels import Picture, Size, blur, luma, resize

PATCH = 40  # source pixels on a side
MARGIN = 8  # degraded with the patch and then cut off, so that codec blocks fall anywhere
BATCH = 12
SCALE_ODDS = (0.15, 0.15, 0.1, 0.6)  # most film is enlarged four times


def usable_sizes(pictures: list[Picture]) -> list[Picture]:
    """8-bit pictures, each also reduced, which gives finer detail per pixel than any camera does."""
    pairs = ((picture, resize(picture, Size.of(picture).within(max(picture.shape) * 2 // 3))) for picture in pictures)
    return [each for pair in pairs for each in pair if min(each.shape[:2]) > (PATCH + MARGIN) * max(SCALES)]


def pick_patch(photograph: Picture, side: int, random: np.random.Generator) -> Picture:
    top, left = (random.integers(length - side) for length in photograph.shape[:2])
    patch = np.rot90(photograph[top : top + side, left : left + side], int(random.integers(4)))
    patch = np.ascontiguousarray(patch[:, :: random.choice((1, -1))], np.float32) / 255
    if random.random() < 0.25:
        patch = luma(patch)[..., None].repeat(3, axis=2)
    return patch * np.float32(random.uniform(0.7, 1))


def degrade(truth: Picture, scale: int, random: np.random.Generator) -> Picture:
    """Soften, reduce, add grain and compress. Each step is sometimes absent, so that clean film is left alone."""
    if random.random() < 0.85:
        softness = random.uniform(0.1, 0.5) if random.random() < 0.65 else random.uniform(0.5, 1.2)
        truth = blur(truth, softness * scale)
    source = resize(truth, Size(PATCH + MARGIN, PATCH + MARGIN))
    if random.random() < 0.8:
        grain = random.standard_normal((*source.shape[:2], random.choice((1, 3), p=(0.7, 0.3))), np.float32)
        if random.random() < 0.3:
            grain = 2 * blur(grain, random.uniform(0.5, 0.8)).reshape(grain.shape)
        source = source + grain * min(random.exponential(3.5), 14) / 255
    levels = (source[..., ::-1].clip(0, 1) * 255).round().astype(np.uint8)
    if random.random() < 0.85:
        # WebP stands in for H.264: both predict blocks, filter their edges and halve the color resolution.
        suffix, quality = (
            (".jpg", cv2.IMWRITE_JPEG_QUALITY) if random.random() < 0.4 else (".webp", cv2.IMWRITE_WEBP_QUALITY)
        )
        decoded = cv2.imdecode(
            cv2.imencode(suffix, levels, (quality, int(random.integers(50, 98))))[1], cv2.IMREAD_COLOR
        )
        levels = np.asarray(decoded)
    return levels[..., ::-1].astype(np.float32) / 255


def make_batch(photographs: list[Picture], scale: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    sources, truths = [], []
    for index in random.integers(len(photographs), size=BATCH):
        truth = pick_patch(photographs[index], (PATCH + MARGIN) * scale, random)
        start = random.integers(MARGIN)
        small, large = slice(start, start + PATCH), slice(start * scale, (start + PATCH) * scale)
        sources.append(degrade(truth, scale, random)[small, small])
        truths.append(truth[large, large])
    return _as_batch(sources), _as_batch(truths)


def train_enlarger(network: Network, photographs: list[Picture], steps: int, seed: int, bfloat16: bool) -> None:
    random, device = np.random.default_rng(seed), network.stem.weight.device
    for head in network.heads.parameters():
        nn.init.zeros_(head)  # start from bicubic
    # Muon needs far fewer steps than Adam but takes only matrices, so it is given views of the blocks' kernels.
    kernels = {weight: _as_matrix(weight.detach()) for weight in network.blocks.parameters() if weight.ndim == 4}
    optimizers = [
        torch.optim.Muon(kernels.values(), lr=3e-3, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam([weight for weight in network.parameters() if weight not in kernels], lr=1e-3),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 100, 1 - step / steps))
        for optimizer in optimizers
    ]
    losses = []
    for step in range(1, steps + 1):
        scale = int(random.choice(SCALES, p=SCALE_ODDS))
        sources, truths = (part.to(device) for part in make_batch(photographs, scale, random))
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            loss = nn.functional.smooth_l1_loss(network(sources, scale), truths, beta=0.01)
        network.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        for weight, matrix in kernels.items():
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step} of {steps}: loss {np.mean(losses[-200:]):.5f}", flush=True)


def _as_batch(pictures: list[Picture]) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
