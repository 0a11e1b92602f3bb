"""What the perceptron, ADALINE, MLP and recurrent fuzzy network have in common."""

import _thread
import operator
import os
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

import nnkit
from nnkit.contracts.validation import SMALLEST
from nnkit_ext import cpu, mlp

QUERIES = np.random.default_rng(1).random((200, 2))
QUICK = {"adaline": {}, "mlp": {"max_iter": 60}, "rfnn": {"max_iter": 30}}
regressors = pytest.mark.parametrize("name", QUICK)


def predictions(name, X, y, queries=QUERIES, weights=None):
    return nnkit.create(name, **QUICK[name]).fit(X, y, weights).predict(queries)


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore:Skipping check")
def test_the_exact_solver_keeps_scikit_learns_contract():
    check_estimator(nnkit.create("adaline", solver="exact"))


def test_pipeline_and_grid_search(base):
    pipeline = make_pipeline(PolynomialFeatures(), nnkit.create("adaline", solver="exact"))
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 4]}).fit(*base)
    assert search.best_params_ == {"polynomialfeatures__degree": 4}


@regressors
@pytest.mark.parametrize(("factor", "shift"), [(1e5, 0), (1, 1e7), ([1000, 1], 0), (1e-100, 0)])
def test_units_of_inputs_do_not_matter(name, base, factor, shift):
    X, y = base
    moved = predictions(name, X * factor + shift, y, QUERIES * factor + shift)
    np.testing.assert_allclose(moved, predictions(name, X, y), atol=1e-3)


@regressors
def test_units_of_values_do_not_matter(name, base):
    X, y = base
    moved = (predictions(name, X, 100 * y + 1013) - 1013) / 100
    np.testing.assert_allclose(moved, predictions(name, X, y), atol=1e-6)


@pytest.mark.parametrize("name", ["adaline", "mlp"])
def test_row_order_does_not_matter(name, base):
    X, y = base
    np.testing.assert_array_equal(predictions(name, X[::-1], y[::-1]), predictions(name, X, y))


@regressors
@pytest.mark.parametrize("count", [1, 50])
def test_constant_values_give_the_constant(name, base, count):
    assert set(predictions(name, base[0][:count], np.full(count, 0.1))) == {0.1}


@regressors
def test_noise_and_a_contradicting_twin_keep_the_map_in_range(name, base, rng):
    X, y = base
    X, y = np.vstack([X, X[0] + 1e-6]), np.append(y, y[0] + 1) + 0.3 * rng.standard_normal(51)
    assert np.abs(nnkit.create(name).fit(X, y).predict(QUERIES)).max() < 3


@pytest.mark.parametrize(
    ("name", "settings"), [("mlp", {}), ("mlp", {"dtype": "float32"}), ("rfnn", {})]
)
def test_far_queries_stay_bounded(name, settings, base):
    model = nnkit.create(name, max_iter=20, **settings).fit(*base)
    assert np.abs(model.predict([[20, -20], [1e9, 0], [-1e149, 1e149]])).max() < 4


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("adaline", {"learning_rate": 5}),
        ("mlp", {"solver": "sgd", "learning_rate_init": 50, "batch_size": 2}),
        ("rfnn", {"solver": "online", "learning_rate": 1e8}),
    ],
)
def test_divergence_names_the_epoch_and_remedy_and_loses_nothing(name, settings, base):
    model = nnkit.create(name, max_iter=5).fit(*base)
    before, epochs = model.predict(QUERIES), model.n_iter_
    model.set_params(**settings)
    for train in (model.fit, model.partial_fit):
        with pytest.raises(nnkit.FitError, match=r"diverged in epoch \d+.*lower learning_rate"):
            train(*base)
    np.testing.assert_array_equal(model.predict(QUERIES), before)
    assert model.n_iter_ == len(model.loss_curve_) == epochs


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("adaline", {"learning_rate": 0.25}),
        ("mlp", {"learning_rate_init": 0.1, "alpha": 0, "max_iter": 1, "batch_size": 50}),
        ("rfnn", {"solver": "online", "learning_rate": 10}),
    ],
)
def test_a_rate_that_ruins_the_fit_gets_a_warning(name, settings, base):
    with pytest.warns(nnkit.FitWarning, match="no better than a constant.*learning_rate"):
        nnkit.create(name, **settings).fit(*base)


@regressors
def test_a_stream_of_single_unscaled_samples_is_learnt(name, rng):
    X = rng.random((1500, 2)) * [1000, 0.01] + [5000, 0]
    y = X @ [0.02, 1000] + 1013
    model = nnkit.create(name)
    for row in range(len(X)):
        model.partial_fit(X[row : row + 1], y[row : row + 1])
    assert model.score(X, y) > 0.9
    assert len(model.loss_curve_) == model.n_iter_ == len(X)
    np.testing.assert_allclose(model.input_variance_, X.var(axis=0))


@regressors
@given(data=st.data(), shape=st.tuples(st.integers(1, 30), st.integers(1, 5)))
def test_any_finite_data_gives_finite_predictions(name, data, shape):
    X, y = (
        data.draw(arrays(float, s, elements=st.floats(-1e100, 1e100))) for s in (shape, shape[0])
    )
    assume(not any(0 < np.abs(table).max() < SMALLEST for table in (X, y)))
    weights = data.draw(st.none() | arrays(float, shape[0], elements=st.floats(1e-6, 1e6)))
    assert np.isfinite(nnkit.create(name, max_iter=8).fit(X, y, weights).predict(X)).all()


@pytest.mark.parametrize(
    ("name", "array"),
    [("adaline", "units_"), ("mlp", "parameters_"), ("rfnn", "parameters_"), ("rfnn", "state_")],
)
def test_damaged_arrays_never_reach_native_code(name, array, base):
    model = nnkit.create(name, max_iter=2).fit(*base)
    setattr(model, array, getattr(model, array)[..., 1:].copy())
    with pytest.raises(nnkit.InputError, match="inconsistent"):
        model.predict(QUERIES)


@pytest.mark.parametrize("level", [level for level in cpu.SUPPORTED if level != cpu.LEVEL])
def test_every_vector_level_matches_the_oracles(level):
    names = "perceptron", "adaline", "mlp", "rfnn"
    files = [Path(__file__).with_name(f"test_{name}.py") for name in names]
    command = [sys.executable, "-m", "pytest", "-qx", "-k", "plain or differences", *files]
    run = subprocess.run(command, env=os.environ | {"NNKIT_SIMD": level}, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


@pytest.fixture
def ctrl_c_raises():
    """A process that was started in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_stops_threads_inside_an_epoch(rng, monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "2")
    work, stopped = mlp.work, threading.Event()

    def pressed(*arguments):
        if threading.current_thread() is not threading.main_thread():
            stopped.wait()
            return work(*arguments)  # it must not wait for the task that was dropped
        try:  # no Python runs between the two calls, so only the native loop can see the signal
            return list(map(operator.call, [_thread.interrupt_main, partial(work, *arguments)]))
        finally:
            stopped.set()

    monkeypatch.setattr(mlp, "work", pressed)
    model = nnkit.create("mlp", hidden_layer_sizes=(700, 700), max_iter=1, alpha=0)
    X = rng.random((6000, 1))
    with pytest.raises(KeyboardInterrupt) as caught:
        model.fit(X, X[:, 0])
    assert any("accumulate" in entry.name for entry in caught.traceback)
    assert not hasattr(model, "parameters_")
