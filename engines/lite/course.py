"""How Lite's blind network learns."""

import shutil
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from engines.lite import BLIND_FILE, FUSION_NAME, LITE, network_files
from engines.lite.blind import Blind
from engines.runtime.layers import save_weights
from engines.training.course import Course, Lesson, Setup, Stage
from engines.training.enlarging import CROP, FRAMES, Example, Pieces, enlarging_lesson


def _load(setup: Setup) -> Lesson[Example]:
    network, (start, *fusion) = Blind(), network_files(setup.weights) if setup.weights else [None]

    def save(folder: Path) -> None:
        save_weights(network, folder / BLIND_FILE.name)
        for file in filter(None, fusion):
            shutil.copyfile(file, folder / FUSION_NAME)

    return enlarging_lesson(network, _features, Pieces(4, frames=6, side=32), save, 16, replace(setup, weights=start))


def _features(network: Blind, frames: Tensor, flows: Tensor) -> Tensor:
    def flow(index: int, neighbor: int) -> Tensor:
        return flows[index, ..., :2] if neighbor < index else flows[index, ..., 2:]

    return torch.cat(list(network(len(frames), frames.__getitem__, flow)))


# Guidance 0 is the faithful picture, so this network is taught to invent only if the user names that stage.
_STAGES = (Stage("pixels", 3000, 1e-3, FRAMES), Stage("look", 1000, 2e-4, FRAMES, perceptual=True, usual="never"))
LITE_COURSE = Course(LITE.name, LITE.title, LITE, _STAGES, CROP, "scan", _load)
