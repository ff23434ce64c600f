"""Find an object again with SAM 2.1's video model, from its masks on other frames."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import torch
from transformers import Sam2VideoInferenceSession, Sam2VideoModel

from engines.contract import Array
from engines.imaging.pixels import Plane, Size
from engines.objects.segmenter import SIDE, as_mask, embedding_parts
from engines.runtime.layers import on_device
from engines.runtime.pretrained import load_pretrained

OBJECT = 0  # the only one in a session


class Tracker:
    def __init__(self, folder: Path) -> None:
        self._model = load_pretrained(Sam2VideoModel, folder)

    def find(self, embedding: Array, known: Sequence[tuple[Array, Plane]]) -> Plane:
        """Return the object's mask in an embedded frame. `known` has the user's selection, and then any since.

        Nothing is kept between calls, so a track can go on from any frame, in memory that does not grow.
        """
        with on_device(self._model) as device:
            blank = torch.empty(len(known) + 1, 0)  # no frame is looked at, since each is embedded already
            session = Sam2VideoInferenceSession(
                blank, inference_device=device, inference_state_device=device, dtype=torch.float32
            )
            outputs = session.output_dict_per_obj[index := session.obj_id_to_idx(OBJECT)]
            for frame, (seen, mask) in enumerate(known):
                session.add_mask_inputs(
                    index, frame, torch.from_numpy(cv2.resize(mask, (SIDE, SIDE)) > 0.5)[None, None]
                )
                session.obj_with_new_inputs.append(OBJECT)
                self._step(session, frame, seen, device)
                if frame:  # it is a recent memory, and not the user's word
                    outputs["non_cond_frame_outputs"][frame] = outputs["cond_frame_outputs"].pop(frame)
            logits = self._step(session, len(known), embedding, device, run_mem_encoder=False)
        return as_mask(logits, Size.of(known[0][1]))

    def _step(
        self,
        session: Sam2VideoInferenceSession,
        frame: int,
        embedding: Array,
        device: str,
        run_mem_encoder: bool = True,
    ) -> torch.Tensor:
        parts = [part.to(device) for part in embedding_parts(embedding)]
        places = self._model.vision_encoder.neck.position_encoding(parts[-1].shape, device, torch.float32)
        *features, places = (part.flatten(2).permute(2, 0, 1) for part in (*parts, places))
        features[-1] = features[-1] - self._model.no_memory_embedding  # which the image model has added
        session.cache.cache_vision_features(frame, {"vision_feats": features, "vision_pos_embeds": [places]})
        return self._model(session, frame, run_mem_encoder=run_mem_encoder).pred_masks[0, 0]
