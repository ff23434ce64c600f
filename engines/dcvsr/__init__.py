"""DC-VSR: Stable Video Diffusion, tuned to restore, and sampled in tiles that lend each other their attention."""

from engines.contract import Download, Engine, EngineConfig, RemoteFile, Restore, Weights
from engines.dcvsr.config import CALIBRATED_OPTIONS, SVD_FILES, WINDOWS, DcVsrOptions, checkpoint_files, plan_hardware
from engines.runtime.adapters import adaptable
from engines.runtime.checkpoint_files import network_names


def _load(config: EngineConfig[DcVsrOptions]) -> Restore:
    from engines.dcvsr.inference import load

    return load(config)


_DOWNLOAD = Download(
    "stabilityai/stable-video-diffusion-img2vid",
    revision="9cf024d5bfa8f56622af86c884f26a52f6676f2e",
    files=(
        *(RemoteFile(name, None) for name in SVD_FILES),
        *(RemoteFile(name, None, repository=("Janghyeok/dc-vsr", "main")) for name in network_names("unet_ema")),
    ),
)
DCVSR = Engine(
    name="dcvsr",
    title="DC-VSR",
    about="For short, badly worn shots. No keyframes, and very slow.",
    guided=False,
    segments=WINDOWS,
    plan_hardware=plan_hardware,
    weights=Weights(
        size="about 9 GB",
        licence="undeclared, on a base under Stability AI's community licence",
        remedy=Weights.downloading("dcvsr"),
        files=adaptable(checkpoint_files),
        download=_DOWNLOAD,
    ),
    options=DcVsrOptions,
    calibrated_options=CALIBRATED_OPTIONS,
    dtypes=("bfloat16", "float16", "float32"),
    load=_load,
    revision=1,
)
