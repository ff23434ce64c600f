"""StableVSR: Stable Diffusion's ×4 upscaler, with a ControlNet that shows each frame its neighbor's estimate."""

from engines.contract import Download, Engine, EngineConfig, RemoteFile, Restore, Weights
from engines.runtime.adapters import adaptable
from engines.stablevsr.config import FILES, RAFT, WINDOWS, StableVsrOptions, checkpoint_files, plan_hardware


def _load(config: EngineConfig[StableVsrOptions]) -> Restore:
    from engines.stablevsr.inference import load

    return load(config)


STABLEVSR = Engine(
    name="stablevsr",
    title="StableVSR",
    about="For short, clean, small shots. No keyframes, and very slow.",
    guided=False,
    segments=WINDOWS,
    plan_hardware=plan_hardware,
    weights=Weights(
        size="4.3 GB",
        licence="undeclared, on a base under CreativeML Open RAIL++-M",
        remedy=Weights.downloading("stablevsr"),
        files=adaptable(checkpoint_files),
        download=Download(
            "claudiom4sir/StableVSR",
            revision="fddd0e3921c22a5dcc6468c56c44abe6564bacc2",
            files=tuple(RemoteFile(name, None) for name in FILES),
        ),
    ),
    accessories=lambda options: [RAFT] if options.flow == "raft" else [],
    options=StableVsrOptions,
    dtypes=("bfloat16", "float16", "float32"),
    load=_load,
    revision=1,
)
