import numpy as np
import pytest

from nnkit.numerics.spatial.scaling import axis_scales


def scaled(X, y):
    return (axis_scales(X, y[:, None], "auto") != 1).any()


def test_standard_is_the_standard_deviation_except_for_constant_columns(rng):
    X = rng.normal(size=(40_000, 5)) * [1, 1e-200, 1e100, 0, 1e-17] + [1e7, 0, 0, 3, 0.1]
    expected = [X[:, 0].std(), (X[:, 1] * 1e200).std() / 1e200, X[:, 2].std(), 1, 1]
    np.testing.assert_allclose(axis_scales(X, X[:, :1], "standard"), expected)


@pytest.mark.parametrize("rows", [30, 500, 20_000])
@pytest.mark.parametrize("columns", [2, 3, 8])
def test_one_feature_in_other_units_is_scaled(rng, rows, columns):
    X = rng.random((rows, columns))
    y = np.sin(4 * X[:, 0]) + np.cos(3 * X[:, 1])
    X[:, 0] *= 1000
    assert scaled(X, y)


@pytest.mark.parametrize("rows", [100, 2000, 50_000])
@pytest.mark.parametrize("length", [5, 40])
@pytest.mark.parametrize("wavelength", [0.2, 2, 20])
def test_a_long_thin_map_is_left_alone(rng, rows, length, wavelength):
    X = rng.random((rows, 2)) * [length, 1]
    waves = rng.normal(size=(2, 40)) * 2 * np.pi / wavelength
    assert not scaled(X, np.cos(X @ waves + rng.random(40) * 7).sum(axis=1))


def test_faint_noisy_columns_of_a_table_are_not_amplified(rng):
    X = rng.normal(size=(1000, 7)) * [1, 1, 1, 1, 0.01, 0.01, 0.01]
    assert not scaled(X, X[:, :4].sum(axis=1))


def test_row_order_does_not_matter_on_a_close_call(rng):
    X = rng.random((6000, 2)) * [200, 1]
    for strength in np.linspace(0, 1, 12):
        y, order = rng.normal(size=6000) + strength * X[:, 1], rng.permutation(6000)
        assert scaled(X, y) == scaled(X[order], y[order])
