"""Outline objects with SAM 2.1. Embedding a frame takes seconds on a CPU; each question about it is then quick."""

from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from engines.contract import Array
from engines.imaging.pixels import Picture, Plane, Size, resize
from engines.runtime.layers import as_tensor, for_imagenet, on_device
from engines.runtime.pretrained import load_pretrained

SIDE = 1024  # SAM sees every picture as a square of this side
SHAPES = ((32, 256, 256), (64, 128, 128), (256, 64, 64))  # of an embedding's parts
GOOD = 0.75  # of the best mask's merit
MOST_TAKEN = 0.6  # of a selection: one who clicks to take away does not mean all of it

Point = tuple[float, float]
"""Across and down, as shares of the picture."""


class Segmenter:
    def __init__(self, folder: Path) -> None:
        # The files are of the video model, which holds this one.
        self._model = load_pretrained(Sam2Model, folder, config=Sam2Config.from_json_file(folder / "config.json"))

    def embed(self, picture: Picture) -> Array:
        square = for_imagenet(as_tensor(resize(picture, Size(SIDE, SIDE)).clip(0, 1)))
        with on_device(self._model.vision_encoder) as device:
            seen = self._model.get_image_features(square.to(device), return_dict=True).fpn_hidden_states
        parts = [part.cpu() for part in seen]
        parts[-1] = parts[-1] + self._model.no_memory_embedding
        return torch.cat([part.permute(1, 2, 0).flatten() for part in parts]).half().numpy()

    def select(self, embedding: Array, size: Size, corners: tuple[Point, ...], out_of: Plane | None = None) -> Plane:
        """Return a mask of the object at one point, or in the box between two. It may be a part `out_of` another."""
        places = SIDE * torch.tensor(corners)
        if len(corners) == 1:
            masks = self._candidates(embedding, size, input_points=places[None, None])
        else:
            masks = self._candidates(embedding, size, input_boxes=torch.cat([*places.aminmax(dim=0)])[None, None])
        # The smallest good one, since more is quickly added. A click on a coat seldom means the whole person.
        best = max(merit for merit, _ in masks)
        by_size = sorted(masks, key=lambda each: each[1].sum())
        good = [mask for merit, mask in by_size if merit >= (GOOD if len(corners) == 1 else 1) * best]
        is_too_much = out_of is not None and (good[0] * out_of).sum() > MOST_TAKEN * out_of.sum()
        return by_size[0][1] if is_too_much else good[0]

    @torch.no_grad()
    def _candidates(self, embedding: Array, size: Size, **prompts: torch.Tensor) -> list[tuple[float, Plane]]:
        """Return three masks, such as of a sleeve, a coat and a person, each after its merit."""
        found = self._model(image_embeddings=embedding_parts(embedding), multimask_output=True, **prompts)
        logits = found.pred_masks[0, 0]
        # A mask that hangs on where its threshold lies is ragged, whatever SAM thinks of it.
        firmness = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2)).clamp(min=1)
        masks = [as_mask(each, size) for each in logits]
        return list(zip((found.iou_scores[0, 0] * firmness).tolist(), masks, strict=True))


def embedding_parts(embedding: Array) -> list[torch.Tensor]:
    flat = torch.split(torch.from_numpy(embedding).float(), [int(np.prod(shape)) for shape in SHAPES])
    return [part.view(1, *shape) for part, shape in zip(flat, SHAPES, strict=True)]


def as_mask(logits: torch.Tensor, size: Size) -> Plane:
    return (cv2.resize(logits.cpu().numpy(), size) + 0.5).clip(0, 1)
