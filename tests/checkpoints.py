"""Lay the tiny random networks of data/parity out as the published checkpoints are."""

import json
import shutil
from pathlib import Path

from safetensors import safe_open

from engines.hardware import GB, Hardware

CPU = Hardware("cpu", 8 * GB, None, "float32", 1e11)
PARITY = Path(__file__).parent / "data/parity"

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
VARIANTS = {"sparkvsr": {"in_channels": 32, "ofs_embed_dim": 32}, "dove": {"in_channels": 16}}
SCHEDULER = {"prediction_type": "v_prediction", "rescale_betas_zero_snr": True, "snr_shift_scale": 1.0}


def make_checkpoint(folder, engine):
    _network(folder / "text_encoder", PARITY / "text_encoder", TEXT_ENCODER)
    _network(folder / "vae", PARITY / "vae", VAE)
    _network(folder / "transformer", PARITY / engine / "transformer", TRANSFORMER | VARIANTS[engine])
    (folder / "scheduler").mkdir()
    (folder / "scheduler/scheduler_config.json").write_text(json.dumps(SCHEDULER))
    return folder


def _network(folder, tensors, config):
    shutil.copytree(tensors, folder)
    (folder / "config.json").write_text(json.dumps(config))
    if shards := list(folder.glob("*-of-*.safetensors")):
        places = {name: shard.name for shard in shards for name in list(safe_open(shard, "np").keys())}
        index = folder / f"{shards[0].name.split('-')[0]}.safetensors.index.json"
        index.write_text(json.dumps({"metadata": {}, "weight_map": places}))
