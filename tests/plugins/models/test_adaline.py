import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import nnkit

TEXTBOOK = {"standardize": False, "shuffle": False}


@pytest.fixture
def table(rng):
    X = rng.normal(size=(400, 3)) @ [[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]] * [1e4, 1, 1e-3] + 500
    return X, X @ [[1e-4, 0], [2, 1], [0, 1e3]] + 0.3 * rng.normal(size=(400, 2))


def test_worked_example():
    X, y = np.array([[1, -1, -1], [1, 1, -1]]), np.array([-1, 1])
    model = nnkit.create("adaline", learning_rate=0.2, fit_intercept=False, **TEXTBOOK)
    for row, weights in [
        (0, [-0.4, 0.4, 0.4]),
        (1, [0.16, 0.96, -0.16]),
        (0, [0.016, 1.104, -0.016]),
    ]:
        np.testing.assert_allclose(model.partial_fit(X[[row]], y[[row]]).coef_, weights)
    np.testing.assert_allclose(model.fit(X, y).coef_, [0, 1, 0], atol=1e-12)


@pytest.mark.parametrize("batch", [1, 7, 50])
def test_lms_matches_a_plain_loop(rng, batch):
    X, Y, weights = rng.normal(size=(50, 10)), rng.normal(size=(50, 2)), rng.random(50)
    Y += X[:, :2]
    units, P = np.zeros((2, 11)), np.c_[X, np.ones(50)]
    for rows in np.split(np.arange(50), range(batch, 50, batch)):
        errors = (Y[rows] - P[rows] @ units.T) * weights[rows, None] / weights.mean()
        units += 2 * 0.01 * errors.T @ P[rows] / batch
    model = nnkit.create("adaline", learning_rate=0.01, batch_size=batch, max_iter=1, **TEXTBOOK)
    np.testing.assert_allclose(model.fit(X, Y, weights).units_, units)


@pytest.mark.parametrize("intercept", [True, False])
def test_exact_solution_matches_scikit_learn(rng, intercept):
    X, Y, weights = 3 + rng.normal(size=(9000, 4)), rng.normal(size=(9000, 2)), rng.random(9000)
    ours = nnkit.create("adaline", solver="exact", fit_intercept=intercept).fit(X, Y, weights)
    theirs = LinearRegression(fit_intercept=intercept).fit(X, Y, weights)
    np.testing.assert_allclose(ours.coef_, theirs.coef_)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-12)


@pytest.mark.parametrize("batch", [1, 32, "all"])
def test_default_rate_reaches_least_squares_on_unscaled_data(table, batch):
    X, Y = table
    exact = nnkit.create("adaline", solver="exact").fit(X, Y).predict(X)
    model = nnkit.create("adaline", batch_size=batch).fit(X, Y)
    assert np.mean((model.predict(X) - Y) ** 2) < 1.005 * np.mean((exact - Y) ** 2)
    assert len(model.loss_curve_) == model.n_iter_ < model.max_iter


def test_default_rate_is_stable_without_standardizing(table):
    losses = nnkit.create("adaline", standardize=False, max_iter=30).fit(*table).loss_curve_
    assert losses[-1] < losses[0]


def test_repeated_columns_share_their_weight(rng):
    x = rng.random(30)
    model = nnkit.create("adaline", solver="exact").fit(np.c_[x, x, 0 * x], 4 * x + 1)
    np.testing.assert_allclose([*model.coef_, model.intercept_], [2, 2, 0, 1], atol=1e-9)


def test_classes_are_targets_of_minus_one_and_one(rng):
    X = rng.normal(size=(100, 2))
    y = X[:, 0] > 0.3
    model = nnkit.create("adaline", task="classification", solver="exact").fit(X, y)
    expected = LinearRegression().fit(X, 2 * y - 1).predict(X)
    np.testing.assert_allclose(model.decision_function(X), expected)
    np.testing.assert_array_equal(model.predict(X), expected >= 0)


@pytest.mark.parametrize("solver", ["lms", "exact"])
@pytest.mark.parametrize("wild", [[-9999], [1e30], [0] * 15, [-9999, -99, 9999]])
def test_wild_inputs_are_taken_for_missing(rng, wild, solver, tmp_path):
    X = 1000 + rng.random((400, 2))
    y, X[: len(wild), 1] = X @ [2, -3] + rng.normal(0, 0.05, 400), wild
    with pytest.warns(nnkit.FitWarning, match=r"replaced, in the columns \[1\]"):
        nnkit.save(nnkit.create("adaline", solver=solver).fit(X, y), tmp_path / "model")
    model, beyond = nnkit.load(tmp_path / "model"), np.array([[1003, 1003], [998, 998]])
    np.testing.assert_allclose(model.coef_, [2, -3], atol=0.1)
    np.testing.assert_allclose(model.predict(beyond), beyond @ model.coef_ + model.intercept_)
    assert np.abs(model.predict(X) - y).max() < 2
    np.testing.assert_allclose(model.gradient(X[[0, -1]]), model.coef_ * [[1, 0], [1, 1]])


@pytest.mark.parametrize("row", [0, 211, 399, 400, 409])
@pytest.mark.parametrize("wild", [-9999, 9999])
def test_a_wild_input_is_found_in_any_row(rng, row, wild):
    X = rng.random((410, 3))
    y, X[row, 2] = X @ [2, -3, 1] + rng.normal(0, 0.05, 410), wild
    with pytest.warns(nnkit.FitWarning, match=r"replaced, in the columns \[2\]"):
        model = nnkit.create("adaline", solver="exact").fit(X, y)
    np.testing.assert_allclose(model.coef_, [2, -3, 1], atol=0.1)


@pytest.mark.parametrize("slope", [-3, 0.01, 0])
def test_far_inputs_that_lie_on_the_plane_stay(rng, slope):
    X = rng.random((400, 2))
    X[:3, 1] = 500, 900, 2000
    y = X @ [2, slope] + rng.normal(0, 0.05, 400)
    model = nnkit.create("adaline", solver="exact").fit(X, y)
    np.testing.assert_allclose(model.predict(X), LinearRegression().fit(X, y).predict(X))
