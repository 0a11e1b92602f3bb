import numpy as np
import pytest
from sklearn.linear_model import Perceptron

import nnkit

TEXTBOOK = {"standardize": False, "shuffle": False, "average": False}


def test_worked_example_without_bias():
    model = nnkit.create("perceptron", fit_intercept=False, initial_weights=[1, -0.8], **TEXTBOOK)
    steps = [([1, 2], 1, [2, 1.2]), ([-1, 2], 0, [3, -0.8]), ([0, -1], 0, [3, 0.2])]
    for p, t, weights in steps:
        np.testing.assert_allclose(model.partial_fit([p], [t], classes=[0, 1]).coef_, [weights])


def test_worked_example_with_bias():
    X, y = [[2, 2], [1, -2], [-2, 2], [-1, 1]], [0, 1, 0, 1]
    model = nnkit.create("perceptron", **TEXTBOOK).fit(X, y)
    assert (model.coef_.tolist(), model.intercept_.tolist()) == ([[-2, -3]], [1])
    assert model.converged_ and model.loss_curve_[-1] == 0
    assert model.decision_function([[0.5, 0]]) == 0 and model.predict([[0.5, 0]]) == 1


@pytest.mark.parametrize("classes", [2, 4])
def test_averaged_rule_matches_a_plain_loop(rng, classes):
    X, y, weights = rng.normal(size=(60, 11)), rng.integers(classes, size=60), rng.random(60)
    units, history = np.zeros((1 if classes == 2 else classes, 12)), []
    for p, t, w in list(zip(np.c_[X, np.ones(60)], y, weights / weights.mean(), strict=True)) * 2:
        if classes == 2:
            units += w * (t - (units @ p >= 0)) * p
        else:
            units += w * np.outer(np.eye(classes)[t] - np.eye(classes)[np.argmax(units @ p)], p)
        history.append(units.copy())
    model = nnkit.create("perceptron", standardize=False, shuffle=False, max_iter=2)
    np.testing.assert_allclose(model.fit(X, y, weights).units_, np.mean(history, axis=0))


def test_separates_unscaled_classes_that_no_single_line_parts_from_the_rest(rng):
    y = np.arange(90) % 3
    X = np.c_[1e6 + 1000 * (y + 0.6 * rng.random(90)), rng.random(90)]
    model = nnkit.create("perceptron").fit(X, np.array(["a", "b", "c"])[y])
    assert model.converged_
    assert "".join(model.predict(X)) == "abc" * 30
    np.testing.assert_allclose(X @ model.coef_.T + model.intercept_, model.decision_function(X))


def test_averaging_nears_the_best_line_where_classes_overlap(rng):
    X = rng.normal(size=(3000, 5))
    clean = X.sum(axis=1) > 0
    y = clean ^ (rng.random(3000) < 0.1)
    model = nnkit.create("perceptron").fit(X, y)
    assert not model.converged_
    assert model.score(X, clean) > max(0.97, Perceptron().fit(X, y).score(X, clean))


def test_initial_weights_must_match_the_features():
    with pytest.raises(nnkit.InputError, match="initial_weights must hold 2"):
        nnkit.create("perceptron", initial_weights=[1]).fit([[0, 1], [1, 0]], [0, 1])


def test_a_wild_input_does_not_hide_its_column(rng):
    X = rng.random((400, 2))
    y, X[0, 1] = X[:, 1] > 0.5, -9999
    with pytest.warns(nnkit.FitWarning, match="-9999 are replaced"):
        model = nnkit.create("perceptron").fit(X, y)
    assert np.mean(model.predict(X) == y) > 0.95


def test_far_values_on_their_own_side_stay_there(rng):
    X = rng.uniform(0, 100, (1000, 2))
    X[:5, 0] = 2000, 3000, 5000, 8000, 20_000
    with pytest.warns(nnkit.FitWarning, match="2000 are replaced"):
        model = nnkit.create("perceptron").fit(X, X[:, 0] > 70)
    assert model.predict([[x, 50] for x in (10, 90, 500, 5000)]).tolist() == [0, 1, 1, 1]
