import pickle

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.sparse import csr_array
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

import nnkit


def test_sklearn_regression_is_the_estimators_own(base, rng):
    X, y = base
    weights, Q = rng.random(50), rng.random((9, 2))
    model = nnkit.create("sklearn", estimator="SVR", options={"C": 3})
    expected = SVR(C=3).fit(X, y, weights).predict(Q)
    np.testing.assert_array_equal(model.fit(X, y, weights).predict(Q), expected)
    np.testing.assert_array_equal(model.fit(X, np.c_[y, -y], weights).predict(Q)[:, 0], expected)


def test_sklearn_classification_is_seeded(base, rng):
    X, labels, Q = base[0], np.where(base[1] > 0.5, "high", "low"), rng.random((99, 2))
    settings = {"estimator": "RandomForestClassifier", "options": {"n_estimators": 3}}
    model = nnkit.create("sklearn", **settings, task="classification", random_state=4)
    expected = RandomForestClassifier(3, random_state=4).fit(X, labels).predict(Q)
    np.testing.assert_array_equal(model.fit(X, labels).predict(Q), expected)


def test_sklearn_makes_rows_dense_only_if_it_must(base):
    X, y = base
    model = nnkit.create("sklearn", estimator="BayesianRidge")
    np.testing.assert_allclose(
        model.fit(csr_array(X), y).predict(csr_array(X)), model.fit(X, y).predict(X)
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimator": "sklearn.svm.SVR"}, "no regression estimator"),
        ({"estimator": "SVC"}, "Did you mean 'SVR'"),
        ({"estimator": "SVR", "options": {"gama": 1}}, "Did you mean 'gamma'"),
        ({"estimator": "StackingRegressor"}, "wraps another"),
    ],
)
def test_sklearn_takes_only_names_from_its_own_list(settings, message):
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.create("sklearn", **settings)


def test_sklearn_never_ignores_weights(base):
    with pytest.raises(nnkit.InputError, match="no sample weights"):
        nnkit.create("sklearn", estimator="KNeighborsRegressor").fit(*base, np.ones(50))


@pytest.mark.parametrize("settings", [{}, {"kernel": "gaussian", "epsilon": 3, "neighbors": 20}])
def test_scipy_rbf_is_scipys_own(base, rng, settings):
    weights, Q = rng.random(50), rng.random((9, 2))
    model = nnkit.create("scipy-rbf", smoothing=0.1, **settings).fit(*base, weights)
    np.testing.assert_allclose(
        model.predict(Q), RBFInterpolator(*base, smoothing=0.1 / weights, **settings)(Q)
    )


def test_scipy_rbf_says_why_it_cannot_fit(rng):
    with pytest.raises(nnkit.FitError, match="smoothing"):
        nnkit.create("scipy-rbf").fit(np.zeros((5, 2)), range(5))
    with pytest.raises(nnkit.InputError, match=r"377 GiB.*neighbors"):
        nnkit.create("scipy-rbf").fit(rng.random((225_000, 2)), np.zeros(225_000))


@pytest.mark.parametrize("name", ["sklearn", "scipy-rbf"])
def test_baselines_save_and_pickle(name, base, tmp_path):
    model = nnkit.create(name).fit(*base)
    nnkit.save(model, tmp_path / "model")
    for copy in nnkit.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict(base[0]), model.predict(base[0]))


@pytest.mark.filterwarnings("ignore")
def test_the_sklearn_plugin_is_itself_an_estimator():
    check_estimator(nnkit.create("sklearn", estimator="DecisionTreeRegressor"))
