"""Conversion between PyAV's frames and pictures. PyAV's defaults get the matrix, the rounding and deep white wrong."""

from av import VideoFormat, VideoFrame
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, Interpolation

from engines.imaging.pixels import Picture
from sparkui.media.pictures import from_levels, to_levels
from sparkui.media.source import UNSPECIFIED, ColorTags

EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
DEEP_YUV_WHITE = 65283 / 65535  # where FFmpeg's conversion to 16 bits puts white


def is_deep(frame: VideoFrame) -> bool:
    return frame.format.components[0].bits > 8


def to_picture(frame: VideoFrame) -> Picture:
    # Players take untagged HD for BT.709, while FFmpeg takes everything untagged for BT.601.
    untagged_hd = frame.colorspace == UNSPECIFIED and (frame.width >= 1280 or frame.height > 576)
    layout, matrix = "rgb48le" if is_deep(frame) else "rgb24", Colorspace.ITU709 if untagged_hd else None
    converted = frame.reformat(format=layout, src_colorspace=matrix, interpolation=EXACT)
    picture = from_levels(converted.to_ndarray())
    if is_deep(frame) and frame.format.name.startswith("yuv"):
        return (picture / DEEP_YUV_WHITE).clip(0, 1)
    return picture


def to_frame(picture: Picture, pixel_format: str, tags: ColorTags) -> VideoFrame:
    deep = VideoFormat(pixel_format).components[0].bits > 8
    if deep and pixel_format.startswith("yuv"):
        picture = picture.clip(0, 1) * DEEP_YUV_WHITE
    frame = VideoFrame.from_ndarray(to_levels(picture, deep), format="rgb48le" if deep else "rgb24")
    if not pixel_format.startswith("yuv"):
        return frame.reformat(format=pixel_format)
    # Tagging the stream converts nothing: the matrix must be asked for here.
    matrix = Colorspace.BT2020 if tags.primaries == ColorPrimaries.BT2020 else Colorspace.ITU709
    return frame.reformat(
        format=pixel_format, dst_colorspace=matrix, dst_color_range=ColorRange.MPEG, interpolation=EXACT
    )
