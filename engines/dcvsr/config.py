"""DC-VSR's options, files and memory plan, which need no torch."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Literal

from engines.contract import EngineConfig, HardwarePlan, Options, Seed, Windows, setting
from engines.errors import UserError
from engines.imaging.tiling import half_overlapping
from engines.runtime.adapters import base_of
from engines.runtime.checkpoint_files import SCHEDULER, network_names, read_json, whole_files
from engines.runtime.placement import Footprint, Placement, cells_covering, place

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
CALIBRATED_OPTIONS = {
    "unconditional": ("zeros", "source"),
    "source_scale": ("1", "0.18215"),
    "embedding": ("frame", "zeros"),
    "time_ids": ("6,127,0.02", "6,127,0", "0,0,0"),
}


class DcVsrOptions(Options):
    steps: int = setting(25, "Steps", "Time grows in proportion.", ge=1, le=100)
    sap: bool = setting(True, "SAP", "Tiles see the rest of the frame.")
    sap_stride: int = setting(2, "SAP's stride", ge=1, le=8)
    tap: bool = setting(True, "TAP", "Tiles see those before or after them.")
    dssag: bool = setting(True, "DSSAG", "Guides away from a blurred estimate.")
    strength: float = setting(1, "Guidance strength", "0 halves the time.", ge=0, le=4)
    rho: float = setting(0.5, "Rho", "Less suits heavy damage and animation.", ge=0.05, le=2)
    unconditional: Literal["auto", "zeros", "source"] = setting("auto", "Unconditional input")
    source_scale: Literal["auto", "1", "0.18215"] = setting("auto", "Scale of the source's latent")
    embedding: Literal["auto", "frame", "zeros"] = setting("auto", "Image embedding")
    time_ids: Literal["auto", "6,127,0.02", "6,127,0", "0,0,0"] = setting("auto", "Time ids")
    seed: Seed = 0


def unet_name(folder: Path) -> str:
    return "unet_ema" if (folder / "unet_ema").exists() or not (folder / "unet").exists() else "unet"


def checkpoint_files(folder: Path) -> list[Path]:
    files = whole_files(folder, [*network_names(unet_name(folder)), *SVD_FILES])
    config = read_json(files[0])
    if (config.get("_class_name"), config.get("in_channels")) != ("UNetSpatioTemporalConditionModel", 8):
        raise UserError(f"{folder} holds another model, not DC-VSR.")
    return files


def plan(config: EngineConfig[DcVsrOptions]) -> Placement:
    footprint = replace(FOOTPRINT, unet_config=f"{unet_name(base_of(config.weights))}/config.json")
    return place(footprint, config, cells_covering(config.size.times(config.scale), CELL))


def plan_hardware(config: EngineConfig[DcVsrOptions]) -> HardwarePlan:
    placement, options, cells = plan(config), config.options, cells_covering(config.size.times(config.scale), CELL)
    shape = (WINDOWS.length, *cells.times(CELL // LATENT)[::-1])
    times, rows, columns = (half_overlapping(length, side) for length, side in zip(shape, TILE, strict=True))
    across = len(rows) * len(columns)
    share = prod(axis[0].stop / side for axis, side in zip((times, rows, columns), TILE, strict=True))
    passes = options.steps * (1.5 if options.sap and across > 1 else 1) * (2 if options.strength else 1)
    seconds = passes * len(times) * across * share * OPERATIONS * placement.pace / WINDOWS.length
    tiles = f"tiles: {across} to restore, {len(placement.tiling.cover(cells))} to decode"
    return HardwarePlan(WINDOWS, placement.dtype, placement.describe(tiles), seconds)
