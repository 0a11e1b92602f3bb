"""The checks of a model. Each has the name of its function."""

import copy
import pickle
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from nnkit.contracts import reuse
from nnkit.contracts.model import Model
from nnkit.host import storage
from nnkit.numerics.types import Array
from nnkit.testing.common import expect, expect_close, expect_documented

ROUNDING = 1e-5  # allows for float32, and for tails cut off at a tolerance
RETRAINED = 0.02  # allows for another path to the same fit


class ModelCase:
    """A model with its settings, and an easy task: a tilted surface, or the two sides of it."""

    def __init__(self, new: Callable[[], Model]) -> None:
        self.new, self.classifies = new, new().classifies
        rng = np.random.default_rng(0)
        self.X, self.queries = rng.random((80, 2)), 0.1 + 0.8 * rng.random((40, 2))
        self.y = self.truth(self.X)

    def truth(self, X: Array) -> np.ndarray:
        values = 2 * X[:, 0] - X[:, 1] + 0.1 * np.sin(3 * X[:, 1])
        return np.where(values > 0.55, "high", "low") if self.classifies else values

    @cached_property
    def fitted(self) -> Model:
        return self.new().fit(self.X.copy(), self.y.copy())

    def changed(self, parameters: dict[str, Any]) -> Model:
        """A new model, with these parameters in place of the case's."""
        return self.new().set_params(**parameters)

    def expect_learnt(self, model: Model, failure: str) -> None:
        score = model.score(self.queries, self.truth(self.queries))
        expect(score >= 0.75, f"{failure} {score:.2f} on a nearly linear task")

    def outputs(self, model: Model, X: Array | None = None) -> Array:
        """Numbers, even from a classifier."""
        return model._checked_predict((self.queries if X is None else X).copy())

    def expect_same(self, model: Model, failure: str) -> None:
        expect_close(self.outputs(model), self.outputs(self.fitted), failure, 1e-12)


def documented(case: ModelCase) -> None:
    """The class has a docstring, and each parameter a sentence and a valid default."""
    expect_documented(case.new())


def keeps_parameters(case: ModelCase) -> None:
    """Fitting leaves the parameters as they were given."""
    expect(repr(case.fitted) == repr(case.new()), f"fit changed the model to {case.fitted!r}")


def keeps_inputs(case: ModelCase) -> None:
    """The caller's arrays are not written to, and changing them later does not alter the model."""
    X, y, queries = case.X.copy(), case.y.copy(), case.queries.copy()
    model = case.new().fit(X, y)
    model.predict(queries)
    same = (X == case.X).all() and (y == case.y).all() and (queries == case.queries).all()
    expect(same, "fit or predict wrote to its arguments")
    X[:], y[:] = X[::-1] / 2, np.roll(y, 1)
    case.expect_same(model, "the model changes with the caller's arrays: keep copies")


def output_shapes(case: ModelCase) -> None:
    """`_predict` returns (samples, outputs), for one output and for several."""
    several = np.arange(80) % 3 if case.classifies else np.c_[case.y, case.X]
    for model in (case.fitted, case.new().fit(case.X, several)):
        model.predict(case.queries)


def learns(case: ModelCase) -> None:
    """It scores at least 0.75 on an easy task."""
    case.expect_learnt(case.fitted, "it scores")


def repeatable(case: ModelCase) -> None:
    """The same data and settings give the same model."""
    case.expect_same(case.new().fit(case.X, case.y), "two fits differ: seed with random_state")


def refit_forgets(case: ModelCase) -> None:
    """A second fit owes nothing to the first, nor does its pickled or saved copy."""
    model = case.new().fit(np.c_[case.X, case.X[:, 0] ** 2][:30], case.y[:30])
    model.predict(np.zeros((1, 3)))
    case.expect_same(model.fit(case.X, case.y), "an earlier fit shows in the result")
    _expect_faithful_copies(case, model, "an earlier fit")


def independent_rows(case: ModelCase) -> None:
    """Unless the model is `sequential`, a prediction does not depend on the other queries."""
    if not case.fitted.sequential:
        part, whole = case.outputs(case.fitted, case.queries[:4:-3]), case.outputs(case.fitted)
        expect_close(part, whole[:4:-3], "other queries alter a prediction", ROUNDING)


def uses_weights(case: ModelCase) -> None:
    """Of two samples that disagree, the one with far more weight wins."""
    wrong = np.where(case.y == "low", "high", "low") if case.classifies else 1 - case.y
    X, y = np.r_[case.X, case.X], np.r_[case.y, wrong]
    scores = [
        case.new().fit(X, y, np.repeat(weights, len(case.X))).score(case.X, case.y)
        for weights in ([1, 1e-3], [1e-3, 1])
    ]
    expect(scores[0] > scores[1] + 0.5, "sample_weight has little or no effect")


def constant_data(case: ModelCase) -> None:
    """Constant values, or a single sample, give that constant."""
    y = np.full(len(case.X), "same" if case.classifies else 7.5)
    for count in (len(y), 1):
        found = case.new().fit(case.X[:count], y[:count]).predict(case.queries)
        right = found == y[0] if case.classifies else np.abs(found - y[0]) < 0.01
        expect(right.all(), f"{count} sample(s) of {y[0]} gave {found[~right][:1]}")


def finite_far_away(case: ModelCase) -> None:
    """A query far from all the data gets a finite answer."""
    far = np.array([[1e3, -1e3], [-1e9, 0.5], [1e30, 1e30]])
    case.fitted.predict(far)


def grid_matches(case: ModelCase) -> None:
    """`predict_grid` agrees with `predict`."""
    if case.fitted.implements("_predict_grid") and not case.fitted.sequential:
        axes = [np.linspace(0, 1, 7), np.array([0.9, 0.1, 0.25, 0.3])]
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        wanted = case.outputs(case.fitted, points).reshape(7, 4, -1)
        expect_close(case.fitted._predict_grid(axes), wanted, "the grid differs", ROUNDING)


def gradient_matches(case: ModelCase) -> None:
    """`gradient`, if there is one, agrees with finite differences."""
    if case.fitted.implements("_gradient") and not (case.classifies or case.fitted.sequential):
        model, X, step = case.fitted, case.queries, 1e-5
        slopes = [
            (model.predict(X + d) - model.predict(X - d)) / (2 * step) for d in step * np.eye(2)
        ]
        expect_close(model.gradient(X), np.transpose(slopes), "the gradient is wrong", 0.01)


def valid_std(case: ModelCase) -> None:
    """Standard deviations, if there are any, are finite and not negative."""
    if case.fitted.implements("_predict_std") and not case.classifies:
        X = np.r_[case.queries, case.X]
        values, std = case.fitted.predict(X, return_std=True)
        expect_close(values, case.fitted.predict(X), "return_std alters the values", ROUNDING)
        expect((std >= 0).all(), "a standard deviation is negative")


def valid_probabilities(case: ModelCase) -> None:
    """Probabilities, if there are any, sum to one and favour the predicted class."""
    if hasattr(model := case.fitted, "predict_proba"):
        chances = model.predict_proba(case.queries)
        expect((chances >= 0).all(), "a probability is negative")
        expect_close(chances.sum(axis=1), np.ones(40), "probabilities do not sum to 1", ROUNDING)
        chosen = model.predict(case.queries)[:, None] == model.classes_
        expect_close(chances[chosen], chances.max(axis=1), "predict picks a less likely class")


def sparse_input(case: ModelCase) -> None:
    """A model with `accepts_sparse` fits and predicts sparse rows."""
    if case.fitted.accepts_sparse:
        from scipy.sparse import csr_array

        model = case.new().fit(csr_array(case.X), case.y)
        score = model.score(csr_array(case.X), case.y)
        expect(score >= 0.5, f"it scores {score:.2f} on the sparse rows that it was fitted on")


def pickles(case: ModelCase) -> None:
    """It survives pickling, as worker processes need."""
    case.outputs(case.fitted)
    case.expect_same(_pickled(case, case.fitted), "the copy predicts differently")


def declares_shapes(case: ModelCase) -> None:
    """`state_shapes` is declared, and is true of the fitted arrays."""
    arrays = [name for name, v in case.fitted.__getstate__().items() if isinstance(v, np.ndarray)]
    example = {"weights_": "units outputs"}
    expect(
        case.fitted.state_shapes or set(arrays) <= {"classes_"},
        f"state_shapes is empty: name the axes of its arrays, as in {example}",
    )
    case.fitted.check_state()


def saves(case: ModelCase) -> None:
    """`nnkit.save` and `nnkit.load` give back the same model."""
    case.outputs(case.fitted)
    case.expect_same(_saved(case, case.fitted), "the loaded model predicts differently")


def valid_map_params(case: ModelCase) -> None:
    """`_map_params`, if there are any, are the model's own, and it learns with them."""
    if parameters := reuse.map_params(case.new(), 2):
        model = case.changed(parameters).fit(case.X, case.y)
        case.expect_learnt(model, f"with {parameters} it scores")


def learns_input_scales(case: ModelCase) -> None:
    """A model with `_learns_input_scales` is not misled by a wide input that does not matter."""
    if reuse.learns_input_scales(case.new()) and not case.classifies:
        rng = np.random.default_rng(1)
        X, queries = (np.c_[part, 30 * rng.random(len(part))] for part in (case.X, case.queries))
        model = case.changed(reuse.map_params(case.new(), 2)).fit(X, case.y)
        score = model.score(queries, case.truth(case.queries))
        expect(score >= 0.75, f"it scores {score:.2f} beside a wide input that does not matter")


def tuned_params_repeat(case: ModelCase) -> None:
    """`_tuned_params`, if there are any, give the same fit again."""
    if parameters := reuse.tuned_params(case.fitted):
        found = case.outputs(case.changed(parameters).fit(case.X, case.y))
        expect_close(found, case.outputs(case.fitted), "they give another fit", RETRAINED)


def _pickled(case: ModelCase, model: Model) -> Model:
    state: Any = pickle.loads(pickle.dumps(model.__getstate__()))
    blank = case.new()
    vars(blank).update(state)  # the class itself may be local to a notebook or test
    return copy.deepcopy(blank)


def _saved(case: ModelCase, model: Model) -> Model:
    with TemporaryDirectory() as folder:
        storage.save(model, Path(folder, "model.nnkit"))
        return storage.load(Path(folder, "model.nnkit"))


def _expect_faithful_copies(case: ModelCase, model: Model, culprit: str) -> None:
    """Copies of the model predict as it does, wherever those of a model fitted once do."""
    for how, copied in ("pickled", _pickled), ("saved", _saved):
        try:
            case.expect_same(copied(case, case.fitted), "")
        except Exception:  # `pickles` and `saves` report that
            continue
        failure = f"{culprit} shows in the {how} model"
        try:
            found = case.outputs(copied(case, model))
        except Exception as error:
            raise AssertionError(f"{failure} ({type(error).__name__}: {error})") from error
        expect_close(found, case.outputs(model), failure, 1e-12)


MODEL_CHECKS = {
    check.__name__: check
    for check in [
        *(documented, keeps_parameters, keeps_inputs, output_shapes, learns, repeatable),
        *(refit_forgets, independent_rows, uses_weights, constant_data, finite_far_away),
        *(grid_matches, gradient_matches, valid_std, valid_probabilities, sparse_input),
        *(pickles, declares_shapes, saves),
        *(valid_map_params, learns_input_scales, tuned_params_repeat),
    ]
}
