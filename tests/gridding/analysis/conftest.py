from io import StringIO
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import nnkit

AXIS = np.linspace(0, 1, 41)
CELLS = np.dstack(np.meshgrid(AXIS, AXIS, indexing="ij")).reshape(-1, 2)


def table(X, **columns):
    return pd.DataFrame(
        {"x": X[:, 0], "y": X[:, 1]} | {k: v for k, v in columns.items() if v is not None}
    )


def _analyse(X, y, at=CELLS, heights=None, terrain=None, kind="generic", **settings):
    """Values as (stations) or (times, stations), with NaN for a missing report."""
    reports = table(X, station=np.arange(len(X)), elevation=heights)
    if np.ndim(y) == 2:
        times = settings.pop("times", pd.date_range("2020-01-01", periods=len(y)))
        reports = pd.concat([reports.assign(time=time) for time in times], ignore_index=True)
    points = table(np.asarray(at, float), elevation=terrain)
    found = nnkit.grid(
        reports.assign(v=np.ravel(y)), value="v", at=points, kind=kind, jobs=1, **settings
    )
    listed = pd.read_csv(StringIO(found.attrs["quality_control"]))
    listed = listed[listed["reason"].astype(str).str.contains("suggest")]
    return SimpleNamespace(
        values=found["v"].to_numpy(),
        errors=found["v_standard_error"].to_numpy(),
        quantiles=found.get("v_quantile"),
        scores=found["v"].attrs,
        rejected=sorted(listed["station"][listed["action"] == "rejected"].astype(int)),
        listed=sorted(listed["station"].astype(int)),
    )


@pytest.fixture(scope="session")
def analyse():
    return _analyse


@pytest.fixture(scope="session")
def cells():
    return CELLS


@pytest.fixture(scope="session")
def warmth():
    return lambda X: 15 + 3 * np.sin(3 * X[:, 0]) + 2 * np.cos(4 * X[:, 1])


@pytest.fixture
def network(rng, warmth):
    """120 synthetic stations, the first in the middle, with a noise of 0.3."""
    X = rng.random((120, 2))
    X[0] = 0.5
    return X, warmth(X) + 0.3 * rng.normal(size=120)
