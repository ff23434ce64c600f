"""Count the memory of a training step of each large engine, at the published size on the meta device."""

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import diffusers
import numpy as np
import torch
import transformers
from random_weights import random_checkpoint
from torch import Tensor
from torch.nn import functional
from tracing import Allocations, fused_attention

from engines.cogvideox.course import SPARKVSR_COURSE, load_lesson
from engines.dcvsr import course as dcvsr
from engines.dcvsr import published as svd
from engines.perception.vgg import STAGES
from engines.runtime.hardware import GB
from engines.stablevsr import course as stablevsr
from engines.stablevsr import published
from engines.stablevsr.sampling import Networks
from engines.training.course import Course, Lesson, Pair, Setup
from engines.training.scenes import SCALE
from sparkui.models.calibration import guesses
from sparkui.models.weights import models_folder

CLIP = {"hidden_size": 1280, "intermediate_size": 5120, "num_hidden_layers": 32, "num_attention_heads": 16}
VGG_VALUES = sum(3 * len(stage) * min(64 * 2**level, 512) / 4**level for level, stage in enumerate(STAGES))


def build(kind: Any, config: dict[str, Any]) -> Any:
    with torch.device("meta"):
        return torch.nn.Module.to(kind.from_config(config), "meta", torch.bfloat16).requires_grad_(False)


def as_large_as_dists(given: Tensor, wanted: Tensor) -> Tensor:
    """Hold three float32 values for each of VGG's features of one pair, which is what DISTS keeps."""
    return torch.cat([given[:1], wanted[:1]])[:, :1].repeat(1, round(VGG_VALUES), 1, 1).exp().mean()


def load_dcvsr(setup: Setup) -> Lesson[Pair]:
    with torch.device("meta"):
        config = transformers.CLIPVisionConfig.from_dict(CLIP | {"projection_dim": 1024, "patch_size": 14})
        clip = torch.nn.Module.to(transformers.CLIPVisionModelWithProjection(config), torch.bfloat16)
    unet = build(diffusers.UNetSpatioTemporalConditionModel, svd.UNET)
    return dcvsr.make_lesson(unet, build(diffusers.AutoencoderKLTemporalDecoder, svd.VAE), clip, setup)


def load_stablevsr(setup: Setup) -> Lesson[Pair]:
    networks = Networks(
        build(diffusers.UNet2DConditionModel, published.UNET),
        build(diffusers.ControlNetModel, published.CONTROLNET),
        build(diffusers.AutoencoderKL, published.VAE),
        diffusers.DDPMScheduler(**published.SCHEDULER),
        torch.empty(1, 77, 1024, device="meta", dtype=torch.bfloat16),
    )
    still = torch.zeros(1, 2, *stablevsr.STABLEVSR_COURSE.crop)
    return stablevsr.make_lesson(networks, lambda _frames: lambda _own, _other: still, setup)


def count(course: Course, load: Callable[[Setup], Lesson[Pair]]) -> None:
    options = course.model.options(**guesses(course.model))  # type: ignore[arg-type]
    lesson = load(Setup(models_folder() / course.name, options, "meta", "bfloat16", course.rank, as_large_as_dists))
    learning = sum(weight.numel() for weight in lesson.network.parameters() if weight.requires_grad)
    torch.nn.Module.to(lesson.network, torch.bfloat16)  # as autocast would, which the meta device lacks
    for stage in course.stages:
        truth = np.zeros((stage.frames, *course.crop[::-1], 3), np.uint8)
        pair = Pair(small := truth[:, ::SCALE, ::SCALE], truth, small, 0)
        with patch.object(functional, "scaled_dot_product_attention", fused_attention), Allocations() as allocations:
            torch.autograd.backward(lesson.loss(stage, [pair], np.random.default_rng(0)))
        assert course.bulk
        total = 2 * course.bulk.weights + 16 * learning + allocations.peak
        figures = f"{learning / 1e6:4.0f} million learn; {allocations.peak / 2e9:.2f} billion values at the peak"
        print(f"{course.name:10} {stage.name:10} {figures}; {total / GB:.1f} GB in all", flush=True)


if __name__ == "__main__":
    count(SPARKVSR_COURSE, lambda setup: load_lesson(True, random_checkpoint("meta"), setup))
    count(dcvsr.DCVSR_COURSE, load_dcvsr)
    count(stablevsr.STABLEVSR_COURSE, load_stablevsr)
