"""Give a masked object a color, as a dye would: its own light and shade stay."""

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, luma, smoothstep, with_color_of

SHADOW = (0.02, 0.12)  # the brightness over which color comes in
HIGHLIGHT = (1.0, 0.8)
MOST_RICHNESS = 1.25  # on a surface that is brighter than its color
EDGE_REACH = 1 / 200  # of the picture's width: how far a mask's edge may move to meet the picture's
FAINT_EDGE = 0.04  # in brightness


def recolor(picture: Picture, mask: Plane, color: Picture) -> Picture:
    """Return the picture with the `color` of one pixel where the mask is, which may be smaller. Brightness is kept."""
    size = Size.of(picture)
    mask, reach = cv2.resize(mask, size), max(round(EDGE_REACH * size.width), 1)
    left, top, width, height = cv2.boundingRect((mask > 0.02).view(np.uint8))
    if not width:
        return picture
    box = np.s_[max(top - 2 * reach, 0) : top + height + 2 * reach, max(left - 2 * reach, 0) : left + width + 2 * reach]
    part, brightness, tone = picture[box], luma(picture[box]), float(luma(color)[0, 0])
    richness = (brightness / max(tone, 0.05)).clip(0, MOST_RICHNESS)
    richness *= smoothstep(brightness, *SHADOW) * smoothstep(brightness, *HIGHLIGHT)
    dyed = with_color_of(part, richness[..., None] * (color - tone))
    result = picture.copy()
    result[box] += _fit_to_edges(mask[box], brightness, reach)[..., None] * (dyed - part)
    return result


def _fit_to_edges(mask: Plane, brightness: Plane, reach: int) -> Plane:
    """Move a mask's edge onto the picture's, by the guided filter of He and others (2010), and make it firm."""

    def local(plane: Plane) -> Plane:
        return cv2.blur(plane, (2 * reach + 1,) * 2)

    level, share = local(brightness), local(mask)
    slope = (local(brightness * mask) - level * share) / (local(brightness**2) - level**2 + FAINT_EDGE**2)
    return smoothstep(local(slope) * brightness + local(share - slope * level), 0.25, 0.65)
