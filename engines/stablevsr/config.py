"""StableVSR's options, files and memory plan, which need no torch."""

from pathlib import Path
from typing import Literal

from engines.contract import (
    Accessory,
    Download,
    EngineConfig,
    HardwarePlan,
    Options,
    RemoteFile,
    Seed,
    Weights,
    Windows,
    setting,
)
from engines.errors import UserError
from engines.runtime.checkpoint_files import SCHEDULER, existing_file, network_names, read_json, whole_files
from engines.runtime.placement import Footprint, Placement, cells_covering, place

SCALE = 4  # its own; a smaller one is reduced from it
CELL = 4  # source pixels
WINDOWS = Windows(length=24, overlap=4, slot=1)
FILES = [SCHEDULER, *(name for each in ("unet", "controlnet", "vae", "text_encoder") for name in network_names(each))]
# Tiles are no larger than the authors' frames of 320×180, beyond which attention and RAFT grow by the square.
FOOTPRINT = Footprint(
    "StableVSR",
    "unet/config.json",
    256,
    weights=736e6,
    fixed=0,
    per_cell=0.2e6,
    overlap=6,
    shortest=20,
    most_cells=64**2,
)
OPERATIONS = 6.2e9  # for a cell of a frame, in one step; from benchmarks/sampling_costs.py, as is `per_cell`

RAFT_FILE = RemoteFile(
    "raft_large.pth", "ff5fadd5", "https://download.pytorch.org/models/raft_large_C_T_SKHT_V2-ff5fadd5.pth"
)


class StableVsrOptions(Options):
    steps: int = setting(50, "Steps", "Time grows in proportion.", ge=1, le=250)
    flow: Literal["raft", "dis"] = setting("raft", "Optical flow", "It was trained with raft. dis needs no download.")
    seed: Seed = 42


def checkpoint_files(folder: Path) -> list[Path]:
    files = whole_files(folder, FILES)
    if read_json(folder / FOOTPRINT.unet_config).get("in_channels") != 7:
        raise UserError(f"{folder} holds another model, not StableVSR.")
    return files


def plan(config: EngineConfig[StableVsrOptions]) -> Placement:
    return place(FOOTPRINT, config, cells_covering(config.size, CELL))


def plan_hardware(config: EngineConfig[StableVsrOptions]) -> HardwarePlan:
    placement, cells = plan(config), cells_covering(config.size, CELL)
    seconds = config.options.steps * OPERATIONS * placement.tiling.area(cells) * placement.pace
    summary = placement.describe(f"tiles: {len(placement.tiling.cover(cells))}")
    return HardwarePlan(WINDOWS, placement.dtype, summary, seconds)


RAFT = Accessory(
    "raft",
    "RAFT, for StableVSR",
    Weights(
        size="21 MB",
        licence="as torchvision's models, which leave it to their training data",
        remedy=f"{Weights.downloading('raft')} Or give StableVSR the option flow=dis.",
        files=lambda folder: [existing_file(folder / RAFT_FILE.name)],
        download=Download("", "", (RAFT_FILE,)),
    ),
    about="Measures motion as StableVSR was trained to see it.",
)
