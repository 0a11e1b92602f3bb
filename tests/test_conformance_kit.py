"""Each check fires on a plugin with the fault that it looks for, and not on a sound one."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit import testing

pytestmark = pytest.mark.usefixtures("registry")


class Plane(nnkit.Model):
    """A least-squares plane, with every optional method."""

    task: Literal["regression", "classification"] = nnkit.param("regression", "The task.")
    steps: int = nnkit.param(1, "Unused.", ge=1)
    accepts_sparse = True
    state_shapes: ClassVar = {"slopes_": "features outputs", "offset_": "outputs"}

    def _fit(self, X, Y, weights):
        X, root = dense(X), np.sqrt(np.ones(len(Y)) if weights is None else weights)[:, None]
        centre, mean = np.average(X, 0, weights), np.average(Y, 0, weights)
        self.slopes_ = np.linalg.lstsq(root * (X - centre), root * (Y - mean))[0]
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
    self.fits = getattr(self, "fits", 0) + 1
    self.offset_ += self.fits - 1


MODEL_FAULTS = {
    "documented": {"__doc__": None},
    "keeps_parameters": after_fit(lambda self, X: self.set_params(steps=2)),
    "keeps_inputs": after_fit(lambda self, X: X.fill(0)),
    "output_shapes": altered("_predict", lambda values, X: values[:, 0]),
    "learns": altered("_predict", lambda values, X: 0 * values),
    "repeatable": after_fit(lambda self, X: np.random.default_rng().random(out=self.offset_)),
    "refit_forgets": after_fit(remember),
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
}


class Pairs(nnkit.Reader):
    """Two numbers a line."""

    def read(self, path):
        rows = [line.split() for line in path.read_text().splitlines()]
        lines = pd.RangeIndex(1, len(rows) + 1, name="line")
        return pd.DataFrame(rows, lines, ["x", "y"], dtype=float)


def changed(change):
    return {"read": lambda self, path: change(Pairs.read(self, path), path)}


READER_FAULTS = {
    "documented": {"__annotations__": {"sheet": int}, "sheet": 1},
    "returns_table": changed(lambda table, path: table.to_numpy()),
    "column_names": changed(lambda table, path: table.set_axis(["x", "x"], axis=1)),
    "numbers_are_numbers": changed(lambda table, path: table.astype(str)),
    "line_numbers": changed(lambda table, path: table.set_axis(table.index - 1)),
    "repeatable": changed(lambda table, path: table + np.random.default_rng().random()),
    "keeps_file": changed(lambda table, path: path.with_suffix(".cache").touch() or table),
    "refuses_rubbish": {"read": lambda self, path: pd.DataFrame({"x": [1]})},
}


@pytest.fixture
def sample(tmp_path):
    (tmp_path / "sample.pairs").write_text("1.5 2\n3 4\n")
    return tmp_path / "sample.pairs"


def test_sound_plugins_pass(sample):
    nnkit.register("plane", Plane)
    nnkit.register("pairs", Pairs)
    testing.check_model("plane")
    testing.check_reader("pairs", sample)


@pytest.mark.parametrize("check", testing.MODEL_CHECKS)
def test_each_model_check_fires(check):
    nnkit.register(
        "faulty", type("Faulty", (Plane,), {"__doc__": "Faulty.", **MODEL_FAULTS[check]})
    )
    with pytest.raises(testing.ConformanceError, match=f"  {check}: ") as caught:
        testing.check_model("faulty", only=[check])
    assert list(caught.value.failures) == [check]


@pytest.mark.parametrize("check", testing.READER_CHECKS)
def test_each_reader_check_fires(check, sample):
    nnkit.register(
        "faulty", type("Faulty", (Pairs,), {"__doc__": "Faulty.", **READER_FAULTS[check]})
    )
    with pytest.raises(testing.ConformanceError, match=f"  {check}: "):
        testing.check_reader("faulty", sample, only=[check])


def test_a_check_can_be_skipped_by_name():
    nnkit.register("bare", type("Bare", (Plane,), {}))
    testing.check_model("bare", skip=["documented"])
    with pytest.raises(nnkit.InputError, match="Did you mean 'documented'"):
        testing.check_model("bare", skip=["documentd"])
