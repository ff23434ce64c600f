"""StableVSR's options, files and memory plan, which need no torch."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from engines.contract import Accessory, Download, Fit, Options, RemoteFile, Seed, Setup, Weights, Windows
from engines.errors import UserError
from engines.fitting import Footprint, Placement, cells_covering, place
from engines.folders import SCHEDULER, network_names, read_json, whole_files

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
    most_cells=64 * 64,
)
OPERATIONS = 6.2e9  # for a cell of a frame, in one step; from benchmarks/sampling_costs.py, as is `per_cell`

RAFT_FILE = RemoteFile(
    "raft_large.pth", "ff5fadd5", "https://download.pytorch.org/models/raft_large_C_T_SKHT_V2-ff5fadd5.pth"
)


class StableVsrOptions(Options):
    steps: int = Field(default=50, ge=1, le=250, title="Steps", description="Time grows in proportion.")
    flow: Literal["raft", "dis"] = Field(
        default="raft", title="Optical flow", description="It was trained with raft. dis needs no download."
    )
    seed: Seed = 42


def checkpoint_files(folder: Path) -> list[Path]:
    files = whole_files(folder, FILES)
    if read_json(folder / FOOTPRINT.config).get("in_channels") != 7:
        raise UserError(f"{folder} holds another model, not StableVSR.")
    return files


def plan(setup: Setup[StableVsrOptions]) -> Placement:
    return place(FOOTPRINT, setup, cells_covering(setup.size, CELL))


def fit(setup: Setup[StableVsrOptions]) -> Fit:
    placement, cells = plan(setup), cells_covering(setup.size, CELL)
    seconds = setup.options.steps * OPERATIONS * placement.tiling.area(cells) * placement.pace
    return Fit(WINDOWS, placement.dtype, placement.describe(f"tiles: {len(placement.tiling.cover(cells))}"), seconds)


def _raft_files(folder: Path) -> list[Path]:
    if not (file := folder / RAFT_FILE.name).is_file():
        raise UserError(f"{file} is missing.")
    return [file]


RAFT = Accessory(
    "raft",
    "RAFT, for StableVSR",
    Weights(
        size="21 MB",
        licence="as torchvision's models, which leave it to their training data",
        remedy=f"{Weights.downloading('raft')} Or give StableVSR the option flow=dis.",
        files=_raft_files,
        download=Download("", "", (RAFT_FILE,)),
    ),
)
