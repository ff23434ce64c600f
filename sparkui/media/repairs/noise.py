"""Take out grain, tape noise and the blocks of heavy compression.

FFmpeg's deblock needs the codec's own grid, which stretching and cropping move, and its denoisers do not follow motion.
"""

import cv2
import numpy as np

from engines.imaging.pixels import Picture, Plane, Size, blur, luma, resize
from sparkui.media.repairs.neighbors import Neighbors, aligned, can_align

SIDE = 8  # of a block, in pixels
DCT = cv2.dct(np.eye(SIDE, dtype=np.float32), flags=cv2.DCT_ROWS).T.copy()
SHIFTS = ((0, 0), (4, 4), (2, 6), (6, 2), (1, 3), (5, 7), (3, 1), (7, 5))  # of the grid; each row and column has one
HEAVIEST_BLOCKING = 12 / 255  # at full strength
TILES = Size(16, 12)  # in which noise is measured


def deblock(picture: Picture, strength: float) -> Picture:
    return _shrunk(picture, strength * HEAVIEST_BLOCKING, len(SHIFTS))


def denoise(picture: Picture, others: Neighbors, strength: float) -> Picture:
    """Average the picture with its neighbors where they agree to within the noise, and smooth what is left of that."""
    brightness = luma(picture)
    if not can_align(picture, others):
        bend = np.array([1, -2, 1]) / 6**0.5
        finest = cv2.sepFilter2D(brightness, -1, bend, bend)
        return _shrunk(picture, 3 * strength * _noise_power(finest**2, brightness) ** 0.5, len(SHIFTS) // 2)
    moved = [aligned(other, picture, brightness) for other in others.values()]
    errors = [cv2.transform(np.square(each - picture), np.full((1, 3), 1 / 3)) for each in moved]
    power = min(_noise_power(error, brightness) for error in errors)  # of two frames' noise together
    total = np.ones_like(brightness)
    for other, error in zip(moved, errors, strict=True):
        weight = 1 / (1 + (blur(error, 2) / (5 * strength * power + 1e-7)) ** 4)
        picture, total = cv2.blendLinear(picture, other, 1e6 * total, 1e6 * weight), total + weight
    return _shrunk(picture, 1.6 * strength * (power / 2) ** 0.5, len(SHIFTS) // 2)


def _noise_power(squares: Plane, brightness: Plane) -> float:
    """Return the mean square in the quieter tiles, where it is noise and not detail. Bars and glare have none."""
    tiles, levels = (resize(each, TILES) for each in (squares, brightness))
    usable = (levels > 0.08) & (levels < 0.92)
    return float(np.quantile(tiles[usable], 0.3).clip(0)) if usable.any() else 0


def _shrunk(picture: Picture, threshold: float, shifts: int) -> Picture:
    """Return the picture without its DCT coefficients that are weak beside `threshold`, averaged over several grids."""
    height, width = picture.shape[:2]
    rows, columns = (side + SIDE + -side % SIDE for side in (height, width))

    def shrink(plane: Plane) -> Plane:
        padded = cv2.copyMakeBorder(plane, SIDE, 2 * SIDE, SIDE, 2 * SIDE, cv2.BORDER_REFLECT)
        total = np.zeros(padded.shape, np.float32)
        for top, left in SHIFTS[:shifts]:
            part = np.s_[top : top + rows, left : left + columns]
            blocks = DCT @ (padded[part].reshape(-1, SIDE) @ DCT.T).reshape(-1, SIDE, columns)
            means, powers = blocks[:, 0, ::SIDE].copy(), np.square(blocks)
            blocks *= powers / (powers + np.float32(threshold**2 + 1e-12))
            blocks[:, 0, ::SIDE] = means
            total[part] += ((DCT.T @ blocks).reshape(-1, SIDE) @ DCT).reshape(rows, columns)
        return total[SIDE : SIDE + height, SIDE : SIDE + width] / shifts

    planes = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
    shrunk = [shrink(plane) if np.ptp(plane) > 1e-5 else plane for plane in planes]  # gray film has only the first
    return cv2.cvtColor(cv2.merge(shrunk), cv2.COLOR_YCrCb2RGB).clip(0, 1)
