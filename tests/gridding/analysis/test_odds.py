import numpy as np
import pytest
from scipy import integrate, stats

from nnkit.gridding.analysis.quality import odds
from nnkit.numerics.field.spectrum import FREEDOM


def test_the_densities_are_those_of_the_logarithm_of_the_size():
    sizes = np.geomspace(0.01, 30, 20)
    np.testing.assert_allclose(odds.as_noise(sizes), 2 * sizes * stats.t.pdf(sizes, FREEDOM))
    np.testing.assert_allclose(odds.as_mean_noise(sizes), sizes * stats.halfnorm.pdf(sizes))


def test_a_witness_that_departs_less_has_twice_a_density_and_an_opposite_one_none():
    extreme = np.array([3.0, -4.0])
    total = integrate.quad(lambda log: odds.as_witness(extreme, extreme * np.exp(log)), -30, 0)[0]
    assert total == pytest.approx(2)
    assert odds.as_witness(extreme, -extreme) == 0
