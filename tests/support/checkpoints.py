"""Lay the tiny random networks of data/parity out as the published checkpoints are."""

import json
import shutil
from pathlib import Path

import diffusers
import torch
import transformers
from safetensors import safe_open

from engines.contract import Hardware
from engines.dcvsr import published as svd
from engines.runtime.hardware import GB
from engines.stablevsr import published as stablevsr

CPU = Hardware("cpu", 8 * GB, None, "float32", 1e11, 1e11)
PARITY = Path(__file__).parents[1] / "data/parity"

TEXT_ENCODER = {
    "model_type": "t5",
    "feed_forward_proj": "gated-gelu",
    "d_model": 32,
    "d_ff": 48,
    "d_kv": 8,
    "num_heads": 4,
    "num_layers": 2,
    "vocab_size": 160,
}
VAE = {"block_out_channels": [8, 16, 16, 24], "layers_per_block": 1, "norm_num_groups": 4, "scaling_factor": 0.7}
TRANSFORMER = {
    "attention_head_dim": 32,
    "num_attention_heads": 2,
    "num_layers": 2,
    "text_embed_dim": 32,
    "time_embed_dim": 32,
    "patch_bias": False,
    "patch_size_t": 2,
    "use_rotary_positional_embeddings": True,
}
CLIP = {"model_type": "clip_text_model", "hidden_act": "gelu", "hidden_size": 16, "intermediate_size": 32}
CLIP |= {"num_attention_heads": 2, "num_hidden_layers": 2, "vocab_size": 516, "bos_token_id": 0, "eos_token_id": 2}
VARIANTS = {"sparkvsr": {"in_channels": 32, "ofs_embed_dim": 32}, "dove": {"in_channels": 16}}
SCHEDULER = {"prediction_type": "v_prediction", "rescale_betas_zero_snr": True, "snr_shift_scale": 1.0}


def make_checkpoint(folder, engine):
    _network(folder / "text_encoder", PARITY / "text_encoder", TEXT_ENCODER)
    _network(folder / "vae", PARITY / "vae", VAE)
    _network(folder / "transformer", PARITY / engine / "transformer", TRANSFORMER | VARIANTS[engine])
    (folder / "scheduler").mkdir()
    (folder / "scheduler/scheduler_config.json").write_text(json.dumps(SCHEDULER))
    return folder


def make_pisasr(folder):
    base, widths = folder / "stable-diffusion-2-1-base", {"norm_num_groups": 4}
    unet = {"block_out_channels": [8, 12, 16, 16], "attention_head_dim": [1, 2, 2, 2], "cross_attention_dim": 16}
    _network(base / "unet", PARITY / "pisasr/unet", unet | widths | {"use_linear_projection": True})
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
    _network(base / "vae", PARITY / "pisasr/vae", blocks | widths | {"block_out_channels": [8, 8, 16, 16]})
    _network(base / "text_encoder", PARITY / "pisasr/text_encoder", CLIP)
    shutil.copy(PARITY / "pisasr/pisa_sr.pkl", folder)
    return folder


def make_stablevsr(folder):
    small = {"block_out_channels": [8, 12, 12, 16], "attention_head_dim": 2, "cross_attention_dim": 16}
    small["norm_num_groups"] = 4
    hints = {"conditioning_embedding_out_channels": [8, 8, 16]}
    vae = {"block_out_channels": [8, 8, 16], "layers_per_block": 1, "norm_num_groups": 4}
    configs = {"unet": stablevsr.UNET | small, "controlnet": stablevsr.CONTROLNET | small | hints}
    for name, config in (configs | {"vae": stablevsr.VAE | vae, "text_encoder": CLIP}).items():
        _network(folder / name, PARITY / "stablevsr" / name, config)
    (folder / "scheduler").mkdir()
    (folder / "scheduler/scheduler_config.json").write_text(json.dumps(stablevsr.SCHEDULER))
    return folder


def make_dcvsr(folder):
    """There is no parity data for it, so its tensors are drawn here."""
    torch.manual_seed(0)
    levels = {"block_out_channels": [32, 32], "layers_per_block": 2, "num_attention_heads": 2}
    levels["down_block_types"] = ["CrossAttnDownBlockSpatioTemporal", "DownBlockSpatioTemporal"]
    levels["up_block_types"] = ["UpBlockSpatioTemporal", "CrossAttnUpBlockSpatioTemporal"]
    given = {"cross_attention_dim": 16, "addition_time_embed_dim": 8, "projection_class_embeddings_input_dim": 24}
    diffusers.UNetSpatioTemporalConditionModel(**svd.UNET | levels | given).save_pretrained(folder / "unet_ema")
    vae = svd.VAE | {"block_out_channels": [32] * 4, "layers_per_block": 1}
    diffusers.AutoencoderKLTemporalDecoder(**vae).save_pretrained(folder / "vae")
    clip = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.CLIPVisionConfig(**clip, projection_dim=16)
    transformers.CLIPVisionModelWithProjection(config).save_pretrained(folder / "image_encoder")
    diffusers.EulerDiscreteScheduler(**svd.SCHEDULER).save_pretrained(folder / "scheduler")
    return folder


def _network(folder, tensors, config):
    shutil.copytree(tensors, folder)
    (folder / "config.json").write_text(json.dumps(config))
    if shards := list(folder.glob("*-of-*.safetensors")):
        places = {name: shard.name for shard in shards for name in list(safe_open(shard, "np").keys())}
        index = folder / f"{shards[0].name.split('-')[0]}.safetensors.index.json"
        index.write_text(json.dumps({"metadata": {}, "weight_map": places}))
