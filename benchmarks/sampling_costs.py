"""Count the operations and the working memory of DC-VSR and StableVSR, at the published size on the meta device.

With --time, each piece of work is run and timed on the best device instead, with random weights.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import diffusers
import torch
from torch.utils.flop_counter import FlopCounterMode
from tracing import Allocations, AsIfCuda

from engines.dcvsr import published as svd
from engines.dcvsr.attention import Tokens, install
from engines.runtime.devices import find_device
from engines.stablevsr import published as stablevsr
from engines.stablevsr.sampling import Networks

DEVICE = find_device().kind if "--time" in sys.argv else "meta"


def measure(name: str, work: Callable[[], object]) -> None:
    if DEVICE != "meta":
        with torch.no_grad():
            for _ in range(2):  # the first warms up
                began = time.perf_counter()
                work()
                getattr(torch, DEVICE).synchronize()
        print(f"{name:52} {time.perf_counter() - began:6.2f} s")
        return
    with torch.no_grad(), AsIfCuda(), Allocations() as allocations:
        work()
    with torch.no_grad(), AsIfCuda(), FlopCounterMode(display=False) as counter:
        work()
    print(f"{name:52} {counter.get_total_flops() / 1e12:6.2f} TFLOP {allocations.peak / 2e6:7.0f} million values")


def build(kind: Any, config: dict[str, Any]) -> Any:
    return torch.nn.Module.to(kind.from_config(config), DEVICE, torch.bfloat16)


def blank(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.bfloat16)


def main() -> None:
    with torch.device(DEVICE):
        unet, vae = (
            build(diffusers.UNetSpatioTemporalConditionModel, svd.UNET),
            build(diffusers.AutoencoderKLTemporalDecoder, svd.VAE),
        )
        for layer in install(unet):
            layer.borrowed = Tokens(*blank(2, 1, 4 * 64 * 64, 320))
        given = (blank(1, 14, 8, 64, 64), blank(), blank(1, 1, 1024), blank(1, 3))
        measure("DC-VSR: the U-Net on a tile, with TAP", lambda: unet(*given))
        measure("DC-VSR: decoding 14 frames of 512×512", lambda: vae.decode(blank(14, 4, 64, 64), num_frames=14))

        networks = Networks(
            build(diffusers.UNet2DConditionModel, stablevsr.UNET),
            build(diffusers.ControlNetModel, stablevsr.CONTROLNET),
            build(diffusers.AutoencoderKL, stablevsr.VAE),
            None,
            blank(1, 77, 1024),
        )
        latent, frame = blank(1, 4, 256, 256), blank(1, 3, 256, 256)
        measure(
            "StableVSR: a step of a 256×256 source",
            lambda: networks.velocity(latent, frame, 1, networks.decode(latent)),
        )


if __name__ == "__main__":
    main()
