"""What lenses, film stock, age and codecs do to a clip. Each step is sometimes absent, so clean film is left alone."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from numpy.random import Generator
from PIL import Image

from engines.imaging.pixels import Picture, Size, blur, resize
from engines.imaging.softness import SOFTEST
from training.scenes import SCALE
from training.textures import Levels

EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
LUMA = np.array([0.299, 0.587, 0.114])


def age(truth: Levels, random: Generator) -> Levels:
    """Gray, tint, fading and flicker. They are the film's own look, so they are in the truth too, and are kept."""
    mixing, lift, flicker = np.eye(3), 0.0, 0.0
    if random.random() < 0.2:
        mixing = np.outer(random.uniform(0.8, 1.05, 3) if random.random() < 0.3 else np.ones(3), LUMA)
    if random.random() < 0.2:
        contrast = random.uniform(0.4, 0.9)
        mixing, lift = mixing * contrast, random.uniform(0, 1 - contrast) * 200
    if random.random() < 0.15:
        flicker = random.uniform(0, 0.04)
    matrices = (np.column_stack([mixing * random.normal(1, flicker), np.full(3, lift)]) for _ in truth)
    return np.array([cv2.transform(frame, matrix) for frame, matrix in zip(truth, matrices, strict=True)], np.uint8)


def scan(truth: Levels, random: Generator) -> Picture:
    """Reduce a clip as a good camera or scanner would. The levels are not rounded."""
    size = Size(truth.shape[2] // SCALE, truth.shape[1] // SCALE)
    softness = random.uniform(0.1, 0.45) * (random.random() < 0.9)
    across, down = softness * SCALE * np.exp(random.normal(0, 0.1, 2))
    lanczos, halo = random.random() < 0.2, random.uniform(0.2, 0.8) * (random.random() < 0.04)

    def reduce(frame: Picture) -> Picture:
        if softness:
            frame = cv2.GaussianBlur(frame, (0, 0), sigmaX=across, sigmaY=down)
        if lanczos:
            small = np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS), np.float32)
        else:
            small = resize(frame.astype(np.float32), size)
        return small + halo * (small - blur(small, 1)) if halo else small

    return np.array([reduce(frame) for frame in truth])


def pick_softness(random: Generator) -> float:
    """The sigma of a blur beyond a good scan's, in the source's pixels."""
    return random.uniform(0.3, SOFTEST) if random.random() < 0.25 else 0


def degrade(scanned: Picture, softness: float, random: Generator) -> Levels:
    """The source that a good scan might have come down to us as."""
    source = np.array([blur(frame, softness) for frame in scanned]) if softness else scanned
    clean = not softness and random.random() < 0.07
    if not clean and random.random() < 0.85:
        source = source + _grain(source, random)
    levels = source.clip(0, 255).round().astype(np.uint8)
    return _compress(levels, random) if not clean and random.random() < 0.85 else levels


def soil(frame: Picture, random: Generator) -> Picture:
    """Add specks of dust and hairs."""
    marks = np.zeros(frame.shape[:2], np.uint8)
    for _ in range(random.integers(1, 8)):
        points = random.uniform(0, len(frame), 2) + np.cumsum(random.normal(0, random.exponential(2), (3, 2)), axis=0)
        cv2.polylines(
            marks, [points.astype(np.int32)], False, int(random.integers(60, 256)), int(random.integers(1, 3))
        )
    return frame + blur(marks.astype(np.float32) / 255, 0.6)[..., None] * (int(random.integers(2)) - frame)


def _grain(source: Picture, random: Generator) -> Picture:
    grain = random.standard_normal((*source.shape[:3], random.choice((1, 3), p=(0.75, 0.25))), np.float32)
    if random.random() < 0.3:
        coarseness = random.uniform(0.4, 1)
        grain = np.array([blur(each, coarseness) for each in grain]).reshape(grain.shape)
        grain /= grain.std()
    if random.random() < 0.3:  # film's is strongest in the midtones
        brightness = source[..., 1:2] / 255
        grain *= 0.4 + 3 * np.abs(brightness * (1 - brightness))
    return grain * min(random.exponential(3.5), 16)


def _compress(frames: Levels, random: Generator) -> Levels:
    codec = str(random.choice(("libx264", "mpeg4", "mjpeg"), p=(0.76, 0.12, 0.12)))
    encoder, decoder = av.CodecContext.create(codec, "w"), av.CodecContext.create(codec.replace("libx", "h"), "r")
    assert isinstance(encoder, av.VideoCodecContext)
    assert isinstance(decoder, av.VideoCodecContext)
    encoder.height, encoder.width = frames.shape[1:3]
    encoder.pix_fmt = pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    encoder.time_base, encoder.framerate = Fraction(1, 24), Fraction(24)
    encoder.thread_count = decoder.thread_count = 1
    if codec == "libx264":
        preset = str(random.choice(("medium", "veryfast"), p=(0.7, 0.3)))
        encoder.options = {"crf": f"{random.triangular(10, 20, 32):.1f}", "preset": preset}
    else:
        encoder.qmin = encoder.qmax = int(random.integers(2, 8))
    packets = []
    for number, levels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(levels, format="rgb24").reformat(
            format=pixels, interpolation=EXACT, threads=1
        )
        frame.pts = number
        packets += encoder.encode(frame)
    decoded = [frame for packet in [*packets, *encoder.encode(None), None] for frame in decoder.decode(packet)]
    return np.array([frame.to_ndarray(format="rgb24", interpolation=EXACT, threads=1) for frame in decoded], np.uint8)
