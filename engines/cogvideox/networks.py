"""Load the networks of a published checkpoint folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor

from engines.cogvideox.variant import CogVideoXOptions
from engines.contract import Setup
from engines.errors import UserError

TIMESTEP = 399  # the models were trained to see the enlarged source as a picture with this much noise
PROMPT_LENGTH = 226
END_OF_TEXT = 1


@dataclass(frozen=True)
class Networks:
    vae: Any  # diffusers' classes hide their methods from type checkers
    transformer: Any
    prompt: Tensor  # the empty prompt's embedding, on the networks' device and in their dtype
    signal: float  # the schedule's cumulative alpha at TIMESTEP


def load_networks(setup: Setup[CogVideoXOptions]) -> Networks:
    for library in (diffusers, transformers):
        library.utils.logging.disable_progress_bar()
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    dtype = getattr(torch, setup.dtype or "bfloat16")
    prompt = _embed_empty_prompt(setup.weights, dtype).to(device)
    vae = _load(diffusers.AutoencoderKLCogVideoX, setup.weights / "vae", dtype).to(device)
    transformer = _load(diffusers.CogVideoXTransformer3DModel, setup.weights / "transformer", dtype).to(device)
    if setup.options.vae_tiling and not setup.raw:
        vae.enable_tiling()
    scheduler = diffusers.CogVideoXDDIMScheduler.from_pretrained(setup.weights / "scheduler")
    return Networks(vae, transformer, prompt, float(scheduler.alphas_cumprod[TIMESTEP]))


@torch.inference_mode()
def _embed_empty_prompt(folder: Path, dtype: torch.dtype) -> Tensor:
    """T5 runs once, on the CPU, and is gone before the transformer loads. The models were trained with no mask."""
    tokens = torch.zeros(1, PROMPT_LENGTH, dtype=torch.long)
    tokens[0, 0] = END_OF_TEXT
    return _load(transformers.T5EncoderModel, folder / "text_encoder", dtype)(tokens)[0]


def _load(network: Any, folder: Path, dtype: torch.dtype) -> Any:
    try:
        loaded, report = network.from_pretrained(folder, dtype=dtype, use_safetensors=True, output_loading_info=True)
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"The weights in {folder} are damaged or incomplete. Download them again.") from error
    # The libraries only warn of missing tensors, and would go on with random ones.
    if report["missing_keys"]:
        raise UserError(f"The weights in {folder} lack {min(report['missing_keys'])}. Download them again.")
    return loaded
