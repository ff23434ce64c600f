import numpy as np
import pytest

from engines.imaging.pixels import Size
from engines.imaging.tiling import Tiling, best_tiling


@pytest.mark.parametrize("unit", [1, 2, 16])
@pytest.mark.parametrize("largest", [Size(12, 12), Size(13, 30), Size(200, 17)])
def test_every_pixels_weights_sum_to_one(largest, unit):
    for size in (Size(width, height) for width in (1, 3, 12, 13, 21, 50) for height in (1, 4, 13, 18, 31)):
        total, tiling = np.zeros(size.times(unit)[::-1]), Tiling(largest, overlap=4)
        for tile in tiling.cover(size):
            total[tile.slices(unit)] += tile.weights(unit)
        assert np.abs(total - 1).max() < 1e-6
        assert sum(tile.cells for tile in tiling.cover(size)) == tiling.area(size)


def test_no_tile_outgrows_the_limit_at_an_edge():
    for width in range(1, 100):
        lengths = [tile.columns.stop - tile.columns.start for tile in Tiling(Size(32, 32), 4).cover(Size(width, 1))]
        assert max(lengths) <= min(32, min(lengths) + 1)


@pytest.mark.parametrize(("cells", "count"), [(3600, 1), (3599, 2), (1890, 2), (1889, 3), (143, 0)])
def test_the_best_tiling_cuts_no_more_than_it_must(cells, count):
    size = Size(80, 45)
    tiling = best_tiling(size, cells, overlap=4, shortest=12)
    assert len(tiling.cover(size) if tiling else []) == count
