import numpy as np
import pytest

from nnkit.numerics.statistics import column_ends


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 1), (99, 2), (100, 5), (101, 3)])
def test_column_ends_match_numpy(rng, shape, order):
    table = np.asarray(rng.normal(size=shape), order=order)
    np.testing.assert_array_equal(column_ends(table), [table.min(axis=0), table.max(axis=0)])
