"""The networks of a checkpoint. Each is loaded when it is first needed, so that work found in the cache loads none."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor

from engines.cogvideox.checkpoint import has_text_encoder, shards
from engines.cogvideox.planner import MemoryPlan
from engines.cogvideox.published import PROMPT
from engines.cogvideox.transformer import load_transformer, signal_at_timestep
from engines.cogvideox.vae import flatten_time
from engines.cogvideox.variant import PROMPT_LENGTH
from engines.contract import Array, ArrayCache
from engines.errors import UserError
from engines.runtime.adapters import base_of, read_adapter
from engines.runtime.checkpoint_files import SCHEDULER, read_json
from engines.runtime.tensors import Tensors, fill, open_tensors

END_OF_TEXT = 1


@dataclass(frozen=True)
class Checkpoint:
    configs: dict[str, Any]  # of the vae, the transformer and the scheduler
    tensors: Callable[[str], Tensors]  # of the vae or the transformer
    prompt: Callable[[], Array]  # the empty prompt's embedding


def open_checkpoint(weights: Path, cached: ArrayCache) -> Checkpoint:
    """Open a published folder, or an adapter over one."""
    folder = base_of(weights)
    configs = {network: read_json(folder / network / "config.json") for network in ("vae", "transformer")}

    def tensors(network: str) -> Tensors:
        own = open_tensors(shards(folder / network))
        adapted = read_adapter(weights if network == "transformer" else folder, own.shapes)
        return replace(own, read=lambda name: adapted(name, own.read(name)))

    prompt = partial(cached, "prompt", partial(_embed_empty_prompt, folder))
    return Checkpoint(configs | {"scheduler": read_json(folder / SCHEDULER)}, tensors, prompt)


def load_as_published(kind: Any, checkpoint: Checkpoint, name: str, device: str, dtype: torch.dtype) -> Any:
    with torch.device("meta"):
        network = kind.from_config(checkpoint.configs[name]).eval()
    (tensors := checkpoint.tensors(name)).check(network)
    for child, part in network.named_children():
        fill(part, tensors, child, device, dtype)
    return network


@dataclass(frozen=True)
class Networks:
    checkpoint: Checkpoint
    plan: MemoryPlan
    compiled: bool = False

    @cached_property
    def dtype(self) -> torch.dtype:
        return getattr(torch, self.plan.dtype)

    @cached_property
    def signal(self) -> float:
        return signal_at_timestep(self.checkpoint.configs["scheduler"])

    @cached_property
    def prompt(self) -> Tensor:
        return torch.from_numpy(self.checkpoint.prompt())[None].to(self.plan.device, self.dtype)

    @cached_property
    def transformer(self) -> Any:
        config, tensors = self.checkpoint.configs["transformer"], self.checkpoint.tensors("transformer")
        return load_transformer(config, tensors, self.plan, self.compiled)

    @cached_property
    def vae(self) -> Any:
        vae = load_as_published(diffusers.AutoencoderKLCogVideoX, self.checkpoint, "vae", self.plan.device, self.dtype)
        flatten_time(vae)
        return vae


@torch.no_grad()
def _embed_empty_prompt(folder: Path) -> Array:
    """Return the empty prompt's embedding. A folder's own T5 runs on the CPU, with no mask, as in training."""
    if not has_text_encoder(folder):
        return load_file(folder / PROMPT.name)["prompt_embedding"].float().numpy()
    transformers.utils.logging.disable_progress_bar()
    t5: Any = transformers.T5EncoderModel
    encoder, report = t5.from_pretrained(folder / "text_encoder", use_safetensors=True, output_loading_info=True)
    if report["missing_keys"]:
        raise UserError(f"The text encoder in {folder} lacks {min(report['missing_keys'])}. Download it again.")
    tokens = torch.zeros(1, PROMPT_LENGTH, dtype=torch.long)
    tokens[0, 0] = END_OF_TEXT
    return encoder(tokens)[0][0].float().numpy()
