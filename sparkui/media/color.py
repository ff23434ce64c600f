"""Conversion between PyAV's frames and pictures. PyAV's defaults get the matrix, the rounding and deep white wrong."""

import cv2
from av import VideoFormat, VideoFrame
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, Interpolation

from engines.imaging.pixels import Picture
from sparkui.media.pictures import Levels, from_levels, to_levels
from sparkui.media.source import UNSPECIFIED, ColorTags

EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
DEEP_YUV_WHITE = 65283 / 65535  # where FFmpeg's conversion to 16 bits puts white


def is_deep(frame: VideoFrame) -> bool:
    return frame.format.components[0].bits > 8


def to_rgb(frame: VideoFrame) -> Levels:
    # Players take untagged HD for BT.709, while FFmpeg takes everything untagged for BT.601.
    untagged_hd = frame.colorspace == UNSPECIFIED and (frame.width >= 1280 or frame.height > 576)
    layout, matrix = "rgb48le" if is_deep(frame) else "rgb24", Colorspace.ITU709 if untagged_hd else None
    levels = frame.reformat(format=layout, src_colorspace=matrix, interpolation=EXACT).to_ndarray()
    is_deep_yuv = is_deep(frame) and frame.format.name.startswith("yuv")
    return cv2.addWeighted(levels, 1 / DEEP_YUV_WHITE, levels, 0, 0) if is_deep_yuv else levels


def to_picture(frame: VideoFrame) -> Picture:
    return from_levels(to_rgb(frame))


def to_frame(picture: Picture | Levels, pixel_format: str, tags: ColorTags) -> VideoFrame:
    deep = VideoFormat(pixel_format).components[0].bits > 8
    levels = to_levels(picture, deep)
    if deep and pixel_format.startswith("yuv"):
        levels = cv2.addWeighted(levels, DEEP_YUV_WHITE, levels, 0, 0)
    frame = VideoFrame.from_numpy_buffer(levels, format="rgb48le" if deep else "rgb24")
    if not pixel_format.startswith("yuv"):
        return frame.reformat(format=pixel_format)
    # Tagging the stream converts nothing: the matrix must be asked for here.
    matrix = Colorspace.BT2020 if tags.primaries == ColorPrimaries.BT2020 else Colorspace.ITU709
    return frame.reformat(
        format=pixel_format, dst_colorspace=matrix, dst_color_range=ColorRange.MPEG, interpolation=EXACT
    )
