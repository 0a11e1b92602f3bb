import re

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import nnkit
from nnkit.numerics.trained import rfnn


@pytest.fixture(scope="module")
def plant():
    steps = nnkit.read(reader="plant")
    parts = steps[steps.fold < 0], steps[steps.fold == 0]
    return [(part[["u", "y"]], part["y_next"].to_numpy()) for part in parts]


@pytest.fixture
def model(plant):
    X, y = plant[0]
    return nnkit.create("rfnn", n_rules=5, max_iter=60).fit(X[:800], y[:800])


@pytest.fixture
def problem(rng):
    """Nine rules with feedback, on three inputs and two outputs."""
    X = rng.normal(size=(40, 3))
    parameters = rfnn.initial(X, 2, 9, rng)
    parameters[6:] = rng.uniform(-1, 1, (5, 9))
    return parameters, X, rng.normal(size=(40, 2)), rng.random(40)


def plain_run(centres, widths, feedback, consequents, X):
    memberships, outputs = np.zeros_like(centres), []
    for x in X:
        memberships = np.exp(-(((x[:, None] + feedback * memberships - centres) / widths) ** 2))
        outputs.append(consequents @ memberships.prod(axis=0))
    return np.array(outputs)


def test_outputs_match_a_plain_loop(problem):
    parameters, X, *_ = problem
    outputs, _ = rfnn.run(parameters, rfnn.at_rest(3, 9), X)
    np.testing.assert_allclose(outputs, plain_run(*rfnn.split(parameters, 3), X), atol=1e-13)


def test_gradient_matches_finite_differences(problem):
    parameters, X, Y, weights = problem

    def loss(flat):
        outputs = plain_run(*rfnn.split(flat.reshape(parameters.shape), 3), X)
        return np.mean(weights * ((Y - outputs) ** 2).sum(axis=1)) / 2

    value, gradient = rfnn.loss_and_gradient(*problem)
    assert value == pytest.approx(loss(parameters))
    np.testing.assert_allclose(gradient.ravel(), approx_fprime(parameters.ravel(), loss), atol=1e-6)


def test_batch_objective_matches_finite_differences(problem, rng):
    moves = 0.3 * rng.normal(size=problem[0].size)
    expected = approx_fprime(moves, lambda flat: rfnn.objective(flat, *problem, 2)[0])
    np.testing.assert_allclose(rfnn.objective(moves, *problem, 2)[1], expected, atol=1e-6)


def test_small_online_steps_add_up_to_the_gradient(problem):
    parameters, *data = problem
    _, moved, _ = rfnn.learn_online(parameters, rfnn.at_rest(3, 9), *data, 1e-8)
    gradient = rfnn.loss_and_gradient(*problem)[1]
    np.testing.assert_allclose((parameters - moved) / (40 * 1e-8), gradient, atol=1e-6)


@pytest.mark.parametrize(("solver", "seeds"), [("lbfgs", 5), ("online", 1)])
def test_identifies_the_plant(plant, solver, seeds):
    train, (X, y) = plant
    models = [nnkit.create("rfnn", solver=solver, random_state=seed) for seed in range(seeds)]
    errors = [np.sqrt(np.mean((model.fit(*train).predict(X) - y) ** 2)) for model in models]
    assert np.median(errors) <= 0.035


def test_state_is_carried_or_reset(model, plant):
    X = plant[0][0]
    whole = model.predict(X[:900])
    np.testing.assert_allclose(
        [*model.advance(X[800:850]), *model.advance(X[850:900])], whole[800:]
    )
    assert not np.allclose(model.advance(X[:5]), whole[:5])
    np.testing.assert_array_equal(model.reset_state().advance(X[:900]), whole)


def test_partial_fit_continues_the_sequence(plant):
    X, y = (np.asarray(part[:200]) for part in plant[0])
    models = [nnkit.create("rfnn", standardize=False).partial_fit(X[:50], y[:50]) for _ in "ab"]
    models[0].partial_fit(X[50:], y[50:])
    models[1].partial_fit(X[50:99], y[50:99]).partial_fit(X[99:], y[99:])
    np.testing.assert_array_equal(models[0].parameters_, models[1].parameters_)


def test_rows_of_zero_weight_remain_steps(rng):
    x = rng.uniform(-1, 1, 600)
    y, known = np.roll(x, 1), np.arange(600) % 2  # each target is the input of a weightless row
    model = nnkit.create("rfnn", max_iter=150).fit(x[:, None], y * known, sample_weight=known)
    assert model.score(x[:, None], y, known) > 0.8


def test_forecast_feeds_predictions_back(model, plant):
    X, y = (part[800:900] for part in plant[0])
    hidden = X.assign(y=np.r_[X.y.iloc[0], np.full(99, 1e3)])
    forecast = model.forecast(hidden, {"y": 1})
    assert np.std(forecast - y) < 0.3 * np.std(y)
    np.testing.assert_allclose(
        model.advance(X.assign(y=np.r_[X.y.iloc[0], forecast[:-1]])), forecast
    )


@pytest.mark.parametrize("feedback", [{"z": 1}, {2: 1}, {1: 0}, {1: 1.5}, {1: (1, 1)}])
def test_wrong_feedback_is_refused(model, feedback):
    with pytest.raises(nnkit.InputError, match="feedback"):
        model.forecast(np.zeros((3, 2)), feedback)


def test_the_printed_rules_are_the_model(model, plant):
    text, X = model.rules(outputs=["next"]), plant[1][0]
    premises = re.findall(r"[uy] (\S+) memory is near (\S+) \(width (\S+)\)", text)
    feedback, centres, widths = np.array(premises, float).reshape(5, 2, 3).T
    consequents = np.array(re.findall(r"then add (\S+) to next", text), float)
    start = float(re.match(r"start from next = (\S+)", text)[1])
    outputs = start + plain_run(centres, widths, feedback, consequents, X.to_numpy())
    np.testing.assert_allclose(outputs, model.predict(X), atol=2e-3)
