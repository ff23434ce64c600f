"""Fit the networks into the memory that there is, giving up as little as possible.

Speed goes first: weights are offloaded and the VAE is tiled. Then the transformer is tiled, which narrows what it
sees. Only if weights or frames do not fit at all are the weights cut to 8 bits, and last the window is shortened.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from engines.cogvideox.costs import Costs, count_tokens, read_costs
from engines.cogvideox.variant import CELL, FRAMES_PER_LATENT, CogVideoXOptions, Variant
from engines.contract import Dtype, EngineConfig, Hardware, HardwarePlan, Windows
from engines.errors import UserError
from engines.imaging.pixels import Size
from engines.imaging.tiling import Tiling, best_tiling
from engines.runtime.adapters import base_of
from engines.runtime.hardware import BYTES, EFFICIENCY, GB, USABLE

Storage = Dtype | Literal["float8_e4m3fn"]

WINDOWS = (33, 25, 17)  # SparkVSR was trained on 33 frames, and attention makes longer windows no cheaper
VAE_OVERLAP, TRANSFORMER_OVERLAP = 4, 8  # in cells
SHORTEST_VAE_TILE, SHORTEST_TRANSFORMER_TILE = 15, 24  # in cells
OFFLOAD_BYTES_A_SECOND = 6e9
HOST_BYTES_A_PIXEL = 30  # of each frame: one window being decoded, one being written, the source and the keyframes


@dataclass(frozen=True)
class MemoryPlan:
    device: str
    dtype: Dtype
    storage: Storage  # of the transformer's weights
    offload: bool  # they stay on the host, and visit the device a block at a time
    window: int
    encoder: Tiling
    transformer: Tiling
    decoder: Tiling
    peak: int  # bytes on the device
    seconds: float  # for a whole window with nothing cached


def default_windows(variant: Variant, length: int = WINDOWS[0], overlap: str = "auto") -> Windows:
    """Return the windows. Their stride is a multiple of 4, so that all have their slots on the same frames."""
    return Windows(length, variant.overlap if overlap == "auto" else int(overlap), slot=FRAMES_PER_LATENT)


def plan_hardware(variant: Variant, config: EngineConfig[CogVideoXOptions]) -> HardwarePlan:
    plan = plan_memory(variant, config)
    summary = _placement(plan) if config.raw else describe(plan, canvas_cells(variant, config.size, config.scale))
    key = f"{plan.dtype} {plan.storage}"
    return HardwarePlan(
        default_windows(variant, plan.window, config.options.overlap), key, summary, plan.seconds / plan.window
    )


def describe(plan: MemoryPlan, cells: Size) -> str:
    encoder, transformer, decoder = (len(each.cover(cells)) for each in (plan.encoder, plan.transformer, plan.decoder))
    tiles = f"tiles: {encoder} to encode, {transformer} to restore, {decoder} to decode"
    return f"{_placement(plan)}, windows of {plan.window} frames; {tiles}; {plan.peak / GB:.1f} GB"


def _placement(plan: MemoryPlan) -> str:
    weights = f"{8 * BYTES[plan.storage]}-bit weights{' offloaded' if plan.offload else ''}"
    return f"{plan.device.upper()} in {plan.dtype}, {weights}"


def compute_dtype(fastest: Dtype) -> Dtype:
    """Return the precision to compute in. CogVideoX 1.5 was trained in bfloat16, and overflows in float16."""
    return "float32" if fastest == "float16" else fastest


def plan_memory(variant: Variant, config: EngineConfig[CogVideoXOptions]) -> MemoryPlan:
    hardware, costs, options = config.hardware, read_costs(base_of(config.weights)), config.options
    assert hardware, "planning needs the hardware to have been measured"
    memory = min(hardware.memory, int(options.memory * GB) or hardware.memory)
    dtype = config.dtype or compute_dtype(hardware.dtype)
    if options.compile and hardware.device == "cuda" and not find_spec("triton"):
        raise UserError("Compiling for the GPU needs Triton, which torch installs only on Linux. Turn Compile off.")
    problem = _Problem(costs, hardware, memory, canvas_cells(variant, config.size, config.scale), dtype)
    if config.raw:
        return problem.as_published()
    storages: list[Storage] = [config.dtype] if config.dtype == "float32" else []
    storages += ["float16" if dtype == "float16" else "bfloat16"]
    storages += [] if hardware.device == "mps" else ["float8_e4m3fn"]
    for window in WINDOWS if options.window == "auto" else [int(options.window)]:
        for storage in storages:
            offloads = (False, True) if hardware.host_memory else (False,)
            if plans := [plan for offload in offloads if (plan := problem.solve(window, storage, offload))]:
                return min(plans, key=lambda plan: (plan.transformer.area(problem.cells), plan.seconds))
    host = f" and {hardware.host_memory / GB:.1f} GB of system memory" if hardware.host_memory else ""
    raise UserError(
        f"{variant.title} does not fit at {config.size.times(config.scale)} in {memory / GB:.1f} GB on the "
        f"{hardware.device.upper()}{host}. Close other programs, lower the scale, or use Lite."
    )


def canvas_cells(variant: Variant, source: Size, scale: int) -> Size:
    """Return the size of an enlarged frame with its padding."""
    return Size(*(math.ceil((side + -side % variant.source_multiple) * scale / CELL) for side in source))


@dataclass(frozen=True)
class _Problem:
    costs: Costs
    hardware: Hardware
    memory: int
    cells: Size
    dtype: Dtype

    def solve(self, window: int, storage: Storage, offload: bool) -> MemoryPlan | None:
        """Return the plan with the largest tiles that fit beside the weights, or None if none do."""
        area = math.prod(self.cells)
        on_host = HOST_BYTES_A_PIXEL * CELL**2 * area * window + (self._transformer_bytes(storage) if offload else 0)
        room = USABLE * self.memory - self._weight_bytes(storage, offload)
        if self.hardware.host_memory is None:
            room -= on_host
        elif on_host > self.hardware.host_memory:
            return None
        encoder, decoder = (
            best_tiling(self.cells, int(room / (cost.values * BYTES[self.dtype])), VAE_OVERLAP, SHORTEST_VAE_TILE)
            for cost in (self.costs.encoder, self.costs.decoder)
        )
        most = bisect_right(range(1, area + 1), room, key=lambda cells: self._restoring_bytes(window, cells))
        transformer = best_tiling(self.cells, most, TRANSFORMER_OVERLAP, SHORTEST_TRANSFORMER_TILE)
        if not (encoder and transformer and decoder):
            return None
        return self._plan(window, storage, offload, encoder, transformer, decoder)

    def as_published(self) -> MemoryPlan:
        """Return a plan that changes no pixel: no tiles, and no narrower weights."""
        whole = Tiling(self.cells, 0)
        plan = self._plan(WINDOWS[0], self.dtype, False, whole, whole, whole)
        if plan.peak > USABLE * self.memory and self.hardware.host_memory:
            return self._plan(WINDOWS[0], self.dtype, True, whole, whole, whole)
        return plan

    def _plan(
        self, window: int, storage: Storage, offload: bool, encoder: Tiling, transformer: Tiling, decoder: Tiling
    ) -> MemoryPlan:
        vae = ((self.costs.encoder, encoder), (self.costs.decoder, decoder))
        working = max(
            self._restoring_bytes(window, self._largest(transformer)),
            *(cost.values * BYTES[self.dtype] * self._largest(tiling) for cost, tiling in vae),
        )
        passes = len(transformer.cover(self.cells))
        tokens = count_tokens(window, transformer.area(self.cells) / passes)
        operations = passes * self.costs.transformer.operations(tokens)
        operations += sum(cost.operations * tiling.area(self.cells) * window for cost, tiling in vae)
        seconds = operations / (EFFICIENCY * self.hardware.speed_in(self.dtype))
        seconds += passes * self._transformer_bytes(storage) / OFFLOAD_BYTES_A_SECOND if offload else 0
        peak = int(self._weight_bytes(storage, offload) + working)
        tilings = encoder, transformer, decoder
        return MemoryPlan(self.hardware.device, self.dtype, storage, offload, window, *tilings, peak, seconds)

    def _largest(self, tiling: Tiling) -> int:
        return max(tile.cells for tile in tiling.cover(self.cells))

    def _transformer_bytes(self, storage: Storage) -> int:
        return self.costs.transformer.layers * self.costs.transformer.block_weights * BYTES[storage]

    def _weight_bytes(self, storage: Storage, offload: bool) -> int:
        """Return the bytes of weights on the device. The running block is there in the compute dtype."""
        running = self.costs.encoder.weights + self.costs.decoder.weights + self.costs.transformer.block_weights
        return running * BYTES[self.dtype] + (0 if offload else self._transformer_bytes(storage))

    def _restoring_bytes(self, window: int, cells: int) -> float:
        tokens, cost = count_tokens(window, cells), self.costs.transformer
        # MPS may hold every attention score, before and after the softmax, where CUDA and CPUs fuse them away.
        scores = 2 * 4 * cost.heads * tokens**2 if self.hardware.device == "mps" else 0
        return tokens * cost.token_bytes(BYTES[self.dtype]) + scores
