import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array

import nnkit

MLP = {"hidden_layer_sizes": [5, 4], "max_iter": 4, "alpha": 0.01}
SETTINGS = [
    ("perceptron", {"max_iter": 5}),
    ("adaline", {"max_iter": 5}),
    ("adaline", {"max_iter": 5, "batch_size": 7, "fit_intercept": False}),
    ("adaline", {"max_iter": 5, "batch_size": "all"}),
    ("adaline", {"solver": "exact"}),
    ("mlp", MLP),
    ("mlp", MLP | {"batch_size": 300, "activation": "tanh"}),
    ("mlp", MLP | {"solver": "lbfgs"}),
    ("mlp", MLP | {"hidden_layer_sizes": [], "dtype": "float32"}),
]
NAMES = ["perceptron", "adaline", "mlp"]


def rows(rng, count, width):
    """Up to three words in each, and none in the first. The first word decides the class."""
    columns = np.column_stack([rng.integers(3, size=count), rng.integers(3, width, (count, 2))])
    places = np.repeat(np.arange(1, count), 3), columns[1:].ravel()
    return csr_array((0.5 + rng.random(3 * count - 3), places), (count, width)), columns[:, 0]


def new(name, **parameters):
    return nnkit.create(name, task="classification", **parameters)


@pytest.mark.parametrize(("name", "parameters"), SETTINGS, ids=str)
def test_sparse_rows_teach_what_dense_ones_do(name, parameters, rng):
    (X, y), weights = rows(rng, 300, 60), rng.random(300)
    found, wanted = (
        new(name, standardize=False, shuffle=False, **parameters).fit(form, y, weights)
        for form in (X, X.toarray())
    )
    assert hasattr(found, "input_peaks_")
    for queries in X, X.toarray():
        scores = [model.decision_function(queries) for model in (found, wanted)]
        np.testing.assert_allclose(*scores, atol=1e-4)
    np.testing.assert_allclose(found.gradient(X[:3]), wanted.gradient(X[:3]), atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_wide_rows_are_never_made_dense(name, rng, tmp_path):
    X, y = rows(rng, 3000, 120_000)  # 2.9 GB if dense
    model = new(name, max_iter=8, **{"hidden_layer_sizes": 8, "alpha": 1} if name == "mlp" else {})
    tracemalloc.start()
    model.fit(1000 * X[:2000], y[:2000]).partial_fit(1000 * X[:50], y[:50])
    nnkit.save(model, tmp_path / "model")
    score = nnkit.load(tmp_path / "model").score(1000 * X[2000:], y[2000:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score > 0.9 and peak < 2e8


@pytest.mark.parametrize("name", NAMES)
def test_well_filled_rows_are_treated_as_dense(name, rng):
    X, y = rows(rng, 60, 8)
    found, wanted = (new(name, max_iter=3).fit(form, y) for form in (X, X.toarray()))
    np.testing.assert_array_equal(found.decision_function(X), wanted.decision_function(X))


@pytest.mark.parametrize("name", NAMES)
def test_rows_of_nothing_but_zeros(name):
    model = new(name, max_iter=50).fit(csr_array((9, 30)), [0] + [1] * 8)
    assert np.ptp(model.decision_function(np.eye(30))) == 0
