"""Any config gives sound results or a clear refusal."""

import copy
import tempfile

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import nnkit

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(rng.random((40, 4)), columns=["lon", "lat", "a", "v"]).assign(
    g=np.arange(40) % 5, c=rng.choice(list("pqr"), 40), flat=1.0, holed=[np.nan, 1, 2, 3] * 10
)
FULL = {
    "name": "n",
    "seeds": [1],
    "metric": "mae",
    "split": {"method": "rolling", "folds": 2, "test_size": 4, "gap": 1},
    "data": [
        {"table": TABLE, "target": "v", "inputs": ["a"], "series": {"lags": [0, 1], "steps": 2}},
        {
            "reader": "function",
            "options": {"samples": 20},
            "sweep": {"noise": [0, 1]},
            "target": "value",
            "test": {"options": {"random_state": 1}},
        },
    ],
    "models": [
        {"model": "knn", "sweep": {"n_neighbors": [1, 2]}, "only": "function"},
        {"model": "adaline", "parameters": {"max_iter": 2}, "tune": {"tol": [0.1]}},
    ],
}
ODD = [None, True, 0, -1, 3, 0.5, 1e300, 10**30, float("nan"), "", "v", "a.b", "\0"]
ODD += [[], [[]], [None], ["v", 2], {}, {"a": 1}, {"a.b": [1]}]


def places(value, place=()):
    yield place
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else []
    )
    for key, item in items:
        yield from places(item, (*place, key))


def sound_or_refused(config):
    with tempfile.TemporaryDirectory() as folder:
        try:
            trials = nnkit.run(config | {"report": False}, folder)
        except nnkit.InputError as error:
            assert "config: " in str(error)
            return
    ok = trials["status"] == "ok"
    assert np.isfinite(trials[ok].filter(["rmse", "accuracy"]).max(axis=1)).all()
    assert not trials["error"].dropna().astype(str).str.match(r"\w+Error: ").any()
    assert ok[trials["plugin"].isna()].all()


def test_the_config_to_damage_is_sound():
    assert set(nnkit.run(FULL | {"report": False})["status"]) == {"ok"}


@settings(max_examples=60)
@given(st.sampled_from(list(places(FULL))[1:]), st.sampled_from(ODD))
def test_any_value_in_any_place(place, value):
    holder = config = copy.deepcopy(FULL)
    for step in place[:-1]:
        holder = holder[step]
    holder[place[-1]] = value
    sound_or_refused(config)


def some_of(**choices):
    optional = {
        key: c if isinstance(c, st.SearchStrategy) else st.sampled_from(c)
        for key, c in choices.items()
    }
    return st.fixed_dictionaries({}, optional=optional)


@settings(max_examples=60)
@given(
    st.sampled_from(["v", "c", "flat", "holed", ["v", "a"]]),
    some_of(
        inputs=[["lon", "lat"], ["lat", "g", "lon"], "c", "holed", "flat"],
        weight=["g", "holed"],
        scale=["standard", "minmax"],
        transform=["standard", "log"],
        time=["g", "lon", "none"],
        series=some_of(lags=[1, 3], horizon=[2], steps=[2], by=["g"]),
    ),
    st.sampled_from(
        [
            *("auto", "holdout", "rolling", "blocks", "stratified", {"folds": 40}),
            *({"column": "g"}, {"column": "c", "folds": 2}, {"test_size": 1}),
        ]
    ),
    some_of(tune=[{"n_neighbors": [1, 2]}], tune_folds=[2, 30]),
)
def test_any_mixture_of_settings(target, data, split, model):
    data |= {"table": TABLE, "target": target}
    sound_or_refused({"data": data, "models": {"model": "knn", **model}, "split": split})
