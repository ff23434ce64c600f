"""SparkVSR's networks with random weights, whose speed and memory are those of the real ones.

Run as a script, it writes a small checkpoint in the published layout, for benchmarks of everything around the networks.
"""

import json
import math
import sys
import zlib
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor

from engines.cogvideox import published
from engines.cogvideox.networks import Checkpoint
from engines.cogvideox.variant import PROMPT_LENGTH
from engines.runtime.checkpoint_files import SCHEDULER, network_names
from engines.runtime.tensors import Tensors

PROMPT_SHAPE = (PROMPT_LENGTH, 4096)
SMALL_VAE = published.VAE | {"block_out_channels": [8, 16, 16, 32], "layers_per_block": 1, "norm_num_groups": 4}
SMALL_TRANSFORMER = published.TRANSFORMER | {"num_layers": 2, "num_attention_heads": 1}
SCHEDULE = {"prediction_type": "v_prediction", "rescale_betas_zero_snr": True, "snr_shift_scale": 1.0}


def empty_network(name: str, config: dict[str, Any]) -> Any:
    kinds: dict[str, Any] = {
        "vae": diffusers.AutoencoderKLCogVideoX,
        "transformer": diffusers.CogVideoXTransformer3DModel,
    }
    with torch.device("meta"):
        return kinds[name].from_config(config).eval()


def random_checkpoint(
    device: str, vae: dict[str, Any] = published.VAE, transformer: dict[str, Any] = published.TRANSFORMER
) -> Checkpoint:
    """Each tensor is drawn on `device` when it is read, and is the same every time."""
    configs = {"vae": vae, "transformer": transformer, "scheduler": SCHEDULE}

    def tensors(network: str) -> Tensors:
        shapes = {name: tensor.shape for name, tensor in empty_network(network, configs[network]).state_dict().items()}

        def read(name: str) -> Tensor:
            shape = shapes[name]
            if len(shape) == 1 or device == "meta":
                return torch.full(shape, float(name.endswith("weight")), device=device)
            generator = torch.Generator(device).manual_seed(zlib.crc32(name.encode()))
            return torch.randn(shape, generator=generator, device=device) / math.sqrt(math.prod(shape[1:]))

        return Tensors("random weights", shapes, read)

    return Checkpoint(configs, tensors, lambda: np.zeros(PROMPT_SHAPE, np.float32))


def write_small_checkpoint(folder: Path) -> None:
    checkpoint = random_checkpoint("cpu", SMALL_VAE, SMALL_TRANSFORMER)
    for network, config in checkpoint.configs.items():
        (folder / network).mkdir(parents=True)
        (folder / (SCHEDULER if network == "scheduler" else f"{network}/config.json")).write_text(json.dumps(config))
    for network in ("vae", "transformer"):
        tensors = checkpoint.tensors(network)
        save_file({name: tensors.read(name) for name in tensors.shapes}, folder / network_names(network)[1])
    save_file({"prompt_embedding": torch.zeros(PROMPT_SHAPE)}, folder / published.PROMPT.name)


if __name__ == "__main__":
    write_small_checkpoint(Path(sys.argv[1]))
