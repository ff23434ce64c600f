"""Facts about the published weights: the networks' configs, and the files to download."""

from typing import Any

from engines.contract import Download, RemoteFile

# Only what differs from diffusers' defaults.
VAE: dict[str, Any] = {"block_out_channels": [128, 256, 256, 512], "layers_per_block": 3, "scaling_factor": 0.7}
TRANSFORMER: dict[str, Any] = {
    "in_channels": 32,
    "num_layers": 42,
    "num_attention_heads": 48,
    "attention_head_dim": 64,
    "ofs_embed_dim": 512,
    "patch_size_t": 2,
    "patch_bias": False,
    "use_rotary_positional_embeddings": True,
}

# What T5 makes of the empty prompt, from DOVE's repository. It stands in for 19 GB of text encoder.
PROMPT = RemoteFile(
    "empty_prompt.safetensors",
    sha256="49738b5f634bc7c7ebad8e0ba01bf8c4eb5930b84c38d00f78dc0d5bc0a417cc",
    url="https://raw.githubusercontent.com/zhengchen1999/DOVE/HEAD/pretrained_models/prompt_embeddings/"
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855.safetensors",
)

_SHARDS = (
    "94f98d9d81a66822b1f70add0b57a651df73726071d5f7d832361e5478061490",
    "6a11deeb4f2b874410a8e8399a9a56da53704058f7afec38fc82f94202c7d1fb",
    "5e23bdb33982887f21197504624dd9b026cd7adc2e2775c5f6b51ac1b93751ac",
    "275ef2857f6106b4eb1d06f1da28889a5a686144893f3a0c1237d14d2b4629bd",
    "8ab0b18ca0bb6f4166a2421ba04b8830fb29363075b7cadf35f4825f4f1fc0be",
)
_STEM = "diffusion_pytorch_model"
_FILES = {
    "scheduler/scheduler_config.json": "8c821359b9f0d625d87d0c9f095343e2c790acdf89b622dd020a2241647090ae",
    "vae/config.json": "cdc0a3c6c363878ad18920842b001fd16e7d65dceb1810d30a694be062e77e91",
    f"vae/{_STEM}.safetensors": "a410e48d988c8224cef392b68db0654485cfd41f345f4a3a81d3e6b765bb995e",
    "transformer/config.json": "d12248f8e683cb4b619c6444e0d9d798c4a6e2fecf6b4e3d5b619ad4e93c2936",
    f"transformer/{_STEM}.safetensors.index.json": "37903d14f3bfdfbc667787059a74890e62bfad2094b43215c0081537c1e40b88",
    **{f"transformer/{_STEM}-{n:05}-of-00005.safetensors": sha256 for n, sha256 in enumerate(_SHARDS, start=1)},
}
SPARKVSR_DOWNLOAD = Download(
    repository="JiongzeYu/SparkVSR",
    revision="ec23be78e9f28c4433f61ec737ce6e17559cda90",
    files=(PROMPT, *(RemoteFile(name, sha256) for name, sha256 in _FILES.items())),
)
