import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
import time

import cloudpickle
import numpy as np
import pytest

import nnkit
from nnkit import host, workers
from nnkit.numerics.threads import thread_count
from nnkit.workers.pool import RemotePool

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import tests


@pytest.fixture(scope="module", params=["serial", "local", "dask"])
def pool(request):
    options = {"jobs": 2} if request.param == "local" else {}
    if request.param == "dask":
        options = {"scheduler": request.getfixturevalue("cluster").scheduler_address}
    with workers.start(**options) as pool:
        yield pool


def die():
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


def test_results_come_in_order_and_items_are_drawn_lazily(pool):
    items = itertools.count()
    results = pool.map(lambda item: time.sleep(0.02 * (item % 2 == 0)) or -item, items)
    assert list(itertools.islice(results, 10)) == [-item for item in range(10)]
    assert next(items) <= 16


def test_items_arrive_as_they_are(pool):
    items = [(len, "abc"), ["a", ("b", 1)], None]
    assert sorted(pool.map(repr, items, ordered=False)) == sorted(map(repr, items))


def test_errors_pass_through(pool):
    with pytest.raises(nnkit.PluginError, match="no model"):
        list(pool.map(host.create, ["absent"]))


def test_every_worker_knows_registered_plugins(pool, registry, tmp_path):
    wanted = 2 if isinstance(pool, RemotePool) else 1

    class Seven(nnkit.Model):
        def _fit(self, X, Y, weights):
            pass

        def _predict(self, X):
            return np.full((len(X), 1), 7.0)

    def work(X):
        (tmp_path / str(os.getpid())).touch()
        while len(list(tmp_path.iterdir())) < wanted:  # so that no worker can take every task
            assert time.time() < deadline, "the other worker got no task"
            time.sleep(0.01)
        return os.getpid(), nnkit.create("seven").fit(X, [0]).predict(X)[0]

    nnkit.register("seven", Seven)
    deadline = time.time() + 120
    processes, values = zip(*pool.map(work, [[[1]]] * 8), strict=True)
    assert (len(set(processes)), values) == (wanted, (7,) * 8)


@pytest.mark.parametrize("pool", ["local", "dask"], indirect=True)
def test_a_killed_worker_loses_no_task(pool, tmp_path):
    def work(item):
        if item == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            die()
        return item

    assert list(pool.map(work, range(8))) == list(range(8))
    assert (tmp_path / "killed").exists()


@pytest.mark.parametrize("pool", ["local"], indirect=True)
def test_only_the_task_that_kills_every_worker_is_blamed(pool):
    results = pool.map(lambda item: die() if item == 1 else item, range(4), on_crash=str)
    assert list(results) == [0, "1", 2, 3]


def test_processes_share_the_threads(monkeypatch):
    monkeypatch.setenv("NNKIT_THREADS", "6")
    with workers.start(jobs=2) as pool:
        assert list(pool.map(lambda _: thread_count(), [0])) == [3]


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers.cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(nnkit.InputError, match=address):
            workers.start(scheduler=address)


@pytest.mark.parametrize("options", [{"jobs": 0}, {"jobs": 2, "scheduler": "anywhere"}])
def test_wrong_options_are_refused(options):
    with pytest.raises(nnkit.InputError, match="jobs"):
        workers.start(**options)


def test_a_worker_that_was_quietly_replaced_gets_its_function_again():
    def forget(item):
        sys.modules["nnkit.workers.local"]._held.clear()
        return -item

    with workers.start(jobs=2) as pool:
        assert list(pool.map(forget, range(8))) == [-item for item in range(8)]


@pytest.mark.parametrize(
    ("lost", "problem"), [("scheduler", "lost the Dask scheduler"), ("worker", "no workers left")]
)
def test_the_loss_of_a_cluster_is_named(lost, problem, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(workers.cluster, "REJOIN_SECONDS", 0.2)
    monkeypatch.setattr(workers.cluster, "CONNECT_SECONDS", 1)
    monkeypatch.setitem(
        pytest.importorskip("dask.config").config["distributed"]["comm"]["timeouts"],
        "connect",
        "1s",
    )
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    own = distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address=None,
        scheduler_kwargs=quiet,
    )
    with own, workers.start(scheduler=own.scheduler_address) as pool:
        results = pool.map(abs, itertools.count())
        next(results)
        own.sync(own.scheduler.close if lost == "scheduler" else own.workers[0].close)
        with pytest.raises(nnkit.errors.NnkitError, match=problem):
            list(results)


def test_a_busy_worker_does_not_outlive_a_killed_parent():
    psutil = pytest.importorskip("psutil")
    script = (
        "import os, time; from nnkit import workers\n"
        "with workers.start(jobs=2) as pool:\n"
        "    list(pool.map(lambda _: print(os.getpid(), flush=True) or time.sleep(120), [0]))"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        worker.parent().kill()
    deadline = time.time() + 60
    with contextlib.suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.time() < deadline
            time.sleep(0.05)
