"""The published networks' configs, where they differ from diffusers' defaults. A download's own are what is loaded."""

from typing import Any

_ENCODER: dict[str, Any] = {
    "in_channels": 7,
    "block_out_channels": [256, 512, 512, 1024],
    "down_block_types": ["DownBlock2D", *["CrossAttnDownBlock2D"] * 3],
    "only_cross_attention": [True, True, True, False],
    "cross_attention_dim": 1024,
    "use_linear_projection": True,
}
UNET = _ENCODER | {"up_block_types": [*["CrossAttnUpBlock2D"] * 3, "UpBlock2D"]}
CONTROLNET = _ENCODER | {"conditioning_embedding_out_channels": [64, 128, 256]}
VAE: dict[str, Any] = {
    "block_out_channels": [128, 256, 512],
    "down_block_types": ["DownEncoderBlock2D"] * 3,
    "up_block_types": ["UpDecoderBlock2D"] * 3,
    "layers_per_block": 2,
    "scaling_factor": 0.08333,
}
SCHEDULER: dict[str, Any] = {
    "beta_schedule": "scaled_linear",
    "prediction_type": "v_prediction",
    "clip_sample": False,
    "steps_offset": 1,
}
