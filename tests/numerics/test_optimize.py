import numpy as np
import pytest

import nnkit
from nnkit.numerics.optimize import lbfgs


def bowl(x):
    return float(np.sum((x - [1, 5]) ** 2)) + 1, 2 * (x - [1, 5])


@pytest.mark.parametrize("tol", [None, 1e-6])
@pytest.mark.parametrize(("bound", "wanted"), [(None, [1, 5]), (2, [1, 2])])
def test_finds_the_minimum_within_its_bounds(tol, bound, wanted):
    found = lbfgs(bowl, np.zeros(2), 50, tol, bound)
    np.testing.assert_allclose(found.solution, wanted, atol=1e-5)
    assert found.history[-1] == found.loss


def test_overflow_is_an_error():
    with pytest.raises(nnkit.FitError, match="overflowed"):
        lbfgs(lambda x: (np.inf, x), np.zeros(2), 5)
