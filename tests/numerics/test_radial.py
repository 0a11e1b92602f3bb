import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import xlogy

from nnkit import InputError
from nnkit.numerics.radial import RadialKernel, RadialLayer

FORMULAS = {
    RadialKernel("gaussian"): lambda r: np.exp(-(r**2)),
    RadialKernel("matern", 0.5): lambda r: np.exp(-r),
    RadialKernel("matern", 1.0): lambda r: (1 + r / 2) * np.exp(-r),
    RadialKernel("matern", 1.5): lambda r: (1 + r) * np.exp(-r),
    RadialKernel("matern", 2.5): lambda r: (1 + r + r**2 / 3) * np.exp(-r),
    RadialKernel("thin-plate"): lambda r: xlogy(r**2, r),
    RadialKernel("cubic"): lambda r: r**3,
    RadialKernel("multiquadric"): lambda r: -np.sqrt(1 + r**2),
}


@pytest.mark.parametrize("kernel", FORMULAS)
@given(count=st.integers(1, 600), dimensions=st.integers(1, 9), outputs=st.integers(1, 3))
def test_matrix_and_sum_match_the_formula(kernel, count, dimensions, outputs):
    rng = np.random.default_rng(count)
    centers, widths = rng.normal(size=(count, dimensions)), rng.uniform(0.3, 3, count)
    X = np.vstack([centers[:1], rng.normal(size=(6, dimensions))])
    weights = rng.normal(size=(count, outputs))
    expected = FORMULAS[kernel](cdist(X, centers) / widths)
    units = RadialLayer(kernel, centers, widths)
    np.testing.assert_allclose(units.matrix(X), expected, rtol=1e-12, atol=1e-14)
    np.testing.assert_allclose(units.sum(X, weights), expected @ weights, rtol=1e-9, atol=1e-11)
    assert units.matrix(X)[0, 0] == kernel.at_zero


@pytest.mark.parametrize("kernel", FORMULAS)
def test_gradient_matches_finite_differences(kernel, rng):
    units = RadialLayer(kernel, rng.random((300, 3)), rng.uniform(0.3, 1, 300))
    X, weights = rng.random((5, 3)), rng.normal(size=(300, 2))
    steps = [units.sum(X + h, weights) - units.sum(X - h, weights) for h in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(units.gradient(X, weights), np.dstack(steps) / 2e-6, atol=1e-5)
    assert np.isfinite(units.gradient(units.centers, weights)).all()


def test_mismatched_shapes_are_refused(rng):
    units = RadialLayer(RadialKernel("gaussian"), rng.random((4, 2)))
    with pytest.raises(InputError, match="dimensions"):
        units.matrix(np.zeros((1, 3)))
    with pytest.raises(InputError, match="4 units"):
        units.sum(np.zeros((1, 2)), np.zeros((5, 1)))
    with pytest.raises(InputError, match="widths"):
        RadialLayer(RadialKernel("gaussian"), units.centers, np.ones(3))
