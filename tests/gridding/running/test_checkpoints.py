import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr

import nnkit
from nnkit.gridding.batches import BatchMaker
from nnkit.gridding.running import checkpoints

GRID = {"value": "value", "resolution": 0.5, "output": ["a.nc", "a.csv"]}
SIGNALLED = """
import os, sys
from nnkit import cli
from nnkit.gridding import batches
from nnkit.gridding.running import checkpoints

batches.BATCH_TIMES, checkpoints.SHORT_SECONDS, make = 1, 0, batches.BatchMaker.__call__
batches.BatchMaker.__call__ = lambda self, steps: (
    2 in steps and os.kill(os.getpid(), int(sys.argv[1])) or make(self, steps)
)
cli.main("grid hours.csv --value value --resolution 0.5 -o a.nc -o a.csv".split())
"""


@pytest.fixture
def made(monkeypatch):
    """The times that are analysed, one a batch. `made.stop` is a time at which Ctrl-C comes."""

    class Made(list):
        stop = None

    def noted(self, steps):
        if made.stop in steps:
            made.stop = None
            made.clear()
            raise KeyboardInterrupt
        made.extend(steps)
        return make(self, steps)

    made, make = Made(), BatchMaker.__call__
    monkeypatch.setattr("nnkit.gridding.batches.BATCH_TIMES", 1)
    monkeypatch.setattr(checkpoints, "SHORT_SECONDS", 0)
    monkeypatch.setattr(BatchMaker, "__call__", noted)
    return made


def interrupt(made, table, **settings):
    made.stop = 3
    with pytest.raises(KeyboardInterrupt):
        nnkit.grid(table, **GRID | settings)


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("number", [s for s in signal.Signals if s.name in ("SIGKILL", "SIGTERM")])
def test_a_killed_job_resumes_to_the_same_result(hours, made, number):
    hours.loc[70, "value"] = 95
    hours.drop(130).to_csv("hours.csv", index=False)
    assert subprocess.run([sys.executable, "-c", SIGNALLED, str(int(number))]).returncode
    assert not Path("a.nc").exists()
    resumed = nnkit.grid("hours.csv", **GRID)
    assert (made, names()) == ([2, 3], ["a.csv", "a.nc", "hours.csv"])
    unbroken = nnkit.grid("hours.csv", **GRID | {"output": ["b.nc", "b.csv"]})
    xr.testing.assert_identical(resumed, unbroken)
    assert Path("a.csv").read_text() == Path("b.csv").read_text()


@pytest.mark.parametrize("shape", ["zarr", "own times", "wind"])
def test_every_shape_of_job_resumes(hours, made, shape):
    settings = {
        "zarr": {"output": "a.zarr", "quantiles": 0.9},
        "own times": {"at": hours[::9], "resolution": None},
        "wind": {"value": "u,v"},
    }[shape]
    if shape == "zarr":
        pytest.importorskip("zarr")
    hours = hours.assign(u=hours["value"], v=hours["lon"])
    interrupt(made, hours, **settings)
    resumed = nnkit.grid(hours, **GRID | settings).load()
    resumed.close()  # or Windows could not replace its file
    assert made == [3]
    xr.testing.assert_identical(resumed, nnkit.grid(hours, **GRID | settings))


@pytest.mark.parametrize("change", ["a report", "a setting", "a version"])
def test_another_job_starts_afresh(hours, made, change, monkeypatch):
    interrupt(made, hours)
    if change == "a report":
        hours.loc[5, "value"] += 0.01
    if change == "a version":
        monkeypatch.setattr(checkpoints, "library_versions", lambda: {"nnkit": "later"})
    nnkit.grid(hours, **GRID, max_distance=90 if change == "a setting" else None)
    assert (made, names()) == ([0, 1, 2, 3], ["a.csv", "a.nc"])


def test_a_damaged_batch_is_made_again(hours, made):
    interrupt(made, hours)
    cut, altered, _ = sorted(Path().rglob("*.zip"))
    os.truncate(cut, 100)
    with altered.open("rb+") as file:
        file.seek(altered.stat().st_size - 400)
        file.write(b"damage")
    resumed = nnkit.grid(hours, **GRID)
    assert made == [0, 1, 3]
    xr.testing.assert_identical(resumed, nnkit.grid(hours, **GRID | {"output": "b.nc"}))


def test_a_short_job_keeps_nothing(hours, made, monkeypatch):
    monkeypatch.setattr(checkpoints, "SHORT_SECONDS", 600)
    interrupt(made, hours)
    assert names() == []


def test_a_fingerprint_ignores_which_equal_texts_are_one_object():
    def pickled(texts):
        checkpoints._ByValue(file := io.BytesIO()).dump(texts)
        return file.getvalue()

    name = "a station"
    assert pickled([name, name]) == pickled([name, name.upper().lower()]) != pickled([name, "b"])
