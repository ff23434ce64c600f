"""GFPGAN, which draws each face of a keyframe again. YuNet finds the faces."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from engines.contract import Download, RemoteFile, Retoucher, Weights
from engines.errors import UserError
from engines.imaging.pixels import Picture, Plane, Size, blur, resize
from engines.runtime.checkpoint_files import existing_file, read_weights

RESTORER = RemoteFile(
    "GFPGANv1.4.pth",
    "e2cd4703ab14f4d01fd1383a8a8b266f9a5833dacee8e6a79d3bf21a1b6be5ad",
    "https://github.com/TencentARC/GFPGAN/releases/download/v1.3.4/GFPGANv1.4.pth",
)
DETECTOR = RemoteFile(
    "face_detection_yunet_2026may.onnx",
    None,
    "https://github.com/opencv/opencv_zoo/raw/main/models/face_detection_yunet/face_detection_yunet_2026may.onnx",
)
SIDE = 512
# Where the FFHQ portraits, which it learned from, have the eyes, the tip of the nose and the corners of the mouth.
LANDMARKS = np.array([[193, 240], [319, 240], [257, 314], [201, 371], [313, 371]], np.float32)
SEARCHED_SIDE = 960
SURE = 0.8
SMALLEST = 1 / 6  # of SIDE: a smaller face has too little to go on, and would come back as a stranger's
BROAD = 16  # pixels of the portrait: a smoother change is of tone or color, which stay the picture's


def find_faces(detector: Path, picture: Picture) -> list[Plane]:
    """Return each face's five landmarks, in the picture's pixels."""
    size = Size.of(picture).within(SEARCHED_SIDE)
    levels = cv2.convertScaleAbs(cv2.cvtColor(resize(picture, size).clip(0, 1), cv2.COLOR_RGB2BGR), alpha=255)
    try:  # from memory, since OpenCV cannot open every path on Windows
        yunet = cv2.FaceDetectorYN.create("onnx", np.fromfile(detector, np.uint8), np.zeros(0, np.uint8), size, SURE)
    except cv2.error as error:
        raise UserError(f"{detector} does not hold YuNet. Delete it. {GFPGAN.weights.remedy}") from error
    faces = yunet.detect(levels)[1]
    return [] if faces is None else [face[4:14].reshape(5, 2) * np.divide(Size.of(picture), size) for face in faces]


def redraw_face(picture: Picture, landmarks: Plane, restore: Callable[[Picture], Picture]) -> Picture:
    """Return the picture with one face put through `restore` as an upright portrait. Nothing outside it changes."""
    upright = cv2.estimateAffinePartial2D(landmarks.astype(np.float32), LANDMARKS, method=cv2.LMEDS)[0]
    if upright is None or (zoom := float(np.hypot(*upright[0, :2]))) > 1 / SMALLEST:
        return picture
    portrait = cv2.warpAffine(picture, upright, (SIDE, SIDE), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT).clip(0, 1)
    change = restore(portrait) - portrait
    oval = cv2.ellipse(np.zeros((SIDE, SIDE), np.float32), (256, 280), (150, 180), 0, 0, 360, 1, -1)
    change = (change - blur(change, BROAD)) * blur(oval, 12)[..., None]
    if zoom > 1:  # or its finest detail would alias
        change = blur(change, 0.4 * zoom)
    return picture + cv2.warpAffine(change, upright, Size.of(picture), None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _load(folder: Path) -> Callable[[Picture], Picture]:
    import spandrel
    from spandrel.architectures.GFPGAN import GFPGANArch

    from engines.runtime.layers import as_picture, as_tensor, on_device

    try:
        model = GFPGANArch().load(spandrel.canonicalize_state_dict(read_weights(folder / RESTORER.name))).model.eval()
    except RuntimeError as error:
        raise UserError(f"{folder / RESTORER.name} does not hold GFPGAN. {GFPGAN.weights.remedy}") from error

    def restore(portrait: Picture) -> Picture:
        with on_device(model) as device:
            # Past spandrel's wrapper, which gives it 0..1 where it learned from -1..1, and new noise each time.
            drawn = model(2 * as_tensor(portrait).to(device).contiguous() - 1, return_rgb=False, randomize_noise=False)[
                0
            ]
        return as_picture(drawn.clamp(-1, 1) / 2 + 0.5)

    def retouch(picture: Picture) -> Picture:
        for landmarks in find_faces(folder / DETECTOR.name, picture):
            picture = redraw_face(picture, landmarks, restore)
        return picture

    return retouch


_WEIGHTS = Weights(
    "349 MB",
    "Apache-2.0, with parts that are for non-commercial use only; YuNet is MIT",
    Weights.downloading("gfpgan"),
    files=lambda folder: [existing_file(folder / file.name) for file in (RESTORER, DETECTOR)],
    download=Download("", "", (RESTORER, DETECTOR)),
)
GFPGAN = Retoucher("gfpgan", "GFPGAN", _WEIGHTS, "Draws faces again. It can change who people are.", load=_load)
