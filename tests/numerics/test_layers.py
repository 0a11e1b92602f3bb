import numpy as np
import pytest

from nnkit.numerics.layers import UNTESTED, Layers, robust_fits


def reweighted(A, B, rounds):
    weights = np.ones(B.shape[1])
    for _ in range(rounds):
        roots = np.sqrt(weights)[:, None]
        rates = np.linalg.lstsq(A.T * roots, B.T * roots)[0]
        sizes = np.abs(B - rates.T @ A).sum(axis=0) + 1e-100
        spread = 1.48 * np.sort(sizes)[len(sizes) // 2]
        weights = np.minimum(1.5 * spread / sizes, 1)
    return rates, sizes.mean(), spread**2, weights


@pytest.mark.parametrize("terms, components, pairs", [(1, 1, 5), (1, 2, 300), (2, 2, 301)])
def test_robust_fits_match_reweighted_least_squares(rng, terms, components, pairs):
    A = rng.integers(1, 6, (3, terms, pairs)).astype(float)  # with many equal misfits
    B = rng.standard_t(2, (components, pairs)).round() + 2 * A[0, 0]
    for design, *found in zip(A, *robust_fits(A, B, rounds=4), strict=True):
        for part, expected in zip(found, reweighted(design, B, 4), strict=True):
            np.testing.assert_allclose(part, expected, 1e-6, 1e-9)


def test_a_term_that_is_always_zero_has_no_rate(rng):
    A = np.stack([rng.normal(size=50), np.zeros(50)])
    rates = robust_fits(np.stack([A, A[::-1]]), 3 * A[:1]).rates
    np.testing.assert_allclose(rates[..., 0], [[3, 0], [0, 3]], atol=1e-6)


def test_layers_bend_at_the_knot_and_are_doubted_beyond_the_samples():
    layers = Layers(10, np.array([[2.0], [-1.0]]), 0, 30, 0.5, (0, 20))
    values, variances = layers.at(np.array([-4, 5, 20, 25, 34]))[..., 0]
    np.testing.assert_allclose(values, [-22, -10, -10, -15, -18])
    np.testing.assert_allclose(np.sqrt(variances) / UNTESTED, [2, 0, 0, 5, 12])
    assert layers.mean_rate == pytest.approx(0.5)


def test_where_layers_level_off_the_change_left_out_is_doubted():
    layers = Layers(0, np.array([[2.0], [2.0]]), 0, 20, 0.0, (0, 20))
    np.testing.assert_allclose(layers.at(np.array([25.0])).ravel(), [40, (UNTESTED * 10) ** 2])
