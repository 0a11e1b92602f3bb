"""What the three RBF models promise by default: no swings, no cliffs, and honest errors."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

import nnkit
from nnkit.numerics.field import GuideSamples
from nnkit.numerics.multilevel import pooled_about_draft

each_model = pytest.mark.parametrize("name", ["rbf-iterative", "rbf-lsq", "rbf-local"])
QUERIES = np.random.default_rng(9).random((600, 2))


def hills(X):
    return np.sin(4 * X[:, 0]) + np.cos(3 * X[:, 1])


def rough(X):
    rng = np.random.default_rng(0)
    waves = rng.normal(size=(400, 2)) * np.exp(rng.uniform(1, 4.5, (400, 1)))
    return np.cos(X @ waves.T + rng.uniform(0, 6.3, 400)) @ np.hypot(*waves.T).clip(3) ** -0.5


def tracks(rng, size=1500):
    return np.c_[rng.random(size), rng.integers(0, 5, size) / 4]


def rmse(model, function=hills, X=QUERIES):
    return np.sqrt(np.mean((model.predict(X) - function(X)) ** 2))


def coverage(model, truth):
    values, std = model.predict(QUERIES, return_std=True)
    return np.mean(np.abs(values - truth) < 1.645 * std, axis=0)


@pytest.mark.filterwarnings("ignore::nnkit.FitWarning")
@pytest.mark.parametrize("parameters", [{}, {"smoothing": 0}, {"smoothing": 0.1}], ids=str)
@each_model
def test_errors_are_honest_between_tracks(name, parameters, rng, tmp_path):
    X = tracks(rng)
    model = nnkit.create(name, **parameters).fit(X, rough(X) + rng.normal(0, 0.03, len(X)))
    state = pickle.dumps(model.__getstate__())
    assert coverage(model, rough(QUERIES)) > 0.75
    assert pickle.dumps(model.__getstate__()) == state
    nnkit.save(model, tmp_path / "model")
    found = nnkit.load(tmp_path / "model").predict(QUERIES, return_std=True)
    np.testing.assert_allclose(found, model.predict(QUERIES, return_std=True), rtol=1e-5)


@each_model
def test_each_output_has_its_own_errors(name, rng):
    def observe(X):
        noise = rng.normal(size=(len(X), 3)) * [0.02, 30, 0]
        return np.c_[hills(X), 100 * hills(1 - X), np.full(len(X), 7)] + noise

    X = rng.random((700, 2))
    model = nnkit.create(name).fit(X, observe(X))
    assert coverage(model, observe(QUERIES))[:2] == pytest.approx(0.9, abs=0.07)
    assert model.predict(QUERIES, return_std=True)[1][:, 2].max() < 1e-9


def test_errors_follow_added_samples(rng):
    X, more = tracks(rng), rng.random((1000, 2))
    model = nnkit.create("rbf-local").fit(X, rough(X) + rng.normal(0, 0.3, len(X)))
    before, error = model.predict(QUERIES, return_std=True)[1].mean(), rmse(model, rough)
    model.partial_fit(more, rough(more) + rng.normal(0, 0.3, len(more)))
    assert model.predict(QUERIES, return_std=True)[1].mean() < 0.8 * before
    assert rmse(model, rough) < 0.8 * error
    assert coverage(model, rough(QUERIES)) > 0.8


def test_an_old_file_without_samples_says_to_fit_again():
    model = nnkit.load(Path(__file__).parents[2] / "saved/0.1.0/rbf-iterative.nnkit")
    with pytest.raises(nnkit.InputError, match="fit it again"):
        model.predict([[0.5, 0.5]], return_std=True)


@each_model
def test_rounded_reports_from_towns_do_not_swing(name, rng):
    X = rng.random((40, 2)).repeat(20, axis=0) + rng.normal(0, 0.004, (800, 2))
    model = nnkit.create(name).fit(X, (2 * hills(X)).round())
    assert np.abs(model.predict(QUERIES)).max() < 5
    assert rmse(model, lambda X: 2 * hills(X)) < 0.5


@pytest.mark.parametrize("size", [600, 601, 2000])
@each_model
def test_noise_on_one_side_only(name, size):
    rng = np.random.default_rng(2)
    X = rng.random((size, 2))
    y = hills(X) + (X[:, 0] > 0.5) * rng.normal(0, 0.5, size)
    assert rmse(nnkit.create(name).fit(X, y)) < 0.11


@pytest.mark.parametrize("parameters", [{}, {"kernel": "matern"}], ids=str)
@pytest.mark.parametrize("seed", [6, 10])
def test_an_exact_half_does_not_hide_the_noise_past_600_samples(seed, parameters):
    rng = np.random.default_rng(seed)
    X = rng.random((2000, 2))
    y = hills(X) + (X[:, 0] > 0.5) * rng.normal(0, 0.5, 2000)
    before, after = (nnkit.create("rbf-lsq", **parameters).fit(X[:n], y[:n]) for n in (600, 601))
    assert rmse(after) < 1.3 * rmse(before)


@each_model
def test_heavy_weights_do_not_decide_the_noise(name, rng):
    X, weights = rng.random((800, 2)), np.where(np.arange(800) < 3, 1e6, 1)
    assert rmse(nnkit.create(name).fit(X, hills(X) + rng.normal(0, 0.1, 800), weights)) < 0.05


@pytest.mark.parametrize("size", [600, 601, 800])
def test_a_dense_cluster_does_not_decide_the_width(size, rng):
    X = np.r_[rng.random((60, 2)), rng.normal(0.5, 1e-3, (size - 60, 2))]
    assert rmse(nnkit.create("rbf-lsq").fit(X, hills(X))) < 0.02


@each_model
def test_a_field_that_is_smooth_only_within_a_city(name, rng):
    X = np.r_[rng.random((120, 2)), rng.normal(0.5, 0.004, (1500, 2))]
    simple = nnkit.create("knn", n_neighbors=6).fit(X, rough(X))
    assert rmse(nnkit.create(name).fit(X, rough(X)), rough) < 1.25 * rmse(simple, rough)


@each_model
def test_a_parabola_is_exact(name):
    x = np.linspace(-1, 1, 10)[:, None]
    model = nnkit.create(name).fit(x, x[:, 0] ** 2)
    np.testing.assert_allclose(model.predict(x), x[:, 0] ** 2, atol=1e-4)


@pytest.mark.parametrize("size", [15_999, 16_000])
@pytest.mark.parametrize("name", ["rbf-iterative", "rbf-local"])
def test_a_narrow_peak_survives_among_many_samples(name, size, rng):
    def peaked(X):
        return hills(X) + 3 * np.exp(-np.square(X - 0.5).sum(axis=1) / 0.008**2)

    X = rng.random((size, 2))
    model = nnkit.create(name).fit(X, peaked(X) + rng.normal(0, 0.05, size))
    assert rmse(model, peaked, rng.normal(0.5, 0.008, (1000, 2))) < 0.23


def test_a_peak_that_five_samples_see_is_not_noise_among_pooled_cells():
    def peaked(X):
        bump = 2 * np.exp(-np.square(X - top).sum(axis=1) / 0.006**2)
        return np.sin(4 * X[:, 0]) * np.cos(3 * X[:, 1]) + bump

    rng = np.random.default_rng(624)
    top, X = rng.uniform(0.2, 0.8, 2), rng.random((20_000, 2))
    model = nnkit.create("rbf-iterative").fit(X, peaked(X) + rng.normal(0, 0.03, len(X)))
    assert rmse(model, peaked, rng.normal(top, 0.006, (1000, 2))) < 0.3


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize(("size", "rate"), [(8000, 60), (30_000, 100)])
def test_slight_noise_on_barely_resolved_waves_is_told_from_none(size, rate, noise, rng):
    def waves(X):
        return np.sin(rate * X[:, 0]) * np.cos(rate * X[:, 1])

    X = rng.random((size, 2))
    y = waves(X) + rng.normal(0, noise, size)
    model = nnkit.create("rbf-iterative").fit(X, y)
    if noise:  # nearer to the truth than the samples are
        assert rmse(model, waves, X) < 0.8 * noise
    else:
        np.testing.assert_allclose(model.predict(X), y, atol=1e-5)


@pytest.mark.parametrize("name", ["rbf-iterative", "rbf-local"])
def test_an_exact_front_is_carried_across_tracks(name, rng):
    def front(X):
        return np.tanh((X[:, 0] - 0.5) / 0.01) + 0.2 * hills(X)

    X = tracks(rng, 4000)
    model = nnkit.create(name).fit(X, front(X))
    np.testing.assert_allclose(model.predict(X), front(X), atol=1e-3)
    nearest = front(X)[KDTree(X).query(QUERIES)[1]]
    assert rmse(model, front) < np.std(nearest - front(QUERIES))


def test_only_samples_that_differ_by_noise_are_pooled(rng):
    X = rng.random((40_000, 2))
    y = np.where(X[:, 0] < 0.5, 0, 5 * np.sin(300 * X[:, 1])) + rng.normal(0, 0.1, len(X))
    cells = GuideSamples(X, y[:, None]).pooled()
    assert cells.weights.sum() == pytest.approx(len(X))
    assert (cells.points[:, 0] < 0.5).sum() < 6000
    assert (cells.points[:, 0] > 0.5).sum() > 18_000


@pytest.mark.parametrize("name", ["rbf-iterative", "rbf-local"])
def test_pooling_a_city_leaves_the_country_its_detail(name, rng):
    def waves(X):
        return np.sin(20 * X[:, 0]) * np.cos(20 * X[:, 1])

    X = np.r_[rng.random((1500, 2)), rng.normal(0.5, 0.03, (30_000, 2))]
    assert rmse(nnkit.create(name).fit(X, waves(X) + rng.normal(0, 0.003, len(X))), waves) < 0.02


def test_smooth_tracks_are_pooled_onto_themselves(rng):
    starts, ends = rng.random((2, 30, 1, 2))
    X = (starts + (ends - starts) * np.linspace(0, 1, 1000)[:, None]).reshape(-1, 2)
    cells = pooled_about_draft(
        GuideSamples(X, hills(X)[:, None] + rng.normal(0, 0.005, (30_000, 1)))
    )
    assert len(cells.points) < 4000
    assert {*map(tuple, cells.points)} <= {*map(tuple, X)}
    misses = (cells.values[:, 0] - hills(cells.points)) * np.sqrt(cells.weights)
    assert misses.std() == pytest.approx(0.005, rel=0.2)


def test_a_network_that_follows_the_field_can_be_reused():
    rng = np.random.default_rng(2)
    X = rng.random((2000, 2))
    y = hills(X) + (X[:, 0] > 0.8) * rng.normal(0, 1, 2000)  # no one kernel suits that
    model = nnkit.create("rbf-lsq").fit(X, y)
    assert model.tuned_params() == {}
    assert np.std(model.loo_residuals_ / model.loo_std_) == pytest.approx(1, abs=0.4)
    steps = [model.predict(QUERIES + h) - model.predict(QUERIES - h) for h in 1e-5 * np.eye(2)]
    np.testing.assert_allclose(model.gradient(QUERIES), np.transpose(steps) / 2e-5, atol=0.02)
    assert rmse(model.refit(-y), lambda X: -hills(X)) < 0.11


@pytest.mark.parametrize("most", [50_000, 1200])
def test_conjugate_gradients_match_kriging_in_a_rough_table(most, rng, monkeypatch, tmp_path):
    X, Q = rng.random((1500, 5)), rng.random((400, 5))
    y, new = (np.abs(A - 0.5).sum(axis=1) + (A[:, 0] > A[:, 1]) for A in (X, Q))
    direct = nnkit.create("rbf-lsq").fit(X, y)
    monkeypatch.setattr("nnkit_plugins.models._lsq_parameters.ALL_UP_TO", 1000)
    monkeypatch.setattr("nnkit_plugins.models._lsq_network.MOST_ITERATED", most)
    model = nnkit.create("rbf-lsq").fit(X, y)
    assert len(model.centers_) == min(most, 1500)
    assert model.loo_residuals_.shape == y.shape
    nnkit.save(model, tmp_path / "model")
    values, std = nnkit.load(tmp_path / "model").predict(Q, return_std=True)
    assert np.std(values - new) < (1.02 if most > 1500 else 1.3) * np.std(direct.predict(Q) - new)
    assert np.mean(np.abs(values - new) < 1.645 * std) > 0.8


@pytest.mark.parametrize(
    ("draw", "function", "noise", "gain"),
    [
        ("lognormal", lambda X: X[:, 0] / (1 + X[:, 1]), 0, 1.2),
        ("normal", lambda X: X @ np.arange(5) + 0.01 * np.sin(X[:, 0]), 0, 1.2),
        ("uniform", lambda X: np.sin(2 * X.sum(axis=1)), 0, 1.2),
        ("uniform", lambda X: np.sin(X.sum(axis=1)), 0.05, 0.7),
    ],
)
def test_more_rows_than_centres_do_a_smooth_table_no_harm(draw, function, noise, gain, monkeypatch):
    monkeypatch.setattr("nnkit_plugins.models._lsq_parameters.ALL_UP_TO", 200)
    monkeypatch.setattr("nnkit_plugins.models._lsq_parameters.MANY_CENTERS", 50)
    monkeypatch.setattr("nnkit.numerics.lsq.tuning.SMALL_MATRIX", 200)
    rng = np.random.default_rng(3)
    X, Q = np.split(getattr(rng, draw)(size=(3000, 5)), [2000])
    y = function(X) + rng.normal(0, noise, len(X))
    few, many = (nnkit.create("rbf-lsq").fit(X[:rows], y[:rows]) for rows in (200, 2000))
    before, after = (np.std(model.predict(Q) - function(Q)) for model in (few, many))
    assert len(many.centers_) == 200
    assert after < gain * before
    values, std = pickle.loads(pickle.dumps(many)).predict(Q, return_std=True)
    misses = np.abs(values - function(Q) - rng.normal(0, noise, len(Q)))
    assert np.mean(misses < 2 * std) > 0.85
    assert 0.5 < np.median(np.abs(many.loo_residuals_)) / np.median(misses) < 2
    assert many.tuned_params() == {}
    with pytest.raises(nnkit.InputError, match="all centres"):
        many.refit(y)
