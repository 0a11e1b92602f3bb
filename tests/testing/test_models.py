"""Each check fires on a model with the fault that it looks for, and not on a sound one."""

from typing import ClassVar, Literal
from weakref import WeakKeyDictionary

import numpy as np
import pytest

import nnkit
from nnkit import testing
from nnkit.numerics.spatial import distinct_sites

pytestmark = pytest.mark.usefixtures("registry")


class Plane(nnkit.Model):
    """A least-squares plane, with every optional method."""

    task: Literal["regression", "classification"] = nnkit.param("regression", "The task.")
    steps: int = nnkit.param(1, "Unused.", ge=1)
    gain: float = nnkit.param(1.0, "Multiplies the slopes.", ge=0)
    accepts_sparse = True
    state_shapes: ClassVar = {"slopes_": "features outputs", "offset_": "outputs"}

    def _fit(self, X, Y, weights):
        X, root = dense(X), np.sqrt(np.ones(len(Y)) if weights is None else weights)[:, None]
        centre, mean = np.average(X, 0, weights), np.average(Y, 0, weights)
        self.slopes_ = self.gain * np.linalg.lstsq(root * (X - centre), root * (Y - mean))[0]
        self.X_, self.Y_ = X.copy(), Y.copy()
        self.offset_ = mean - centre @ self.slopes_

    def _predict(self, X):
        return X @ self.slopes_ + self.offset_

    def _gradient(self, X):
        return np.tile(self.slopes_.T, (len(X), 1, 1))

    def _predict_std(self, X):
        return self._predict(X), np.ones((len(X), self.n_outputs_))

    def _predict_proba(self, X):
        odds = np.exp(self._predict(X))
        return odds / odds.sum(axis=1, keepdims=True)

    def _predict_grid(self, axes):
        return super()._predict_grid(axes)

    def _map_params(self, axes):
        return {"steps": axes}

    def _learns_input_scales(self):
        return True

    def _tuned_params(self):
        return {"gain": self.gain}


class Nearest(nnkit.Model):
    """The nearest site's mean, with no optional method."""

    state_shapes: ClassVar = {"X_": "samples features", "Y_": "samples outputs"}

    def _fit(self, X, Y, weights):
        self.X_, self.Y_, _, _ = distinct_sites(X, Y, weights)

    def _predict(self, X):
        return self.Y_[np.square(X[:, None] - self.X_).sum(axis=2).argmin(axis=1)]


def dense(X):
    return X.toarray() if hasattr(X, "toarray") else X


def after_fit(act):
    def _fit(self, X, Y, weights):
        Plane._fit(self, X, Y, weights)
        act(self, X)

    return {"_fit": _fit}


def altered(method, change):
    return {method: lambda self, X: change(getattr(Plane, method)(self, X), X)}


def remember(self, X):
    """`fit` clears the instance, so the class keeps the count."""
    self.fits[self] = self.fits.get(self, 0) + 1
    self.offset_ += self.fits[self] - 1


def saving_the_first_fit():
    first = WeakKeyDictionary()
    fit = after_fit(lambda self, X: first.setdefault(self, Plane.__getstate__(self)))
    return fit | {"__getstate__": lambda self: first.get(self) or Plane.__getstate__(self)}


MODEL_FAULTS = {
    "documented": {"__doc__": None},
    "keeps_parameters": after_fit(lambda self, X: self.set_params(steps=2)),
    "keeps_inputs": after_fit(lambda self, X: X.fill(0)),
    "output_shapes": altered("_predict", lambda values, X: values[:, 0]),
    "learns": altered("_predict", lambda values, X: 0 * values),
    "repeatable": after_fit(lambda self, X: np.random.default_rng().random(out=self.offset_)),
    "refit_forgets": after_fit(remember) | {"fits": WeakKeyDictionary()},
    "independent_rows": altered("_predict", lambda values, X: values - values.mean()),
    "uses_weights": {"_fit": lambda self, X, Y, weights: Plane._fit(self, X, Y, None)},
    "constant_data": altered("_predict", lambda values, X: 0.99 * values),
    "finite_far_away": altered("_predict", lambda v, X: np.where(X[:, :1] > 9, np.nan, v)),
    "grid_matches": altered("_predict_grid", lambda values, axes: values[::-1]),
    "gradient_matches": altered("_gradient", lambda slopes, X: -slopes),
    "valid_std": altered("_predict_std", lambda pair, X: (pair[0], -pair[1])),
    "valid_probabilities": altered("_predict_proba", lambda chances, X: 2 * chances),
    "sparse_input": after_fit(lambda self, X: len(X)),
    "pickles": after_fit(lambda self, X: setattr(self, "kernel_", lambda r: r)),
    "declares_shapes": {"state_shapes": {"slopes_": "outputs features"}},
    "saves": after_fit(lambda self, X: setattr(self, "seen_", {1, 2})),
    "valid_map_params": {"_map_params": lambda self, axes: {"scaling": "none"}},
    "learns_input_scales": {"_fit": Nearest._fit, "_predict": Nearest._predict},
    "tuned_params_repeat": {"_tuned_params": lambda self: {"gain": 0.9}},
}
# The check, a fault that its entry above does not show, and words of the message.
FURTHER_MODEL_FAULTS = [
    ("refit_forgets", saving_the_first_fit(), "an earlier fit shows in the pickled model"),
    ("valid_map_params", {"_map_params": lambda self, axes: {"gain": 0}}, "it scores"),
]


def test_a_sound_model_passes():
    nnkit.register("plane", Plane)
    testing.check_model("plane")


@pytest.mark.parametrize("check", testing.MODEL_CHECKS)
def test_each_model_check_fires(check):
    nnkit.register(
        "faulty", type("Faulty", (Plane,), {"__doc__": "Faulty.", **MODEL_FAULTS[check]})
    )
    with pytest.raises(testing.ConformanceError, match=f"  {check}: ") as caught:
        testing.check_model("faulty", only=[check])
    assert list(caught.value.failures) == [check]


@pytest.mark.parametrize(("check", "fault", "message"), FURTHER_MODEL_FAULTS)
def test_further_model_faults_are_found(check, fault, message):
    nnkit.register("faulty", type("Faulty", (Plane,), {"__doc__": "Faulty.", **fault}))
    with pytest.raises(testing.ConformanceError, match=message):
        testing.check_model("faulty", only=[check])


def test_a_model_needs_no_optional_method():
    nnkit.register("nearest", Nearest)
    testing.check_model("nearest")


@pytest.mark.parametrize("check", ["pickles", "saves"])
def test_a_model_that_cannot_be_copied_fails_no_other_check(check):
    members = {"__doc__": "Faulty.", **MODEL_FAULTS[check]}
    nnkit.register("faulty", type("Faulty", (Plane,), members))
    testing.check_model("faulty", skip=["pickles", "saves"])


def test_a_check_can_be_skipped_by_name():
    nnkit.register("bare", type("Bare", (Plane,), {}))
    testing.check_model("bare", skip=["documented"])
    with pytest.raises(nnkit.InputError, match="Did you mean 'documented'"):
        testing.check_model("bare", skip=["documentd"])
