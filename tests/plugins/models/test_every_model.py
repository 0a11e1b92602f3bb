"""What holds for every built-in network, whatever its mathematics."""

import copy
import inspect
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import nnkit
from nnkit.contracts import reuse
from nnkit.testing import check_model
from nnkit_ext import cpu

MODELS = ["rbf-iterative", "rbf-lsq", "rbf-local", "knn", "perceptron", "adaline", "mlp", "rfnn"]
CLASSIFIERS = ["rbf-lsq", "knn", "adaline", "mlp"]
# Short training, for tests that are not about accuracy.
QUICK = {"mlp": {"hidden_layer_sizes": [16], "max_iter": 40}, "rfnn": {"max_iter": 10}}
each_model = pytest.mark.parametrize("name", MODELS)


def new(name, **parameters):
    return nnkit.create(name, **QUICK.get(name, {}) | parameters)


def samples(name, count=60):
    X = np.random.default_rng(0).random((count, 2))
    y = np.sin(4 * X[:, 0]) + np.cos(3 * X[:, 1])
    return X, (y > 0.4).astype(float) if name == "perceptron" else y


def outputs(model, X):
    """Numbers, even from a classifier."""
    return model._predict(model.checked_inputs(X))


@cache
def fitted(name):
    return new(name).fit(*samples(name))


QUERIES = np.random.default_rng(1).random((30_000, 2))


@each_model
def test_conformance(name):
    check_model(name, {"hidden_layer_sizes": [16], "max_iter": 300} if name == "mlp" else {})


@pytest.mark.usefixtures("recwarn")
@pytest.mark.parametrize(
    ("name", "parameters"),
    [(name, {}) for name in MODELS if name != "rfnn"]
    + [(name, {"task": "classification"}) for name in CLASSIFIERS],
    ids=str,
)
def test_scikit_learn_checks(name, parameters):
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    results = checks.check_estimator(new(name, **parameters), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    assert failed == {}


@each_model
def test_in_a_pipeline_under_a_grid_search(name):
    pytest.importorskip("sklearn")
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

    model = new(name)
    scaled = "scaling" in model.get_params()
    key, values = ("scaling", ["none", "standard"]) if scaled else ("random_state", [1, 2])
    pipeline = Pipeline([("scale", StandardScaler()), ("net", model)])
    search = GridSearchCV(pipeline, {f"net__{key}": values}, cv=2, error_score="raise")
    search.fit(*samples(name))
    assert getattr(search.best_estimator_["net"], key) == search.best_params_[f"net__{key}"]
    assert search.score(*samples(name)) > 0.3


@each_model
def test_pickles(name):
    wanted = outputs(fitted(name), QUERIES[:50])
    np.testing.assert_array_equal(
        outputs(pickle.loads(pickle.dumps(fitted(name))), QUERIES[:50]), wanted
    )


@pytest.mark.parametrize("unalike_first", [True, False])
@pytest.mark.parametrize("name", [*MODELS, "sklearn", "scipy-rbf"])
def test_a_second_fit_leaves_the_state_of_a_fresh_one(name, unalike_first, rng, tmp_path):
    X, y = samples(name)
    unalike = np.arange(60) % 3 if name == "perceptron" else np.c_[y, rng.normal(size=60)]
    first, second = (unalike, y) if unalike_first else (y, unalike)
    model = new(name).fit(pd.DataFrame(np.c_[X, X[:, 0] ** 2], columns=list("abc")), first)
    if hasattr(model, "partial_fit"):
        model.partial_fit(np.c_[X, X[:, 1]], first)
    model.fit(X, second)
    fresh = new(name).fit(X, second)
    assert vars(model).keys() == vars(fresh).keys()
    nnkit.save(model, tmp_path / "model")
    for found in model, pickle.loads(pickle.dumps(model)), nnkit.load(tmp_path / "model"):
        np.testing.assert_equal(found.__getstate__(), fresh.__getstate__())
        np.testing.assert_equal(outputs(found, QUERIES[:50]), outputs(fresh, QUERIES[:50]))


@each_model
def test_a_map_is_not_scaled(name):
    model = new(name)
    wanted = "none" if "scaling" in model.get_params() else None
    assert reuse.map_params(model, 2).get("scaling") == wanted


@each_model
def test_a_saved_model_keeps_its_column_names(name, tmp_path):
    X, y = samples(name)
    table = pd.DataFrame(X, columns=["east", "north"])
    nnkit.save(model := new(name).fit(table, y), tmp_path / "model.nnkit")
    loaded = nnkit.load(tmp_path / "model.nnkit")
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict(table[["north", "east"]]), model.predict(X))


@each_model
def test_no_rows(name):
    assert fitted(name).predict(np.empty((0, 2))).shape == (0,)
    assert fitted(name).predict_grid([[], [0.5]]).shape == (0, 1)
    with pytest.raises(nnkit.InputError, match="0 samples"):
        new(name).fit(np.empty((0, 2)), [])


@each_model
def test_bad_rows_are_named(name):
    X, y = samples(name)
    X[7, 1] = np.nan
    with pytest.raises(nnkit.InputError, match="row 7"):
        new(name).fit(X, y)
    with pytest.raises(nnkit.InputError, match="row 3"):
        new(name).fit(samples(name)[0], np.ma.array(y, mask=np.arange(60) == 3))


def read_only(array):
    array = array.astype(float)
    array.flags.writeable = False
    return array


@each_model
def test_the_layout_and_type_of_arrays_do_not_matter(name):
    X, y = (np.round(1000 * part) for part in samples(name))
    wanted = outputs(new(name).fit(X, y), X + 7)
    for form in [
        read_only,
        np.asfortranarray,
        lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
        lambda array: array[::-1].copy()[::-1],
        lambda array: array.astype(np.int32),
        lambda array: array.astype(np.float32),
        lambda array: array.astype(">f8"),
        np.ndarray.tolist,
    ]:
        found = outputs(new(name).fit(form(X), form(y)), form(X + 7))
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("across", "up"), [(1e100, 1), (1e-100, 1), (1, 1e100), (1, 1e-100)])
@each_model
def test_huge_and_tiny_values(name, across, up):
    X, y = samples(name)
    up = 1 if name == "perceptron" else up
    found = new(name).fit(X * across, y * up).predict(QUERIES[:200] * across) / up
    assert np.abs(found - fitted(name).predict(QUERIES[:200])).mean() < 0.02


@each_model
def test_results_do_not_depend_on_the_thread_count(name, monkeypatch):
    results = []
    for threads in "13":
        monkeypatch.setenv("NNKIT_THREADS", threads)
        results.append(
            outputs(new(name).fit(*samples(name, 300 if name == "rbf-lsq" else 5000)), QUERIES)
        )
    np.testing.assert_array_equal(*results)


@each_model
def test_concurrent_predictions(name):
    model = pickle.loads(pickle.dumps(fitted(name)))  # so that its caches are built in the race
    parts = np.split(QUERIES, 6)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda part: outputs(model, part), parts))
    np.testing.assert_array_equal(found, [outputs(model, part) for part in parts])


def fit_and_predict(name):
    return outputs(new(name).fit(*samples(name)), QUERIES)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@each_model
def test_works_after_fork(name, monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "2")
    wanted = fit_and_predict(name)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(fit_and_predict(name), wanted), daemon=True
    )
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


AT_ONE_LEVEL = """
import pickle, sys
from nnkit_ext import cpu
jobs, queries = pickle.load(sys.stdin.buffer)
results = [(m._predict(queries), m.fit(X, y)._predict(queries)) for m, X, y in jobs]
pickle.dump((cpu.LEVEL, results), sys.stdout.buffer)
"""


@pytest.mark.parametrize("level", cpu.SUPPORTED)
def test_each_vector_level(level):
    jobs, queries = [(fitted(name), *samples(name)) for name in MODELS], QUERIES[:101]
    output = subprocess.check_output(
        [sys.executable, "-c", AT_ONE_LEVEL],
        input=pickle.dumps((jobs, queries)),
        env=os.environ | {"NNKIT_SIMD": level},
    )
    used, results = pickle.loads(output)
    assert used == level
    for name, (predicted, refitted) in zip(MODELS, results, strict=True):
        wanted = outputs(fitted(name), queries)
        np.testing.assert_allclose(predicted, wanted, atol=1e-6, err_msg=name)
        np.testing.assert_allclose(refitted, wanted, atol=1e-3, err_msg=name)


def steps_taken(work, interrupt_at=None):
    """Counts the entries into the numerics, where Ctrl-C can act, and presses it at one of them."""
    count = 0

    def watch(frame, event, argument):
        nonlocal count
        module = frame.f_globals.get("__name__", "")
        if event == "call" and module.startswith("nnkit.numerics") and "blas" not in module:
            # A generator may be closing, and what it raises then is ignored.
            if interrupt_at is not None and frame.f_code.co_flags & inspect.CO_GENERATOR:
                return
            count += 1
            if count == interrupt_at:
                raise KeyboardInterrupt

    before = sys.getprofile()
    sys.setprofile(watch)
    try:
        work()
    finally:
        sys.setprofile(before)
    return count


@each_model
def test_ctrl_c_during_a_fit_leaves_the_earlier_one(name, monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "1")
    model, (X, y) = new(name).fit(*samples(name)), samples(name, 200)
    before = copy.deepcopy(model.__getstate__())
    steps = steps_taken(lambda: new(name).fit(X, y), interrupt_at=np.inf)
    for step in 1, steps // 3, 2 * steps // 3, steps:
        with pytest.raises(KeyboardInterrupt):
            steps_taken(lambda: model.fit(X, y), interrupt_at=step)
        np.testing.assert_equal(model.__getstate__(), before)
        np.testing.assert_equal(outputs(model, X), outputs(fitted(name), X))
    np.testing.assert_equal(outputs(model.fit(X, y), X), outputs(new(name).fit(X, y), X))


@each_model
def test_large_work_is_cut_into_blocks(name, monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "1")
    model, repeats = fitted(name), 150 if name in ("perceptron", "adaline") else 27
    few, many = QUERIES[:100], np.tile(QUERIES, (repeats, 1))
    assert steps_taken(lambda: model.predict(many)) >= steps_taken(lambda: model.predict(few)) + 3


AWKWARD = st.sampled_from([0.0, 1.0, -1.0, 1e-300, 1e-12, 1e12]) | st.floats(-1e3, 1e3)


@each_model
@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40)
@given(
    st.tuples(st.integers(1, 12), st.integers(2, 4)).flatmap(
        lambda shape: arrays(float, shape, elements=AWKWARD)
    )
)
def test_awkward_data_gives_finite_values_or_a_clear_error(name, data):
    X, y = data[:, 1:], data[:, 0] > 0 if name == "perceptron" else data[:, 0]
    try:
        model = new(name).fit(X, y)
    except nnkit.NnkitError:
        return
    assert np.isfinite(outputs(model, np.r_[X, X / 2 + 0.25])).all()


def damaged(value):
    """Versions of some fitted state, each wrong in one way."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu" and value.ndim:
        yield from [value[:0], value[:-1], value[..., :-1], np.concatenate([value, value])]
        yield from [value.ravel()[:1], value[::-1].copy(), value.T.copy(), value.astype(np.int8)]
        yield from (np.full(value.shape, fill, value.dtype) for fill in (0, 100))
        extremes = [np.nan, -1, 1e300] if value.dtype.kind == "f" else [-1, 2**31 - 1]
        yield from (np.full(value.shape, fill).astype(value.dtype) for fill in extremes)
    elif isinstance(value, list | tuple) and value:
        yield from [value[1:], value + value]
        yield from ([*value[:-1], wrong] for wrong in damaged(value[-1]))
    elif isinstance(value, dict):
        yield from (value | {key: wrong} for key in value for wrong in damaged(value[key]))
    elif isinstance(value, int | float | np.number):
        yield from [0, -1, value + 1, 2**40, np.nan]
    yield from [None, "text"]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@each_model
def test_inconsistent_state_is_refused_or_harmless(name, tmp_path, monkeypatch):
    """Native loops must not trust a file: a stray index would crash the interpreter."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    refusals = 0
    for key, value in fitted(name).__getstate__().items():
        for wrong in damaged(value) if key not in fitted(name).get_params() else ():
            model = copy.copy(fitted(name))
            setattr(model, key, wrong)
            try:
                with monkeypatch.context() as unchecked:
                    unchecked.setattr("nnkit.host.storage._try_out", lambda model: None)
                    nnkit.save(model, tmp_path / "model")
                assert len(nnkit.load(tmp_path / "model").predict(QUERIES[:40])) == 40
            except nnkit.NnkitError:
                refusals += 1
    assert refusals > 20


@pytest.mark.parametrize("name", ["rbf-lsq", "rbf-local", "adaline", "mlp", "rfnn"])
def test_an_input_that_never_varied_is_ignored(name):
    X, y = samples(name)
    model = new(name).fit(np.c_[X, np.full(len(X), 3)], y)
    same, other = (model.predict(np.c_[X, np.full(len(X), value)]) for value in (3, 40))
    np.testing.assert_allclose(other, same, atol=1e-6)


@pytest.mark.parametrize("name", ["rbf-lsq", "adaline", "mlp", "rfnn"])
def test_data_too_tiny_to_square_is_refused(name):
    X, y = samples(name)
    for data in (X * 1e-200, y), (X, y * 1e-200):
        with pytest.raises(nnkit.InputError, match="rescale"):
            new(name).fit(*data)


def test_targets_of_the_wrong_kind_or_length():
    X, y = samples("knn")
    with pytest.raises(nnkit.InputError, match="task='classification'"):
        new("knn").fit(X, np.where(y > 0, "high", "low"))
    with pytest.raises(nnkit.InputError, match=r"y has shape \(1,\)"):
        new("knn", task="classification").fit(X, y > 0).score(X, [True])
