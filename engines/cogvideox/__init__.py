"""SparkVSR and DOVE: CogVideoX 1.5, tuned to restore in one step. DOVE is the same model without keyframes."""

from functools import partial

from engines.cogvideox.checkpoint import checkpoint_files
from engines.cogvideox.variant import CogVideoXOptions, Variant
from engines.contract import Engine, Restore, Setup, Weights, Windows


def _load(variant: Variant, setup: Setup[CogVideoXOptions]) -> Restore:
    from engines.cogvideox.inference import restore
    from engines.cogvideox.networks import load_networks

    return partial(restore, load_networks(setup), variant)


def _engine(variant: Variant, remedy: str) -> Engine[CogVideoXOptions]:
    return Engine(
        name=variant.title.lower(),
        title=variant.title,
        guided=variant.guided,
        segments=Windows(length=33, overlap=9, slot=4),
        weights=Weights(
            licence="built on weights under the CogVideoX License; commercial use needs registration",
            remedy=remedy,
            files=partial(checkpoint_files, variant),
        ),
        options=CogVideoXOptions,
        dtypes=("bfloat16", "float16", "float32"),
        load=partial(_load, variant),
        revision=1,
    )


SPARKVSR = _engine(
    Variant("SparkVSR", guided=True, source_multiple=4),
    remedy="Download the 42 GB folder with `hf download JiongzeYu/SparkVSR --local-dir FOLDER`.",
)
DOVE = _engine(
    Variant("DOVE", guided=False, source_multiple=16),
    remedy="Download and unpack the folder from the Google Drive link at github.com/zhengchen1999/DOVE.",
)
