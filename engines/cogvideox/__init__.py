"""SparkVSR and DOVE: CogVideoX 1.5, tuned to restore in one step. DOVE is the same model without keyframes."""

from functools import partial

from engines.cogvideox import variant
from engines.cogvideox.checkpoint import checkpoint_files
from engines.cogvideox.planner import default_windows, plan_hardware, plan_memory
from engines.cogvideox.published import SPARKVSR_DOWNLOAD
from engines.cogvideox.variant import CogVideoXOptions, Variant
from engines.contract import Download, Engine, EngineConfig, Restore, Weights
from engines.runtime.adapters import adaptable


def _load(model: Variant, config: EngineConfig[CogVideoXOptions]) -> Restore:
    from engines.cogvideox.inference import restore
    from engines.cogvideox.networks import Networks, open_checkpoint

    checkpoint = open_checkpoint(config.weights, config.cached)
    return partial(restore, Networks(checkpoint, plan_memory(model, config), config.options.compile), model)


def _engine(
    model: Variant, about: str, size: str, remedy: str, download: Download | None = None
) -> Engine[CogVideoXOptions]:
    return Engine(
        name=model.title.lower(),
        title=model.title,
        about=about,
        guided=model.guided,
        segments=default_windows(model),
        plan_hardware=partial(plan_hardware, model),
        weights=Weights(
            size=size,
            licence="unconfirmed, and built on the CogVideoX License, under which commercial use needs registration",
            remedy=remedy,
            files=adaptable(partial(checkpoint_files, model)),
            download=download,
        ),
        options=CogVideoXOptions,
        dtypes=("bfloat16", "float16", "float32"),
        load=partial(_load, model),
        revision=3,
    )


SPARKVSR = _engine(
    variant.SPARKVSR,
    "Follows keyframes, and adds detail between them. Needs a GPU.",
    "23 GB",
    Weights.downloading("sparkvsr"),
    SPARKVSR_DOWNLOAD,
)
DOVE = _engine(
    variant.DOVE,
    about="Adds detail without keyframes. Needs a GPU.",
    size="up to 42 GB",
    remedy="Download and unpack https://drive.google.com/file/d/1Nl3XoJndMtpu6KPFcskUTkI0qWBiSXF2, "
    "then run “sparkui models get dove --from FOLDER”.",
)
