"""Fit a sampling engine into memory: its networks stay on the device, and the tiles take what room is left."""

import math
from dataclasses import dataclass
from typing import Any

from engines.contract import Setup
from engines.devices import Dtype
from engines.errors import UserError
from engines.folders import read_json
from engines.hardware import BYTES, EFFICIENCY, GB, USABLE
from engines.pixels import Size
from engines.tiling import Tiling, best_tiling


@dataclass(frozen=True)
class Footprint:
    """At the published size. A narrower checkpoint is taken to need less in proportion."""

    title: str
    config: str  # of its U-Net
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
        """These VAEs overflow float16."""
        return "float32" if self.dtype == "float16" else self.dtype

    def describe(self, tiles: str) -> str:
        return f"{self.device.upper()} in {self.dtype}; {tiles}; {self.peak / GB:.1f} GB"


def place(footprint: Footprint, setup: Setup[Any], cells: Size) -> Placement:
    hardware, config = setup.hardware, setup.weights / footprint.config
    assert hardware, "planning needs the hardware to have been measured"
    share = read_json(config)["block_out_channels"][0] / footprint.width if config.exists() else 1
    dtype = setup.dtype or hardware.dtype
    weights, fixed = footprint.weights * share**2 * BYTES[dtype], footprint.fixed * share * BYTES[dtype]
    per_cell = footprint.per_cell * share * BYTES["float32" if dtype == "float16" else dtype]
    room = USABLE * hardware.memory - weights
    most = min(int(room / per_cell), footprint.most_cells) if fixed <= room else 0
    tiling = Tiling(cells, 0) if setup.raw else best_tiling(cells, most, footprint.overlap, footprint.shortest)
    if not tiling:
        raise UserError(
            f"{footprint.title} does not fit in {hardware.memory / GB:.1f} GB on the {hardware.device.upper()}. "
            "Close other programs, or use Lite."
        )
    peak = weights + max(fixed, per_cell * max(tile.cells for tile in tiling.cover(cells)))
    return Placement(hardware.device, dtype, tiling, int(peak), share**2 / (EFFICIENCY * hardware.speed_in(dtype)))


def cells_covering(size: Size, cell: int) -> Size:
    return Size(*(math.ceil(side / cell) for side in size))
