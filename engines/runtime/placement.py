"""Fit a sampling engine into memory: its networks stay on the device, and the tiles take what room is left."""

import math
from dataclasses import dataclass
from typing import Any

from engines.contract import Dtype, EngineConfig
from engines.errors import UserError
from engines.imaging.pixels import Size
from engines.imaging.tiling import Tiling, best_tiling
from engines.runtime.adapters import base_of
from engines.runtime.checkpoint_files import read_json
from engines.runtime.hardware import BYTES, EFFICIENCY, GB, USABLE


@dataclass(frozen=True)
class Footprint:
    """An engine's memory needs at the published size. A narrower checkpoint is taken to need less in proportion."""

    title: str
    unet_config: str  # of its U-Net
    width: int  # the channels of that one's first level
    weights: float  # of all networks
    fixed: float  # values that it works on in a stage that these tiles do not cut
    per_cell: float  # values, for each cell of a tile
    overlap: int  # in cells, as are the next two
    shortest: int
    most_cells: int


@dataclass(frozen=True)
class Placement:
    device: str
    dtype: Dtype
    tiling: Tiling
    peak: int  # bytes on the device
    pace: float  # seconds for what is one operation at the published size

    @property
    def vae_dtype(self) -> Dtype:
        """The VAE's precision, which is never float16, because these VAEs overflow in it."""
        return "float32" if self.dtype == "float16" else self.dtype

    def describe(self, tiles: str) -> str:
        return f"{self.device.upper()} in {self.dtype}; {tiles}; {self.peak / GB:.1f} GB"


def place(footprint: Footprint, config: EngineConfig[Any], cells: Size) -> Placement:
    hardware, unet_config = config.hardware, base_of(config.weights) / footprint.unet_config
    assert hardware, "planning needs the hardware to have been measured"
    share = read_json(unet_config)["block_out_channels"][0] / footprint.width if unet_config.exists() else 1
    dtype = config.dtype or hardware.dtype
    weights, fixed = footprint.weights * share**2 * BYTES[dtype], footprint.fixed * share * BYTES[dtype]
    per_cell = footprint.per_cell * share * BYTES["float32" if dtype == "float16" else dtype]
    room = USABLE * hardware.memory - weights
    most = min(int(room / per_cell), footprint.most_cells) if fixed <= room else 0
    tiling = Tiling(cells, 0) if config.raw else best_tiling(cells, most, footprint.overlap, footprint.shortest)
    if not tiling:
        raise UserError(
            f"{footprint.title} does not fit in {hardware.memory / GB:.1f} GB on the {hardware.device.upper()}. "
            "Close other programs, or use Lite."
        )
    peak = weights + max(fixed, per_cell * max(tile.cells for tile in tiling.cover(cells)))
    return Placement(hardware.device, dtype, tiling, int(peak), share**2 / (EFFICIENCY * hardware.speed_in(dtype)))


def cells_covering(size: Size, cell: int) -> Size:
    return Size(*(math.ceil(side / cell) for side in size))
