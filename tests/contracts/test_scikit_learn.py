import pickle

import numpy as np
import pytest
import sklearn
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import nnkit


@pytest.fixture(autouse=True)
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.fixture
def data(rng):
    return rng.random((50, 2)), rng.random(50), rng.random(50)


def test_a_pipeline_is_scored_and_gives_standard_errors(data):
    X, y, _ = data
    model = nnkit.create("rbf-lsq").set_predict_request(return_std=True)
    pipeline = make_pipeline(FunctionTransformer(), model).fit(X, y)
    assert pipeline.score(X, y) == model.score(X, y)
    assert len(pipeline.predict(X, return_std=True)) == 2


def test_weights_are_routed_as_to_their_own_estimators(data):
    X, y, weights = data
    scores = [
        cross_validate(
            model.set_fit_request(sample_weight="a").set_score_request(sample_weight="b"),
            *(X, y),
            params={"a": weights, "b": 1 - weights},
        )["test_score"]
        for model in (nnkit.create("adaline", solver="exact"), LinearRegression())
    ]
    np.testing.assert_allclose(*scores)


def test_weights_that_nobody_asked_for_are_refused(data):
    X, y, weights = data
    with pytest.raises(UnsetMetadataPassedError, match="set_fit_request"):
        GridSearchCV(nnkit.create("knn"), {"n_neighbors": [2]}).fit(X, y, sample_weight=weights)
    with pytest.raises(TypeError, match="not groups"):
        nnkit.create("mlp").set_partial_fit_request(groups=True)


def test_a_request_outlasts_a_fit_and_does_not_stop_saving(data, tmp_path):
    X, y, _ = data
    model = nnkit.create("knn").set_fit_request(sample_weight=True).fit(X, y)
    request = pickle.loads(pickle.dumps(model)).get_metadata_routing()
    assert request.fit.requests == {"sample_weight": True}
    nnkit.save(model, tmp_path / "model")
    assert nnkit.load(tmp_path / "model").score(X, y) == model.score(X, y)
