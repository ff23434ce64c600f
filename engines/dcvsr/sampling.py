"""DC-VSR's sampler: Euler steps over tiles, which borrow across space on even steps and across time on odd ones."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import count, product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from engines.dcvsr.attention import Borrowing, Choose, Tokens, most_varied, pooled, subsampled
from engines.dcvsr.config import DcVsrOptions
from engines.imaging.tiling import gaussian, half_overlapping

MOST_POOLED = 8192  # tokens for each frame

Place = tuple[slice, slice, slice]
"""A tile's frames, rows and columns."""

Loan = Sequence[Tokens | None]
"""For each of the layers that borrow."""

Predict = Callable[[Place, Loan | None, Choose | None], tuple[Tensor, Loan]]
"""One evaluation of the U-Net on a tile: its velocity, and what it lends."""


@dataclass(frozen=True)
class Sampler:
    unet: Any
    layers: list[Borrowing]
    scheduler: Any  # Euler's
    options: DcVsrOptions
    tile: tuple[int, int, int]

    def sample(
        self, source: Tensor, noise: Tensor, embed: Callable[[Place], Tensor], stepped: Callable[[float], None]
    ) -> Tensor:
        """Return latents as [frames, 4, height, width]. `stepped` is told how many steps are done, after every tile."""
        options, scheduler = self.options, self.scheduler
        scheduler.set_timesteps(options.steps, device=source.device)
        lengths = (len(source), *source.shape[2:])
        times, *space = (half_overlapping(length, side) for length, side in zip(lengths, self.tile, strict=True))
        places = [[(time, rows, columns) for rows, columns in product(*space)] for time in times]
        bell = reduce(np.multiply.outer, (gaussian(axis.stop) for axis in places[0][0]))
        weights, total = torch.from_numpy(bell)[:, None].to(source.device), torch.zeros_like(source[:, :1])
        for place in (place for window in places for place in window):
            _at(total, place).add_(weights)

        latents = noise * scheduler.init_noise_sigma
        for step, (timestep, gamma) in enumerate(zip(scheduler.timesteps, gammas(scheduler, options.rho), strict=True)):
            evaluate = partial(self._predict, scheduler.scale_model_input(latents, timestep), timestep)
            # Guidance and blending are both linear, so each branch can go through all the tiles by itself.
            branches = [(1 + options.strength, partial(evaluate, source, embed, 0))]
            if options.strength:
                given = source if options.unconditional == "source" else torch.zeros_like(source)
                blank = partial(evaluate, given, lambda place: 0 * embed(place), gamma * options.dssag)
                branches.append((-options.strength, blank))
            velocity, done = torch.zeros_like(latents), count(1)
            for share, predict in branches:
                for place, predicted in self._sweep(step, places, predict):
                    _at(velocity, place).add_(share * weights * predicted)
                    stepped(step + next(done) / (len(branches) * len(places) * len(places[0])))
            latents = scheduler.step(velocity / total, timestep, latents).prev_sample
        return latents

    def _sweep(self, step: int, places: list[list[Place]], predict: Predict) -> Iterator[tuple[Place, Tensor]]:
        if step % 2 == 0:
            for window in places:
                loan = self._across_space(window, predict) if self.options.sap and window[1:] else None
                yield from ((place, predict(place, loan, None)[0]) for place in window)
            return
        for through_time in zip(*(places if step % 4 == 1 else places[::-1]), strict=True):
            loan = None
            for place in through_time:
                predicted, loan = predict(place, loan, most_varied if self.options.tap else None)
                yield place, predicted

    def _across_space(self, window: list[Place], predict: Predict) -> Loan:
        height, width = (axis.stop for axis in window[0][1:])  # the first tile starts at 0
        sizes = ((each, math.ceil(height / each) * math.ceil(width / each)) for each in count(self.options.sap_stride))
        stride = next(each for each, tokens in sizes if tokens * len(window) <= MOST_POOLED or tokens == 1)
        loans = [predict(place, None, partial(subsampled, width=width, stride=stride))[1] for place in window]
        return [pooled(layer) for layer in zip(*loans, strict=True)]

    def _predict(
        self,
        latents: Tensor,
        timestep: Tensor,
        source: Tensor,
        embed: Callable[[Place], Tensor],
        gamma: float,
        place: Place,
        loan: Loan | None,
        choose: Choose | None,
    ) -> tuple[Tensor, Loan]:
        for index, layer in enumerate(self.layers):
            layer.gamma, layer.borrowed, layer.choose = gamma, loan[index] if loan else None, choose
        given = torch.cat([_at(latents, place), _at(source, place)], dim=1)[None].to(self.unet.dtype)
        time_ids = given.new_tensor([[float(each) for each in self.options.time_ids.split(",")]])
        velocity = self.unet(given, timestep, embed(place), time_ids).sample[0].float()
        return velocity, [layer.lent for layer in self.layers]


def gammas(scheduler: Any, rho: float) -> list[float]:
    """Return each step's gamma, from 1 at the first and noisiest to 0 at the last."""
    logs = scheduler.sigmas[:-1].double().log()
    return (((logs - logs[-1]) / (logs[0] - logs[-1] + 1e-12)).clamp(0, 1) ** rho).tolist()


def _at(latents: Tensor, place: Place) -> Tensor:
    return latents[place[0], :, place[1], place[2]]
