"""`griddata` beside SciPy's, on synthetic data."""

import numpy as np
import pytest
from scipy import interpolate as scipy

import nnkit
from nnkit.interpolate import griddata


def fields(X):
    ridges = sum(np.abs(np.sin(3**k * (X[:, k % 2] + X[:, -1] / 3))) / 2**k for k in range(7))
    return np.column_stack([np.sin(4 * X[:, 0]) * X[:, 1], ridges, X.mean(axis=1) > 0.45])


@pytest.mark.parametrize(("size", "dims"), [(15, 2), (150, 2), (3000, 2), (800, 3), (150, 4)])
def test_the_default_fills_the_hull_as_accurately_as_scipy_s(rng, size, dims):
    X, Q = rng.random((size, dims)), rng.uniform(-0.1, 1.1, (4000, dims))
    ours, theirs = (call(X, fields(X), Q) for call in (griddata, scipy.griddata))
    np.testing.assert_array_equal(np.isnan(ours), np.isnan(theirs))
    errors = [np.sqrt(np.nanmean((values - fields(Q)) ** 2, axis=0)) for values in (ours, theirs)]
    assert (errors[0] < [0.7, 1.15, 1.15] * errors[1]).all()
    np.testing.assert_array_equal(griddata(X, fields(X), X), fields(X))


@pytest.mark.parametrize("shift", [0, 4e6])
def test_the_edge_of_a_lattice_is_inside(shift):
    nodes, grid = (np.meshgrid(*[shift + np.linspace(0.1, 0.7, side)] * 2) for side in (20, 77))
    plane = griddata(tuple(axis.ravel() for axis in nodes), (nodes[0] - shift).ravel(), tuple(grid))
    np.testing.assert_allclose(plane, grid[0] - shift, atol=1e-8)


@pytest.mark.parametrize("method", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("rescale", [False, True])
@pytest.mark.parametrize("kind", [int, np.float32, complex])
def test_a_named_method_gives_scipy_s_result(rng, method, rescale, kind):
    X = np.indices((9, 7)).reshape(2, -1).T * [1, 3]  # where neighbours tie
    grid, values = tuple(np.ogrid[-1:9:0.5, -1:20:0.5]), rng.integers(9, size=(63, 2)).astype(kind)
    ours, theirs = (
        call(X, values, grid, method, -1, rescale) for call in (griddata, scipy.griddata)
    )
    np.testing.assert_array_equal(ours, theirs)
    assert ours.dtype == theirs.dtype


def test_tensors_complex_numbers_and_the_fill_value(rng):
    X, factors = rng.random((300, 2)), np.array([[1, 2j], [3, 4 - 1j]])
    xi = ([[0.5], [2.0], [np.nan]], [0.4, 0.6])
    values = griddata(X, X[:, 1, None, None] * factors, xi, fill_value=-1j)
    np.testing.assert_allclose(values[0], [0.4 * factors, 0.6 * factors])
    assert values.shape == (3, 2, 2, 2) and (values[1:] == -1j).all()
    assert griddata(X, X[:, 0], [0.5, 0.5]).shape == (1,)
    assert np.isnan(griddata(X, X[:, 0], [5, 5])).all()
    assert griddata(X, X, X[:0]).shape == (0, 2)


def test_rescaling_makes_units_irrelevant(rng):
    X, Q = rng.random((2, 300, 2))
    plain, stretched = (griddata(X * s, fields(X), Q * s, rescale=True) for s in (1, [1e5, 1]))
    np.testing.assert_allclose(plain, stretched, atol=1e-7)


def test_a_line_and_missing_values_are_interpolated_linearly(rng):
    np.testing.assert_array_equal(griddata([2, 0, 1], [4, 0, 1], [0.5, 3]), [0.5, np.nan])
    X, Q = rng.random((2, 100, 2))
    y = np.r_[np.nan, rng.random(99)]
    np.testing.assert_array_equal(griddata(X, y, Q), scipy.griddata(X, y, Q))


def test_bad_input_is_named(rng):
    X = rng.random((9, 2))
    with pytest.raises(nnkit.InputError, match="do not match"):
        griddata(X, np.ones(8), X)
    with pytest.raises(nnkit.InputError, match="`xi` has shape"):
        griddata(X, np.ones(9), np.ones((4, 3)))
    with pytest.raises(ValueError, match="Unknown interpolation method"):
        griddata(X, np.ones(9), X, "quintic")


@pytest.mark.parametrize("size", [3, 4, 30, 3000])
@pytest.mark.parametrize("rescale", [False, True])
def test_linear_in_the_plane_equals_scipys_without_calling_it(size, rescale, rng, monkeypatch):
    monkeypatch.delattr("nnkit.interpolate.scattered._by_scipy")
    X = rng.standard_t(3, (size, 2)) * [1e4, 1e3] + 4e5
    Y = rng.normal(size=(size, 2, 3)) + 1j * rng.normal(size=(size, 2, 3))
    between = (X + np.roll(X, 1, axis=0) + X.mean(axis=0)) / 3
    Q = np.vstack([X[:20], between, rng.normal(4e5, 3e4, (9000, 2)), [[np.nan, 0], [np.inf, 0]]])
    ours, theirs = (f(X, Y, Q, "linear", 7 - 1j, rescale) for f in (griddata, scipy.griddata))
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize("jitter", [0, 1e-16, 1e-14, 1e-12, 1e-9])
def test_linear_on_ambiguous_triangles_equals_scipys(jitter, rng):
    lattice, scattered = np.mgrid[:12, :12].reshape(2, -1).T / 11, rng.random((100, 2))
    for X in lattice, lattice @ [[0.8, 0.6], [-0.6, 0.8]], np.vstack([scattered, scattered[:3]]):
        X = X + jitter * rng.normal(size=X.shape)
        y, Q = rng.normal(size=len(X)), rng.random((500, 2))
        np.testing.assert_allclose(griddata(X, y, Q, "linear"), scipy.griddata(X, y, Q), atol=1e-6)
