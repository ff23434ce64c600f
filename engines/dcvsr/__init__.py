"""DC-VSR: Stable Video Diffusion, tuned to restore, and sampled in tiles that lend each other their attention."""

from engines.contract import Download, Engine, RemoteFile, Restore, Setup, Weights
from engines.dcvsr.layout import SVD_FILES, UNKNOWNS, WINDOWS, DcVsrOptions, checkpoint_files, fit
from engines.folders import network_names


def _load(setup: Setup[DcVsrOptions]) -> Restore:
    from engines.dcvsr.inference import load

    return load(setup)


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
    guided=False,
    segments=WINDOWS,
    fit=fit,
    weights=Weights(
        size="about 9 GB",
        licence="undeclared, on a base under Stability AI's community licence",
        remedy=Weights.downloading("dcvsr"),
        files=checkpoint_files,
        download=_DOWNLOAD,
    ),
    options=DcVsrOptions,
    unknowns=UNKNOWNS,
    dtypes=("bfloat16", "float16", "float32"),
    load=_load,
    revision=1,
)
