"""Put frames through a codec and back, for the damage that it does."""

from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import Interpolation

from sparkui.media.pictures import Levels

EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def recompress(frames: Levels, codec: str, rate: int = 24, **options: object) -> Levels:
    """Return 8-bit frames of an even size after libx264, mpeg4 or mjpeg. `options` are FFmpeg's."""
    encoder, decoder = av.CodecContext.create(codec, "w"), av.CodecContext.create(codec.replace("libx", "h"), "r")
    assert isinstance(encoder, av.VideoCodecContext)
    assert isinstance(decoder, av.VideoCodecContext)
    encoder.height, encoder.width = frames.shape[1:3]
    encoder.pix_fmt = pixels = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    encoder.time_base, encoder.framerate = Fraction(1, rate), Fraction(rate)
    encoder.thread_count = decoder.thread_count = 1
    encoder.options, packets = {name: str(value) for name, value in options.items()}, []
    for number, levels in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(levels, "rgb24").reformat(format=pixels, interpolation=EXACT, threads=1)
        frame.pts = number
        packets += encoder.encode(frame)
    decoded = [frame for packet in [*packets, *encoder.encode(None), None] for frame in decoder.decode(packet)]
    return np.array([frame.to_ndarray(format="rgb24", interpolation=EXACT, threads=1) for frame in decoded], np.uint8)
