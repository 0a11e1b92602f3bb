"""`nnkit grid` beside GMT, from CSV to netCDF, on synthetic planar points."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from grid_command import python
from harness import Absent, Row, main, rmse
from rbf_iterative import ripples

from nnkit_plugins.readers.function import franke

WIDTH = 1000


def surface(X):
    return 100 * franke(X / WIDTH) + 10 * ripples(X / WIDTH)


def point_file(size, cells, noise, seed):
    """A temporary folder that holds in.csv."""
    import pandas as pd

    from nnkit.tables import write_csv

    rng, folder = np.random.default_rng(seed), tempfile.TemporaryDirectory()
    X = rng.uniform(0, WIDTH, (size, 2)).round(4)
    z = (surface(X) + rng.normal(0, noise, size)).round(6)
    write_csv(pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "value": z}), Path(folder.name, "in.csv"))
    return SimpleNamespace(folder=folder, name=folder.name, step=WIDTH / (cells - 1))


def ours(data):
    grid = "--region", 0, WIDTH, 0, WIDTH, "--resolution", data.step
    python("-m", "nnkit", "-q", "grid", "in.csv", "--value", "value", "-o", "out.nc", *grid)(data)


def gmt(data, block=1, tension=0):
    """Means over blocks so many cells wide, piped in binary to the spline."""
    if not shutil.which("gmt"):
        raise Absent("the program gmt is not installed")
    region = f"-R0/{WIDTH}/0/{WIDTH}"
    means = f"gmt blockmean in.csv -hi1 {region} -I{data.step * block} -bo3d"
    spline = f"gmt surface -bi3d {region} -I{data.step} -T{tension} -Gout.nc?value -Ve"
    subprocess.run(f"{means} | {spline}", shell=True, cwd=data.name, check=True)


def error(data, _):
    import xarray

    with xarray.open_dataset(Path(data.name, "out.nc")) as result:
        cells = np.dstack(np.meshgrid(result["x"], result["y"])).reshape(-1, 2)
        return rmse(result["value"].to_numpy(), surface(cells))


def rows():
    for size, cells, noise, target in [
        (10**6, 2001, 0, 1),
        (10**6, 2001, 1, 3),
        (10**4, 1001, 0, 0.8),
    ]:
        points = f"{size:,} {'noisy' if noise else 'exact'} points"
        # Wider blocks average more noise away. Of those tried, these had the least error.
        smoothed = {"GMT, blocks of 25 cells": partial(gmt, block=25)} if noise else {}
        yield Row(
            f"`nnkit grid` beside GMT, CSV to netCDF: {points} to {cells} x {cells}",
            partial(point_file, size, cells, noise),
            ours,
            {"GMT": gmt, **smoothed},
            error,
            {"GMT": target},
        )


if __name__ == "__main__":
    main(rows())
