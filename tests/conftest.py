import numpy as np
import pytest
from hypothesis import settings

from nnkit import host

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def base(rng):
    """50 random points in the unit square, with values from -1.7 to 1.9."""
    X = rng.random((50, 2))
    return X, np.sin(4 * X[:, 0]) + np.cos(3 * X[:, 1])


@pytest.fixture(scope="session")
def cluster():
    """Two Dask worker processes on loopback. A killed one is restarted."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster


@pytest.fixture
def registry():
    """Forgets the plugins that a test registers or installs."""
    host.plugins.cache_clear()
    yield
    host.plugins.cache_clear()
