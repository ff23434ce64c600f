"""Encode H.264 and H.265 on a graphics card. That is far quicker, but needs more bits for the same picture."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache

import av

from engines.errors import UserError
from sparkui.media.formats import Codec

FFMPEG_NAMES = {"h264": "h264", "h265": "hevc"}
# By the ending of an encoder's name: its options for about the quality of a CRF.
AT_QUALITY: dict[str, Callable[[int], dict[str, str]]] = {
    "nvenc": lambda crf: {"rc": "vbr", "cq": str(crf + 3), "b": "0"},
    "videotoolbox": lambda crf: {"flags": "+qscale", "global_quality": str(118 * (105 - 2 * crf))},
}
BITRATES = ("b", "maxrate", "bufsize")


def on_card(codec: Codec) -> Codec:
    """Return the codec with the first of the cards' encoders that works here. Raises UserError if none does."""
    for maker, at_quality in AT_QUALITY.items():
        if _opens(encoder := f"{FFMPEG_NAMES[codec.name]}_{maker}"):
            bitrates = {name: value for name, value in codec.options.items() if name in BITRATES}
            options = (bitrates or at_quality(int(codec.options["crf"]))) | {"bf": "0"}  # so no frame is reordered
            deep = codec.deep_pixel_format and "p010le"
            return replace(codec, encoder=encoder, options=options, deep_pixel_format=deep, nanoseconds=4)
    raise UserError(
        "No graphics card here has a video encoder that works. Update its driver, or use the usual encoder."
    )


@cache
def _opens(encoder: str) -> bool:
    try:
        context = av.CodecContext.create(encoder, "w")
        assert isinstance(context, av.VideoCodecContext)
        context.width, context.height, context.pix_fmt, context.time_base = 256, 256, "yuv420p", Fraction(1, 25)
        context.open()
    except (av.FFmpegError, ValueError):
        return False
    return True
