"""`RBFInterpolator` beside SciPy's, on synthetic data."""

import pickle

import numpy as np
import pytest
from scipy import interpolate as scipy

import nnkit
from nnkit.interpolate import RBFInterpolator
from nnkit.interpolate.rbf import KERNELS


def smooth(X):
    return np.sin(4 * X[:, 0]) + np.cos(3 * X[:, -1]) * X.mean(axis=1)


def rough(X):
    rng, rates = np.random.default_rng(0), np.geomspace(3, 3000, 40)
    turns = rng.normal(size=(X.shape[1], 40))
    return np.cos(X @ (turns / np.linalg.norm(turns, axis=0) * rates) + rates) @ rates**-0.6


def fields(X):
    return np.column_stack([smooth(X), rough(X), X.mean(axis=1) > 0.47])


def uniform(rng, size, dims):
    return rng.random((size, dims))


def holed(rng, size, dims):
    X = rng.random((3 * size, dims))
    return X[np.linalg.norm(X - 0.55, axis=1) > 0.1 * dims][:size]


def tracks(rng, size, dims):
    starts, ends = rng.random((2, 8, 1, dims))
    return (starts + (ends - starts) * np.linspace(0, 1, size // 8)[:, None]).reshape(-1, dims)


def rms(errors):
    return np.sqrt(np.mean(errors**2, axis=0))


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("size", "options"),
    [
        (40, {}),
        (40, {"degree": -1}),
        (400, {"degree": 3, "smoothing": 1e-3}),
        (400, {"degree": -1, "smoothing": np.linspace(0.01, 1, 400)}),
        (400, {"neighbors": 15, "smoothing": np.linspace(0, 1, 400)}),
    ],
)
def test_a_named_kernel_gives_scipy_s_result(rng, kernel, size, options):
    X, Q = 3 + rng.random((size, 2)), 2.9 + 1.2 * rng.random((700, 2))
    d = (smooth(X)[:, None] * [1, 2j, 3, 4 + 1j]).reshape(-1, 2, 2)
    ours, theirs = (
        cls(X, d, kernel=kernel, epsilon=4.0, **options)
        for cls in (RBFInterpolator, scipy.RBFInterpolator)
    )
    np.testing.assert_allclose(ours(Q), theirs(Q), atol=1e-7, rtol=1e-7)
    assert np.dtype(ours.d_dtype) == np.dtype(theirs.d_dtype)
    for name in "y", "d", "d_shape", "neighbors", "smoothing", "kernel", "powers":
        np.testing.assert_equal(getattr(ours, name), getattr(theirs, name))


@pytest.mark.parametrize("options", [{"smoothing": 0.1}, {"degree": -1}, {"neighbors": 9}])
def test_settings_that_depend_on_the_kernel_take_scipy_s(rng, options):
    X = np.indices((12, 12)).reshape(2, -1).T / 11  # where neighbours tie
    Q = np.vstack([X + 0.5 / 11, rng.random((50, 2))])
    expected = scipy.RBFInterpolator(X, smooth(X), **options)(Q)
    np.testing.assert_allclose(RBFInterpolator(X, smooth(X), **options)(Q), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("layout", "size", "dims"),
    [
        *((layout, 600, dims) for layout in (uniform, holed) for dims in (1, 2, 3, 6)),
        (uniform, 60, 2),
        (uniform, 1400, 4),
        (tracks, 1200, 2),
        (tracks, 800, 3),
    ],
)
def test_the_default_is_exact_and_as_accurate_as_scipy_s(rng, layout, size, dims):
    X, Q = layout(rng, size, dims), rng.random((3000, dims))
    ours, theirs = (cls(X, fields(X)) for cls in (RBFInterpolator, scipy.RBFInterpolator))
    np.testing.assert_allclose(ours(np.nextafter(X, 2)), fields(X), atol=1e-7)
    assert (rms(ours(Q) - fields(Q)) < 1.2 * rms(theirs(Q) - fields(Q))).all()


def test_the_default_is_far_more_accurate_on_smooth_data(rng):
    X, Q = rng.random((2, 1000, 2))
    ours, theirs = (cls(X, smooth(X))(Q) for cls in (RBFInterpolator, scipy.RBFInterpolator))
    assert rms(ours - smooth(Q)) < 0.2 * rms(theirs - smooth(Q))


def test_a_table_of_logarithms_over_five_decades():
    x, q = (np.logspace(-2, 3, size) for size in (30, 500))
    ours, theirs = (cls(x[:, None], np.log(x)) for cls in (RBFInterpolator, scipy.RBFInterpolator))
    np.testing.assert_allclose(ours(x[:, None]), np.log(x), atol=1e-12)
    assert rms(ours(q[:, None]) - np.log(q)) < 0.1 * rms(theirs(q[:, None]) - np.log(q))


@pytest.mark.parametrize("size", [20, 100, 3000])
@pytest.mark.parametrize("layout", [uniform, tracks])
def test_an_affine_warp_extends_over_the_whole_image(rng, layout, size):
    marks, turn = 150 + 200 * layout(rng, size, 2), np.array([[0.98, 0.17], [-0.17, 0.98]])
    pixels = np.stack(np.meshgrid(*[np.linspace(0, 511, 60)] * 2), axis=-1)
    warped = RBFInterpolator(marks, marks @ turn + 5)(pixels)
    np.testing.assert_allclose(warped, pixels @ turn + 5, atol=1e-6)


@pytest.mark.parametrize("degree", [2, 4])
def test_a_trend_of_the_stated_degree_extends_too(rng, degree):
    X, Q = rng.random((2000, 2)), rng.uniform(-1, 2, (2000, 2))
    y, truth = ((1 + points @ [1, -2]) ** degree for points in (X, Q))
    np.testing.assert_allclose(RBFInterpolator(X, y, degree=degree)(Q), truth, atol=1e-6)


def test_the_surface_has_no_seams(rng):
    X, line = rng.random((1500, 2)), np.linspace([-0.4, 0.1], [1.4, 0.8], 100_001)
    assert np.abs(np.diff(RBFInterpolator(X, smooth(X))(line), 2)).max() < 1e-6


@pytest.mark.parametrize("size", [12, 100, 900])
@pytest.mark.parametrize("apart", [0, 1e-16, 1e-12, 1e-8])
def test_nodes_that_repeat_or_nearly_do_no_harm(rng, size, apart):
    X, Q = rng.random((size, 2)), rng.uniform(-0.5, 1.5, (300, 2))
    both = np.vstack([X, X[:5] + apart])
    ours = RBFInterpolator(both, smooth(both))
    np.testing.assert_allclose(ours(X), smooth(X), atol=1e-7)
    assert rms(ours(Q) - smooth(Q)) < 1.5 * rms(RBFInterpolator(X, smooth(X))(Q) - smooth(Q))


def test_repeats_take_their_mean():
    X = np.array([[0, 0], [0, 0], [1, 0], [0, 1]])
    np.testing.assert_allclose(RBFInterpolator(X, [1, 3, 5, 7])(X), [2, 2, 5, 7])


@pytest.mark.parametrize("size", [10, 100, 900])
def test_nodes_on_one_line_are_interpolated_along_it(rng, size):
    X, Q = (along[:, None] * [1, 2] + 3 for along in (np.linspace(0, 1, size), rng.random(50)))
    ours = RBFInterpolator(X, np.sin(X[:, 0]))
    np.testing.assert_allclose(ours(Q), np.sin(Q[:, 0]), atol=0.01)
    assert np.abs(ours(np.add(Q, [1, -1]))).max() < 5


@pytest.mark.parametrize(("scale", "shift", "unit"), [(1e-60, 0, 1e150), (1e3, 5e6, 1e-150)])
def test_units_do_not_matter(rng, scale, shift, unit):
    X, Q = rng.random((2, 700, 2))
    moved = RBFInterpolator(X * scale + shift, smooth(X) * unit)(Q * scale + shift)
    np.testing.assert_allclose(moved / unit, RBFInterpolator(X, smooth(X))(Q), atol=1e-5)


def test_outputs_queries_threads_and_pickling_do_not_affect_each_other(rng, monkeypatch):
    X, Q = rng.random((9000, 2)), rng.uniform(-0.1, 1.1, (40_000, 2))
    monkeypatch.setenv("NNKIT_THREADS", "3")
    ours = RBFInterpolator(X, fields(X), neighbors=30)
    together = pickle.loads(pickle.dumps(ours))(Q)
    monkeypatch.setenv("NNKIT_THREADS", "1")
    np.testing.assert_allclose(RBFInterpolator(X, rough(X))(Q[:99]), together[:99, 1], atol=1e-9)


@pytest.mark.parametrize(("size", "dims"), [(61, 2), (700, 2), (700, 3)])
def test_each_of_many_fields_is_as_if_alone(size, dims, rng):
    """Smooth ones fill whole vectors, which go unsolved with rougher kernels, and others mix."""
    X, Q = rng.random((size, dims)), rng.random((203, dims))
    waves = np.sin(X @ rng.normal(0, 2, (dims, 45)))
    Y = np.hstack([waves[:, :30], np.tile(fields(X), 11), waves[:, 30:]])
    alone = np.column_stack([RBFInterpolator(X, y)(Q) for y in Y.T])
    np.testing.assert_allclose(RBFInterpolator(X, Y)(Q), alone, atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"kernel": "gaussian", "epsilon": 30, "neighbors": 9}])
def test_shapes_of_queries_and_what_is_not_a_number(rng, options):
    X = rng.random((400, 2))
    d = np.column_stack([smooth(X), np.r_[np.nan, np.ones(399)]])
    ours, grids = RBFInterpolator(X, d, **options), np.meshgrid([0.1, 0.2, np.nan], [0.3, 0.4])
    values = ours(tuple(grids))
    assert values.shape == (2, 3, 2)
    assert np.isfinite(values[:, :2, 0]).all() and np.isnan(values[:, 2]).all()
    np.testing.assert_array_equal(values, ours(np.stack(grids, axis=-1)))
    assert ours(X[:0]).shape == (0, 2)


def test_bad_input_is_named(rng):
    X = rng.random((9, 2))
    with pytest.raises(nnkit.InputError, match="`y` has NaN or infinity, in rows 9"):
        RBFInterpolator(np.vstack([X, [0, np.inf]]), np.ones(10))
    with pytest.raises(nnkit.InputError, match="At least 3"):
        RBFInterpolator(X, np.ones(9), neighbors=0)
    with pytest.raises(np.linalg.LinAlgError, match="repeated"):
        RBFInterpolator(X[[0, 0, 1, 2]], np.ones(4), kernel="linear")


@pytest.mark.parametrize(
    ("layout", "dims", "options"),
    [
        (uniform, 2, {"kernel": "linear"}),
        (tracks, 2, {"kernel": "thin_plate_spline", "degree": 2}),
        (holed, 3, {"kernel": "cubic", "epsilon": 3, "smoothing": 1e-3}),
        (uniform, 2, {"kernel": "quintic", "smoothing": 1e-7}),
        (uniform, 5, {"kernel": "thin_plate_spline"}),
    ],
)
def test_conjugate_gradients_give_scipys_spline(layout, dims, options, rng, monkeypatch):
    monkeypatch.setattr("nnkit.numerics.splines.conjugate.NODES_PER_STEP", 2)
    monkeypatch.delattr("nnkit.numerics.splines.dense._by_cholesky")
    X, Q = layout(rng, 501, dims), rng.uniform(-0.1, 1.1, (200, dims))
    Y = np.column_stack([smooth(X), 1e6 + 1e3 * X[:, 0], np.full(len(X), 3)])
    ours, theirs = (cls(X, Y, **options)(Q) for cls in (RBFInterpolator, scipy.RBFInterpolator))
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-7)


@pytest.mark.parametrize("neighbors", [None, 30])
def test_nodes_that_nearly_coincide_keep_a_named_kernels_spline(neighbors, rng, monkeypatch):
    monkeypatch.setattr("nnkit.numerics.splines.conjugate.NODES_PER_STEP", 2)
    X, Q = rng.random((400, 2)), rng.random((200, 2))
    X[:40] = X[40:80] + 1e-5 * rng.normal(size=(40, 2))
    options = {"kernel": "thin_plate_spline", "neighbors": neighbors}
    y = rough(X) + rng.normal(0, 0.01, 400)
    ours, theirs = (cls(X, y, **options)(Q) for cls in (RBFInterpolator, scipy.RBFInterpolator))
    np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-6)  # it swings up to 14
    X[0] = X[40]
    with pytest.raises(np.linalg.LinAlgError, match="repeated"):
        RBFInterpolator(X, y, **options)(X)


def test_many_fields_with_a_named_kernel_equal_scipys(rng):
    X, Y, Q = rng.random((60, 2)), rng.random((60, 40)), rng.random((50, 2))
    ours, theirs = (cls(X, Y, kernel="cubic") for cls in (RBFInterpolator, scipy.RBFInterpolator))
    np.testing.assert_allclose(ours(Q), theirs(Q), atol=1e-8)


@pytest.mark.parametrize("neighbors", [None, 4])
def test_nodes_that_coincide_to_rounding_are_singular(neighbors):
    X = [[2, 0], [0, 0], [0, 1e-300], [0.5, 3]]
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        RBFInterpolator(X, [0, 0, 0, 1], kernel="thin_plate_spline", neighbors=neighbors)([[1, 1]])


def test_nodes_that_nearly_repeat_do_not_swing_the_far_field(rng):
    X = rng.random((90, 2))
    X = np.vstack([X, *(X + rng.normal(0, 1e-7, X.shape) for _ in range(2))])
    values = np.sin(6 * X[:, 0]) * np.cos(5 * X[:, 1]) + rng.normal(0, 1e-3, len(X))
    outside = np.array([[1.3, 0.5], [-0.3, 0.5], [0.5, 1.3], [0.5, -0.3]])
    assert np.abs(RBFInterpolator(X, values)(outside)).max() < 3


def test_a_cubic_on_a_line_needs_no_matrix(monkeypatch):
    monkeypatch.delattr("nnkit.numerics.splines.dense.DenseSpline._matrix")
    rng, Q = np.random.default_rng(0), np.linspace(-1, 2, 200)[:, None]
    X = rng.random((30, 1))
    ours, theirs = (
        f(X, fields(X), kernel="cubic") for f in (RBFInterpolator, scipy.RBFInterpolator)
    )
    np.testing.assert_allclose(ours(Q), theirs(Q), rtol=1e-6, atol=1e-6)
    X = rng.random((20, 1)).repeat(1000, 0) + rng.normal(0, 0.01, (20_000, 1))
    near = X[::50] + 1e-6
    np.testing.assert_allclose(
        RBFInterpolator(X, smooth(X), kernel="cubic")(near), smooth(near), atol=1e-8
    )
