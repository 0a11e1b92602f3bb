import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight

import nnkit

CLASSIFIERS = {
    "knn": {},
    "perceptron": {},
    "adaline": {},
    "mlp": {"hidden_layer_sizes": [8], "max_iter": 30, "alpha": 0.01},
    "rbf-lsq": {},
    "sklearn": {},
}


def new(name, **parameters):
    return nnkit.create(name, task="classification", **CLASSIFIERS[name] | parameters)


def rare_class(rng, count):
    y = (np.arange(count) % 20 == 0).astype(int)
    return rng.normal(size=(count, 2)) + 1.3 * y[:, None], y


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_balanced_weights_find_a_rare_class(name, rng):
    (X, y), (queries, truth) = rare_class(rng, 500), rare_class(rng, 2000)
    model = new(name, class_weight="balanced").fit(X, y)
    assert balanced_accuracy_score(truth, model.predict(queries)) > 0.7
    assert roc_auc_score(truth, model.decision_function(queries)) > 0.8


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_the_largest_decision_score_is_the_prediction(name, rng):
    X = rng.random((90, 2))
    model = new(name).fit(X, np.array(["a", "b", "c"])[(3 * X[:, 0]).astype(int)])
    scores = model.decision_function(X + 0.01)
    assert (model.classes_[scores.argmax(axis=1)] == model.predict(X + 0.01)).all()


@pytest.mark.parametrize("given", ["balanced", {1: 7.5}, {np.int64(0): 0.5, 1: 2, 9: 1}])
def test_class_weights_are_those_of_scikit_learn(given, rng, tmp_path):
    X, y = rare_class(rng, 100)
    model = new("adaline", solver="exact", class_weight=given).fit(X, y)
    wanted = new("adaline", solver="exact").fit(X, y, compute_sample_weight(given, y))
    nnkit.save(model, tmp_path / "model")
    np.testing.assert_allclose(nnkit.load(tmp_path / "model").coef_, wanted.coef_)


def test_a_number_in_a_config_names_a_label_of_text(rng):
    X, y = rare_class(rng, 100)
    found, wanted = (new("adaline", class_weight={1: 9}).fit(X, z) for z in (y.astype(str), y))
    np.testing.assert_allclose(found.coef_, wanted.coef_)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"class_weight": {"one": 2}}, "names one, and the classes are 0"),
        ({"class_weight": {1: -2}}, "class_weight must be"),
        ({"class_weight": {0: 0, 1: 0}}, "every sample"),
        ({"class_weight": "balanced", "task": "regression"}, "needs .task"),
    ],
)
def test_wrong_class_weights_are_refused(parameters, message, rng):
    with pytest.raises(nnkit.InputError, match=message):
        new("knn").set_params(**parameters).fit(*rare_class(rng, 40))


def test_a_stream_cannot_be_balanced(rng):
    with pytest.raises(nnkit.InputError, match="as a mapping"):
        new("adaline", class_weight="balanced").partial_fit(*rare_class(rng, 40))


def test_an_outside_estimator_has_probabilities_if_it_has_its_own(rng):
    X, y = rare_class(rng, 60)
    np.testing.assert_allclose(new("sklearn").fit(X, y).predict_proba(X).sum(axis=1), 1)
    margins = new("sklearn", estimator="LinearSVC").fit(X, y)
    assert not hasattr(margins, "predict_proba")
    assert len(np.unique(margins.decision_function(X))) == 60
