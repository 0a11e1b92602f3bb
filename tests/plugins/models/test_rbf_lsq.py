import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score

import nnkit
from nnkit.contracts import reuse
from nnkit.numerics.lsq import condensing
from nnkit.testing import check_model

KERNELS = ["gaussian", "matern", "thin-plate", "cubic", "multiquadric"]
QUERIES = np.random.default_rng(1).random((200, 2))


def lsq(**parameters):
    return nnkit.create("rbf-lsq", **parameters)


def wave(X):
    return np.sin(4 * X[:, 0]) + np.cos(3 * X[:, 1])


def rmse(model, function=wave, X=QUERIES):
    return np.sqrt(np.mean((model.predict(X) - function(X)) ** 2))


@pytest.fixture
def noisy(base, rng):
    return base[0], base[1] + 0.1 * rng.normal(size=50)


@pytest.mark.parametrize("kernel", ["gaussian", "thin-plate", "cubic", "multiquadric"])
def test_matches_scipy(kernel, noisy):
    name = kernel.replace("thin-plate", "thin_plate_spline")
    theirs = RBFInterpolator(*noisy, kernel=name, epsilon=1 / 0.4, smoothing=0.01, degree=1)
    ours = lsq(kernel=kernel, width=0.4, smoothing=0.01, trend="linear").fit(*noisy)
    np.testing.assert_allclose(ours.predict(QUERIES), theirs(QUERIES), atol=1e-8)


def test_matches_kernel_ridge_with_weights(noisy, rng):
    weights = rng.uniform(0.5, 4, 50)
    theirs = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / 0.3**2).fit(*noisy, weights)
    ours = lsq(width=0.3, smoothing=0.1, trend="none").fit(*noisy, weights)
    np.testing.assert_allclose(ours.predict(QUERIES), theirs.predict(QUERIES), atol=1e-9)


@pytest.mark.parametrize("nu", [0.5, 1.5, 2.5])
def test_standard_errors_match_a_gaussian_process(nu, noisy):
    widths = np.array([0.3, 0.5])
    kernel = Matern(widths * np.sqrt(2 * nu), nu=nu) + WhiteKernel(0.02)
    mean, std = GaussianProcessRegressor(kernel, optimizer=None).fit(*noisy).predict(QUERIES, True)
    model = lsq(kernel="matern", smoothness=nu, width=widths, smoothing=0.02, trend="none")
    values, errors = model.fit(*noisy).predict(QUERIES, return_std=True)
    np.testing.assert_allclose(values, mean, atol=1e-7)
    np.testing.assert_allclose(errors, std * model.noise_std_ / np.sqrt(0.02), rtol=1e-6)


@pytest.mark.parametrize("kernel", KERNELS)
def test_leave_one_out_matches_refitting(kernel, noisy):
    X, y = noisy
    model = lsq(kernel=kernel, trend="linear").fit(X, y)
    for row in range(0, 50, 10):
        rest = np.arange(50) != row
        refit = lsq(**model.tuned_params(), trend="linear").fit(X[rest], y[rest])
        value, std = refit.predict(X[[row]], return_std=True)
        assert model.loo_residuals_[row] == pytest.approx(y[row] - value[0], abs=1e-6)
        relative = model.loo_std_[row] / model.noise_std_[0]
        assert relative == pytest.approx(std[0] / refit.noise_std_[0], rel=1e-5)


def test_refit_matches_a_fresh_fit(noisy, rng):
    X, weights = np.vstack([noisy[0], noisy[0][:3]]), rng.uniform(0.5, 2, 53)
    first, second = wave(X) + 0.1 * rng.normal(size=(2, 53))
    model = lsq(centers="all").fit(X, first, weights)
    before, fresh = model.loo_residuals_, lsq(**model.tuned_params()).fit(X, second, weights)
    model.refit(second)
    np.testing.assert_allclose(model.predict(QUERIES), fresh.predict(QUERIES), atol=1e-8)
    np.testing.assert_allclose(model.noise_std_, fresh.noise_std_)
    np.testing.assert_allclose(model.loo_residuals_, fresh.loo_residuals_, atol=1e-8)
    assert not np.allclose(model.loo_residuals_, before)


def test_few_centres_match_ridge_regression(noisy):
    X, y = noisy
    model = lsq(centers="farthest", n_centers=12, width=0.5, smoothing=0.01).fit(X, y)
    columns = rbf_kernel(X, model.centers_, gamma=4)
    theirs = Ridge(alpha=0.01).fit(columns, y)
    np.testing.assert_allclose(model.weights_[:, 0], theirs.coef_, atol=1e-7)
    without = Ridge(alpha=0.01).fit(columns[1:], y[1:])
    assert model.loo_residuals_[0] == pytest.approx(y[0] - without.predict(columns[:1])[0])


@pytest.mark.parametrize("parameters", [{}, {"n_centers": 60}, {"kernel": "thin-plate"}])
def test_finds_the_noise_and_covers_it(parameters, rng):
    X = rng.random((3000, 2))
    y = wave(X) + 0.1 * rng.normal(size=3000)
    model = lsq(**parameters).fit(X[:1000], y[:1000])
    values, std = model.predict(X[1000:], return_std=True)
    assert model.noise_std_[0] == pytest.approx(0.1, rel=0.1)
    assert rmse(model) < 0.03
    assert 0.87 < np.mean(np.abs(values - y[1000:]) < 1.645 * std) < 0.93


def test_finds_a_turned_ellipse(rng):
    def ridges(X):
        return np.sin(8 * (X[:, 0] + X[:, 1])) + 0.2 * np.cos(2 * (X[:, 0] - X[:, 1]))

    X = rng.random((80, 2))
    y = ridges(X) + 0.02 * rng.normal(size=80)
    assert rmse(lsq().fit(X, y), ridges) < 0.6 * rmse(lsq(anisotropy=False).fit(X, y), ridges)


def test_ignores_useless_and_rescaled_inputs(rng):
    X = rng.random((400, 6))
    scales = [1000, 1, 1, 1e-3, 1, 50]
    model = lsq().fit(X[:150] * scales, wave(X[:150]))
    assert np.abs(model.predict(X[150:] * scales) - wave(X[150:])).mean() < 1e-3


@pytest.mark.parametrize(
    "parameters", [{}, {"kernel": "cubic"}, {"n_centers": 9, "training": "full"}]
)
def test_gradient_matches_finite_differences(parameters, noisy):
    X, y = noisy
    model = lsq(**parameters).fit(X, np.column_stack([y, y**2]))
    Q = 3 * QUERIES - 1
    steps = [model.predict(Q + h) - model.predict(Q - h) for h in 1e-6 * np.eye(2)]
    np.testing.assert_allclose(model.gradient(Q), np.dstack(steps) / 2e-6, atol=1e-4)


def test_classical_widths(base):
    X, y = base
    haykin = lsq(n_centers=16, width="haykin").fit(X, y)
    np.testing.assert_allclose(haykin.widths_, pdist(haykin.centers_).max() / 4)
    looney = lsq(n_centers=16, width="looney").fit((X - X.min(axis=0)) / np.ptp(X, axis=0), y)
    np.testing.assert_allclose(looney.widths_, np.sqrt(2) / np.sqrt(32))


def test_lms_approaches_the_direct_solution(noisy):
    settings = {"n_centers": 9, "width": 0.35, "smoothing": 0}
    learnt = lsq(training="lms", max_iter=2000, **settings).fit(*noisy)
    assert rmse(learnt, lsq(**settings).fit(*noisy).predict) < 0.02
    assert learnt.loss_curve_[-1] < learnt.loss_curve_[0] / 5


def test_full_training_finds_two_bumps(rng):
    def bumps(X):
        return rbf_kernel(X, [[0.3, 0.3]], 25)[:, 0] - rbf_kernel(X, [[0.7, 0.6]], 10)[:, 0]

    X = rng.random((300, 2))
    model = lsq(n_centers=4, training="full").fit(X, bumps(X))
    assert rmse(model, bumps) < rmse(lsq(n_centers=4).fit(X, bumps(X)), bumps) / 10
    assert (np.diff(model.loss_curve_) <= 0).all()


def test_mackey_glass():
    x = nnkit.read(reader="mackey-glass", start=100, steps=1024)["x"].to_numpy()
    t = np.arange(18, 1018)
    X, y = x[t[:, None] - [18, 12, 6, 0]], x[t + 6]
    assert rmse(lsq().fit(X[:500], y[:500]), lambda _: y[500:], X[500:]) < 0.002


def test_a_spike_does_not_make_it_ring(rng):
    for _ in range(20):
        X, y = rng.random((35, 4)), np.append(rng.exponential(5, 2), np.zeros(33))
        assert np.abs(lsq().fit(X, y).predict(rng.random((200, 4)))).max() < 1.5 * y.max()


def test_retuning_stays_near_its_prior_until_the_data_disagree(rng):
    X = rng.random((500, 2))
    y = wave(X) + 0.3 * rng.normal(size=500)
    prior = {"kernel": "matern", "width": 1.0, "smoothing": 1e-4, "retune": True}
    assert lsq(**prior).fit(X[:3], y[:3]).smoothing_ == pytest.approx(1e-4, rel=0.5)
    assert lsq(**prior).fit(X, y).noise_std_[0] == pytest.approx(0.3, rel=0.1)


def test_classifies_iris():
    assert cross_val_score(lsq(task="classification"), *load_iris(return_X_y=True)).mean() > 0.93


@pytest.mark.parametrize("gap", [0, 1e-6])
def test_a_conflicting_twin_does_no_harm(gap, base):
    X, y = base
    model = lsq().fit(np.vstack([X, X[0] + gap]), np.append(y, y[0] + 1))
    truth = np.sin(4 * QUERIES[:, 0]) + np.cos(3 * QUERIES[:, 1])
    assert np.std(model.predict(QUERIES) - truth) < 0.12
    assert model.merged_.tolist() == ([] if gap else [0, 50])


@pytest.mark.parametrize(
    "parameters", [{}, {"n_centers": 3}, {"training": "full"}, {"training": "lms"}]
)
@pytest.mark.parametrize("rows", [1, 2, 50])
def test_constant_values(rows, parameters, base):
    model = lsq(**parameters).fit(base[0][:rows], np.full(rows, 7.1))
    values, std = model.predict(QUERIES, return_std=True)
    np.testing.assert_allclose(values, 7.1)
    np.testing.assert_allclose(std, 0, atol=1e-9)


def test_units_and_row_order_do_not_matter(noisy):
    X, y = noisy
    moved = lsq().fit(X[::-1] * 1e5 + 1e7, y[::-1] + 1013).predict(QUERIES * 1e5 + 1e7)
    np.testing.assert_allclose(moved - 1013, lsq().fit(X, y).predict(QUERIES), atol=1e-6)


@pytest.mark.filterwarnings("error")
def test_huge_numbers_do_not_overflow():
    X, y = [[1, 0], *[[0, 0]] * 5, [0, 1e140]], [1e140, *[0] * 6]
    assert np.isfinite(lsq().fit(X, y).predict(X, return_std=True)).all()


def test_stays_bounded_far_away(base):
    far = np.geomspace(1, 1e9, 50)[:, None] * [[1, -1]]
    assert np.abs(lsq().fit(*base).predict(far)).max() < 3


def test_warns_of_a_wild_surface(noisy):
    with pytest.warns(nnkit.FitWarning, match="smoothing='auto'") as caught:
        lsq(width=1.0, smoothing=0).fit(*noisy)
    assert caught[0].filename == __file__


def test_standard_errors_survive_pickling(noisy):
    model = lsq().fit(*noisy)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.predict(QUERIES, True), model.predict(QUERIES, True))


def test_many_samples_need_no_design_matrix(rng):
    X = rng.random((60_000, 2))
    tracemalloc.start()
    model = lsq(n_centers=200).fit(X, wave(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60_000 * 200 * 8 / 3
    assert rmse(model) < 1e-4


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"width": -1.0}, "positive"),
        ({"width": [1.0, 2.0, 3.0]}, "list of 2"),
        ({"width": [[1.0, 1.0], [1.0, 1.0]]}, "invertible"),
        ({"kernel": "cubic", "trend": "none"}, "trend"),
        ({"centers": "all"}, "GiB"),
    ],
)
def test_refusals(parameters, message, rng):
    with pytest.raises(nnkit.InputError, match=message):
        lsq(**parameters).fit(rng.random((25_000, 2)), np.zeros(25_000))


@pytest.mark.parametrize("parameters", [{}, {"n_centers": 8}])
def test_replicates_show_the_noise_of_one_observation(parameters, rng):
    X = np.repeat(np.linspace(0, 1, 12), 30)[:, None]
    model = lsq(**parameters).fit(X, np.sin(5 * X[:, 0]) + 0.3 * rng.normal(size=360))
    found = model.noise_std_[0], model.predict([[0.5]], True)[1][0], np.median(model.loo_std_)
    assert found == pytest.approx([0.3] * 3, rel=0.25)


def test_copied_rows_do_not_hide_the_noise(noisy):
    X, y = noisy
    twice = lsq().fit(np.r_[X, X], np.r_[y, y]).predict(QUERIES)
    np.testing.assert_allclose(twice, lsq().fit(X, y).predict(QUERIES), atol=0.02)


def test_unalike_outputs_are_as_good_as_alone(rng, tmp_path):
    X = rng.random((100, 2))
    Y = np.c_[np.sin(15 * X[:, 1]), rng.normal(size=100), np.sin(4 * X[:, 0]) + X[:, 1]]
    model, alone = lsq().fit(X, Y), [lsq().fit(X, y) for y in Y.T]
    for result in [
        lambda m: m.predict(QUERIES),
        lambda m: m.predict(QUERIES, return_std=True)[1],
        lambda m: m.gradient(QUERIES),
        lambda m: m.loo_residuals_,
    ]:
        np.testing.assert_allclose(result(model), np.stack([*map(result, alone)], 1), atol=0.01)
    doubled = 2 * model.predict(QUERIES)
    nnkit.save(model.refit(2 * Y), tmp_path / "model")
    np.testing.assert_allclose(nnkit.load(tmp_path / "model").predict(QUERIES), doubled, atol=1e-4)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("parameters", [{"kernel": "cubic"}, {"trend": "linear", "n_centers": 9}])
def test_a_linear_trend_works_in_any_units(parameters, unit, base):
    X, y = base
    model, plain = lsq(**parameters).fit(X * unit, y), lsq(**parameters).fit(X, y)
    np.testing.assert_allclose(model.predict(QUERIES * unit), plain.predict(QUERIES), atol=1e-3)
    slopes = model.gradient(QUERIES * unit) * unit
    np.testing.assert_allclose(slopes, plain.gradient(QUERIES), atol=0.01)


@pytest.mark.parametrize("noise", [0, 0.3])
def test_pooling_many_samples_costs_little_accuracy(noise, rng, monkeypatch):
    def truth(X):
        return np.sin(9 * X[:, 0] * X[:, 1])

    X = rng.random((8000, 2))
    y = truth(X) + noise * rng.normal(size=len(X))
    whole = lsq(n_centers=60).fit(X, y)
    monkeypatch.setattr(condensing, "LEAST_WORK", 0)
    pooled = lsq(n_centers=60).fit(X, y)
    errors = [np.std(model.predict(QUERIES) - truth(QUERIES)) for model in (whole, pooled)]
    assert errors[0] != errors[1] < 1.15 * errors[0]
    assert pooled.noise_std_ == pytest.approx(whole.noise_std_, rel=0.15)


def test_other_libraries_names_get_their_equivalent():
    with pytest.raises(nnkit.InputError, match="Use width = 1 / epsilon"):
        lsq(epsilon=2)


class TestOptionalMethods:
    @pytest.fixture
    def unalike(self, noisy, rng):
        return noisy[0], np.c_[np.sin(3 * noisy[0][:, 0]), rng.normal(size=50)]

    @pytest.mark.parametrize(
        "parameters",
        [{"n_centers": 12}, {"scaling": "standard"}, {"retune": True}, {"training": "lms"}],
        ids=str,
    )
    def test_other_settings_conform(self, parameters):
        hooks = "valid_map_params", "learns_input_scales", "tuned_params_repeat"
        check_model("rbf-lsq", parameters, only=hooks)

    def test_a_map_has_at_most_four_axes(self):
        assert reuse.map_params(lsq(), 3) == {"scaling": "none", "map_axes": 3}
        assert reuse.map_params(lsq(), 5) == {"scaling": "none"}

    def test_learns_scales_unless_the_user_set_them(self):
        assert reuse.learns_input_scales(lsq(smoothing=0.1))
        for parameters in {"width": 1.0}, {"anisotropy": False}, {"map_axes": 2}:
            assert not reuse.learns_input_scales(lsq(**parameters))

    def test_tuned_parameters_end_the_search_that_a_prior_starts(self, noisy):
        model = lsq().fit(*noisy)
        assert reuse.tuned_params(model) == model.tuned_params()
        retuned = lsq(**model.tuned_params(), retune=True).fit(*noisy)
        assert reuse.tuned_params(retuned) == retuned.tuned_params() | {"retune": False}

    def test_leave_one_out_needs_quick_training_and_the_samples(self, noisy, unalike):
        for data in noisy, unalike:
            assert (model := lsq().fit(*data)).loo_std_.shape == data[1].shape
            assert not hasattr(pickle.loads(pickle.dumps(model)), "loo_residuals_")
        assert not hasattr(lsq(training="lms").fit(*noisy), "loo_residuals_")


def test_too_many_inputs_are_refused_before_any_search():
    model, X = nnkit.create("rbf-lsq"), np.random.default_rng(0).random((5, 4001))
    for attempt in (lambda: model.memory_needed(*X.shape), lambda: model.fit(X, X[:, 0])):
        with pytest.raises(nnkit.InputError, match="4,001 inputs, and rbf-lsq's limit is 4,000"):
            attempt()
