import shlex
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import settings

from nnkit import host
from nnkit.cli import main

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
    host.forget_plugins()
    yield
    host.forget_plugins()


@pytest.fixture
def install(registry, tmp_path_factory, monkeypatch):
    """Makes a distribution visible as pip would, from its entry points and modules' source."""
    known = set(sys.modules)

    def install(distribution, entry_points, modules=None):
        folder = tmp_path_factory.mktemp("site")
        info = folder / f"{distribution.replace('-', '_')}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(entry_points)
        for name, source in (modules or {}).items():
            (folder / f"{name}.py").write_text(source)
            added.append(name)
        monkeypatch.syspath_prepend(folder)
        host.forget_plugins()

    added = []
    yield install
    for name in set(added) - known:
        sys.modules.pop(name, None)


@pytest.fixture
def nnkit_cli(tmp_path, monkeypatch):
    """Runs a command line in the test's folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
