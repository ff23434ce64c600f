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
PIECES, LEAST_PIECE = 4, 24  # a mask's largest pieces are outlined again, if they have so many pixels
HINT = 5  # the logit of a moved mask, as SAM is told of it
LEAST_OVERLAP = 0.5  # an outline that agrees less than this with the mask is of something else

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

    def outline_again(self, embedding: Array, moved: Plane, trust: Plane) -> Plane:
        """Fit a mask that the flow has `moved` to its object. Pieces that are not found stay as they are."""
        size, result = Size.of(moved), moved.copy()
        _, labels, statistics, _ = cv2.connectedComponentsWithStats((moved > 0.5).view(np.uint8))
        areas = statistics[1:, cv2.CC_STAT_AREA]
        for label in (1 + index for index in np.argsort(-areas)[:PIECES] if areas[index] >= LEAST_PIECE):
            piece = (labels == label).astype(np.float32)
            logits = HINT * (2 * piece - 1) * trust  # silent where the flow is lost, as on what has just been uncovered
            hint = torch.from_numpy(cv2.resize(logits, SHAPES[0][1:], interpolation=cv2.INTER_AREA))
            points = SIDE * torch.tensor(_inner_points(piece, trust))[None, None]
            found = self._candidates(embedding, size, input_points=points, input_masks=hint[None, None])
            masks = [mask for _, mask in found]
            # What the flow has lost says little of where the object is.
            overlaps = [_overlap(mask, piece, 0.2 + trust) for mask in masks]
            if max(overlaps) > LEAST_OVERLAP:
                result = np.maximum(result * (1 - cv2.dilate(piece, np.ones((5, 5)))), masks[np.argmax(overlaps)])
        return result

    @torch.no_grad()
    def _candidates(self, embedding: Array, size: Size, **prompts: torch.Tensor) -> list[tuple[float, Plane]]:
        """Return three masks, such as of a sleeve, a coat and a person, each after its merit."""
        flat = torch.split(torch.from_numpy(embedding).float(), [int(np.prod(shape)) for shape in SHAPES])
        parts = [part.view(1, *shape) for part, shape in zip(flat, SHAPES, strict=True)]
        found = self._model(image_embeddings=parts, multimask_output=True, **prompts)
        logits = found.pred_masks[0, 0]
        # A mask that hangs on where its threshold lies is ragged, whatever SAM thinks of it.
        firmness = (logits > 1).sum((1, 2)) / (logits > -1).sum((1, 2)).clamp(min=1)
        masks = [(cv2.resize(each, size) + 0.5).clip(0, 1) for each in logits.numpy()]
        return list(zip((found.iou_scores[0, 0] * firmness).tolist(), masks, strict=True))


def _inner_points(piece: Plane, trust: Plane, count: int = 3) -> list[Point]:
    """Return points that are deep inside a mask, where the flow holds, and apart."""
    depth = cv2.distanceTransform(np.pad(piece, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    merit, points = depth * (0.2 + trust), list[Point]()
    least = merit.max() / 2
    while len(points) < count and (found := cv2.minMaxLoc(merit))[1] > least:
        across, down = found[3]
        points.append(((across + 0.5) / piece.shape[1], (down + 0.5) / piece.shape[0]))
        cv2.circle(merit, (across, down), int(2 * depth.max()) + 1, 0, -1)
    return points


def _overlap(one: Plane, other: Plane, weights: Plane) -> float:
    return float((np.minimum(one, other) * weights).sum() / (np.maximum(one, other) * weights).sum())
