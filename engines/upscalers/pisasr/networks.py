"""Load Stable Diffusion's networks with PiSA-SR's LoRAs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import diffusers
import torch
from torch import Tensor, nn
from torch.nn import functional

from engines.errors import UserError
from engines.runtime.checkpoint_files import read_weights
from engines.runtime.devices import find_device
from engines.runtime.pretrained import embed_empty_prompt, load_pretrained
from engines.upscalers.pisasr.config import LORA, base_folder

ALPHA = 8  # of both LoRAs; the file does not record it

Lora = dict[str, tuple[Tensor, Tensor]]
"""By layer: the tensors that go down to the rank and up again, the second with the LoRA's factor in it."""


class Networks(nn.Module):
    """PiSA-SR's networks. The pixel LoRA is merged in, and the semantic one is kept apart to be run with or without."""

    prompt: Tensor

    def __init__(self, unet: Any, vae: Any, prompt: Tensor, semantic: Lora) -> None:
        super().__init__()
        self.unet, self.vae, self.layers = unet, vae, list(semantic)
        self.downs, self.ups = (nn.ParameterList(pair[side] for pair in semantic.values()) for side in (0, 1))
        self.register_buffer("prompt", prompt)

    @contextmanager
    def with_semantic(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for name, down, up in zip(self.layers, self.downs, self.ups, strict=True):
                hooks.enter_context(self.unet.get_submodule(name).register_forward_hook(partial(_add_lora, down, up)))
            yield


@torch.no_grad()
def load_networks(folder: Path) -> Networks:
    base, saved = base_folder(folder), read_weights(folder / LORA)
    prompt = embed_empty_prompt(base / "text_encoder")
    unet = load_pretrained(diffusers.UNet2DConditionModel, base / "unet")
    vae = load_pretrained(diffusers.AutoencoderKL, base / "vae")
    try:
        pixel, semantic = (_take_lora(saved, family) for family in ("pix", "sem"))
        for name, (down, up) in pixel.items():
            weight = unet.get_submodule(name).weight
            weight += (up.flatten(1) @ down.flatten(1)).view(weight.shape)
        if saved["state_dict_unet"]:
            raise KeyError(min(saved["state_dict_unet"]))
    except (KeyError, AttributeError, RuntimeError) as error:
        raise UserError(f"{folder / LORA} does not fit {base}, at {error}. Download both again.") from error
    is_wide = find_device().kind == "cpu" or find_device().dtype == "float32"
    return Networks(unet, vae, prompt, semantic).to(torch.float32 if is_wide else torch.float16)


def _take_lora(saved: dict[str, Any], family: str) -> Lora:
    """Return one LoRA, removing its tensors from `saved`, so that any which are left over can be noticed."""
    tensors, factor, lora = saved["state_dict_unet"], ALPHA / saved[f"lora_rank_unet_{family}"], Lora()
    for part in ("encoder", "decoder", "others"):
        ending = f".lora_A.default_{part}_{family}.weight"
        for name in [name for name in tensors if name.endswith(ending)]:
            down, up = tensors.pop(name), tensors.pop(name.replace(".lora_A.", ".lora_B."))
            lora[name.removesuffix(ending)] = down.float(), factor * up.float()
    return lora


def _add_lora(down: Tensor, up: Tensor, layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    if isinstance(layer, nn.Conv2d):
        return output + functional.conv2d(functional.conv2d(inputs[0], down, None, layer.stride, layer.padding), up)
    return output + functional.linear(functional.linear(inputs[0], down), up)
