"""Gridding asks of a plugin only what the contracts declare."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.contracts import reuse

pytestmark = pytest.mark.usefixtures("registry")

#: Names that mean something to rbf-lsq, and so may well occur in another model.
NAMES = "scaling map_axes width anisotropy retune refit tuned_params loo_residuals_ loo_std_"


def mean_model(**members):
    """The mean, with a boolean parameter for each member that is one."""

    def _fit(self, X, Y, weights):
        assert (X.shape[1], self.changed_params()) == (3, {})
        self.mean_ = Y.mean(axis=0)

    def _predict(self, X):
        return np.tile(self.mean_, (len(X), 1))

    hints = {name: bool for name, member in members.items() if not callable(member)}
    methods = {"_fit": _fit, "_predict": _predict, "__annotations__": hints}
    nnkit.register("mean", type("Mean", (nnkit.Model,), methods | members))


def test_a_models_own_parameters_are_left_alone(stations, rng):
    mean_model(**{name: nnkit.param(True, "Its own.") for name in NAMES.split()})
    days = stations[:20].assign(elevation=rng.uniform(0, 900, 20))
    days = days.merge(pd.Series(range(50), name="time"), "cross")  # enough to share settings
    days["value"] += days["time"] + rng.normal(0, 0.1, len(days))
    points = {"lon": [3], "lat": [46], "elevation": [450]}
    found = nnkit.grid(days, value="value", model="mean", at=points, jobs=1)["value"]
    np.testing.assert_allclose(found[:, 0], days.groupby("time")["value"].mean(), atol=0.5)


@pytest.mark.parametrize(
    ("method", "result"),
    [("_map_params", {"absent": 1}), ("_tuned_params", None)],
)
def test_a_faulty_optional_method_is_named(stations, method, result):
    mean_model(**{method: lambda *_: result})
    with pytest.raises(nnkit.PluginError, match=f"Mean.{method} must return"):
        nnkit.grid(stations, value="value", model="mean", resolution=1)


def test_a_writer_gets_each_time_once_and_cannot_alter_the_result(hours, monkeypatch):
    class Starts(nnkit.Writer):
        def write(self, start, values):
            assert not values.flags.writeable
            with self.path.open("a") as file:
                file.write(f"{start}+{values.shape[1]} ")

    nnkit.register("starts", Starts)
    monkeypatch.setattr("nnkit.gridding.batches.BATCH_TIMES", 3)
    nnkit.grid(hours, value="value", resolution=1, output="log.starts")
    assert Path("log.starts").read_text() == "0+3 3+1 "


def test_a_writer_that_writes_nothing_is_named(stations):
    nnkit.register("idle", type("Idle", (nnkit.Writer,), {}))
    with pytest.raises(nnkit.PluginError, match="Idle wrote nothing"):
        nnkit.grid(stations, value="value", resolution=1, output="map.idle")


@pytest.mark.parametrize("extension", ["nc", "csv"])
def test_the_writer_registered_last_takes_an_extension(stations, extension):
    for name in ("first", "second", "first"):
        write = {"write": lambda self, start, values, name=name: self.path.write_text(name)}
        nnkit.register(name, type("Own", (nnkit.Writer,), write), extensions=[extension])
        nnkit.grid(stations, value="value", resolution=1, output=f"map.{extension}")
        assert Path(f"map.{extension}").read_text() == name


@pytest.mark.parametrize("method", ["_map_params", "_tuned_params"])
def test_a_helper_with_a_reserved_name_is_named_and_still_fits(hours, method):
    mean_model(**{method: lambda self, X, Y: None})
    nnkit.create("mean").fit(np.eye(3), [1, 2, 3])
    with pytest.raises(nnkit.PluginError, match=f"Mean.{method} cannot be called as.*rename it"):
        nnkit.grid(hours, value="value", model="mean", resolution=1)


def test_an_attribute_with_a_reserved_name_is_named():
    mean_model()
    model = nnkit.create("mean").fit(np.eye(3), [1, 2, 3])
    model._tuned_params = {"k": 3}
    with pytest.raises(nnkit.PluginError, match=r"as _tuned_params\(self\)"):
        reuse.tuned_params(model)
