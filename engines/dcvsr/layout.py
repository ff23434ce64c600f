"""DC-VSR's options, files and memory plan, which need no torch."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Literal

from pydantic import Field

from engines.contract import Fit, Options, Seed, Setup, Windows
from engines.errors import UserError
from engines.fitting import Footprint, Placement, cells_covering, place
from engines.folders import SCHEDULER, network_names, read_json, whole_files
from engines.tiling import half_overlapping

LATENT, CELL = 8, 64  # in pixels of the result: a latent's side, and the U-Net's coarsest
TILE = (14, 64, 64)  # frames, and latents down and across
WINDOWS = Windows(length=3 * TILE[0], overlap=4, slot=1)
SVD_FILES = [SCHEDULER, *network_names("vae"), *network_names("image_encoder")]
# The U-Net's tiles are fixed. It is the VAE's that are fitted. benchmarks/sampling_costs.py gives the figures.
FOOTPRINT = Footprint(
    "DC-VSR", "", 320, weights=2.254e9, fixed=495e6, per_cell=59e6, overlap=1, shortest=3, most_cells=144
)
OPERATIONS = 22.6e12  # of the U-Net, on a whole tile

# The authors published no code. The first of each is our guess.
UNKNOWNS = {
    "unconditional": ("zeros", "source"),
    "source_scale": ("1", "0.18215"),
    "embedding": ("frame", "zeros"),
    "time_ids": ("6,127,0.02", "6,127,0", "0,0,0"),
}


class DcVsrOptions(Options):
    steps: int = Field(default=25, ge=1, le=100, title="Steps", description="Time grows in proportion.")
    sap: bool = Field(default=True, title="SAP", description="Tiles see the rest of the frame.")
    sap_stride: int = Field(default=2, ge=1, le=8, title="SAP's stride")
    tap: bool = Field(default=True, title="TAP", description="Tiles see those before or after them.")
    dssag: bool = Field(default=True, title="DSSAG", description="Guides away from a blurred estimate.")
    strength: float = Field(default=1, ge=0, le=4, title="Guidance strength", description="0 halves the time.")
    rho: float = Field(default=0.5, ge=0.05, le=2, title="Rho", description="Less suits heavy damage and animation.")
    unconditional: Literal["auto", "zeros", "source"] = Field(default="auto", title="Unconditional input")
    source_scale: Literal["auto", "1", "0.18215"] = Field(default="auto", title="Scale of the source's latent")
    embedding: Literal["auto", "frame", "zeros"] = Field(default="auto", title="Image embedding")
    time_ids: Literal["auto", "6,127,0.02", "6,127,0", "0,0,0"] = Field(default="auto", title="Time ids")
    seed: Seed = 0


def unet_name(folder: Path) -> str:
    return "unet_ema" if (folder / "unet_ema").exists() or not (folder / "unet").exists() else "unet"


def checkpoint_files(folder: Path) -> list[Path]:
    files = whole_files(folder, [*network_names(unet_name(folder)), *SVD_FILES])
    config = read_json(files[0])
    if (config.get("_class_name"), config.get("in_channels")) != ("UNetSpatioTemporalConditionModel", 8):
        raise UserError(f"{folder} holds another model, not DC-VSR.")
    return files


def plan(setup: Setup[DcVsrOptions]) -> Placement:
    footprint = replace(FOOTPRINT, config=f"{unet_name(setup.weights)}/config.json")
    return place(footprint, setup, cells_covering(setup.size.times(setup.scale), CELL))


def fit(setup: Setup[DcVsrOptions]) -> Fit:
    placement, options, cells = plan(setup), setup.options, cells_covering(setup.size.times(setup.scale), CELL)
    shape = (WINDOWS.length, *cells.times(CELL // LATENT)[::-1])
    times, rows, columns = (half_overlapping(length, side) for length, side in zip(shape, TILE, strict=True))
    across = len(rows) * len(columns)
    share = prod(axis[0].stop / side for axis, side in zip((times, rows, columns), TILE, strict=True))
    passes = options.steps * (1.5 if options.sap and across > 1 else 1) * (2 if options.strength else 1)
    seconds = passes * len(times) * across * share * OPERATIONS * placement.pace / WINDOWS.length
    tiles = f"tiles: {across} to restore, {len(placement.tiling.cover(cells))} to decode"
    return Fit(WINDOWS, placement.dtype, placement.describe(tiles), seconds)
