import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_info

import nnkit
from nnkit.numerics.trained.mlp import FeedForward, TrainingData

ACTIVATIONS = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh, "logistic": expit}
TEXTBOOK = {"standardize": False, "shuffle": False, "bounded": False, "learning_rate": "constant"}


def surface(X):
    return np.sin(4 * X[:, 0]) + np.cos(3 * X[:, 1])


def error(model, rng):
    queries = rng.random((500, 2))
    return np.sqrt(np.mean((model.predict(queries) - surface(queries)) ** 2))


def test_worked_example():
    p, t = [[1]], [1 + np.sin(np.pi / 4)]
    rule = {"solver": "sgd", "learning_rate_init": 0.2, "momentum": 0, "alpha": 0, **TEXTBOOK}
    model = nnkit.create("mlp", hidden_layer_sizes=2, activation="logistic", **rule)
    model.partial_fit(p, t).parameters_[:] = -0.27, -0.41, -0.48, -0.13, 0.09, -0.17, 0.48
    assert model.predict(p).round(9) == 0.446282028
    model.partial_fit(p, t)
    assert [layer.round(9).ravel().tolist() for layer in model.coefs_ + model.intercepts_] == [
        [-0.265054907, -0.419972199],
        [0.170899887, -0.077155996],
        [-0.475054907, -0.139972199],
        [0.732164951],
    ]


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-13), ("float32", 1e-5)])
def test_outputs_match_plain_numpy(rng, activation, dtype, tolerance):
    network, X = FeedForward([3, 9, 1, 5, 2], activation, False), rng.normal(size=(300, 3))
    parameters, values = network.initial(rng, dtype), X
    for layer in network.layers(parameters):
        net = values @ layer[:-1] + layer[-1]
        values = ACTIVATIONS[activation](net)
    np.testing.assert_allclose(network.outputs(parameters, X), net, atol=tolerance)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("sizes", [[3, 1], [1, 4, 1], [3, 5, 1, 4, 3]])
@pytest.mark.parametrize("classifies", [False, True])
def test_gradients_match_finite_differences(rng, activation, sizes, classifies):
    network, rows = FeedForward(sizes, activation, classifies), rng.permutation(300)[:280]
    X, Y = rng.normal(size=(300, sizes[0])), softmax(rng.normal(size=(300, sizes[-1])), axis=1)
    samples, parameters = TrainingData(X, Y, rng.random(300)), network.initial(rng, "float64")
    expected = approx_fprime(parameters, lambda w: network.objective(w, samples, rows, 3)[0])
    np.testing.assert_allclose(
        network.objective(parameters, samples, rows, 3)[1], expected, atol=1e-6
    )
    slopes = approx_fprime(X[-1], lambda x: network.outputs(parameters, x[None])[0])
    np.testing.assert_allclose(network.slopes(parameters, X)[-1], np.atleast_2d(slopes), atol=1e-6)


@pytest.mark.parametrize("active", [0, 1, 40])
def test_skipping_idle_units_matches_finite_differences(rng, monkeypatch, active):
    monkeypatch.setattr("nnkit.numerics.trained.mlp.MAX_SHARDS", 1)  # so that two tiles are summed
    network, rows = FeedForward([2, 128, 129, 1], "relu", False), np.arange(300)
    samples = TrainingData(rng.normal(size=(300, 2)), rng.normal(size=(300, 1)), np.ones(300))
    parameters = network.initial(rng, "float64")
    network.layers(parameters)[1][-1] = rng.permutation(np.where(np.arange(129) < active, 0.1, -99))
    directions = rng.normal(size=(4, network.count))
    expected = approx_fprime(
        np.zeros(4), lambda t: network.loss(parameters + t @ directions, samples, rows), 1e-9
    )
    gradient = network.objective(parameters, samples, rows, 0)[1]
    np.testing.assert_allclose(directions @ gradient, expected, atol=1e-5)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize(("hidden", "batch"), [((5, 4), 32), ((90, 70), 300)])
def test_epochs_match_plain_scikit_learn(rng, solver, hidden, batch):
    X = rng.normal(size=(901, 2))  # the last large batch has fewer rows than shards
    shared = {"hidden_layer_sizes": hidden, "batch_size": batch, "solver": solver, "alpha": 0.5}
    shared |= {"learning_rate_init": 0.003, "activation": "tanh"}
    theirs = MLPRegressor(shuffle=False, nesterovs_momentum=False, random_state=0, **shared)
    ours = nnkit.create("mlp", **shared, **TEXTBOOK).partial_fit(X, surface(X))
    del theirs.partial_fit(X, surface(X))._optimizer
    ours.n_steps_, ours.optimizer_memory_[:] = 0, 0
    for mine, other in zip(
        ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True
    ):
        mine[:] = other
    for model in (ours, theirs, ours, theirs):
        model.partial_fit(X, surface(X))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [{}, {"solver": "sgd"}, {"solver": "lbfgs"}, {"dtype": "float32", "activation": "tanh"}],
)
def test_each_solver_learns_a_surface(rng, settings):
    X = rng.random((300, 2))
    model = nnkit.create("mlp", hidden_layer_sizes=(24, 24), **settings).fit(X, surface(X))
    assert error(model, rng) < 0.04
    assert len(model.loss_curve_) == model.n_iter_


def test_default_penalty_follows_the_noise(rng):
    X = rng.random((100, 2))
    y = surface(X) + 0.5 * rng.standard_normal(100)
    noisy, clean = (nnkit.create("mlp").fit(X, values) for values in (y, surface(X)))
    assert noisy.alpha_ > 10 * clean.alpha_
    assert error(noisy, rng) < 0.7 * error(nnkit.create("mlp", alpha=0).fit(X, y), rng)


def test_probabilities_match_the_frequencies_of_a_noisy_xor(rng):
    X = rng.integers(2, size=(2000, 2))
    y = X[:, 0] ^ X[:, 1] ^ (rng.random(2000) < 0.2)
    model = nnkit.create("mlp", task="classification", hidden_layer_sizes=16).fit(X, y)
    chances = model.predict_proba([[0, 0], [0, 1], [1, 0], [1, 1]])
    np.testing.assert_allclose(chances[:, 1], [0.2, 0.8, 0.8, 0.2], atol=0.05)


def test_early_stopping_keeps_the_best_epoch(rng):
    X, y = rng.random((100, 2)), rng.standard_normal(100)
    settings = {"early_stopping": True, "alpha": 0, "learning_rate": "constant", "tol": 0}
    model = nnkit.create("mlp", n_iter_no_change=7, **settings).fit(X, y)
    best = int(np.argmin(model.validation_curve_)) + 1
    assert model.n_iter_ == best + 7
    shorter = nnkit.create("mlp", max_iter=best, **settings).fit(X, y)
    np.testing.assert_array_equal(model.parameters_, shorter.parameters_)


def threaded_fit(solver="adam"):
    X = np.random.default_rng(0).random((2000, 2))
    model = nnkit.create("mlp", solver=solver, batch_size=600, alpha=0.1, max_iter=3)
    return model.fit(X, surface(X)).predict(np.tile(X, (4, 1)))


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_thread_count_does_not_matter(monkeypatch, solver):
    results = []
    for threads in "123":
        monkeypatch.setenv("NNKIT_THREADS", threads)
        results.append(threaded_fit(solver))
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)


def test_concurrent_fits_agree_and_restore_blas():
    expected, before = threaded_fit(), threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(threaded_fit, ["adam"] * 3)), [expected] * 3)
    assert threadpool_info() == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_fork_after_threads(monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "2")
    expected = threaded_fit()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(threaded_fit).get(60), expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden_layer_sizes": [20_000, 20_000]}, "reduce hidden_layer_sizes"),
        ({"hidden_layer_sizes": [4, 0]}, "hidden_layer_sizes must be"),
        ({"solver": "lbfgs", "early_stopping": True}, "early_stopping needs"),
    ],
)
def test_refusals(base, settings, message):
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.create("mlp", **settings).fit(*base)


SMALL = {"hidden_layer_sizes": (24, 24), "alpha": 0.001}


@pytest.mark.parametrize("wild", [[-9999], [1e30], [-9999, -99, 999, 999]])
def test_wild_inputs_do_not_flatten_the_others(rng, wild, tmp_path):
    X = rng.random((300, 2))
    y, X[: len(wild), 1] = surface(X), wild
    nnkit.save(nnkit.create("mlp", **SMALL).fit(X, y), tmp_path / "model")
    assert error(nnkit.load(tmp_path / "model"), rng) < 0.04


def test_long_tails_and_rare_flags_are_not_wild(rng):
    X = np.column_stack([rng.lognormal(0, 1.5, 1000), np.arange(1000) < 3, np.ones(1000)])
    assert nnkit.create("mlp", max_iter=1).fit(X, X[:, 0]).squeeze_ is None


@pytest.mark.parametrize("heavy", [1e4, 1e12])
def test_heavy_weights_count_without_drowning_the_others(rng, heavy):
    X = rng.random((400, 2))
    y = surface(X) + 0.1 * rng.standard_normal(400)
    model = nnkit.create("mlp", **SMALL).fit(X, y, np.where(np.arange(400) < 3, heavy, 1))
    assert error(model, rng) < 0.07
    assert np.abs(model.predict(X[:3]) - y[:3]).max() < 0.04


@pytest.mark.parametrize(("frequency", "inputs"), [(60, 1), (150, 1), (60, 3)])
def test_fine_detail_is_learnt(rng, frequency, inputs):
    X, queries = rng.random((2, 600, inputs))
    model = nnkit.create("mlp", **SMALL).fit(X, np.sin(frequency * X[:, 0]))
    assert model.score(queries, np.sin(frequency * queries[:, 0])) > 0.98


def test_noise_is_not_taken_for_detail(rng):
    X = rng.random((300, 2))
    assert nnkit.create("mlp", **SMALL).fit(X, surface(X) + rng.normal(size=300)).n_octaves_ == 0


def test_the_gradient_passes_through_waves_and_squeezed_ends(rng):
    X = rng.random((100, 2))
    y, X[0, 1] = surface(X), 50
    model = nnkit.create("mlp", n_octaves=2, activation="tanh", max_iter=5, bounded=False)
    model.fit(X, y)
    for point in np.array([[0.3, 0.6], [0.3, 20]]):
        slopes = approx_fprime(point, lambda x: model.predict([x])[0])
        np.testing.assert_allclose(model.gradient([point])[0], slopes, atol=1e-5)
