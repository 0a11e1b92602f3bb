import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator
from sklearn.gaussian_process.kernels import RBF, Matern

import nnkit
from nnkit_ext import patches
from nnkit_plugins.readers.function import franke


def local(**parameters):
    return nnkit.create("rbf-local", **parameters)


def hills(X):
    return np.sin(4 * X[:, 0]) + np.cos(3 * X[:, -1])


def rmse(predicted, truth):
    return np.sqrt(np.mean((predicted - truth) ** 2))


@pytest.fixture
def queries(rng):
    return rng.random((2000, 2))


@pytest.mark.parametrize(
    ("kernel", "oracle"),
    [
        ("gaussian", RBF(0.4 / 2**0.5)),
        ("exponential", Matern(0.4, nu=0.5)),
        ("matern-3/2", Matern(0.4 * 3**0.5, nu=1.5)),
        ("matern-5/2", Matern(0.4 * 5**0.5, nu=2.5)),
    ],
)
@pytest.mark.parametrize("count", [49, 50])
def test_one_box_is_ordinary_kriging(base, rng, kernel, oracle, count):
    X, y, weights = base[0][:count], base[1][:count], rng.uniform(0.5, 2, count)
    Q, ones = rng.uniform(0.3, 0.7, (40, 2)), np.ones((count, 1))
    noisy = oracle(X) + np.diag(0.01 * np.median(weights) / weights)
    solution = np.linalg.solve(np.block([[noisy, ones], [ones.T, 0]]), np.r_[y, 0])
    model = local(kernel=kernel, width=0.4, smoothing=0.01).fit(X, y, weights)
    np.testing.assert_allclose(model.predict(Q), oracle(Q, X) @ solution[:-1] + solution[-1])
    units = oracle(Q, model.centers_[0]) @ model.weights_[0, :, 0]
    np.testing.assert_allclose(units + solution[-1], model.predict(Q))
    assert model.widths_.tolist() == [0.4]


@pytest.mark.parametrize("function", [franke, hills])
def test_beats_a_dense_thin_plate_spline(rng, queries, function):
    X = rng.random((1500, 2))
    spline = rmse(RBFInterpolator(X, function(X))(queries), function(queries))
    assert rmse(local().fit(X, function(X)).predict(queries), function(queries)) < spline / 10


@given(st.integers(1, 7), st.integers(1, 500), st.sampled_from(["normal", "lognormal", "poisson"]))
def test_no_smoothing_interpolates_any_values(dims, count, distribution):
    rng = np.random.default_rng(count)
    X = np.unique(getattr(rng, distribution)(size=(count, dims)), axis=0)
    Y = rng.normal(size=(len(X), 2))
    model = local(smoothing=0, kernel="exponential", box_size=24).fit(X, Y)
    alone = np.setdiff1d(np.arange(len(X)), model.merged_)
    np.testing.assert_allclose(model.predict(X)[alone], Y[alone], atol=1e-3)


@pytest.mark.parametrize("dims", [1, 2, 3, 6])
@pytest.mark.parametrize("kernel", ["gaussian", "matern-3/2", "matern-5/2", "exponential"])
def test_gradients_match_finite_differences(rng, dims, kernel):
    units = np.arange(1, dims + 1)
    X, Q = rng.random((400, dims)) * units, rng.uniform(-0.3, 1.3, (100, dims)) * units
    Y = np.c_[hills(X), 30 * X[:, 0] ** 2]
    model = local(kernel=kernel, smoothing=1e-3, box_size=32, scaling="standard").fit(X, Y)
    steps = [(model.predict(Q + h) - model.predict(Q - h)) / 2e-7 for h in np.eye(dims) * 1e-7]
    np.testing.assert_allclose(model.gradient(Q), np.stack(steps, axis=2), rtol=1e-3, atol=1e-3)


def test_a_transect_has_no_steps(rng):
    X = rng.random((2000, 2))
    model = local().fit(X, hills(X) + rng.normal(0, 0.2, 2000))
    assert len(model.widths_) > 50
    assert np.abs(np.diff(model.predict(np.linspace([-1, 0], [2, 1], 60_000)))).max() < 2e-3


def test_noise_is_smoothed_by_default(rng, queries):
    X = rng.random((3000, 2))
    model = local().fit(X, hills(X) + rng.normal(0, 0.2, 3000))
    assert rmse(model.predict(queries), hills(queries)) < 0.06


@pytest.mark.parametrize("noise", [0, 0.01])
def test_tracks_do_better_than_nearest_neighbours(rng, queries, noise):
    starts, ends = rng.random((2, 12, 1, 2))
    X = (starts + (ends - starts) * np.linspace(0, 1, 300)[:, None]).reshape(-1, 2)
    y = hills(X) + rng.normal(0, noise, len(X))
    ours, nearest = (
        rmse(model.fit(X, y).predict(queries), hills(queries))
        for model in (local(), nnkit.create("knn", n_neighbors=8))
    )
    assert ours < nearest


@pytest.mark.parametrize("gap", [0, 1e-6, 1e-4, 1e-2])
def test_a_near_duplicate_with_another_value_does_no_harm(base, queries, gap):
    X, y = np.vstack([base[0], base[0][7] + [gap, 0]]), np.append(base[1], base[1][7] + 1)
    model = local().fit(X, y)
    assert np.abs(model.predict(queries) - hills(queries)).max() < 1
    assert model.merged_.tolist() == ([7, 50] if gap <= 1e-6 else [])


def test_one_outlier_among_exact_data_stays_local(rng, queries):
    X = rng.random((5000, 2))
    y = hills(X) + (np.arange(5000) == 0)
    errors = np.abs(local().fit(X, y).predict(queries) - hills(queries))
    assert errors.max() < 1
    assert errors[np.linalg.norm(queries - X[0], axis=1) > 0.25].max() < 1e-4


def test_far_queries_are_bounded(base):
    far = local().fit(*base).predict([[3, 3], [-50, 0.5], [1e140, -1e140]])
    assert np.abs(far).max() < 2.7


def test_a_wide_gaussian_on_noise_warns_and_sound_settings_do_not(base, rng):
    X, y = base[0], base[1] + rng.normal(0, 0.2, 50)
    with pytest.warns(nnkit.FitWarning, match="raise smoothing"):
        local(kernel="gaussian", width=1, smoothing=0).fit(X, y)
    with warnings.catch_warnings(action="error"):
        local(kernel="gaussian", width=1).fit(X, y)
        np.testing.assert_allclose(local(smoothing=0).fit(X, y).predict(X), y, atol=1e-6)


@pytest.mark.parametrize(("factor", "shift"), [(1e5, 0), (1, 1e7), (1e-200, 0), (1e140, 0)])
def test_units_and_row_order_do_not_matter(rng, queries, factor, shift):
    X, order = rng.random((400, 2)), rng.permutation(400)
    y = hills(X) + rng.normal(0, 0.1, 400)
    moved = local().fit(X[order] * factor + shift, y[order] * factor + shift)
    predicted = (moved.predict(queries * factor + shift) - shift) / factor
    np.testing.assert_allclose(predicted, local().fit(X, y).predict(queries), atol=1e-5)


def test_crowded_columns_do_not_multiply_the_boxes(rng):
    X = rng.choice(3, (3000, 20), p=[0.1, 0.8, 0.1])
    assert len(local(box_size=32, kernel="exponential").fit(X, X.sum(axis=1)).widths_) < 600


def test_an_insertion_changes_only_the_boxes_that_it_touches(rng, queries):
    X = rng.random((4000, 2))
    model = local(smoothing=0, kernel="exponential").fit(X, hills(X))
    before, weights = model.predict(queries), model.weights_.copy()
    model.partial_fit([[0.3, 0.6]], [5.0])
    assert model.predict([[0.3, 0.6]]) == pytest.approx(5)
    assert 1 <= (model.weights_[: len(weights)] != weights).any(axis=(1, 2)).sum() <= 4
    far = np.abs(queries - [0.3, 0.6]).max(axis=1) > 0.2
    np.testing.assert_array_equal(model.predict(queries)[far], before[far])


def test_an_insertion_among_pooled_samples_returns_to_the_samples(rng, queries):
    X = rng.random((40_100, 2))
    y = hills(X) + rng.normal(0, 0.1, len(X))
    model = local().fit(X[:40_000], y[:40_000])
    assert model.members_.size < len(X)
    before = model.predict(queries)
    model = pickle.loads(pickle.dumps(model)).partial_fit(X[[7]], y[[7]])
    assert model.merged_[-1] == 40_000
    far = np.abs(queries - X[7]).max(axis=1) > 0.3
    np.testing.assert_array_equal(model.predict(queries)[far], before[far])
    model.partial_fit(X[40_000:], y[40_000:])
    points, (_, supports, links, _) = model.nodes_["points"], model.boxes_.values()
    for point in X[40_000:] / model.scales_:
        around = (links < 0) & ((supports[:, 0] < point) & (point < supports[:, 1])).all(axis=1)
        for (low, high), members in zip(
            supports[around], model.members_[~links[around]], strict=True
        ):
            assert {*np.flatnonzero(((low < points) & (points < high)).all(axis=1))} <= {*members}
    # A box of 64 samples averages their noise, and elsewhere the field's patches stay.
    assert rmse(model.predict(X[40_000:]), hills(X[40_000:])) < 0.03
    assert np.median(np.abs(model.predict(queries) - hills(queries))) < 0.007


@pytest.mark.parametrize("dims", [1, 2, 5])
def test_full_boxes_split_and_new_ground_is_covered(rng, dims):
    X = np.vstack(
        [rng.random((800, dims)), rng.random((300, dims)) / 10, rng.random((300, dims)) + 1]
    )
    y = rng.normal(size=1400)
    model = local(smoothing=0, kernel="exponential", box_size=32).fit(X[:800], y[:800])
    boxes = len(model.widths_)
    for rows in np.split(np.arange(800, 1400), [1, 2, 3, 50, 290, 301, 302, 500]):
        model = pickle.loads(pickle.dumps(model)) if len(rows) > 100 else model
        model.partial_fit(X[rows], y[rows])
    assert model.n_nodes_at_fit_ <= 800
    assert len(model.widths_) > 1.3 * boxes
    alone = np.setdiff1d(np.arange(1400), model.merged_)
    np.testing.assert_allclose(model.predict(X)[alone], y[alone], atol=1e-3)


def test_learning_one_by_one_is_as_good_as_a_fit(rng, queries):
    X, model = rng.random((400, 2)), local()
    for point in X[:, None]:
        model.partial_fit(point, franke(point))
    whole = rmse(local().fit(X, franke(X)).predict(queries), franke(queries))
    assert rmse(model.predict(queries), franke(queries)) < 3 * whole


@pytest.mark.parametrize("count", [20, 500])
def test_an_inserted_repeat_is_merged_by_weight(rng, count):
    X = rng.random((count, 2))
    model = local(smoothing=0, kernel="exponential").fit(X, np.zeros(count))
    model.partial_fit(X[[4]], [4.0], sample_weight=[3])
    assert model.predict(X[[4]]) == pytest.approx(3)
    assert model.merged_.tolist() == [4, count]


@pytest.mark.parametrize(
    ("group", "name", "damage"),
    [
        ("boxes_", "links", lambda links: np.maximum(links, 0)),
        ("boxes_", "links", lambda links: np.where(links < 0, links * 9, links)),
        ("boxes_", "axes", lambda axes: axes + 2),
        ("boxes_", "supports", lambda supports: supports[:-1]),
        ("patches_", "centers", lambda centers: centers[:, :, :-8]),
        ("nodes_", "values", lambda values: values[:-1]),
    ],
)
def test_a_damaged_file_is_refused(rng, tmp_path, group, name, damage):
    X = rng.random((300, 2))
    model = local().fit(X, hills(X))
    setattr(model, group, getattr(model, group) | {name: damage(getattr(model, group)[name])})
    nnkit.save(model, tmp_path / "model")
    with pytest.raises(nnkit.InputError, match="do not fit together"):
        nnkit.load(tmp_path / "model")


def test_no_swings_beside_a_cluster_on_a_peak(queries):
    def peak(X):
        return np.exp(-400 * np.sum((X - 0.5) ** 2, axis=1))

    errors = []
    for rng in map(np.random.default_rng, range(6)):
        X = np.r_[rng.random((150, 2)), rng.normal(0.5, 0.04, (400, 2))]
        fits = [model.fit(X, peak(X)).predict for model in (local(smoothing=0), local())]
        errors.append(
            [rmse(f(queries), peak(queries)) for f in (RBFInterpolator(X, peak(X)), *fits)]
        )
    spline, exact, default = np.mean(errors, axis=0)
    assert max(exact, default) < 1.5 * spline


@pytest.mark.parametrize(("dims", "most"), [(2, 1.2), (3, 2.0)])
def test_a_peak_in_a_city_is_near_a_thin_plate_spline(dims, most):
    def peak(X):
        return np.exp(-60 * np.sum((X - 0.45) ** 2, axis=1)) + 0.3 * hills(X)

    ratios = []
    for rng in map(np.random.default_rng, range(4)):
        X = np.r_[rng.random((120, dims)), rng.normal(0.45, 0.07, (600, dims))]
        Q = rng.uniform(0.02, 0.98, (2000, dims))
        fits = local().fit(X, peak(X)).predict, RBFInterpolator(X, peak(X))
        ratios.append(np.divide(*(rmse(f(Q), peak(Q)) for f in fits)))
    assert np.mean(ratios) < most


@pytest.mark.parametrize("size", [21, 24])
def test_cross_validation_matches_leaving_each_node_out(rng, size):
    points, values = rng.random((3, size, 2)), rng.random((3, 2, size))
    noise, stakes = rng.uniform(0.5, 2, (2, 3, size))
    scores, solutions = np.empty((3, 1)), np.empty((3, 2, size + 1))
    settings, widths = np.array([[0.5, 0.01, np.inf, 0.4]]), np.full((3, 1), 0.4)
    patches.fit(points, values, noise, settings, widths, scores, solutions, stakes)
    expected = np.zeros(3)
    for patch, node in np.ndindex(3, size):
        system = np.pad(Matern(0.4, nu=0.5)(points[patch]), (0, 1), constant_values=1)
        system += np.diag(np.r_[0.01 * noise[patch], -1])
        others = np.arange(size + 1) != node
        weights = np.linalg.solve(system[others][:, others], system[others, node])[:-1]
        errors = values[patch][:, others[:-1]] @ weights - values[patch, :, node]
        expected[patch] += stakes[patch, node] * np.abs(errors).sum()
    np.testing.assert_allclose(scores[:, 0], expected)


@pytest.mark.parametrize(("dims", "count"), [(1, 100), (1, 2000), (2, 1500), (3, 1500)])
@pytest.mark.parametrize("slope", [0, 0.2])
def test_an_exact_step_along_tracks_is_reproduced(dims, count, slope):
    for rng in map(np.random.default_rng, range(3)):
        X = rng.random((7, dims))[np.arange(count) % 7]
        X[:, 0] = rng.random(count)
        y = (X[:, 0] + 0.2 * X[:, -1] > 0.6) + slope * hills(X)
        model = local().fit(X, y)
        np.testing.assert_allclose(model.predict(X), y, atol=3e-3)
        between = model.predict(rng.random((2000, dims)))
        assert np.abs(between - (y.max() + y.min()) / 2).max() < 0.701 * np.ptp(y)


def test_a_noisy_stretch_among_exact_values_is_not_a_cliff(rng):
    X = rng.random((3000, 1))
    noisy = np.abs(X[:, 0] - 0.5) < 0.01
    model = local().fit(X, hills(X) + noisy * rng.normal(0, 0.3, 3000))
    assert rmse(model.predict(X[noisy]), hills(X[noisy])) < 0.22


def test_a_peak_among_dense_towns_is_near_a_thin_plate_spline(queries):
    def peak(X):
        return 1 / (1 + 50 * np.sum((X - 0.5) ** 2, axis=1))

    ratios = []
    for rng in map(np.random.default_rng, range(3)):
        X = np.r_[[[0.5, 0.5]], rng.random((7, 2))].repeat(375, 0) + rng.normal(0, 0.02, (3000, 2))
        fits = local().fit(X, peak(X)).predict, RBFInterpolator(X, peak(X))
        ratios.append(np.divide(*(rmse(f(queries), peak(queries)) for f in fits)))
    assert np.mean(ratios) < 1.2
