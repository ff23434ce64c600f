"""Make the sample film and its keyframe from photographs that scikit-image ships. assets/README.md credits them."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from skimage import data

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize
from sparkui.media.color import to_frame
from sparkui.media.pictures import encode, from_levels, to_levels
from sparkui.media.source import ColorTags
from sparkui.workbench.opening import SAMPLE_KEYFRAME

FOLDER = Path(__file__).parents[1] / "assets/sample"
FILM = Size(160, 120)
SCENE = FILM.times(4)
FPS, SAMPLE_RATE = 24, 48000
SHOT_LENGTHS = (48, 36, 36)
CHORDS = ((262, 330, 392), (175, 220, 262), (196, 247, 294))  # in hertz, one to a shot, so that sync can be heard


def camera(photograph: Picture, x: float, y: float, width: float, degrees: float = 0) -> Picture:
    """The view that is centered on (x, y) and takes in `width` of the photograph's pixels."""
    matrix = cv2.getRotationMatrix2D((x, y), degrees, SCENE.width / width)
    matrix[:, 2] += np.array(SCENE) / 2 - (x, y)
    return cv2.warpAffine(photograph, matrix, SCENE, flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def portrait(length: int) -> Iterator[Picture]:
    """The camera pans, draws back and returns while she tilts her head."""
    photograph = from_levels(data.astronaut())
    x, y = np.meshgrid(*[np.arange(512, dtype=np.float32)] * 2)
    head = np.exp(-((((x - 226) / 105) ** 2 + ((y - 100) / 125) ** 2) ** 3))
    for t in np.linspace(0, 1, length).tolist():
        turn = head * np.float32(0.09 * np.sin(2 * np.pi * t))
        moved = cv2.remap(photograph, x + turn * (190 - y), y + turn * (x - 226), cv2.INTER_LANCZOS4)
        width = 450 + 55 * np.sin(np.pi * t)
        yield camera(moved, 240 + 32 * t, 2 + width * 3 / 8, width)


def launch(length: int) -> Iterator[Picture]:
    """The rocket rises, and the camera follows it."""
    levels = data.rocket()
    mask = np.zeros(levels.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.array([(322, 125), (335, 140), (335, 406), (309, 406), (309, 140)])], 255)
    sky = from_levels(cv2.inpaint(levels, cv2.dilate(mask, np.ones((3, 7), np.uint8)), 5, cv2.INPAINT_TELEA))
    rocket = np.dstack([from_levels(levels), blur(from_levels(mask), 0.8)])
    for t in np.linspace(0, 1, length).tolist():
        risen = cv2.warpAffine(rocket, np.array([[1, 0, 0], [0, 1, -90 * t**2]]), Size.of(rocket))
        scene = sky + risen[..., 3:] * (risen[..., :3] - sky)
        yield camera(scene**0.7, 320, 235 - 40 * t, 500)


def coffee(length: int) -> Iterator[Picture]:
    """The camera circles a cup."""
    photograph = from_levels(data.coffee())
    for t in np.linspace(0, 1, length).tolist():
        yield camera(photograph, 270 + 50 * t, 200, 450, degrees=8 * t - 4)


def age(scene: Picture, random: np.random.Generator) -> Picture:
    """Gray, soft, a little faded, flickering and grainy."""
    gray = resize(blur(luma(scene), 1.6), FILM)
    aged = 0.05 + 0.88 * gray * random.normal(1, 0.012) + random.normal(0, 4 / 255, gray.shape)
    return np.dstack([aged.astype(np.float32)] * 3)


def score(random: np.random.Generator) -> Plane:
    """A broken chord that starts on each cut, over a projector's hiss."""
    bars = []
    for length, chord in zip(SHOT_LENGTHS, CHORDS, strict=True):
        time = np.arange(length * SAMPLE_RATE // FPS) / SAMPLE_RATE
        notes = [(hertz, np.maximum(time - 0.25 * beat, 0)) for beat, hertz in enumerate(chord)]
        bar = np.sum([np.sin(2 * np.pi * hertz * since) * np.exp(-3 * since) for hertz, since in notes], axis=0)
        bars.append(0.2 * bar + random.normal(0, 0.003, time.shape))
    return np.concatenate(bars).astype(np.float32)


def write_film(file: Path, frames: list[Picture], sound: Plane) -> None:
    with av.open(str(file), "w") as output:
        video = output.add_stream("libx264", FPS, {"crf": "19", "colorspace": "bt709"})
        assert isinstance(video, av.VideoStream)
        video.width, video.height = FILM
        audio = output.add_stream("aac", SAMPLE_RATE, layout="mono")
        for frame in frames:
            output.mux(video.encode(to_frame(frame, "yuv420p", ColorTags())))
        samples = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
        samples.sample_rate, samples.pts = SAMPLE_RATE, 0
        output.mux([*video.encode(None), *audio.encode(samples), *audio.encode(None)])


def main() -> None:
    random = np.random.default_rng(0)
    shots = zip((portrait, launch, coffee), SHOT_LENGTHS, strict=True)
    scenes = [scene for shot, length in shots for scene in shot(length)]
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_film(FOLDER / "sample.mp4", [age(scene, random) for scene in scenes], score(random))
    (FOLDER / "keyframe.jpg").write_bytes(encode(to_levels(scenes[SAMPLE_KEYFRAME], deep=False), ".jpg"))


if __name__ == "__main__":
    main()
