"""Words on a picture."""

import numpy as np
from noto_cjk_sans_jp_regular import FONT_PATH
from PIL import Image, ImageDraw, ImageFont

from engines.imaging.pixels import Picture, Size
from sparkui.media.hdr import expand
from sparkui.media.pictures import from_levels
from sparkui.media.source import ColorTags


def make_tag(label: str, size: Size, color: ColorTags) -> Picture:
    """Return white words on black, cut to fit a frame of `size`. No words give an empty picture."""
    height = max(size.height // 28, 10)
    tag, font = Image.new("RGB", (size.width, 2 * height)), ImageFont.truetype(str(FONT_PATH), height)
    ImageDraw.Draw(tag).text((height // 2, height), label, "white", font, anchor="lm")
    picture = from_levels(np.asarray(tag)[: size.height, : round(font.getlength(label)) + height])
    return (expand(0.8 * picture, color) if color.is_hdr else picture)[:, : None if label else 0]


def put_tag(picture: Picture, tag: Picture, at_right: bool = False) -> None:
    """Put a tag in a top corner of the picture."""
    left = picture.shape[1] - tag.shape[1] if at_right else 0
    picture[: len(tag), left : left + tag.shape[1]] = tag
